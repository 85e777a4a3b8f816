"""One's own names on the command line."""

import json
from pathlib import Path

import pytest

from show_attend_tell import Captioner, InputError
from tests.helpers.stand_in import StandIn, add_photos


class Naming(StandIn):
    names = options = None

    def with_names(self, names):
        if "?" in names:
            raise InputError("'?' is no name")
        named = Naming()
        named.text, named.names = f"a {names[0]}", names
        return named

    def export(self, folder, **options):
        Path(folder).write_text(json.dumps({"names": self.names, **options}))
        return Path(folder)


@pytest.fixture(autouse=True)
def model(monkeypatch, tmp_path):
    add_photos(tmp_path, "a.jpg", "b.jpg", "c.jpg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Captioner, "load", (model := Naming()).load)
    return model


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_names_of_a_file_reach_the_captions_and_an_export(encoding, cli):
    Path("names.txt").write_bytes(" crème  brûlée\r\n\r\nKiwi\t".encode(encoding))
    assert cli("caption", "a.jpg", "--names", "names.txt")[1] == "a.jpg: a crème brûlée\n"
    cli("export", "out", "--names", "names.txt", "--format", "litert", "--quantize")
    exported = {"names": ["crème brûlée", "Kiwi"], "format": "litert", "quantize": True}
    assert json.loads(Path("out").read_text()) == exported


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("caption a.jpg --names nowhere.txt", 1, "nowhere.txt: No such file"),
        ("caption a.jpg --names blank.txt", 1, "blank.txt: there are no names in it"),
        ("caption a.jpg --names log.txt", 1, "log.txt, line 2: '\\x1b[32mtui' has a control"),
        ("caption a.jpg --names b.jpg", 1, "b.jpg: this is a photo, not text"),
        ("caption a.jpg --names a.txt", 1, "--names a.txt: '?' is no name"),
        ("caption a.jpg --names a.txt --sidecars --overwrite", 1, "a.txt is an input"),
        ("export out --quantize", 2, "--quantize has no effect without --format litert"),
    ],
)
def test_mistakes_get_one_message(arguments, status, message, cli):
    Path("blank.txt").write_text(" \n")
    Path("log.txt").write_text("kea\n\x1b[32mtui\n")
    Path("a.txt").write_text("kiwi\n?\n")
    got, out, err = cli(*arguments.split())
    assert (got, out) == (status, "")
    assert f"error: {message}" in err.splitlines()[-1]
