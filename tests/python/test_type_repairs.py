"""Random expressions whose exporter forgot its Casts, and kernels that stand in for others. NumPy is the judge."""

from functools import partial

import numpy as np
import onnx
from generated import Graph, declare, load, outputs, rewrite_all, seeded

BOOL, UINT8, INT8, INT32, INT64, HALF, FLOAT, DOUBLE = TYPES = [
    np.dtype(code) for code in ("?", "u1", "i1", "i4", "i8", "f2", "f4", "f8")
]
EDGES = [0, 1, 1, 2, 3, 7, 100, 127, 200, 255, 300, 2048, 70_000, 2**31 - 1, 5 * 10**9, -1, -7, -128, 0.25, -2.5, 300.5]
NUMBERS = [1.0, 0.5, 2.0, 255.0, -1.0, 1024.0, 1, 2, 4, 128, 255, -1, 1_000_000]
BINARY = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Min": np.minimum,
    "Max": np.maximum,
    "Less": np.less,
    "Equal": np.equal,
}
UNARY = {
    "ReduceSum": partial(np.sum, keepdims=True),
    "ReduceProd": partial(np.prod, keepdims=True),
    "ReduceMean": partial(np.mean, keepdims=True),
    "Neg": np.negative,
    "Abs": np.abs,
}
READINGS = ("pytorch", "numpy", "numpy with arrays")


def draw(rng, dtype):
    with np.errstate(all="ignore"):
        held = [edge for edge in EDGES if np.array(edge).astype(dtype).item() == edge]
    return np.array(rng.choices(held, k=4), dtype)


def pytorch_type(kind, operands):
    def rank(dtype):
        return "bif".index(dtype.kind.replace("u", "i"))

    tensors = [operand.dtype for operand in operands if operand.ndim]
    dtype = max(tensors, key=rank) if len(set(map(rank, tensors))) > 1 else np.result_type(*tensors)
    dtype = max([dtype, *(operand.dtype for operand in operands if not operand.ndim)], key=rank)
    if dtype.kind == "f" or kind not in ("Div", "ReduceMean", "ReduceSum", "ReduceProd"):
        return dtype
    return FLOAT if kind in ("Div", "ReduceMean") else INT64


class Expression:
    """A chain of operations, each on the last result and an input, a vector or a Python number."""

    def __init__(self, rng):
        self.graph, self.inputs, self.constants, self.steps = Graph(17), {}, {}, []
        value = self.input(rng)
        for _ in range(rng.randint(1, 3)):
            kind = rng.choice([*BINARY, *BINARY, *UNARY])
            operands = [value] if kind in UNARY else rng.sample([value, self.leaf(rng)], 2)
            value = self.graph.op(kind, *operands)
            self.steps.append((kind, operands, value))
        self.feeds = [{name: draw(rng, dtype) for name, dtype in self.inputs.items()} for _ in range(25)]

    def input(self, rng):
        self.inputs[name := f"x{len(self.inputs)}"] = rng.choice(TYPES)
        return name

    def leaf(self, rng):
        if rng.random() < 0.5:
            return self.input(rng)
        number = rng.choice(NUMBERS)
        scalar = np.array(number, FLOAT if isinstance(number, float) else INT64)
        array = rng.choice([scalar, scalar, draw(rng, rng.choice(TYPES))])
        self.constants[name := self.graph.constant(array, array.dtype)] = array
        return name

    def evaluate(self, feed, reading):
        """Every intermediate value; None if the reading refuses the expression."""
        values = feed | self.constants
        for kind, names, result in self.steps:
            operands = [values[name] for name in names]
            if reading == "pytorch":
                operands = [operand.astype(pytorch_type(kind, operands)) for operand in operands]
            elif reading == "numpy":
                operands = [operand if operand.ndim else operand.item() for operand in operands]
            # ONNX Runtime reduces integers in double.
            if (
                kind == "ReduceProd"
                and operands[0].dtype.kind != "f"
                and abs(np.prod(operands[0], dtype=float)) > 2**53
            ):
                return None
            try:
                values[result] = (BINARY | UNARY)[kind](*operands)
            except (OverflowError, TypeError):
                return None
        return values

    def has_valid_node_of_another_meaning(self, values):
        """A Div of two integers is valid ONNX, so nothing shows that it was meant to keep its fraction."""
        return any(
            len({values[name].dtype for name in names}) == 1
            and values[result].dtype not in (BOOL, values[names[0]].dtype)
            and values[names[0]].dtype in (INT32, INT64, *([UINT8, INT8] if kind == "Div" else []))
            for kind, names, result in self.steps
        )


def is_short(half):
    """Whether its elements have so few digits that float16 cannot have rounded them."""
    return np.isfinite(half).all() and not (half.view(np.uint16) % 8).any()


def forgotten_casts(rng):
    """A model that does not load, its feeds, and for each feed the result of every reading that its output allows."""
    while True:
        expression = Expression(rng)
        last = expression.steps[-1][2]
        example = expression.evaluate(expression.feeds[0], "pytorch")
        if not example or expression.has_valid_node_of_another_meaning(example):
            continue
        # A Cast at the end hides the type of the result, so that the declaration rules no reading out.
        is_hidden, declared = rng.random() < 0.5, example[last].dtype
        output = expression.graph.op("Cast", last, to=onnx.TensorProto.DOUBLE) if is_hidden else last
        inputs = [declare(name, dtype, [4]) for name, dtype in expression.inputs.items()]
        model = expression.graph.model(inputs, [declare(output, DOUBLE if is_hidden else declared, [None])])
        if load(model):
            continue
        meant = []
        for feed in expression.feeds:
            readings = [values for reading in READINGS if (values := expression.evaluate(feed, reading))]
            # ONNX Runtime computes float16 in float, so it neither rounds nor overflows where NumPy does.
            halves = [value for values in readings for value in values.values() if value.dtype == HALF]
            results = [values[last] for values in readings if all(map(is_short, halves))]
            fitting = {declared, *((FLOAT, DOUBLE) if declared in (FLOAT, DOUBLE) else ())}
            meant.append([result for result in results if is_hidden or result.dtype in fitting])
        return model, expression.feeds, meant


def near(actual, wanted, model):
    """Up to rounding. A sum may cancel, so the scale is that of the largest element."""
    types = {
        *(value.type.tensor_type.elem_type for value in model.graph.input),
        *(c.data_type for c in model.graph.initializer),
    }
    actual, slack = actual.astype(float), 4e-3 if onnx.TensorProto.FLOAT16 in types else 1e-5
    scale = np.abs(wanted[np.isfinite(wanted)].astype(float)).max(initial=0)
    return np.allclose(actual, wanted.astype(float), slack, slack * scale, equal_nan=True)


def test_a_safe_cast_gives_what_every_reading_does_and_a_guess_what_all_agree_on(tmp_path):
    rng, safe, guessed = seeded("casts"), 0, 0
    with np.errstate(all="ignore"):
        problems = [forgotten_casts(rng) for _ in range(300)]
        models = [model for model, _, _ in problems]
        repairs = zip(
            rewrite_all(models, tmp_path, "--fix"),
            rewrite_all(models, tmp_path, "--fix", "--unsafe-fixes"),
            strict=True,
        )
        for (model, feeds, meant), ((safe_path, _), (guess_path, _)) in zip(problems, repairs, strict=True):
            if session := load(safe_path):
                safe += 1
                for feed, results in zip(feeds, meant, strict=True):
                    (actual,) = outputs(session, feed)
                    assert all(near(actual, wanted, model) for wanted in results), (
                        onnx.printer.to_text(model),
                        feed,
                        actual,
                        results,
                    )
            session = load(guess_path)
            guessed += bool(session) and all(
                near(outputs(session, feed)[0], results[0], model)
                for feed, results in zip(feeds, meant, strict=True)
                if results and all(near(results[0], other, model) for other in results)
            )
    assert safe >= 0.3 * len(problems)
    assert guessed >= 0.95 * len(problems)


STAND_INS = {
    **{kind: BINARY[kind] for kind in ("Add", "Sub", "Mul", "Min", "Max", "Less", "Equal")},
    "Neg": np.negative,
    "Abs": np.abs,
    "Sign": np.sign,
    "Relu": lambda x: np.maximum(x, 0),
    "MatMul": lambda a, b: np.array(a @ b),
    "Pow": np.power,
    "ArgMax": partial(np.argmax, keepdims=True),
    "ReduceMax": partial(np.max, keepdims=True),
    "ReduceMin": partial(np.min, keepdims=True),
    "ReduceSum": lambda x: np.sum(x, dtype=x.dtype, keepdims=True),
    "ReduceProd": lambda x: np.prod(x, dtype=x.dtype, keepdims=True),
}


def test_a_safe_stand_in_for_a_missing_kernel_is_exact_at_the_limits_of_its_type(tmp_path):
    rng, problems = np.random.default_rng(seeded("stand-ins").getrandbits(32)), []
    for kind, compute in STAND_INS.items():
        names = "ab" if kind in (*BINARY, "MatMul", "Pow") else "a"
        for dtype in map(np.dtype, ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8")):
            limits = np.iinfo(dtype)
            edges = np.array(
                [limits.min, limits.min + 1, 0, 1, 3, limits.max // 2 + 2, limits.max - 1, limits.max], dtype
            )
            feeds = [{name: rng.choice(edges, 5) for name in names} for _ in range(20)]
            feeds = [feed | {"b": feed["b"] % 9} for feed in feeds] if kind == "Pow" else feeds
            wanted = [compute(*feed.values()) for feed in feeds]
            graph = Graph(rng.choice([13, 17]))
            result = declare(graph.op(kind, *names), wanted[0].dtype, wanted[0].shape)
            if not load(model := graph.model([declare(name, dtype, [5]) for name in names], [result])):
                problems.append((model, feeds, wanted))
    repaired = rewrite_all([model for model, _, _ in problems], tmp_path, "--fix")
    sessions = [load(path) for path, _ in repaired]
    assert sum(map(bool, sessions)) >= len(problems) / 2
    for session, (model, feeds, wanted) in zip(sessions, problems, strict=True):
        for feed, result in zip(feeds, wanted, strict=True) if session else ():
            assert np.array_equal(outputs(session, feed)[0], result), (
                onnx.printer.to_text(model),
                feed,
                outputs(session, feed),
                result,
            )
