"""Reading weights from a safetensors file, a few layers at a time."""

import functools
import json
import mmap
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import safetensors
import tensorflow as tf

from ..support.errors import InputError
from .downloads import WEIGHTS
from .transformer import Weights

_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": tf.bfloat16.as_numpy_dtype}

Reader = Callable[[], Weights]


class WeightsFile:
    """The safetensors library gives only copies, and keeps in memory all that it has read."""

    def __init__(self, path: Path, model: str) -> None:
        self.path, self.model = path / WEIGHTS if path.is_dir() else path, model
        try:
            with safetensors.safe_open(self.path, "np"), self.path.open("rb") as file:
                self._status = os.fstat(file.fileno())
                self._content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except (OSError, safetensors.SafetensorError) as error:
            raise InputError(f"{self.path}: not a readable safetensors file ({error})") from None
        header_end = 8 + int.from_bytes(self._content[:8], "little")
        self._entries = json.loads(self._content[8:header_end])
        self._data = np.frombuffer(self._content, np.uint8, offset=header_end)

    def __getitem__(self, name: str) -> np.ndarray:
        """A read-only view of the file."""
        entry = self._entries.get(name)
        if not entry or entry["dtype"] not in _TYPES:
            raise InputError(f"{self.path} does not hold {self.model}: it has no {name} in floats")
        values = self._data[slice(*entry["data_offsets"])].view(_TYPES[entry["dtype"]])
        return values.reshape(entry["shape"]).astype(np.float32, copy=False)

    def read(self, prefix: str, names: Mapping[str, str]) -> Weights:
        """Tensors. `names` has the makers' name for each layer, or for a tensor on its own."""
        now = self.path.stat() if self.path.exists() else self._status  # it stays mapped
        if os.path.samestat(now, self._status) and now.st_mtime_ns != self._status.st_mtime_ns:
            raise InputError(f"{self.path} has changed since it was loaded: load it again")
        weights = {}
        for ours, theirs in names.items():
            ends = [""] if prefix + theirs in self._entries else [".weight", ".bias"]
            weights[ours] = [tf.constant(self[prefix + theirs + end]) for end in ends]
        if hasattr(mmap, "MADV_DONTNEED"):  # or the file's pages would count as our memory
            self._content.madvise(mmap.MADV_DONTNEED)
        return weights

    def blocks(self, prefix: str, names: Mapping[str, str]) -> list[Reader]:
        """A function that reads each block."""
        numbers = {name[len(prefix) :].split(".")[0] for name in self._entries if prefix in name}
        return [functools.partial(self.read, f"{prefix}{i}.", names) for i in range(len(numbers))]
