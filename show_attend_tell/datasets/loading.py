"""`load_dataset`: whatever the user has → a `CaptionDataset`."""

from pathlib import Path

from ..support.errors import InputError
from ..support.files import PathLike
from ..support.progress import say
from .columns import Wishes
from .dataset import SPLITS, CaptionDataset, Example
from .discovery import Search
from .photo_finder import locate_photos
from .readers.tfds import read_tfds
from .shapes import make_shapes
from .source import Source
from .splits import apply_split_lists, split_by_folder, split_by_lot
from .text.scripts import BY_CHARACTER_NOTICE, lack_spaces

LEAST_FOR_TEST = 10  # photos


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
    wishes = Wishes(caption_column, image_column, split_column)
    sources, account, skipped = load_captions(data, images, encoding, wishes)
    groups, missing = _examples(sources, Path(data).expanduser(), _photo_folder(images))
    unsplit = groups.pop(None, [])
    if by_folder := split_by_folder(unsplit):
        account.append("The splits are those of the photos' folders")
    parts = by_folder or ({"train": unsplit} if groups else split_by_lot(unsplit, seed))
    splits = {x: members for x in SPLITS if (members := groups.get(x, []) + parts.get(x, []))}
    notes = missing, tuple(skipped), tuple(account)
    dataset = CaptionDataset(splits, sources[0].table.format, *notes, not (by_folder or groups))
    return dataset.with_test() if len(unsplit) >= LEAST_FOR_TEST else dataset


def load_captions(
    data: PathLike, images: PathLike | None, encoding: str | None, wishes: Wishes
) -> tuple[list[Source], list[str], list[str]]:
    """The captions before any photo is looked for, an account of them, and what was skipped."""
    passed_over: list[str] = []
    if isinstance(data, str) and data.startswith("tfds:"):
        sources = [Source(read_tfds(data.removeprefix("tfds:")), wishes)]
    else:
        path = Path(data).expanduser()
        sources, passed_over = Search(path, wishes, encoding, _photo_folder(images)).run()
    account = [f"Read {source.describe()}" for source in sources]
    for source in sources:
        for notice in source.table.notices:
            say(notice)
        if wishes.use == "data" and not any(row.split for row in source.rows):
            for path in apply_split_lists(source):
                account.append(f"Read {path}: the photos of a split")
                passed_over = [cause for cause in passed_over if not cause.startswith(f"{path}:")]
    captions = (caption for x in sources for row in x.rows for caption in row.captions)
    if wishes.use == "data" and lack_spaces(captions):
        say(BY_CHARACTER_NOTICE)
    account += [f"Passed over {cause}" for cause in passed_over]
    return sources, account, [line for x in sources for line in x.table.faults + x.table.skipped]


def _photo_folder(images: PathLike | None) -> Path | None:
    folder = None if images is None else Path(images).expanduser()
    if folder and not folder.is_dir():
        raise InputError(f"{images}: there is no such folder of photos")
    return folder


def _examples(
    sources: list[Source], data: Path, images: Path | None
) -> tuple[dict[str | None, list[Example]], tuple[str, ...]]:
    """The examples of each split, and the names of the photos that were not found."""
    located = list(locate_photos(sources, data, images))
    owned = {(row.split, found.photo) for row, found in located if found and not found.in_split}
    groups: dict[str | None, dict[Path, Example]] = {}
    missing, borrowed = [], []
    for row, found in located:
        # val's 1.jpg is not train's 1.jpg. Karpathy's test photos, though, do lie in val2014/.
        if found is None or (found.in_split and (found.in_split, found.photo) in owned):
            missing.append(row.image)
            continue
        if found.in_split:
            borrowed.append(f"{row.split}'s {row.image} is {found.photo}")
        group = groups.setdefault(row.split, {})
        image_id = row.image_id if isinstance(row.image_id, int) else None
        example = group.get(found.photo) or Example(row.image, found.photo, (), image_id)
        group[found.photo] = example._replace(captions=(*example.captions, *row.captions))
    if borrowed:
        say(f"{len(borrowed):,} photos were found only in another split's folder: {borrowed[0]}")
    return {split: list(x.values()) for split, x in groups.items()}, tuple(dict.fromkeys(missing))
