import gc
import os
from pathlib import Path

import hypothesis
import pytest
import tensorflow as tf

import show_attend_tell as sat
from show_attend_tell.cli import main
from show_attend_tell.datasets.shapes import make_shapes
from tests.helpers import ROOT
from tests.helpers.models import tiny_captioner
from tests.helpers.photos import write_photo_folder

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, phases=["explicit", "generate"]
)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    # Keras's own `save` hands NumPy 2 a variable that does not take `copy`, once for each weight.
    ignored = "ignore:__array__ implementation doesn't accept a copy:DeprecationWarning:keras.*"
    config.addinivalue_line("filterwarnings", ignored)


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("SAT_SHARED_DIR", ROOT.parent / "shared"))
    if not (folder / "flickr8k").is_dir():
        pytest.skip("needs Flickr8k and the COCO sample: set SAT_SHARED_DIR")
    return folder


@pytest.fixture(scope="session")
def two_devices():
    """One for all tests: a second strategy in a process would reuse the first's collective keys."""
    return tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])


@pytest.fixture(scope="session")
def coco():
    return sat.Captioner.load("coco")


@pytest.fixture(scope="session")
def named():
    return sat.Captioner.load()


@pytest.fixture(scope="session")
def flickr8k():
    return sat.Captioner.load("flickr8k")


@pytest.fixture(scope="session")
def captioner():
    return tiny_captioner()


@pytest.fixture(scope="session")
def run(captioner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    captioner.save(folder)
    return folder


@pytest.fixture(scope="session")
def shapes():
    return make_shapes({"train": 22, "val": 5, "test": 5})


@pytest.fixture
def photo_folder(shapes, tmp_path):
    return write_photo_folder(shapes, tmp_path / "photos")


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process: (exit status, standard output, standard error)."""

    def call(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        gc.unfreeze()  # a command keeps what it has loaded until its process ends
        return status, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A keras-hub preset on disk: a two-block ViT with random weights."""
    import keras_hub

    folder = str(tmp_path_factory.mktemp("vit"))
    keras_hub.models.ViTBackbone((16, 16, 3), 4, 2, 2, 8, 16).save_to_preset(folder)
    converter = keras_hub.layers.ViTImageConverter(image_size=(16, 16), scale=2 / 255, offset=-1.0)
    converter.save_to_preset(folder)
    return folder
