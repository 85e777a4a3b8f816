"""Compiling with XLA, where it is welcome."""

import functools
import threading
import warnings
from collections.abc import Callable

import keras
import tensorflow as tf

from .tensorflow_setup import quiet_if_logs_are_off

_probe_lock = threading.Lock()  # or one thread could restore the filter that another had set


def xla_is_welcome() -> bool:
    """False where Keras turns XLA off: on Apple's GPUs, and under op determinism."""
    with _probe_lock, warnings.catch_warnings(action="ignore"):
        _probe().jit_compile = False  # Keras checks only a value that is new
        _probe().jit_compile = True
        return _probe().jit_compile


def xla_function(function: Callable) -> Callable:
    """`function` as one XLA program, if XLA is welcome. This starts TensorFlow's devices."""
    if is_welcome := xla_is_welcome():
        _compile_first()
    return tf.function(function, jit_compile=is_welcome, autograph=False)


compiled: Callable = functools.cache(xla_function)  # for a function that lives as long as we do


@functools.cache
def _probe() -> keras.Model:
    return keras.Model(name="probe")


@functools.cache
def _compile_first() -> None:
    """TensorFlow 2.20 announces a process's first compilation, whatever the log level."""
    with tf.init_scope(), quiet_if_logs_are_off():
        tf.function(tf.identity, jit_compile=True, autograph=False)(tf.constant(0))
