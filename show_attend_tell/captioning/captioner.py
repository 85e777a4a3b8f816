"""An encoder, a model and a vocabulary, as one thing that is saved, loaded and used."""

import copy
import dataclasses
import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from PIL import Image

from ..datasets.photos.preview import preview
from ..datasets.photos.read_ahead import one_ahead, read_in_batches
from ..datasets.photos.reading import Photo, photo_name, read_upright
from ..datasets.text.vocabulary import Vocabulary
from ..encoders.encoder import BATCH_SIZE, Encoder, where_readable
from ..model.generation import Generated
from ..model.generator import CaptionGenerator
from ..naming import own_names
from ..naming.lexicon import Lexicon
from ..naming.vocabulary import split_names
from ..naming.writer import NamingWriter
from ..outputs.folders import EXPORTS, SAVED, check_output_folder
from ..search.confidence import confidence
from ..search.options import BeamOptions, Decoding, Steering
from ..search.rules import Rules
from ..serving import litert, saved_model
from ..serving.parts import Parts
from ..support.errors import InputError
from ..support.files import PathLike
from . import run_folder, steering, storage
from .caption import Caption
from .writer import PlainWriter

FORMATS = {"savedmodel": saved_model.export, "litert": litert.export}


class _Seen(NamedTuple):
    """A photo that could be read."""

    values: Any  # its resized pixels, and then its grid
    fields: dict[str, Any]  # what its `Caption` keeps of it


class Captioner:
    """Captions photos.

        captioner = Captioner.load()
        [caption] = captioner.caption(["dog.jpg"])
        caption.plot("dog-attention.png")

    Args:
        encoder: the one whose grids the model was trained on.
        model: the decoder.
        vocabulary: the one that the model was trained with.
        max_length: the most tokens that a caption may have, `<END>` included.
        length_penalty: beams are ranked by log-probability / length ** this.
        no_repeat_ngram: no run of this many words occurs twice in a caption; 0 allows any.
        naming: whether to name things that the vocabulary lacks. It needs SigLIP 2 in the encoder.
    """

    def __init__(
        self,
        encoder: Encoder,
        model: CaptionGenerator,
        vocabulary: Vocabulary,
        *,
        max_length: int = 20,
        length_penalty: float = 0.0,
        no_repeat_ngram: int = 0,
        naming: bool | Lexicon | None = None,
    ) -> None:
        if model.vocab_size != len(vocabulary) or model.unknown_id != vocabulary.unknown_id:
            raise InputError(
                f"the model has {model.vocab_size} words and unknown_id={model.unknown_id}, but "
                f"the vocabulary has {len(vocabulary)} and unknown_id={vocabulary.unknown_id}"
            )
        if not tf.TensorShape(model.dim_feature).is_compatible_with(encoder.dim_feature):
            raise InputError(
                f"the model takes grids of {model.dim_feature}, but {encoder.full_name} gives "
                f"{encoder.dim_feature}"
            )
        if model.attention_blur and len(set(encoder.grid_shape)) > 1:
            raise InputError(f"attention_blur needs a square grid, not {encoder.grid_shape}")
        rows, columns = encoder.grid_shape
        if model.attention == "local" and rows not in (1, columns):
            raise InputError(f"local attention needs a square grid or a row, not {rows}×{columns}")
        self.encoder = encoder
        self.model = model
        self.vocabulary = vocabulary
        self.max_length = max_length
        self.length_penalty = length_penalty
        self.no_repeat_ngram = no_repeat_ngram
        self._decoding()  # refuses values that are out of range
        self.naming = Lexicon.read() if naming is True else naming or None
        self.trained_on: dict[str, Any] = {}  # for the model card
        self._made: tuple = None, None
        self.writer()  # refuses a model that cannot name

    def caption(
        self, photos: Iterable[Photo], beam_size: int | None = None, **options: Any
    ) -> list[Caption]:
        """A caption for each photo: a path, bytes, a PIL image or an array.

        `options` are those of `Steering` and `Decoding` in `search/options.py`, such as
        `prefix="there is"`, `banned=["man"]`, `required=["white"]`, `no_repeat_ngram=2` or
        `num_samples=5`. The beam is 3 wide, or 6 with naming. An unreadable photo raises
        InputError.
        """
        return [_raised(result) for result in self.caption_each(photos, beam_size, **options)]

    def caption_each(
        self, photos: Iterable[Photo], beam_size: int | None = None, **options: Any
    ) -> Iterator[Caption | InputError]:
        """Like `caption`, but it yields as it goes, and yields the error of an unreadable photo."""
        write = functools.partial(self._captions, self.search_options(beam_size, **options))
        for batch in self._see(photos):
            yield from where_readable(write, batch)

    def explain(self, photo: Photo, text: str) -> Caption:
        """Where the model looks while it reads your sentence, and how likely it finds it.

        The score is the sentence's log-probability. Words outside the vocabulary and the lexicon
        count as `<UNK>`, and are listed in `unknown_words`.
        """
        return _raised(*self.explain_each([photo], text))

    def explain_each(self, photos: Iterable[Photo], text: str) -> Iterator[Caption | InputError]:
        """`explain` for each photo, or the error of an unreadable one."""
        writer = self.writer()
        words, ids = writer.vocabulary.tokenize(text), tf.constant([writer.vocabulary.encode(text)])
        unknown = tuple(dict.fromkeys(word for word in words if word not in writer.vocabulary))

        def explained(photo: _Seen) -> Caption:
            steps, naming = _row(writer.read(tf.constant(photo.values[None]), ids), 0)
            fields = photo.fields | {"tags": self._tags(naming), "unknown_words": unknown}
            numbers = steps[0].sum(), confidence(ids[0, 1:], steps[0]), naming.agreement[0]
            return self._caption(words, *steps, *numbers, **fields)

        for batch in self._see(photos):
            yield from where_readable(lambda seen: map(explained, seen), batch)

    def with_names(self, names: Iterable[str]) -> "Captioner":
        """A captioner with the same weights that also knows these names, such as ["kea", "tui"]."""
        names, other = own_names.checked(names), copy.copy(self)
        if self.naming is None:
            raise InputError('this model takes no names: use the default one, "named"')
        other.naming = own_names.with_names(self.naming, names)
        return other

    def app(self, **options: Any) -> Any:
        """Open a page to drop photos on. It needs the `app` extra. See docs/captioning.md."""
        from ..app import launch  # Gradio is optional, and slow to import

        return launch(self, **options)

    def writer(self) -> Any:
        """What turns grids into tokens. It is made anew if a part has been swapped."""
        parts: tuple = self.model, self.vocabulary, self.encoder, self.naming
        if self._made[0] != parts:
            self._made = parts, NamingWriter(*parts) if self.naming else PlainWriter(*parts[:2])
        return self._made[1]

    def write(
        self, grids: Any, beam_size: int | None = None, **options: Any
    ) -> tuple[Generated, Any]:
        """The writer's `write`, with `caption`'s options."""
        options, writer = self.search_options(beam_size, **options), self.writer()
        out, naming = writer.write(grids, **options)
        if tf.executing_eagerly() and not np.isfinite(out.scores).all():
            raise steering.impossible(options["rules"], writer.vocabulary, options["max_length"])
        return out, naming

    def search_options(
        self, beam_size: int | None = None, rules: Rules | None = None, **options: Any
    ) -> dict[str, Any]:
        """`caption`'s options, checked, as the model's `generate` takes them."""
        words = Steering(**{k: options.pop(k) for k in Steering.declared() if k in options})
        size = self.writer().beam_size if beam_size is None else beam_size
        options = {"beam_size": size, **self._decoding(), **options}
        decoding, vocabulary = Decoding.of(options), self.writer().vocabulary
        return options | {"rules": rules or steering.rules_of(words, vocabulary, decoding)}

    def export(
        self,
        folder: PathLike,
        beam_size: int | None = None,
        *,
        format: str = "savedmodel",
        **options: Any,
    ) -> Path:
        """Write a model that runs without this package. See docs/serving.md.

        A SavedModel for TF Serving goes into `folder`/1, and the next into `folder`/2. Its
        `options` are `caption`'s, and `max_pixels`. "litert" writes `.tflite` files into `folder`,
        which with `quantize=True` are about half the size.
        """
        if format not in FORMATS:
            raise InputError(f"format is {format!r}, and must be one of {', '.join(FORMATS)}")
        own = {name: options.pop(name) for name in ("max_pixels", "quantize") if name in options}
        is_greedy = format == "litert" and beam_size is None
        search = self.search_options(1 if is_greedy else beam_size, **options)
        check_output_folder(Path(folder), EXPORTS[format])
        parts = Parts(self.encoder, self.writer(), search, names_things=bool(self.naming))
        return FORMATS[format](parts, Path(folder), **own)

    def save(
        self,
        folder: PathLike,
        *,
        half_precision: bool = False,
        self_contained: bool = False,
        data: str | None = None,
        scores: Mapping[str, float] | None = None,
    ) -> None:
        """Write a run folder. It names a published encoder, or with `self_contained` holds it.

        Its model card tells of `data`, which is what it was trained on, and of its val `scores`.
        """
        if data:
            self.trained_on = {
                "data": data,
                "scores": {k: float(x) for k, x in (scores or {}).items()},
            }
        check_output_folder(Path(folder), EXPORTS["run"] if self_contained else SAVED)
        rest = {
            "decoding": self._decoding(),
            "vocabulary": self.vocabulary.words,
            "trained_on": self.trained_on,
        }
        rest |= {"naming": own_names.to_json(self.naming)} if self.naming else {}
        storage.save(Path(folder), self.encoder, self.model, rest, half_precision, self_contained)

    @classmethod
    def load(
        cls,
        run: PathLike | None = None,
        *,
        encoder_weights: PathLike | None = None,
        int8: bool = False,
        names: Iterable[str] | None = None,
        naming: bool | None = None,
    ) -> "Captioner":
        """A run folder's model, "hf://owner/name", or "named" (the default), "coco" or "flickr8k".

        `encoder_weights` is a local copy of those. With `int8`, photos are encoded faster on a CPU,
        which changes a few captions. `names` are more things for it to name, as in `with_names`.
        With `naming=False`, the decoder writes alone, in its own words.
        """
        folder = run_folder.locate(run)
        manifest = run_folder.read_manifest(folder)
        encoder, model = storage.load(folder, manifest, encoder_weights)
        encoder = encoder.in_int8() if int8 else encoder
        with storage.blamed_on(folder):
            is_saved = "naming" in manifest and naming is not False
            lexicon = own_names.from_json(manifest["naming"]) if is_saved else naming
            rest = manifest["decoding"] | {"naming": lexicon}
            captioner = cls(encoder, model, Vocabulary(manifest["vocabulary"]), **rest)
        captioner.trained_on = manifest.get("trained_on", {})
        return captioner if names is None else captioner.with_names(names)

    def _decoding(self) -> dict[str, Any]:
        names = "max_length", "length_penalty", "no_repeat_ngram"
        checked = BeamOptions(**{name: getattr(self, name) for name in names})
        return {name: getattr(checked, name) for name in names}

    def _see(self, photos: Iterable[Photo]) -> Iterator[list]:
        """Batches of photos with their grids, or of InputErrors.

        While the caller works on one batch, the next is encoded and the one after it is read.
        """
        encoder = self.encoder

        def read(photo: Photo) -> _Seen:
            # In int8, decoding a large JPEG whole would take longer than encoding it.
            image, size = read_upright(photo, 2 * encoder.image_size if encoder.int8 else None)
            fields = {"image": photo_name(photo), "preview": preview(image), "size": size}
            return _Seen(encoder.resize(np.asarray(image)), fields)

        def encode(seen: list[_Seen]) -> Iterable[_Seen]:
            pixels, fields = zip(*seen, strict=True)
            return map(_Seen, encoder.encode_batch(pixels), fields)

        batches = read_in_batches(read, _several(photos), BATCH_SIZE)
        return one_ahead(functools.partial(where_readable, encode), batches)

    def _captions(self, options: dict[str, Any], photos: list[_Seen]) -> Iterator[Caption]:
        out, all_naming = self.write(np.stack([photo.values for photo in photos]), **options)
        confidences = confidence(out.beams.tokens, out.beams.log_probs)
        for n, photo in enumerate(photos):
            beams, sure, naming = _row((out.beams, confidences, all_naming), n)
            said = beams.tokens, beams.log_probs, *beams.trace, beams.scores, sure, naming.agreement
            decode, tags = self.writer().vocabulary.decode, self._tags(naming)
            best, *others = (
                self._caption(decode(ids), *numbers, tags=list(tags), **photo.fields)
                for (ids, *numbers), score in zip(
                    zip(*said, strict=True), beams.scores, strict=True
                )
                if np.isfinite(score)
            )
            yield dataclasses.replace(best, alternatives=tuple(others))

    def _tags(self, naming: Any) -> list[tuple[str, float]]:
        names = self.writer().vocabulary.decode(naming.tags)  # it leaves <NULL> out
        return list(zip(names, naming.tag_probabilities.tolist(), strict=False))

    def _caption(self, tokens: list[str], *numbers: Any, **fields: Any) -> Caption:
        """A token may be a name of several words, which then share its numbers."""
        log_probs, alphas, betas, score, sure, agreement = numbers
        words, steps = split_names(tokens)
        return Caption(
            words=words,
            score=float(score),
            head_alphas=alphas.reshape(*alphas.shape[:2], *self.encoder.grid_shape)[steps],
            betas=betas[steps],
            probabilities=np.exp(log_probs[steps]),
            log_probability=float(log_probs.sum()),
            confidence=float(sure),
            joined=self.vocabulary.join(words),
            agreement=float(agreement),
            **fields,
        )


def _row(tensors: Any, n: int) -> Any:
    return tf.nest.map_structure(lambda x: np.asarray(x)[n], tensors)


def _raised(result: Caption | InputError) -> Caption:
    if isinstance(result, InputError):
        raise result
    return result


def _several(photos: Any) -> Iterable[Photo]:
    """One photo on its own is taken as a list of one, and not iterated."""
    single = isinstance(photos, (str, bytes, os.PathLike, Image.Image))
    rank = len(getattr(photos, "shape", ()))
    return [photos] if single or rank == 2 or (rank == 3 and photos.shape[-1] <= 4) else photos
