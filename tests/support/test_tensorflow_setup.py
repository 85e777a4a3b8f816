import os
import subprocess
import sys
import threading

import pytest

from show_attend_tell.support.tensorflow_setup import quiet_if_logs_are_off


@pytest.mark.slow
def test_keras_comes_without_the_optional_packages_which_can_still_be_imported():
    program = """
import sys
from show_attend_tell.support.tensorflow_setup import optional_packages_hidden
with optional_packages_hidden():
    import keras
print({"pandas", "matplotlib", "IPython"} & set(sys.modules))
import matplotlib
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_standard_error_comes_back_after_two_threads_hide_it(capfd, monkeypatch):
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", "3")
    second_is_in, first_is_out = threading.Event(), threading.Event()

    def hide_until_the_first_is_out():
        with quiet_if_logs_are_off():
            second_is_in.set()
            first_is_out.wait()

    second = threading.Thread(target=hide_until_the_first_is_out)
    with quiet_if_logs_are_off():
        os.write(2, b"noise")
        second.start()
        second_is_in.wait(0.2)  # its chance to take the hidden stream for the real one
    first_is_out.set()
    second.join()
    os.write(2, b"a message")
    assert capfd.readouterr().err == "a message"


def test_nothing_is_hidden_from_a_host_that_wants_tensorflow_s_errors(capfd, monkeypatch):
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", "2")
    with quiet_if_logs_are_off():
        os.write(2, b"an error")
    assert capfd.readouterr().err == "an error"


@pytest.mark.slow
def test_the_library_leaves_its_host_s_settings_alone(run):
    program = f"""
import logging, os, show_attend_tell as sat
sat.train, sat.prepare
sat.Captioner.load({str(run)!r}).caption(sat.sample_photos())
names = "TF_ENABLE_ONEDNN_OPTS", "KERAS_BACKEND", "HF_HUB_VERBOSITY", "GRPC_VERBOSITY"
print([name for name in names if name in os.environ], os.environ.get("TF_CPP_MIN_LOG_LEVEL", "1"))
print(all(logging.getLogger(name).isEnabledFor(logging.ERROR) for name in ("tensorflow", "absl")))
"""
    bare = {
        k: v for k, v in os.environ.items() if not k.startswith(("TF_", "KERAS", "HF_", "GRPC"))
    }
    out = subprocess.check_output([sys.executable, "-c", program], env=bare, text=True)
    assert out == "[] 1\nTrue\n"  # TensorFlow itself sets that level
