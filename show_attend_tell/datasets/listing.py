"""The files under a folder, at any depth."""

import os
import re
from collections.abc import Callable, Iterable
from itertools import filterfalse
from pathlib import Path

from ..support.progress import say
from .grouping import grouped
from .photos.reading import SUFFIXES, is_photo_file

Paths = list[Path]

NAMED = 5  # of each kind of file that is passed over

# Where Synology, QNAP, macOS and Windows keep thumbnails, deleted files and old copies.
_HIDDEN = re.compile(
    r"(?i)(\.|~\$|__MACOSX).*|@eaDir|@__thumb|@Transcode"
    r"|[#@$]recycle(\.bin)?|[#@](Recently-)?Snapshot"
)
_SIDECARS = (".txt", ".caption", ".xmp")


def list_files(folder: Path, enter: Callable[[str], bool] = bool) -> Paths:
    """Those that are not hidden, in order. `enter` picks among the top folders."""
    return list(filterfalse(_is_hidden, _walk(folder, enter)))


def _walk(folder: Path, enter: Callable[[str], bool] = bool) -> Paths:
    """The files, and the hidden folders, which it does not enter."""
    files: Paths = []
    # Links are followed, but not back to a folder that was read, nor up to one above.
    pending, visited = [folder], set(folder.resolve().parents)
    while pending:
        parent = pending.pop()
        if (real := parent.resolve()) in visited:
            continue
        visited.add(real)
        _, folders, names = next(os.walk(parent, onerror=_say_unreadable), ("", [], []))
        files += (parent / name for name in sorted(names))
        for name in sorted(folders, reverse=True):
            if _HIDDEN.fullmatch(name):
                files.append(parent / name)
            elif parent is not folder or enter(name):
                pending.append(parent / name)
    return files


def find_photos(folder: Path) -> tuple[Paths, Paths]:
    """The photos under a folder, and all that is passed over, apart from sidecars."""
    photos, others = [], []
    for path in _walk(folder):
        if _is_hidden(path):
            if path.is_dir() or path.suffix.lower() in SUFFIXES:
                others.append(path)
        elif is_photo_file(path):
            photos.append(path)
        elif path.suffix.lower() not in _SIDECARS:
            others.append(path)
    return photos, others


def say_passed_over(paths: Iterable[Path]) -> None:
    """A line for each kind of file, with its count and its first names."""
    kinds = (("hidden" if _is_hidden(x) else x.suffix.lower() or "other", str(x)) for x in paths)
    for kind, names in grouped(kinds).items():
        shown = ", ".join(names[:NAMED]) + ", ..." * (len(names) > NAMED)
        say(f"Passed over {len(names):,} ({kind}), not read as photos: {shown}")


def _is_hidden(path: Path) -> bool:
    return bool(_HIDDEN.fullmatch(path.name))


def _say_unreadable(error: OSError) -> None:
    say(f"Passed over the folder {error.filename}: {error.strerror}")
