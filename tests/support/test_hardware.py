import os
import subprocess
import sys

import pytest
import tensorflow as tf

from show_attend_tell.support import hardware
from tests.helpers.runs import start_cli


@pytest.mark.parametrize(
    ("gpu", "visible", "cuda", "message"),
    [
        (False, None, True, "Using the CPU"),
        (True, "-1", True, "CUDA_VISIBLE_DEVICES hides it"),
        (True, None, False, "this build of TensorFlow has no CUDA (on Windows, use WSL2)"),
        (True, None, True, "TF_CPP_MIN_LOG_LEVEL=0 to see what is missing"),
    ],
)
def test_why_the_gpu_is_not_used(gpu, visible, cuda, message, monkeypatch):
    monkeypatch.setattr(hardware, "has_gpu", lambda: gpu)
    for lister in ("get_visible_devices", "list_physical_devices"):
        monkeypatch.setattr(tf.config, lister, lambda _: [])
    monkeypatch.setattr(tf.test, "is_built_with_cuda", lambda: cuda)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible or "0")
    assert hardware.describe_device().endswith(message)


def test_int8_is_not_said_to_run_on_the_gpu(monkeypatch):
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda _: ["a device"])
    monkeypatch.setattr(
        tf.config.experimental, "get_device_details", lambda _: {"device_name": "T4"}
    )
    assert hardware.describe_device() == "Using the GPU: T4"
    assert hardware.describe_device(int8=True).startswith("Using the CPU to encode in int8")


@pytest.mark.slow
def test_another_keras_backend_gets_one_message(run):
    program = "import show_attend_tell as s\ntry: s.Captioner\nexcept s.InputError as e: print(e)"
    environment = os.environ | {"KERAS_BACKEND": "jax"}
    out = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert out.startswith("Keras's backend is jax, and this package runs on TensorFlow alone")

    command = start_cli("caption", "--samples", "--model", run, KERAS_BACKEND="torch")
    out, err = command.communicate()
    assert (command.returncode, len(out.splitlines())) == (0, 4)
    assert err.splitlines()[0] == "KERAS_BACKEND is torch; this command uses tensorflow instead"
