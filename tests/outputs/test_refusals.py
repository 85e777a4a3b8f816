"""Every command checks its outputs before it loads a model, and harms no file."""

import json
import os
import stat

import pytest

from show_attend_tell import InputError
from tests.helpers.stand_in import JPEG, caption_of, contents

HEADER = "image,caption,confidence\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("caption --html a.jpg b.jpg", "a.jpg exists, and is not a page"),
        ("caption --csv a.jpg b.jpg", "a.jpg exists, and is not a text file"),
        ("caption . --html a.jpg", "a.jpg is an input"),
        ("caption . --html link", "link is an input"),
        ("caption . --html mine.html", "mine.html exists, and is not a page"),
        ("caption . --html .", ". is a folder"),
        ("caption . --csv .", ". is a folder"),
        ("caption . --html pipe", "pipe is a device or a pipe"),
        ("caption . --html a.jpg/page.html", "a.jpg is a file, and a folder is needed"),
        ("caption . --plot mine.html", "mine.html is a file, and a folder is needed"),
        ("caption . --csv t.csv --html t.csv", "t.csv exists, and is not a page"),
        ("caption . --csv new --html x/../new", "new clashes with another output"),
        ("caption . --html new --plot new", "new clashes with another output"),
        ("caption . --csv a.txt --sidecars", "a.txt clashes with another output"),
        ("caption . --csv locked.csv", "locked.csv is read-only"),
        ("caption . --html locked/page.html", "locked is a read-only folder"),
        ("evaluate t.csv --results t.csv", "t.csv is an input"),
        ("evaluate . --results t.csv", "t.csv exists, and is not an earlier file of --results"),
        ("evaluate . --results people.json", "people.json exists, and is not"),
        ("evaluate . --results new --html new", "new clashes with another output"),
        ("evaluate . --html a.jpg", "a.jpg exists, and is not a page"),
        ("compare people.json coco . --html people.json", "people.json is an input"),
        ("compare coco flickr8k . --html a.jpg", "a.jpg exists, and is not a page"),
        ("export a.jpg", "a.jpg is a file, and a folder is needed"),
        ("export locked --format run", "locked is a read-only folder"),
        ("export . --format litert", "vocabulary.json exists, and is not"),
        ("train . --out a.jpg", "a.jpg is a file, and a folder is needed"),
        ("train . --out .", "history.csv exists, and is not"),
    ],
)
def test_a_harmful_output_is_refused_before_any_work(arguments, message, cli, model, here):
    for name in ("mine.html", "vocabulary.json", "history.csv"):
        (here / name).write_text("<!doctype html>my own work")
    for name in ("t.csv", "locked.csv"):
        (here / name).write_text(HEADER + "a.jpg,my own words,0.5\n")
    (here / "people.json").write_text(json.dumps([{"image_id": "a.jpg", "caption": "my words"}]))
    (here / "locked.csv").chmod(0o444)
    (here / "locked").mkdir(0o555)
    (here / "link").symlink_to("a.jpg")
    os.mkfifo(here / "pipe")
    before = contents(here)

    status, out, err = cli(*arguments.split())
    [line] = [x for x in err.splitlines() if not x.startswith("Passed over")]
    assert (status, out, model.loads, message in line) == (1, "", 0, True)
    assert contents(here) == before


@pytest.mark.parametrize(
    ("flags", "name"), [("--csv x", "x"), ("--html x", "x"), ("--sidecars", "a.txt")]
)
def test_a_link_stays_a_link_and_a_private_file_stays_private(flags, name, cli, model, here):
    target = here / "private"
    target.touch(0o600)
    (here / name).symlink_to(target)
    overwrite = ["--overwrite"] * ("html" not in flags)
    for model.text in ("first words", "second words"):
        assert cli("caption", "a.jpg", *flags.split(), *overwrite)[0] == 0
    assert ((here / name).is_symlink(), stat.S_IMODE(target.stat().st_mode)) == (True, 0o600)
    assert "second words" in target.read_text("utf-8")


def test_evaluate_replaces_its_own_earlier_outputs(cli, run, photo_folder, tmp_path):
    outputs = "--results", tmp_path / "r.json", "--html", tmp_path / "p.html"
    for split, photos in ("test", 5), ("train", 22):
        assert cli("evaluate", photo_folder, "--model", run, "--split", split, *outputs)[0] == 0
        assert len(json.loads((tmp_path / "r.json").read_text())) == photos


@pytest.mark.parametrize("suffix", ["png", "JPG", "tif", "webp", "svg", "pdf"])
def test_plot_replaces_a_plot_and_never_a_photo(suffix, tmp_path):
    caption, path = caption_of("dog.jpg", "dog"), tmp_path / f"picture.{suffix}"
    caption.plot(path)
    first = path.read_bytes()
    caption_of("dog.jpg", "cat").plot(path)
    assert path.read_bytes() != first
    path.write_bytes(JPEG)
    with pytest.raises(InputError, match="is not a picture that Matplotlib drew"):
        caption.plot(path)
    assert path.read_bytes() == JPEG


def test_plot_refuses_its_own_photo_and_an_unknown_format(tmp_path):
    with pytest.raises(InputError, match="is an input"):
        caption_of(tmp_path / "chart.png", "a chart").plot(tmp_path / "chart.png")
    with pytest.raises(InputError, match=r"notes\.txt: a picture's name must end in"):
        caption_of("dog.jpg", "dog").plot(tmp_path / "notes.txt")


def test_plots_among_the_photos_replace_none_and_keep_their_names_on_resuming(cli, model, here):
    (here / "c.jpg").rename(here / "a-attention.png")
    (here / "b.jpg").rename(here / "a.png")
    model.text = "dog"
    cli("caption", "a.jpg", "--plot", ".", "--csv", "t.csv")
    first = (here / "a-attention-2.png").read_bytes()
    model.text = "cat"
    assert cli("caption", ".", "--plot", ".", "--csv", "t.csv")[0] == 0
    assert model.captioned == ["a.jpg", "a-attention.png", "a.png"]
    assert (here / "a-attention.png").read_bytes() == JPEG
    assert (
        (here / "a-attention-2.png").read_bytes()
        == first
        != (here / "a-attention-3.png").read_bytes()
    )
