"""Files that pandas, Hugging Face, Excel and this program write."""

import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import show_attend_tell as sat
from show_attend_tell import InputError
from show_attend_tell.datasets.cells import escape_cell, unescape_cell
from show_attend_tell.datasets.readers import parquet, spreadsheet
from show_attend_tell.datasets.readers.text import read_json
from tests.datasets.files import (
    captions_by_photo,
    captions_of,
    lay_out,
    parquet_file,
    photos,
    workbook,
)
from tests.helpers.photos import encoded, small_photo

TEXTS = {"a.jpg": ["A dog runs home"], "b.jpg": ["A cat sits, and waits"]}
FRAME = pd.DataFrame({"foto": list(TEXTS), "n": [1, 2], "testo": [x for [x] in TEXTS.values()]})
INDEXED = FRAME.set_index("foto")


@pytest.mark.parametrize(
    ("value", "orient"),
    [(FRAME, orient) for orient in ("split", "records", "index", "columns", "values", "table")]
    + [(INDEXED, orient) for orient in ("split", "index", "columns", "table")]
    + [(INDEXED["testo"], orient) for orient in ("split", "index", "table")],
)
def test_every_orientation_of_pandas(value, orient, tmp_path):
    lay_out(tmp_path, photos("a.jpg b.jpg") | {"val.json": value.to_json(orient=orient)})
    assert captions_by_photo(sat.load_dataset(tmp_path), tmp_path) == {"val": TEXTS}


def test_ids_that_are_words_are_told_by_the_photos_wherever_those_are(tmp_path):
    lines = "dog A dog runs home\ncat A cat sits\n"
    lay_out(tmp_path, photos("far/dog.jpg far/cat.jpg") | {"text/val.txt": lines})
    data = sat.load_dataset(tmp_path / "text" / "val.txt", tmp_path / "far")
    expected = {"far/dog.jpg": ["A dog runs home"], "far/cat.jpg": ["A cat sits"]}
    assert captions_by_photo(data, tmp_path) == {"val": expected}


def test_json_of_one_record_or_with_a_photo_called_train(tmp_path):
    turns = [{"role": "user", "content": "What is in it?"}, {"role": "gpt", "content": "A red bus"}]
    files = {
        "one/val.json": {"images": ["a.jpg"], "messages": turns},
        "two/val.json": {"train": ["A train stands still"], "bus": ["A bus drives off"]},
    }
    lay_out(tmp_path, files | photos("one/a.jpg two/train.jpg two/bus.jpg"))
    assert captions_of(sat.load_dataset(tmp_path / "one")) == {"a.jpg": ["A red bus"]}
    assert list(captions_of(sat.load_dataset(tmp_path / "two"))) == ["train.jpg", "bus.jpg"]


def test_a_broken_line_among_ids_is_no_photo(tmp_path):
    lines = "1 A dog runs\n2 A cat sits\nvery still indeed\n3 A hen pecks\n4 A cow stands"
    data = sat.load_dataset(lay_out(tmp_path, photos("1.jpg 2.jpg 3.jpg 4.jpg") | {"a.txt": lines}))
    assert not data.missing
    assert "line 3: 'very still indeed' names no photo" in data.skipped[0]


def test_sheets_may_be_splits_and_ids_may_be_numbers(tmp_path):
    header = ["Photo ID", "Caption"]
    book = workbook(Train=[header, [1, "A dog runs"]], Validation=[header, [2.0, "A cat sits"]])
    data = sat.load_dataset(lay_out(tmp_path, photos("1.jpg 2.jpg") | {"all.xlsx": book}))
    expected = {"train": {"1.jpg": ["A dog runs"]}, "val": {"2.jpg": ["A cat sits"]}}
    assert (data.format, captions_by_photo(data, tmp_path)) == ("xlsx", expected)


def test_embedded_photos_go_into_the_cache_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("SAT_CACHE_DIR", str(tmp_path / "cache"))
    first, second = (encoded(small_photo(n), "JPEG") for n in range(2))
    content = parquet_file(
        image=[{"bytes": x, "path": "../../1.jpg"} for x in (first, second, first)],
        embedding=[[0.5] * 8] * 3,
        sentences=[{"raw": f"It is text {x}", "tokens": ["it", "is"]} for x in "abc"],
    )
    folder = lay_out(tmp_path / "data", {"test-00000-of-00001.parquet": content})
    examples = sat.load_dataset(folder)["test"]
    assert [(e.image, e.photo.read_bytes(), e.captions) for e in examples] == [
        ("1.jpg", first, ("It is text a", "It is text c")),
        ("1.jpg", second, ("It is text b",)),
    ]
    assert all(e.photo.is_relative_to(tmp_path / "cache") for e in examples)
    assert len(list(folder.iterdir())) == 1


@pytest.mark.parametrize(
    ("module", "limit"),
    [(parquet, name) for name in ("MAX_ROWS", "MAX_CELLS", "MAX_GROUP_BYTES", "MAX_TEXT_BYTES")]
    + [(spreadsheet, name) for name in ("MAX_UNPACKED_BYTES", "MAX_CELLS")],
)
def test_each_limit_is_enforced(module, limit, tmp_path, monkeypatch):
    path = tmp_path / "big.xlsx"
    (FRAME.to_parquet if module is parquet else FRAME.to_excel)(path)
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match=r"big\.xlsx: .*past the limit of 1\b"):
        sat.load_dataset(path)


@pytest.mark.parametrize("write", [FRAME.to_parquet, FRAME.to_excel])
def test_a_damaged_binary_file_gives_its_rows_or_a_message(write, tmp_path):
    path = lay_out(tmp_path, photos("a.jpg b.jpg")) / "val.xlsx"
    write(path)
    whole, refused = path.read_bytes(), 0
    for start in range(5, len(whole), len(whole) // 25):
        path.write_bytes(whole[:start] + whole[start + 9 :])
        try:
            outcome = captions_by_photo(sat.load_dataset(path), tmp_path) == {"val": TEXTS}
        except InputError as error:
            outcome, refused = "val.xlsx" in str(error), refused + 1
        assert outcome
    assert refused


@given(st.text("'=+-@\t\ra ", max_size=5))
def test_an_escaped_cell_is_no_formula_and_comes_back(text):
    assert not escape_cell(text).startswith(tuple("=+-@\t\r"))
    assert unescape_cell(escape_cell(text)) == text


def test_a_corrected_table_of_the_model_s_captions_is_data(tmp_path):
    rows = {"-a.jpg": "=SUM(A1) on a screen", "b.jpg": "'+1 on a wall", "c.jpg": "'tis a dog"}
    folder = lay_out(tmp_path, photos(" ".join(rows)))
    with (folder / "train.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(
            [["image", "caption", "confidence", "doubtful"]]
            + [[*map(escape_cell, row), 0.5, "yes"] for row in rows.items()]
        )
    expected = {name: [text] for name, text in rows.items()}
    assert captions_by_photo(sat.load_dataset(folder), folder) == {"train": expected}


def test_one_stray_line_is_skipped_and_many_are_refused(tmp_path):
    rows = [f"{n}.jpg,Photo number {n} is here" for n in range(20)]
    lay_out(tmp_path, {"one.csv": "\n".join([*rows[:9], "and more", *rows[9:]])})
    assert "line 10: 'and more'" in sat.load_dataset(tmp_path / "one.csv").skipped[0]
    lay_out(tmp_path, {"many.csv": "\nand more\n".join(rows)})
    with pytest.raises(InputError, match=r"many\.csv, line 2: .*19 rows have faults"):
        sat.load_dataset(tmp_path / "many.csv")


def test_json_is_read_with_the_same_messages(tmp_path):
    lay_out(
        tmp_path, {"a.json": '{"é": 1}'.encode("utf-16"), "b.json": "{}\n{}", "c.json": "\n[1,"}
    )
    assert read_json(tmp_path / "a.json") == {"é": 1}
    for name in ("b.json", "c.json"):
        with pytest.raises(InputError, match=f"{name}, line 2: not valid JSON"):
            read_json(tmp_path / name)
