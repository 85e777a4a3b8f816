"""How the time of SAB and ISAB grows with the size of the set.

python -m benchmarks.set_scaling
"""

import functools

import numpy as np
import tensorflow as tf

from benchmarks.common import median_seconds, report
from show_attend_tell.layers import ISAB, SAB

SIZES = [512, 1024, 2048, 4096]

if __name__ == "__main__":
    for name, layer in {"SAB": SAB(64, 4), "ISAB": ISAB(64, 4, 16)}.items():
        calls = [functools.partial(tf.function(layer), tf.random.normal([4, n, 64])) for n in SIZES]
        times = [1000 * median_seconds(call, 5) for call in calls]
        exponent = np.polyfit(np.log(SIZES), np.log(times), 1)[0]
        report(
            {name: dict(zip(SIZES, times, strict=True)), "unit": "ms", "exponent": exponent}, True
        )
