"""Findings about numbers, on random programs. The judge is NumPy, through ONNX's reference runtime, on the input that
each finding names."""

import json
import re

import numpy as np
import onnx
import pytest
from generated import Graph, declare, seeded
from onnx.reference import ReferenceEvaluator
from support import run, save

SHAPE = (3, 6)
COUNT = 250
UNARY = [
    "Abs",
    "Neg",
    "Relu",
    "Sqrt",
    "Exp",
    "Log",
    "Reciprocal",
    "Sigmoid",
    "Tanh",
    "Sin",
    "Cos",
    "Atan",
    "Floor",
    "Sign",
    "Softsign",
    "LeakyRelu",
    "HardSwish",
]
BINARY = ["Add", "Sub", "Mul", "Div", "Max", "Min"]
REDUCTIONS = ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL1"]
WORDS = {"NaN": np.nan, "infinity": np.inf, "minus infinity": -np.inf}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class Program:
    """Tensors of one shape and type, computed from `x`, `z` and a mask."""

    def __init__(self, rng, dtype):
        self.rng, self.dtype, self.graph = rng, dtype, Graph(18)
        self.mask = self.graph.op("Cast", "mask", to=onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
        self.values = ["x", "z"]
        for _ in range(rng.randint(2, 6)):
            step = self.arithmetic if np.issubdtype(dtype, np.integer) else rng.choice(self.STEPS).__get__(self)
            self.values.append(step(rng.choice(self.values[-2:])))

    def number(self, choices=(0, 1, -1, 2, 0.5, 100, -3)):
        return self.graph.constant(np.array(self.rng.choice(choices)).astype(self.dtype), self.dtype)

    def other(self):
        row = [self.rng.choice([0, 1, 2, 50]) for _ in range(SHAPE[1])]
        return self.rng.choice([self.number(), self.graph.constant(row, self.dtype), self.mask, *self.values])

    def arithmetic(self, x):
        return self.graph.op(self.rng.choice(["Add", "Sub", "Mul", "Max"]), *self.rng.sample([x, self.other()], 2))

    def unary(self, x):
        return self.graph.op(self.rng.choice(UNARY), x)

    def binary(self, x):
        return self.graph.op(self.rng.choice(BINARY), *self.rng.sample([x, self.other()], 2))

    def reduced(self, x):
        line = self.graph.op(self.rng.choice(REDUCTIONS), x, self.graph.constant([self.rng.choice([0, 1])]))
        return self.graph.op(self.rng.choice(["Sub", "Div", "Mul"]), self.rng.choice([x, "x"]), line)

    def chosen(self, x):
        test = self.graph.op(self.rng.choice(["Less", "Greater", "Equal"]), self.other(), self.rng.choice(self.values))
        test = self.graph.op("IsNaN", x) if self.rng.random() < 0.2 else test
        return self.graph.op("Where", test, *self.rng.sample([x, self.number((0, 1, -np.inf))], 2))

    def moved(self, x):
        op, constant = self.graph.op, self.graph.constant
        part = op("Slice", self.rng.choice(self.values), constant([1]), constant([4]), constant([1]))
        return self.rng.choice(
            [
                lambda: op("Concat", part, op("Gather", x, constant([0, 2, 5]), axis=1), axis=1),
                lambda: op("Reshape", op("Transpose", op("Reshape", x, constant([3, 2, 3]))), constant(SHAPE)),
                lambda: op("Pad", part, constant([0, 1, 0, 2])),
            ]
        )()

    def layer(self, x):
        op, constant = self.graph.op, self.graph.constant
        weights = np.array([self.rng.choice([-1, 0, 1, 2]) for _ in range(36)]).reshape(6, 6)
        return self.rng.choice(
            [
                lambda: op("Softmax", x, axis=self.rng.choice([0, 1])),
                lambda: op("MatMul", x, constant(weights, self.dtype)),
                lambda: op("CumSum", x, constant(1)),
                lambda: op("Clip", x, self.number((0, -1)), self.number((1, 100))),
                lambda: op("Pow", x, self.number((2, 0.5, -1, 3))),
            ]
        )()

    STEPS = (unary, unary, binary, binary, reduced, chosen, moved, layer)

    def model(self, output=None, dtype=None):
        inputs = [declare("x", self.dtype, SHAPE), declare("z", self.dtype, SHAPE), declare("mask", np.int64, SHAPE)]
        return self.graph.model(inputs, [declare(output or self.values[-1], dtype or self.dtype, SHAPE)])

    def feed(self, low, high, message=""):
        """Random numbers, but for the inputs that the message names."""
        rng = np.random.default_rng(self.rng.getrandbits(32))
        feed = {name: rng.uniform(low, high, SHAPE).astype(self.dtype) for name in ("x", "z")}
        feed["mask"] = rng.integers(0, 2, SHAPE)
        for name, only, first, second in re.findall(
            r'"(\w+)" (?:is all (\S+)|alternates between (\S+) and (\S+))', message
        ):
            feed[name][...] = np.where(np.indices(SHAPE).sum(0) % 2, float(only or second), float(only or first))
        return feed


def computed(model, feed):
    return ReferenceEvaluator(model).run(None, feed)[0].astype(np.float64)


def lint_all(models, folder, *options):
    for index, model in enumerate(models):
        save(model, folder / f"in/{index:05}.onnx")
    return json.loads(run("--output-format=json", "--target=onnx", *options, folder / "in").stdout)["files"]


def holds(numbers, text):
    if text == "NaN or infinity":
        return not np.isfinite(numbers).all()
    return np.isclose(numbers, WORDS[text] if text in WORDS else float(text), rtol=0.01, equal_nan=True).any()


CASES = [
    (np.float32, None),
    (np.float32, (-128, 128)),
    (np.float16, None),
    (np.float16, (-256, 256)),
    (np.uint8, (0, 255)),
    (np.int16, (-8, 300)),
]


def options_for(ends):
    return [f"--range={name}={ends[0]}:{ends[1]}" for name in "xz"] if ends else []


@pytest.mark.parametrize(("dtype", "ends"), CASES)
def test_the_named_input_gives_the_named_number(tmp_path, dtype, ends):
    rng = seeded(f"witness {dtype} {ends}")
    programs = [Program(rng, dtype) for _ in range(COUNT)]
    files = lint_all([program.model() for program in programs], tmp_path, *options_for(ends))
    confirmed = 0
    for program, file in zip(programs, files, strict=True):
        for finding in file["findings"]:
            if claim := re.search(
                r"the output \S+ then holds (.+?)(?: in place of|$)", "\n".join(finding["notes"]), re.M
            ):
                numbers = computed(program.model(), program.feed(*(ends or (0.5, 2)), finding["message"]))
                assert holds(numbers, claim[1]), (finding, numbers, onnx.printer.to_text(program.model()))
                confirmed += 1
    assert confirmed > COUNT // 20


@pytest.mark.parametrize(("dtype", "ends"), CASES)
def test_no_number_that_occurs_is_said_to_be_out_of_bounds(tmp_path, dtype, ends):
    """Each program ends in a comparison that one element is seen to pass, so its output is not always false."""
    rng, models = seeded(f"bounds {dtype} {ends}"), []
    for _ in range(COUNT):
        program = Program(rng, dtype)
        numbers = computed(program.model(), program.feed(*(ends or (-3, 3))))
        if np.isfinite(numbers).all():
            sign, slack = rng.choice([1, -1]), 0.02 * np.abs(numbers).max() * np.issubdtype(dtype, np.floating)
            limit = program.graph.constant(sign * ((sign * numbers).max() - slack), dtype)
            test = program.graph.op("GreaterOrEqual" if sign > 0 else "LessOrEqual", program.values[-1], limit)
            models.append(program.model(test, bool))
    files = lint_all(models, tmp_path, "--select=constant-output", *options_for(ends))
    messages = [
        (finding["message"], model) for model, file in zip(models, files, strict=True) for finding in file["findings"]
    ]
    assert messages or np.issubdtype(dtype, np.integer)
    for message, model in messages:
        assert "all false," not in message, onnx.printer.to_text(model)


@pytest.mark.parametrize(("dtype", "ends"), CASES)
def test_a_fix_keeps_the_values_that_were_right(tmp_path, dtype, ends):
    rng = seeded(f"fixes {dtype} {ends}")
    programs = [Program(rng, dtype) for _ in range(COUNT)]
    rules = "--select=non-finite-result,float16-overflow,inexact-count,integer-overflow"
    options = (rules, "--fix", "--unsafe-fixes", "-o", tmp_path / "out", *options_for(ends))
    files = lint_all([program.model() for program in programs], tmp_path, *options)
    compared = 0
    for program, file in zip(programs, files, strict=True):
        assert file["output"] and "withdrawn" not in json.dumps(file), file
        if not file["applied"]:
            continue
        feed = program.feed(1, 3)
        evaluator = ReferenceEvaluator(program.model())
        steps = evaluator.run(None, feed, intermediate=True).values()
        # Where nothing overflowed or wrapped on the way, there was nothing to mend.
        if all(step is None or (np.abs(step.astype(np.float64)) < 120).all() for step in steps):
            wanted, found = computed(program.model(), feed), computed(onnx.load(file["output"]), feed)
            assert np.isclose(found, wanted, rtol=0.05, atol=0.05).mean() > 0.8, onnx.printer.to_text(program.model())
            compared += 1
    assert compared > 0 or ends is None or np.issubdtype(dtype, np.integer)
