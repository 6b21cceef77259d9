"""--opset on seeded random models: the result gives ONNX Runtime's values for the original, or a node is refused.

Both run with the default session options, on inputs that break textbook formulas and on inputs with an empty axis.
"""

import contextlib
import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from generated import REFUSALS, seeded
from support import parse, rules_in, run, save

SEEDS = range(2)
MODELS_OF_EACH_KIND = 40
OPSETS = range(7, 29)
DTYPES = {"float": "f4", "float16": "f2", "double": "f8", "int32": "i4", "int64": "i8", "bool": "?"}
MEANS_AND_SPREADS = [(0, 1), (10, 0.01), (1000.1, 0), (300, 0.5), (-2000, 4), (0, 0), (0, 100), (0, 8000), (0, 1e-3)]
SIZES = {"n": 2, "h": 3, "w": 6}


@dataclass
class Case:
    """A graph that computes `y`. Inputs are described by their type and axes, of which SIZES has the dynamic ones."""

    first_opset: int
    nodes: Callable[[int], str]  # in the form of an opset
    inputs: dict[str, tuple[str, list]]
    constants: str = ""
    # The exact values, which count as right too: ONNX Runtime's own are poor for some inputs.
    exact: Callable | None = None
    feeds: list[dict] = field(default_factory=list)

    def model(self, opset):
        inputs = ", ".join(f"{elem}{listed(axes) if axes else ''} {name}" for name, (elem, axes) in self.inputs.items())
        constants = f"<{self.constants}>" if self.constants else ""
        return parse(f"g ({inputs}) => (y) {constants} {{ {self.nodes(opset)} }}", opset, ir_version=10)

    def hard_feeds(self, rng):
        def feed(sizes, mean, spread):
            return {
                name: np.asarray(rng.normal(mean, spread, [sizes.get(axis, axis) for axis in axes]), DTYPES[elem])
                for name, (elem, axes) in self.inputs.items()
            }

        if self.feeds:
            return self.feeds
        empty = [feed(SIZES | {axis: 0}, 0, 1) for axis in SIZES]
        return [feed(SIZES, *numbers) for numbers in MEANS_AND_SPREADS] + empty


def listed(items):
    return f"[{', '.join(map(str, items))}]"


def constant(name, values, elem="int64"):
    array = np.asarray(values, DTYPES[elem])
    # The text form spells a float16 by its bits.
    items = (array.view("u2") if elem == "float16" else array).ravel().tolist()
    return f"{elem}{listed(array.shape) if array.ndim else ''} {name} = {{{listed(items)[1:-1]}}}"


def image(rng, elems=("float", "float", "float16", "double")):
    n, h, w = (rng.choice([axis, size]) for axis, size in SIZES.items())
    return rng.choice(elems), [n, 4, h, w]


def standardised(x, axes, epsilon):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def layer_normalization(rng):
    x, axis, epsilon = image(rng), rng.choice([-1, 3, 2, -2]), rng.choice([1e-5, 1e-12])
    scale = np.arange(1, 19).reshape(3, 6)[0 if axis % 4 == 3 else ...]
    results = rng.choice(["y", "y", 'y, "", inverse'])
    return Case(
        17,
        lambda _: f"{results} = LayerNormalization <axis = {axis}, epsilon = {epsilon}> (x, scale, scale)",
        {"x": x},
        constant("scale", rng.choice([scale, scale.ravel()]), x[0]),
        lambda x: standardised(x, tuple(range(axis % 4, 4)), epsilon) * scale + scale,
    )


def group_normalization(rng):
    x, since = image(rng), rng.choice([18, 21])
    per_group = np.array(rng.choice([[2], [2, 3]]))
    per_channel = np.repeat(per_group, 4 // len(per_group))

    def exact(x):
        weight = per_channel[:, None, None]
        return standardised(x.reshape(len(x), 2, -1), 2, 1e-5).reshape(x.shape) * weight + weight

    return Case(
        since,
        lambda opset: "y = GroupNormalization <num_groups = 2> (x, {0}, {0})".format("g" if opset < 21 else "c"),
        {"x": x},
        f"{constant('g', per_group, x[0])}, {constant('c', per_channel, x[0])}",
        exact,
    )


def mean_variance_normalization(rng):
    axes = rng.choice([(0, 2, 3), (3,), (1, 2)])
    return Case(
        9,
        lambda _: f"y = MeanVarianceNormalization <axes = {listed(axes)}> (x)",
        {"x": image(rng)},
        exact=lambda x: standardised(x, axes, 1e-18),
    )


def activation(rng):
    first_opsets = {"Softplus": 7, "Softsign": 7, "Selu": 7, "LeakyRelu": 7, "Celu": 12, "HardSwish": 14, "Mish": 18}
    first_opsets |= {"Gelu": 20, 'Gelu <approximate = "tanh">': 20, "Swish": 24}
    op, since = rng.choice(list(first_opsets.items()))
    exact = (lambda x: np.logaddexp(x, 0)) if op == "Softplus" else None
    return Case(since, lambda _: f"y = {op} (x)", {"x": image(rng)}, exact=exact)


def reduction(rng):
    op = rng.choice(["ReduceLogSumExp", "ReduceLogSumExp", "ReduceL2", "ReduceMax", "ReduceMean"])
    axes, keep = rng.choice([(1,), (0, 3), (2, 3)]), rng.choice([0, 1])

    def nodes(opset):
        attribute, operand = (f", axes = {listed(axes)}", "") if opset < 18 else ("", ", axes")
        return f"y = {op} <keepdims = {keep}{attribute}> (x{operand})"

    exact = (lambda x: np.logaddexp.reduce(x, axes, keepdims=bool(keep))) if op == "ReduceLogSumExp" else None
    return Case(7, nodes, {"x": image(rng)}, constant("axes", axes), exact)


def reduction_over_fed_axes(rng):
    op, elem = rng.choice(["ReduceLogSumExp", "ReduceL1", "ReduceL2", "ReduceL2"]), rng.choice(["float", "double"])
    large = 1e30 if elem == "double" else 1e3
    feeds = [{"x": np.array([[large, 2], [3, 4]], DTYPES[elem]), "axes": np.array([axis])} for axis in (0, 1)]
    exact = (lambda x, axes: np.logaddexp.reduce(x, axes[0], keepdims=True)) if op == "ReduceLogSumExp" else None
    return Case(18, lambda _: f"y = {op} (x, axes)", {"x": (elem, [2, 2]), "axes": ("int64", [1])}, "", exact, feeds)


def softmax(rng):
    op, axis = rng.choice(["Softmax", "LogSoftmax", "Hardmax"]), rng.randrange(-3, 4)
    return Case(11, lambda _: f"y = {op} <axis = {axis}> (x)", {"x": image(rng, ["float"])})


def ramp(rng):
    elem = rng.choice(["int32", "int64", "float", "double"])
    ends = [(0, 2**25 + 1, 2**24), (7, -8, -3), (5, 5, 1), (5, 2, 2), (-3, 2**30 + 1, 2**29), (2, 5, -7)]
    if "int" not in elem:
        ends += [(0, 1000, 0.1), *((rng.randrange(9) / 10, rng.randrange(30) / 10, 0.1) for _ in range(20))]
    names = ["start", "limit", "delta"]
    feeds = [{name: np.array(end, DTYPES[elem]) for name, end in zip(names, row, strict=True)} for row in ends]
    return Case(11, lambda _: "y = Range (start, limit, delta)", dict.fromkeys(names, (elem, [])), feeds=feeds)


def reshape_to_computed_sizes(rng):
    order = rng.sample(range(4), 4)
    nodes = "sizes = Shape (x) target = Gather (sizes, order) y = Reshape <allowzero = 1> (x, target)"
    return Case(14, lambda _: nodes, {"x": image(rng)}, constant("order", order))


def size_that_is_one_unless_empty(rng):
    use = rng.choice(["y = Slice (other, zero, count, zero)", "y, at = TopK <axis = 0> (other, count)"])
    nodes = f"head = Slice (x, zero, one, zero) count = Shape (head) {use}"
    inputs = {"x": ("float", ["n"]), "other": ("float", [4])}
    return Case(10, lambda _: nodes, inputs, f"{constant('zero', [0])}, {constant('one', [1])}")


def pad(rng):
    pads = [0, 0, *rng.choices(range(-1, 2), k=2), 0, 0, *rng.choices(range(-1, 2), k=2)]
    mode = rng.choice(["constant", "edge", "reflect"])

    def nodes(opset):
        attribute, operand = (f", pads = {listed(pads)}", "") if opset < 11 else ("", ", pads")
        return f'y = Pad <mode = "{mode}"{attribute}> (x{operand})'

    return Case(7, nodes, {"x": image(rng)}, constant("pads", pads))


def pool(rng):
    op = rng.choice(["MaxPool <", "AveragePool <", "AveragePool <count_include_pad = 1, "])
    kernel, stride, pads = rng.randint(2, 3), rng.randint(1, 3), rng.choices([0, 1], k=4)
    window = f"kernel_shape = [{kernel}, {kernel}], strides = [{stride}, {stride}], pads = {listed(pads)}"
    nodes = f"y = {op}{window}, ceil_mode = {rng.choice([0, 1])}> (x)"
    return Case(10, lambda _: nodes, {"x": (rng.choice(["float", "float16"]), ["n", 4, 5, 6])})


def resize_to_sizes(rng):
    inputs = {"x": ("float", [1, 1, 2, 2]), "none": ("float", [rng.choice([0, "k"])])}
    feeds = [{"x": np.arange(4, dtype="f4").reshape(1, 1, 2, 2), "none": np.zeros(0, "f4")}]
    return Case(
        11,
        lambda opset: "y = Resize (x, none, none, sizes)" if opset < 13 else 'y = Resize (x, "", "", sizes)',
        inputs,
        constant("sizes", [1, 1, 3, 5]),
        feeds=feeds,
    )


def dropout_mask(rng):
    nodes = "kept, mask = Dropout (x) y = " + rng.choice(["Identity (kept)", "Cast <to = 1> (mask)"])
    return Case(7, lambda _: nodes, {"x": image(rng, ["float"])})


def quantized_moves(rng):
    requantize = "{1}q = QuantizeLinear ({0}, scale, zero) {1} = DequantizeLinear ({1}q, scale, zero)"
    steps = [
        requantize,
        "{1} = Transpose <perm = [0, 1, 3, 2]> ({0})",
        "{1} = Reshape ({0}, shape)",
        "{1} = MaxPool <kernel_shape = [1, 1]> ({0})",
        "{1} = Identity ({0})",
        "{1} = Cast <to = 1> ({0})",
        "{1} = Relu ({0})",
    ]
    chain = [requantize, *rng.choices(steps, k=rng.randint(1, 4))]
    names = [rng.choice(["x", "x", "weight"]), *(f"v{index}" for index in range(len(chain)))]
    nodes = " ".join(step.format(*names[index:]) for index, step in enumerate(chain))
    nodes += f" top = ReduceMax ({rng.choice(names)}) y = Add ({names[-1]}, top)"
    constants = f"float scale = {{0.1}}, int8 zero = {{{rng.choice([0, 3])}}}, {constant('shape', [2, 2, 3, 2])}, "
    constants += constant("weight", np.arange(24).reshape(1, 4, 2, 3) - 9, "float")
    return Case(13, lambda _: nodes, {"x": ("float", [1, 4, 2, 3])}, constants)


def attention(rng):
    attributes = f"is_causal = {rng.choice([0, 1])}, qk_matmul_output_mode = {rng.choice([0, 2, 3])}"
    results = rng.choice(["y", 'y, "", "", scores', 'attended, "", "", y'])
    # Kernel and definition round the scores differently, which the softmax magnifies if they are large.
    nodes = f"q = Sin (x) k = Cos (x) {results} = Attention <{attributes}> (q, k, k)"
    return Case(23, lambda _: nodes, {"x": image(rng, ["float"])})


def rotary_embedding(rng):
    n = rng.choice(["n", 2])
    inputs = {"x": ("float", [n, "h", rng.choice(["w", 6])]), "angle": ("float", [n, "h", 3])}
    nodes = "c = Cos (angle) s = Sin (angle) y = RotaryEmbedding <num_heads = 1> (x, c, s)"
    return Case(23, lambda _: nodes, inputs)


def affine_grid(rng):
    size = [rng.choice([1, 2]), 3, *rng.choices([1, 2, 5], k=rng.choice([2, 3]))]
    nodes = f"theta = Sin (x) y = AffineGrid <align_corners = {rng.choice([0, 1])}> (theta, size)"
    return Case(20, lambda _: nodes, {"x": ("float", [size[0], len(size) - 2, len(size) - 1])}, constant("size", size))


KINDS = [
    layer_normalization,
    group_normalization,
    mean_variance_normalization,
    activation,
    reduction,
    reduction_over_fed_axes,
    softmax,
    ramp,
    reshape_to_computed_sizes,
    size_that_is_one_unless_empty,
    pad,
    pool,
    resize_to_sizes,
    dropout_mask,
    quantized_moves,
    attention,
    rotary_embedding,
    affine_grid,
]


def session(model):
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return ort.InferenceSession(model, options)


def working_runs(model, feeds):
    """Each feed on which the model runs, with its output."""
    runs = []
    with contextlib.suppress(*REFUSALS):
        runner = session(model.SerializeToString())
        for feed in feeds:
            with contextlib.suppress(*REFUSALS):
                runs.append((feed, runner.run(None, feed)[0]))
    return runs


def is_near(actual, wanted):
    slack = {"float16": 1e-2, "float32": 1e-3, "float64": 1e-3}.get(actual.dtype.name, 0)
    return actual.shape == wanted.shape and np.allclose(actual, wanted, slack, slack, equal_nan=True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_conversion_keeps_the_values_or_names_a_node(kind, seed, tmp_path):
    rng = seeded(f"{seed} {kind.__name__}")
    by_target = defaultdict(dict)
    for index in range(MODELS_OF_EACH_KIND):
        case = kind(rng)
        model = case.model(rng.randrange(case.first_opset, OPSETS.stop))
        if runs := working_runs(model, case.hard_feeds(np.random.default_rng(rng.getrandbits(32)))):
            by_target[rng.choice(OPSETS)][save(model, tmp_path / f"{index}.onnx")] = case, runs

    compared = 0
    for target, sources in by_target.items():
        folder = tmp_path / f"at-{target}"
        folder.mkdir()
        destination = folder if len(sources) > 1 else folder / next(iter(sources)).name
        reports = json.loads(run("--output-format=json", f"--opset={target}", "-o", destination, *sources).stdout)
        findings = {file["path"]: file["findings"] for file in reports["files"]}
        for source, (case, runs) in sources.items():
            story = f"to opset {target}: {onnx.printer.to_text(onnx.load(source))}"
            if not (result := folder / source.name).exists():
                assert "unconvertible-node" in rules_in(findings[str(source)]), story
                continue
            runner = session(result)
            for feed, wanted in runs:
                (actual,) = runner.run(None, feed)
                assert actual.dtype == wanted.dtype, story
                if not is_near(actual, wanted):
                    assert case.exact and wanted.size, story
                    assert is_near(actual, case.exact(**feed | {"x": feed["x"].astype(float)})), story
            compared += 1
    assert compared >= MODELS_OF_EACH_KIND / 5
