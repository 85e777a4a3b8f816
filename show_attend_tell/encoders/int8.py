"""`transformer.block` in 8 bits, on ONNX Runtime's CPU kernels.

Each column of a kernel has a scale of its own. So has each token, unless a norm has evened them
out: a few have huge values, which would cost the others their precision. A few channels are huge
too, so each product first spreads them over their neighbours, as `rotation.py` describes.
Attention's own products and the norms stay in float.
"""

import os
from collections.abc import Callable

import numpy as np
import tensorflow as tf

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads it on import

import onnx
import onnxruntime

from .rotation import ROTATION, rotated_kernel
from .transformer import EPSILON, HEAD_WIDTH, Weights

# In ONNX's text syntax. Tokens are unsigned, which the CPU's instructions ask for.
_BLOCK = """
<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1, "own": 1]>
block (float[L, D] x) => (float[L, D] result)
<int64[4] by_head = {{0, 3, -1, {head_width}}}, int64[2] flat = {{0, -1}},
 int64 first = {{0}}, int64 second = {{1}}, int64 third = {{2}}>
{{
    normed = LayerNormalization <epsilon = {epsilon:e}> (x, norm1_scale, norm1_offset)
    joined = own.Linear(normed, rotation, qkv_kernel, qkv_scales, qkv_bias)
    split = Reshape(joined, by_head)
    q = Gather <axis = 1> (split, first)
    k = Gather <axis = 1> (split, second)
    v = Gather <axis = 1> (split, third)
    query = Transpose <perm = [1, 0, 2]> (q)
    key = Transpose <perm = [1, 2, 0]> (k)
    value = Transpose <perm = [1, 0, 2]> (v)
    scores = MatMul(query, key)
    weights = Softmax(scores)
    heads = MatMul(weights, value)
    by_token = Transpose <perm = [1, 0, 2]> (heads)
    mixed = Reshape(by_token, flat)
    attended = own.LinearByToken(mixed, rotation, output_kernel, output_scales, output_bias)
    y = Add(x, attended)

    normed_again = LayerNormalization <epsilon = {epsilon:e}> (y, norm2_scale, norm2_offset)
    expanded = own.Linear(normed_again, rotation, expand_kernel, expand_scales, expand_bias)
    hidden = Gelu <approximate = "{gelu}"> (expanded)
    fed = own.LinearByToken(hidden, rotation, contract_kernel, contract_scales, contract_bias)
    result = Add(y, fed)
}}

<domain: "own", opset_import: ["": 20]>
Spread (x, rotation) => (spread) {{
    in_groups = Constant <value_ints = [-1, {group}]> ()
    groups = Reshape(x, in_groups)
    rotated = MatMul(groups, rotation)
    shape = Shape(x)
    spread = Reshape(rotated, shape)
}}

<domain: "own", opset_import: ["com.microsoft": 1, "own": 1]>
Linear (x, rotation, kernel, scales, bias) => (y) {{
    spread = own.Spread(x, rotation)
    y = com.microsoft.DynamicQuantizeMatMul(spread, kernel, scales, "", bias)
}}

<domain: "own", opset_import: ["": 20, "com.microsoft": 1, "own": 1]>
LinearByToken (x, rotation, kernel, scales, bias) => (y) {{
    columns = Constant <value_ints = [1]> ()
    tiny = Constant <value_float = 1e-20> ()
    limit = Constant <value_float = 127.0> ()
    one = Constant <value_float = 1.0> ()
    zero = Constant <value = uint8 {{128}}> ()
    spread = own.Spread(x, rotation)
    highest = ReduceMax(spread, columns)
    lowest = ReduceMin(spread, columns)
    negated = Neg(lowest)
    largest = Max(highest, negated, tiny)
    by_row = Div(largest, limit)
    steps = Squeeze(by_row, columns)
    rows = Shape(steps)
    zeros = Expand(zero, rows)
    whole = QuantizeLinear <axis = 0> (spread, steps, zeros)
    product = com.microsoft.MatMulIntegerToFloat(whole, kernel, one, scales, zero)
    scaled = Mul(product, by_row)
    y = Add(scaled, bias)
}}
"""


def quantized(w: Weights, tanh_gelu: bool) -> Callable[[tf.Tensor], np.ndarray]:
    """A block for one photo's tokens, (1, L, D). Several threads may call it at once."""
    gelu = "tanh" if tanh_gelu else "none"
    text = _BLOCK.format(head_width=HEAD_WIDTH, epsilon=EPSILON, gelu=gelu, group=len(ROTATION))
    model = onnx.parser.parse_model(text)
    for name, array in _constants(tf.nest.map_structure(np.asarray, w)).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core has a photo of its own
    options.enable_cpu_mem_arena = False  # or each block would keep memory to itself
    content = model.SerializeToString()
    session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    return lambda x: session.run(None, {"x": np.asarray(x)[0]})[0][None]


def _constants(w: Weights) -> dict[str, np.ndarray]:
    """Query, key and value are one product. 1/√d and DINOv2's scales go into the kernels."""

    def scaled(name: str, factor: np.ndarray | float) -> list[np.ndarray]:
        return [(x.T * factor).T for x in w[name]]

    three = zip(scaled("query", HEAD_WIDTH**-0.5), w["key"], w["value"], strict=True)
    products = {
        "qkv": list(map(np.concatenate, three)),
        "output": scaled("output", *w.get("scale1", [1])),
        "expand": w["expand"],
        "contract": scaled("contract", *w.get("scale2", [1])),
    }
    arrays = {"rotation": ROTATION}
    for name in "norm1", "norm2":
        arrays[f"{name}_scale"], arrays[f"{name}_offset"] = w[name]
    for name, (kernel, bias) in products.items():
        arrays[f"{name}_bias"] = bias
        arrays[f"{name}_kernel"], arrays[f"{name}_scales"] = in_8_bits(rotated_kernel(kernel))
    return arrays


def in_8_bits(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers (inputs, outputs), and each column's scale.

    A CPU without VNNI adds two neighbouring rows' products in 16 bits, so their sum must fit.
    """
    bounded = np.concatenate([kernel, kernel[::2] + kernel[1::2]])
    scales = np.maximum(np.abs(bounded).max(axis=0), 1e-20) / 127
    return np.round(kernel / scales).astype(np.int8), scales
