"""Setting a process up for TensorFlow: its kernels and its logs.

The command line and the notebooks call these. The library does not, and so leaves its host alone.
"""

import contextlib
import logging
import os
import sys
import threading
from collections.abc import Iterator

# Keras and TensorFlow import each of these if it is installed, for features that we do not use.
_OPTIONAL = {"IPython", "googleapiclient", "jax", "matplotlib", "pandas", "scipy", "sklearn"}

_stderr_lock = threading.RLock()  # or one thread could restore what another had hidden


def prefer_onednn() -> None:
    """Switch oneDNN's kernels on, unless TensorFlow is already imported or the user has chosen.

    They double the speed of matrix products on some CPUs. But a convolution whose kernel is a
    variable can become a thousand times slower with them.
    """
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def import_quietly() -> None:
    """Import TensorFlow with its logs off. Set TF_CPP_MIN_LOG_LEVEL=0 to see them."""
    if "tensorflow" in sys.modules or os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "0":
        return
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with quiet_if_logs_are_off():  # some lines are written before any setting is read
        import tensorflow as tf

        tf.config.list_physical_devices()
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


@contextlib.contextmanager
def optional_packages_hidden() -> Iterator[None]:
    """Import TensorFlow inside this, and it comes sooner and takes less memory.

    Keras then takes no data frames and draws no galleries, so it is for a process that runs no
    user's code. The packages themselves can be imported afterwards.
    """
    hidden = _OPTIONAL - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


@contextlib.contextmanager
def graphs_as_traced() -> Iterator[None]:
    """Leave TensorFlow's graph optimiser out, which a graph that runs once cannot repay."""
    import tensorflow as tf

    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


@contextlib.contextmanager
def quiet_if_logs_are_off() -> Iterator[None]:
    """Some C++ code ignores TF_CPP_MIN_LOG_LEVEL. If that hides even errors, discard its lines."""
    with _stderr_lock, open(os.dup(2), "wb") as saved, open(os.devnull, "wb") as nowhere:
        sys.stderr.flush()
        if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "3":
            os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved.fileno(), 2)
