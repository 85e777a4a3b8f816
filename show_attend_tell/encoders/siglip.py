"""SigLIP 2 (Tschannen et al. 2025): a grid of 14×14×768 at 224 px, and vectors to compare.

A photo's vector and a text's both have length 1.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import sentencepiece
import tensorflow as tf

from ..support.progress import progress
from . import downloads
from .encoder import Forward
from .preprocessing import to_unit_range
from .transformer import HEAD_WIDTH, feed_forward, layer_norm, linear, traced_block
from .vit import Architecture, VisionTransformer, checksum_of, flat_patches
from .weights_file import WeightsFile

SOURCE = downloads.Source(
    "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
)
TOWER = "vision_model."  # a quarter of the published file; the rest reads text
TOWER_SHA256 = "c972b61fd75a69c7c2b64489d249f240698c514aff2644c88b763d163b7dd555"
TEXT_TOWER = "text_model."
TEXT_TOWER_SHA256 = "9ff417c168a0f7434e78075cb2f6bc7090b7e9c54423fb86e902e35ae4f4701e"
TEXT_LENGTH = 64  # it was trained with this much padding, and gives nonsense with less
TEXTS_AT_ONCE = 32

_EMBEDDING = {"patches": "patch_embedding", "positions": "position_embedding.weight"}
_MLP = {"expand": "mlp.fc1", "contract": "mlp.fc2"}
# Run folders hold fine-tuned weights by position, so this order is part of their format.
_BLOCK = {
    "norm1": "layer_norm1",
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "output": "self_attn.out_proj",
    "norm2": "layer_norm2",
    **_MLP,
}
_HEAD = {"output": "attention.out_proj", "norm2": "layernorm", **_MLP}


class SigLIP(VisionTransformer):
    def photo_head(self) -> Forward:
        """It pools the grid by attention with one learned query, and then applies an MLP."""
        assert self.source
        file, prefix, width = (
            WeightsFile(self.source, "SigLIP"),
            f"{TOWER}head.",
            self.dim_feature[1],
        )
        kernels = file[f"{prefix}attention.in_proj_weight"].reshape(3, -1, HEAD_WIDTH, width)
        biases = file[f"{prefix}attention.in_proj_bias"].reshape(3, -1, HEAD_WIDTH)
        query = (kernels[0] @ file[f"{prefix}probe"].ravel() + biases[0]) * HEAD_WIDTH**-0.5
        # The query never changes, so it goes into the keys' kernel. Their bias moves no softmax.
        folded = {
            "key": np.einsum("hd,hdw->hw", query, kernels[1]),
            "value": (kernels[2], biases[2]),
        }
        w = tf.nest.map_structure(tf.Variable, {**file.read(prefix, _HEAD), **folded})

        def head(grids: tf.Tensor) -> tf.Tensor:
            kernel, bias = w["value"]
            pooled = tf.nn.softmax(tf.einsum("nlw,hw->nhl", grids, w["key"])) @ grids
            values = tf.einsum("nhw,hdw->nhd", pooled, kernel) + bias
            x = linear(tf.reshape(values, [-1, width]), *w["output"])
            return tf.nn.l2_normalize(x + feed_forward(x, w, tanh_gelu=True), axis=1)

        return head


def siglip2(name: str, path: Path | None) -> SigLIP:
    file = WeightsFile(path or downloads.tensors_file(SOURCE, TOWER, TOWER_SHA256), "SigLIP")
    embedding = flat_patches(file.read(f"{TOWER}embeddings.", _EMBEDDING))
    blocks = file.blocks(f"{TOWER}encoder.layers.", _BLOCK)
    readers = [lambda: embedding, *blocks, lambda: file.read(TOWER, {"norm": "post_layernorm"})]
    architecture = Architecture(to_unit_range, tanh_gelu=True, taps=(len(blocks),))
    return SigLIP(name, architecture, readers, checksum_of(readers, file.path, "SigLIP"), file.path)


def embed_texts(texts: Sequence[str]) -> np.ndarray:
    """Vectors (texts, 768) to compare photos' with. The text tower is downloaded on first use."""
    file = WeightsFile(downloads.tensors_file(SOURCE, TEXT_TOWER, TEXT_TOWER_SHA256), "SigLIP")
    pieces = sentencepiece.SentencePieceProcessor(
        model_proto=downloads.hub_file(SOURCE, "tokenizer.model").read_bytes()
    )
    ids = np.full((len(texts), TEXT_LENGTH), pieces.pad_id())
    for row, text in zip(ids, texts, strict=True):
        found = [*pieces.encode(text.lower())[: TEXT_LENGTH - 1], pieces.eos_id()]
        row[: len(found)] = found

    tokens = file[f"{TEXT_TOWER}embeddings.token_embedding.weight"]
    positions = file[f"{TEXT_TOWER}embeddings.position_embedding.weight"]
    w, vectors = file.read(TEXT_TOWER, {"norm": "final_layer_norm", "head": "head"}), []
    for start in progress(range(0, len(texts), TEXTS_AT_ONCE), "Reading names", unit="batch"):
        x = tf.constant(tokens[ids[start : start + TEXTS_AT_ONCE]] + positions)
        for read in file.blocks(f"{TEXT_TOWER}encoder.layers.", _BLOCK):
            x = traced_block(x, read(), tanh_gelu=True)
        vectors.append(linear(layer_norm(x[:, -1], *w["norm"]), *w["head"]))
    return tf.nn.l2_normalize(tf.concat(vectors, axis=0), axis=1).numpy()
