"""`train`: from a data set to a run folder."""

import contextlib
import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..captioning.captioner import Captioner
from ..captioning.evaluation import Evaluation
from ..datasets.dataset import CaptionDataset
from ..encoders.features.preparation import refuse_if_many_are_lost, training_inputs
from ..model import parts
from ..model.config import refuse_unused
from ..outputs.folders import RUN, check_output_folder
from ..support.errors import InputError
from ..support.files import PathLike
from ..support.hardware import describe_device
from ..support.progress import say
from . import before_after, checkpoints
from .devices import Devices, choose_strategy
from .optimizers import optimizer_class
from .presets import EARLIER, lengthened, resolve
from .settings import Settings
from .stages import Run
from .warm_start import inherited_settings, starting_captioner


def train(
    data: CaptionDataset,
    out: PathLike,
    preset: str | None = None,
    *,
    strategy: tf.distribute.Strategy | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    **settings: Any,
) -> Captioner:
    """Train a captioner in the folder `out`, or resume the same run there, and return its best.

        captioner = train(load_dataset("shapes"), "runs/shapes", attention="hard")

    Args:
        data: from `load_dataset`.
        out: the run folder.
        preset: by default "shapes" for shapes, "fine-tune" with `init`, and otherwise "default".
        strategy: by default from TF_CONFIG, or over all GPUs if there are several.
        callbacks: Keras's. They are not saved, so give them again to resume.
        **settings: any of those in docs/training.md, laid over the preset. `decoder`, `embedding`,
            `output`, `attention`, `selector` and `cell` take your own layers, which are copied.
            `encoder` takes an `Encoder`, and `model_class` a subclass of `CaptionGenerator`.
    """
    trained = train_or_resume(data, Path(out), preset, settings, strategy, callbacks)
    return trained or Captioner.load(out, encoder_weights=settings.get("encoder_weights"))


def train_or_resume(
    data: CaptionDataset,
    folder: Path,
    preset: str | None,
    given: dict[str, Any],
    strategy: tf.distribute.Strategy | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> Captioner | None:
    """The best captioner, or None if the run had finished before."""
    check_output_folder(folder, RUN)
    strategy = strategy or choose_strategy()  # workers must meet before any other operation
    record, first_recipe = checkpoints.read_record(folder), checkpoints.has_first_recipe(folder)
    if record and record.get("data") == data.with_test().fingerprint():
        data = data.with_test()  # it began with those photos held out
    settings, fingerprint = _settings(data, preset, given, record, first_recipe), data.fingerprint()
    if checkpoints.is_finished(folder, settings, fingerprint):
        say(f"{folder} has already finished; nothing was changed")
        return None
    refuse_if_many_are_lost(data, [])
    if settings.xla and strategy.num_replicas_in_sync > 1:
        raise InputError("XLA compiles the whole step on one device only: leave `xla` out")
    devices = Devices(strategy)
    say(describe_device(int8=settings.int8))
    with checkpoints.locked(folder) if devices.is_chief else contextlib.nullcontext():
        data = _subset(data.with_val(), settings)
        keras.utils.set_random_seed(settings.seed)
        with devices.strategy.scope():
            init, weights = settings.init, settings.encoder_weights
            trained = Captioner.load(init, encoder_weights=weights) if init else None
            captioner = starting_captioner(settings, data.captions("train"), first_recipe, trained)
        captioner.encoder.tuned_weights()  # refuses too many blocks, before the long work
        train, val = training_inputs(
            data, captioner.encoder, settings.flip, not settings.tune_blocks
        )
        if val is None:
            say("There are too few photos for a val split, so the last epoch is kept")
        # The folder is claimed this late so that a failed start leaves nothing to conflict with.
        if devices.is_chief and not checkpoints.is_finished(folder, settings, fingerprint):
            checkpoints.write_record(folder, settings, fingerprint, finished=False)
        run = Run(folder, settings, captioner, train, val, devices, callbacks)
        shown = val or train, settings.beam_size
        before = Evaluation(trained, *shown) if trained and devices.is_chief else None
        run.finish()
        if before:
            asked = given.get("naming", resolve(preset or "default").naming)
            after = before_after.best_way(captioner, *shown, may_drop_naming=not asked)
            captioner.naming = after.captioner.naming
            run.save_model(after.scores.summary() if val else {})
            before_after.show(before, after, "val" if val else "train")
        if devices.is_chief:
            checkpoints.write_record(folder, settings, fingerprint, finished=True)
            (folder / checkpoints.CHECKPOINT).unlink(missing_ok=True)
            say(f"Finished. The best model is in {folder}")
    return captioner


def _settings(
    data: CaptionDataset,
    preset: str | None,
    given: dict[str, Any],
    record: dict,
    first_recipe: bool,
) -> Settings:
    given = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in given.items()}
    init = given.get("init")
    preset = preset or ("fine-tune" if init else "shapes" if data.format == "shapes" else "default")
    given = parts.widths(given) | given
    inherited = inherited_settings(init, given, first_recipe) if init else {}
    began = record.get("settings", {})
    earlier = {k: x for k, x in EARLIER.get(preset, {}).items() if k not in inherited | given}
    settings = resolve(
        preset, earlier if earlier.items() <= began.items() else {}, inherited, given
    )
    # A stopped run that began with the preset's own epochs keeps them.
    began_so = began.get("epochs") == settings.epochs
    if preset in ("default", "fine-tune") and not ("epochs" in given or began_so):
        longer = lengthened(settings, len(data.splits.get("train", [])))
        settings = settings.changed(**longer | given)
    refuse_unused(settings.decoder, given)
    optimizer_class(settings.optimizer)
    return settings


def _subset(data: CaptionDataset, settings: Settings) -> CaptionDataset:
    """The same photos whatever the seed, so that runs can be compared."""
    splits = dict(data.splits)
    for split, count in (("train", settings.train_photos), ("val", settings.val_photos)):
        if count and split in splits:
            chosen = np.random.default_rng(0).permutation(len(splits[split]))[:count]
            splits[split] = [splits[split][i] for i in sorted(chosen)]
    return dataclasses.replace(data, splits=splits)
