"""The files under a folder, at any depth."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ..support.progress import say
from .photos.reading import SUFFIXES, is_photo_file

NAMED = 5  # of each kind of file that is passed over

# Where Synology, QNAP, macOS and Windows keep thumbnails, deleted files and old copies.
_HIDDEN = re.compile(
    r"(\.|~\$|__MACOSX).*|@eaDir|@__thumb|@Transcode|[#@$]recycle(\.bin)?|[#@](Recently-)?Snapshot",
    re.IGNORECASE,
)
_SIDECARS = (".txt", ".caption", ".xmp")


def list_files(
    folder: Path, enter: Callable[[str], bool] = bool, hidden: list[Path] | None = None
) -> list[Path]:
    """In order. `enter` picks among the top folders, and what is hidden is added to `hidden`."""
    files: list[Path] = []
    # Links are followed, but not back to a folder that was read, nor up to one above.
    pending, visited = [folder], set(folder.resolve().parents)
    while pending:
        parent = pending.pop()
        if (real := parent.resolve()) in visited:
            continue
        visited.add(real)
        _, folders, names = next(os.walk(parent, onerror=_say_unreadable), ("", [], []))
        if hidden is not None:
            hidden += [parent / name for name in sorted(folders + names) if _HIDDEN.fullmatch(name)]
        files += _visible(parent, names)
        pending += reversed(_visible(parent, filter(enter if parent is folder else None, folders)))
    return files


def find_photos(folder: Path) -> tuple[list[Path], list[Path]]:
    """The photos under a folder, and all that is passed over, apart from sidecars."""
    hidden: list[Path] = []
    photos, others = [], []
    for file in list_files(folder, hidden=hidden):
        if is_photo_file(file):
            photos.append(file)
        elif file.suffix.lower() not in _SIDECARS:
            others.append(file)
    return photos, others + [x for x in hidden if x.is_dir() or x.suffix.lower() in SUFFIXES]


def say_passed_over(paths: Iterable[Path]) -> None:
    """A line for each kind of file, with its count and its first names."""
    kinds: dict[str, list[str]] = {}
    for path in paths:
        kind = "hidden" if _HIDDEN.fullmatch(path.name) else path.suffix.lower() or "other"
        kinds.setdefault(kind, []).append(str(path))
    for kind, names in kinds.items():
        shown = ", ".join(names[:NAMED]) + ", ..." * (len(names) > NAMED)
        say(f"Passed over {len(names):,} ({kind}), not read as photos: {shown}")


def _visible(parent: Path, names: Iterable[str]) -> list[Path]:
    return [parent / name for name in sorted(names) if not _HIDDEN.fullmatch(name)]


def _say_unreadable(error: OSError) -> None:
    say(f"Passed over the folder {error.filename}: {error.strerror}")
