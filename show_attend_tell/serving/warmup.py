"""The requests that TF Serving replays before it takes traffic."""

import io
from pathlib import Path

import tensorflow as tf
from PIL import Image


def write_warmup(path: Path, signatures: list[str]) -> None:
    """A TFRecord file of `PredictionLog`s, with a batch of one and a batch of each format."""
    photos = []
    for kind in ("JPEG", "PNG", "GIF"):
        file = io.BytesIO()
        Image.radial_gradient("L").convert("RGB").save(file, kind)
        photos.append(file.getvalue())
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature in signatures:
            for batch in (photos[:1], photos):
                writer.write(_prediction_log(signature, batch))


def _prediction_log(signature: str, photos: list[bytes]) -> bytes:
    # Five fields of tensorflow_serving/apis/*.proto. The package that has them as classes
    # pins TensorFlow's version, which is too high a price for these.
    model_spec = _field(3, signature.encode())  # ModelSpec.signature_name
    tensor = tf.make_tensor_proto(photos, tf.string, [len(photos)]).SerializeToString()
    entry = _field(1, b"image_bytes") + _field(2, tensor)
    request = _field(1, model_spec) + _field(2, entry)  # PredictRequest.model_spec, .inputs
    return _field(6, _field(1, request))  # PredictionLog.predict_log, PredictLog.request


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited protobuf field."""
    size, varint = len(payload), bytearray()
    while size > 127:
        varint.append(size % 128 + 128)
        size //= 128
    return bytes([number * 8 + 2, *varint, size]) + payload
