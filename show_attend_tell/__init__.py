"""Show, Attend and Tell: caption a photo, and see where the model looked for each word."""

import importlib
from typing import TYPE_CHECKING, Any

from .onednn import prefer_onednn

__version__ = "0.1.0"

# Names are imported on first use, so that `--help` and `inspect` never wait for TensorFlow.
_HOMES = {
    "Caption": "caption",
    "CaptionDataset": "data.dataset",
    "CaptionGenerator": "model",
    "CaptionScores": "training.callbacks",
    "Captioner": "captioner",
    "Example": "data.dataset",
    "InputError": "errors",
    "Vocabulary": "data.vocabulary",
    "load_dataset": "data.loading",
    "load_encoder": "encoders",
    "prepare": "data.preparation",
    "sample_photos": "samples",
    "score": "metrics",
    "train": "training.run",
}
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from .caption import Caption as Caption
    from .captioner import Captioner as Captioner
    from .data.dataset import CaptionDataset as CaptionDataset
    from .data.dataset import Example as Example
    from .data.loading import load_dataset as load_dataset
    from .data.preparation import prepare as prepare
    from .data.vocabulary import Vocabulary as Vocabulary
    from .encoders import load_encoder as load_encoder
    from .errors import InputError as InputError
    from .metrics import score as score
    from .model import CaptionGenerator as CaptionGenerator
    from .samples import sample_photos as sample_photos
    from .training.callbacks import CaptionScores as CaptionScores
    from .training.run import train as train


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in ("prepare", "train"):  # whoever calls these uses our encoders
        prefer_onednn()
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
