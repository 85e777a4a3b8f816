import json

import pytest

from show_attend_tell.cli import compare
from tests.datasets.files import lay_out


def write_results(path, shapes, caption):
    rows = [{"image_id": e.image, "caption": caption(e)} for e in shapes["test"]]
    path.write_text(json.dumps(rows))
    return path


def test_a_run_does_not_differ_from_itself_or_from_its_results(cli, run, photo_folder, tmp_path):
    cli("evaluate", photo_folder, "--model", run, "--results", tmp_path / "r.json")
    for other in (run, tmp_path / "r.json"):
        found = json.loads(cli("compare", run, other, photo_folder, "--json")[1])
        assert (found.pop("images"), found.pop("split")) == (5, "test")
        assert {(x["difference"], *x["interval"], x["better"]) for x in found.values()} == {
            (0, 0, 0, None)
        }


def test_a_steady_small_lead_is_found_because_photos_are_paired(
    cli, photo_folder, shapes, tmp_path, monkeypatch
):
    monkeypatch.setattr(compare, "LEAST_PHOTOS", 5)

    def padded(example, extra):  # the photos' own scores lie far apart
        return example.captions[0] + " <b>" * (6 * shapes["test"].index(example) + extra)

    a, b = (
        write_results(tmp_path / f"{n}.json", shapes, lambda e, n=n: padded(e, n)) for n in (1, 0)
    )
    status, out, _ = cli("compare", a, b, photo_folder, "--html", tmp_path / "page.html")
    [row] = (line.split() for line in out.splitlines() if line.startswith("rouge_l"))
    assert (status, row[-3:]) == (0, ["B", "is", "better"])
    assert float(row[3]) == pytest.approx(float(row[2]) - float(row[1]), abs=2e-4)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert ("Where B is furthest" in page, "Where A is furthest" in page) == (True, False)
    assert "&lt;b&gt;" in page
    assert page.index("is better than A") < page.index("<table>")
    assert page.count("<img") > 1


@pytest.mark.parametrize("photos", [1, 19, 20])
def test_a_set_with_no_splits_is_all_used_and_too_few_photos_give_no_verdict(photos, cli, tmp_path):
    truth = [{"image": f"{n}.jpg", "caption": f"a dog{n} runs to cat{n}"} for n in range(photos)]
    wrong = [row | {"caption": "some trees"} for row in truth]
    files = {"data/truth.json": truth, "a.json": wrong, "b.json": truth}
    lay_out(tmp_path, files | {f"data/{row['image']}": "" for row in truth})
    command = ["compare", tmp_path / "a.json", tmp_path / "b.json", tmp_path / "data"]
    found, out = json.loads(cli(*command, "--json")[1]), cli(*command)[1]
    assert (found["images"], found["rouge_l"]["better"]) == (photos, "b" if photos == 20 else None)
    start = f"B ({tmp_path / 'b.json'}) is better than A" if photos == 20 else "There are too few"
    assert out.startswith(start)
    assert ("B is better" in out) == (photos == 20)


def test_the_flags_that_a_refusal_names_choose_each_file_s_columns(cli, tmp_path):
    rows = [
        {"left": f"{n}.jpg", "right": f"x{n}.jpg", "old": f"a cat {n}", "new": f"A dog runs {n} km"}
        for n in range(4)
    ]
    truth = [{"image": row["left"], "caption": row["new"], "split": "test"} for row in rows]
    files = {"both.json": rows, "data/truth.json": truth}
    lay_out(tmp_path, files | {f"data/{row['left']}": "" for row in rows})
    command = ["compare", tmp_path / "both.json", tmp_path / "both.json", tmp_path / "data"]
    choices = {"a-image": "left", "a-caption": "old", "b-image": "left", "b-caption": "new"}
    for flag, column in choices.items():
        assert f"Choose one with --{flag}-column" in cli(*command)[2]
        command += [f"--{flag}-column", column]
    found = json.loads(cli(*command, "--json")[1])["rouge_l"]
    assert found["a"] < found["b"] == 1


def test_a_mistyped_model_is_named_at_once(cli, run, photo_folder):
    status, _, err = cli("compare", run, "cocco", photo_folder)
    assert (status, "Captioning" in err) == (1, False)
    assert "the bundled models are named, coco, flickr8k" in err
