"""What a run shows after each epoch: a line, history.csv, curves.png and TensorBoard logs."""

import csv
import io
import math
import time
from pathlib import Path
from typing import Any

import tensorflow as tf

from ..captioning.captioner import Captioner
from ..encoders.features.inputs import Inputs
from ..outputs.viz.attention import attention_sheet
from ..outputs.viz.curves import plot_curves
from ..support import files
from ..support.progress import say

SAMPLES = 3
SECONDS_BETWEEN_SAMPLES = 60  # they can take longer than a small set's epoch
_SHOWN = ("cross_entropy", "reward", "val_cross_entropy", "val_bleu_4", "val_cider")


class Reporter:
    def __init__(self, folder: Path, captioner: Captioner, val: Inputs | None) -> None:
        self.folder = folder
        self.captioner = captioner
        self.samples = [example.photo for example in val.examples[:SAMPLES]] if val else []
        self._sampled_at = -math.inf

    def epoch_ended(self, history: list[dict[str, Any]]) -> None:
        row = history[-1]
        figures = "  ".join(f"{name} {row[name]:.3f}" for name in _SHOWN if name in row)
        say(f"Epoch {row['epoch']} ({row['seconds']:.0f} s)  {figures}{'  best' * row['best']}")
        text = io.StringIO()
        table = csv.DictWriter(text, list({name: None for each in history for name in each}))
        table.writeheader()
        table.writerows(history)
        files.write_text(self.folder / "history.csv", text.getvalue())
        plot_curves(history, self.folder / "curves.png")
        try:
            self._log(row)
        except tf.errors.OpError as error:  # logs are not worth a run
            say(f"{self.folder / 'logs'}: TensorBoard's log was not written ({error.message})")

    def _log(self, row: dict[str, Any]) -> None:
        captions = []
        if time.monotonic() - self._sampled_at > SECONDS_BETWEEN_SAMPLES:
            captions, self._sampled_at = self.captioner.caption(self.samples), time.monotonic()
        writer = tf.summary.create_file_writer(str(self.folder / "logs"))
        with writer.as_default(step=row["step"]):
            for name, value in row.items():
                if isinstance(value, float):
                    tf.summary.scalar(name, value)
            for i, caption in enumerate(captions):
                tf.summary.text(f"caption/{i}", f"    {caption.text}")  # indented: not Markdown
                tf.summary.image(f"attention/{i}", attention_sheet(caption)[None])
        writer.close()
