"""Checksums, and a memory of them, so that a start need not read weights and photos again."""

import contextlib
import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from ..support import files
from ..support.errors import InputError

FORMAT_VERSION = 1  # also goes up if a checksum comes to mean something else
SETTLE_SECONDS = 5  # a file as young as this might change again, and keep its stamp


def of_arrays(arrays: Iterable) -> str:
    """A digest of the values, whatever order and names a library version gives them."""
    digests = [hashlib.sha256(np.ascontiguousarray(x).data).digest() for x in arrays]
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def of_file(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def remembered(kind: str, compute: Callable[[Path], str]) -> Iterator[Callable[[Path], str]]:
    """`compute`, but for a file that has not changed it gives what it gave before."""
    store, known, new = files.cache_folder() / "checksums" / f"{kind}.json", {}, {}
    with contextlib.suppress(OSError, InputError, KeyError):
        known = files.read_versioned(store, FORMAT_VERSION)["files"]

    def checksum(path: Path) -> str:
        key, status = os.path.abspath(path), os.stat(path)
        # ctime moves with any write, even one that keeps the size and restores mtime.
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        entry = known.get(key, [])
        if entry[1:] != stamp:
            has_settled = time.time() - status.st_ctime >= SETTLE_SECONDS
            entry = [compute(path), *stamp]
            if has_settled:
                new[key] = entry
        return entry[0]

    yield checksum
    if new:
        with contextlib.suppress(OSError):  # a cache that is read-only only makes starts slower
            files.write_json(store, {"format_version": FORMAT_VERSION, "files": known | new})
