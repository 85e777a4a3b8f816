"""Writing `.tflite` files for LiteRT, in its built-in ops alone."""

import shutil
from pathlib import Path
from typing import Literal

import tensorflow as tf

from ..encoders.licences import write_licence
from ..search.confidence import confidence
from ..support import files
from ..support.errors import InputError
from ..support.progress import progress
from .litert_conversion import quantizable, to_litert
from .parts import Parts

EXAMPLE = Path(__file__).with_name("litert_example.py")


def export(parts: Parts, folder: Path, quantize: bool = False, **limits: int) -> Path:
    """Resizing is a file apart, since only a graph of fixed shapes runs at full speed."""
    encoder, size = parts.encoder, parts.encoder.image_size
    _check(parts, limits)
    forward = quantizable(encoder.network) if quantize else encoder.network.frozen
    steps = {
        "resize": (
            lambda pixels: {"resized": encoder.resize(pixels)[None]},
            tf.TensorSpec([None, None, 3], tf.uint8, "pixels"),
        ),
        "encoder": (
            lambda resized: {"grid": forward(resized)},
            tf.TensorSpec([1, size, size, 3], name="resized"),
        ),
        "decoder": (
            lambda grid: _search(parts, grid),
            tf.TensorSpec([1, *encoder.dim_feature], name="grid"),
        ),
    }
    partial = files.partial_name(folder.absolute())
    try:
        for name, (function, spec) in progress(steps.items(), "Converting", unit="file"):
            floats: Literal["float16", "float32"] = "float16" if name == "encoder" else "float32"
            content = to_litert(function, spec, "int8" if quantize else floats)
            with files.atomic_write(partial / f"{name}.tflite") as file:
                file.write(content)
        files.write_json(partial / "vocabulary.json", parts.writer.vocabulary.words)
        if not (folder / "example.py").exists():  # it is there to be edited
            shutil.copyfile(EXAMPLE, partial / "example.py")
        write_licence(encoder.name, partial)
        folder.mkdir(exist_ok=True)
        for path in partial.iterdir():
            path.replace(folder / path.name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return folder


def _check(parts: Parts, limits: dict[str, int]) -> None:
    search = parts.search
    refused = {
        "hard_mode": (search.get("hard_mode") or parts.writer.model.hard_mode) == "sample",
        **{name: name in search for name in ("num_samples", "temperature", "top_p")},
        **limits,
    }
    if names := [name for name, used in refused.items() if used]:
        raise InputError(
            f"the LiteRT files take pixels and draw nothing at random: leave out {names[0]}"
        )


def _search(parts: Parts, grid: tf.Tensor) -> dict[str, tf.Tensor]:
    out, naming = parts.writer.write(grid, **parts.search)
    named = {name: x[0] for name, x in naming._asdict().items()} | {
        "agreement": naming.agreement[0, 0]
    }
    return (named if parts.writer.names_things else {}) | {
        "tokens": out.tokens[0],
        "alphas": tf.reshape(out.alphas, [-1, *parts.encoder.grid_shape]),
        "betas": out.betas[0],
        "confidence": confidence(out.tokens, out.log_probs)[0],
    }
