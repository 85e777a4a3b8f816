"""The requests that TF Serving replays before it takes traffic."""

from pathlib import Path

import tensorflow as tf
from google.protobuf.wrappers_pb2 import BytesValue


def write_warmup(path: Path, signatures: list[str]) -> None:
    """A TFRecord file of `PredictionLog`s: for each signature, a batch of one photo.

    These are five fields of tensorflow_serving/apis/*.proto. The package that has them as classes
    pins TensorFlow's version, which is too high a price for them.
    """
    photo = tf.io.encode_jpeg(tf.zeros([480, 640, 3], tf.uint8)).numpy()
    entry = _field(1, b"image_bytes") + _field(2, tf.make_tensor_proto([photo]).SerializeToString())
    path.parent.mkdir()
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature in signatures:
            model_spec = _field(3, signature.encode())  # ModelSpec.signature_name
            request = _field(1, model_spec) + _field(2, entry)  # PredictRequest.model_spec, .inputs
            writer.write(_field(6, _field(1, request)))  # PredictionLog.predict_log, .request


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited protobuf field: a `BytesValue`'s only one, under another number."""
    return bytes([number * 8 + 2]) + BytesValue(value=payload).SerializeToString()[1:]
