"""What an export is made of."""

import shutil
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf

from ..encoders import Encoder
from ..encoders.licences import write_licence
from ..naming import lexicon
from ..search.confidence import confidence


class Parts(NamedTuple):
    encoder: Encoder
    writer: Any  # `Captioner.writer()`
    search: dict[str, Any]  # the arguments of its `write`
    names_things: bool

    def outputs(self, grids: tf.Tensor) -> dict[str, tf.Tensor]:
        """What is said of each photo."""
        out, naming = self.writer.write(grids, **self.search)
        named = naming._asdict() | {"agreement": naming.agreement[:, 0]}
        return (named if self.names_things else {}) | {
            "tokens": out.tokens,
            "score": out.scores,
            "confidence": confidence(out.tokens, out.log_probs),
            "alphas": tf.reshape(out.alphas, [-1, out.tokens.shape[1], *self.encoder.grid_shape]),
            "betas": out.betas,
        }

    def write_notices(self, folder: Path) -> None:
        write_licence(self.encoder.full_name, folder)
        if self.names_things:
            shutil.copyfile(lexicon.FOLDER / "NOTICE.txt", folder / "LEXICON_NOTICE.txt")
