"""Random programs as exporters write them, simplified. ONNX Runtime judges them at many sizes, empty ones included."""

import math
from pathlib import Path

import numpy as np
import onnx
import pytest
from generated import Graph, declare, load, outputs, rewrite_all, seeded
from onnx import helper

PROGRAMS = 150
EXAMPLE = {"x": (2, 3, 4), "z": (2, 3, 4)}


class Program(Graph):
    """Knows the shape of each value at the example, and reads sizes from any value that has them there."""

    def __init__(self, rng):
        super().__init__(rng.choice([13, 15, 18]))
        self.rng, self.shapes, self.count, self.functions = rng, dict(EXAMPLE), 0, []

    def op(self, kind, *operands, **attributes):
        self.count += 1
        self.nodes.append(helper.make_node(kind, operands, [f"v{self.count}"], **attributes))
        return f"v{self.count}"

    def size(self, wanted):
        """A vector of one. It may follow an axis that only happens to have this size."""
        places = [(name, axis) for name, shape in self.shapes.items() for axis, n in enumerate(shape) if n == wanted]
        if places and self.rng.random() < 0.8:
            name, axis = self.rng.choice(places)
            return self.op("Gather", self.op("Shape", name), self.constant([axis]))
        if factor := next((n for n in (2, 3) if wanted > n and wanted % n == 0 and self.rng.random() < 0.7), None):
            return self.op("Mul", self.size(factor), self.size(wanted // factor))
        return self.constant([wanted])

    def sizes(self, shape):
        return self.op("Concat", *(self.constant([-1]) if n < 0 else self.size(n) for n in shape), axis=0)

    def reshape(self, x, shape):
        rng, target = self.rng, list(shape)
        at = rng.randrange(len(shape))
        if rng.random() < 0.5:
            target[at : at + 2] = [math.prod(shape[at : at + 2])]
        elif shape[at] % 2 == 0:
            target[at : at + 1] = [shape[at] // 2, 2]
        asked = list(target)
        if rng.random() < 0.4:
            asked[rng.randrange(len(asked))] = -1
        extra = {"allowzero": 1} if self.opset > 13 and rng.random() < 0.3 else {}
        return self.op("Reshape", x, self.sizes(asked), **extra), target

    def add_axis(self, x, shape):
        at = self.rng.randint(0, len(shape))
        return self.op("Unsqueeze", x, self.constant([at])), [*shape[:at], 1, *shape[at:]]

    def drop_or_widen_axis(self, x, shape):
        if 1 not in shape or len(shape) == 1:
            return self.op("Flatten", x, axis=1), [shape[0], math.prod(shape[1:])]
        at = shape.index(1)
        if self.rng.random() < 0.5:
            return self.op("Squeeze", x, self.constant([at])), [*shape[:at], *shape[at + 1 :]]
        wider = [*shape[:at], self.rng.randint(1, 3), *shape[at + 1 :]]
        return self.op("Expand", x, self.sizes(wider)), wider

    def transpose(self, x, shape):
        order = self.rng.sample(range(len(shape)), len(shape))
        return self.op("Transpose", x, perm=order), [shape[axis] for axis in order]

    def cut(self, x, shape):
        at, step = self.rng.randrange(len(shape)), self.rng.choice([1, 1, -1])
        ends = [self.constant([2**63 - 1]), self.size(shape[at])] if step > 0 else [self.constant([-(2**63)])]
        start, axes, steps = (self.constant([number]) for number in (min(step, 0), at, step))
        return self.op("Slice", x, start, self.rng.choice(ends), axes, steps), shape

    def join(self, x, shape):
        other = self.rng.choice([name for name, theirs in self.shapes.items() if list(theirs) == shape])
        if self.rng.random() < 0.5:
            return self.op(self.rng.choice(["Add", "Sub", "Max"]), x, other), shape
        return self.op("Concat", x, other, axis=-1), [*shape[:-1], 2 * shape[-1]]

    def convert(self, x, shape):
        for _ in range(self.rng.randint(0, 2)):
            x = self.op("Cast", x, to=self.rng.choice([1, 3, 6, 7, 9, 11]))
        return self.op("Cast", x, to=1), shape

    def weigh(self, x, shape):
        rng = self.rng
        weight = rng.choice([
            lambda: self.constant(rng.choice([0, 1, 2]), np.float32),
            lambda: self.op("Cast", self.size(rng.choice(shape)), to=1),
            lambda: self.op("ConstantOfShape", self.sizes(shape[-1:])),
            lambda: self.op("Slice", self.op("Sqrt", self.constant(range(400), np.float32)), self.constant([0]),
                            self.size(shape[-1])),
        ])()  # fmt: skip
        return self.op(rng.choice(["Add", "Mul", "Sub"]), x, weight), shape

    def subgraph(self, x, shape, inputs=(), first=()):
        outer, self.nodes = (self.nodes, dict(self.shapes)), []
        for _ in range(2):
            x = self.rng.choice([self.weigh, self.convert, self.cut])(x, shape)[0]
            self.shapes[x] = shape
        results = [self.op("Identity", name) for name in [*first, x]]
        graph = helper.make_graph(self.nodes, x, inputs, [onnx.ValueInfoProto(name=name) for name in results])
        self.nodes, self.shapes = outer
        return graph

    def branch(self, x, shape):
        test = self.op(self.rng.choice(["Equal", "Greater"]), *(self.size(self.rng.choice(shape)) for _ in "ab"))
        return self.op("If", test, then_branch=self.subgraph(x, shape), else_branch=self.subgraph(x, shape)), shape

    def loop(self, x, shape):
        i, go, state = (f"{role}{self.count}" for role in ("i", "go", "state"))
        self.count += 1
        inputs = [declare(i, np.int64, []), declare(go, bool, []), declare(state, np.float32, None)]
        trips = self.op("Squeeze", self.size(2), self.constant([0]))
        return self.op("Loop", trips, "", x, body=self.subgraph(state, shape, inputs, [go])), shape

    def call(self, x, shape):
        text = "F (p) => (q) { s = Shape (p)  n = Neg (p)  q = Reshape (n, s) }"
        self.functions = [onnx.parser.parse_function(f'<domain: "own", opset_import: ["" : {self.opset}]> {text}')]
        return self.op("F", x, domain="own"), shape

    def build(self):
        steps = [*[self.reshape, self.transpose, self.drop_or_widen_axis] * 2, self.add_axis, self.cut, self.join,
                 self.convert, self.weigh, self.branch, self.loop, self.call]  # fmt: skip
        x, results = "x", []
        for _ in range(self.rng.randint(3, 10)):
            source = x if self.rng.random() < 0.85 else self.rng.choice(list(self.shapes))
            results += [x] * (source != x and x != "x")
            x, shape = self.rng.choice(steps)(source, list(self.shapes[source]))
            self.shapes[x] = shape
        # The axes of one name need not be fed equal, unless the runtime reuses buffers by those names.
        inputs = [declare(name, np.float32, ["b", "n", 4]) for name in EXAMPLE]
        model = self.model(inputs, [declare(name, np.float32, None) for name in [*results, x]])
        model.functions.extend(self.functions)
        model.opset_import.extend([helper.make_opsetid("own", 1)] * len(self.functions))
        model.ir_version = 8
        return model


def feeds(rng, is_static):
    shapes = [EXAMPLE]
    if not is_static:
        same = [(rng.randint(0, 3), rng.randint(0, 5), 4) for _ in range(7)]
        shapes += [{"x": shape, "z": shape} for shape in same]
        shapes += [{"x": shape, "z": (rng.randint(0, 2), rng.choice([0, 1, shape[1]]), 4)} for shape in same]
    numbers = np.random.default_rng(rng.getrandbits(32))
    return [{name: np.float32(numbers.uniform(-9, 9, shape)) for name, shape in each.items()} for each in shapes]


def judge(model):
    """Gives the outputs for a feed; None if it fails, or if Concat skips an empty operand and leaves a hole."""
    tapped = onnx.ModelProto.FromString(model.SerializeToString())
    joins = [node for node in model.graph.node if node.op_type == "Concat" and node.attribute[0].i == -1]
    tapped.graph.output.extend(onnx.ValueInfoProto(name=name) for node in joins for name in [*node.input, *node.output])
    session, count = load(tapped, reuses_memory=False), len(model.graph.output)

    def run(feed):
        values = (session and outputs(session, feed)) or []
        sizes = np.reshape([value.size for value in values[count:]], (-1, 3))
        return values[:count] if all(left + right == whole for left, right, whole in sizes) else None

    return run


@pytest.mark.parametrize("is_static", [False, True])
def test_simplified_programs_give_the_same_values(is_static, tmp_path):
    rng = seeded(f"simplify-{is_static}")
    models = [Program(rng).build() for _ in range(PROGRAMS)]
    options = ["--simplify", *["--dim=b=2,n=3"] * is_static]
    paths = [path for path, _ in rewrite_all(models, tmp_path, *options)]
    compared = before = after = 0
    for model, path in zip(models, paths, strict=True):
        assert path, onnx.printer.to_text(model)
        original, result, simplified = judge(model), load(path, reuses_memory=False), onnx.load(path)
        before, after = before + len(model.graph.node), after + len(simplified.graph.node)
        assert not is_static or not {"Shape", "If", "F"} & {node.op_type for node in simplified.graph.node}, path
        for feed in feeds(rng, is_static):
            if wanted := original(feed):
                for ours, theirs in zip(outputs(result, feed) or [], wanted, strict=True):
                    shapes = [value.shape for value in feed.values()]
                    np.testing.assert_array_equal(ours, theirs, f"{path} at {shapes}", strict=True)
                compared += 1
    assert compared >= PROGRAMS * (0.9 if is_static else 5)
    assert after < (0.3 if is_static else 0.7) * before
    again = rewrite_all([onnx.load(path) for path in paths], tmp_path / "again", "--simplify")
    for path, (second, _) in zip(paths, again, strict=True):
        assert Path(second).read_bytes() == Path(path).read_bytes()
