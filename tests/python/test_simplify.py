"""What --simplify removes and what it must leave, on small models whose results run in ONNX Runtime."""

import os
import stat

import numpy as np
import onnx
import onnx_lint
import pytest
from onnx import numpy_helper
from support import PROGRAM, assert_same_values, outputs_of, parse, report, run, save, seeded_feed

X_TO_Y = "g (float[n, 6] x) => (float[?, ?] y)"
BRANCHES = """<then_branch = a () => (float[?, ?] p) { p = Neg (x) },
               else_branch = b () => (float[?, ?] q) { i = Identity (x)  q = Abs (i) }>"""
# By pass: the rest of a graph, and the operators that are left.
STEPS = {
    "fold-constants": [
        ("<int64 one = {1}> { s = Shape (x)  w = Gather (s, one)  f = Cast <to = 1> (w)  r = Sqrt (f)"
         "  y = Div (x, r) }", "Div"),
        ("""<int64[1] zero = {0}, int64[2] rest = {2, 3}> {
              s = Shape (x)  b = Gather (s, zero)  t = Concat <axis = 0> (b, rest)
              r = Reshape (x, t)  y = Flatten (r) }""",
         "Reshape Flatten"),
        ("<double two = {2}> { like = CastLike (two, x)  y = Mul (x, like) }", "Mul"),
        # The last digit of a logarithm differs between runtimes.
        ("<float c = {8}> { l = Log (c)  y = Mul (x, l) }", "Mul"),
        ("<float c = {8}> { l = Log (c)  m = Mul (x, l)  y = Floor (m) }", "Log Mul Floor"),
        ("<int8[1] w = {3}, float s = {0.5}> { d = DequantizeLinear (w, s)  y = Mul (x, d) }", "DequantizeLinear Mul"),
    ],
    "inline-branches": [
        (f"<int64 one = {{1}}> {{ s = Shape (x)  w = Gather (s, one)  c = Greater (w, one)  y = If (c) {BRANCHES} }}",
         "Neg"),
        (f"<int64 zero = {{0}}> {{ s = Size (x)  c = Greater (s, zero)  y = If (c) {BRANCHES} }}", "Size Greater If"),
    ],
    "remove-no-ops": [
        ("""<int64[1] zero = {0}, int64[1] end = {9223372036854775807}, int64[4] none = {0, 0, 0, 0}, float one = {1}> {
              a = Identity (x)  b = Cast <to = 1> (a)  c = Slice (b, zero, end)  s = Shape (c)  d = Expand (c, s)
              e = Pad (d, none)  f = Dropout (e)  h = Mul (one, f)  i = Neg (h)  y = Identity (i) }""", "Neg"),
        ("""<int64[1] last = {-1}, int64[1] front = {-9}, int64[1] one = {1}, int64[4] shift = {0, 1, 0, -1}> {
              r = Slice (x, last, front, one, last)  y = Pad (r, shift) }""", "Slice Pad"),
        ("<float zero = {0}> { a = Add (x, zero)  y = Reciprocal (a) }", "Add Reciprocal"),
        ("{ y = Identity (x) }", "Identity"),
    ],
    "merge-chains": [
        ("{ a = Neg (x)  t = Transpose (a)  y = Transpose (t) }", "Neg"),
        ("<int64[3] a = {0, 2, 3}, int64[2] b = {-1, 2}> { r = Reshape (x, a)  y = Reshape (r, b) }", "Reshape"),
        ("{ a = Neg (x)  d = Cast <to = 11> (a)  y = Cast <to = 1> (d) }", "Neg"),
        ("{ a = Neg (x)  d = Cast <to = 7> (a)  y = Cast <to = 1> (d) }", "Neg Cast Cast"),
    ],
    "share-nodes": [
        ("{ a = Softmax (x)  b = Softmax (x)  c = Softmax <axis = 0> (x)  y = Sum (a, b, c) }", "Softmax Softmax Sum"),
        ("{ a = Neg (x)  s = Shape (x)  t = Shape (a)  b = Reshape (a, s)  y = Reshape (b, t) }",
         "Neg Shape Reshape Reshape"),
    ],
}  # fmt: skip


def operators_in(path):
    return [node.op_type for node in onnx.load(path).graph.node if node.op_type != "Constant"]


def simplified(model, folder, *options):
    source, result = save(model, folder / "source.onnx"), folder / "result.onnx"
    outcome = report(source, *(options or ["--simplify"]), "-o", result)
    assert outcome["failure"] is None
    return result


@pytest.mark.parametrize(("step", "body", "left"), [(step, *case) for step, cases in STEPS.items() for case in cases])
def test_a_step_leaves_these_nodes_and_the_same_values(step, body, left, tmp_path):
    result = simplified(parse(f"{X_TO_Y} {body}"), tmp_path, f"--passes={step}")
    assert operators_in(result) == left.split()
    assert_same_values(result, tmp_path / "source.onnx")


@pytest.mark.parametrize(("opset", "left"), [(10, "Div Resize Add"), (11, "Resize Add"), (18, "Resize Add")])
def test_scales_on_which_inference_and_the_kernel_disagree_do_not_become_a_constant(opset, left, tmp_path):
    graph = f"""g (float[1, 1, 10, 10] x, float[1, 1, 7, 7] z) => (float[?, ?, ?, ?] y)
        <float[4] wanted = {{1, 1, 7, 7}}, float[0] roi = {{}}> {{
        s = Shape (x)  f = Cast <to = 1> (s)  scales = Div (wanted, f)
        r = Resize (x, {"roi, " * (opset > 10)}scales)  y = Add (r, z) }}"""
    result = simplified(parse(graph, opset), tmp_path)
    assert operators_in(result) == left.split()
    feed = seeded_feed(result)
    np.testing.assert_array_equal(outputs_of(result, feed), outputs_of(tmp_path / "source.onnx", feed))


@pytest.mark.parametrize("pool", ["MaxPool <", "AveragePool <", "AveragePool <count_include_pad = 1, "])
@pytest.mark.parametrize("height", [6, 7])
def test_a_pool_whose_last_window_is_dropped_still_loads_once_shapes_are_constants(pool, height, tmp_path):
    graph = f"""g (float[b, 1, h, w] x) => (float[?, ?, ?, ?] y) <int64[1] first = {{0}}> {{
        p = {pool}ceil_mode = 1, kernel_shape = [3, 3], pads = [0, 0, 0, 2], strides = [2, 2]> (x)
        s = Shape (x)  n = Gather (s, first)  y = Expand (p, n) }}"""
    result = simplified(parse(graph, 18), tmp_path, "--simplify", f"--dim=b=3,h={height},w=6")
    feed = seeded_feed(result)
    np.testing.assert_allclose(outputs_of(result, feed), outputs_of(tmp_path / "source.onnx", feed), atol=1e-6)


@pytest.mark.parametrize(
    "graph",
    [
        """g (float[1, 2, 7] x) => (float[?] y) <int64[1] flat = {-1}> {
             p = MaxPool <kernel_shape = [3], dilations = [2], auto_pad = "SAME_UPPER"> (x)
             f = Flatten (p)  y = Reshape (f, flat) }""",
        """g (float16[2] x) => (float16[2] y) <float a = {2048}, float b = {1}> {
             big = Cast <to = 10> (a)  one = Cast <to = 10> (b)
             s = Add (big, one)  d = Sub (s, big)  y = Add (x, d) }""",
    ],
)
def test_what_the_runtime_computes_in_its_own_way_is_left_to_it(graph, tmp_path):
    assert_same_values(simplified(parse(graph), tmp_path), tmp_path / "source.onnx")


def test_a_pool_whose_windows_stay_in_dispute_is_refused(tmp_path):
    graph = """g (float[1, 1, 6, 6] x) => (float[?, ?, ?, ?] y) {
        y = AveragePool <ceil_mode = 1, kernel_shape = [3, 1], strides = [2, 3]> (x) }"""
    source = save(parse(graph, 18), tmp_path / "source.onnx")
    assert "without ceil_mode" in report(source, "--simplify", "-o", tmp_path / "result.onnx")["failure"]
    assert not (tmp_path / "result.onnx").exists()


def test_a_failing_branch_that_would_stop_the_load_is_refused(tmp_path):
    graph = """g (float[2, 3] x, bool c) => (float[?, ?] y) <int64[2] two = {2, 2}> {
        y = If (c) <then_branch = bad () => (float[?, ?] p) { m = Add (two, two)  p = Expand (x, m) },
                    else_branch = good () => (float[?, ?] q) { q = Relu (x) }> }"""
    outcome = report(save(parse(graph), tmp_path / "source.onnx"), "--simplify", "-o", tmp_path / "result.onnx")
    assert 'the subgraph "bad"' in outcome["failure"]


def test_random_nodes_are_neither_folded_nor_shared(tmp_path):
    graph = """g () => (float[2] y) {
        a = RandomUniform <shape = [2]> ()  b = RandomUniform <shape = [2]> ()  y = Sub (a, b) }"""
    assert operators_in(simplified(parse(graph), tmp_path)) == ["RandomUniform", "RandomUniform", "Sub"]


@pytest.mark.parametrize(("ir_version", "left"), [(3, ["Mul"]), (4, ["Neg", "Mul"])])
def test_a_default_that_a_caller_may_replace_is_no_constant(ir_version, left, tmp_path):
    graph = "g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { n = Neg (w)  y = Mul (x, n) }"
    result = simplified(parse(graph, 9, ir_version), tmp_path)
    assert operators_in(result) == left
    assert_same_values(result, tmp_path / "source.onnx")


def test_only_functions_with_something_to_fold_are_inlined(tmp_path):
    header = '<domain: "own", opset_import: ["" : 17]>'
    model = parse(
        f"""g (float[2, 3] x) => (float[2, 3] y) {{ a = own.Plain (x)  y = own.Sized (a) }}
        {header} Plain (p) => (q) {{ q = Tanh (p) }}
        {header} Sized (p) => (q) {{ n = Size (p)  f = Cast <to = 1> (n)  q = Div (p, f) }}""",
        imports=', "own" : 1',
    )
    result = simplified(model, tmp_path)
    assert operators_in(result) == ["Plain", "Div"]
    assert [function.name for function in onnx.load(result).functions] == ["Plain"]
    assert_same_values(result, tmp_path / "source.onnx")


def with_weights(body, **shapes):
    model = parse(f"g (float[2, 96] x) => (float[?, ?] y) {body}")
    numbers = np.random.default_rng(0)
    for name, shape in shapes.items():
        model.graph.initializer.append(numpy_helper.from_array(np.float32(numbers.normal(size=shape)), name))
    return model


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("{ t = Transpose (w)  y = MatMul (x, t) }", "MatMul"),
        ("{ t = Transpose (w)  m = MatMul (x, t)  y = MatMul (m, w) }", "Transpose MatMul MatMul"),
        ("<int64[2] parts = {16, 80}> { a, b = Split <axis = 1> (w, parts)  p = MatMul (x, a)  q = MatMul (x, b)"
         "  y = Concat <axis = 1> (p, q) }", "MatMul MatMul Concat"),
        ("<int64[2] wide = {1, 30}> { t = Transpose (w)  big = Tile (t, wide)  y = MatMul (x, big) }", "Tile MatMul"),
        ("{ d = Cast <to = 11> (w)  e = Cast <to = 11> (x)  m = MatMul (e, d)  y = Cast <to = 1> (m) }",
         "Cast Cast MatMul Cast"),
    ],
)  # fmt: skip
def test_weights_are_folded_unless_the_file_would_grow(body, left, tmp_path):
    result, source = simplified(with_weights(body, w=(96, 96)), tmp_path), tmp_path / "source.onnx"
    assert operators_in(result) == left.split()
    assert result.stat().st_size <= source.stat().st_size
    assert_same_values(result, source)


def test_weights_are_shared_only_if_every_byte_is_equal(tmp_path):
    model = with_weights("{ a = MatMul (x, w)  b = MatMul (a, same)  y = MatMul (b, other) }", w=(96, 96))
    weights = numpy_helper.to_array(model.graph.initializer[0]).copy()
    model.graph.initializer.append(onnx.helper.make_tensor("same", 1, weights.shape, weights.ravel().tolist()))
    weights[-1, -1] += 1
    model.graph.initializer.append(numpy_helper.from_array(weights, "other"))
    result = simplified(model, tmp_path, "--passes=share-constants")
    assert [tensor.name for tensor in onnx.load(result).graph.initializer] == ["w", "other"]
    assert_same_values(result, tmp_path / "source.onnx")


def test_folded_external_weights_stay_external_private_and_out_of_memory(tmp_path):
    count = 24
    body = " ".join(f"t{i} = Transpose (w{i})  m{i} = MatMul (x, t{i})" for i in range(count))
    model = with_weights(
        f"{{ {body} y = Sum ({', '.join(f'm{i}' for i in range(count))}) }}",
        **{f"w{i}": (8192, 96) for i in range(count)},
    )
    source, result, scratch = tmp_path / "source.onnx", tmp_path / "out/result.onnx", tmp_path / "scratch"
    onnx.save(model, source, save_as_external_data=True, location="weights.bin")
    (tmp_path / "weights.bin").chmod(0o600)
    scratch.mkdir()
    assert run(source, "--simplify", "-o", result, env={"TMPDIR": str(scratch)}).returncode == 0
    assert operators_in(result) == ["MatMul"] * count + ["Sum"]
    assert result.stat().st_size < 10_000
    assert stat.S_IMODE((tmp_path / "out/result.onnx.data").stat().st_mode) == 0o600
    assert not os.listdir(scratch)
    assert_same_values(result, source)

    refused = run(source, "--simplify", "-o", tmp_path / "no.onnx", env={"TMPDIR": str(tmp_path / "missing")})
    assert "temporary file" in refused.stderr
    assert not (tmp_path / "no.onnx").exists()


def test_an_unsorted_model_with_a_shadowed_name_is_simplified(tmp_path):
    model = parse("""g (float[2] x) => (float[2] y) <int64 two = {2}> {
        y = Loop (two, "", a) <body = b (int64 i, bool go, float[2] x) => (bool on, float[2] z) {
            on = Identity (go)  z = Add (x, a) }>
        a = Identity (x) }""")
    result = simplified(model, tmp_path)
    assert operators_in(result) == ["Loop"]
    assert outputs_of(result, {"x": np.float32([1, 2])})[0].tolist() == [3, 6]


def test_a_model_with_an_undefined_value_is_refused_by_name(tmp_path):
    source = save(parse("g (float[2] x) => (float[2] y) { y = Add (x, gone) }"), tmp_path / "source.onnx")
    outcome = report(source, "--simplify", "-o", tmp_path / "result.onnx")
    assert '"gone"' in outcome["failure"]
    assert outcome["output"] is None


SIZED = f"{X_TO_Y} {{ n = Size (x)  f = Cast <to = 1> (n)  y = Div (x, f) }}"


def test_sizes_on_the_command_line_become_static_and_the_report_counts_by_operator(tmp_path):
    source = save(parse(SIZED), tmp_path / "source.onnx")
    outcome = report(source, "--simplify", "--dim=n=2", "--verify", "-o", tmp_path / "result.onnx")
    rows = {row["op"]: (row["nodes_before"], row["nodes_after"], row["bytes_after"]) for row in outcome["operators"]}
    assert rows == {"Cast": (1, 0, 0), "Div": (1, 1, 4), "Size": (1, 0, 0)}
    assert "difference from the original is 0" in outcome["actions"][-1]
    shown = run(source, "--simplify", "--dim=n=2", "--diff").stdout
    assert "-  %n = Size(%x)" in shown
    assert "3 -> 1" in shown
    assert "--simplify needs -o" in run(source, "--simplify").stderr


def test_sizes_in_a_configuration_are_not_folded(tmp_path):
    (tmp_path / "sizes.toml").write_text("dim = { n = 2 }")
    source, result = save(parse(SIZED), tmp_path / "source.onnx"), tmp_path / "result.onnx"
    run(source, "--simplify", "--config", tmp_path / "sizes.toml", "-o", result, isolated=False)
    assert operators_in(result) == ["Size", "Cast", "Div"]


def test_python_simplifies_and_cuts(monkeypatch):
    monkeypatch.setenv("ONNX_LINT", str(PROGRAM))
    result = onnx_lint.fix(parse(SIZED), simplify=True, dim={"n": 2}, isolated=True)
    assert [node.op_type for node in result.model.graph.node] == ["Div"]
    assert onnx_lint.OperatorCount("Size", 1, 0, 0, 0) in result.operators
    cut = onnx_lint.fix(parse(SIZED), cut_after="f", expose=["n"], isolated=True).model
    assert [output.name for output in cut.graph.output] == ["f", "n"]


def test_a_definition_that_replaces_a_node_has_no_computed_axes(tmp_path):
    model = parse("g (float[n, 6] x, float[6] w) => (float[n, 6] y) { y = RMSNormalization (x, w) }", 23, 10)
    result = simplified(model, tmp_path, "--opset=18")
    assert operators_in(result) == ["Mul", "ReduceMean", "Add", "Sqrt", "Div", "Mul"]
    assert_same_values(result, tmp_path / "source.onnx")
