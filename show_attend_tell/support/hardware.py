"""Which device TensorFlow works on, and why that is not a GPU that the machine has."""

import os
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tensorflow as tf

_DEVICE_FILES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))  # Linux's, and WSL2's


def has_gpu() -> bool:
    """Whether there is one, usable or not."""
    attached = os.name == "nt" or any(path.exists() for path in _DEVICE_FILES)
    return bool(tf.config.list_physical_devices("GPU") or (attached and shutil.which("nvidia-smi")))


def uses_gpu() -> bool:
    return bool(tf.config.get_visible_devices("GPU"))


def on_each_core(work: Callable, items: Iterable) -> list:
    """`map`, with an item to a core, which is faster than all cores sharing each operation."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(work, items))


def describe_device(int8: bool = False) -> str:
    """`int8` says that photos are encoded in 8 bits, which only the CPU does."""
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        names = ", ".join(x.get("device_name", "unnamed") for x in details)
        if int8:
            return f"Using the CPU to encode in int8, and the GPU for the rest: {names}"
        return f"Using the GPU: {names}"
    if not has_gpu():
        return "Using the CPU"
    if tf.config.list_physical_devices("GPU"):
        reason = "this program has hidden it from TensorFlow"
    elif os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        reason = "CUDA_VISIBLE_DEVICES hides it"
    elif not tf.test.is_built_with_cuda():
        reason = "this build of TensorFlow has no CUDA (on Windows, use WSL2)"
    else:
        reason = (
            "TensorFlow could not load CUDA. Install this package with its `gpu` extra, or set "
            "TF_CPP_MIN_LOG_LEVEL=0 to see what is missing"
        )
    return f"Using the CPU. There is a GPU, but {reason}"
