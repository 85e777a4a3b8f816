"""Show, Attend and Tell: caption a photo, and see where the model looked for each word."""

from typing import TYPE_CHECKING

from .support.lazy import lazy_names

__version__ = "0.3.0"

_PLAIN = {
    "Caption": "captioning.caption",
    "CaptionDataset": "datasets.dataset",
    "Example": "datasets.dataset",
    "InputError": "support.errors",
    "Vocabulary": "datasets.text.vocabulary",
    "load_dataset": "datasets.loading",
    "sample_photos": "datasets.photos.samples",
    "score": "metrics",
}
_WITH_TENSORFLOW = {
    "CaptionGenerator": "model.generator",
    "CaptionScores": "training.callbacks",
    "Captioner": "captioning.captioner",
    "Decoder": "decoders.protocol",
    "Encoder": "encoders",
    "Step": "decoders.protocol",
    "load_encoder": "encoders",
    "prepare": "encoders.features.preparation",
    "train": "training.run",
}
__getattr__ = lazy_names(__name__, _PLAIN, _WITH_TENSORFLOW)
__all__ = sorted(_PLAIN | _WITH_TENSORFLOW)

if TYPE_CHECKING:
    from .captioning.caption import Caption as Caption
    from .captioning.captioner import Captioner as Captioner
    from .datasets.dataset import CaptionDataset as CaptionDataset
    from .datasets.dataset import Example as Example
    from .datasets.loading import load_dataset as load_dataset
    from .datasets.photos.samples import sample_photos as sample_photos
    from .datasets.text.vocabulary import Vocabulary as Vocabulary
    from .decoders.protocol import Decoder as Decoder
    from .decoders.protocol import Step as Step
    from .encoders import Encoder as Encoder
    from .encoders import load_encoder as load_encoder
    from .encoders.features.preparation import prepare as prepare
    from .metrics import score as score
    from .model.generator import CaptionGenerator as CaptionGenerator
    from .support.errors import InputError as InputError
    from .training.callbacks import CaptionScores as CaptionScores
    from .training.run import train as train


def __dir__() -> list[str]:
    return __all__
