"""Several encoders as one: each location has all of their channels, in order."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import tensorflow as tf

from ..support.errors import InputError
from .encoder import Encoder, Forward
from .resizing import resized, resized_by_products


class JoinedEncoder(Encoder):
    """Photos are resized once, for the part that takes the largest, and from that for the rest."""

    def __init__(self, parts: Sequence[Encoder]) -> None:
        if len({part.grid_shape for part in parts}) > 1:
            grids = ", ".join("{} has {}×{}".format(x.full_name, *x.grid_shape) for x in parts)
            raise InputError(f"encoders can be joined only if their grids agree: {grids}")
        super().__init__(
            "+".join(part.full_name for part in parts),
            max(part.image_size for part in parts),
            (*parts[0].grid_shape, sum(part.dim_feature[1] for part in parts)),
            hashlib.sha256("".join(part.checksum for part in parts).encode()).hexdigest(),
        )
        self.parts = list(parts)
        if revisions := {
            x.full_name: x.record["revision"] for x in parts if "revision" in x.record
        }:
            self.record = MappingProxyType({"revisions": revisions})

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("int8", "tuned_blocks", "xla"):
            for part in self.parts:
                setattr(part, name, value)

    def grids(self, pixels: tf.Tensor, forwards: Sequence[Forward] = ()) -> tf.Tensor:
        pairs = zip(forwards or self.parts, self.parts, strict=True)
        grids = [forward(resized_by_products(pixels, x.image_size)) for forward, x in pairs]
        return tf.concat(grids, axis=-1)

    def encode_batch(self, photos: Sequence[tf.Tensor]) -> np.ndarray:
        grids = [x.encode_batch([resized(y, x.image_size) for y in photos]) for x in self.parts]
        return np.concatenate(grids, axis=-1)

    def frozen(self, rotated: bool = False) -> Forward:
        forwards = [part.frozen(rotated) for part in self.parts]
        return lambda pixels: self.grids(pixels, forwards)

    def twin(self) -> Encoder:
        return JoinedEncoder([part.twin() for part in self.parts])

    def photo_head(self) -> Forward | None:
        end = 0
        for part in self.parts:
            start, end = end, end + part.dim_feature[1]
            if head := part.photo_head():
                return lambda grids: head(grids[..., start:end])
        return None

    def tuned_weights(self) -> list:
        return [weight for part in self.parts for weight in part.tuned_weights()]

    def copy_to(self, folder: Path) -> Path:
        for part in self.parts:
            part.copy_to(folder / folder_name(part.full_name))
        return folder


def folder_name(part: str) -> str:
    """Where a part's weights are, inside a folder that has all parts'."""
    return part.partition("+")[0].rpartition("/")[2]
