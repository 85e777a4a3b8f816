"""Writing files atomically, and reading back the ones that this package wrote."""

import contextlib
import glob
import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from .errors import InputError

PathLike = str | os.PathLike


class NewerFormatError(InputError):
    """A file is not damaged, but was written by a later release."""


def cache_folder() -> Path:
    """Where everything that can be made again is kept: $SAT_CACHE_DIR, or the user's cache."""
    if os.environ.get("SAT_CACHE_DIR"):
        return Path(os.environ["SAT_CACHE_DIR"]).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "show_attend_tell"


def partial_name(path: Path) -> Path:
    """A hidden name beside `path`, to build it under."""
    return path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex[:8]}.partial")


@contextlib.contextmanager
def atomic_write(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that replaces `path` once it is whole and on the disk, or else vanishes.

    A file that a user named is written with `user_files.UserFile`, which checks it first.
    """
    path = Path(path)
    partial = partial_name(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            copy_permissions(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def copy_permissions(old: Path, new: Path, or_owner_of: PathLike | None = None) -> None:
    """If there is no old file, `new` may take the owner and the group of another."""
    with contextlib.suppress(OSError, AttributeError):  # not every disk and system has them
        if old.exists():
            shutil.copystat(old, new)
            or_owner_of = old
        status = os.stat(or_owner_of or new)
        os.chown(new, -1, status.st_gid)  # apart, since only root may change the owner
        os.chown(new, status.st_uid, -1)


def remove_partials(folder: Path) -> None:
    """Delete what killed writers left behind. Call it only while holding the folder's lock."""
    for name in glob.glob(".*.partial", root_dir=folder):
        (folder / name).unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))


def write_json(path: PathLike, value: Any) -> None:
    with atomic_write(path) as file:
        file.write(json_bytes(value))


def json_bytes(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, indent=1) + "\n"
    return text.encode("utf-8", "backslashreplace")


def read_versioned(path: Path, version: int) -> dict[str, Any]:
    """A JSON object of ours, whose format is `version` or an earlier one."""
    return check_version(read_json(path), version, path)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: it is not valid JSON ({error})") from None


def check_version(record: Any, version: int, path: Path) -> dict[str, Any]:
    found = record.get("format_version") if isinstance(record, dict) else None
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{path} is damaged: it has no format_version")
    if found > version:
        raise NewerFormatError(
            f"{path} was written by a newer show-attend-tell (format {found}; this one reads "
            f"up to {version}). Upgrade the package to open it."
        )
    return record


def read_arrays(path: Path) -> Mapping[str, np.ndarray]:
    """An .npz file, read without unpickling. The zip format's checksums reveal damage."""
    try:
        with path.open("rb") as file:
            return dict(np.load(file, allow_pickle=False))
    except (zipfile.BadZipFile, ValueError, EOFError, OSError, NotImplementedError) as error:
        raise InputError(f"{path} is damaged or missing: {error}") from None
