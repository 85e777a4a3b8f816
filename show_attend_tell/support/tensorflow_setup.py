"""The one place that sets TensorFlow up: its backend, its kernels and its logs."""

import contextlib
import logging
import os
import sys
import threading
from collections.abc import Iterator

from .errors import InputError

# Keras and TensorFlow import each of these if it is installed, for features that we do not use.
_OPTIONAL = ("IPython", "googleapiclient", "jax", "matplotlib", "pandas", "scipy", "sklearn")

_stderr_lock = threading.RLock()  # or one thread could restore what another had hidden


def prefer_onednn() -> None:
    """Switch oneDNN's kernels on, unless TensorFlow is already imported or the user has chosen.

    They double the speed of matrix products on some CPUs. But a convolution whose kernel is a
    variable can become a thousand times slower with them. The encoders avoid that, and a user's
    own network would not, so importing this package does not switch them on.
    """
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def onednn_is_on() -> bool:
    return os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"


def import_quietly() -> None:
    """Import TensorFlow with its logs off. Set TF_CPP_MIN_LOG_LEVEL=0 to see them."""
    if "tensorflow" in sys.modules or os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "0":
        return
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with native_stderr_hidden():  # some lines are written before any setting is read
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
    hidden = [name for name in _OPTIONAL if name not in sys.modules]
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

    before = tf.config.optimizer.get_experimental_options()
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False} | before)


def logs_are_off() -> bool:
    return os.environ.get("TF_CPP_MIN_LOG_LEVEL", "0") != "0"


def require_tensorflow_backend() -> None:
    """Refuse another Keras backend, before its absence or its tensors cause a traceback."""
    if "keras" in sys.modules:
        backend = sys.modules["keras"].backend.backend()
    else:  # the variable also overrides ~/.keras/keras.json
        backend = os.environ["KERAS_BACKEND"] = os.environ.get("KERAS_BACKEND") or "tensorflow"
    if backend != "tensorflow":
        raise InputError(
            f"Keras's backend is {backend}, and this package runs on TensorFlow alone. Set "
            "KERAS_BACKEND=tensorflow before Keras is imported."
        )


@contextlib.contextmanager
def native_stderr_hidden() -> Iterator[None]:
    """Discard what C++ code writes to standard error."""
    with _stderr_lock:
        sys.stderr.flush()
        saved = os.dup(2)
        try:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
