"""The table of `caption --csv` is data, and what a person corrected wins wherever they did it."""

import zlib

import pytest

import show_attend_tell as sat
from show_attend_tell import InputError
from show_attend_tell.datasets import corrections
from show_attend_tell.outputs import authors
from tests.datasets.files import captions_of, lay_out, photos

DRAFTS = {"a.jpg": "a dog on the grass", "b.jpg": "a cat on a sofa", "c.jpg": "a hen in a yard"}
PHOTOS = photos(" ".join(DRAFTS))
SIDECARS = {f"{name[0]}.txt": text + "\n" for name, text in DRAFTS.items()}


def crc(text):
    return f"{zlib.crc32(text.encode()):08x}"


def table(stamps=None, **corrected):
    """As `caption` wrote it, and with the captions that were then typed over."""
    rows = ["image,caption,confidence,doubtful,tags,author_stamp"]
    for name, draft in DRAFTS.items():
        stamp = (stamps or {}).get(name[0], f"model {crc(draft)}")
        tags = f"big red {name[0]} thing (0.90)"
        rows.append(f'{name},"{corrected.get(name[0], draft)}",0.5,no,{tags},{stamp}')
    return "\ufeff" + "\r\n".join(rows)


REX, TOM = "Rex, aged two!", "طوم نائم"
LAYOUTS = {
    "the table alone": {"captions.csv": table(a=REX, b=TOM)},
    "beside its sidecars": {"captions.csv": table(a=REX, b=TOM)} | SIDECARS,
    "one in each": {"captions.csv": table(a=REX)} | SIDECARS | {"b.txt": TOM},
    "in both": {"captions.csv": table(a=REX, b=TOM)} | SIDECARS | {"b.txt": TOM},
    "in a download": {"captions.csv": table(a=REX), "captions (1).csv": table(b=TOM)},
    "a correction of a correction": {
        "captions.csv": table({"a": f"person {crc(REX)} {crc('Rex, one')}"}, a=REX, b=TOM),
        "a.txt": "Rex, one",
    },
    "a download that marks it": {
        "all.csv": table(b=TOM),
        "new.csv": table({"a": f"person {crc(REX)}"}, a=REX),
    },
    "a correction of a copy": {
        "captions.csv": table({"a": f"copy {crc('Rex, one')}"}, a=REX, b=TOM),
        "a.txt": "Rex, one",
    },
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_corrections_win(name, tmp_path):
    data = sat.load_dataset(lay_out(tmp_path, PHOTOS | LAYOUTS[name]))
    assert captions_of(data) == {"a.jpg": [REX], "b.jpg": [TOM], "c.jpg": [DRAFTS["c.jpg"]]}


def test_two_corrections_of_one_photo_are_both_kept(tmp_path):
    files = {"captions.csv": table(a=REX)} | SIDECARS | {"a.txt": "Our Rex"}
    data = sat.load_dataset(lay_out(tmp_path, PHOTOS | files))
    assert captions_of(data)["a.jpg"] == [REX, "Our Rex"]


def test_corrections_of_one_word_are_the_captions(tmp_path):
    files = {"captions.csv": table(a="Rex", b="Tom", c="Peck")}
    data = sat.load_dataset(lay_out(tmp_path, PHOTOS | files))
    assert captions_of(data) == {"a.jpg": ["Rex"], "b.jpg": ["Tom"], "c.jpg": ["Peck"]}


def test_someone_else_s_table_is_not_merged_with_it(tmp_path):
    files = {"captions.csv": table(), "mine.csv": "a.jpg,Rex is two years old"}
    with pytest.raises(InputError, match="Name one"):
        sat.load_dataset(lay_out(tmp_path, PHOTOS | files))


def test_a_stamp_is_read_as_it_is_written():
    text = " Un cafe\u0301,\r\nprès de  la mer "
    assert corrections.checksum(text) == authors.checksum(text) == crc("Un café, près de la mer")
