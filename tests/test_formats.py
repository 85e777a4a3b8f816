"""What was stored in each format keeps opening."""

import shutil

import pytest

from show_attend_tell import Captioner
from tests.helpers import FIXTURES


def test_format_1_captions_and_resumes_from_its_cache(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "format_1", tmp_path / "copy"))
    monkeypatch.setenv("SAT_CACHE_DIR", "cache")
    score = Captioner.load("run").explain("photos/val-0.png", "a").score
    assert score == pytest.approx(-4.741, abs=1e-3)
    status, _, err = cli("train", "photos", "--config", "config.json", "--out", "run")
    assert (status, "Resuming from step 3 " in err, "Encoding" in err) == (0, True, False)
