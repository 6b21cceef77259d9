"""What keeps a change from making a model worse: the gate, and declarations that must stay true."""

import numpy as np
import onnx
import pytest
from generated import load, outputs
from support import parse, report, save

LAST_OF_A_CACHE = """g (float[1, past] cache, float[1, 1] x) => (float[1, k] y, int64[2] size)
  <int64[1] start = {-1}, int64[1] end = {9223372036854775807}, int64[1] axes = {1}, float[1, 7] last> {
  last = Slice (cache, start, end, axes)  y = Concat <axis = 1> (last, x)  size = Shape (y) }"""
FILTERED = """g (float[n] x) => (float[n] y, int64[1] size) <float zero = {0}> {
  positive = Greater (x, zero)  y = Compress <axis = 0> (x, positive)  size = Shape (y) }"""
GROWING = """g (float[n] x) => (int64[3, 1] sizes) <int64 steps = {3}> {
  last, sizes = Loop (steps, "", x) <body = b (int64 i, bool go, float[n] state)
    => (bool go, float[m] longer, int64[1] size) {
    longer = Concat <axis = 0> (state, x)  size = Shape (state) }> }"""
COPIED_BY_ZERO = """g (float[4, n, 6] x) => (int64[2] size) <int64[1] rest = {-1}> {
  n = Shape <start = 1, end = 2> (x)  target = Concat <axis = 0> (n, rest)  flat = Reshape (x, target)
  width = Shape <start = 1> (flat)  size = Concat <axis = 0> (width, width) }"""
EMPTY_CACHE = {"cache": np.zeros((1, 0), np.float32), "x": np.ones((1, 1), np.float32)}


@pytest.mark.parametrize(
    ("graph", "options", "feed", "sizes"),
    [
        (LAST_OF_A_CACHE, ["--fix"], EMPTY_CACHE, [1, 1]),
        (LAST_OF_A_CACHE, ["--passes=annotate-shapes"], EMPTY_CACHE, [1, 1]),
        (COPIED_BY_ZERO, ["--passes=annotate-shapes"], {"x": np.zeros((4, 0, 6), np.float32)}, [0, 0]),
        (FILTERED, ["--fix", "--dim=n=4"], {"x": np.float32([1, -2, 3, -4])}, [2]),
        (GROWING, ["--fix", "--dim=n=2"], {"x": np.float32([1, 2])}, [[2], [4], [6]]),
    ],
    ids=["a fix", "annotations", "a size of zero", "a filter", "a loop"],
)
def test_the_optimiser_folds_no_wrong_size_from_a_written_declaration(graph, options, feed, sizes, tmp_path):
    source = save(parse(graph), tmp_path / "in.onnx")
    written = report(*options, "-o", tmp_path / "out.onnx", source)["output"]
    assert onnx.load(written) != onnx.load(source)
    assert outputs(load(written, optimised=True), feed)[-1].tolist() == sizes


def test_an_unknown_opset_stops_the_fixes_of_every_selection(tmp_path):
    source = save(parse("g (float[2] x) => (float[2] y) { d = Future (x)  y = Relu (x) }", 99), tmp_path / "in.onnx")
    result = report("--fix", "--select=dead-node", source)
    assert not result["applied"]
    assert "cannot be checked" in result["findings"][0]["why_no_fix"]


@pytest.mark.parametrize("selection", ["all", "dead-node"])
def test_one_error_in_the_input_does_not_excuse_another(selection, tmp_path):
    graph = "g (float[2] x) => (float[2] y) { [twice] t = Neg (x)  [twice] y = Relu (t) }"
    options = ["--opset=22", "--target=onnxruntime@1.17", f"--select={selection}", "-o", tmp_path / "out.onnx"]
    assert "would bring in a fault" in report(*options, save(parse(graph), tmp_path / "in.onnx"))["failure"]


def test_an_error_of_a_rule_that_mostly_warns_does_not_stop_a_pass(tmp_path):
    path = save(
        parse("g (float[n, 2] x, float[2] w) => (float[n, 2] y) { y = SimplifiedLayerNormalization (x, w) }"),
        tmp_path / "in.onnx",
    )
    result = report("--fix", "--dim=n=3", "--target=onnx", path)
    assert result["output"]
    assert [(each["rule"], each["severity"]) for each in result["findings"]] == [("nonstandard-operator", "error")]


def test_a_long_list_of_sizes_stays_in_the_model_file(tmp_path):
    sizes, parts = ", ".join(["1"] * 200), ", ".join(f"p{index}" for index in range(200))
    graph = f"g (float[200] x) => (float[1] p7) <int64[200] sizes = {{{sizes}}}> {{ {parts} = Split (x, sizes) }}"
    model = parse(graph)
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.ones(200, np.int64), "sizes"))
    written = report("--passes=move-weights-out", "-o", tmp_path / "out.onnx", save(model, tmp_path / "in.onnx"))[
        "output"
    ]
    assert outputs(load(written), {"x": np.arange(200, dtype=np.float32)})[0] == 7


def test_a_fault_that_a_fix_uncovers_does_not_stop_it(tmp_path):
    graph = "g (float[2] x, float[3] w) => (float[2] y) { t = relu (x)  y = Add (t, w) }"
    result = report("--fix", save(parse(graph), tmp_path / "in.onnx"))
    assert [finding["rule"] for finding in result["applied"]] == ["unknown-operator"]
    assert [finding["rule"] for finding in result["findings"]] == ["shape-mismatch"]


def test_a_kernel_that_was_missing_all_along_does_not_stop_a_conversion(tmp_path):
    source = save(parse("g (double[2] x) => (double[2] y) { y = Tan (x) }", 22), tmp_path / "in.onnx")
    result = report("--fix", "--target=onnxruntime@1.18", source)
    assert [finding["rule"] for finding in result["findings"]] == ["missing-kernel"]
    assert result["output"]


@pytest.mark.parametrize("width", ["3", '"w - 2"'])
def test_a_remedy_that_a_declaration_contradicts_is_not_applied(width, tmp_path):
    graph = f"""g (float[1, 1, {5 if width == "3" else "w"}] x, float[1, 1, 2] k) => (float[1, 1, {width}] y) {{
      t = Conv <kernel_shape = [3]> (x, k)  y = Relu (t) }}"""
    result = report("--fix", "--unsafe-fixes", "--ignore=stale-shape", save(parse(graph), tmp_path / "in.onnx"))
    assert not result["applied"]
    assert 'contradict the declared shape of "y"' in result["findings"][0]["why_no_fix"]


def test_a_safe_fix_declares_nothing_that_an_open_fault_decides(tmp_path):
    graph = "g (float[3] x, bool[3] mask) => (float[n] y, int64[1] size) { y = Gather (x, mask)  size = Shape (y) }"
    path = save(parse(graph), tmp_path / "model.onnx")
    assert not report("--fix", path)["applied"]
    report("--fix", "--unsafe-fixes", path)
    feed = {"x": np.float32([1, 2, 3]), "mask": np.array([True, False, True])}
    assert outputs(load(str(path), optimised=True), feed)[1].tolist() == [2]


def test_a_safe_fix_casts_to_no_type_that_an_open_fault_decides(tmp_path):
    graph = """g (uint8[2] x, bool[2] c, float[2] e) => (float[2] y) <bool[2] ones = {1, 1}> {
      total = ReduceSum (x)  chosen = Where (c, ones, total)  y = Pow (chosen, e) }"""
    path = save(parse(graph), tmp_path / "model.onnx")
    assert not report("--fix", path)["applied"]
    report("--fix", "--unsafe-fixes", path)
    feed = {"x": np.uint8([200, 100]), "c": np.array([True, False]), "e": np.float32([1, 1])}
    assert outputs(load(str(path)), feed)[0].tolist() == [1, 300]


FUNCTION = '<domain: "local", opset_import: ["" : 17]> F (a, b) => (c) {{ c = {} (a, b) }}'


@pytest.mark.parametrize(
    "graph",
    [
        "g (int64[2] x, int64[2] n) => (int64[2] y) { d = local.F (x, n)  y = Ceil (d) }" + FUNCTION.format("Div"),
        "g (int16[2] x, float[2] w) => (float[2] y) { d = local.F (x, x)  y = Mul (d, w) }" + FUNCTION.format("Div"),
        "g (uint8[2] x) => (int64[2] y) <float k = {0.7}> { m = local.F (x, k)  y = Cast <to = 7> (m) }"
        + FUNCTION.format("Mul"),
        "g (float[2] x) => (float[2] y) <int64 k = {2}> { c = Cast (x)  m = Mul (c, k)  y = Cast <to = 1> (m) }",
        "g (uint8[a, b] x) => (bool y) <float k = {16777216}> { s = Size (x)  y = Greater (s, k) }",
        "g (float[3] x, bool[3] mask) => (float[3] y) { y = GatherElements (x, mask) }",
    ],
    ids=["Ceil of a call", "a call's quotient", "a call's rounding", "a lone number", "a count", "a mask"],
)
def test_a_repair_with_two_readings_is_a_guess(graph, tmp_path):
    path = save(parse(graph, imports=', "local" : 1'), tmp_path / "model.onnx")
    errors = [finding for finding in report(path)["findings"] if finding["severity"] == "error"]
    assert [finding["fix"]["safety"] for finding in errors] == ["unsafe"]
