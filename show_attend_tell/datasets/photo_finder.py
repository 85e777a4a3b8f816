"""From a photo's name in a captions file to the photo."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import dropwhile
from os.path import abspath, basename, exists, isfile, join
from pathlib import Path
from typing import Any, NamedTuple

from more_itertools import first_true

from .grouping import grouped
from .listing import list_files
from .names import split_in, split_of_folder
from .photo_names import NameIndex, linked_path, parse
from .table import Table

_USUAL_FOLDER = re.compile(r"(?i)images?|imgs?|photos?|pictures?|flicke?r.*")
_CAPTIONS_FOLDER = re.compile(r"(?i)ann|caption|label|meta|text|json|csv|split")
_FROM_ANOTHER_MACHINE = re.compile(r"[A-Za-z]:|[/\\~]|\w+://")


class PhotoRef(NamedTuple):
    """What a captions file says about a photo."""

    name: str
    folder: str = ""
    split: str | None = None
    image_id: Any = None  # a number or a text


class Match(NamedTuple):
    photos: list[Path]  # several, if they fit equally well
    is_in_other_split: bool = False
    is_spelled_otherwise: bool = False


Matches = dict[PhotoRef, Match]


def find_matches(
    refs: Iterable[PhotoRef], table: Table, data: Path, images: Path | None
) -> Matches:
    """The photos that a table names, from the nearest place that has any of them."""
    beside = Path(abspath(table.folder))
    # annotations/ stands beside its photos. Any other folder may stand beside other data sets.
    places = [(beside, True), (beside.parent, bool(_CAPTIONS_FOLDER.match(beside.name)))]
    if data.is_dir() and data != table.folder:
        places[1:] = (beside.parent, True), (data, True)
    for root, anywhere in [(images, True)] if images else places:
        if found := _find_under(Path(abspath(root)), anywhere, refs, beside / table.path.name):
            return found
    return {}


def _find_under(root: Path, anywhere: bool, refs: Iterable[PhotoRef], file: Path) -> Matches:
    """It looks `anywhere` under `root`, or else only in its usual folders."""

    def may_enter(folder: str) -> bool:
        """A folder with a captions file of the same name is another part, with its own photos."""
        is_other_part = root in file.parent.parents and exists(root / folder / file.name)
        return (anywhere or _is_usual(folder)) and not is_other_part

    @cache
    def index() -> NameIndex[tuple]:
        """Each file's steps from the root. Its name may leave out `images/` and the like."""
        files = (path.parts[len(root.parts) :] for path in list_files(root, may_enter))
        return NameIndex(
            ("/".join(dropwhile(_USUAL_FOLDER.fullmatch, steps)), steps)
            for steps in files
            if anywhere or steps[1:]
        )

    found = {}
    for ref in refs:
        name, folder, split, image_id = ref
        split, path = split or split_in([file.stem]), linked_path(name)
        written = join(folder, path.replace("\\", "/"))
        # With a split, a bare name may mean a photo in that split's folder.
        is_whole = "/" in written or (anywhere and not split)
        if is_whole and (photo := first_true([root / written, root / path], pred=isfile)):
            found[ref] = Match([Path(abspath(photo))])
            continue
        # A path from another machine may lack its folders here, and a download may go by its id.
        bare = basename(written)
        others = [bare, str(image_id)] if _FROM_ANOTHER_MACHINE.match(name) else []
        if fits := first_true(map(index().fits, [name, *others])):
            distance, best = min(grouped((_distance(x, written, split), x) for x in fits).items())
            photos = [root.joinpath(*steps) for steps in best]
            found[ref] = Match(photos, distance[0], parse(best[0][-1]).stem != parse(bare).stem)
    return found


def _distance(found: tuple, written: str, split: str | None) -> tuple:
    """How far a file is from what a row says, with the weightiest point first."""
    wanted = tuple(written.split("/"))
    above = found[: -len(wanted)] if found[-len(wanted) :] == wanted else found[:-1]
    its_split = split and split_in(above)
    in_other_split = bool(its_split) and its_split != split
    in_other_folder = parse(written).folders[-1:] not in [(), parse("/".join(found)).folders[-1:]]
    is_exact = found[-1] == wanted[-1] and all(map(_is_usual, above))
    return in_other_split, in_other_folder, not is_exact, not its_split, len(above) * is_exact


def _is_usual(folder: str) -> bool:
    return bool(_USUAL_FOLDER.fullmatch(folder) or split_of_folder(folder))
