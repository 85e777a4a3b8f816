"""A line-by-line port of the model, as a competent person would first write it.

Each caption has its own grid, and every product is inside the time loop. It runs on the variables
of a `CaptionGenerator` and shares no other code with it, so the tests use it as a second opinion.
"""

import keras
import numpy as np
import tensorflow as tf

from show_attend_tell.datasets.text.tokens import END, NULL, START, UNKNOWN
from show_attend_tell.model.tf1 import variables_by_scope

Pair = tuple[tf.Tensor, tf.Tensor]


class Baseline:
    def __init__(self, model: keras.Model) -> None:
        self.model = model
        self.w = variables_by_scope(model)
        self.prepare_graph = tf.function(self.prepare)
        self.decode_graph = tf.function(self.decode_step, reduce_retracing=True)

    def prepare(self, features: tf.Tensor, training: bool = False) -> tuple[tf.Tensor, ...]:
        w = self.w
        a = self.model.batch_norm(features, training=training)
        mean = tf.reduce_mean(a, axis=1)
        h = tf.tanh(mean @ w["initial_lstm/w_h"] + w["initial_lstm/b_h"])
        c = tf.tanh(mean @ w["initial_lstm/w_c"] + w["initial_lstm/b_c"])
        return a, tf.tensordot(a, w["project_features/w"], 1), c, h

    def step(
        self, grid: Pair, words: tf.Tensor, state: Pair, rate: float = 0.0
    ) -> tuple[tf.Tensor, tf.Tensor, Pair]:
        w, (a, p), (c, h) = self.w, grid, state
        x = tf.gather(w["word_embedding/w"], words)
        hidden = tf.nn.relu(p + (h @ w["attention_layer/w"] + w["attention_layer/b"])[:, None])
        alpha = tf.nn.softmax(tf.tensordot(hidden, w["attention_layer/w_att"], 1)[..., 0])
        z = (alpha[:, None] @ a)[:, 0] * tf.sigmoid(h @ w["selector/w"] + w["selector/b"])
        gates = tf.concat([x, z, h], axis=1) @ w["lstm/basic_lstm_cell/kernel"]
        i, g, f, o = tf.split(gates + w["lstm/basic_lstm_cell/bias"], 4, axis=1)
        c = tf.sigmoid(f + 1) * c + tf.sigmoid(i) * tf.tanh(g)
        h = tf.sigmoid(o) * tf.tanh(c)
        out = tf.nn.dropout(h, rate) @ w["logits/w_h"] + w["logits/b_h"]
        out = tf.nn.dropout(tf.tanh(out + z @ w["logits/w_ctx2out"] + x), rate)
        return out @ w["logits/w_out"] + w["logits/b_out"], alpha, (c, h)

    def loss(self, features: tf.Tensor, captions: tf.Tensor) -> tf.Tensor:
        """Features (N, L, D) and captions (N, T+1)."""
        a, p, c, h = self.prepare(features, training=True)
        loss, looked_at = tf.zeros_like(a[:, 0, 0]), tf.zeros_like(a[:, :, 0])
        for t in tf.range(tf.shape(captions)[1] - 1):
            logits, alpha, (c, h) = self.step((a, p), captions[:, t], (c, h), self.model.dropout)
            target = captions[:, t + 1]
            real = tf.cast(target != NULL, tf.float32)
            loss += real * tf.nn.sparse_softmax_cross_entropy_with_logits(target, logits)
            looked_at += real[:, None] * alpha
        return tf.reduce_mean(loss + self.model.alpha_c * tf.reduce_sum((1 - looked_at) ** 2, 1))

    def train_step(
        self, optimizer: keras.Optimizer, features: tf.Tensor, captions: tf.Tensor
    ) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = self.loss(features, captions)
        variables = self.model.trainable_variables
        optimizer.apply(tape.gradient(loss, variables), variables)
        return loss

    def decode_step(self, grid: Pair, words: tf.Tensor, state: Pair) -> tuple:
        logits, alpha, state = self.step(grid, words, state)
        return tf.nn.log_softmax(logits), alpha, state

    def beam_search(
        self, features: tf.Tensor, beam_size: int, max_length: int
    ) -> tuple[float, list[int], list[np.ndarray]]:
        """The score, tokens and α of the best caption of one photo, (L, D)."""
        a, p, c, h = self.prepare_graph(features[None])
        grid = tf.repeat(a, beam_size, axis=0), tf.repeat(p, beam_size, axis=0)
        beams: list[tuple[float, list[int], list[np.ndarray]]] = [(0.0, [START], [])]
        parents = [0]
        for _ in range(max_length):
            spare = beam_size - len(beams)
            words = tf.constant([tokens[-1] for _, tokens, _ in beams] + [NULL] * spare)
            state = tuple(np.asarray(s)[parents + [0] * spare] for s in (c, h))
            log_probs, alpha, (c, h) = self.decode_graph(grid, words, state)
            log_probs, alpha = np.array(log_probs), alpha.numpy()
            log_probs[:, [NULL, START, UNKNOWN]] = -np.inf
            candidates = []
            for k, (score, tokens, alphas) in enumerate(beams):
                if tokens[-1] == END:
                    candidates.append(((score, tokens, alphas), k))
                    continue
                for word in np.argpartition(-log_probs[k], beam_size)[:beam_size].tolist():
                    longer = (score + log_probs[k, word], [*tokens, word], [*alphas, alpha[k]])
                    candidates.append((longer, k))
            candidates = sorted(candidates, key=lambda pair: -pair[0][0])[:beam_size]
            beams, parents = [beam for beam, _ in candidates], [k for _, k in candidates]
        score, tokens, alphas = beams[0]
        return score, tokens[1:], alphas
