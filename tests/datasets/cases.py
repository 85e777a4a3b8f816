"""The folders of fixtures/caption_cases. As a program, this checks them all, without TensorFlow."""

import contextlib
import io
import json
import math
from pathlib import Path

from show_attend_tell.cli import main
from show_attend_tell.datasets.names import split_of_folder
from show_attend_tell.datasets.photos.reading import read_photo

FOLDER = Path(__file__).parents[1] / "fixtures" / "caption_cases"
CASES = sorted(path.parent for path in FOLDER.glob("*/expected.json"))


def expectation(case):
    return json.loads((case / "expected.json").read_text("utf-8"))


def check(outcome, expected):
    """The keys are those of fixtures/caption_cases/README.md."""
    status, out, err = outcome
    if status or "refusal" in expected or expected.keys() == {"run", "or_refusal_naming"}:
        assert status == 1, err
        assert expected.get("refusal", expected.get("or_refusal_naming", "no refusal")) in err, err
        return
    printed = [json.loads(line) for line in out.splitlines()]
    result = printed[0]
    sizes = {name: split["images"] for name, split in result.get("splits", {}).items()}
    found = {
        "captions": lambda want: sorted(row["caption"] for row in printed) == sorted(want),
        "lines": lambda want: len(printed) == want and not any("error" in x for x in printed),
        "splits": lambda want: (
            want.items() <= sizes.items() and not result["missing"] + result["in_two_splits"]
        ),
        "photos": lambda want: sum(sizes.values()) == want,
        "vocabulary_size": lambda want: result["vocabulary_size"] == want,
        "scores": lambda want: all(math.isclose(result[k], want[k], abs_tol=0.01) for k in want),
        "scores_above": lambda want: all(result[k] > least for k, least in want.items()),
        "warning_naming": lambda want: want in err + "".join(result.get("skipped", [])),
    }
    for key in expected.keys() - {"run", "or_refusal_naming"}:
        assert found[key](expected[key]), (key, out, err)


def check_and_print(case):
    expected, out, err = expectation(case), io.StringIO(), io.StringIO()
    command, first, *_ = expected["run"]
    with contextlib.chdir(case / "input"):
        if command == "caption":  # the model plays no part in reading the photo
            print(case.name, read_photo(first).sum())
            return
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = main(expected["run"])
    check((status, out.getvalue(), err.getvalue()), expected)
    print(case.name, ascii(out.getvalue()), ascii(err.getvalue()))


if __name__ == "__main__":
    assert split_of_folder("train_pictures") == "train"  # "pic" must not be taken out first
    for each in CASES:
        check_and_print(each)
