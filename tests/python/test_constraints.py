"""Random chains of nodes on one dynamic axis, run at every small size: no constraint may bar a size that runs."""

import json

import numpy as np
import onnx
import pytest
from generated import Graph, declare, load, outputs, seeded
from support import TARGET, parse, report, run, save

SIZES = range(1, 41)


class Chain(Graph):
    """Each step takes and gives a tensor of the shape [1, 1, length]."""

    def __init__(self, rng):
        super().__init__(19)
        self.rng, self.values = rng, ["x"]

    def length(self):
        size = self.op("Shape", self.rng.choice(self.values), start=2)
        kind = self.rng.choice(["Add", "Sub", "Div", "Mod", "Min", "Max"])
        return size if self.rng.random() < 0.4 else self.op(kind, size, self.constant([self.rng.choice([2, 3, 5, 12])]))

    def table(self, length):
        return self.constant(np.ones((1, 1, length)), np.float32)

    def shape(self, *entries):
        return self.op(
            "Concat", *(self.constant([entry]) if isinstance(entry, int) else entry for entry in entries), axis=0
        )

    def cut(self, x):
        start, end = self.rng.choice(
            [(self.constant([0]), self.length()), (self.op("Neg", self.length()), self.constant([2**62]))]
        )
        return self.op("Slice", x, start, end, self.constant([2]))

    def step(self, x):
        op, rng, last = self.op, self.rng, self.constant([2])
        small = rng.randint(2, 5)
        return rng.choice([
            lambda: op("Conv", x, self.table(small), strides=[rng.randint(1, 4)]),
            lambda: op("Tile", x, self.constant([1, 1, small])),
            lambda: op("Add", x, rng.choice(self.values)),
            lambda: op("Add", x, self.cut(self.table(rng.choice([8, 24])))),
            lambda: op("MatMul", x, self.constant(np.ones((rng.choice([4, 6, 12]), 3)), np.float32)),
            lambda: op("Reshape", op("Reshape", x, self.shape(-1, small)), self.shape(1, 1, -1)),
            lambda: op("Reshape", op("Reshape", self.table(24), self.shape(self.length(), -1)), self.shape(1, 1, -1)),
            lambda: op("Pad", x, self.shape(small, self.length()), "", last, mode=rng.choice(["reflect", "edge"])),
            lambda: op("Gather", x, self.rng.choice([self.length(), self.constant([-small])]), axis=2),
            lambda: self.cut(x),
        ])()  # fmt: skip

    def grow(self):
        for _ in range(self.rng.randint(1, 4)):
            self.values.append(self.step(self.values[-1]))
        return self.model([declare("x", "f", [1, 1, "n"])], [declare(self.values[-1], "f", [None] * 3)])


def admits(constraints, **sizes):
    try:
        return all(eval(text, {}, sizes) for text in constraints)
    except ZeroDivisionError:
        return False


def test_constraints_admit_what_runs_and_bar_most_of_what_fails(tmp_path):
    rng = seeded("constraints")
    models = [Chain(rng).grow() for _ in range(300)]
    for index, model in enumerate(models):
        save(model, tmp_path / f"{index:03}.onnx")
    barred = []
    for model, file in zip(
        models, json.loads(run("--output-format=json", "--summary", TARGET, tmp_path).stdout)["files"], strict=True
    ):
        session, constraints = load(model), file["summary"]["constraints"]
        for size in SIZES if session else []:
            is_admitted = file["passed"] and admits(constraints, n=size)
            if outputs(session, {"x": np.ones((1, 1, size), "f")}) is None:
                barred.append(not is_admitted)
            else:
                assert is_admitted, f"{size} runs, against {constraints} in {onnx.printer.to_text(model)}"
    assert len(barred) > 2000
    assert np.mean(barred) > 0.85


POSITIONS = "{out}_at = Range (zero, {count}, one)  {out} = Gather (table, {out}_at)"


@pytest.mark.parametrize(
    ("graph", "constraints"),
    [
        (
            """g (float[1, 1, height] x) => (float[1, 7] y) <int64[2] flat = {1, 7}> {
              small = MaxPool <kernel_shape = [32], strides = [32]> (x)  y = Reshape (small, flat) }""",
            ["224 <= height <= 255"],
        ),
        (
            """g (float[n] x, float[12] w) => (float[?, ?] y) <int64[1] rest = {-1}> {
              rows = Shape (x)  shape = Concat <axis = 0> (rows, rest)  y = Reshape (w, shape) }""",
            ["12 % n == 0"],
        ),
        (
            f"""g (float[new] x, float[past] cache, bool cached) => (float[?] y)
              <float[4] table = {{1, 2, 3, 4}}, int64 zero = {{0}}, int64 one = {{1}}> {{
              count = Size (x)  before = Size (cache)  total = Add (before, count)
              y = If (cached) <
                then_branch = a () => (float[?] p) {{ {POSITIONS.format(out="p", count="total")} }},
                else_branch = b () => (float[?] q) {{ {POSITIONS.format(out="q", count="count")} }}> }}""",
            ["(new + past <= 4) or (new <= 4)"],
        ),
        (
            """g (float[batch, n] x, float[batch, total] mask) => (float[batch, n] y)
              <int64 zero = {0}, int64 one = {1}, int64[1] last = {-1}> {
              shape = Shape (x)  rows = Gather (shape, zero)  count = Gather (shape, one)
              whole = Shape (mask)  width = Gather (whole, one)
              row = Range (zero, rows, one)  down = Unsqueeze (row, last)  start = Mul (down, width)
              along = Range (zero, count, one)  at = Add (start, along)
              flat = Reshape (mask, last)  y = Gather (flat, at) }""",
            ["n <= total"],
        ),
    ],
)
def test_a_bound_is_stated_plainly(graph, constraints, tmp_path):
    assert report("--summary", save(parse(graph), tmp_path / "model.onnx"))["summary"]["constraints"] == constraints
