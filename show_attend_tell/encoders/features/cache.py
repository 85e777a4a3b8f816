"""Grids on disk, so that each photo is encoded once and memory holds only a batch.

An encoder has a folder of shards. A shard is `NAME.f16`, raw little-endian float16 grids, and
`NAME.json`, which is written second and lists each grid's key and CRC-32. A key is the digest of
the photo's bytes, so a moved photo is still found, and a changed one is not. It also has the
version of the photo's decoding, if that is not the first.

Processes that fill a cache with the same photos, as a cluster's workers do, share the work: each
claims a shard's worth at a time with a file lock, which the system releases if it dies.
"""

import contextlib
import errno
import hashlib
import math
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from ...datasets.photos.reading import check_file, decoding_version
from ...support import files
from ...support.errors import InputError
from ...support.progress import progress, say
from .. import Encoder, checksums

FORMAT_VERSION = 1
SHARD_SIZE = 128
_DTYPE = np.dtype("<f2")


class Place(NamedTuple):
    shard: Path
    row: int
    crc: int


class FeatureCache:
    """The cached grids of one encoder."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        label = re.sub(r"[^\w+.-]+", "-", encoder.full_name + "-int8" * encoder.int8)[-40:]
        self.folder = files.cache_folder() / "features" / f"{label}-{encoder.fingerprint()[:16]}"
        self._grid_bytes = math.prod(encoder.dim_feature) * _DTYPE.itemsize
        self._lock = filelock.FileLock(self.folder / "lock")  # held to add or to delete shards
        self._known: dict[Any, Any] = {}  # each key's place, or why its photo has none
        self._indexed: set[Path] = set()

    def fill(self, photos: Sequence[Path | bytes], flip: bool = False) -> list[Place | InputError]:
        """Encode what is not cached yet. Returns each photo's place, or why it has none."""
        keys = _keys(photos, "-flip" * flip)
        wanted = {k: photo for k, photo in zip(keys, photos, strict=True) if isinstance(k, str)}
        self._read_new_shards()
        if new := wanted.keys() - self._known.keys():
            self._check_space(len(new))
            with progress(None, "Encoding", total=len(new), unit="photo") as bar:
                for claimed in self._claims(list(wanted)):
                    bar.update(len(new & self._known.keys()) - bar.n)  # other processes' work
                    self._store(
                        claimed, self.encoder.encode_each([wanted[k] for k in claimed], flip), bar
                    )
        return [self._known.get(key, key) for key in keys]

    def read(self, places: Sequence[Place]) -> np.ndarray:
        """float16 grids (N, L, D)."""
        grids = np.empty((len(places), *self.encoder.dim_feature), _DTYPE)
        for grid, (shard, row, crc) in zip(grids, places, strict=True):
            with contextlib.suppress(FileNotFoundError), shard.open("rb") as file:
                file.seek(row * grid.nbytes)
                if file.readinto(grid.data) == grid.nbytes and zlib.crc32(grid.data) == crc:
                    continue
            shard.with_suffix(".json").unlink(missing_ok=True)
            raise InputError(
                f"{shard}: this shard of the feature cache is damaged. Run the same command "
                "again: it will encode the shard's photos anew and go on."
            )
        return grids

    def _claims(self, keys: list[str]) -> Iterator[list[str]]:
        """Runs of keys that are this process's to encode. Last, it waits for the others' runs."""
        runs = [keys[start : start + SHARD_SIZE] for start in range(0, len(keys), SHARD_SIZE)]
        for wait in (False, True):
            for run in (run for run in runs if not self._known.keys() >= set(run)):
                path = self.folder / f"{hashlib.sha256(str(run).encode()).hexdigest()[:16]}.claim"
                with contextlib.suppress(filelock.Timeout), filelock.FileLock(path, -wait):
                    self._read_new_shards()
                    if missing := [key for key in run if key not in self._known]:
                        yield missing
                    with contextlib.suppress(OSError):
                        path.unlink()

    def _store(self, keys: list[str], grids: Iterator[Any], bar: Any) -> None:
        contents, shard = {}, self.folder / f"{uuid.uuid4().hex[:16]}.f16"
        for key, grid in zip(keys, grids, strict=True):
            if isinstance(grid, InputError):
                self._known[key] = grid
            else:
                contents[key] = grid.astype(_DTYPE).tobytes()
            bar.update()
        crcs = {key: zlib.crc32(content) for key, content in contents.items()}
        with self._lock:
            with files.atomic_write(shard) as file:
                file.writelines(contents.values())
            index = {"format_version": FORMAT_VERSION, "grids": crcs}
            files.write_json(shard.with_suffix(".json"), index)
            self._read_index(shard)

    def _check_space(self, count: int) -> None:
        needed, free = count * self._grid_bytes, shutil.disk_usage(self.folder).free
        amounts = f"needs {_size(needed)} of disk, and {_size(free)} is free"
        if needed > free:
            cause = f"Encoding {count:,} photos {amounts}. Make room, or set SAT_CACHE_DIR"
            raise OSError(errno.ENOSPC, cause, str(self.folder))
        say(f"Encoding {count:,} photos with {self.encoder.full_name} {amounts}: {self.folder}")

    def _read_new_shards(self) -> None:
        with self._lock:
            files.remove_partials(self.folder)
            for shard in sorted(set(self.folder.glob("*.f16")) - self._indexed):
                self._read_index(shard)

    def _read_index(self, shard: Path) -> None:
        """Learn a shard's grids. One that is not whole is deleted, to be encoded again."""
        index = shard.with_suffix(".json")
        try:
            crcs = files.read_versioned(index, FORMAT_VERSION)["grids"]
            if shard.stat().st_size == len(crcs) * self._grid_bytes:
                self._known |= {key: Place(shard, row, crcs[key]) for row, key in enumerate(crcs)}
                self._indexed.add(shard)
                return
        except files.NewerFormatError:
            raise
        except (FileNotFoundError, InputError, KeyError, TypeError):
            pass
        say(f"{shard} is cut off or damaged; its photos will be encoded again")
        index.unlink(missing_ok=True)
        shard.unlink()


def _keys(photos: Sequence[Path | bytes], suffix: str) -> list[str | InputError]:
    """Each photo's key, or why it cannot be read."""

    def key(photo: Any) -> str | InputError:
        try:
            return (_digest(photo) if isinstance(photo, bytes) else digest_of_file(photo)) + suffix
        except (OSError, InputError) as error:
            return InputError(f"{photo}: {getattr(error, 'strerror', None) or error}")

    with checksums.remembered("photos", _digest) as digest_of_file:
        return [key(photo) for photo in progress(photos, "Checking photos", unit="photo")]


def _digest(photo: Path | bytes) -> str:
    if not isinstance(photo, bytes):
        check_file(Path(photo))
        photo = Path(photo).read_bytes()
    return f"{hashlib.sha256(photo).hexdigest()[:32]}-{decoding_version(photo)}".removesuffix("-1")


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
