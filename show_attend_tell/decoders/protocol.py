"""What a decoder must do, and the one loop that trains it.

Training, the searches and the exports know nothing else of one.

N counts captions or beams, T their steps, and L the grid's locations. D, A, M, H and V are the
widths of a feature, the attention network, a word, the decoder and the vocabulary.
"""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from ..layers.added_losses import added_meanwhile, total
from ..layers.attention import Attention
from ..layers.base import FixedLayers, Layer, Shape, given
from ..layers.ops import first_rows, like, shape_of, tensors_in, with_tensors
from ..layers.postponed import Notes
from .cells import one_dropout_mask
from .options import DecoderOptions
from .rows import Batch, Rows


class Step(NamedTuple):
    """What a decoder gives for one word. From `unroll`, each tensor starts with (N, T)."""

    output: Any  # what the word head reads: (N, any width), or a tuple of such
    alpha: tf.Tensor  # where it looked: (N, L), or (N, heads, L)
    beta: tf.Tensor | None = None  # how much it used what it saw: (N,), and 1 if left out
    seen: tf.Tensor | None = None  # what it saw: (N, D), and Σᵢ αᵢaᵢ if left out


def completed(step: Step) -> Step:
    """With an axis for α's heads, and with a β."""
    alpha = step.alpha[:, None] if step.alpha.shape.rank == 2 else step.alpha
    beta = tf.ones_like(alpha[:, 0, 0]) if step.beta is None else tf.reshape(step.beta, [-1])
    return step._replace(alpha=alpha, beta=beta)


class Decoder(FixedLayers, Layer):
    """Turns a grid and the words so far into what predicts the next word.

    The model normalises the grid, embeds each word, and turns a step's output into logits. It
    gives the decoder its `options` before it calls `build`.

    >>> class Glance(Decoder):  # each word says where to look next, and nothing is remembered
    ...     def build(self, features_shape, word_shape):
    ...         self.query = keras.layers.Dense(features_shape[-1])
    ...
    ...     def start(self, features, training=False):  # (N, L, D)
    ...         return features, ()
    ...
    ...     def step(self, features, x, state, training=False):  # x is (N, M)
    ...         alpha = tf.nn.softmax(tf.einsum("nld,nd->nl", features, self.query(x)))
    ...         return Step(tf.einsum("nl,nld->nd", alpha, features), alpha), state
    >>> from show_attend_tell import CaptionGenerator
    >>> model = CaptionGenerator(20, (196, 8), dim_embed=8, decoder=Glance())
    >>> model.generate(tf.ones((2, 196, 8)), max_length=5).alphas.shape
    TensorShape([2, 5, 196])
    """

    Options: type[DecoderOptions] = DecoderOptions  # the model refuses other decoders' options
    options: Any  # the model sets these three
    step_dtypes: list[str]
    adds_losses = True
    kind: Any = Attention  # says whether the penalty applies, and what is drawn at random

    def build(self, features_shape: Shape, word_shape: Shape) -> None:
        """Make the layers. The shapes are (N, L, D) and (N, M)."""

    def start(self, features: tf.Tensor, training: bool = False) -> tuple[Any, Any]:
        """What is computed once a photo, and the first state: any nests with the batch first.

        Add an argument `mask` to take sets of uneven size. It is (N, L), and true where real.
        """
        raise NotImplementedError

    def step(self, photo: Any, x: tf.Tensor, state: Any, training: bool = False) -> tuple:
        """From the last word's embedding, (N, M), to a `Step` and a state of the same shapes."""
        raise NotImplementedError

    def unroll(
        self,
        photo: Any,
        x: tf.Tensor,
        state: Any,
        training: bool = False,
        batch: Batch | None = None,
    ) -> Step:
        """`for t in range(T): step, state = self.step(photo, x[:, t], state)`, with steps stacked.

        Outside a graph it is that very Python loop, so you can print or set a breakpoint in a step.
        x is (N, T, M). An override may end at `training`. Only the model gives a `batch`.
        """
        rows, length, _ = shape_of(x)
        batch = batch or Batch(*[tf.ones([rows, 1, length], tf.int32)] * 2)
        words = tf.TensorArray(x.dtype, length).unstack(tf.transpose(x, [1, 0, 2]))
        notes = self.postponed(photo, batch) if batch.shrinks else []
        # A photo that shrinks is handed on from step to step, so that its gradient shrinks too.
        carried = photo if batch.shrinks else None, state
        last: dict[str, Any] = {}

        def body(t: tf.Tensor, tensors: list, added: tf.Tensor, stacks: list) -> tuple:
            inputs = *with_tensors(carried, tensors), words.read(t)
            left, state, word = first_rows(inputs, batch.counts[t]) if batch.shrinks else inputs
            photo_now, draw = left if batch.shrinks else photo, given(draw=batch.draw_at(t))
            for each in notes:
                each.open(t)
            with added_meanwhile(self) as losses:
                step, new = self.step(photo_now, word, state, training, **draw)
            last.update(step=step, losses=losses)
            stacks = [s.write(t, y) for s, y in zip(stacks, tensors_in(step), strict=True)]
            added += tf.where(batch.counts[t] > 0, total(losses), 0.0)
            return t + 1, tensors_in((left, like(state, new))), added, stacks

        stacks = [
            tf.TensorArray(dtype, length, infer_shape=not batch.shrinks)
            for dtype in self.step_dtypes
        ]
        first, scalar = tensors_in(carried), tf.TensorShape([])
        shapes = [tf.TensorShape([None, *y.shape[1:]]) if batch.shrinks else y.shape for y in first]
        with one_dropout_mask(self, rows, training):
            *_, added, stacks = tf.while_loop(
                lambda t, *_: t < length,
                body,
                (0, first, 0.0, stacks),
                (scalar, shapes, scalar, [None] * len(stacks)),
                maximum_iterations=length,
            )
        if last["losses"]:  # what layers add at every step counts as its mean over the steps
            steps = tf.math.count_nonzero(batch.counts, dtype="float32")
            self.add_loss(tf.math.divide_no_nan(added, steps))
        return with_tensors(last["step"], map(batch.joined, stacks, tensors_in(last["step"])))

    def for_rows(self, photo: Any, rows: Rows) -> Any:
        """What `step` gets as `photo`, when each photo has several captions or beams."""
        return rows.of_photos(photo)

    def postponed(self, photo: Any, batch: Batch) -> list[Notes]:
        """The gradients that can wait until after the loop. See `layers/postponed.py`."""
        return []

    def word_head(self, vocab_size: int, last: keras.Layer | None) -> keras.Layer:
        """The layer from a step's output to logits. `last` is the one that the user chose."""
        return last or keras.layers.Dense(vocab_size, name="logits", dtype=self.dtype_policy)

    def get_build_config(self) -> None:
        """Only a model can build it, since it needs the model's options."""
