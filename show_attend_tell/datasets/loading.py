"""`load_dataset`: whatever the user has → a `CaptionDataset`."""

from pathlib import Path

from more_itertools import flatten, unique_everseen

from ..support.errors import InputError
from ..support.files import PathLike
from ..support.progress import say
from .dataset import SPLITS, CaptionDataset, Example, held_out
from .discovery import CaptionFiles
from .grouping import grouped
from .photo_names import parse
from .read_options import ReadOptions
from .shapes import make_shapes
from .source import Source
from .splits import split_by_folder
from .text.scripts import BY_CHARACTER_NOTICE, lack_spaces

LEAST_FOR_TEST = 500  # photos


def load_dataset(
    data: PathLike,
    images: PathLike | None = None,
    *,
    encoding: str | None = None,
    seed: int = 0,
    caption_column: str | None = None,
    image_column: str | None = None,
    split_column: str | None = None,
) -> CaptionDataset:
    """Read a data set in any of the formats in docs/data.md. Its `account` says what was read.

    Args:
        data: a folder, a captions file, "tfds:NAME", or "shapes".
        images: the photos' folder, if they are not beside the captions or in a usual place.
        encoding: the text's, if it is not Unicode and the guess is wrong.
        seed: fixes the split by photo of data that comes with none.
        caption_column, image_column, split_column: override the choice of a column, by its name
            or by its number from 1. A field inside another is "outer.inner".
    """
    if data == "shapes":
        return make_shapes(seed=seed)
    folder = Path(images).expanduser() if images else None
    options = ReadOptions(caption_column, image_column, split_column, encoding, folder)
    files = CaptionFiles(data, options)
    if lack_spaces(flatten(texts for source in files.sources for _, texts in source.rows)):
        say(BY_CHARACTER_NOTICE)
    groups, missing = _examples(files.sources)
    unsplit = groups.pop(None, [])
    if by_folder := split_by_folder(unsplit):
        files.account.append("The splits are those of the photos' folders")
    by_lot = not (by_folder or groups)
    parts = by_folder or (held_out(unsplit, seed) if by_lot else {"train": unsplit})
    splits = {x: members for x in SPLITS if (members := groups.get(x, []) + parts.get(x, []))}
    notes = tuple(unique_everseen(missing)), tuple(files.skipped), tuple(files.account)
    dataset = CaptionDataset(splits, files.sources[0].table.format, *notes, by_lot)
    return dataset.with_test() if len(unsplit) >= LEAST_FOR_TEST else dataset


def _examples(sources: list[Source]) -> tuple[dict, list[str]]:
    """The examples of each split, and the names of the photos that were not found."""
    # A lost photo is not replaced by another row's: val's 1.jpg by train's, or 1.jpg by 01.jpg.
    claims = grouped((x.photos[0], x[1:]) for source in sources for x in source.matches.values())
    examples: dict[tuple, Example] = {}
    missing, borrowed = [], []
    for source in sources:
        for ref, captions in filter(all, source.rows):
            name, _, split, image_id = ref
            match = source.matches.get(ref)
            if not match or match[1:] > min(claims[match.photos[0]]):
                missing.append(name)
                continue
            photo, *others = match.photos
            if not all(map(photo.samefile, others)):
                raise InputError(
                    f"{source.table}: {name} could be {photo} or {others[-1]}. Put the folder in "
                    "the name, or give --images"
                )
            new = Example(name, photo, (), image_id if type(image_id) is int else None)
            known = examples.get((split, photo), new)
            if not parse(known.image).agrees_with(parse(name)):
                raise InputError(f"{source.table}: {known.image} and {name} both lead to {photo}")
            if match.is_in_other_split and known is new:
                borrowed.append(f"{split}'s {name} is {photo}")
            examples[split, photo] = known._replace(captions=(*known.captions, *captions))
    if borrowed:
        say(f"{len(borrowed):,} photos were found only in another split's folder: {borrowed[0]}")
    return grouped((split, example) for (split, _), example in examples.items()), missing
