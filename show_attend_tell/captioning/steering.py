"""A user's prefix, and banned and required words, as the ids that a search takes."""

import dataclasses
import difflib

from ..datasets.text.vocabulary import Vocabulary
from ..search.options import Decoding, Steering
from ..search.rules import Phrase, Rules
from ..support.errors import InputError
from ..support.progress import say


@dataclasses.dataclass(frozen=True)
class _Phrases:
    vocabulary: Vocabulary

    def ids(self, text: str, role: str) -> Phrase:
        if not (words := self.vocabulary.tokenize(text)):
            raise InputError(f"{role} {text!r} has no word in it")
        for word in words:
            if word not in self.vocabulary:
                close = difflib.get_close_matches(word, self.vocabulary.words, 1)
                hint = f" (it knows {close[0]!r})" if close else ""
                raise InputError(f"the model does not know {word!r}{hint}, in {role} {text!r}")
        return tuple(self.vocabulary.encode(text)[1:-1])

    def text(self, phrase: Phrase) -> str:
        return repr(self.vocabulary.join(self.vocabulary.decode(phrase)))


def rules_of(steering: Steering, vocabulary: Vocabulary, decoding: Decoding) -> Rules:
    """Refuses what no caption could obey."""
    phrases, banned = _Phrases(vocabulary), []
    prefix = phrases.ids(steering.prefix, "the prefix") if steering.prefix.strip() else ()
    required = dict.fromkeys(phrases.ids(text, "the required") for text in steering.required)
    for text in steering.banned:
        try:
            banned.append(phrases.ids(text, "the banned"))
        except InputError as error:  # a long list of banned words is bound to have such
            say(f"Warning: {error}, so it never says that anyway")

    size = decoding.no_repeat_ngram
    for role, phrase in [("the prefix", prefix), *(("the required", x) for x in required)]:
        if clash := [ban for ban in banned if ban in _runs(phrase, len(ban))]:
            name = phrases.text(clash[0])
            raise InputError(f"{name} is banned, and is in {role} {phrases.text(phrase)}")
        if size and (twice := [x for x in _runs(phrase, size) if _runs(phrase, size).count(x) > 1]):
            name = phrases.text(twice[0])
            rule = f"{name} may not be repeated (no_repeat_ngram is {size})"
            raise InputError(f"{rule}, and is in {role} {phrases.text(phrase)}")
        if len(phrase) > decoding.max_length:
            limit = f"max_length is {decoding.max_length}"
            raise InputError(f"{limit}, which is too short for {role} {phrases.text(phrase)}")
    left = tuple(phrase for phrase in required if phrase not in _runs(prefix, len(phrase)))
    # With enough bans the best caption would be the empty one.
    return Rules(prefix, tuple(banned), left, min_length=int(bool(banned)))


def impossible(rules: Rules, vocabulary: Vocabulary, max_length: int) -> InputError:
    """Why a search found no caption."""
    text = _Phrases(vocabulary).text
    wanted = [f"starts with {text(rules.prefix)}"] * bool(rules.prefix)
    wanted += [f"has {text(phrase)}" for phrase in rules.required]
    bans = [text(phrase) for phrase in rules.banned]
    wanted += [f"lacks {x}" for x in bans] if len(bans) < 6 else [f"obeys all {len(bans):,} bans"]
    if not wanted:
        return InputError("the model gives no caption: its weights or its input are not finite")
    return InputError(f"no caption of up to {max_length} words {', and '.join(wanted)}")


def _runs(phrase: Phrase, size: int) -> list[Phrase]:
    return [phrase[start : start + size] for start in range(len(phrase) - size + 1)]
