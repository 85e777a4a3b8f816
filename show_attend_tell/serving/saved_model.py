"""Writing a version folder that the stock `tensorflow/serving` image can load."""

import errno
import shutil
from pathlib import Path

import keras
import tensorflow as tf

from ..datasets.text.scripts import LETTER
from ..datasets.text.tokens import END
from ..encoders.encoder import Forward
from ..support import files
from ..support.errors import InputError
from .images import load_image
from .limits import Limits
from .parts import Parts
from .server_files import BATCHING, COMPOSE
from .warmup import write_warmup


def export(parts: Parts, folder: Path, quantize: bool = False, **limits: int) -> Path:
    if quantize:
        raise InputError('only the format "litert" can be quantized')
    max_pixels, encode = Limits.of(limits).max_pixels, parts.encoder.frozen()

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "image_bytes")], autograph=False)
    def explain(image_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        return _outputs(parts, encode, image_bytes, max_pixels)

    def serving_default(image_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = explain(image_bytes)
        return {name: x for name, x in outputs.items() if name not in ("words", "alphas", "betas")}

    folder.mkdir(parents=True, exist_ok=True)
    partial = files.partial_name(folder / "version")  # the server looks only at numbered folders
    try:
        archive = keras.export.ExportArchive()
        archive.add_endpoint("serving_default", serving_default, explain.input_signature)
        archive.add_endpoint("explain", explain, explain.input_signature)
        archive.write_out(str(partial), verbose=False)
        warmup = partial / "assets.extra" / "tf_serving_warmup_requests"
        write_warmup(warmup, ["serving_default", "explain"])
        parts.write_notices(partial)
        for name, text in ("compose.yaml", COMPOSE), ("batching.config", BATCHING):
            if not (folder / name).exists():
                files.write_text(folder / name, text)
        return _publish(partial, folder)
    except tf.errors.OpError as error:
        raise OSError(errno.EIO, f"the export was not written ({error.message})", folder) from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _outputs(
    parts: Parts, encode: Forward, image_bytes: tf.Tensor, max_pixels: int
) -> dict[str, tf.Tensor]:
    size, vocabulary = parts.encoder.image_size, parts.writer.vocabulary
    photos, errors = tf.map_fn(
        lambda content: load_image(content, size, max_pixels),
        image_bytes,
        fn_output_signature=(tf.TensorSpec([size, size, 3]), tf.string),
        parallel_iterations=2,  # each may hold a full-size photo
    )
    served = errors == ""
    out = {name: _only(served, x) for name, x in parts.outputs(encode(photos)).items()}
    # The tokens that pad, start and end a caption are spelled as nothing.
    spellings = tf.constant(["", "", "", *vocabulary.words[END + 1 :]])
    out["words"] = words = tf.gather(spellings, out.pop("tokens"))
    out |= {name: _only(words != "", out[name]) for name in ("alphas", "betas")}
    if parts.names_things:
        out["tags"] = tf.gather(spellings, out["tags"])
        out["tag_probabilities"] = _only(out["tags"] != "", out["tag_probabilities"])
    text = tf.strings.strip(tf.strings.reduce_join(words, axis=1, separator=" "))
    for _ in range(2 * vocabulary.is_by_character):  # matches cannot overlap, so each closes half
        text = tf.strings.regex_replace(text, f"({LETTER}) ({LETTER})", r"\1\2")
    return out | {"caption": text, "error": errors}


def _only(where: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    """`x`, and zeros elsewhere. `where` has the shape of its first axes."""
    return tf.where(where[..., *[None] * (x.shape.rank - where.shape.rank)], x, tf.zeros_like(x))


def _publish(partial: Path, folder: Path) -> Path:
    """Rename to the next number, or to the one after if another export takes that first."""
    while True:
        taken = [int(path.name) for path in folder.iterdir() if path.name.isdecimal()]
        try:
            return partial.rename(folder / str(max(taken, default=0) + 1))
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
