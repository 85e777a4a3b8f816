"""Whatever stops a run, the same command goes on to the weights of a run that was left alone."""

import errno
import os
import re
import shutil
import signal

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from show_attend_tell import Captioner, train
from show_attend_tell.cli import main
from show_attend_tell.datasets.shapes import make_shapes
from show_attend_tell.encoders.features.inputs import CachedGrids
from show_attend_tell.support.errors import TrainingError
from show_attend_tell.training import checkpoints
from show_attend_tell.training.stages import Run
from tests.helpers.photos import write_photo_folder
from tests.helpers.runs import saved_weights, start_cli, train_command

# Everything that has state: dropout, samples, the baseline, the schedule, the average, two stages.
STATEFUL = {"attention": "hard", "dropout": 0.3, "grid_dropout": 0.1, "flip": True}
STATEFUL |= {"weight_averaging": 0.5, "self_critical_epochs": 1}

KILL_AT_A_SAVE = """
import itertools, os, signal
calls, fsync = itertools.count(), os.fsync
def fsync_or_die(descriptor):
    if next(calls) == {count}:
        os.ftruncate(descriptor, 100)
        os.kill(os.getpid(), signal.SIGKILL)
    fsync(descriptor)
os.fsync = fsync_or_die
"""


@pytest.fixture(scope="module")
def command(shapes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    return train_command(
        write_photo_folder(shapes, folder / "photos"), folder / "c.json", **STATEFUL
    )


@pytest.fixture(scope="module")
def left_alone(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    assert main([*map(str, command), str(folder)]) == 0
    return folder


def history(run):
    table = np.genfromtxt(run / "history.csv", delimiter=",", names=True)
    return {name: table[name] for name in table.dtype.names if name != "seconds"}


def assert_same_run(run, expected):
    np.testing.assert_equal(saved_weights(run), saved_weights(expected))
    np.testing.assert_equal(history(run), history(expected))
    assert not list(run.glob(".*.partial"))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def fail_at(monkeypatch, owner, name, count, outcome):
    """From its call number `count` on, `owner.name` gives `outcome(its result)`."""
    original, calls = getattr(owner, name), []

    def replacement(*arguments, **options):
        calls.append(1)
        result = original(*arguments, **options)
        return outcome(result) if len(calls) >= count else result

    monkeypatch.setattr(owner, name, replacement)


def throw(error):
    def outcome(_):
        raise error

    return outcome


def test_a_run_leaves_a_history_curves_and_tensorboard_logs(left_alone):
    assert history(left_alone)["step"].tolist() == [6, 12, 18]
    assert history(left_alone)["reward"][-1] > 0
    assert (left_alone / "curves.png").stat().st_size > 1000
    tags = EventAccumulator(str(left_alone / "logs")).Reload().Tags()["tensors"]
    assert {"val_cider", "caption/0", "attention/0"} <= set(tags)


@pytest.mark.slow
def test_kill_9_in_the_middle_of_a_save(command, left_alone, cli, tmp_path):
    count = np.random.default_rng(0).integers(8, 20)
    killed = start_cli(*command, tmp_path, prelude=KILL_AT_A_SAVE.format(count=count))
    killed.communicate()
    assert killed.returncode == -signal.SIGKILL
    assert list(tmp_path.glob(".*.partial"))
    status, _, err = cli(*command, tmp_path)
    assert status == 0
    assert re.search(r"Resuming from step [1-9]", err)
    assert_same_run(tmp_path, left_alone)


@pytest.mark.slow
def test_a_nan_a_full_disk_and_ctrl_c_lose_nothing(command, left_alone, cli, tmp_path, monkeypatch):
    def step():
        return checkpoints.load(tmp_path, Captioner.load(left_alone).encoder.checksum)[0].step

    with monkeypatch.context() as patch:
        fail_at(patch, CachedGrids, "_read", 4, lambda grids: grids * np.nan)
        status, _, err = cli(*command, tmp_path)
    assert (status, step()) == (1, 3)
    assert "the loss is nan. The last good checkpoint" in err

    with monkeypatch.context() as patch:
        fail_at(patch, os, "fsync", 13, throw(OSError(errno.ENOSPC, "No space left on device")))
        status, _, err = cli(*command, tmp_path)
    assert status == 1
    assert "Resuming from step 3 " in err
    assert re.search(r"error: .*checkpoint.npz: No space left", err)
    assert 6 < step() < 12
    Captioner.load(tmp_path)

    with monkeypatch.context() as patch:
        save = checkpoints.save

        def save_then_interrupt(folder, position, *rest):
            save(folder, position, *rest)
            if position.step == 14:  # in the self-critical stage
                raise KeyboardInterrupt

        patch.setattr(checkpoints, "save", save_then_interrupt)
        assert cli(*command, tmp_path)[0] == 130
    status, _, err = cli(*command, tmp_path)
    assert (status, "Resuming from step 14 " in err) == (0, True)
    assert_same_run(tmp_path, left_alone)


def test_a_finished_run_and_changed_settings_change_nothing(command, left_alone, cli):
    before = contents(left_alone)
    status, _, err = cli(*command, left_alone)
    assert (status, "has already finished" in err) == (0, True)
    status, _, err = cli(*command, left_alone, "--epochs", 3)
    assert (status, "epochs was 2 and is now 3" in err) == (1, True)
    assert contents(left_alone) == before


@pytest.fixture
def unfinished(left_alone, tmp_path):
    folder = shutil.copytree(left_alone, tmp_path / "run")
    record = folder / checkpoints.RECORD
    record.write_text(record.read_text().replace('"finished": true', '"finished": false'))
    (folder / checkpoints.CHECKPOINT).write_bytes(b"PK\x03\x04 cut off")
    return folder


@pytest.mark.slow
def test_a_second_process_is_refused(command, unfinished):
    with checkpoints.locked(unfinished):
        before = contents(unfinished)
        second = start_cli(*command, unfinished)
        assert "in use by another training process" in second.communicate()[1]
        assert (second.returncode, contents(unfinished)) == (1, before)


def test_a_damaged_checkpoint_is_named_and_the_best_model_stays(command, unfinished, cli):
    status, _, err = cli(*command, unfinished)
    assert (status, "checkpoint.npz is damaged" in err) == (1, True)
    Captioner.load(unfinished)


@pytest.mark.parametrize("val", [5, 0])
@pytest.mark.slow
def test_finite_weights_that_give_nan_never_replace_a_good_model(val, tmp_path, monkeypatch):
    train_epoch, good = Run._train_epoch, []

    def overflowing(self, *arguments):
        train_epoch(self, *arguments)
        if self.position.epoch == 1:
            good.append(saved_weights(tmp_path))
            variance = self.captioner.model.batch_norm.moving_variance
            variance.assign(-np.ones(variance.shape))

    monkeypatch.setattr(Run, "_train_epoch", overflowing)
    data = make_shapes({"train": 4} | ({"val": val} if val else {}))
    with pytest.raises(TrainingError, match="the loss without dropout is nan"):
        train(data, tmp_path, dim_embed=4, dim_hidden=4, dim_attention=4, epochs=2)
    np.testing.assert_equal(saved_weights(tmp_path), good[0])
