"""Layers and losses as a student would write them."""

import keras
import tensorflow as tf

from show_attend_tell import CaptionGenerator, layers

register = keras.saving.register_keras_serializable(package="student")


@register
class Squashed(keras.layers.Layer):
    """Its context is not linear in the features."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.query = None

    def build(self, features_shape, features_proj_shape, h_shape):
        self.query = keras.layers.Dense(features_proj_shape[-1], dtype=self.dtype_policy)
        self.query.build(h_shape)

    def call(self, features, features_proj, h):
        assert [x.shape.rank for x in (features, features_proj, h)] == [3, 3, 2]
        alpha = tf.nn.softmax(tf.einsum("nla,na->nl", features_proj, self.query(h)))
        return tf.tanh(tf.einsum("nl,nld->nd", alpha, features**2)), alpha


@register
class Reweighted(layers.AttentionLayer):
    """It uses each input in a way that the stock layer does not."""

    def call(self, features, features_proj, h):
        context, alpha = super().call(tf.sin(features), features_proj * features[..., :1], h * h)
        return context * tf.reduce_mean(features_proj, [1, 2])[:, None] + context, alpha


@register
class Covering(keras.layers.Layer):
    def __init__(self, width=5, decay=0.0, **kwargs):
        super().__init__(**kwargs)
        self.width, self.decay = width, decay
        options = {"dtype": self.dtype_policy, "kernel_regularizer": keras.regularizers.L2(decay)}
        self.mix = [keras.layers.Dense(width, **options) for _ in range(3)]
        self.score = keras.layers.Dense(1, use_bias=False, **options)

    def build(self, features_shape, features_proj_shape, h_shape):
        for layer, shape in zip(self.mix, (features_proj_shape, h_shape, (None, 1)), strict=True):
            layer.build(shape)
        self.score.build((None, self.width))

    def call(self, features, features_proj, h, coverage):
        inputs = features_proj, h[:, None], coverage[..., None]
        hidden = sum(layer(x) for layer, x in zip(self.mix, inputs, strict=True))
        alpha = tf.nn.softmax(self.score(tf.tanh(hidden))[..., 0])
        return tf.einsum("nl,nld->nd", alpha, features), alpha

    def get_config(self):
        return super().get_config() | {"width": self.width, "decay": self.decay}


@register
class Peeking(layers.Selector):
    def call(self, context, h):
        gated, beta = super().call(context, h)
        return tf.tanh(gated) * (1 + h[:, :1]), beta


@register
class Taxed(layers.Selector):
    """It adds a loss at every step."""

    def call(self, context, h):
        self.add_loss(3 * tf.reduce_sum(self.b + 1))
        return super().call(context, h)


class Shrinking(CaptionGenerator):
    def caption_loss(self, features, captions, training=True):
        extra = 50 * tf.reduce_sum(self.word_embedding.w**2)
        return super().caption_loss(features, captions, training) + extra


def stacked_grus(width=10, **options):
    cells = [keras.layers.GRUCell(7, **options), keras.layers.GRUCell(width, **options)]
    return keras.layers.StackedRNNCells(cells, dtype=options.get("dtype"))


@register
class Overriding(CaptionGenerator):
    """It changes the first state, the gate, the logits and the loss. Stored files hold one."""

    def __init__(self, *values, **options):
        super().__init__(*values, **options)
        self.mix = keras.layers.Dense(self.dim_hidden, activation="tanh")
        self.mix.build((None, self.dim_hidden))
        stock = self.decoder.gate
        self.decoder.gate = lambda *inputs: (lambda z, beta: (tf.tanh(z), beta))(*stock(*inputs))

    def start(self, features, training=False):
        start = super().start(features, training)
        if not self.built:  # the constructor tries a step, before there is a `mix`
            return start
        return start._replace(state=start.state._replace(h=self.mix(start.state.h)))

    def read_out(self, step, training=False):
        return (2 + step.alpha[:, 0, :1]) * super().read_out(step, training)

    def loss_of(self, words, grid, training):
        terms = super().loss_of(words, grid, training)
        extra = tf.reduce_mean(grid.projected**2) + words.sum_by_caption(words.seen[:, 0] ** 2)
        return terms | {"loss": terms["loss"] + extra}
