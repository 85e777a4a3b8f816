"""Where the training step of `speed.py` spends its time, by kind of operation.

python -m benchmarks.profile_step
"""

import collections
import tempfile
from pathlib import Path

from benchmarks import speed
from benchmarks.common import report

if __name__ == "__main__":
    speed.set_up("train", "ours")  # before TensorFlow is imported, since it switches oneDNN on
    import tensorflow as tf
    from tensorflow.tsl.profiler.protobuf import xplane_pb2

    with tempfile.TemporaryDirectory() as folder:
        with tf.profiler.experimental.Profile(folder):
            seconds = speed.run_round()
        trace = xplane_pb2.XSpace.FromString(next(Path(folder).rglob("*.pb")).read_bytes())
    spent: dict[str, float] = collections.defaultdict(float)
    for plane in trace.planes:
        for event in (event for line in plane.lines for event in line.events):
            name, _, kind = plane.event_metadata[event.metadata_id].name.rpartition(":")
            if name and not name.endswith(":"):
                spent[kind] += event.duration_ps / 1e9 / speed.BATCHES
    longest = sorted(spent.items(), key=lambda pair: -pair[1])[:20]
    report({"step_ms": 1000 * seconds, "op_ms": dict(longest)})
