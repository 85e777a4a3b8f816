"""Runs an export as the server does, in a process that never imports the package.

python client.py EXPORT FILE...
"""

import json
import sys
from pathlib import Path

import tensorflow as tf

export, *names = sys.argv[1:]
photos = [Path(name).read_bytes() for name in names]
results = {}
with tf.compat.v1.Session(graph=tf.Graph()) as session:
    signatures = tf.compat.v1.saved_model.loader.load(session, ["serve"], export).signature_def
    for name in ("serving_default", "explain"):
        fetches = {key: info.name for key, info in signatures[name].outputs.items()}
        results[name] = session.run(fetches, {signatures[name].inputs["image_bytes"].name: photos})
loaded = tf.saved_model.load(export)
outputs = loaded.signatures["serving_default"](image_bytes=tf.constant(photos))
results["object"] = {key: value.numpy() for key, value in outputs.items()}
assert "show_attend_tell" not in sys.modules
print(json.dumps(results, default=lambda x: x.decode() if isinstance(x, bytes) else x.tolist()))
