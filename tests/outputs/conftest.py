import pytest

from show_attend_tell.cli import common
from show_attend_tell.outputs import table
from tests.helpers.stand_in import Doubting, StandIn, add_photos
from tests.outputs.exiftool import needs_exiftool


@pytest.fixture
def model(monkeypatch, request):
    """A stand-in for every command's model. The table is saved after each photo.

    ExifTool is slow to start, so only the tests that are marked for it find it.
    """
    if needs_exiftool.mark not in request.node.iter_markers():
        monkeypatch.setenv("PATH", "")
    stand_in = StandIn()
    monkeypatch.setattr(common, "load_captioner", stand_in.load)
    monkeypatch.setattr(table, "SAVE_SECONDS", 0)
    monkeypatch.setattr(table, "PAUSE", 0.001)
    return stand_in


@pytest.fixture
def doubting(model, monkeypatch):
    stand_in = Doubting()
    monkeypatch.setattr(common, "load_captioner", stand_in.load)
    return stand_in


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The working directory, with three photos."""
    add_photos(tmp_path, "a.jpg", "b.jpg", "c.jpg")
    monkeypatch.chdir(tmp_path)
    return tmp_path
