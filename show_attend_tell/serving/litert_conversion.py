"""A TensorFlow function → a LiteRT model."""

import contextlib
import io
import re
import tempfile
import warnings
from collections.abc import Callable

import keras
import tensorflow as tf

from ..support.errors import InputError
from ..support.tensorflow_setup import quiet_if_logs_are_off


def to_litert(function: Callable, spec: tf.TensorSpec, weights: str) -> bytes:
    """`weights` is "float32", "float16" or "int8".

    With "int8", each large kernel has a scale a column, and each product's input one a row.
    Inputs and outputs are float32 in any case, and a constant that is int8 stays so.
    """
    with (
        tempfile.TemporaryDirectory() as folder,
        quiet_if_logs_are_off(),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        archive = keras.export.ExportArchive()
        graph = tf.function(lambda x: function(x), input_signature=[spec], autograph=False)
        archive.add_endpoint("serving_default", graph, [spec])
        archive.write_out(folder, verbose=False)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, ["serving_default"])
        if weights != "float32":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if weights == "float16":
            converter.target_spec.supported_types = [tf.float16]
        try:
            return converter.convert()
        except Exception as error:  # the converter's own class has no public name
            ops = ", ".join(sorted(set(re.findall(r"'(tf\.\w+)' op", str(error)))))
            cause = f"it has no built-in {ops}" if ops else str(error).splitlines()[0]
            raise InputError(f"LiteRT cannot run this model: {cause}") from None
