"""--opset: each step in passes/opset/ keeps the values, or refuses and writes nothing."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_lint import _verify
from support import assert_same_values, outputs_of, parse, report, run, save, seeded_feed

IMAGE = "float[2, 4, 5, 6] x"
SAME_IMAGE = f"g ({IMAGE}) => (float[2, 4, 5, 6] y)"
ANY_IMAGE = f"g ({IMAGE}) => (float[?, ?, ?, ?] y)"
CUBE = "g (float[n, 3, 4] x) => (float[?, ?, ?] y)"
NORMALIZED = SAME_IMAGE + " <float[4] w = {1, 2, 3, 4}>"
GROUPS = SAME_IMAGE + " <float[2] w = {1, 2}, float[2] b = {3, 4}>"
BOXES = ANY_IMAGE + " <float[1, 4] box = {0.5, 1, 4, 3}, int64[1] at = {1}>"
SAMPLED = f"g ({IMAGE}, float[2, 3, 3, 2] grid) => (float[2, 4, 3, 3] y)"
SCATTERED = "g (float[2, 4] x, float[2, 1] new) => (float[2, 4] y) <int64[2, 1] at = {3, 1}>"
SIGNAL = "g (float[1, 4, 8, 1] x) => (float[1, 4, 8, 2] y)"
HALVES = "g (float[2, 6] x) => (float[2, ?] a, float[2, ?] b)"
REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "SumSquare"]
SOFTMAXES = ["Softmax", "LogSoftmax", "Hardmax"]


def scaled(*scales):
    return f"{ANY_IMAGE} <float[0] roi = {{}}, float[4] s = {{1, 1, {scales[0]}, {scales[1]}}}>"


def model_at(opset, graph, folder, name="source.onnx", **header):
    return save(parse(graph, opset, **{"ir_version": 10} | header), folder / name)


def convert(source, opset):
    result = source.with_name(f"{source.stem}-{opset}.onnx")
    done = run("--target=onnx", f"--opset={opset}", "-o", result, source)
    assert result.exists(), done.stdout + done.stderr
    onnx.checker.check_model(result, full_check=True)
    assert onnx.load(result).opset_import[0].version == opset
    return result


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=lambda row: f"{row[0]} to {row[1]}: {row[2].rpartition('{ ')[2]}")


# Written for the first opset; converted to the second, and back.
THERE_AND_BACK = [
    (7, 8, "g (float[2, 3] a, float[2, 3] b) => (float[2, 3] y) { y = Max (a, b) }"),
    (8, 9, NORMALIZED + "{ y = BatchNormalization <spatial = 1> (x, w, w, w, w) }"),
    (8, 9, ANY_IMAGE + "{ y = Upsample <scales = [1.0, 1.0, 2.0, 1.5]> (x) }"),
    (9, 10, scaled(2, 1.5) + "{ y = Upsample (x, s) }"),
    (7, 13, ANY_IMAGE + '{ y = Upsample <mode = "linear", scales = [1.0, 1.0, 2.0, 1.5]> (x) }'),
    (9, 10, CUBE + "{ y = Slice <starts = [1, -3], ends = [9, -1], axes = [1, 2]> (x) }"),
    (9, 10, CUBE + "{ y = Slice <starts = [1], ends = [2]> (x) }"),
    (9, 11, "g (float[n, 5] x) => (float[n, 2] y, int64[n, 2] at) { y, at = TopK <k = 2> (x) }"),
    (10, 11, CUBE + "{ y = Clip <min = -0.5, max = 0.25> (x) }"),
    (10, 11, "g (float16[n] x) => (float16[n] y) { y = Clip <max = 0.25> (x) }"),
    (10, 11, CUBE + '{ y = Pad <pads = [0, 1, 2, 0, 0, 1], mode = "reflect"> (x) }'),
    (10, 11, "g (double[3] x) => (double[6] y) { y = Pad <pads = [1, 2], value = 1.5> (x) }"),
    (10, 11, scaled(2, 1.7) + "{ y = Resize (x, s) }"),
    (10, 11, scaled(0.6, 0.7) + "{ y = Resize (x, s) }"),
    (10, 19, scaled(0.6, 1.7) + '{ y = Resize <mode = "linear"> (x, s) }'),
    (10, 11, SCATTERED + "{ y = Scatter <axis = 1> (x, at, new) }"),
    (
        10,
        11,
        "g (int64[9] x, float[2] on) => (float[9, 4] y) <int64 depth = {4}>"
        "{ at = Sub (x, depth) y = OneHot (at, depth, on) }",
    ),
    (
        10,
        11,
        "g (float[1, 1, 4] x, float[1, 1, 3] w) => (float[1, 1, ?] y)"
        '{ y = ConvTranspose <strides = [2], auto_pad = "SAME_UPPER"> (x, w) }',
    ),
    (11, 12, CUBE + "{ y = Dropout <ratio = 0.3> (x) }"),
    *[(12, 13, CUBE + f"{{ y = {op} {axis} (x) }}") for op in SOFTMAXES for axis in ("", "<axis = 0>", "<axis = -1>")],
    (11, 17, CUBE + "{ y = Softmax (x) }"),
    (12, 13, "g (float[n, 3] x) => (float[n, 3] y) { y = Softmax (x) }"),
    (12, 13, "g (float[1, 3, 1] x) => (float[1, 3] y) { y = Squeeze <axes = [2]> (x) }"),
    (12, 13, "g (float[1, 3, 1] x) => (float[3] y) { y = Squeeze (x) }"),
    (12, 13, "g (float[3] x) => (float[1, 3, 1] y) { y = Unsqueeze <axes = [0, -1]> (x) }"),
    (12, 13, CUBE + "{ y = ReduceSum <axes = [1]> (x) }"),
    (12, 13, HALVES + "{ a, b = Split <axis = 1, split = [2, 4]> (x) }"),
    (13, 15, NORMALIZED + "{ y = BatchNormalization (x, w, w, w, w) }"),
    (15, 16, BOXES + "{ y = RoiAlign <output_height = 2, output_width = 2> (x, box, at) }"),
    *[(17, 18, CUBE + f"{{ size = Abs (x) y = Reduce{op} <axes = [0, -1]> (size) }}") for op in REDUCTIONS],
    (17, 18, CUBE + "{ y = ReduceMean (x) }"),
    (17, 18, HALVES + "{ a, b = Split <axis = 1> (x) }"),
    (19, 20, SIGNAL + "{ y = DFT (x) }"),
    (19, 20, SIGNAL + "{ y = DFT <axis = 2> (x) }"),
    *[(19, 20, SAMPLED + f'{{ y = GridSample <mode = "{mode}"> (x, grid) }}') for mode in ("bilinear", "bicubic")],
    *[
        (21, 22, ANY_IMAGE + f"{{ y = {op} <kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1> (x) }}")
        for op in ("MaxPool", "AveragePool", "LpPool")
    ],
    (23, 24, "g (float[n] x) => (double[n] y) { y = Cast <to = 11> (x) }"),
]


@each(THERE_AND_BACK)
def test_values_survive_going_up_and_back_down(row, tmp_path):
    source = model_at(row[0], row[2], tmp_path)
    raised = convert(source, row[1])
    assert_same_values(raised, source)
    assert_same_values(convert(raised, row[0]), source)


ONE_WAY = [
    (20, 21, GROUPS + "{ y = GroupNormalization <num_groups = 2> (x, w, b) }"),
    (11, 10, "g (float[2, 3] a, float[3, 4] b) => (float[2, 4] y) { y = Gemm (a, b) }"),
    (11, 10, CUBE + "{ a = Concat <axis = -1> (x, x) y = ReduceMax <axes = [-2]> (a) }"),
    (11, 10, SCATTERED + "{ y = ScatterElements <axis = -1> (x, at, new) }"),
    (10, 9, CUBE + "<int32[1] one = {1}, int32[1] end = {3}> { y = Slice (x, one, end, one, one) }"),
    (12, 11, "g (float[2] x) => (float[2] y) { k = Constant <value_floats = [1.5, 2.0]> () y = Mul (x, k) }"),
    (12, 11, CUBE + "<float ratio = {0.5}, bool off = {0}> { y = Dropout <seed = 1> (x, ratio, off) }"),
    *[(13, 12, CUBE + f"{{ y = {op} {axis} (x) }}") for op in SOFTMAXES for axis in ("", "<axis = 1>")],
    (13, 12, ANY_IMAGE + '<int64[4] sizes = {2, 4, 7, 3}> { y = Resize (x, "", "", sizes) }'),
    (
        13,
        10,
        CUBE + "<float s = {0.1}> { q = QuantizeLinear <axis = 0> (x, s) y = DequantizeLinear <axis = 0> (q, s) }",
    ),
    (14, 13, CUBE + "<int64[3] shape = {-1, 2, 6}> { y = Reshape <allowzero = 1> (x, shape) }"),
    (15, 14, "g (float[n, 3, 4] x) => (int64[2] y) { y = Shape <start = -9, end = -1> (x) }"),
    (18, 17, "g (float[2, 5] x) => (float[2, 3] a, float[2, 2] b) { a, b = Split <axis = 1, num_outputs = 2> (x) }"),
    (18, 17, CUBE + "<int64[0] none = {}> { y = ReduceMax (x, none) }"),
    (18, 16, SCATTERED + '{ y = ScatterElements <axis = 1, reduction = "add"> (x, at, new) }'),
    (20, 19, SIGNAL + "{ y = DFT (x) }"),
    # These do not exist at the older opset, and are replaced by their definitions.
    (17, 11, CUBE + "<float[4] w = {1, 2, 3, 4}> { y = LayerNormalization (x, w, w) }"),
    (14, 9, CUBE + "{ y = HardSwish (x) }"),
    (22, 13, CUBE + "{ y = Mish (x) }"),
    (20, 13, CUBE + '{ y = Gelu <approximate = "tanh"> (x) }'),
    (15, 13, "g (float[n] x, double[1] like) => (double[n] y) { y = CastLike (x, like) }"),
    (16, 11, "g (float[n] a, float[n] b) => (bool[n] y) { y = GreaterOrEqual (a, b) }"),
    (13, 10, "g (float[4] x) => (float[4] y) <float low = {1}, float high = {0}> { y = Clip (x, low, high) }"),
    (21, 17, NORMALIZED + "{ y = GroupNormalization <num_groups = 2> (x, w, w) }"),
    (17, 7, SAME_IMAGE + "{ y = LayerNormalization <axis = 0> (x, x) }"),
    (23, 7, "g (float[1, 2, 3, 4] x, float[1, 3, 2] c) => (float[1, 2, 3, 4] y) { y = RotaryEmbedding (x, c, c) }"),
    (
        23,
        18,
        'g (float[1, 1, 3, 2] x) => (float[1, 1, 3, 2] y, float[1, 1, 3, 3] qk){ y, "", "", qk = Attention (x, x, x) }',
    ),
    (
        27,
        13,
        "g (float[n, t, 4] x) => (float[n, t, 4] y, float[n, 2, 2, 2] state)"
        '{ y, state = LinearAttention <q_num_heads = 2, kv_num_heads = 2, update_rule = "linear"> (x, x, x) }',
    ),
]


@each(ONE_WAY)
def test_values_survive_one_way(row, tmp_path):
    source = model_at(row[0], row[2], tmp_path)
    assert_same_values(convert(source, row[1]), source)


# ONNX Runtime does not run these as they are written, so NumPy says what they mean.
BEYOND_THE_RUNTIME = [
    (3, 7, "g (float[2, 3] x) => (float[2, 6] y) { y = Concat (x, x) }", lambda x: np.hstack([x, x])),
    (4, 9, "g (float[2, 3] x) => (float[3, 2] y) { y = Reshape <shape = [3, 2]> (x) }", lambda x: x.reshape(3, 2)),
    (
        6,
        7,
        "g (float[2, 3, 3] a, float[3] b) => (float[2, 3, 3] y) { y = Sub <broadcast = 1, axis = 1> (a, b) }",
        lambda a, b: a - b[:, None],
    ),
    (
        6,
        13,
        "g (float[2, 3] a, float[3, 4] b, float[4] c) => (float[2, 4] y) { y = Gemm <broadcast = 1> (a, b, c) }",
        lambda a, b, c: a @ b + c,
    ),
    (
        6,
        7,
        "g (float[2, 3, 3] x, float[3] slope) => (float[2, 3, 3] y) { y = PRelu (x, slope) }",
        lambda x, slope: np.where(x < 0, x * slope[:, None], x),
    ),
    (6, 7, CUBE + "{ y = Dropout <is_test = 1> (x) }", lambda x: x),
    (
        6,
        15,
        "g (float[3, 2] x) => (float[3, 2] y) <float[2] w = {4, 4}>"
        "{ y = BatchNormalization <is_test = 1, epsilon = 0.0> (x, w, w, w, w) }",
        lambda x: (x - 4) * 2 + 4,
    ),
    (
        6,
        7,
        "g (float[1, 1, 2] x, float[1, 3, 2] w, float[1, 3, 3] r) => (float[1, 1, 1, 3] y)"
        "{ y = RNN <hidden_size = 3, output_sequence = 1> (x, w, r) }",
        lambda x, w, r: np.tanh(x @ w[0].T)[None],
    ),
    (28, 21, "g (float[5] a, float[5] b) => (float[5] y) { y = Mod <fmod = 1> (a, b) }", np.fmod),
    (
        29,
        28,
        "g (float[2] x) => (float[2] y) { same = Sub (x, x) y = MeanVarianceNormalization <axes = [0]> (same) }",
        np.zeros_like,
    ),
    (
        29,
        13,
        "g (float[2, 3] x) => (float[2, 3] y) { y = MeanVarianceNormalization <axes = [-1], epsilon = 0.5> (x) }",
        lambda x: (x - x.mean(1, keepdims=True)) / (x.std(1, keepdims=True) + 0.5),
    ),
    *[
        (
            29,
            21,
            f"g (float[2, 3] x, float[4, 5, 3] w, float[4, 5] b, int64[2, {count}] at) => (float[2, {count}, 5] y)"
            "{ y = GroupedMatMul <transB = 1> (x, w, at, b) }",
            lambda x, w, b, at: np.einsum("mk,msnk->msn", x, w[at]) + b[at],
        )
        for count in (0, 2)
    ],
    (
        24,
        23,
        "g (float[1, 1, 3, 2] x) => (float[1, 1, 3, 2] y) <float[1] mask = {0}> { y = Attention (x, x, x, mask) }",
        lambda x: x[:, :, [0, 0, 0]],
    ),
    (29, 21, "g (float[2, 2, 2] x, float[2, 2] w) => (float[2, 2, 2] y) { y = Gemm (x, w) }", np.matmul),
    (29, 21, "g (float[2, 3] a, float[3, 4] b) => (float[2, 4] y) { y = Gemm (a, b) }", np.matmul),
]


@each(BEYOND_THE_RUNTIME)
def test_values_equal_numpy(row, tmp_path):
    result = convert(model_at(row[0], row[2], tmp_path), row[1])
    feed = seeded_feed(result)
    _verify.difference(outputs_of(result, feed), [row[3](*feed.values())])


def test_dropout_mask_keeps_its_type_in_both_directions(tmp_path):
    graph = "g (float[3] x) => (float[3] y, {}[3] mask) {{ y, mask = Dropout (x) }}"
    feed = {"x": np.ones(3, np.float32)}
    source = model_at(9, graph.format("float"), tmp_path)
    _verify.difference(outputs_of(convert(source, 11), feed), outputs_of(source, feed))
    source = model_at(11, graph.format("bool"), tmp_path)
    _verify.difference(outputs_of(convert(source, 9), feed), outputs_of(source, feed))


def test_hamming_window_keeps_its_coefficients_at_opset_29(tmp_path):
    source = model_at(17, "g () => (float[8] y) <int64 size = {8}> { y = HammingWindow (size) }", tmp_path)
    raised = convert(source, 29)
    for result in (raised, convert(raised, 17)):
        _verify.difference(ReferenceEvaluator(str(result)).run(None, {}), outputs_of(source, {}))


SCAN_BODY = "body = step (float[2] a, float[2] b) => (float[2] c) { c = Add (a, b) }, num_scan_inputs = 1"
STATISTICS = "g (float[3, 2] x, float[2] w) => (float[3, 2] y, float[2] m)"
POOLED = "g (float[1, 1, 2] x) => (float[1, 1, ?] y)"
ATTENDED = "g (float[1, 1, 3, 2] x, float[3, {}] mask) => (float[1, 1, 3, 2] y)"
REFUSALS = [
    (5, 7, "g (float[2] x, float[1] k) => (float[?] y) { [it] y = Tile (x, k, k) }", "other operands"),
    (6, 7, CUBE + "{ [it] y = Dropout (x) }", "training mode"),
    (8, 7, "g (float[2, 3] a, float[3] b) => (float[2, 3] y) { [it] y = Max (a, b) }", "broadcast"),
    (
        8,
        9,
        "g (float[3, 2] x, float[2] w) => (float[3, 2] y){ [it] y = BatchNormalization <spatial = 0> (x, w, w, w, w) }",
        "spatial",
    ),
    (
        8,
        9,
        f'g (float[1, 2] s, float[1, 3, 2] x) => (float[1, 2] y) {{ [it] y = Scan <{SCAN_BODY}> ("", s, x) }}',
        "batch",
    ),
    (9, 8, f"g (float[2] s, float[3, 2] x) => (float[2] y) {{ [it] y = Scan <{SCAN_BODY}> (s, x) }}", "batch"),
    (10, 9, scaled(0.5, 0.5) + "{ [it] y = Resize (x, s) }", "shrink"),
    (10, 9, CUBE + "<int64[1] a = {0}, int64[1] b = {2}> { [it] y = Slice (x, a, b, b, b) }", "steps"),
    (10, 9, "g (float[4] x, int64[1] k) => (float[?] y, int64[?] at) { [it] y, at = TopK (x, k) }", "computed"),
    (10, 11, scaled(0.5, 2) + "{ [it] y = Resize (x, s) }", "shrinks one axis"),
    (10, 11, f"g ({IMAGE}, float[4] s) => (float[?, ?, ?, ?] y) {{ [it] y = Resize (x, s) }}", "computed"),
    (11, 10, scaled(2, 2) + "{ [it] y = Resize (x, roi, s) }", "coordinates"),
    (11, 10, "g (double[2] x) => (double[2] y) <double low = {0}> { [it] y = Clip (x, low) }", "range of float"),
    (11, 10, "g (double[2] x) => (double[2] y) <double k = {0.1}> { [it] y = Clip (x, k, k) }", "exactly"),
    (
        11,
        10,
        "g (float[2] on) => (float[1, 4] y) <int64[1] at = {-1}, int64 n = {4}> { [it] y = OneHot (at, n, on) }",
        "negative",
    ),
    (12, 11, CUBE + "<float ratio = {0.5}, bool on = {1}> { [it] y = Dropout (x, ratio, on) }", "training"),
    (12, 11, "g (int64[2] x) => (int64[2] y) { [it] y = Min (x, x) }", "int64"),
    (12, 11, "g (float[2] x, int64[2] k) => (float[2] y) { [it] y = Pow (x, k) }", "int64"),
    (12, 11, "g (float[2] x) => (int64[1] y) { [it] y = ArgMax <select_last_index = 1> (x) }", "select_last_index"),
    (12, 13, "g (int32[2] x) => (int32[2] y) { [it] y = Erf (x) }", "int32"),
    (
        12,
        13,
        scaled(2, 2) + '{ [it] y = Resize <coordinate_transformation_mode = "tf_half_pixel_for_nn"> (x, roi, s) }',
        "tf_half_pixel_for_nn",
    ),
    (13, 12, "g (int8[2, 3] x, float[3] s) => (float[2, 3] y) { [it] y = DequantizeLinear (x, s) }", "each channel"),
    (13, 12, CUBE + "{ [it] y = ReduceSum <noop_with_empty_axes = 1> (x) }", "noop_with_empty_axes"),
    (13, 14, STATISTICS + "{ [it] y, m, v, a, b = BatchNormalization (x, w, w, w, w) }", "training"),
    (14, 13, STATISTICS + "{ [it] y, m, v = BatchNormalization <training_mode = 1> (x, w, w, w, w) }", "training"),
    (14, 7, "g (float[2] x, int64[1] s) => (float[?] y) { [it] y = Reshape <allowzero = 1> (x, s) }", "allowzero"),
    (14, 13, "g (float[2, 2] x) => (float[2, 2] y) { [it] y = Trilu (x) }", "does not exist"),
    (16, 15, BOXES + "{ [it] y = RoiAlign (x, box, at) }", "half a pixel"),
    (18, 17, "g (float[n] x) => (float[?] a, float[?] b) { [it] a, b = Split <num_outputs = 2> (x) }", "uneven"),
    (18, 17, SCATTERED + '{ [it] y = ScatterElements <axis = 1, reduction = "max"> (x, at, new) }', "max"),
    (19, 18, 'g (float[3] x) => (float[5] y) <int64[2] p = {1, 1}> { [it] y = Pad <mode = "wrap"> (x, p) }', "wrap"),
    (
        19,
        18,
        scaled(2, 2) + '{ [it] y = Resize <coordinate_transformation_mode = "half_pixel_symmetric"> (x, roi, s) }',
        "half_pixel_symmetric",
    ),
    (
        20,
        19,
        "g (float[1, 1, 2, 2, 2] x, float[1, 1, 1, 1, 3] at) => (float[1, 1, 1, 1, 1] y)"
        "{ [it] y = GridSample (x, at) }",
        "images",
    ),
    (
        20,
        21,
        "g (float[1, c, 3] x, float[2] w) => (float[1, c, 3] y)"
        "{ [it] y = GroupNormalization <num_groups = 2> (x, w, w) }",
        "channel count",
    ),
    *[
        (*ends, POOLED + "{ [it] y = MaxPool <kernel_shape = [1], strides = [2], ceil_mode = 1> (x) }", "padding")
        for ends in ((21, 22), (22, 21))
    ],
    *[
        (*ends, "g (float[2] x) => (float8e4m3fnuz[2] y) { [it] y = Cast <to = 18> (x) }", "saturates")
        for ends in ((23, 24), (24, 23))
    ],
    *[
        (*ends, "g (float[2] x) => (float[2] y, bool[2] mask) { [it] y, mask = Dropout (x) }", "mask is used")
        for ends in ((11, 12), (12, 11))
    ],
    (
        11,
        10,
        "g (bool c, float[2] a, float[3] b) => (float[?] y) { [it] y = If (c) <"
        "then_branch = yes () => (float[2] p) { p = Neg (a) }, else_branch = no () => (float[3] q) { q = Neg (b) }> }",
        "different shapes",
    ),
    (
        12,
        13,
        f"g ({IMAGE}, float[a] s, int64[b] to) => (float[?, ?, ?, ?] y) <float[0] roi = {{}}>"
        "{ [it] y = Resize (x, roi, s, to) }",
        "empty one",
    ),
    (18, 17, "g (float[2] x, int64[1] axes) => (float[1] y) { [it] y = ReduceLogSumExp (x, axes) }", "computed"),
    (23, 24, ATTENDED.format(1) + "{ [it] y = Attention (x, x, x, mask) }", "shorter than its keys"),
    (29, 28, SCATTERED + '{ [it] y = ScatterElements <axis = 1, reduction = "mean"> (x, at, new) }', "mean"),
    (28, 27, "g (float[2] x) => (float[2] y) { [it] y = Mod (x, x) }", "fmod"),
]


@each(REFUSALS)
def test_refusal_names_the_node_and_writes_nothing(row, tmp_path):
    source = model_at(row[0], row[2], tmp_path)
    result = report("--target=onnx", f"--opset={row[1]}", "-o", tmp_path / "result.onnx", source)
    (finding,) = [finding for finding in result["findings"] if finding["rule"] == "unconvertible-node"]
    assert finding["location"]["node"] == "it"
    assert row[3] in finding["message"]
    assert list(tmp_path.iterdir()) == [source]


def test_node_that_would_lose_its_kernel_is_refused_unless_the_runtime_is_no_target(tmp_path):
    graph = "g (double[1, 1, 2, 2] x, double[1, 1, 1, 2] at) => (double[1, 1, 1, 1] y) { [it] y = GridSample (x, at) }"
    source, result = model_at(20, graph, tmp_path), tmp_path / "result.onnx"
    (finding,) = report("--opset=19", "-o", result, source)["findings"]
    assert (finding["rule"], finding["location"]["node"]) == ("unconvertible-node", "it")
    assert not result.exists()
    with pytest.raises(Exception, match="Could not find an implementation"):
        _verify.load(str(convert(source, 19)))


NESTED = """
g (bool c, float[2, 3, 4] x) => (float[2, 3, 4] y) <int64 twice = {2}> {
  y = Loop (twice, "", x) <body = step (int64 i, bool go, float[2, 3, 4] a) => (bool again, float[2, 3, 4] b) {
    again = Identity (go)
    b = If (c) <then_branch = yes () => (float[2, 3, 4] p) { p = Softmax (a) },
                else_branch = no () => (float[2, 3, 4] q) { q = local.Centre (a) }>
  }>
}
<domain: "local", opset_import: ["" : 11]>
Centre (a) => (b) { mean = ReduceMean <axes = [1]> (a) share = Softmax (a) b = Sub (share, mean) }
"""


def test_subgraphs_and_functions_are_converted(tmp_path):
    source = model_at(11, NESTED, tmp_path, imports=', "local" : 1')
    raised = convert(source, 21)
    assert [function.opset_import[0].version for function in onnx.load(raised).functions] == [21]
    for result in (raised, convert(raised, 11)):
        for branch in (True, False):
            feed = seeded_feed(source) | {"c": np.array(branch)}
            _verify.difference(outputs_of(result, feed), outputs_of(source, feed))


def test_attribute_from_a_caller_is_refused_until_the_function_is_inlined(tmp_path):
    graph = """g (float[2, 3] x) => (float[2, 1] y) { y = local.Mean <over = [1]> (x) }
    <domain: "local", opset_import: ["" : 17]> Mean <over> (a) => (b) { b = ReduceMean <axes: ints = @over> (a) }"""
    source, result = model_at(17, graph, tmp_path, imports=', "local" : 1'), tmp_path / "result.onnx"
    assert "inline-functions" in run("--opset=18", "-o", result, source).stdout
    assert not result.exists()
    assert run("--passes=inline-functions", "--opset=18", "-o", result, source).returncode == 0
    assert_same_values(result, source)


def test_integer_constant_in_a_function_is_refused_below_opset_9_until_it_is_inlined(tmp_path):
    graph = """g (float[2, 3] x) => (float[6] y) { y = local.Flat (x) }
    <domain: "local", opset_import: ["" : 13]> Flat (a) => (b) {
      all = Constant <value_ints = [-1]> () b = Reshape (a, all) }"""
    source, result = model_at(13, graph, tmp_path, imports=', "local" : 1'), tmp_path / "result.onnx"
    assert "inline-functions" in run("--opset=8", "-o", result, source).stdout
    assert run("--passes=inline-functions", "--opset=8", "-o", result, source).returncode == 0
    onnx.checker.check_model(result, full_check=True)
    assert_same_values(result, source)


def test_metadata_and_other_domains_are_kept(tmp_path):
    graph = """g (float[n, 3] x) => (float[n, 1] y) <float[3] w = {1, 2, 3}> {
      s = Mul (x, w) [mean] m = ReduceMean <axes = [1]> (s) y = ai.onnx.ml.Binarizer (m) }"""
    model = parse(graph, 13, 10, ', "ai.onnx.ml" : 1')

    def documented(proto):
        (mean,) = [node for node in proto.graph.node if node.name == "mean"]
        return [proto, proto.graph, mean, proto.graph.input[0], proto.graph.initializer[0]]

    for index, part in enumerate(documented(model)):
        part.doc_string = f"about {index}"
        part.metadata_props.add(key="origin", value=str(index))
    model.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    model.graph.quantization_annotation.add(tensor_name="s")
    result = onnx.load(convert(save(model, tmp_path / "source.onnx"), 21))
    for before, after in zip(documented(model), documented(result), strict=True):
        assert (after.doc_string, after.metadata_props) == (before.doc_string, before.metadata_props)
    assert result.graph.input == model.graph.input
    assert result.graph.quantization_annotation == model.graph.quantization_annotation
    assert result.opset_import[1] == model.opset_import[1]


def test_weights_of_an_ir_3_model_stay_constant(tmp_path):
    graph = "g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Mul (x, w) }"
    source = model_at(8, graph, tmp_path, ir_version=3)
    result = convert(source, 13)
    assert ([value.name for value in onnx.load(result).graph.input], onnx.load(result).ir_version) == (["x"], 7)
    assert_same_values(result, source)
