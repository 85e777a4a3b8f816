"""From a photo's name in a captions file to the photo."""

import functools
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..support.errors import InputError
from .listing import list_files
from .names import split_in, split_of_folder
from .photo_names import NameIndex, PhotoName, is_url, linked_path, parse
from .source import Row, Source, by_photo

_USUAL_FOLDER = re.compile(r"images?|imgs?|photos?|pictures?|flicke?r.*", re.IGNORECASE)
_CAPTIONS_FOLDER = re.compile(r"ann|caption|label|meta|text|json|csv|split", re.IGNORECASE)
_FROM_ANOTHER_MACHINE = re.compile(r"[A-Za-z]:|[/\\~]|\w+://")


class Found(NamedTuple):
    photo: Path
    in_split: str | None = None  # if it lies in the folder of another split than its own


def locate_photos(
    sources: list[Source], data: Path, images: Path | None
) -> Iterator[tuple[Row, Found | None]]:
    """Each photo's captions and file, from the nearest place that has any of its source's."""
    names = {row.image for source in sources for row in source.rows + source.blank}
    finder_at = functools.cache(functools.partial(PhotoFinder, {parse(x).stem for x in names}))
    for source in sources:
        rows = by_photo(source.rows)
        hint = split_in([source.table.path.stem]) if source.table.path.is_file() else None
        # The folder of another part of the data set holds that part's photos.
        parts = (x.folder for x in sources if not source.folder.is_relative_to(x.folder))
        theirs = tuple(os.path.abspath(folder) + os.sep for folder in parts)
        for root, anywhere in [(images, True)] if images else _places(source.folder, data):
            try:
                found = [finder_at(root, anywhere).find(row, row.split or hint) for row in rows]
            except InputError as error:
                raise InputError(f"{source.table}: {error}") from None
            if root not in (images, source.folder):
                found = [None if x and str(x.photo).startswith(theirs) else x for x in found]
            if any(found):
                break
        yield from zip(rows, found, strict=True)


def _places(beside: Path, data: Path) -> Iterator[tuple[Path, bool]]:
    """The folders to try, and whether to look anywhere in each, or only in its usual folders."""
    inside = [beside.parent, data] if data.is_dir() and data != beside else []
    yield from ((root, True) for root in (beside, *inside))
    # annotations/ stands beside its photos. Any other folder may stand beside other data sets.
    folder = Path(os.path.abspath(beside))
    yield folder.parent, _CAPTIONS_FOLDER.match(folder.name) is not None


class PhotoFinder:
    """Finds a photo under `root`, as long as one file fits best. `stems` are those of all rows."""

    def __init__(self, stems: set[str], root: Path, anywhere: bool) -> None:
        self._stems, self._root, self._anywhere = stems, os.path.abspath(root), anywhere
        self._claimed: dict[str, PhotoName] = {}

    def find(self, row: Row, split: str | None) -> Found | None:
        written = os.path.join(row.folder, linked_path(row.image).replace("\\", "/"))
        # With a split, a bare name may mean a photo in that split's folder.
        if "/" in written or (self._anywhere and not split):
            for path in (os.path.join(self._root, x) for x in (written, linked_path(row.image))):
                if os.path.isfile(path):
                    return Found(Path(os.path.abspath(path)))
        if fits := self._fits(row.image):
            return self._best(fits, written, split)
        if row.image_id is not None and is_url(row.image):
            return self.find(Row(str(row.image_id), (), folder=row.folder), split)
        return None

    def _fits(self, name: str) -> list[str]:
        file, fits = re.split(r"[/\\]", linked_path(name))[-1], self._index.fits(name)
        if not fits and _FROM_ANOTHER_MACHINE.match(name):
            fits = self._index.fits(file)
        # If 1.jpg is lost, 01.jpg does not stand in for it while it has a row of its own.
        stems = {path: parse(path).stem for path in fits}
        return [x for x in fits if stems[x] not in self._stems or stems[x] == parse(file).stem]

    def _best(self, fits: list[str], written: str, split: str | None) -> Found:
        distances = {path: _distance(path, written, split) for path in fits}
        best = min(fits, key=distances.__getitem__)
        photo = Path(self._root, best)
        for other in (Path(self._root, x) for x in fits if distances[x] == distances[best]):
            if other != photo and not other.samefile(photo):
                advice = "Put the folder in the name, or give --images"
                raise InputError(f"{written} could be {photo} or {other}. {advice}")
        claim = PhotoName(parse(written).folders, "", "")
        if not self._claimed.setdefault(best, claim).agrees_with(claim):
            raise InputError(f"{written} and a name with other folders both lead to {photo}")
        return Found(photo, split_in(best.split("/")[:-1]) if distances[best][0] else None)

    @functools.cached_property
    def _index(self) -> NameIndex[str]:
        """Each file's path under the root. Its name may leave out `images/` and the like."""
        named = []
        root = Path(self._root)
        for file in list_files(root, lambda top: self._anywhere or _is_usual(top)):
            parts = file.parts[len(root.parts) :]
            inner = itertools.dropwhile(_USUAL_FOLDER.fullmatch, parts[:-1])
            named.append(("/".join([*inner, file.name]), "/".join(parts)))
        return NameIndex(pair for pair in named if self._anywhere or "/" in pair[1])


def _distance(path: str, written: str, split: str | None) -> tuple[bool, bool, bool, bool, int]:
    """How far a file is from what a row says, with the weightiest point first."""
    found, wanted = path.split("/"), written.split("/")
    above = found[: -len(wanted)] if found[-len(wanted) :] == wanted else found[:-1]
    its_split = split and split_in(above)
    in_other_split = bool(its_split) and its_split != split
    in_other_folder = parse(written).folders[-1:] not in [(), parse(path).folders[-1:]]
    is_exact = found[-1] == wanted[-1] and all(map(_is_usual, above))
    return in_other_split, in_other_folder, not is_exact, not its_split, len(above) * is_exact


def _is_usual(folder: str) -> bool:
    return bool(_USUAL_FOLDER.fullmatch(folder) or split_of_folder(folder))
