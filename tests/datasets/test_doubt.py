"""Distractions leave the clean rows, or a refusal whose advice leads to them."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import show_attend_tell as sat
from show_attend_tell import InputError
from tests.datasets.files import json_lines, lay_out, photos, workbook

NAMES = [f"p{n}.jpg" for n in range(4)]
TEXTS = [f"A {animal} stands in the field" for animal in ("cow", "horse", "goat", "sheep")]
OTHERS = [f"Ein Tier steht auf Weide {n}" for n in "ABCD"]
CLEAN = {name: (text,) for name, text in zip(NAMES, TEXTS, strict=True)}
PHOTOS = photos(" ".join(NAMES))

# Any of these names may stand over any of this content, which is never sentences about a photo.
NOISE_NAMES = ["label", "id", "caption_id", "caption #", "prompt", "comment", "name", "set", "x"]
NOISE = [
    [0, 1, 2, 3],
    ["cow", "wild horse", "goat", "sheep"],
    ["Describe this image in detail."] * 4,
    [f"0 0.{n} 0.5 0.2 0.1" for n in range(4)],
    [f"farm, animal {n}, day, no humans" for n in "abcd"],
    [f"https://example.org/{n}/full.jpg" for n in range(4)],
    [f"Tue, {n} Jan 2024 10:00" for n in range(1, 5)],
    [None] * 4,
]
RIVAL_COLUMNS = {"notes": OTHERS, "caption_de": OTHERS, "thumbnail": [f"s{x}" for x in NAMES]}


def pairs(texts):
    return "".join(f"{name},{text}\n" for name, text in zip(NAMES, texts, strict=True))


NOISE_FILES = [
    {f"p{n}.txt": f"{n} 0.5 0.5 0.1 0.1" for n in range(4)},
    {f"tags/p{n}.txt": f"farm, day, animal {n}" for n in range(4)},
    {"classes.txt": "cow\nhorse", "README.txt": "These are my photos.\nThey show a farm."},
    {"annotations.csv": pairs(NOISE[1])},
    {"boxes.csv": "image,x,y,kind,colour\np0.jpg,1,2,cow,brown\np1.jpg,3,4,horse,white"},
    {"results.json": [{"image_id": x, "caption": "A model wrote this one"} for x in NAMES]},
    {"out.jsonl": json_lines({"image": x, "caption": f"It is {x}", "score": -2.0} for x in NAMES)},
    {"runs/a/run.json": {}, "runs/a/captions.csv": pairs(OTHERS)},
    {"config.json": '{"epochs": 3,', "old.zip": b"PK\x03\x04"},
    {"about.json": {"image": "cover.png", "description": "Photos of a small farm"}},
    {"docs/captions.png": "", "docs/metadata.png": ""},
    {"people.csv": "id,bio\n1,She takes the photos\n2,He writes the texts"},
]
RIVAL_FILES = [
    {"german.csv": pairs(OTHERS)},
    {"old/captions.csv": pairs(OTHERS)},
    {"p0.caption": OTHERS[0], "p1.caption": OTHERS[1]},
]
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, sep="\t"),
    "json": lambda frame, path: frame.to_json(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


def load(path, **flags):
    data = sat.load_dataset(path, **flags)
    return {e.image: e.captions for examples in data.splits.values() for e in examples}


@settings(max_examples=200)
@given(
    image=st.sampled_from(["image", "file_name", "Bild"]),
    caption=st.sampled_from(["caption", "text", "Image Description", "response", "Titel"]),
    noise=st.dictionaries(st.sampled_from(NOISE_NAMES), st.sampled_from(NOISE), max_size=4),
    rival_columns=st.sets(st.sampled_from(list(RIVAL_COLUMNS)), max_size=2),
    noise_files=st.lists(st.sampled_from(NOISE_FILES), max_size=4),
    rival_files=st.lists(st.sampled_from(RIVAL_FILES), max_size=1),
    stem=st.sampled_from(["captions", "metadata", "farm"]),
    kind=st.sampled_from(list(WRITERS)),
    random=st.randoms(),
)
def test_distractions_give_the_clean_rows_or_a_refusal_that_names_the_choice(
    tmp_path_factory,
    image,
    caption,
    noise,
    rival_columns,
    noise_files,
    rival_files,
    stem,
    kind,
    random,
):
    folder = lay_out(tmp_path_factory.mktemp("data"), PHOTOS)
    for files in noise_files + rival_files:
        lay_out(folder, files)
    rivals = {name: RIVAL_COLUMNS[name] for name in sorted(rival_columns)}
    columns = list(({image: NAMES, caption: TEXTS} | noise | rivals).items())
    random.shuffle(columns)
    file = folder / f"{stem}.{kind}"
    WRITERS[kind](pd.DataFrame(dict(columns)), file)

    path, flags, rows = folder, {}, None
    while rows is None:
        try:
            rows = load(path, **flags)
        except InputError as error:
            message = str(error)
            assert rival_columns or rival_files or "caption #" in noise, message
            if "Name one" in message:
                assert (file.name in message, path) == (True, folder)
                path = file
            else:
                role, right = (
                    ("image", image) if "--image-column" in message else ("caption", caption)
                )
                assert f"--{role}-column" in message
                assert repr(right) in message
                assert f"{role}_column" not in flags
                flags[f"{role}_column"] = right
    assert rows == CLEAN


def csv_of(**columns):
    return pd.DataFrame({"image": NAMES, **columns}).to_csv(index=False)


@pytest.mark.parametrize(
    ("files", "message", "flags"),
    [
        (
            {"a.csv": csv_of(caption_en=TEXTS, caption_de=OTHERS)},
            "'caption_en', 'caption_de' could each be the captions.*--caption-column",
            {"caption_column": "caption_en"},
        ),
        (
            {"a.json": {x: {"de": OTHERS[n], "en": TEXTS[n]} for n, x in enumerate(NAMES)}},
            "'de', 'en' could each",
            {"caption_column": "EN"},
        ),
        (
            {"a.json": {x: [{"lang": "de", "text": OTHERS[n]}, {"lang": "en", "text": TEXTS[n]}]
                        for n, x in enumerate(NAMES)}},
            "'caption.de', 'caption.en' could each",
            {"caption_column": "caption.en"},
        ),
        (
            {"a.csv": csv_of(caption=[None] * 4, draft=TEXTS)},
            "'caption', 'draft' could each",
            {"caption_column": "3"},
        ),
        (
            {"a.csv": csv_of(photo=[f"x{x}" for x in NAMES], text=TEXTS)},
            "could each be the photos.*--image-column",
            {"image_column": "image"},
        ),
        (
            {"a.csv": csv_of(text=TEXTS, old=["train"] * 4, new=["train", "val"] * 2)},
            "'old', 'new' could each be the splits.*--split-column",
            {"split_column": "new"},
        ),
        (
            {"a.csv": "image,text\np0.jpg,Ein Tier steht hier"}
            | {f"p{n}.txt": text for n, text in enumerate(TEXTS)},
            r"(?s)--caption-column:.*a\.csv.*captions from 'sidecars'",
            {"caption_column": "sidecars"},
        ),
        (
            {f"en/p{n}.txt": text for n, text in enumerate(TEXTS)} | {"de/p0.txt": OTHERS[0]},
            "(?s)--caption-column:.*captions from 'de'.*captions from 'en'",
            {"caption_column": "en"},
        ),
        (
            {"a.xlsx": workbook(
                de=[["image", "Text"], [NAMES[0], OTHERS[0]]],
                en=[["image", "caption"], *zip(NAMES, TEXTS, strict=True)],
            )},
            r"(?s)a\.xlsx \(de\).*a\.xlsx \(en\)",
            {"caption_column": "caption"},
        ),
    ],
)  # fmt: skip
def test_two_readings_are_refused_until_a_flag_settles_them(files, message, flags, tmp_path):
    lay_out(tmp_path, PHOTOS | files)
    with pytest.raises(InputError, match=message):
        load(tmp_path)
    assert load(tmp_path, **flags) == CLEAN


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"v1.csv": pairs(TEXTS), "v2.csv": pairs(OTHERS)}, r"(?s)Name one.*v1\.csv.*v2\.csv"),
        ({"train.csv": pairs(TEXTS), "val.json": '[{"image": '}, r"val\.json, line 1: not valid"),
        (NOISE_FILES[0], "no captions were found"),
        (NOISE_FILES[5], r"results\.json: it has the shape of a model's results"),
        (NOISE_FILES[6], "the output of `caption --json`"),
        ({"run.json": {"model": {}}, "history.csv": "epoch,loss\n1,2"}, "a run folder"),
    ],
)
def test_what_is_not_one_data_set_is_refused(files, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load(lay_out(tmp_path, PHOTOS | files))


def test_the_same_captions_twice_leave_no_doubt(tmp_path):
    sidecars = {f"p{n}.txt": text for n, text in enumerate(TEXTS)}
    assert load(lay_out(tmp_path, PHOTOS | sidecars | {"a.csv": pairs(TEXTS)})) == CLEAN
