import os
import subprocess
import sys
import threading

import pytest

from show_attend_tell.support.tensorflow_setup import native_stderr_hidden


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


def test_standard_error_comes_back_after_two_threads_hide_it(capfd):
    second_is_in, first_is_out = threading.Event(), threading.Event()

    def hide_until_the_first_is_out():
        with native_stderr_hidden():
            second_is_in.set()
            first_is_out.wait()

    second = threading.Thread(target=hide_until_the_first_is_out)
    with native_stderr_hidden():
        os.write(2, b"noise")
        second.start()
        second_is_in.wait(0.2)  # its chance to take the hidden stream for the real one
    first_is_out.set()
    second.join()
    os.write(2, b"a message")
    assert capfd.readouterr().err == "a message"
