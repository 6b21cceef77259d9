"""Random programs as a tracer would leave them, repaired and then compared with NumPy at other sizes.

Each step is written once, against a tracer that computes its result in NumPy and records its nodes. As in a real trace,
every size that a step takes from a shape ends up as a constant.
"""

import numpy as np
import onnx
import pytest
from generated import seeded
from onnx import helper, numpy_helper
from support import outputs_of, report, save

PROGRAMS = 150
END = np.iinfo(np.int64).max
MEANINGS = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "MatMul": np.matmul,
    "Tanh": np.tanh,
    "Where": np.where,
    "Reshape": np.reshape,
    "Tile": np.tile,
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "CumSum": lambda x, axis: np.cumsum(x, int(axis)),
    "Expand": lambda x, shape: x * np.ones(shape, x.dtype),
    "Gather": lambda x, indices, axis: np.take(x, indices, axis),
    "Range": np.arange,
    "ReduceSum": lambda x, axes: x.sum(tuple(axes), keepdims=True),
    "Slice": lambda x, starts, ends, axes: x.take(range(x.shape[axes[0]])[starts[0] : ends[0]], axes[0]),
    "Transpose": lambda x, perm: x.transpose(perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
}


class Traced:
    def __init__(self, name, array):
        self.name, self.array, self.shape = name, array, array.shape


class Tracer:
    """`tracer.Add(x, 1.0)` gives the result, and records the node."""

    def __init__(self):
        self.nodes, self.constants = [], {}

    def constant(self, value):
        """Equal constants are one tensor, as exporters make them."""
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        key = (array.dtype, array.shape, array.tobytes())
        return self.constants.setdefault(key, Traced(f"c{len(self.constants)}", array))

    def __getattr__(self, operator):
        def apply(*operands, **attributes):
            operands = [each if isinstance(each, Traced) else self.constant(each) for each in operands]
            result = Traced(f"v{len(self.nodes)}", MEANINGS[operator](*(each.array for each in operands), **attributes))
            self.nodes.append(helper.make_node(operator, [each.name for each in operands], [result.name], **attributes))
            return result

        return apply


def weights(*shape):
    return np.sin(np.arange(np.prod(shape)) * 7.0).reshape(shape) / 2


# Every step takes and gives [batch, length, 8].
def attention(t, x, b, n):
    heads = t.Reshape(t.Transpose(t.Reshape(x, [b, n, 2, 4]), perm=[0, 2, 1, 3]), [b * 2, n, 4])
    scores = t.Div(t.MatMul(heads, t.Transpose(heads, perm=[0, 2, 1])), 2.0)
    mixed = t.MatMul(t.Where(np.tri(n, dtype=bool), t.Tanh(scores), 0.0), heads)
    return t.Reshape(t.Transpose(t.Reshape(mixed, [b, 2, n, 4]), perm=[0, 2, 1, 3]), [b, n, 8])


def dense(t, x, b, n):
    return t.Reshape(t.MatMul(t.Reshape(x, [b * n, 8]), weights(8, 8)), [b, n, 8])


def flattened(t, x, b, n):
    return t.Reshape(t.CumSum(t.Reshape(x, [b, -1]), 1), [b, n, 8])


def token(t, x, b, n):
    return t.Concat(t.Expand(weights(1, 1, 8), [b, 1, 8]), x, axis=1)


def distances(t, x, b, n):
    scores = t.Add(t.MatMul(x, t.Transpose(x, perm=[0, 2, 1])), np.subtract.outer(np.arange(n), np.arange(n)) * 1.0)
    return t.MatMul(t.Tanh(scores), x)


def column(values):
    return np.asarray(values, float)[:, None]


# Frozen, these fail at any other length.
LOUD = [
    attention,
    dense,
    flattened,
    distances,
    lambda t, x, b, n: t.Add(x, column(range(n))),
    lambda t, x, b, n: t.Add(x, column(range(1 - n, 1))),
    lambda t, x, b, n: t.Add(x, column(range(n, 0, -1))),
    lambda t, x, b, n: t.Add(x, t.Unsqueeze(t.Range(n - 1.0, -1.0, -1.0), [1])),
    lambda t, x, b, n: t.Div(t.Mul(x, column(range(1, n + 1))), float(n)),
    lambda t, x, b, n: t.Mul(x, np.full((n, 1), 1.5)),
    lambda t, x, b, n: t.Add(x, np.eye(n, 8)),
    lambda t, x, b, n: t.Add(x, t.Slice(weights(64, 8), [0], [n], [0])),
    lambda t, x, b, n: t.Add(x, t.Slice(weights(64, 8), [-n], [END], [0])),
    lambda t, x, b, n: t.Add(x, t.Gather(weights(64, 8), np.tile(np.arange(n), (b, 1)), axis=0)),
    lambda t, x, b, n: t.Add(x, t.Tile(t.ReduceSum(x, [1]), [1, n, 1])),
]
# These run at other lengths, and are wrong.
QUIET = [
    token,
    lambda t, x, b, n: t.Sub(x, t.Div(t.ReduceSum(x, [1]), float(n))),
    lambda t, x, b, n: t.Div(t.CumSum(x, 1), float(n)),
    lambda t, x, b, n: t.Sub(x, t.Gather(x, [n - 1], axis=1)),
    lambda t, x, b, n: t.Concat(t.Slice(x, [n // 2], [END], [1]), t.Slice(x, [0], [n // 2], [1]), axis=1),
    lambda t, x, b, n: t.Expand(t.ReduceSum(x, [1]), [b, n, 8]),
]
# These hold no size, but numbers that may equal one.
SOUND = [
    lambda t, x, b, n: t.Tanh(x),
    lambda t, x, b, n: t.Slice(x, [1], [END], [1]),
    lambda t, x, b, n: t.Add(x, np.arange(8.0)),
    lambda t, x, b, n: t.Mul(x, np.ones(8)),
    lambda t, x, b, n: t.Concat(t.Slice(x, [4], [8], [2]), t.Slice(x, [0], [4], [2]), axis=2),
]
# The file does not determine these.
LOST = [
    lambda t, x, b, n: t.Add(x, weights(n, 8)),
    lambda t, x, b, n: t.Add(x, column(range(n, 2 * n))),
    lambda t, x, b, n: t.Mul(x, column(np.linspace(0, 1, n))),
    lambda t, x, b, n: t.Mul(x, 1 / n),
    lambda t, x, b, n: t.Add(x, np.full((n, 1), 1 / n)),
    lambda t, x, b, n: t.Slice(x, [0], [n - 2], [1]),
]


def trace(steps, batch, length):
    """The model, its input and its output."""
    tracer = Tracer()
    x = source = Traced("x", weights(batch, length, 8).astype(np.float32))
    for step in steps:
        x = step(tracer, x, *x.shape[:2])
    graph = helper.make_graph(
        tracer.nodes,
        "traced",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", "length", 8])],
        [helper.make_tensor_value_info(x.name, onnx.TensorProto.FLOAT, ["batch", None, 8])],
        [numpy_helper.from_array(constant.array, constant.name) for constant in tracer.constants.values()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), source.array, x.array


def random_program(rng, *more):
    """The steps and the example, whose sizes are often the model's own numbers too: 2 heads of 4 make 8 features."""
    later = [*more, *rng.choices(LOUD + QUIET + SOUND, k=rng.randint(0, 4))]
    rng.shuffle(later)
    # A quiet step in front could make the length static, and leave no sign in the file.
    return [rng.choice(LOUD), *later], (rng.choice([1, 2, 3, 4]), rng.choice([8, 10, 13, 16]))


def repair(steps, example, folder):
    """The repaired model, and the warnings and errors that a lint of that file gives."""
    source, repaired = save(trace(steps, *example)[0], folder / "model.onnx"), folder / "repaired.onnx"
    result = report("--fix", "--unsafe-fixes", "-o", repaired, source)
    assert result["output"], result["failure"]
    return repaired, [finding for finding in report(repaired)["findings"] if finding["severity"] != "info"]


def assert_right_at(sizes, steps, model):
    _, x, wanted = trace(steps, *sizes)
    np.testing.assert_allclose(outputs_of(model, {"x": x})[0], wanted, rtol=2e-3, atol=2e-3, err_msg=f"at {sizes}")


def test_a_repair_that_ends_clean_is_right_at_other_sizes_and_most_do(tmp_path, subtests):
    clean = 0
    for seed in range(PROGRAMS):
        with subtests.test(seed=seed):
            steps, example = random_program(seeded(seed))
            repaired, findings = repair(steps, example, tmp_path)
            for sizes in [example] if findings else [example, (1, 7), (3, 12), (5, 21)]:
                assert_right_at(sizes, steps, repaired)
            clean += not findings
    assert clean >= 0.95 * PROGRAMS


@pytest.mark.parametrize("seed", range(5 * len(LOST)))
def test_an_axis_with_a_constant_that_is_not_determined_stays_loud(seed, tmp_path):
    steps, (batch, _) = random_program(seeded(f"lost {seed}"), LOST[seed % len(LOST)])
    repaired, findings = repair(steps, (batch, 13), tmp_path)
    assert any(finding["rule"] == "frozen-axis" and "stays frozen" in finding["why_no_fix"] for finding in findings)
    assert_right_at((batch, 13), steps, repaired)


def test_the_batch_is_freed_although_the_length_is_not(tmp_path):
    steps = [attention, LOST[0], dense]
    repaired, findings = repair(steps, (2, 10), tmp_path)
    assert [finding["message"] for finding in findings] == [
        "length is declared dynamic, but the model works only when it is 10"
    ]
    assert_right_at((5, 10), steps, repaired)


def test_a_deep_model_is_repaired_by_one_fix(tmp_path):
    source = save(trace([attention, dense, LOUD[4], SOUND[0]] * 100, 2, 10)[0], tmp_path / "model.onnx")
    result = report("--fix", "--unsafe-fixes", "-o", tmp_path / "repaired.onnx", source)
    titles = {finding["fix"]["title"] for finding in result["applied"] if finding["rule"] == "frozen-axis"}
    assert titles == {"compute 800 frozen constants from batch, length"}
    assert not result["findings"]


def test_a_safe_fix_keeps_the_declared_sizes_of_the_traced_example(tmp_path):
    model = trace([LOUD[4]], 2, 10)[0]
    model.graph.output[0].type.tensor_type.shape.dim[0].dim_value = 2
    path = save(model, tmp_path / "model.onnx")
    assert "stale-shape" in {finding["rule"] for finding in report("--fix", path)["findings"]}
    assert not report("--fix", "--unsafe-fixes", path)["findings"]
    assert_right_at((3, 7), [LOUD[4]], path)
