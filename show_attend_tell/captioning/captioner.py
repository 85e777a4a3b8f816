"""An encoder, a model and a vocabulary, as one thing that is saved, loaded and used."""

import copy
import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from PIL import Image

from ..datasets.photos.preview import preview
from ..datasets.photos.reading import Photo, Upright, photo_name
from ..datasets.text.vocabulary import Vocabulary
from ..encoders.encoder import Encoder
from ..encoders.plan import Plan
from ..model.generation import Generated
from ..model.generator import CaptionGenerator
from ..naming import own_names
from ..naming.lexicon import Lexicon
from ..naming.vocabulary import split_names
from ..naming.writer import Naming, NamingWriter, Writer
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

FORMATS = {"savedmodel": saved_model.export, "litert": litert.export}


class _Loaded(NamedTuple):
    name: str
    size: tuple[int, int]
    preview: bytes


class _Said(NamedTuple):
    """A caption's numbers, a row for each token."""

    log_probs: np.ndarray
    alphas: np.ndarray
    betas: np.ndarray
    score: float
    confidence: float
    agreement: float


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
                f"the model takes grids of {model.dim_feature}, but {encoder.name} gives "
                f"{encoder.dim_feature}"
            )
        if model.attention_blur and len(set(encoder.grid_shape)) > 1:
            raise InputError(f"attention_blur needs a square grid, not {encoder.grid_shape}")
        checked = BeamOptions(
            max_length=max_length, length_penalty=length_penalty, no_repeat_ngram=no_repeat_ngram
        )
        self.encoder = encoder
        self.model = model
        self.vocabulary = vocabulary
        self.max_length = checked.max_length
        self.length_penalty = checked.length_penalty
        self.no_repeat_ngram = checked.no_repeat_ngram
        self.naming = Lexicon.read() if naming is True else naming or None
        self.trained_on: dict[str, Any] = {}  # for the model card
        self._made: tuple[tuple, Writer] | None = None
        self.writer()  # refuses a model that cannot name

    def caption(self, photos: Iterable[Photo], beam_size: int = 3, **options: Any) -> list[Caption]:
        """A caption for each photo: a path, bytes, a PIL image or an array.

        `options` are those of `Steering` and `Decoding` in `search/options.py`, such as
        `prefix="there is"`, `banned=["man"]`, `required=["white"]`, `no_repeat_ngram=2` or
        `num_samples=5`. With `fastest=True`, many photos are encoded in 8 bits on a CPU, which
        changes a few captions. An unreadable photo raises InputError.
        """
        captions = []
        for result in self.caption_each(photos, beam_size, **options):
            if isinstance(result, InputError):
                raise result
            captions.append(result)
        return captions

    def caption_each(
        self, photos: Iterable[Photo], beam_size: int = 3, *, fastest: bool = False, **options: Any
    ) -> Iterator[Caption | InputError]:
        """Like `caption`, but it yields as it goes, and yields the error of an unreadable photo."""
        photos, options = _as_list(photos), self.search_options(beam_size, **options)
        for batch, grids in self.plan(len(photos), fastest).batches(photos, _kept):
            loaded = [photo for photo in batch if isinstance(photo, _Loaded)]
            captions: Iterator[Caption] = iter(())
            if loaded:
                captions = self._captions(*self.write(grids, **options), loaded)
            yield from (next(captions) if isinstance(x, _Loaded) else x for x in batch)

    def explain(self, photo: Photo, text: str) -> Caption:
        """Where the model looks while it reads your sentence, and how likely it finds it.

        The score is the sentence's log-probability. Words outside the vocabulary and the lexicon
        count as `<UNK>`, and are listed in `unknown_words`.
        """
        [([loaded], grids)] = self.plan(1).batches([photo], _kept)
        if isinstance(loaded, InputError):
            raise loaded
        vocabulary = self.writer().vocabulary
        words, ids = vocabulary.tokenize(text), tf.constant([vocabulary.encode(text)])
        steps, naming = self.writer().read(tf.constant(grids), ids)
        log_probs, alphas, betas = (x.numpy()[0] for x in steps)
        trust = confidence(ids[0, 1:], log_probs), naming.agreement[0, 0]
        said = _Said(log_probs, alphas, betas, log_probs.sum(), *trust)
        unknown = tuple(dict.fromkeys(word for word in words if word not in vocabulary))
        caption = self._caption(words, said, loaded, self._tags(naming, 0))
        return dataclasses.replace(caption, unknown_words=unknown)

    def explain_each(self, photos: Iterable[Photo], text: str) -> Iterator[Caption | InputError]:
        """`explain` for each photo, or the error of an unreadable one."""
        for photo in _as_list(photos):
            try:
                yield self.explain(photo, text)
            except InputError as error:
                yield error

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

    def plan(self, count: int, fastest: bool = False) -> Plan:
        return self.encoder.plan(count, exact=not (fastest or self.encoder.int8))

    def writer(self) -> Writer:
        """What turns grids into tokens. It is made anew if a part has been swapped."""
        parts = self.model, self.vocabulary, self.encoder, self.naming
        if not self._made or self._made[0] != parts:
            self._made = parts, NamingWriter(*parts) if self.naming else Writer(*parts[:2])  # type: ignore[arg-type]
        return self._made[1]

    def write(self, grids: Any, beam_size: int = 3, **options: Any) -> tuple[Generated, Naming]:
        """The writer's `write`, with `caption`'s options."""
        options, writer = self.search_options(beam_size, **options), self.writer()
        out, naming = writer.write(grids, **options)
        if tf.executing_eagerly() and not np.isfinite(out.scores).all():
            raise steering.impossible(options["rules"], writer.vocabulary, options["max_length"])
        return out, naming

    def generate(self, grids: tf.Tensor, beam_size: int = 3, **options: Any) -> Generated:
        return self.write(grids, beam_size, **options)[0]

    def search_options(
        self, beam_size: int = 3, rules: Rules | None = None, **options: Any
    ) -> dict[str, Any]:
        """`caption`'s options, checked, as the model's `generate` takes them."""
        words = Steering(**{k: options.pop(k) for k in Steering.declared() if k in options})
        options = {"beam_size": beam_size, **self._decoding(), **options}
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
        default = 1 if format == "litert" else 3
        search = self.search_options(default if beam_size is None else beam_size, **options)
        check_output_folder(Path(folder), EXPORTS[format])
        return FORMATS[format](Parts(self.encoder, self.writer(), search), Path(folder), **own)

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
        rest = {"decoding": self._decoding(), "vocabulary": self.vocabulary.words}
        rest |= {"trained_on": self.trained_on}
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
        """A run folder's model, or a bundled one: "named" (the default), "coco" or "flickr8k".

        `encoder_weights` is a local copy of those. With `int8`, photos are encoded faster on a CPU.
        `names` are more things for it to name, as in `with_names`. With `naming=False`, the decoder
        writes alone, in its own words.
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
        return {name: getattr(self, name) for name in names}

    def _captions(self, out: Generated, naming: Naming, photos: list[_Loaded]) -> Iterator[Caption]:
        beams, naming = tf.nest.map_structure(np.asarray, (out.beams, naming))
        trust = confidence(beams.tokens, beams.log_probs).numpy(), naming.agreement
        decode = self.writer().vocabulary.decode
        for n, photo in enumerate(photos):
            tags = self._tags(naming, n)
            numbers = (x[n] for x in (beams.log_probs, *beams.trace, beams.scores, *trust))
            best, *others = (
                self._caption(decode(ids), said, photo, list(tags))
                for ids, said in zip(beams.tokens[n], map(_Said, *numbers), strict=True)
                if np.isfinite(said.score)
            )
            yield dataclasses.replace(best, alternatives=tuple(others))

    def _tags(self, naming: Naming, n: int) -> list[tuple[str, float]]:
        names = self.writer().vocabulary.decode(naming.tags[n])
        return list(zip(names, map(float, naming.tag_probabilities[n]), strict=False))

    def _caption(self, tokens: list[str], said: _Said, photo: _Loaded, tags: list) -> Caption:
        (words, steps), heads = split_names(tokens), said.alphas.shape[1]
        return Caption(
            words=words,
            score=float(said.score),
            head_alphas=said.alphas[steps].reshape(len(words), heads, *self.encoder.grid_shape),
            betas=said.betas[steps],
            probabilities=np.exp(said.log_probs[steps]),
            image=photo.name,
            preview=photo.preview,
            log_probability=float(said.log_probs.sum()),
            confidence=float(said.confidence),
            size=photo.size,
            joined=self.vocabulary.join(words),
            tags=tags,
            agreement=float(said.agreement),
        )


def _kept(photo: Photo, upright: Upright) -> _Loaded:
    return _Loaded(photo_name(photo), upright.size, preview(upright.pixels))


def _as_list(photos: Any) -> list[Photo]:
    """One photo on its own is taken as a list of one, and not iterated."""
    single = isinstance(photos, (str, bytes, os.PathLike, Image.Image))
    rank = len(getattr(photos, "shape", ()))
    return (
        [photos] if single or rank == 2 or (rank == 3 and photos.shape[-1] <= 4) else list(photos)
    )
