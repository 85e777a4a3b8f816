"""What `fit` and the custom loop need around a model's `descend`."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from ..datasets.text.tokens import NULL
from ..decoders.grid import Features
from ..layers.base import is_stock, layers_inside
from ..layers.ops import inside_xla, sum_over_replicas
from ..support.errors import InputError
from ..support.xla import xla_function, xla_is_welcome
from .losses import Terms


def update(optimizer: Any, gradients: Sequence[Any], variables: list, fuses: bool) -> None:
    """Apply the gradients, to the same effect however many replicas computed them."""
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
    elif fuses and not tf.distribute.has_strategy():
        # As one program it reads each weight once, and not once for each of a dozen operations.
        fused: Any = xla_function(lambda gradients: optimizer.apply(gradients, variables))
        fused.get_concrete_function(gradients)(gradients)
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
    """Connects `descend` and `caption_loss` to `fit` and `evaluate`, on (features, captions).

    Metrics given to `compile` see the true words and their logits, without the padding.
    """

    part_names: tuple[str, ...] = ("cross_entropy", "penalty")
    xla: bool | None = None  # `make_step` sets it for as long as it runs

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

    def fuses(self) -> bool:
        """Whether the graph that is being traced may hold small XLA programs."""
        return (
            self.xla is None and not (tf.executing_eagerly() or inside_xla()) and xla_is_welcome()
        )

    def signature(self) -> tuple:
        """Changes with any option or method that a traced graph would go on without."""
        model = self.generator()
        owners = model, model.decoder, *model.layers
        methods = (x for owner in owners for x in (vars(type(owner)) | vars(owner)).items())
        own = (x for name, x in methods if name == "call" or not hasattr(keras.Model, name))
        return model.settings, *(x.__code__ for x in own if inspect.isfunction(x))

    def logged(self, terms: Terms) -> tf.Tensor:
        """The loss. `caption_loss` returns that one number, so its parts wait here for the logs."""
        vars(self.generator())["_terms"] = terms
        return terms.loss

    def take_logged(self) -> Terms | None:
        return vars(self.generator()).pop("_terms", None)

    def train_step(self, data: tuple) -> dict[str, tf.Tensor]:
        return self.descend(self.optimizer, *self._unpacked(data), self._report)

    def test_step(self, data: tuple) -> dict[str, tf.Tensor]:
        return self.descend(None, *self._unpacked(data), self._report)

    def _unpacked(self, data: Any) -> tuple[Features, tf.Tensor, tf.Tensor | None]:
        features, captions, weights = keras.utils.unpack_x_y_sample_weight(data)
        if captions is None:
            raise ValueError("a batch must be (features, captions), perhaps with sample weights")
        parameters = inspect.signature(self.generator().caption_loss).parameters
        if weights is not None and "sample_weight" not in parameters:
            raise ValueError(
                "there are sample weights, and your caption_loss has no `sample_weight`"
            )
        return features, captions, weights

    def _report(self, terms: Terms) -> dict[str, tf.Tensor]:
        metrics, words = {metric.name: metric for metric in self.metrics}, terms.words
        for name, value in ({"loss": terms.loss} | terms.parts).items():
            if name in metrics:
                metrics[name].update_state(value, sample_weight=terms.num_captions)
        targets, real = words.targets, words.targets != NULL
        correct = tf.argmax(words.logits, axis=-1, output_type=tf.int32) == targets
        metrics["word_accuracy"].update_state(correct, sample_weight=real)
        weights = (
            None if terms.weights is None else tf.gather(terms.weights, words.places[:, 0])[real]
        )
        return self.compute_metrics(None, targets[real], words.logits[real], weights)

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
        config = config | {
            "loss": None,
            "loss_weights": None,
        }  # a file may hold one that did nothing
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.optimizer is not None:
            self.optimizer.build(self.trainable_variables)

    def fit(self, *arguments: Any, **options: Any) -> keras.callbacks.History:
        if options.get("class_weight") is not None:
            raise InputError("a caption has no class: give sample_weight in place of class_weight")
        return super().fit(*arguments, **options)

    # Keras traces each of its functions once. Here they are traced anew when the model changes.

    @property
    def train_function(self) -> Callable | None:
        if self._train_function and self._has_changed("_trained"):
            super().make_train_function(force=True)
        return self._train_function

    @train_function.setter
    def train_function(self, function: Callable | None) -> None:
        self._train_function = function

    def make_train_function(self, force: bool = False) -> None:
        self._make_shared_variables(self.optimizer)
        super().make_train_function(self._has_changed("_trained") or force)

    def make_test_function(self, force: bool = False) -> None:
        self._make_shared_variables(None)
        super().make_test_function(self._has_changed("_tested") or force)

    def _make_shared_variables(self, optimizer: keras.Optimizer | None) -> None:
        """A replica cannot make the variables that all share."""
        if self._strategy:
            with self._strategy.scope():
                self.compute_metrics(None, tf.zeros([0], tf.int32), tf.zeros([0, self.vocab_size]))
                if optimizer and not optimizer.built:
                    optimizer.build(self.trainable_variables)

    def _has_changed(self, since: str) -> bool:
        before = self.__dict__.get(since)
        now = self.__dict__[since] = self.signature()
        return now != before
