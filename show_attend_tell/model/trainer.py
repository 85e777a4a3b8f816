"""The training step that `model.fit` and the custom loop share."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import tensorflow as tf

from ..datasets.text.tokens import NULL
from ..decoders.grid import Features, split_mask
from ..layers.base import is_stock, layers_inside
from ..layers.ops import sum_over_replicas
from ..support.errors import InputError
from . import loops
from .losses import Terms
from .teacher_forcing import by_photo


def share_of_batch(num_captions: tf.Tensor) -> tf.Tensor:
    """This replica's weight in a mean over the global batch: 1 on a single device."""
    return tf.math.divide_no_nan(num_captions, sum_over_replicas(num_captions))


def apply_gradients(
    optimizer: keras.Optimizer, gradients: Sequence[Any], variables: list, fused: bool
) -> None:
    """Update `variables`, to the same values however many replicas computed the gradients."""
    # The embedding's is sparse. A weight that goes unused, as c₀'s with a GRU, has none.
    pairs = zip(gradients, variables, strict=True)
    gradients = [tf.zeros_like(v) if g is None else tf.convert_to_tensor(g) for g, v in pairs]
    replicas = tf.distribute.get_strategy().num_replicas_in_sync
    if not optimizer.built:
        with tf.init_scope():
            optimizer.build(variables)
    if replicas > 1:
        # Keras clips each replica's gradient and then sums. Handed equal parts of a sum that is
        # already clipped, it finds nothing to clip, and its sum restores the whole.
        summed = _clip(optimizer, sum_over_replicas(gradients))
        optimizer.apply([g / replicas for g in summed], variables)
    elif fused and loops.fast and not (tf.executing_eagerly() or tf.distribute.has_strategy()):
        loops.fast.fused_update(optimizer, gradients, variables)
    else:
        optimizer.apply(gradients, variables)


def _clip(optimizer: keras.Optimizer, gradients: list[tf.Tensor]) -> list[tf.Tensor]:
    scale = optimizer.scale_loss(1.0)  # under mixed precision, the gradients are still scaled
    inner = getattr(optimizer, "inner_optimizer", optimizer)
    if inner.global_clipnorm:
        return tf.clip_by_global_norm(gradients, scale * inner.global_clipnorm)[0]
    if inner.clipnorm:
        return [tf.clip_by_norm(g, scale * inner.clipnorm) for g in gradients]
    if inner.clipvalue:
        limit = scale * inner.clipvalue
        return [tf.clip_by_value(g, -limit, limit) for g in gradients]
    return gradients


class CaptionTrainer(keras.Model):
    """Connects a model's `objective` to `fit` and `evaluate`, on (features, captions) batches.

    Metrics given to `compile` see the true words and their logits, without the padding.
    """

    part_names: tuple[str, ...] = ("cross_entropy", "penalty")

    def __init__(self, **kwargs: Any) -> None:
        # If Keras sees a strategy here, `fit` starts by averaging the replicas' first batches,
        # which fails when they differ in size. A new graph is outside any strategy's scope.
        with tf.Graph().as_default():
            super().__init__(**kwargs)
        self._strategy = tf.distribute.get_strategy() if tf.distribute.has_strategy() else None
        # XLA cannot compile a sum over replicas.
        self.supports_jit = self.distribute_strategy.num_replicas_in_sync == 1
        names = (*self.part_names, "word_accuracy")
        self.trackers = [keras.metrics.Mean(name=name, dtype="float32") for name in names]

    @property
    def distribute_strategy(self) -> tf.distribute.Strategy:
        return self._strategy or tf.distribute.get_strategy()

    def generator(self) -> Any:
        """The `CaptionGenerator` that it is, or that it trains."""
        return self

    def objective(
        self, features: Features, captions: tf.Tensor, training: bool, weights: Any = None
    ) -> Terms:
        raise NotImplementedError

    def descend(
        self,
        optimizer: keras.Optimizer,
        features: Features,
        captions: tf.Tensor,
        weights: Any = None,
    ) -> Terms:
        """One step of gradient descent on a batch."""
        with tf.GradientTape() as tape:
            terms = self.objective(features, captions, True, weights)
            loss = optimizer.scale_loss(terms.loss * share_of_batch(terms.num_captions))
        variables, fused = self.trainable_variables, self.generator().loops.may_fuse
        apply_gradients(optimizer, tape.gradient(loss, variables), variables, fused)
        return terms

    def before_first_step(
        self, features: Features, captions: tf.Tensor, xla: Any, training: bool
    ) -> None:
        """Say which loop runs. If that is the twin, hold it to the plain one on this batch."""
        model = self.generator()
        with model.loops.tracing(xla):
            model.loops.check(*split_mask(features, model.dim_feature), by_photo(captions))
            if training:
                model.loops.announce()

    @property
    def _xla(self) -> bool | None:
        return self.jit_compile or None

    def train_step(self, data: tuple) -> dict[str, tf.Tensor]:
        with self.generator().loops.tracing(self._xla):
            return self._report(self.descend(self.optimizer, *_unpacked(data)))

    def test_step(self, data: tuple) -> dict[str, tf.Tensor]:
        features, captions, weights = _unpacked(data)
        with self.generator().loops.tracing(self._xla):
            return self._report(self.objective(features, captions, False, weights))

    def _report(self, terms: Terms) -> dict[str, tf.Tensor]:
        metrics = {metric.name: metric for metric in self.metrics}
        values = {"loss": terms.loss, **terms.parts}
        for name in ("loss", *self.part_names):
            metrics[name].update_state(values[name], sample_weight=terms.num_captions)
        targets, logits = terms.words.targets, terms.words.logits
        real = targets != NULL
        correct = tf.argmax(logits, axis=-1, output_type=tf.int32) == targets
        metrics["word_accuracy"].update_state(
            tf.cast(correct, tf.float32), sample_weight=tf.cast(real, tf.float32)
        )
        weights = terms.weights
        weights = None if weights is None else tf.gather(weights, terms.words.places[:, 0])[real]
        return self.compute_metrics(None, targets[real], logits[real], weights)

    def compile(
        self, optimizer: Any = "rmsprop", loss: Any = None, *more: Any, **options: Any
    ) -> None:
        if loss is not None or options.get("loss_weights") is not None:
            raise InputError(
                "this model brings its own loss, so leave `loss` out. To change it, set alpha_c or "
                "label_smoothing, or override loss_of() or caption_loss()."
            )
        if not all(map(is_stock, layers_inside(self.generator().decoder))):
            options.setdefault("jit_compile", False)  # on a GPU Keras would try, and might fail
        super().compile(optimizer, None, *more, **options)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        config = config | {"loss": None, "loss_weights": None}  # earlier releases ignored them
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.optimizer is not None:
            self.optimizer.build(self.trainable_variables)

    def fit(self, *arguments: Any, **options: Any) -> keras.callbacks.History:
        if options.get("class_weight") is not None:
            raise InputError("a caption has no class: give sample_weight in place of class_weight")
        return super().fit(*arguments, **options)

    def make_train_function(self, force: bool = False) -> None:
        if self._strategy and not self.optimizer.built:
            with self._strategy.scope():
                self.optimizer.build(self.trainable_variables)
        self._watch("train_function", super().make_train_function, force)

    def make_test_function(self, force: bool = False) -> None:
        self._watch("test_function", super().make_test_function, force)

    def _watch(self, name: str, make: Callable, force: bool) -> None:
        """Make Keras's function `name` anew, and check it, whenever the model has been changed."""
        if getattr(self, name) and not force:
            return
        if self._strategy:  # a replica cannot make the variables that all share
            with self._strategy.scope():
                self.compute_metrics(None, tf.zeros([0], tf.int32), tf.zeros([0, self.vocab_size]))
        made: dict[tuple, Callable] = {}

        def run(batches: Iterator) -> Any:
            if (signature := self.generator().loops.signature()) not in made:
                first, batches = _peeked(batches, self.steps_per_execution)
                local = self.distribute_strategy.experimental_local_results(first)[0]
                self.before_first_step(*_unpacked(local)[:2], self._xla, name == "train_function")
                make(force=True)
                made.clear()
                made[signature] = getattr(self, name)
                setattr(self, name, run)
            return made[signature](batches)

        setattr(self, name, run)


def _peeked(batches: Iterator, count: int) -> tuple[Any, Iterator]:
    """The next batch, and the next `count` in a form that needs no tracing of its own."""
    taken = list(itertools.islice(batches, count))
    first = next(iter(taken))  # Keras takes a StopIteration for the end of the data
    if not isinstance(batches, tf.data.Iterator):
        return first, iter(taken)
    again = tf.data.Dataset.from_generator(lambda: taken, output_signature=batches.element_spec)
    return first, iter(again)


def _unpacked(data: Any) -> tuple[Features, tf.Tensor, tf.Tensor | None]:
    features, captions, weights = keras.utils.unpack_x_y_sample_weight(data)
    if captions is None:
        raise ValueError("a batch must be (features, captions), perhaps with sample weights")
    return features, captions, weights
