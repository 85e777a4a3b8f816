"""A console whose encoding lacks some characters, as cp1252 on Windows does."""

import io
import shutil
import sys

import pytest

import show_attend_tell as sat
from show_attend_tell.cli import COMMANDS, main


def printed_in_cp1252(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit, match="0"):
        sys.exit(main(list(map(str, arguments))))
    console.flush()
    return console.buffer.getvalue()


@pytest.mark.parametrize("command", [x.__name__.rpartition(".")[2] for x in COMMANDS])
def test_every_command_s_help_is_printed(command, monkeypatch):
    assert printed_in_cp1252(monkeypatch, command, "--help").startswith(b"usage")


def test_a_photo_s_name_is_printed(run, tmp_path, monkeypatch):
    photo = shutil.copy(sat.sample_photos()[0], tmp_path / "猫.jpg")
    assert b"\\u732b.jpg: " in printed_in_cp1252(monkeypatch, "caption", photo, "--model", run)
