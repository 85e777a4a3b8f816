"""Grids on disk, so that each photo is encoded once and memory holds only a batch.

An encoder has a folder of shards. A shard is `NAME.f16`, raw little-endian float16 grids, and
`NAME.json`, which is written second and lists each grid's key and CRC-32. A key is the digest of
the photo's bytes, so a moved photo is still found, and a changed one is not.

Processes that fill a cache with the same photos, as a cluster's workers do, share the work: each
claims a shard's worth at a time with a file lock, which the system releases if it dies.
"""

import contextlib
import errno
import hashlib
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import filelock
import numpy as np

from ...support import files
from ...support.errors import InputError
from ...support.progress import progress, say
from .. import Encoder
from .digests import photo_digests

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
        label = re.sub(r"[^\w+.-]+", "-", encoder.name + "-int8" * encoder.int8)[-40:]
        self.folder = files.cache_folder() / "features" / f"{label}-{encoder.fingerprint()[:16]}"
        self._grid_bytes = int(np.prod(encoder.dim_feature)) * _DTYPE.itemsize
        self._lock = filelock.FileLock(self.folder / "lock")  # held to add or to delete shards
        self._known: dict[str, Place | InputError] = {}
        self._indexed: set[Path] = set()

    def fill(self, photos: Sequence[Path | bytes], flip: bool = False) -> list[Place | InputError]:
        """Encode what is not cached yet. Returns each photo's place, or why it has none."""
        keys = [k + "-flip" * flip if isinstance(k, str) else k for k in photo_digests(photos)]
        wanted = {k: photo for k, photo in zip(keys, photos, strict=True) if isinstance(k, str)}
        self.folder.mkdir(parents=True, exist_ok=True)
        self._known, self._indexed = {}, set()
        self._read_new_shards()
        if count := len(wanted.keys() - self._known.keys()):
            self._check_space(count)
            with progress(None, "Encoding", total=count, unit="photo") as bar:
                for claimed in self._claims(list(wanted)):
                    grids = self.encoder.encode_each([wanted[key] for key in claimed], flip)
                    bar.update(count - len(wanted.keys() - self._known.keys()) - bar.n)
                    results = {}
                    for key, result in zip(claimed, grids, strict=True):
                        results[key] = result
                        bar.update()
                    self._store(results)
        return [self._known[key] if isinstance(key, str) else key for key in keys]

    def read(self, places: Sequence[Place]) -> np.ndarray:
        """float16 grids (N, L, D)."""
        grids = np.empty((len(places), *self.encoder.dim_feature), _DTYPE)
        for grid, place in zip(grids, places, strict=True):
            try:
                with place.shard.open("rb") as file:
                    file.seek(place.row * self._grid_bytes)
                    whole = file.readinto(grid.data) == self._grid_bytes
            except FileNotFoundError:
                whole = False
            if not whole or zlib.crc32(grid.data) != place.crc:
                place.shard.with_suffix(".json").unlink(missing_ok=True)
                raise InputError(
                    f"{place.shard}: this shard of the feature cache is damaged. Run the same "
                    "command again: it will encode the shard's photos anew and go on."
                )
        return grids

    def write_shard(self, grids: dict[str, np.ndarray]) -> dict[str, Place]:
        shard = self.folder / f"{uuid.uuid4().hex[:16]}.f16"
        crcs = {}
        with self._lock:
            with files.atomic_write(shard) as file:
                for key, grid in grids.items():
                    content = grid.astype(_DTYPE).tobytes()
                    crcs[key] = zlib.crc32(content)
                    file.write(content)
            index = {"format_version": FORMAT_VERSION, "grids": crcs}
            files.write_json(shard.with_suffix(".json"), index)
        return _places(shard, crcs)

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

    def _store(self, results: dict[str, np.ndarray | InputError]) -> None:
        self._known.update({key: x for key, x in results.items() if isinstance(x, InputError)})
        if grids := {key: x for key, x in results.items() if not isinstance(x, InputError)}:
            self._known.update(self.write_shard(grids))

    def _check_space(self, count: int) -> None:
        needed, free = count * self._grid_bytes, shutil.disk_usage(self.folder).free
        amounts = f"needs {_size(needed)} of disk, and {_size(free)} is free"
        if needed > free:
            cause = f"Encoding {count:,} photos {amounts}. Make room, or set SAT_CACHE_DIR"
            raise OSError(errno.ENOSPC, cause, str(self.folder))
        say(f"Encoding {count:,} photos with {self.encoder.name} {amounts}: {self.folder}")

    def _read_new_shards(self) -> None:
        with self._lock:
            files.remove_partials(self.folder)
            for shard in sorted(set(self.folder.glob("*.f16")) - self._indexed):
                self._known.update(self._read_index(shard))
                self._indexed.add(shard)

    def _read_index(self, shard: Path) -> dict[str, Place]:
        """A shard's grids. One that is not whole is deleted, to be encoded again."""
        index = shard.with_suffix(".json")
        try:
            crcs = files.read_versioned(index, FORMAT_VERSION)["grids"]
            if shard.stat().st_size == len(crcs) * self._grid_bytes:
                return _places(shard, crcs)
        except files.NewerFormatError:
            raise
        except (FileNotFoundError, InputError, KeyError, TypeError):
            pass
        say(f"{shard} is cut off or damaged; its photos will be encoded again")
        index.unlink(missing_ok=True)
        shard.unlink()
        return {}


def _places(shard: Path, crcs: dict[str, int]) -> dict[str, Place]:
    return {key: Place(shard, row, crc) for row, (key, crc) in enumerate(crcs.items())}


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
