"""Several files hold captions: are they parts of one data set, copies, or a choice to make?"""

import re
from itertools import combinations
from pathlib import Path

from more_itertools import all_unique

from ..support.errors import InputError
from .corrections import apply_corrections
from .dataset import split_name
from .names import words_in
from .source import Source

_SHARD = re.compile(r"-?\d+-of-\d+.*")


def select_sources(top: Path, sources: list[Source]) -> tuple[list[Source], list[str]]:
    """The sources to use, and why each of the others is passed over."""
    if apply_corrections(sources) or len(sources) == 1:
        return sources, []
    # The splits of one data set stand or fall together, however small one of them is.
    leaders = {_family(source): source for source in sorted(sources, key=_standing)}
    best = max(map(_merit, sources))
    kept: dict[Source, set] = {}
    passed_over = []
    for source in sources:
        leader = leaders[_family(source)]
        said = {(x.split, source.photo_of(x), text) for x, texts in source.rows for text in texts}
        if _merit(leader) < best:
            cause = "names none of the photos, or holds no sentences"
        elif _lacks_the_column_of(source, leader):
            cause = "lacks the column of captions that the other splits have"
        elif copied := [other for other in kept if kept[other] == said]:
            cause = f"says the same as {copied[0].table}"
        else:
            kept[source] = said
            continue
        passed_over.append(f"{source.table}: it {cause}")
    if not all(_are_parts(*a, *b) for a, b in combinations(kept.items(), 2)):
        choices = "".join(f"\n  {source.account[0]}" for source in list(kept)[:8])
        advice = "Name one, or its captions' column with --caption-column"
        raise InputError(f"{top}: several files could hold captions. {advice}:{choices}")
    return list(kept), passed_over


def _merit(source: Source) -> tuple:
    is_here = bool(source.matches)
    return is_here or source.choice.photos.has_photos, source.choice.captions.has_sentences, is_here


def _standing(source: Source) -> tuple:
    return _merit(source), len(source.table.columns)


def _are_parts(a: Source, first: set, b: Source, second: set) -> bool:
    """Shards, files of one name about different photos, or different splits."""
    mine, theirs = ({(split, photo) for split, photo, _ in said} for said in (first, second))
    are_shards = _SHARD.search(a.table.path.name) and a.table.folder == b.table.folder
    if _family(a) == _family(b) and (are_shards or mine.isdisjoint(theirs)):
        return True
    splits = [*dict(mine), *dict(theirs)]
    return all(splits) and all_unique(splits)


def _family(source: Source) -> tuple:
    """A file's name, without what tells the parts of a data set apart: splits and numbers."""
    name = f"{source.table.part} {_SHARD.sub('', source.table.path.stem)}"
    return tuple(word for word in words_in(name) if not split_name(word))


def _lacks_the_column_of(source: Source, other: Source) -> bool:
    """Such as a test split with only the notes or labels that train has beside its captions."""
    mine, theirs = source.choice.captions, other.choice.captions
    is_other = mine.name in other.table.columns and theirs.name not in source.table.columns
    return is_other and theirs.has_sentences
