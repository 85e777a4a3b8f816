"""Writing a version folder that the stock `tensorflow/serving` image can load."""

import errno
import shutil
from pathlib import Path

import keras
import tensorflow as tf

from ..datasets.text.scripts import LETTER
from ..datasets.text.tokens import END, NULL
from ..encoders.licences import write_licence
from ..search.confidence import confidence
from ..support import files
from ..support.errors import InputError
from .images import load_image
from .limits import Limits
from .parts import Parts
from .warmup import write_warmup

# On two slow cores, a full queue is still answered within the server's 30 seconds for REST.
BATCHING_CONFIG = """\
max_batch_size { value: 8 }
batch_timeout_micros { value: 10000 }
max_enqueued_batches { value: 3 }
num_batch_threads { value: 1 }
"""


def export(parts: Parts, folder: Path, quantize: bool = False, **limits: int) -> Path:
    if quantize:
        raise InputError('only the format "litert" can be quantized')
    max_pixels = Limits.of(limits).max_pixels

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "image_bytes")], autograph=False)
    def explain(image_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        return _outputs(parts, image_bytes, max_pixels)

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
        (partial / "assets.extra").mkdir()
        warmup = partial / "assets.extra" / "tf_serving_warmup_requests"
        write_warmup(warmup, ["serving_default", "explain"])
        write_licence(parts.encoder.name, partial)
        if not (folder / "batching.config").exists():
            files.write_text(folder / "batching.config", BATCHING_CONFIG)
        return _publish(partial, folder)
    except tf.errors.OpError as error:
        raise OSError(errno.EIO, f"the export was not written ({error.message})", folder) from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _outputs(parts: Parts, image_bytes: tf.Tensor, max_pixels: int) -> dict[str, tf.Tensor]:
    encoder, vocabulary = parts.encoder, parts.writer.vocabulary
    square = tf.TensorSpec([encoder.image_size, encoder.image_size, 3])
    photos, errors = tf.map_fn(
        lambda content: load_image(content, encoder, max_pixels),
        image_bytes,
        fn_output_signature=(square, tf.TensorSpec([], tf.string)),
        parallel_iterations=2,  # each may hold a full-size photo
    )
    out, naming = parts.writer.write(encoder.network.frozen(photos), **parts.search)
    served = errors == ""
    is_word = served[:, None] & (out.tokens != NULL) & (out.tokens != END)  # (N, T)
    spellings = tf.constant(vocabulary.words)
    words = tf.where(is_word, tf.gather(spellings, out.tokens), "")
    alphas = tf.where(is_word[..., None], out.alphas, 0.0)
    text = tf.strings.strip(tf.strings.reduce_join(words, axis=1, separator=" "))
    for _ in range(2 * vocabulary.is_by_character):  # matches cannot overlap, so each closes half
        text = tf.strings.regex_replace(text, f"({LETTER}) ({LETTER})", r"\1\2")
    is_tag = served[:, None] & (naming.tags != NULL)
    named = {
        "tags": tf.where(is_tag, tf.gather(spellings, naming.tags), ""),
        "tag_probabilities": tf.where(is_tag, naming.tag_probabilities, 0.0),
        "agreement": tf.where(served, naming.agreement[:, 0], 0.0),
    }
    return (named if parts.writer.names_things else {}) | {
        "caption": text,
        "score": tf.where(served, out.scores, 0.0),
        "confidence": tf.where(served, confidence(out.tokens, out.log_probs), 0.0),
        "error": errors,
        "words": words,
        "alphas": tf.reshape(alphas, [-1, words.shape[1], *encoder.grid_shape]),
        "betas": tf.where(is_word, out.betas, 0.0),
    }


def _publish(partial: Path, folder: Path) -> Path:
    """Rename to the next number, or to the one after if another export takes that first."""
    while True:
        taken = [int(path.name) for path in folder.iterdir() if path.name.isdecimal()]
        try:
            return partial.rename(folder / str(max(taken, default=0) + 1))
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
