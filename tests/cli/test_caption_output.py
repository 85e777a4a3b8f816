"""Captioning, correcting and training on the corrections, as one loop."""

import csv
import json

import pytest

import show_attend_tell as sat
from show_attend_tell.cli.caption_report import Report
from tests.helpers.models import tiny_captioner
from tests.helpers.photos import small_photo

NAMES = ["=1+1.jpg", '@a, "b".jpg', "dog.jpg", "dog.png", "sub/ü.jpg"]


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos" / "sub").mkdir(parents=True)
    for index, name in enumerate(NAMES):
        small_photo(index % 4).save(tmp_path / "photos" / name)
    return tmp_path / "photos"


def read_back(folder):
    splits = sat.load_dataset(folder).splits.values()
    return {example.image: example.captions for split in splits for example in split}


def printed(out, folder):
    rows = map(json.loads, out.splitlines())
    return {row["image"].removeprefix(f"{folder}/"): (row["caption"],) for row in rows}


def test_a_table_keeps_names_and_captions_as_text_and_is_read_back(cli, photos, tmp_path):
    tiny_captioner("=a +b -c @d").save(tmp_path / "run")
    table = photos / "captions.csv"
    out = cli("caption", photos, "--model", tmp_path / "run", "--csv", table, "--json")[1]
    rows = list(csv.reader(table.read_text("utf-8-sig").splitlines()))
    assert rows[0] == ["image", "caption", "confidence", "author_stamp"]
    assert not any(cell[0] in "=+-@" for row in rows for cell in row)
    assert read_back(table) == printed(out, photos)


@pytest.mark.parametrize("kind", ["csv", "sidecars"])
def test_it_goes_on_after_ctrl_c_and_keeps_corrections(kind, cli, run, photos, monkeypatch):
    output = ["--csv", photos / "captions.csv"] if kind == "csv" else ["--sidecars"]
    command, add = ["caption", photos, "--model", run, "--json", *output], Report.add

    def interrupted(self, photo, *rest):
        add(self, photo, *rest)
        if photo.endswith("dog.jpg"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Report, "add", interrupted)
        status, out, _ = cli(*command)
    first = printed(out, photos)
    assert (status, list(first)) == (130, NAMES[:3])
    file = photos / ("captions.csv" if kind == "csv" else "=1+1.txt")
    file.write_text(file.read_text("utf-8").replace(first[NAMES[0]][0], "my own words", 1), "utf-8")

    _, out, err = cli(*command)
    assert "3 photos have a caption already" in err
    assert read_back(photos) == first | printed(out, photos) | {NAMES[0]: ("my own words",)}
    assert cli(*command)[1] == ""
    assert printed(cli(*command, "--overwrite")[1], photos) == read_back(photos)


def test_it_goes_on_with_a_table_that_was_saved_with_semicolons(cli, run, photos):
    (photos / "t.csv").write_text("image;caption;confidence\ndog.jpg;a dog, asleep;0,5\n")
    out = cli("caption", photos, "--model", run, "--csv", photos / "t.csv", "--json")[1]
    assert read_back(photos) == printed(out, photos) | {"dog.jpg": ("a dog, asleep",)}
    assert len(out.splitlines()) == len(NAMES) - 1


def test_another_file_is_not_written_over(cli, run, photos):
    (photos / "mine.csv").write_text("name,price\ndog.jpg,3\n")
    status, _, err = cli("caption", photos, "--model", run, "--csv", photos / "mine.csv")
    assert (status, "mine.csv is not a table with the columns" in err) == (1, True)
    assert (photos / "mine.csv").read_text() == "name,price\ndog.jpg,3\n"


def test_min_confidence_marks_and_drops_nothing(cli, run, captioner, photos, tmp_path):
    expected = captioner.caption([photos / name for name in NAMES])
    limit = sum(sorted({caption.confidence for caption in expected})[1:3]) / 2
    files = "--csv", tmp_path / "t.csv", "--html", tmp_path / "p.html"
    flags = "--min-confidence", limit, "--boxes", "--json"
    rows = list(
        map(json.loads, cli("caption", photos, "--model", run, *files, *flags)[1].splitlines())
    )
    marks = [caption.confidence < limit for caption in expected]
    assert [row["doubtful"] for row in rows] == marks
    assert (tmp_path / "t.csv").read_text("utf-8").count(",yes") == sum(marks) > 0
    assert (tmp_path / "p.html").read_text("utf-8").count("<b>doubtful") == sum(marks)
    assert [entry["box"] for entry in rows[0]["boxes"]] == expected[0].boxes.tolist()


def test_the_steering_flags_are_python_s_options(cli, run, captioner, photos):
    flags = "--prefix a --banned red,blue --banned and --required cross --num-samples 3 --seed 4"
    lines = cli("caption", photos / "dog.png", "--model", run, *flags.split())[1].splitlines()
    words = {"prefix": "a", "banned": ["red", "blue", "and"], "required": ["cross"]}
    [first] = captioner.caption(photos / "dog.png", num_samples=3, seed=4, **words)
    assert lines == [f"{first.image}: {x.text}" for x in (first, *first.alternatives)]
    assert len(lines) == 3
