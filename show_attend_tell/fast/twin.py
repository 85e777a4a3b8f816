"""The plain loop over `ShowAttendTell` and its stock layers: the same numbers, much sooner."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from .. import layers
from ..datasets.text.tokens import NULL
from ..decoders.grid import Grid
from ..decoders.loop import PlainLoop, Started
from ..decoders.show_attend_tell import ShowAttendTell, State
from ..layers.base import is_stock, layers_inside, replaced_methods
from ..layers.hard_attention import choose
from ..layers.ops import masked_softmax, rows_of, shape_of
from ..layers.words import Draw, Words
from . import relu_dot
from .folded_norm import folded_norm
from .packing import Packing
from .recurrence import Inputs, Recurrence, lstm_gates


class Twin(PlainLoop):
    """It has no weights of its own. Its `photo` is a grid, and a scale and shift still to apply."""

    @staticmethod
    def obstacle(plain: PlainLoop) -> str | None:
        """Why it cannot stand in for this loop, if it cannot."""
        norm, decoder, head = plain.grid_layers.batch_norm, plain.decoder, plain.head
        if type(decoder) is not ShowAttendTell:
            return f"the decoder is {type(decoder).__name__}"
        if type(decoder.attention_layer) not in (layers.AttentionLayer, layers.HardAttention):
            return f"the attention is {type(decoder.attention_layer).__name__}"
        others = plain.embedding, decoder.selector_layer, decoder.lstm, head, *layers_inside(head)
        if own := [layer for layer in others if layer and not is_stock(layer)]:
            return f"{own[0].name} is a layer of your own"
        for layer in (norm, plain.embedding, decoder, *layers_inside(decoder)):
            if replaced_methods(layer) or layer.activity_regularizer:
                return f"{layer.name} has been changed"
        return None

    def start(self, features: tf.Tensor, mask: tf.Tensor | None, training: bool) -> Started:
        decoder, (norm, dropout, set_blocks) = self.decoder, self.grid_layers
        linear = not (set_blocks or decoder.initial_lstm.pma_heads or (training and dropout.rate))
        usual = mask is None and norm.variable_dtype == "float32" and not norm.synchronized
        if not (linear and usual):
            started = super().start(features, mask, training)
            a = started.grid.features
            ones = tf.ones(a.shape[2], a.dtype)
            return started._replace(photo=(a, ones, 0 * ones))
        x = folded_norm(norm, decoder.project_features, features, training)
        c, h = decoder.initial_lstm(x.pooled)
        # A graph drops the whole a unless a loss of your own reads it.
        grid = Grid(x.features * x.scale + x.shift, x.projected, None)
        state = State(h, [h, c], tf.zeros(tf.shape(features)[:2], h.dtype))
        return Started(grid, (x.features, x.scale, x.shift), state)

    def unroll(
        self,
        started: Started,
        inputs: tf.Tensor,
        targets: tf.Tensor,
        training: bool = False,
        draws: Draw | None = None,
    ) -> Words:
        """The words' share of the gates is computed before the loop, once for each word."""
        photos, per_photo, steps = shape_of(targets)
        packing = Packing(inputs, targets, may_share=draws is None)
        inputs, targets = (tf.reshape(x, [photos * per_photo, steps]) for x in (inputs, targets))
        (features, scale, shift), gated = started.photo, self.decoder.selector_layer is not None
        w_word, w_context, w_h, bias, *attention = self._weights()

        distinct, index = tf.unique(tf.gather_nd(inputs, packing.nodes))
        word_gates = rows_of(tf.nn.bias_add(self.embedding(distinct) @ w_word, bias), index)
        h, c = rows_of(started.state.memory, tf.range(packing.captions) // per_photo)
        draws = draws and Draw(*(tf.gather_nd(x, packing.nodes[:, ::-1]) for x in draws))
        weights = w_context, w_h, *attention, scale, shift
        given = Inputs(features, started.grid.projected, h, c, word_gates, *weights)
        nodes = Recurrence(packing, started.grid.mask, draws, gated)(given)
        h, seen, alpha, beta = rows_of(nodes, packing.node_of_word)

        x = self.embedding(tf.gather_nd(inputs, packing.places))
        logits = self.logits((x, beta * seen, h), training)
        return Words(logits, alpha[:, None], beta[:, 0], seen, packing.places, targets)

    def stepper(self, started: Started, times: int | tf.Tensor) -> tuple[Callable, Any]:
        """A photo's rows share its grid, and each piece of work is done once.

        Rows of one lineage have the same state, and so the same context and the same share of
        the gates. If their last word is the same too, so is all the rest. Ended rows are left out.
        """
        (features, scale, shift), (_, projected, mask) = started.photo, started.grid
        w_word, w_context, w_h, bias, w_query, b_query, w_att = self._weights()
        w_word, kernel = tf.transpose(w_word), tf.transpose(tf.concat([w_context, w_h], axis=0))
        photos, locations, width = shape_of(features)

        def step(words: tf.Tensor, state: tuple, draw: Draw | None) -> tuple:
            h, c, lineage = state
            query = h @ w_query + b_query
            by_photo = tf.reshape(query[:, :-1], [photos, times, w_att.shape[0]])
            alpha = masked_softmax(relu_dot.scores(projected, by_photo, w_att), mask)
            alpha = tf.reshape(alpha, [photos * times, locations])
            weights = tf.reshape(choose(alpha, draw) if draw else alpha, [photos, times, locations])
            beta = tf.sigmoid(query[:, -1:]) if self.decoder.selector_layer else 1 + 0 * h[:, :1]
            z = beta * (tf.reshape(weights @ features, [photos * times, width]) * scale + shift)

            lineage, words = (tf.where(words == NULL, x[:1], x) for x in (lineage, words))
            parents, parent_of = _distinct(lineage)
            vocabulary, word_of = tf.unique(words)
            rows, row_of = _distinct(parent_of * tf.size(vocabulary) + word_of)

            x, read = self.embedding(vocabulary), tf.gather(tf.concat([z, h], axis=1), parents)
            by_word = tf.matmul(x, w_word, transpose_b=True) + bias
            by_parent = tf.matmul(read, kernel, transpose_b=True)
            word_of, parent_of, z, c = (tf.gather(y, rows) for y in (word_of, parent_of, z, c))
            i, g, f, o = lstm_gates(tf.gather(by_word, word_of) + tf.gather(by_parent, parent_of))
            c = f * c + i * g
            h = o * tf.tanh(c)
            log_probs = tf.nn.log_softmax(self.logits((tf.gather(x, word_of), z, h), False))
            log_probs, h, c = (tf.gather(y, row_of) for y in (log_probs, h, c))
            return log_probs, alpha[:, None], beta[:, 0], (h, c, row_of)

        return step, (*started.state.memory, tf.range(photos))

    def _weights(self) -> list[tf.Tensor]:
        """The LSTM's kernel in three parts, its bias, and attention's with the gate's joined."""
        decoder = self.decoder
        cell, attention, gate = decoder.lstm, decoder.attention_layer, decoder.selector_layer

        def value(weight: keras.Variable | tf.Tensor) -> tf.Tensor:
            return tf.cast(tf.convert_to_tensor(weight), decoder.compute_dtype)

        w_gate, b_gate = (gate.w, gate.b) if gate else (tf.zeros([cell.units, 1]), tf.zeros([1]))
        return [
            *tf.split(value(cell.kernel), [self.embedding.dim_embed, -1, cell.units]),
            value(cell.bias),
            tf.concat([value(attention.w), value(w_gate)], axis=1),
            tf.concat([value(attention.b), value(b_gate)], axis=0),
            value(attention.w_att)[:, 0],
        ]


def _distinct(keys: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The first row with each key, and each row's place among those."""
    values, place = tf.unique(keys)
    return tf.math.unsorted_segment_min(tf.range(tf.size(keys)), place, tf.size(values)), place
