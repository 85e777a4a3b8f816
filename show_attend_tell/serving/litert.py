"""Writing `.tflite` files for LiteRT, in its built-in ops alone."""

import shutil
from pathlib import Path

import tensorflow as tf

from ..encoders.resizing import resized_by_products
from ..support import files
from ..support.errors import InputError
from ..support.progress import progress
from .litert_conversion import to_litert
from .parts import Parts

EXAMPLE = Path(__file__).with_name("litert_example.py")


def export(parts: Parts, folder: Path, quantize: bool = False, **limits: int) -> Path:
    """Resizing is a file apart, since only a graph of fixed shapes runs at full speed."""
    encoder, size, search = parts.encoder, parts.encoder.image_size, parts.search
    draws = (search.get("hard_mode") or parts.writer.model.hard_mode) == "sample"
    refused = [*limits, *search.keys() & {"num_samples", "temperature", "top_p"}]
    if refused or draws:
        raise InputError(
            "the LiteRT files take pixels and draw nothing at random: leave out "
            + min(refused, default="hard_mode")
        )
    forward = encoder.frozen(rotated=quantize)
    steps = {
        "resize": (
            lambda pixels: {"resized": resized_by_products(pixels[None], size)},
            tf.TensorSpec([None, None, 3], tf.uint8, "pixels"),
        ),
        "encoder": (
            lambda resized: {"grid": forward(resized)},
            tf.TensorSpec([1, size, size, 3], name="resized"),
        ),
        "decoder": (
            lambda grid: {name: x[0] for name, x in parts.outputs(grid).items()},
            tf.TensorSpec([1, *encoder.dim_feature], name="grid"),
        ),
    }
    partial = files.partial_name(folder.absolute())
    try:
        for name, (function, spec) in progress(steps.items(), "Converting", unit="file"):
            floats = "float16" if name == "encoder" else "float32"
            content = to_litert(function, spec, "int8" if quantize else floats)
            with files.atomic_write(partial / f"{name}.tflite") as file:
                file.write(content)
        files.write_json(partial / "vocabulary.json", parts.writer.vocabulary.words)
        if not (folder / "example.py").exists():  # it is there to be edited
            shutil.copyfile(EXAMPLE, partial / "example.py")
        parts.write_notices(partial)
        folder.mkdir(exist_ok=True)
        for path in partial.iterdir():
            path.replace(folder / path.name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return folder
