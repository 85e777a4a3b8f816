"""The default export, in the C library whose loader TF Serving 2.19.1 uses.

micromamba create -y -p DIR -c conda-forge libtensorflow_cc=2.19.1=cpu_hb92d953_54
SAT_TF_LIBRARY=DIR/lib/libtensorflow_cc.so.2 pytest -m slow tests/serving/test_c_library.py
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from show_attend_tell import sample_photos
from show_attend_tell.serving.server_files import COMPOSE
from tests.helpers.photos import encoded, small_photo

LIBRARY = os.environ.get("SAT_TF_LIBRARY")

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def export(named, tmp_path_factory):
    return named.export(tmp_path_factory.mktemp("captioner"))


def test_the_graph_holds_no_weights_and_no_tables(export):
    assert (export / "saved_model.pb").stat().st_size <= 10e6


def test_the_lexicon_s_notices_go_with_it(export):
    notice = (export / "LEXICON_NOTICE.txt").read_text("utf-8")
    assert all(x in notice for x in ("Copyright 2006 by Princeton", "wordfreq", "CC BY-SA 4.0"))


@pytest.mark.skipif(not LIBRARY, reason="needs TensorFlow's C library: set SAT_TF_LIBRARY")
def test_it_gives_python_s_captions_and_tags_and_serves_around_a_bad_row(named, export, tmp_path):
    for kind in "PNG", "GIF":
        (tmp_path / kind).write_bytes(encoded(small_photo(), kind))
    (tmp_path / "cut").write_bytes(sample_photos()[0].read_bytes()[:2000])
    photos = [*sample_photos(), tmp_path / "PNG", tmp_path / "GIF"]
    client = [sys.executable, Path(__file__).with_name("c_client.py"), LIBRARY, export]
    environment = os.environ | {"TF_ENABLE_ONEDNN_OPTS": "1", "XLA_FLAGS": ""}
    # Or protobuf would first load the system's C++ library, which may be too old for this one.
    environment["LD_PRELOAD"] = str(Path(LIBRARY).with_name("libstdc++.so.6"))
    out = subprocess.check_output([*client, *photos, tmp_path / "cut"], env=environment)
    results, expected = json.loads(out), named.caption(photos)
    plain, explained = results["serving_default"], results["explain"]

    assert f"image: tensorflow/serving:{results['version']}\n" in COMPOSE
    assert plain["error"] == [""] * len(photos) + ["the JPEG is cut off"]
    assert plain["caption"] == explained["caption"] == [*(x.text for x in expected), ""]
    assert not any(plain["tags"][-1])
    for row, caption in enumerate(expected):
        assert [tag for tag in plain["tags"][row] if tag] == [name for name, _ in caption.tags]
        assert plain["score"][row] == pytest.approx(caption.score, abs=0.01)
        np.testing.assert_allclose(explained["alphas"][row][0], caption.alphas[0], atol=1e-3)
