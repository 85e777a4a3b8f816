"""Which of a decoder's words are things, and whether a photo bears them out."""

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import NULL
from . import english
from .lexicon import NO_KIND
from .tagger import Groups, Sight
from .vocabulary import NamedVocabulary, spelled

# A vocabulary has its commonest words first. The decoder is good at so many, and can read so many.
WELL_KNOWN, KNOWN = 600, 1200
KIN_BONUS = 0.1  # a stand-in that is a name's own kind gains this much cosine


class Nouns:
    """Tables by the decoder's word, (V,), and by the lexicon's name. `<NULL>` stands for none."""

    def __init__(self, vocabulary: NamedVocabulary) -> None:
        self.vocabulary, self.lexicon = vocabulary, vocabulary.lexicon
        words, names = vocabulary.plain.words, vocabulary.lexicon.names
        ids, others = {word: i for i, word in enumerate(words)}, english.NOT_THINGS | english.PEOPLE
        forms = np.array([-1 if x in others else vocabulary.forms.get(x, -1) for x in words])
        self.name_rows = np.array(list(self.lexicon.rows.values()), np.int32)
        self.has_entry, self.rows = forms >= 0, self.name_rows[forms // 2]
        self.is_plural = self.has_entry & (forms % 2 == 1)

        # A noun's singular and plural have one root, which is the commoner of the two.
        self.roots = np.arange(len(words), dtype=np.int32)
        for i in np.flatnonzero(self.has_entry)[::-1]:
            entry = names[forms[i] // 2]
            self.roots[[ids.get(x, i) for x in (entry.name, entry.plural)]] = i
            ids.setdefault(entry.name, i)

        self.is_thing = self.has_entry | self.among(english.MORE_THINGS)
        self.is_object = self.is_thing & ~self.among(english.SETTINGS)
        self.is_vague, self.is_person = self.among(english.VAGUE), self.among(english.PERSONS)
        self.is_colour, self.is_stopgap = self.among(english.COLOURS), self.among(english.STOPGAPS)
        self.is_well_known = self.is_object & ~self.is_vague & (self.roots < WELL_KNOWN)

        # The words that cover a teddy bear are "teddy" and "bear", and those of its kind, "toy".
        parts = [[ids.get(word, NULL) for word in spelled(x.name).split()] for x in names]
        width = max(map(len, parts))
        self.parts = np.array(
            [x + [NULL] * (width - len(x)) for x in parts], np.int32
        )  # (names, width)
        covers = np.vstack([self.roots[self.parts], [NULL] * width])[self.lexicon.lineages]
        self._covers = np.array(covers.reshape(len(covers), -1), np.int32)  # (entries, any)
        self._covered = Groups(np.where(self._covers == NULL, -1, self._covers), len(words))

        self.is_a_person = tf.constant(self.lexicon.of_kind("person"))  # by entry

        known = np.flatnonzero((self.has_entry & ~self.is_plural)[:KNOWN])
        self._stand_ins = np.array(
            [[i, ids.get(names[forms[i] // 2].plural, i)] for i in known], np.int32
        )
        self._somebody = np.array([ids.get(word, NULL) for word in ("person", "people")], np.int32)

    def among(self, chosen: frozenset[str]) -> np.ndarray:
        return np.array([word in chosen for word in self.vocabulary.plain.words])

    def allowed_names(self, banned: tuple[tuple[int, ...], ...]) -> np.ndarray:
        """(names,): which may be a subject. "person" may not, nor a name with a banned word."""
        lexicon = self.lexicon
        allowed = np.array([entry.name not in english.PEOPLE for entry in lexicon.names])
        texts = (self.vocabulary.words[token] for phrase in banned for token in phrase)
        if words := {word for text in texts for word in _words(text)} - english.AFTER_A_NOUN:
            allowed &= [words.isdisjoint(_words(f"{x.name} {x.plural}")) for x in lexicon.names]
        return allowed

    def support(self, sight: Sight) -> tf.Tensor:
        """(N, V): the chance that the photo is of something that the word covers."""
        return tf.gather(self._covered.sum(sight.by_entry), self.roots, axis=1)

    def presence(self, sight: Sight, besides: tf.Tensor | None = None) -> tf.Tensor:
        """(N, V): by how many logits a thing fits the photo better than the mean thing does.

        Unlike `support`, this is high for surroundings too. It is infinite for other words. What
        the entries `besides` (N,) explain is left out, or a ladle would be evidence of a fork.
        """
        texts, photos = sight.texts(self.rows[self.has_entry]), sight.unusual
        mean = tf.reduce_mean(texts, axis=0)
        if besides is not None:
            along = tf.nn.l2_normalize(sight.texts(besides) - mean, axis=1)
            photos -= along * tf.reduce_sum(photos * along, axis=1, keepdims=True)
        logits = tf.matmul(photos, texts - mean, transpose_b=True)
        by_word = tf.gather(
            logits, np.array(np.maximum(self.has_entry.cumsum() - 1, 0), np.int32), axis=1
        )
        return tf.where(self.has_entry, by_word, np.inf)

    def presence_of_kind(self, sight: Sight, rows: tf.Tensor) -> tf.Tensor:
        """The same for the kind of each entry, (N,). It is infinite for one that has no kind."""
        kinds = tf.gather(np.array([entry.kind for entry in self.lexicon.entries], np.int32), rows)
        mean = tf.reduce_mean(sight.texts(self.rows[self.has_entry]), axis=0)
        logits = tf.reduce_sum(sight.unusual * (sight.texts(tf.maximum(kinds, 0)) - mean), axis=1)
        return tf.where(kinds == NO_KIND, np.inf, logits)

    def kin(self, rows: tf.Tensor) -> tf.Tensor:
        """Entries (...) → (..., V), true for the words that cover each."""
        covers = tf.gather(self._covers, rows)
        of_things = tf.reduce_any(covers[..., None] == self.roots, axis=-2) & self.is_thing
        return of_things | (tf.gather(self.is_a_person, rows)[..., None] & self.is_person)

    def stand_ins(self, rows: tf.Tensor, sight: Sight) -> tf.Tensor:
        """Entries (N, S) → (N, S, 2): the singular and plural of the nearest noun that is known."""
        singulars = self._stand_ins[:, 0]
        likeness = tf.matmul(
            sight.texts(rows), sight.texts(self.rows[None, singulars]), False, True
        )
        is_kin = tf.gather(self.kin(rows), singulars, axis=-1)
        best = tf.argmax(likeness + KIN_BONUS * tf.cast(is_kin, tf.float32), -1, tf.int32)
        is_a_person = tf.gather(self.is_a_person, rows)[..., None] & all(self._somebody)
        return tf.where(is_a_person, self._somebody, tf.gather(self._stand_ins, best))


def _words(text: str) -> list[str]:
    return text.lower().replace("-", " ").split()
