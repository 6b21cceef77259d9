"""Nodes on constant tensors, folded. The judges are ONNX's own examples, and ONNX Runtime on random hard numbers."""

import re
import warnings
from collections import Counter

import numpy as np
import onnx
from generated import Graph, declare, load, outputs, rewrite_all, seeded
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from support import ROOT

FLOATS = [np.float32, np.float64, np.float16]
INTEGERS = [np.int64, np.int32, np.int8, np.uint8, np.int16, np.uint32, np.uint64]
CASES_PER_OPERATOR = 40


def evaluated_operators():
    tables = "".join(path.read_text() for path in (ROOT / "core/families").glob("*_values.cpp"))
    return {name for names in re.findall(r'evaluates\("([\w ]+)"', tables) for name in names.split()}


def folded_values(path):
    """The outputs of a model that is nothing but constants; None if a node is left."""
    graph = onnx.load(path).graph
    if any(node.op_type != "Constant" for node in graph.node):
        return None
    values = {node.output[0]: numpy_helper.to_array(node.attribute[0].t) for node in graph.node}
    return [values[output.name] for output in graph.output]


def assert_same(actual, wanted, model):
    for ours, theirs in zip(actual, map(np.asarray, wanted), strict=True):
        text = onnx.printer.to_text(model)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), text
        if ours.dtype.kind in "iub":
            assert np.array_equal(ours, theirs), text
        else:
            digits = {8: 1e-7, 4: 2e-5}.get(ours.dtype.itemsize, 1e-2)
            np.testing.assert_allclose(ours.astype(float), theirs.astype(float), digits, digits, err_msg=text)


def test_onnx_examples_fold_to_their_results(tmp_path):
    known, cases = evaluated_operators(), []
    with warnings.catch_warnings(action="ignore"):
        examples = collect_testcases()
    for example in examples:
        graph = example.model.graph
        if len(graph.node) != 1 or graph.node[0].op_type not in known or not example.data_sets:
            continue
        given, wanted = (
            [numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value for value in values]
            for values in example.data_sets[0]
        )
        if all(isinstance(value, np.ndarray | np.generic) for value in [*given, *wanted]):
            model = onnx.ModelProto.FromString(example.model.SerializeToString())
            names = [entry.name for entry in graph.input]
            model.graph.initializer.extend(map(numpy_helper.from_array, map(np.asarray, given), names))
            model.ir_version = max(model.ir_version, 4)
            model.opset_import[0].version = max(model.opset_import[0].version, 9)
            del model.graph.input[:]
            cases.append((model, wanted))
    results = rewrite_all([model for model, _ in cases], tmp_path, "--passes=fold-constants", "--target=onnx")
    folded = Counter()
    for (model, wanted), (path, _) in zip(cases, results, strict=True):
        if path and (actual := folded_values(path)):
            assert_same(actual, wanted, model)
            folded[model.graph.node[0].op_type] += 1
    assert set(folded) == {model.graph.node[0].op_type for model, _ in cases}
    assert folded.total() > 0.7 * len(cases) > 400


def test_every_float16_and_every_tie_between_two_is_cast_as_numpy_does(tmp_path):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    steps = np.sort(halves[np.isfinite(halves)].astype(np.float64))
    ties = (steps[1:] + steps[:-1]) / 2
    near = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [np.nan, -np.inf]])
    graph = Graph(18)
    back = graph.op("Cast", graph.op("Cast", graph.constant(halves, np.float16), to=11), to=10)
    results = [declare(name, np.float16, None) for name in (back, graph.op("Cast", graph.constant(near, float), to=10))]
    ((path, _),) = rewrite_all([graph.model([], results)], tmp_path, "--passes=fold-constants")
    for actual, wanted in zip(folded_values(path), [halves, near.astype(np.float16)], strict=True):
        np.testing.assert_array_equal(actual, wanted)


class Case(Graph):
    """One node on random constants. Half of the cases have no hard number, so that most of those fold."""

    def __init__(self, rng):
        super().__init__(rng.choice([13, 18, 21]))
        self.rng, self.is_hard = rng, rng.random() < 0.5
        self.dtype = rng.choice([*FLOATS, np.float32, *INTEGERS[:2], rng.choice(INTEGERS)])
        self.shape = [rng.choice([1, 2, 3, 3, 4, 9]) for _ in range(rng.randint(1, 3))]
        self.axis = rng.randrange(-len(self.shape), len(self.shape))
        self.size = self.shape[self.axis]

    def number(self, dtype):
        rng, kind = self.rng, np.dtype(dtype).kind
        if kind == "b":
            return rng.random() < 0.5
        if kind == "f":
            hard = [np.nan, np.inf, -np.inf, -0.0, np.finfo(dtype).max, 0.5, 2.5, -1.5, 3e4]
            return rng.choice(hard) if self.is_hard and rng.random() < 0.1 else rng.uniform(-5, 5)
        limits = np.iinfo(dtype)
        if self.is_hard and rng.random() < 0.1:
            return rng.choice([limits.min, limits.max, limits.max // 3, 0])
        return rng.choice([-1, 1] if kind == "i" else [1]) * rng.randint(1, 6)

    def tensor(self, shape=None, dtype=None):
        shape, dtype = self.shape if shape is None else shape, dtype or self.dtype
        numbers = [self.number(dtype) for _ in range(int(np.prod(shape)))]
        return self.constant(np.array(numbers, dtype).reshape(shape), dtype)

    def broadcasting(self, dtype=None):
        sizes = [self.rng.choice([size, size, 1]) for size in self.shape]
        return self.tensor(sizes[self.rng.choice([0, 0, 1]) :], dtype)

    def integers(self, low, high, shape):
        return self.constant(np.reshape([self.rng.randint(low, high) for _ in range(int(np.prod(shape)))], shape))

    def indices(self, shape):
        return self.integers(-self.size, self.size - 1, shape)

    def flag(self):
        return self.rng.randint(0, 1)

    def reduction(self, kind):
        axes = self.rng.sample(range(len(self.shape)), self.rng.randint(1, len(self.shape)))
        if kind == "ReduceSum" or self.opset >= 18:
            return [self.tensor(), self.constant(axes)], {"keepdims": self.flag()}
        return [self.tensor()], {"axes": axes, "keepdims": self.flag()}

    def forms(self):
        """By operators: their operands and attributes."""
        rng, rank, shape, tensor, along = self.rng, len(self.shape), self.shape, self.tensor, {"axis": self.axis}
        inner = shape[-1]
        ends = [-(2**63), -7, -2, -1, 0, 1, 2, 5, 2**63 - 1]
        element_type = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(rng.choice([*FLOATS, *INTEGERS, bool])))
        return {
            "Abs Acos Asin Atan BitwiseNot Ceil Cos Erf Exp Floor Identity IsInf IsNaN Log Neg NonZero Reciprocal Relu "
            "Round Sigmoid Sign Sin Sqrt Tan Tanh": lambda _: ([tensor()], {}),
            "Add BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less LessOrEqual Mul Pow Sub":
                lambda _: ([self.broadcasting(), self.broadcasting()], {}),
            "Max Mean Min Sum": lambda _: ([self.broadcasting() for _ in range(rng.randint(1, 3))], {}),
            "And Or Xor": lambda _: ([self.broadcasting(bool), self.broadcasting(bool)], {}),
            "Not": lambda _: ([tensor(dtype=bool)], {}),
            "Mod": lambda _: ([tensor(), self.broadcasting()], {"fmod": self.flag()}),
            "BitShift": lambda _: ([tensor(dtype=np.uint8), tensor(dtype=np.uint8)],
                                   {"direction": rng.choice(["LEFT", "RIGHT"])}),
            "Where": lambda _: ([self.broadcasting(bool), self.broadcasting(), self.broadcasting()], {}),
            "Cast": lambda _: ([tensor()], {"to": element_type}),
            "CastLike": lambda _: ([tensor(), tensor(dtype=rng.choice(FLOATS + INTEGERS))], {}),
            "Clip": lambda _: ([tensor(), rng.choice([tensor([]), ""]), tensor([])], {}),
            "CumSum": lambda _: ([tensor(), self.constant(self.axis)],
                                 {"exclusive": self.flag(), "reverse": self.flag()}),
            "Softmax Flatten": lambda _: ([tensor()], along),
            "Trilu": lambda _: ([tensor([*shape, 3]), self.integers(-3, 3, [])], {"upper": self.flag()}),
            "Reshape": lambda _: ([tensor(), self.constant([-1, self.size])], {}),
            "Squeeze Unsqueeze": lambda _: ([tensor([1, *shape]), self.constant([0])], {}),
            "Transpose": lambda _: ([tensor()], {"perm": rng.sample(range(rank), rank)}),
            "Expand": lambda _: ([self.broadcasting(), self.constant([2, *shape])], {}),
            "Tile": lambda _: ([tensor(), self.integers(0, 2, [rank])], {}),
            "Concat": lambda _: ([tensor(), tensor(), tensor()], along),
            "Split": lambda _: ([tensor(), self.constant([1, self.size - 1])], along),
            "Slice": lambda _: ([tensor(), *(self.constant([rng.choice(each)]) for each in
                                             (ends, ends, [self.axis], [1, 1, 2, -1, -3, 2**40]))], {}),
            "Pad": lambda _: ([tensor(), self.integers(-self.is_hard, 2, [2 * rank]), tensor([])],
                              {"mode": rng.choice(["constant", "edge", "reflect", "wrap"])}),
            "Gather": lambda _: ([tensor(), self.indices(rng.choice([[], [3], [2, 2]]))], along),
            "Compress": lambda _: ([tensor(), tensor([self.size], bool)], rng.choice([along, {}])),
            "GatherElements": lambda _: ([tensor(), self.indices(shape)], along),
            "GatherND": lambda _: ([tensor([2, self.size, *shape]), self.integers(-1, 0, [2, 3, 2])],
                                   {"batch_dims": self.flag()}),
            "ScatterElements": lambda _: ([tensor(), self.indices([1] * rank), tensor([1] * rank)], along),
            "ScatterND": lambda _: ([tensor(), self.integers(-1, shape[0] - 1, [2, 1]), tensor([2, *shape[1:]])], {}),
            "ConstantOfShape": lambda _: ([self.constant(shape)], {"value": numpy_helper.from_array(
                np.array([self.number(self.dtype)], self.dtype))}),
            "Range": lambda _: ([self.constant(rng.choice([-2, 0, 0.3, 1, 7]), rng.choice(kinds))
                                 for kinds in [[rng.choice([np.float32, np.float64, np.int64])]] * 3], {}),
            "OneHot": lambda _: ([self.integers(-5, 5, shape), self.constant(4), tensor([2], np.float32)], along),
            "EyeLike": lambda _: ([tensor([self.size, 3])], {"k": rng.randint(-2, 2)}),
            "ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare": self.reduction,
            "ArgMax ArgMin": lambda _: ([tensor()], along | {"select_last_index": self.flag()}),
            "MatMul": lambda _: ([tensor(), tensor(rng.choice([[inner], [inner, 2], [2, 1, inner, 3]]))], {}),
            "Gemm": lambda _: ([tensor([3, 3]), tensor([3, 3]), tensor([3])],
                               {"transA": self.flag(), "transB": self.flag(), "alpha": 0.5, "beta": 2.0}),
            "Einsum": lambda _: ([tensor([3, 3]), tensor([3, 3])],
                                 {"equation": rng.choice(["ij,jk->ki", "ii,ij->j", "ij,kl->ijl", "ij,ij->"])}),
        }  # fmt: skip

    def of(self, kind):
        operands, attributes = next(form for kinds, form in self.forms().items() if kind in kinds.split())(kind)
        self.op(kind, *operands, **attributes)
        self.nodes[0].output.extend(["second"] * (kind == "Split"))
        return self.model([], [onnx.ValueInfoProto(name=name) for name in self.nodes[0].output])


def traps_the_processor(model):
    """Integer division by zero, or of the lowest number, ends the whole process."""
    operands = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    node = model.graph.node[0]
    divisor = operands[node.input[1]] if node.op_type in ("Div", "Mod") else np.float32(1)
    return divisor.dtype.kind != "f" and np.isin(divisor, [0, -1]).any()


def test_random_nodes_fold_to_what_onnx_runtime_computes(tmp_path):
    rng, kinds = seeded("evaluator"), evaluated_operators() - {"Scatter"}
    models = [Case(rng).of(kind) for kind in sorted(kinds) for _ in range(CASES_PER_OPERATOR)]
    folded, ran = Counter(), 0
    for model, (path, _) in zip(models, rewrite_all(models, tmp_path, "--passes=fold-constants"), strict=True):
        session = None if traps_the_processor(model) else load(model)
        wanted = session and outputs(session, {})
        ran += bool(wanted)
        if wanted and (actual := folded_values(path)):
            assert_same(actual, wanted, model)
            folded[model.graph.node[0].op_type] += 1
    assert len(kinds - set(folded)) <= 2
    assert folded.total() > 0.85 * ran > 1500
