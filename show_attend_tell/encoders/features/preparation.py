"""From a data set to what `model.fit` takes."""

import dataclasses

import tensorflow as tf

from ...datasets.dataset import CaptionDataset
from ...datasets.text.vocabulary import Vocabulary
from ...support.errors import InputError
from ...support.progress import say
from .. import Encoder, load_encoder
from .inputs import CachedGrids, Inputs, ResizedPhotos
from .pipeline import Batches

# A few lost photos are normal in a scraped set. More than this is usually a wrong folder.
MAX_LOST_SHARE = 0.1
MAX_LOST_ANYWAY = 2


@dataclasses.dataclass(frozen=True, repr=False)
class PreparedData:
    """Batches of (features, captions), and what a `Captioner` will need beside the model."""

    train: tf.data.Dataset
    val: tf.data.Dataset | None
    vocabulary: Vocabulary
    encoder: Encoder
    val_inputs: Inputs | None

    @property
    def dim_feature(self) -> tuple[int, int]:
        return self.encoder.dim_feature


def prepare(
    data: CaptionDataset,
    encoder: str | Encoder | None = None,
    *,
    batch_size: int = 16,
    vocabulary: Vocabulary | None = None,
    min_count: int | None = None,
    flip: bool = False,
    seed: int = 0,
) -> PreparedData:
    """Encode the photos into the feature cache, build a vocabulary, and make the batches.

    Args:
        data: from `load_dataset`.
        encoder: by default "dinov2-small", or "pixels" for shapes.
        batch_size: photos a batch, each with up to five captions.
        vocabulary: a trained model's, to go on with it. Otherwise it is built from train.
        min_count: how often a word must occur to enter a new vocabulary.
        flip: whether half of the training photos are mirrored, at random.
        seed: fixes the order of the batches.
    """
    data, shapes = data.with_val(), data.format == "shapes"
    if not isinstance(encoder, Encoder):
        encoder = load_encoder(encoder or ("pixels" if shapes else "dinov2-small"))
    train, val = training_inputs(data, encoder, flip)
    vocabulary = vocabulary or Vocabulary.build(data.captions("train"), min_count)
    return PreparedData(
        Batches(train, vocabulary, batch_size, seed=seed, bucket=not shapes).dataset(),
        Batches(val, vocabulary, batch_size).dataset() if val else None,
        vocabulary,
        encoder,
        val,
    )


def training_inputs(
    data: CaptionDataset, encoder: Encoder, flip: bool, cached: bool = True
) -> tuple[Inputs, Inputs | None]:
    """The inputs of train, and of val if there is one."""
    refuse_if_many_are_lost(data, [])
    if leaks := data.in_two_splits():
        say(f"Warning: {len(leaks):,} photos are in two splits, such as {leaks[0]}")
    kind = CachedGrids if cached else ResizedPhotos
    train = kind(data["train"], encoder, flip)
    val = kind(data["val"], encoder) if data.splits.get("val") else None
    unreadable = train.unreadable + (val.unreadable if val else [])
    refuse_if_many_are_lost(data, unreadable)
    if not train.examples:
        raise InputError(f"no training photo can be read: {unreadable[0]}")
    if data.missing or unreadable:
        say(f"Going on without {len(data.missing)} missing and {len(unreadable)} unreadable photos")
    return train, val if val and val.examples else None


def refuse_if_many_are_lost(data: CaptionDataset, unreadable: list[str]) -> None:
    lost = [*data.missing, *unreadable]
    total = len(data.missing) + sum(map(len, data.splits.values()))
    if len(lost) > max(MAX_LOST_SHARE * total, MAX_LOST_ANYWAY):
        raise InputError(
            f"{len(lost):,} of {total:,} photos are missing or unreadable, which is too many to "
            f"train. The first is {lost[0]}. If the photos are elsewhere, give their folder as "
            "--images; `show-attend-tell inspect` lists the missing ones."
        )
