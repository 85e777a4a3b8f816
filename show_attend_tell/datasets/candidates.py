"""Captions to be scored, and the references or examples that they are about."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from ..support.errors import InputError
from ..support.files import PathLike
from .dataset import Example
from .discovery import CaptionFiles
from .grouping import grouped
from .photo_names import NameIndex, parse
from .read_options import ReadOptions


def read_candidates(
    path: PathLike, encoding: str | None, captions: str | None, photos: str | None, flag_prefix: str
) -> CaptionFiles:
    """A model's caption for each photo, from the columns of those names if they are given."""
    options = ReadOptions(captions, photos, None, encoding, None, "candidates", flag_prefix)
    return CaptionFiles(path, options)


def as_examples(files: CaptionFiles) -> list[Example]:
    """As far as the files tell, whether or not the photos are there. Some may have no captions."""
    rows = grouped(row for source in files.sources for row in source.rows)
    return [
        Example(name, Path(folder or split or "", name), tuple(chain(*captions)), image_id)
        for (name, folder, split, image_id), captions in rows.items()
    ]


def match_candidates(candidates: CaptionFiles, examples: Sequence[Example]) -> dict[int, str]:
    """Each candidate caption, under the index of its example. They match by id or by file name.

    A candidate that fits no example or several is an error. An example may have no candidate.
    """
    names = [(example.image, i) for i, example in enumerate(examples)]
    by_name, index = grouped(names), NameIndex(names)
    by_id = grouped((str(example.image_id), i) for i, example in enumerate(examples))
    matched: dict[int, str] = {}
    for name, path, captions, image_id in as_examples(candidates):
        if not captions:  # the model could not read it
            continue
        fits = by_name.get(name) or by_id.get(str(image_id or name)) or index.fits(name)
        said = parse(str(path))
        fits = [i for i in fits if said.agrees_with(parse(str(examples[i].photo)))] or fits
        where = f"{candidates.path}: photo {name}"
        if len(captions) != 1:
            raise InputError(f"{where} has {len(captions)} candidate captions, not one")
        if not fits:
            raise InputError(
                f"{where} has a candidate caption but no references. They go by names such as "
                f"{examples[0].image}"
            )
        if len(fits) > 1:
            raise InputError(f"{where} fits {len(fits)} photos of the references. Give its folder")
        if fits[0] in matched:
            raise InputError(f"{where} is the second candidate for {examples[fits[0]].image}")
        matched[fits[0]] = captions[0]
    return matched
