import io
import json
import shutil
import types

import numpy as np
import pytest
import tensorflow_datasets as tfds

import show_attend_tell as sat
from show_attend_tell import InputError
from show_attend_tell.cli.split import chosen_split
from tests.datasets.files import lay_out
from tests.helpers.models import tiny_model
from tests.helpers.photos import encoded, small_photo


def photos_of(data, folder):
    return {s: [e.photo.relative_to(folder).as_posix() for e in data[s]] for s in data.splits}


def coco(name):
    return {
        "images": [{"id": 1, "file_name": name}],
        "annotations": [{"image_id": 1, "caption": "x"}],
    }


def karpathy(folder, name, split):
    return {"filepath": folder, "filename": name, "split": split, "sentences": [{"raw": "x"}]}


LAYOUTS = {
    "coco": (
        {
            "annotations/captions_train2014.json": coco("a.jpg"),
            "annotations/captions_val2014.json": coco("b.jpg"),
            "annotations/instances_val2014.json": "{}",
        },
        {"train": ["train2014/a.jpg"], "val": ["val2014/b.jpg"]},
    ),
    "karpathy": (
        {
            "dataset_coco.json": {
                "images": [
                    karpathy("val2014", "a.jpg", "restval"),
                    karpathy("val2014", "b.jpg", "test"),
                ]
            }
        },
        {"train": ["val2014/a.jpg"], "test": ["val2014/b.jpg"]},
    ),
    "flickr": (
        {
            "t/Flickr8k.token.txt": "a.jpg#0\tx\nb.jpg#0\tx\nc.jpg.1#0\tx",
            "t/Flickr8k.lemma.token.txt": "",
            "t/Flickr_8k.trainImages.txt": "a.jpg",
            "t/Flickr_8k.devImages.txt": "b.jpg",
        },
        {"train": ["Flicker8k_Dataset/a.jpg"], "val": ["Flicker8k_Dataset/b.jpg"]},
    ),
    "jsonl": (
        {
            f"{s}/metadata.jsonl": {"file_name": "1.png", "text": "x"}
            for s in ("train", "validation")
        },
        {"train": ["train/1.png"], "val": ["validation/1.png"]},
    ),
    "sidecar": (
        {"train/a.txt": "x\ny", "test/b.jpg.txt": "x"},
        {"train": ["train/a.png"], "test": ["test/b.jpg"]},
    ),
    "csv": (
        {
            "mine.csv": "photo,text,split\nC:\\Users\\me\\pets\\A.JPG,x,train\n"
            ".\\farm\\a.jpg,x,dev\n17,x,test"
        },
        {"train": ["Images/pets/a.jpg"], "val": ["Images/farm/a.jpg"], "test": ["Images/17.webp"]},
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_usual_layouts_are_found_without_flags(name, tmp_path):
    files, expected = LAYOUTS[name]
    lay_out(tmp_path, files | {photo: "" for split in expected.values() for photo in split})
    data = sat.load_dataset(tmp_path)
    assert (data.format, photos_of(data, tmp_path), data.missing) == (name, expected, ())


def test_photos_are_never_paired_by_guess(tmp_path):
    lay_out(
        tmp_path,
        {"x.csv": "cats/1.jpg,A cat", "y.csv": "1.jpg,A pet", "dogs/1.jpg": "", "cows/1.jpg": ""},
    )
    assert sat.load_dataset(tmp_path / "x.csv").missing == ("cats/1.jpg",)
    with pytest.raises(InputError, match=r"1\.jpg could be .*cows.* or .*dogs"):
        sat.load_dataset(tmp_path / "y.csv")
    data = sat.load_dataset(tmp_path / "y.csv", images=tmp_path / "dogs")
    assert photos_of(data, tmp_path) == {"train": ["dogs/1.jpg"]}
    lay_out(tmp_path, {"z.csv": "cats/2.jpg,A cat\ndogs/2.jpg,A dog", "images/2.jpg": ""})
    with pytest.raises(InputError, match=r"cats/2\.jpg and dogs/2\.jpg both lead to"):
        sat.load_dataset(tmp_path / "z.csv")


def test_the_split_is_by_photo_seeded_and_independent_of_row_order(tmp_path):
    rows = [f"{i}.jpg,caption {j}" for i in range(30) for j in range(1 + i % 7)]
    lay_out(
        tmp_path,
        {"a.csv": "\n".join(rows), "b.csv": "\n".join(rows[::-1])}
        | {f"{i}.jpg": "" for i in range(30)},
    )
    first, second = (sat.load_dataset(tmp_path / name) for name in ("a.csv", "b.csv"))
    assert photos_of(first, tmp_path) == photos_of(second, tmp_path)
    assert [len(first[split]) for split in first.splits] == [27, 3]
    assert sum(len(first.captions(split)) for split in first.splits) == len(rows)
    assert first["val"] != sat.load_dataset(tmp_path / "a.csv", seed=1)["val"]


def unsplit(folder, count):
    rows = "\n".join(f"{i}.jpg,It is photo {i} here" for i in range(count))
    return sat.load_dataset(
        lay_out(folder, {"a.csv": rows} | {f"{i}.jpg": "" for i in range(count)})
    )


@pytest.mark.parametrize(
    ("count", "sizes"), [(2, [2]), (52, [47, 5]), (499, [449, 50]), (500, [400, 50, 50])]
)
def test_only_a_large_set_gives_up_photos_to_a_test_split(count, sizes, tmp_path):
    data = unsplit(tmp_path, count)
    assert (list(map(len, data.splits.values())), data.split_by_lot) == (sizes, True)


@pytest.mark.parametrize(
    ("count", "fingerprint"), [(9, "1c5131751660"), (52, "465cb0786f62"), (500, "00e9e11b8146")]
)
def test_a_stopped_run_finds_the_split_that_it_began_with(count, fingerprint, tmp_path):
    """The fingerprints are those of commit b0b6f52."""
    assert unsplit(tmp_path, count).with_test().fingerprint()[:12] == fingerprint


@pytest.mark.parametrize(
    ("count", "is_learned", "chosen"),
    [(52, False, 52), (52, True, 52), (500, False, 500), (500, True, 50)],
)
def test_a_set_with_no_splits_is_scored_whole_unless_that_would_leak(
    count, is_learned, chosen, tmp_path, capsys
):
    data = unsplit(tmp_path / "data", count)
    lay_out(tmp_path, {"run/training.json": {"data": data.fingerprint() * is_learned}})
    assert len(chosen_split(data, None, ["named", str(tmp_path / "run")])[1]) == chosen
    assert ("was trained on" in capsys.readouterr().err) == (is_learned and count == 52)
    assert chosen_split(data, "val")[1] == data["val"]


def test_inspect_shows_what_was_understood(cli, tmp_path):
    rows = "image,caption,split\na.jpg,A dog,train\na.jpg,A cat runs,test\n"
    rows += "x\\b.jpg,Lost,train\nc.jpg,,val"
    lay_out(tmp_path, {"captions.txt": rows, "a.jpg": ""})
    summary = json.loads(cli("inspect", tmp_path, "--json")[1])
    assert summary["splits"]["test"] == {
        "images": 1,
        "captions": 1,
        "words": {"min": 3, "mean": 3, "max": 3},
        "vocabulary_coverage": 0.3333,
    }
    assert (summary["missing"], summary["in_two_splits"]) == (["x\\b.jpg"], ["a.jpg"])
    assert summary["skipped"][0].endswith("line 5: c.jpg has no caption")
    assert "photos in two splits: 1" in cli("inspect", tmp_path)[1]
    last = cli("inspect", tmp_path, "--rows", "--json")[1].splitlines()[-1]
    assert json.loads(last) == {"image": "x\\b.jpg", "caption": "Lost"}


def test_real_flickr8k(shared):
    data = sat.load_dataset(shared / "flickr8k")
    assert [len(data.captions(split)) for split in ("train", "dev", "test")] == [
        30_000,
        5_000,
        5_000,
    ]


@pytest.mark.parametrize(
    ("name", "fingerprint"),
    [
        ("flickr8k", "13a5c6216254"),
        ("coco_sample", "1aecec443437"),
        ("coco_subset", "daa692596a0c"),
    ],
)
def test_stopped_runs_find_the_rows_that_the_first_release_read(shared, name, fingerprint):
    assert sat.load_dataset(shared / name).fingerprint()[:12] == fingerprint


@pytest.fixture
def tfds_name(tmp_path, monkeypatch):
    """A small data set with coco_captions' features, prepared by TFDS itself."""
    monkeypatch.setattr(tfds.core.DatasetInfo, "initialize_from_bucket", lambda info: None)
    features = tfds.builder("coco_captions", data_dir=tmp_path).info.features

    def example(i):
        return i, {
            "image": io.BytesIO(encoded(small_photo(i % 4).rotate(i), "JPEG")),
            "image/filename": f"COCO_{i}.jpg",
            "image/id": i,
            "captions": [{"id": j, "text": f"Photo of kind {'abcd'[i % 4]}."} for j in range(3)],
            "objects": [],
        }

    splits = {"train": range(6), "restval": range(6, 8), "val": range(8, 10), "test": range(10, 12)}
    examples = {split: [example(i) for i in ids] for split, ids in splits.items()}
    tfds.dataset_builders.store_as_tfds_dataset(
        "small_captions", "1.0.0", features, examples, data_dir=tmp_path, disable_shuffling=True
    )
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path))
    return "tfds:small_captions"


@pytest.mark.parametrize("free", [30e9, 200e9])
def test_a_download_s_size_is_said_and_the_disk_checked_first(free, tmp_path, monkeypatch, capsys):
    said_before = []

    def download(builder):
        said_before.append(capsys.readouterr().err)
        raise RuntimeError("the download began")

    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(tfds.core.DatasetInfo, "initialize_from_bucket", lambda info: None)
    monkeypatch.setattr(tfds.core.DatasetBuilder, "download_and_prepare", download)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: types.SimpleNamespace(free=free))
    refusal = r"needs 100\.9 GB, and its disk has 30\.0 GB free.*TFDS_DATA_DIR"
    with pytest.raises(InputError, match=refusal if free < 100e9 else "the download began"):
        sat.load_dataset("tfds:coco_captions")
    assert len(said_before) == (free > 100e9)
    assert "a download of 40.4 GB" in (said_before or [capsys.readouterr().err])[0]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["tfds", "coco"])
def test_fit_and_train_lower_the_loss(source, request, cli, tmp_path):
    if source == "tfds":
        name = request.getfixturevalue("tfds_name")
    else:
        name = request.getfixturevalue("shared") / "coco_sample"
    data = sat.load_dataset(name)
    sizes = {split: len(examples) for split, examples in data.splits.items()}
    assert sizes == ({"train": 8, "val": 2, "test": 2} if source == "tfds" else {"train": 50})

    prepared = sat.prepare(data, "pixels", batch_size=4)
    model = tiny_model(0, len(prepared.vocabulary), prepared.dim_feature, dim_attention=4)
    model.compile("adam")
    losses = model.fit(prepared.train, epochs=5, verbose=0, shuffle=False).history["cross_entropy"]
    assert losses[-1] < losses[0]

    assert cli("train", name, "--out", tmp_path / "run", "--preset=shapes", "--epochs=5")[0] == 0
    history = np.genfromtxt(tmp_path / "run" / "history.csv", delimiter=",", names=True)
    assert history["cross_entropy"][-1] < history["cross_entropy"][0]
