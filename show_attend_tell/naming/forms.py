"""How a name sits in a sentence: its article, and the word that the decoder reads in its place."""

import re

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import NULL
from ..search.rules import Rules
from .nouns import Nouns, following

_VOWEL_SOUND = re.compile("(?!eu|ew|one$|once)[aeio]")


class Forms:
    """Tables by form: 2n is the singular of name n, and 2n + 1 its plural."""

    def __init__(self, nouns: Nouns) -> None:
        self.nouns, lexicon, ids = nouns, nouns.tagger.lexicon, nouns.ids

        # "King snake" is read as "snake", "beagle" as its kind, and failing that as `<UNK>`.
        heads = np.where(nouns.is_noun[nouns.last_words], nouns.last_words, NULL).reshape(-1, 2)
        lineages = lexicon.lineages[list(lexicon.rows.values())]
        stand_ins = np.full_like(heads, nouns.vocabulary.unknown_id or NULL)
        for kinds in lineages.T[::-1]:
            stand_ins = np.where(
                (kinds[:, None] >= 0) & (heads[kinds] != NULL), heads[kinds], stand_ins
            )
        self._as_read = np.append(np.arange(len(ids), dtype=np.int32), stand_ins)

        articles = np.array([[entry.article, ""] for entry in lexicon.names]).ravel()
        self._exists = articles != "some"  # "sunglasses" and "broccoli" have no singular
        self._opens = np.isin(list(ids), ["a", "an", "another", "the", "his", "her", "its"])
        self.follows_a_noun = np.isin(list(ids), ["of", "with", "on", "in", "<END>"])
        self._closes = nouns.is_noun | self.follows_a_noun
        self._a_or_an = [ids[word] for word in ("a", "an") if word in ids]
        by_token = [*("an" * bool(_VOWEL_SOUND.match(word)) for word in ids), *articles]
        self._articles = np.array(
            [NULL if x == "some" else ids.get(x, NULL) for x in by_token], np.int32
        )

    def as_read(self, tokens: tf.Tensor) -> tf.Tensor:
        return tf.gather(self._as_read, tokens)

    def awaits_a_singular(self, did: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
        """Whether "a" or the like has opened a phrase, and no noun or "of" has closed it."""
        return tf.gather(self._opens, words) | did & ~tf.gather(self._closes, words)

    def may_follow(self, last_words: tf.Tensor, is_open: tf.Tensor, forms: tf.Tensor) -> tf.Tensor:
        """(N, K) twice and (N, S) → (N, K, S). No "black white stork", "a storks" or "of stork"."""
        firsts, is_colour = tf.gather(self.nouns.first_words, forms)[:, None], self.nouns.is_colour
        stutters = last_words[..., None] == firsts
        stutters |= tf.gather(is_colour, last_words)[..., None] & tf.gather(is_colour, firsts)
        after_a_noun = tf.gather(self.nouns.is_noun, last_words)[..., None]
        disagrees = tf.where(
            forms[:, None] % 2 == 1, self.is_article(last_words)[..., None], ~is_open[..., None]
        )
        return tf.gather(self._exists, forms)[:, None] & ~(stutters | after_a_noun | disagrees)

    def is_article(self, tokens: tf.Tensor) -> tf.Tensor:
        return tf.reduce_any(tokens[..., None] == np.array(self._a_or_an, np.int32), axis=-1)

    def with_articles(self, tokens: tf.Tensor, rules: Rules) -> tf.Tensor:
        """The decoder chose "a" or "an" before it knew the next word. What steering chose stays."""
        if any(x in phrase for x in self._a_or_an for phrase in (*rules.banned, *rules.required)):
            return tokens
        wanted = following(tf.gather(self._articles, tokens))
        is_free = (tf.range(tokens.shape[-1]) >= len(rules.prefix)) & (wanted != NULL)
        return tf.where(self.is_article(tokens) & is_free, wanted, tokens)
