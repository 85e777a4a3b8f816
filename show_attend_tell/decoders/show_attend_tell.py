"""The decoder of "Show, Attend and Tell" (Xu et al. 2015). `protocol.py` names the sizes."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from .. import layers
from ..layers.base import Shape, asked_for, given, register
from ..layers.postponed import Notes, grid_notes, kernel_notes
from ..layers.relu_dot import score_notes
from ..layers.words import Draw
from ..support.errors import InputError
from . import cells
from .grid import Grid, SharedGrid
from .options import PaperOptions
from .protocol import Decoder, Step
from .rows import Batch, Rows

ATTENTIONS = {
    "soft": layers.AttentionLayer,
    "hard": layers.HardAttention,
    "local": layers.LocalAttention,
    "multi-head": layers.MultiHeadAttention,
    "none": layers.MeanAttention,
}


class State(NamedTuple):
    h: tf.Tensor  # (N, H): the cell's last output
    memory: Any  # the cell's own state; [h, c] for an LSTM
    coverage: tf.Tensor  # (N, L): the sum of α so far


@register
class ShowAttendTell(Decoder):
    """An LSTM that looks at the grid before each word. It computes what the TF1 code does."""

    Options = PaperOptions

    def build(self, features_shape: Shape, word_shape: Shape) -> None:
        o, policy = self.options, {"dtype": self.dtype_policy}
        attention, selector = o.attention, o.selector
        if isinstance(attention, str):
            sizes = {"multi-head": [o.num_heads], "local": [o.attention_radius]}
            attention = ATTENTIONS[attention](*sizes.get(attention, []), **policy)
        if hasattr(self, "attend") and type(self).step is ShowAttendTell.step:
            raise InputError("step() never calls attend(): override step(), or give an attention=")
        pma_heads = o.num_heads if o.initial_pool == "pma" else None
        scored = o.dim_attention, o.attention_blur, o.attention_channels
        projects = getattr(attention, "projects", True)

        self.initial_lstm = layers.InitialLSTM(o.dim_hidden, pma_heads, **policy)
        self.project_features = layers.ProjectFeatures(*scored, **policy) if projects else None
        self.attention_layer = attention
        self.selector_layer = layers.Selector(**policy) if selector is True else selector or None
        self.lstm = o.cell or layers.LSTMCell(o.dim_hidden, **policy)

    def start(
        self, features: tf.Tensor, training: bool = False, mask: tf.Tensor | None = None
    ) -> tuple[Grid, State]:
        p = self.project_features(features) if self.project_features else features  # (N, L, A)
        c, h = self.initial_lstm(features, mask=mask)  # (N, H) each
        coverage = tf.zeros(tf.shape(features)[:2], h.dtype)
        return Grid(features, p, mask), State(h, cells.first_memory(self.lstm, h, c), coverage)

    def step(
        self, grid: Grid, x: tf.Tensor, state: State, training: bool = False, draw: Any = None
    ) -> tuple[Step, State]:
        # Attend: where to look, given what has been said.
        h, further = grid.by_photo(state.h), self._further(grid, state, training, draw)
        looked = self.attention_layer(grid.features, grid.projected, h, **further)
        seen, alpha = self._by_row(grid, state, *looked)  # (N, D), (N, heads, L)
        # Gate: how much the next word needs what was seen.
        z, beta = self.gate(seen, state.h, training)  # (N, D), (N, 1)
        # Recur.
        h, memory = cells.advance(self.lstm, tf.concat([x, z], 1), state.memory, training)  # (N, H)
        # Read out: the word head below turns x, z and h into logits.
        step = Step((x, z, h), alpha, tf.squeeze(beta, 1), seen)
        return step, State(h, memory, state.coverage + tf.reduce_mean(alpha, axis=1))

    def word_head(self, vocab_size: int, last: keras.Layer | None) -> keras.Layer:
        o = self.options
        return layers.DeepOutput(
            vocab_size, o.prev2out, o.ctx2out, o.dropout, last, dtype=self.dtype_policy
        )

    def gate(self, seen: tf.Tensor, h: tf.Tensor, training: bool) -> tuple[tf.Tensor, tf.Tensor]:
        if self.selector_layer is None:
            return seen, tf.ones_like(h[:, :1])
        z, beta = self.selector_layer(seen, h, training=training)
        return tf.cast(z, h.dtype), tf.cast(beta, h.dtype)

    def for_rows(self, grid: Grid, rows: Rows) -> Any:
        """A photo's captions share its grid. Code of your own gets a copy for each of them."""
        stock = type(self) is ShowAttendTell and type(self.attention_layer) in ATTENTIONS.values()
        return SharedGrid(grid, rows) if stock else rows.of_photos(grid)

    def postponed(self, grid: Any, batch: Batch) -> list[Notes]:
        notes, sizes = [], (batch.per_photo, tf.size(batch.counts))
        if type(self) is ShowAttendTell and type(self.lstm) is layers.LSTMCell:
            notes.append(kernel_notes(self.lstm.kernel, self.lstm.compute_dtype, batch.counts))
        if isinstance(grid, SharedGrid):
            notes.append(grid_notes(grid.features, *sizes))
            if grid.fuses and isinstance(layer := self.attention_layer, layers.AttentionLayer):
                every_row = tf.fill(tf.shape(batch.counts), tf.size(batch.order))
                notes.append(kernel_notes(layer.w, layer.compute_dtype, every_row))
                notes.append(score_notes(grid.projected, layer.w_att, *sizes))
        return notes

    def _further(self, grid: Grid, state: State, training: bool, draw: Draw | None) -> dict:
        """What else the attention's `call` takes."""
        coverage, draw = grid.by_photo(state.coverage), draw and draw.map(grid.by_photo)
        further = asked_for(self.attention_layer.call, mask=grid.mask, coverage=coverage)
        return further | given(draw=draw, training=training)

    def _by_row(self, grid: Grid, state: State, *looked: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        count, dtype = tf.shape(state.h)[0], state.h.dtype
        seen, alpha = (tf.cast(grid.by_row(x, count), dtype) for x in looked)
        layers.attention.check_result(self.attention_layer, grid.features, seen, alpha)
        return seen, alpha[:, None] if alpha.shape.rank == 2 else alpha

    @property
    def kind(self) -> Any:  # type: ignore[override]
        layer = self.attention_layer
        return layer if isinstance(layer, layers.Attention) else layers.Attention
