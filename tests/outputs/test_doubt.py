"""Tags and doubt, in all that `caption` writes."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import FIXTURES
from tests.helpers.stand_in import add_photos, caption_of, read_back
from tests.outputs.exiftool import needs_exiftool

TAGS = [('=<b>tiger</b>, "big"', 0.9), ("cat", 0.05)]
TAGS_CELL = '\'=<b>tiger</b>, "big" (0.90), cat (0.05)'


@pytest.fixture(autouse=True)
def tagging(doubting, here):
    doubting.tags = TAGS


def cells_of(path):
    """Without the stamps."""
    return [row[:6] for row in csv.reader(Path(path).read_text("utf-8-sig").splitlines())]


def test_the_plain_lines_stay_plain_and_the_doubt_goes_to_standard_error(cli):
    _, out, err = cli("caption", "a.jpg", "b.jpg")
    assert out == "a.jpg: a new caption\nb.jpg: a new caption\n"
    assert err == "  doubtful: b.jpg (agreement 0.12)\n1 of 2 captions are doubtful\n"


def test_json_the_table_and_the_page_have_tags_and_doubt(cli):
    out = cli("caption", ".", "--json", "--csv", "t.csv", "--html", "p.html")[1]
    records = [
        (x["tags"], x["agreement"], x["doubtful"]) for x in map(json.loads, out.splitlines())
    ]
    tags = list(map(list, TAGS))
    assert records[:2] == [(tags, 0.875, False), (tags, 0.125, True)]
    assert cells_of("t.csv")[:3] == [
        ["image", "caption", "confidence", "doubtful", "agreement", "tags"],
        ["a.jpg", "a new caption", "0.500", "no", "0.875", TAGS_CELL],
        ["b.jpg", "a new caption", "0.500", "yes", "0.125", TAGS_CELL],
    ]
    assert set(read_back("t.csv").values()) == {("a new caption",)}
    cards = Path("p.html").read_text("utf-8").split("<figure")[1:]
    assert ["<b>doubtful" in card for card in cards] == [False, True, False]
    assert all("&lt;b&gt;tiger" in card for card in cards)


@pytest.mark.parametrize(("limit", "mark"), [(0.4, ""), (0.6, " (doubtful: 0.50)")])
def test_min_confidence_decides_alone(limit, mark, cli):
    flags = "--min-confidence", limit, "--csv", "t.csv", "--html", "p.html"
    _, out, err = cli("caption", "a.jpg", "b.jpg", *flags)
    assert out == f"a.jpg: a new caption{mark}\nb.jpg: a new caption{mark}\n"
    assert "agreement" not in err
    assert [row[3] for row in cells_of("t.csv")[1:]] == ["yes" if mark else "no"] * 2
    assert Path("p.html").read_text("utf-8").count("<b>doubtful") == 2 * bool(mark)


@pytest.mark.parametrize(
    ("flag", "sidecar"),
    [("--sidecars", "b.txt"), pytest.param("--xmp", "b.jpg.xmp", marks=needs_exiftool)],
)
def test_the_doubtful_sidecars_are_named_even_after_ctrl_c(flag, sidecar, cli, doubting):
    def interrupt(photo):
        if photo == "c.jpg":
            raise KeyboardInterrupt

    doubting.before = interrupt
    status, _, err = cli("caption", ".", flag, "--json")
    assert (status, f"Check their sidecars:\n  b.jpg ({sidecar})\n\n" in err) == (130, True)


def test_a_sidecar_that_someone_wrote_meanwhile_is_not_called_doubtful(cli, doubting):
    doubting.before = lambda photo: Path("b.txt").write_text("my own words")
    assert "sidecars" not in cli("caption", ".", "--sidecars")[2]


def test_a_table_that_a_release_wrote_gains_the_columns_and_keeps_its_rows(cli, tmp_path):
    folder = shutil.copytree(FIXTURES / "written_captions", tmp_path / "old")
    table = folder / "captions.csv"
    before, captions = table.read_bytes().splitlines(keepends=True), read_back(table)
    add_photos(folder, "b.jpg")
    cli("caption", folder, "--csv", table)
    assert table.read_bytes().splitlines(keepends=True)[1:-1] == before[1:]
    assert cells_of(table)[-1] == ["b.jpg", "a new caption", "0.500", "yes", "0.125", TAGS_CELL]
    assert read_back(table) == captions | {folder / "b.jpg": ("a new caption",)}
    assert cli("caption", folder, "--csv", table)[:2] == (0, "")


def test_overwrite_keeps_typed_tags_and_leaves_no_figure_of_the_earlier_caption(cli, doubting):
    Path("t.csv").write_text('image,caption,confidence,Tags\nb.jpg,old,0.1,"Rex, 2019"\n')
    cli("caption", ".", "--csv", "t.csv", "--overwrite")
    assert cells_of("t.csv")[1] == ["b.jpg", "a new caption", "0.500", "Rex, 2019", "yes", "0.125"]
    doubting.caption_each = lambda photos, **_: (caption_of(photo, "no naming") for photo in photos)
    cli("caption", ".", "--csv", "t.csv", "--overwrite")
    assert [row[1:] for row in cells_of("t.csv")[1:3]] == [
        ["no naming", "0.500", "Rex, 2019", "", ""],
        ["no naming", "0.500", "", "", ""],
    ]


@pytest.mark.parametrize(
    "flags", ["", "--csv t.csv", "--sidecars", pytest.param("--xmp", marks=needs_exiftool)]
)
def test_running_again_changes_no_marks(flags, cli):
    pages = []
    for _ in range(3):
        assert cli("caption", ".", "--html", "p.html", *flags.split())[0] == 0
        pages.append(Path("p.html").read_text("utf-8").split("<figure")[1:])
    assert pages[0] == pages[1] == pages[2]
    assert ["<b>doubtful" in card for card in pages[2]] == [False, True, False]


def test_a_corrected_caption_loses_its_doubt_and_its_figures(cli):
    command = "caption", "b.jpg", "--csv", "t.csv", "--html", "p.html", "--min-confidence", 1
    cli(*command)
    Path("t.csv").write_bytes(Path("t.csv").read_bytes().replace(b"a new caption", b"my words"))
    _, out, err = cli(*command)
    assert (out, "doubtful" in err) == ("b.jpg: my words\n", False)
    assert cells_of("t.csv")[1] == ["b.jpg", "my words", "", "", "", TAGS_CELL]
    assert "<b>doubtful" not in Path("p.html").read_text("utf-8")
    assert cli(*command)[1] == ""
