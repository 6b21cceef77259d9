"""Working models whose opset number was then edited by hand. The model before the edit is the judge."""

import numpy as np
import onnx
from generated import Graph, declare, load, outputs, rewrite_all, seeded
from support import parse, report, save

OPSETS = [9, 10, 11, 12, 13, 15, 16, 17, 18, 19, 20, 21]


class Chain(Graph):
    """Steps from rank 4 to rank 4, each in the form of this opset."""

    def moved(self, since, kind, x, **values):
        """A node whose attributes became operands at an opset."""
        if self.opset < since:
            return self.op(kind, x, **values)
        dtypes = {name: np.float32 if isinstance(value, float) else np.int64 for name, value in values.items()}
        return self.op(kind, x, *(self.constant(value, dtypes[name]) for name, value in values.items()))

    def grow(self, x):
        roi = [] if self.opset < 11 else [self.constant([], np.float32) if self.opset < 13 else ""]
        return self.op("Upsample" if self.opset < 10 else "Resize", x, *roi, self.constant([1, 1, 1.5, 2], np.float32))

    def align(self, x):
        boxes = self.constant([[0, 0.5, 3, 2.5], [1, 1, 2, 3]], np.float32)
        return self.op("RoiAlign", x, boxes, self.constant([0, 0]), output_height=4, output_width=4, sampling_ratio=2)

    def sample(self, x):
        grid = self.constant(np.linspace(-1, 1, 64).reshape(2, 4, 4, 2), np.float32)
        return self.op("GridSample", x, grid, mode="bilinear" if self.opset < 20 else "linear")

    def halve(self, x):
        self.op("Split", self.op("Concat", x, x, axis=0), **({"num_outputs": 2} if self.opset >= 18 else {}))
        self.nodes[-1].output.append(f"{self.nodes[-1].output[0]}b")
        return self.nodes[-1].output[1]

    def step(self, rng, x):
        def softmax():
            return self.op(rng.choice(["Softmax", "LogSoftmax"]), x, axis=rng.choice([None, 1, 2, 3, -1]))

        def integer_floor():
            whole = self.op("Max", self.op("Cast", x, to=onnx.TensorProto.INT64), self.constant(-1))
            return self.op("Add", x, self.op("Cast", whole, to=onnx.TensorProto.FLOAT))

        steps = [
            *[(1, softmax)] * 3,
            (1, lambda: self.grow(x)),
            (1, lambda: self.halve(x)),
            (1, lambda: self.moved(13, "Squeeze", self.moved(13, "Unsqueeze", x, axes=[1]), axes=[1])),
            (1, lambda: self.moved(11, "Clip", x, min=-0.5, max=2.0)),
            (1, lambda: self.moved(10, "Slice", x, starts=[1], ends=[99], axes=[3])),
            (1, lambda: self.op("Sub", x, self.moved(18, "ReduceMean", x, axes=[2]))),
            (10, lambda: self.align(x)),
            (12, integer_floor),
            (14, lambda: self.op("Trilu", x)),
            (16, lambda: self.sample(x)),
            (20, lambda: self.op("Gelu", x)),
        ]
        return rng.choice([make for since, make in steps if since <= self.opset])()


def edited(rng):
    """A model that no longer loads, a feed, and what it gave before the edit."""
    while True:
        chain, value = Chain(rng.choice(OPSETS)), "x"
        for _ in range(rng.randint(2, 4)):
            value = chain.step(rng, value)
        feed = {"x": np.random.default_rng(rng.getrandbits(32)).standard_normal((2, 3, 4, 6), np.float32)}
        model = chain.model([declare("x", np.float32, [2, 3, 4, 6])], [declare(value, np.float32, [None] * 4)])
        (wanted,) = outputs(load(model), feed)
        model.opset_import[0].version = rng.choice(OPSETS)
        if not load(model):
            return model, feed, wanted


def test_a_safe_repair_restores_the_values_and_a_guess_mostly_does(tmp_path):
    rng = seeded("edited opsets")
    problems = [edited(rng) for _ in range(200)]

    def verdicts(*options):
        """For each result that loads, whether it is right."""
        results = rewrite_all([model for model, _, _ in problems], tmp_path, *options)
        return {
            onnx.printer.to_text(model) + str(index): np.allclose(outputs(session, feed)[0], wanted, atol=1e-4)
            for index, ((model, feed, wanted), (path, _)) in enumerate(zip(problems, results, strict=True))
            if (session := load(path))
        }

    for options in (["--fix"], ["--opset=22"]):
        safe = verdicts(*options)
        assert not [text for text, is_right in safe.items() if not is_right]
        assert len(safe) >= 0.3 * len(problems)
    assert sum(verdicts("--fix", "--unsafe-fixes").values()) >= 0.85 * len(problems)


def test_a_conversion_does_not_hide_the_evidence(tmp_path):
    graph = "g (float[2, 3] x) => (float[2, 3, 1] y) { t = Unsqueeze <axes = [2]> (x)  [soft] y = Softmax (t) }"
    result = report("--opset=17", "-o", tmp_path / "out.onnx", save(parse(graph, 13), tmp_path / "in.onnx"))
    assert 'unclear which opset Softmax "soft" was written for' in result["failure"]
    assert not (tmp_path / "out.onnx").exists()
