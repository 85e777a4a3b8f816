"""A user's prefix, and banned and required words, as the ids that a search takes."""

import collections
import dataclasses
import difflib

from ..datasets.text.vocabulary import Vocabulary
from ..naming.vocabulary import NamedVocabulary, words_in
from ..search.options import Decoding, Steering
from ..search.rules import Phrase, Rules
from ..support.errors import InputError
from ..support.progress import say

MOST_CHARACTERS = 2000  # in a prefix, or in one banned or required entry


@dataclasses.dataclass(frozen=True)
class _Phrases:
    vocabulary: Vocabulary

    def words(self, text: str, role: str) -> list[str]:
        if len(text) > MOST_CHARACTERS:
            limit = f"the most is {MOST_CHARACTERS:,}"
            raise InputError(f"{role} {text[:20]!r}… has {len(text):,} characters, and {limit}")
        if not (words := self.vocabulary.tokenize(text)):
            raise InputError(f"{role} {text!r} has no word in it")
        return words

    def ids(self, text: str, role: str) -> Phrase:
        for word in self.words(text, role):
            if word not in self.vocabulary:
                close = difflib.get_close_matches(word, self.vocabulary.words, 1)
                hint = f" (it knows {close[0]!r})" if close else ""
                raise InputError(f"the model does not know {word!r}{hint}, in {role} {text!r}")
        return tuple(self.vocabulary.encode(text)[1:-1])

    def text(self, phrase: Phrase) -> str:
        return repr(self.vocabulary.join(self.vocabulary.decode(phrase)))


def rules_of(steering: Steering, vocabulary: Vocabulary, decoding: Decoding) -> Rules:
    """Refuses what no caption could obey."""
    phrases, size = _Phrases(vocabulary), decoding.no_repeat_ngram
    prefix = phrases.ids(steering.prefix, "the prefix") if steering.prefix.strip() else ()
    required = dict.fromkeys(phrases.ids(text, "the required") for text in steering.required)
    banned = _banned(steering.banned, phrases)
    for role, phrase in [("the prefix", prefix), *(("the required", x) for x in required)]:
        text = phrases.text(phrase)
        if len(phrase) > decoding.max_length:
            limit = f"max_length is {decoding.max_length}"
            raise InputError(f"{limit}, which is too short for {role} {text}")
        said = tuple(words_in(" ".join(vocabulary.decode(phrase))))
        for ban in steering.banned:
            if (words := tuple(words_in(" ".join(vocabulary.tokenize(ban))))) in _runs(
                said, len(words)
            ):
                raise InputError(f"{ban.lower()!r} is banned, and is in {role} {text}")
        for run, count in collections.Counter(_runs(phrase, size)).items():
            if count > 1:
                rule = f"{phrases.text(run)} may not be repeated (no_repeat_ngram is {size})"
                raise InputError(f"{rule}, and is in {role} {text}")
        banned = [ban for ban in banned if ban not in _runs(phrase, 1)]  # it only shares a word
    left = tuple(phrase for phrase in required if phrase not in _runs(prefix, len(phrase)))
    # With enough bans the best caption would be the empty one.
    return Rules(prefix, tuple(banned), left, min_length=int(bool(banned)))


def impossible(rules: Rules, vocabulary: Vocabulary, max_length: int) -> InputError:
    """Why a search found no caption."""
    text = _Phrases(vocabulary).text
    wanted = [f"starts with {text(rules.prefix)}"] * bool(rules.prefix)
    wanted += [f"has {text(phrase)}" for phrase in rules.required]
    wanted += ["lacks all that is banned"] * bool(rules.banned)
    if not wanted:
        return InputError("the model gives no caption: its weights or its input are not finite")
    return InputError(f"no caption of up to {max_length} words {', and '.join(wanted)}")


def _banned(texts: tuple[str, ...], phrases: _Phrases) -> list[Phrase]:
    """With naming, also each name that shares a word with one of them."""
    vocabulary, banned, unknown = phrases.vocabulary, [], []
    for text in texts:
        if all(word in vocabulary for word in phrases.words(text, "the banned")):
            banned.append(phrases.ids(text, "the banned"))
        else:
            unknown.append(text)
    if texts and isinstance(vocabulary, NamedVocabulary):
        tokens = vocabulary.names_with(set(words_in(" ".join(texts))))
        banned += [(token,) for token in tokens]
        in_names = set(words_in(" ".join(vocabulary.decode(tokens))))
        unknown = [text for text in unknown if in_names.isdisjoint(words_in(text))]
    if unknown:  # a long list of banned words is bound to have such
        say(f"Warning: the model does not know {', '.join(map(repr, unknown))}, so never says that")
    return list(dict.fromkeys(banned))


def _runs(phrase: tuple, size: int) -> list[tuple]:
    return [phrase[start : start + size] for start in range(len(phrase) - size + 1) if size]
