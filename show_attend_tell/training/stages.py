"""The epochs of a run: steps, checkpoints, validation and early stopping."""

import contextlib
import itertools
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from ..captioning import run_folder, storage
from ..captioning.captioner import Captioner
from ..captioning.evaluation import Evaluation
from ..encoders.features.inputs import Inputs
from ..encoders.features.pipeline import Batches
from ..model.trainer import CaptionTrainer
from ..model.weights import random_states
from ..support.errors import TrainingError
from ..support.progress import progress, say
from . import checkpoints
from .before_after import without_naming
from .devices import Devices
from .encoder_tuning import EncoderTuner
from .loop import Step, make_step
from .optimizers import make_optimizer
from .reporting import Reporter
from .self_critical import SelfCritical
from .settings import Settings

STAGES = ("cross-entropy", "self-critical")
VALIDATION_SCORES = ("bleu_1", "bleu_4", "rouge_l", "cider")


class Run:
    """Trains a captioner through both stages, from wherever its folder's checkpoint stands."""

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        captioner: Captioner,
        train: Inputs,
        val: Inputs | None,
        devices: Devices,
        callbacks: Sequence[keras.callbacks.Callback] = (),
    ) -> None:
        self.folder = folder
        self.settings = settings
        self.captioner = captioner
        self.train = train
        self.val = val
        self.devices = devices
        self.model = captioner.model
        epochs = settings.epochs + settings.self_critical_epochs
        self.callbacks = keras.callbacks.CallbackList(
            list(callbacks), model=self.model, epochs=epochs
        )
        self.first_recipe = checkpoints.has_first_recipe(folder)
        self.reporter = Reporter(folder, captioner, val) if devices.is_chief else None
        self.position, self._restored = checkpoints.load(folder, captioner.encoder.checksum)
        self._val_batches = self._batches(val or train, None)
        self._xla = None if settings.xla else settings.xla  # only cross-entropy compiles whole
        self._measure = make_step(self._with_encoder(captioner.model), None, xla=self._xla)
        self._saved_at = time.monotonic()
        self._monitor = settings.monitor
        if settings.self_critical_epochs and self._monitor == "cross_entropy":
            self._monitor = "cider"  # that stage raises the cross-entropy as it improves captions

    def finish(self) -> None:
        position = self.position
        if self._restored:
            say(f"Resuming from step {position.step:,} (epoch {len(position.history) + 1})")
        self.model.stop_training = False
        self.callbacks.on_train_begin()
        for stage, epochs in enumerate((self.settings.epochs, self.settings.self_critical_epochs)):
            if stage >= position.stage and epochs and not self.model.stop_training:
                self._run_stage(stage, epochs)
        self.callbacks.on_train_end(position.history[-1])
        self._take_best()

    def save_model(self, scores: Mapping[str, float]) -> None:
        photos, init = len(self.train.examples), self.settings.init
        data = f"{photos:,} photos" + (f", starting from {Path(init).name}" if init else "")
        self.captioner.save(
            self.folder, data=data, scores={k: scores[k] for k in VALIDATION_SCORES if scores}
        )

    def _run_stage(self, stage: int, epochs: int) -> None:
        settings, position, self_critical = self.settings, self.position, stage == 1
        batches = self._batches(self.train, settings.seed, self_critical)
        with self.devices.strategy.scope():
            self.trainer = self._with_encoder(self._objective(self_critical))
            self.optimizer = make_optimizer(settings, epochs * len(batches), self_critical)
            if self.callbacks.callbacks:  # they look for the optimiser on the model
                self.model.compile(self.optimizer)
        step = make_step(self.trainer, self.optimizer, xla=self._xla if stage else settings.xla)
        if self._restored:
            # A stage that has not begun has a new optimiser.
            variables = self._variables(with_optimizer=stage == position.stage)
            run_folder.assign(variables, self._restored, self.folder / checkpoints.CHECKPOINT)
            self._restored = {}
        if stage > position.stage:
            self._take_best()
            position.stage, position.epoch, position.epochs_since_best = stage, 0, 0
            self._save()
        while position.epoch < epochs and not self.model.stop_training:
            if position.epochs_since_best >= settings.patience:
                say(f"Stopping early: no better {self._monitor} in {settings.patience} epochs")
                break
            self._train_epoch(step, batches, f"{STAGES[stage]} {position.epoch + 1}/{epochs}")
            self._end_epoch()

    def _train_epoch(self, step: Step, batches: Batches, title: str) -> None:
        position, clock = self.position, time.monotonic()
        epoch = self.devices.epoch(batches, len(position.history), position.batch)
        bar = progress(epoch, title, total=len(batches), initial=position.batch, unit="batch")
        self.callbacks.on_epoch_begin(len(position.history))

        with bar:
            for batch in bar:
                self.callbacks.on_train_batch_begin(position.batch)
                losses = step(*batch)
                if not math.isfinite(losses["loss"]):
                    raise self._diverged(f"the loss is {losses['loss']}")
                _add(position.sums, losses)
                self.callbacks.on_train_batch_end(position.batch, _means(position.sums))
                position.batch += 1
                position.step += 1
                position.seconds += time.monotonic() - clock
                clock = time.monotonic()
                bar.set_postfix(_means(position.sums), refresh=False)
                if clock - self._saved_at >= self.settings.checkpoint_seconds:
                    self._save()
                if self.model.stop_training:
                    break

    def _end_epoch(self) -> None:
        position = self.position
        self._snapshot()  # refuses weights that are not finite
        row: dict[str, Any] = {
            "epoch": len(position.history) + 1,
            "stage": STAGES[position.stage],
            "step": position.step,
            "seconds": position.seconds,
            **_means(position.sums),
        }
        with self._averaged_weights():
            row |= self._validate()
            sign = -1 if self._monitor == "cross_entropy" else 1
            score = self.devices.from_chief(sign * row.get(f"val_{self._monitor}", 0.0))
            # A tie goes to the later epoch, so "last" and a run with no val split keep the last.
            row["best"] = position.best is None or score >= position.best
            position.history.append(row)
            logs = {name: x for name, x in row.items() if isinstance(x, float)}
            self.callbacks.on_epoch_end(row["epoch"] - 1, logs)
            if self.reporter:
                if row["best"]:
                    self.save_model(
                        {k.removeprefix("val_"): x for k, x in row.items() if "val_" in k}
                    )
                self.reporter.epoch_ended(position.history)
        position.best = score if row["best"] else position.best
        position.epochs_since_best = 0 if row["best"] else position.epochs_since_best + 1
        position.epoch, position.batch = position.epoch + 1, 0
        position.sums, position.seconds = {}, 0.0
        self._save()

    def _validate(self) -> dict[str, float]:
        """Finite weights can still overflow, so even with no val split one batch is measured."""
        sums: dict[str, float] = {}
        batches = self.devices.epoch(self._val_batches, 0)
        for batch in itertools.islice(batches, None if self.val else 1):
            losses = self._measure(*batch)
            if not math.isfinite(losses["loss"]):
                raise self._diverged(f"the loss without dropout is {losses['loss']}")
            _add(sums, losses)
        if self.val is None:
            return {}
        learner = without_naming(self.captioner)  # naming does not learn
        scores = Evaluation(learner, self.val, self.settings.beam_size).scores.summary()
        results = _means(sums) | {name: scores[name] for name in VALIDATION_SCORES}
        return {f"val_{name}": value for name, value in results.items()}

    @contextlib.contextmanager
    def _averaged_weights(self) -> Iterator[None]:
        """Put the weights' moving average in their place for a while, if one is kept."""
        variables = self.trainer.trainable_variables if self.settings.weight_averaging else []
        values = [variable.numpy() for variable in variables]
        if variables:
            self.optimizer.finalize_variable_values(variables)
        yield
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)

    def _take_best(self) -> None:
        self.devices.from_chief(0.0)  # waits until the chief has written it
        if self.position.best is not None:
            arrays = run_folder.read_weights(self.folder, run_folder.read_manifest(self.folder))
            run_folder.assign(self._weights(), arrays, self.folder)

    def _objective(self, self_critical: bool) -> CaptionTrainer:
        settings, captioner = self.settings, self.captioner
        if not self_critical:
            return captioner.model
        return SelfCritical(
            captioner.model,
            self.train.examples,
            captioner.vocabulary,
            settings.self_critical_samples,
            settings.self_critical_temperature,
            settings.max_length,
            settings.self_critical_bleu_weight,
        )

    def _with_encoder(self, trainer: CaptionTrainer) -> CaptionTrainer:
        if not self.settings.tune_blocks:
            return trainer
        with self.devices.strategy.scope():
            return EncoderTuner(self.captioner.encoder, trainer, self.settings.encoder_rate_factor)

    def _batches(self, inputs: Inputs, seed: int | None, self_critical: bool = False) -> Batches:
        settings = self.settings
        return Batches(
            inputs,
            self.captioner.vocabulary,
            settings.batch_size,
            max(settings.captions_per_photo, 5 * self_critical),  # a reward needs them together
            settings.max_words,
            seed,
            settings.bucket,
            by_count=not (self_critical or self.first_recipe),
            min_captions=settings.self_critical_min_captions if self_critical else 1,
        )

    def _weights(self) -> dict[str, keras.Variable]:
        return storage.stored_weights(self.captioner.encoder, self.captioner.model)

    def _variables(self, with_optimizer: bool = True) -> dict[str, keras.Variable]:
        states = enumerate(random_states(self.captioner.model))
        variables = self._weights() | {
            f"random/{i}": state for i, state in states if state is not None
        }
        if with_optimizer:
            variables |= {f"optimizer/{i}": v for i, v in enumerate(self.optimizer.variables)}
        return variables

    def _snapshot(self) -> Mapping[str, np.ndarray]:
        arrays = {name: variable.numpy() for name, variable in self._variables().items()}
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise self._diverged("some weights are not finite")
        return arrays

    def _save(self) -> None:
        if self.devices.is_chief:
            encoder = self.captioner.encoder.checksum
            checkpoints.save(self.folder, self.position, self._snapshot(), encoder)
        self._saved_at = time.monotonic()

    def _diverged(self, cause: str) -> TrainingError:
        return TrainingError(
            f"{self.folder}: training stopped after step {self.position.step:,}, because {cause}. "
            "The last good checkpoint and the best model so far are kept. Try a lower "
            "--learning-rate, with another --out."
        )


def _add(sums: dict[str, float], losses: dict[str, Any]) -> None:
    for name, value in losses.items():
        weight = 1 if name == "captions" else float(losses["captions"])
        sums[name] = sums.get(name, 0.0) + weight * float(value)


def _means(sums: dict[str, float]) -> dict[str, float]:
    return {name: total / sums["captions"] for name, total in sums.items() if name != "captions"}
