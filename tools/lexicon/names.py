"""The rule that draws the lexicon from WordNet. `rules.toml` has its lists.

1. A meaning is taken if it lies in one of the topics or branches, and in none that is left out.
   Single places and things, such as the Nile, are not.
2. Its name is the first of its words, unless another is far commoner in this meaning. Offensive
   words are never names, nor is what would tell something of the people in a photo.
3. A wide group with a learned name, such as "colubrid snake", is dropped: nobody says it.
4. Its kind is the nearest group above it that has one everyday word for a name.
5. `neutral.toml` adds texts for people, scenes and kinds of picture.
"""

import collections
import itertools
import math
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import wordfreq

from show_attend_tell.naming.lexicon import NO_KIND, Entry, article_of, description, inflected

from .wordnet import Sense, WordNet

RULES = tomllib.loads(Path(__file__).with_name("rules.toml").read_text("utf-8"))
NEUTRAL = tomllib.loads(Path(__file__).with_name("neutral.toml").read_text("utf-8"))
ANIMALS, ARTIFACTS, FOODS, PLACES, PLANTS = 5, 6, 13, 15, 20
EVERYDAY = 2.7  # on the Zipf scale, where 3 is once in a million words
USUAL = 0.5  # a meaning with less than this share of a word's uses needs its kind beside it
RARER = 3.0  # such a longer text fits more photos, so it counts as this much less familiar
# A text for people gets a head start, since a wrong name does most harm in a photo of them.
OF_PEOPLE, OF_OTHERS = 6.5, 3.0
WIDE = 12  # meanings below a group
UNUSED = {"trade name", "colloquialism", "slang", "archaism", "street name", "wit"}


def draw(wordnet: WordNet) -> list[tuple[Entry, str]]:
    """Each entry, and the text that describes it."""
    senses = _visible(wordnet)
    sizes = collections.Counter(above for sense in senses for above in sense.ancestors)
    renamed = {wordnet.find(old): new for old, new in RULES["renamed"].items()}
    unwanted = {x for key in ("vague", "other_senses", "slighting") for x in _listed(RULES[key])}
    names, familiarity = {}, {}
    for sense in senses:
        name, familiar = _name(sense, wordnet)
        if sense in renamed:
            name, familiar = renamed[sense], _frequency(renamed[sense])
        is_plural = name.endswith("s") and _frequency(name[:-1]) > _frequency(name) + 0.3 > 3
        if (
            name
            and not is_plural
            and name not in unwanted
            and (sizes[sense] < WIDE or familiar >= EVERYDAY)
        ):
            names[sense], familiarity[sense] = name, familiar

    # The commonest meaning of a word comes first, and stands for it wherever the word is looked up.
    places = {sense: i for i, sense in enumerate(sorted(names, key=lambda x: -familiarity[x]))}
    fabric, foods = wordnet.find("fabric"), {names[x] for x in names if x.topic == FOODS}
    entries = []
    for sense in places:
        name = names[sense]
        above = [x for x in sense.ancestors if x in names and names[x] != name]
        kinds = [x for x in above if familiarity[x] >= EVERYDAY or name.endswith(f" {names[x]}")]
        is_stuff = fabric in sense.parents or (sense.topic in (FOODS, PLANTS) and name in foods)
        entry = _entry(name, places[kinds[0]] if kinds else NO_KIND, familiarity[sense], is_stuff)
        is_plain = sense in renamed or wordnet.share(name, sense) > USUAL
        group = names[kinds[0]] if kinds else sense.parents[0].words[0].lower()
        rarer = entry._replace(familiarity=round(entry.familiarity - RARER, 1))
        entries.append((entry, "") if is_plain else (rarer, group))
    described = [(entry, description(entry, hint)) for entry, hint in _with_additions(entries)]
    return described + list(_neutral([entry for entry, _ in described]))


def _neutral(entries: list[Entry]) -> Iterator[tuple[Entry, str]]:
    texts = {name: _listed(text) for name, text in NEUTRAL["names"].items()}
    texts["person"] = [
        " ".join(f"a photo of {who} {how}".split()) + "."
        for group in NEUTRAL["people"]
        for who, how in itertools.product(_listed(group["who"]), _listed(group["how"]))
    ]
    texts[""] = _listed(RULES["nothing"])
    known = {entry.name: entry for entry in reversed(entries)} | {"": Entry("", "", "")}
    for name, some in texts.items():
        familiar = OF_PEOPLE if name in ("person", "") else OF_OTHERS
        entry = (known.get(name) or inflected(name))._replace(familiarity=familiar)
        yield from ((entry, text) for text in some)


def _visible(wordnet: WordNet) -> list[Sense]:
    branches, left_out, kept = (
        set(map(wordnet.find, RULES[name])) for name in ("branches", "left_out", "kept")
    )
    clothing, plain = wordnet.find("clothing"), _listed(RULES["plain"])

    def is_telling(sense: Sense) -> bool:
        """Rare dress of one people, whose definition names them, is a guess at origin too."""
        is_regional = clothing in sense.ancestors and re.search("[A-Z][a-z]", sense.definition)
        is_rare = _frequency(sense.words[0].lower()) < EVERYDAY
        return bool(re.search(RULES["telling"], sense.definition) or (is_regional and is_rare))

    def is_taken(sense: Sense) -> bool:
        line = {sense, *sense.ancestors}
        if sense.is_instance or {usage.words[0] for usage in sense.usages} & UNUSED:
            return False
        if sense.topic in (ARTIFACTS, PLACES) and is_telling(sense) and sense.words[0] not in plain:
            return False
        if line & left_out:
            return bool(line & kept)
        return sense.topic in RULES["topics"] or bool(line & branches)

    return list(filter(is_taken, wordnet.senses))


def _name(sense: Sense, wordnet: WordNet) -> tuple[str, float]:
    """A meaning's name, or "", and how often it is written in this meaning, on the Zipf scale."""
    words = [word.lower() for word in sense.words if re.fullmatch(r"[A-Za-z][A-Za-z' -]{2,}", word)]
    words = [x for x in words if len(x.split()) <= 3 and not re.search(RULES["offensive"], x)]

    def familiarity(word: str) -> float:
        frequency = _frequency(word)
        if sense.topic in (ANIMALS, ARTIFACTS) and " " not in word:
            # The plural tells a thing from a person's name or an adjective.
            frequency = min(frequency, _frequency(inflected(word).plural) + 1)
        return frequency + math.log10(wordnet.share(word, sense))

    scores = {x: familiarity(x) for x in words if x == words[0] or wordnet.meanings[x] == [sense]}
    best = max(scores, key=lambda x: scores[x] + (x == words[0]) - (" " in x), default="")
    return best, scores.get(best, 0)


def _frequency(name: str) -> float:
    """A phrase is taken to be rarer than its rarest word, and than any everyday one."""
    first, *others = sorted(wordfreq.zipf_frequency(x, "en") for x in re.split("[ -]", name))
    return min(first, 3.5) - 1 if others else first


def _entry(name: str, kind: int, familiarity: float, is_stuff: bool) -> Entry:
    """The counts of words settle the plural, and whether it is counted: "broccoli" is not."""

    def count(form: str) -> float:
        return wordfreq.zipf_frequency(form.split()[-1], "en")

    entry = inflected(name)
    regular = name + ("es" if name.endswith("s") else "s")
    if entry.plural.endswith("s") and count(regular) > max(count(entry.plural) - 1, 2):  # "lenses"
        entry = entry._replace(plural=regular, article=article_of(name))
    if name in _listed(RULES["uncounted"]) or (
        is_stuff and count(name) - count(entry.plural) > 1.3
    ):
        entry = entry._replace(plural=name, article="some")
    return entry._replace(kind=kind, familiarity=round(max(familiarity, 0), 1))


def _with_additions(entries: list[tuple[Entry, str]]) -> list[tuple[Entry, str]]:
    """An added name that WordNet has too takes that entry's place, unless it is a rare meaning."""
    places = {entry.name: i for i, (entry, hint) in reversed(list(enumerate(entries))) if not hint}
    for kind, text in RULES["added"].items():
        for name in (name for name in _listed(text) if name not in places):
            places[name] = len(entries)
            is_food = kind in ("dish", "dessert", "drink", "vegetable")
            familiarity = OF_PEOPLE if kind == "person" else _frequency(name) + 0.5 * (" " in name)
            entries.append(
                (_entry(name, places[kind] if kind else NO_KIND, familiarity, is_food), "")
            )
    return entries


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]
