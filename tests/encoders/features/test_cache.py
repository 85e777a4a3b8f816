import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import show_attend_tell as sat
from show_attend_tell import InputError
from show_attend_tell.encoders import encoder as encoder_module
from show_attend_tell.encoders.features import cache as feature_cache
from show_attend_tell.encoders.features.inputs import CachedGrids
from show_attend_tell.encoders.features.pipeline import Batches
from tests.helpers.models import assert_close
from tests.helpers.photos import encoded, small_photo


@pytest.fixture
def setup(captioner, tmp_path, monkeypatch):
    monkeypatch.setenv("SAT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(feature_cache, "SHARD_SIZE", 2)
    examples = []
    for i in range(4):
        (tmp_path / f"{i}.bmp").write_bytes(encoded(small_photo(i), "BMP"))
        examples.append(
            sat.Example(str(i), tmp_path / f"{i}.bmp", tuple("a " * n for n in range(1, 2 + 2 * i)))
        )
    return examples, captioner.encoder


def assert_true_grids(examples, encoder):
    assert_close(
        CachedGrids(examples, encoder).read(range(4)),
        encoder.encode(e.photo for e in examples),
        1e-3,
    )


def test_only_a_changed_photo_is_encoded_again(setup, capsys):
    examples, encoder = setup
    assert_true_grids(*setup)
    assert "Encoding 4 photos with pixels needs 0.1 MB of disk" in capsys.readouterr().err
    assert_true_grids(*setup)
    assert "Encoding" not in capsys.readouterr().err
    before = examples[0].photo.stat()
    examples[0].photo.write_bytes(encoded(small_photo().rotate(9), "BMP"))  # of the same size
    os.utime(examples[0].photo, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_true_grids(examples, encoder)
    assert "Encoding 1 photos" in capsys.readouterr().err


def test_other_weights_or_preprocessing_get_another_cache(setup, monkeypatch):
    folders = [feature_cache.FeatureCache(setup[1]).folder]
    for owner, name in ((setup[1], "checksum"), (encoder_module, "PREPROCESSING")):
        monkeypatch.setattr(owner, name, "other")
        folders.append(feature_cache.FeatureCache(setup[1]).folder)
    assert len(set(folders)) == 3


def test_a_cut_off_shard_is_encoded_again(setup, tmp_path, capsys):
    assert_true_grids(*setup)
    os.truncate(next(tmp_path.rglob("*.f16")), 1000)
    assert_true_grids(*setup)
    err = capsys.readouterr().err
    assert ".f16 is cut off or damaged" in err
    assert "Encoding 2 photos" in err


def test_a_flipped_bit_stops_the_epoch_and_is_mended(setup, tmp_path, captioner):
    batches = Batches(CachedGrids(*setup), captioner.vocabulary)
    with next(tmp_path.rglob("*.f16")).open("r+b") as file:
        file.write(b"\x01\x02")
    with pytest.raises(InputError, match=r"\.f16: this shard of the feature cache is damaged"):
        list(batches.epoch(0))
    assert_true_grids(*setup)


def test_extraction_resumes_and_checks_the_disk_first(setup, monkeypatch, capsys):
    examples, encoder = setup
    CachedGrids(examples[:2], encoder)
    with monkeypatch.context() as patch:
        usage = shutil.disk_usage(".")
        patch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10))
        with pytest.raises(OSError, match=r"Encoding 2 photos needs 0\.1 MB of disk"):
            CachedGrids(examples, encoder)
    assert_true_grids(examples, encoder)


def test_an_epoch_has_every_caption_once_with_its_own_photo_plain_or_mirrored(setup, captioner):
    examples, encoder = setup
    batches = Batches(CachedGrids(examples, encoder, flip=True), captioner.vocabulary, 4, 3, seed=0)
    known = encoder.encode(
        [
            *(small_photo(i) for i in range(4)),
            *(np.asarray(small_photo(i))[:, ::-1] for i in range(4)),
        ]
    )
    seen, mirrored = [], set()
    for features, captions in batches.epoch(0):
        assert captions.numpy().any(axis=-1).all()  # no row is padding
        for grid, rows in zip(features.numpy(), captions.numpy(), strict=True):
            [[match]] = np.nonzero(np.abs(known - grid).max((1, 2)) < 1e-2)
            mirrored.add(match // 4)
            seen += [(match % 4, np.count_nonzero(row) - 2) for row in rows if row.any()]
    assert sorted(seen) == [(i, n) for i in range(4) for n in range(1, 2 + 2 * i)]
    assert mirrored == {0, 1}


def test_two_workers_encode_each_photo_once_between_them(setup, monkeypatch):
    examples, encoder = setup
    encode_each, meeting, work = encoder.encode_each, threading.Barrier(2), []

    def side_by_side(photos, flip):
        meeting.wait(timeout=60)  # passed only if both are encoding at once
        work.append(photos)
        return encode_each(photos, flip)

    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(encoder, "encode_each", side_by_side)
        first, second = pool.map(lambda _: CachedGrids(*setup).read(range(4)), range(2))
    assert sorted(photo for photos in work for photo in photos) == [e.photo for e in examples]
    np.testing.assert_array_equal(first, second)
    assert_true_grids(*setup)


DYING_WORKER = """
import os, pathlib, signal, sys
import show_attend_tell as sat
from show_attend_tell.encoders.features import cache
cache.SHARD_SIZE, encoder = 2, sat.load_encoder("pixels")
photos, encode_each = list(map(pathlib.Path, sys.argv[1:])), encoder.encode_each
encoder.encode_each = lambda some, flip: (
    os.kill(os.getpid(), signal.SIGKILL) if photos[-1] in some else encode_each(some, flip)
)
cache.FeatureCache(encoder).fill(photos)
"""


@pytest.mark.slow
def test_a_worker_that_dies_loses_only_its_last_shard(setup, capsys):
    command = [sys.executable, "-c", DYING_WORKER, *(example.photo for example in setup[0])]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    assert_true_grids(*setup)
    assert "Encoding 2 photos" in capsys.readouterr().err


def test_a_photo_that_is_now_read_otherwise_gets_another_key(setup):
    clear = small_photo().convert("RGBA")
    photos = [encoded(small_photo(), "JPEG"), encoded(clear, "PNG")]
    (path := setup[0][0].photo).write_bytes(photos[1])
    cache = feature_cache.FeatureCache(setup[1])
    places = cache.fill([*photos, path])
    keys = json.loads(places[0].shard.with_suffix(".json").read_text())["grids"]
    plain, changed = (hashlib.sha256(photo).hexdigest()[:32] for photo in photos)
    assert (list(keys), places[1]) == ([plain, f"{changed}-2"], places[2])
