"""A run with settings at the ends of their ranges finishes, or stops with one message."""

import contextlib

import pytest

import show_attend_tell as sat
from show_attend_tell.datasets.shapes import make_shapes
from show_attend_tell.model.config import ModelConfig, used_options
from show_attend_tell.support.errors import TrainingError
from show_attend_tell.training.settings import Settings
from tests.support.test_options import ends

# These are limited by memory or by patience, and not by arithmetic.
SIZES = {"dim_embed": 3, "dim_hidden": 3, "dim_attention": 2, "epochs": 1, "max_length": 4}
SIZES |= {"beam_size": 1, "self_critical_epochs": 1, "self_critical_samples": 2, "num_samples": 1}
SIZES |= {"attention_channels": 1, "tune_blocks": 0, "attention_radius": 6.0}
RATES = {"learning_rate": 0.01, "self_critical_rate": 0.01, "weight_decay": 0.0}
PAPER = "show-attend-tell"


@pytest.mark.parametrize(
    ("decoder", "end", "calm"),
    [(PAPER, 0, {}), (PAPER, 1, RATES), (PAPER, 1, {}), ("transformer", 0, {})],
)
@pytest.mark.slow
def test_all_at_one_end(decoder, end, calm, tmp_path):
    numbers = [x for x in Settings.declared().values() if x.kind in (int, float)]
    values = {option.name: ends(option)[end] for option in numbers} | SIZES | calm
    unused = ModelConfig.declared().keys() - used_options(decoder)
    values = {name: x for name, x in values.items() if name not in unused} | {"decoder": decoder}
    diverges = end and not calm
    with pytest.raises(TrainingError) if diverges else contextlib.nullcontext():
        sat.train(make_shapes({"train": 3, "val": 2}), tmp_path, **values)
    assert (tmp_path / "run.json").exists() != diverges
