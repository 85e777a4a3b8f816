"""The one way to write a file that a user named, or may have edited.

A command checks all of its outputs before it starts to work, and each is checked again as it is
written. An output never replaces an input, another output, a read-only file, or a file of another
kind. It keeps the permissions of the file that it replaces, and a link stays a link.
"""

import contextlib
import ctypes
import dataclasses
import os
import re
import stat
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from .errors import InputError
from .files import PathLike, atomic_write, copy_permissions, partial_name


class Kind(NamedTuple):
    name: str
    pattern: bytes  # what the start of such a file matches


TEXT = Kind("a text file", rb"\xff\xfe|\xfe\xff|[^\0]*+\Z")  # only UTF-16 has NUL bytes
PAGE = Kind("a page that show-attend-tell wrote", rb'<!doctype html>.*?<body class="sat-page">')
PICTURE = Kind("a picture that Matplotlib drew", rb"\x1f\x8b|.*?Matplotlib")  # .svgz is gzipped

_TELLING_BYTES = 2**26  # a PDF names its maker at its end
_HERE, _NO_REPLACE, _EXCHANGE = -100, 1, 2  # Linux's constants for renameat2


@dataclasses.dataclass(frozen=True)
class UserFile:
    path: Path
    kind: Kind

    def check(self) -> None:
        """Raise InputError unless the file can be written, and nothing else is lost by that."""
        check_folder(_real(self.path).parent)
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return
        if not stat.S_ISREG(status.st_mode):
            found = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
            raise InputError(f"{self.path} is {found}. Give the name of a file.")
        self.check_kind()
        if not _is_writable(self.path):
            raise InputError(f"{self.path} is read-only, and is left as it is")

    def check_kind(self) -> None:
        if self.is_of_another_kind():
            raise InputError(
                f"{self.path} exists, and is not {self.kind.name}. It is left as it is: "
                "move it away, or choose another name."
            )

    def read(self, size: int = -1) -> bytes:
        """What the file holds now, which is nothing if it is not there."""
        if not self.path.is_file():
            return b""
        with self.path.open("rb") as file:
            return file.read(size)

    def write(self, content: bytes) -> None:
        self.check()
        with atomic_write(_real(self.path)) as file:
            file.write(content)

    def update(self, change: Callable[[bytes], bytes]) -> None:
        """Replace the content with what `change` makes of it. An edit saved meanwhile is kept."""
        while (new := change(old := self.read())) != old and not self.replace(old, new):
            continue

    def append(self, old: bytes, more: bytes) -> None:
        """Add to the end, unless the file no longer holds `old`."""
        self.check()
        with self.path.open("ab", buffering=0) as file:
            if self.read() == old and file.write(more) < len(more):  # the disk is full
                file.truncate(len(old))

    def replace(self, old: bytes, new: bytes, photo: str | None = None) -> bool:
        """Returns False if the file no longer holds `old`, and then leaves it as it is.

        The sidecar of a `photo` can be read by nobody who cannot read that.
        """
        self.check()
        target = _real(self.path)
        partial = partial_name(target)
        try:
            with atomic_write(partial) as file:
                copy_permissions(target, Path(file.name), or_owner_of=photo)
                if photo:
                    _keep_as_private_as(photo, Path(file.name))
                file.write(new)
            return self.read() == old and _move(partial, target, old)
        finally:
            partial.unlink(missing_ok=True)

    def is_of_another_kind(self) -> bool:
        """It reads the file once, and maps none: an editor may empty it at any moment."""
        content = self.read(_TELLING_BYTES)
        return bool(content) and re.match(self.kind.pattern, content, re.DOTALL) is None


def check_outputs(outputs: Iterable[UserFile], inputs: Iterable[PathLike] = ()) -> None:
    """Raise InputError unless all of the outputs can be written, each to a file of its own."""
    read = {_real(path) for path in inputs}
    written: set[Path] = set()
    folders: set[Path] = set()
    for output in outputs:
        path = _real(output.path)
        if path in read:
            raise InputError(f"{output.path} is an input, so it cannot be an output too")
        if path in written or path in folders or not written.isdisjoint(path.parents):
            raise InputError(f"{output.path} clashes with another output. Give each its own name.")
        output.check()
        written.add(path)
        folders.update(path.parents)


def check_folder(folder: Path) -> None:
    """Raise InputError unless files can be put into the folder, once it is made."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and a folder is needed there")
    if not _is_writable(nearest):
        raise InputError(f"{nearest} is a read-only folder")


def _keep_as_private_as(photo: str, sidecar: Path) -> None:
    own, status = sidecar.stat(), os.stat(photo)
    readers = status.st_mode & (0o044 if own.st_gid == status.st_gid else 0o004)
    with contextlib.suppress(OSError):
        sidecar.chmod(own.st_mode & (0o600 | readers | readers >> 1))


def _move(new: Path, target: Path, old: bytes) -> bool:
    """Linux swaps two files in one step, so there even an edit of the last instant is noticed."""
    with contextlib.suppress(AttributeError, TypeError):
        paths = _HERE, bytes(new), _HERE, bytes(target)
        rename = ctypes.CDLL(None).renameat2
        if rename(*paths, _NO_REPLACE) == 0:
            return True
        if rename(*paths, _EXCHANGE) == 0:
            return new.read_bytes() == old or rename(*paths, _EXCHANGE) != 0
    new.replace(target)
    return True


def _is_writable(path: Path) -> bool:
    """The system lets root write anything, so the permission bits are asked too."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))
