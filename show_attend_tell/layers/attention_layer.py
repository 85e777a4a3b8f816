import tensorflow as tf

from .attention import Attention
from .base import Shape, given, register
from .ops import dense, masked_softmax, weighted_sum
from .relu_dot import relu_dot


@register
class AttentionLayer(Attention):
    """Soft attention: where to look, given what has been said (Xu et al. 2015, eq. 4, 5, 13).

        e = relu(p + h·w + b)·w_att        α = softmax(e)        z = Σᵢ αᵢaᵢ

    `w` is (H, A), `b` is (A,) and `w_att` is (A, 1). `h` is (N, H), or (N, C, H) for C captions
    or beams that share each photo's grid, as in training and in a search. Then z is (N, C, D) and α
    is (N, C, L).

    >>> features, features_proj, h = tf.ones((2, 196, 8)), tf.ones((2, 196, 4)), tf.ones((2, 32))
    >>> context, alpha = AttentionLayer()(features, features_proj, h)
    >>> context.shape, alpha.shape
    (TensorShape([2, 8]), TensorShape([2, 196]))
    """

    def build(self, features_shape: Shape, features_proj_shape: Shape, h_shape: Shape) -> None:
        dim_attention = features_proj_shape[-1]
        self.w = self.matrix("w", h_shape[-1], dim_attention)
        self.b = self.vector("b", dim_attention)
        self.w_att = self.matrix("w_att", dim_attention, 1)

    def scores(self, features_proj: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        return relu_dot(features_proj, dense(h, self.w) + self.b, self.w_att)  # e: (N, L)

    def alpha(
        self, features_proj: tf.Tensor, h: tf.Tensor, mask: tf.Tensor | None = None
    ) -> tf.Tensor:
        return masked_softmax(self.scores(features_proj, h), mask)

    def call(
        self,
        features: tf.Tensor,
        features_proj: tf.Tensor,
        h: tf.Tensor,
        mask: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        alpha = self.alpha(features_proj, h, **given(mask=mask))  # (N, L)
        context = weighted_sum(alpha, features)  # (N, D)
        return context, alpha
