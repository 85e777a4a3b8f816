"""Each decoder's options. Nothing here needs TensorFlow."""

import dataclasses
from typing import Any

from ..support.options import RATE, SHARE, WEIGHT, Options, Range, option

WIDTH = Range(1, 65_536)
FEW = Range(1, 1024)
HARD_MODES = ("argmax", "sample", "expectation")


@dataclasses.dataclass(frozen=True)
class DecoderOptions(Options):
    """What every decoder is told, your own too."""

    dim_hidden: int = option(1024, "H, the decoder's width; a `cell` brings its own", WIDTH)


@dataclasses.dataclass(frozen=True)
class AttentionOptions(DecoderOptions):
    """What the four stock decoders share."""

    dropout: float = option(0.5, "the rate in the output layer", RATE)
    dim_attention: int | None = option(None, "A, the attention network's width; D if none", WIDTH)
    attention_channels: int | None = option(
        None, "the attention scores read only this many of the grid's last channels", WIDTH
    )
    attention_blur: float | None = option(
        None, "the scores see a square grid through a Gaussian of this many cells", Range(0.1, 100)
    )


@dataclasses.dataclass(frozen=True)
class Heads(Options):
    num_heads: int = option(4, "of multi-head attention, the transformer, set blocks and PMA", FEW)


@dataclasses.dataclass(frozen=True)
class TransformerOptions(Heads, AttentionOptions):
    num_blocks: int = option(2, "the transformer's blocks", Range(1, 64))
    block_dropout: float = option(0.1, "the rate inside those blocks", RATE)
    window: int = option(32, "how many of the last words the transformer reads", FEW)


@dataclasses.dataclass(frozen=True)
class PaperOptions(Heads, AttentionOptions):
    prev2out: bool = option(True, "the last word feeds the output layer")
    ctx2out: bool = option(True, "the context feeds the output layer")
    selector: bool | Any = option(True, "the gate β scales the context", takes_object=True)
    attention: str | Any = option(
        "soft",
        "the kind of attention",
        ("soft", "hard", "local", "multi-head", "none"),
        takes_object=True,
    )
    attention_radius: float = option(6.0, "of local attention's window, in cells", Range(0.1, 1000))
    cell: Any | None = option(None, "a Keras RNN cell in place of the LSTM", takes_object=True)
    initial_pool: str = option("mean", "what the first state is made from", ("mean", "pma"))

    num_samples: int = option(1, "hard attention's paths for each caption", FEW)
    lambda_r: float = option(6.4, "the weight of hard attention's REINFORCE term", WEIGHT)
    lambda_e: float = option(0.128, "the weight of hard attention's entropy term", WEIGHT)
    sample_probability: float = option(
        0.5, "the chance that a path is sampled, and not replaced by α", SHARE
    )
    reward: str = option(
        "word", "a path's log-likelihood: its mean for a word, or its sum", ("word", "caption")
    )
    hard_mode: str = option("argmax", "how hard attention looks outside training", HARD_MODES)
