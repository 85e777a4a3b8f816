import json
import os
import re
import subprocess
import sys

import pytest

from tests.helpers.models import tiny_captioner
from tests.helpers.photos import encoded, small_photo
from tests.helpers.runs import start_cli


def test_help_and_inspect_do_not_import_tensorflow(photo_folder):
    for arguments in (["--help"], ["train", "--help"], ["inspect", photo_folder]):
        command = [sys.executable, "-X", "importtime", "-m", "show_attend_tell", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        imported = {line.rpartition(" ")[2] for line in done.stderr.splitlines()}
        assert imported & {"argparse", "tensorflow"} == {"argparse"}


@pytest.mark.slow
def test_a_folder_with_broken_files_gets_every_other_caption_and_no_log_noise(run, tmp_path):
    whole = encoded(small_photo(), "JPEG")
    good = ["a.jpg", "ü <b>.PNG", "no extension", os.fsdecode(b"\xff.jpg")]
    files = dict.fromkeys(good, whole) | {"cut.jpg": whole[:700], "empty.png": b"", "notes": b"hi"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    process = start_cli("caption", tmp_path, "--model", run, "--json", "--plot", tmp_path / "plots")
    out, err = process.communicate()
    rows = {os.path.basename(row["image"]): row for row in map(json.loads, out.splitlines())}
    assert process.returncode == 1
    keys = {"image", "caption", "author", "score", "log_probability", "confidence"}
    assert {name for name, row in rows.items() if set(row) == keys} == set(good)
    assert {name for name, row in rows.items() if "error" in row} == {"cut.jpg", "empty.png"}
    assert len(list((tmp_path / "plots").iterdir())) == len(good)
    lines = [line for line in err.splitlines() if line.strip() and "Captioning" not in line]
    assert [line.split()[0] for line in lines] == ["Passed", "error:", "error:", "The", "2"]


def test_a_sentence_of_one_s_own_is_scored(cli, run, captioner, tmp_path):
    small_photo().save(tmp_path / "a.png")
    out = cli("caption", tmp_path / "a.png", "--model", run, "--text", "A red zebra.", "--json")[1]
    expected = captioner.explain(small_photo(), "a red zebra")
    assert json.loads(out)["caption"] == "a red zebra"
    assert json.loads(out)["score"] == pytest.approx(expected.score)
    assert json.loads(out)["unknown_words"] == ["zebra"]


def test_evaluate_agrees_with_score_on_its_own_results(cli, run, photo_folder, shapes, tmp_path):
    results, page, references = (tmp_path / name for name in ("r.json", "e.html", "truth.json"))
    status, out, _ = cli(
        "evaluate", photo_folder, "--model", run, "--json", "--results", results, "--html", page
    )
    evaluated = json.loads(out)
    references.write_text(json.dumps({e.image: e.captions for e in shapes["test"]}))
    scored = json.loads(cli("score", results, references, "--json")[1])
    assert (status, evaluated["images"]) == (0, 5)
    assert scored == {name: evaluated[name] for name in scored}
    low, high = evaluated["intervals"]["rouge_l"]
    assert low < evaluated["rouge_l"] < high
    assert page.read_text().count('aria-label="References"') == 4


def test_evaluate_scores_objects(cli, photo_folder, shapes, tmp_path):
    tiny_captioner("dog dogs").save(tmp_path / "run")
    photos = [
        {"id": i, "file_name": e.image, "width": 2, "height": 2}
        for i, e in enumerate(shapes["test"])
    ]
    dogs = [{"image_id": i, "category_id": 1, "bbox": [0, 0, 2, 2]} for i in range(3)]
    instances = {"images": photos, "annotations": dogs, "categories": [{"id": 1, "name": "dog"}]}
    (tmp_path / "objects.json").write_text(json.dumps(instances))
    flags = "--model", tmp_path / "run", "--objects", tmp_path / "objects.json", "--prefix", "dog"
    scores = json.loads(cli("evaluate", photo_folder, *flags, "--json")[1])
    assert (scores["chair_s"], scores["pointing"], scores["invented_person"]) == (0.4, 1, 0)


def test_evaluate_without_a_test_split_uses_val_and_says_so(cli, run, photo_folder):
    table = photo_folder / "captions.csv"
    table.write_text(table.read_text().replace(",test", ",train"))
    status, out, err = cli("evaluate", photo_folder, "--model", run)
    assert (status, out.splitlines()[0]) == (0, "val: 5 photos")
    assert "no test split" in err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("caption", 2, "give a photo"),
        ("caption a.jpg --beam-size 0", 2, "from 1 to"),
        ("caption a.jpg --text dog --seed 1", 2, "--seed has no effect with --text"),
        ("caption a.jpg --model nowhere", 1, "nowhere does not hold a trained model"),
        ("train shapes --out run --dropout 1", 2, "dropout is 1.0"),
        ("train shapes --out run --config typo.toml", 1, "typo.toml: .*did you mean learning_rate"),
        ("train nowhere --out run", 1, "nowhere: there is no such file"),
        ("train photos --out run --encoder vgg20", 1, "there is no encoder 'vgg20'"),
        ("train photos --out run --images empty", 1, "32 of 32 photos are missing"),
    ],
)
def test_mistakes_get_one_message(arguments, status, message, cli, photo_folder, monkeypatch):
    monkeypatch.chdir(photo_folder.parent)
    (photo_folder.parent / "typo.toml").write_text("learning_rat = 0.1")
    (photo_folder.parent / "empty").mkdir()
    got, out, err = cli(*arguments.split())
    assert (got, out) == (status, "")
    assert re.search(f"error: .*{message}", err.splitlines()[-1])
