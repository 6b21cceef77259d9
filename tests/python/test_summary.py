"""The contract that --summary derives."""

import pytest
from support import parse, report, run, save

TABLE = "s = Constant <value = int64[2] {512, 8}> () table = ConstantOfShape (s) "


def summary(tmp_path, graph, *options):
    return report("--summary", *options, save(parse(graph, imports=', "local" : 1'), tmp_path / "model.onnx"))[
        "summary"
    ]


@pytest.mark.parametrize(
    ("graph", "output", "constraints"),
    [
        (
            "g (float[batch, length, 8] x) => (float[?, ?, ?] y) <int64[1] zero = {0}> {"
            + TABLE
            + "n = Shape <start = 1, end = 2> (x) part = Slice (table, zero, n) y = Add (x, part) }",
            "float[batch, length, 8]",
            ["length <= 512"],
        ),
        (
            """g (float[1, 1, height, width] x) => (float[?, ?, ?, ?] y) <float[4] scales = {1, 1, 32, 1}> {
              small = MaxPool <kernel_shape = [32, 1], strides = [32, 1]> (x)
              large = Resize (small, "", scales)
              y = Concat <axis = 1> (x, large) }""",
            "float[1, 2, height, width]",
            ["height % 32 == 0"],
        ),
        (
            """g (float[past] cache, float[new] x, float[total] mask) => (float[?] y) {
              all = Concat <axis = 0> (cache, x)  y = Mul (all, mask) }""",
            "float[max(total, past + new)]",
            ["total == past + new or total == 1"],
        ),
        (
            """g (float[1, 1, samples] x) => (float[?, ?, ?] y) <float[1, 1, 3] k = {1, 1, 1}> {
              y = Conv <strides = [2]> (x, k) }""",
            "float[1, 1, (samples + 1) // 2 - 1]",
            ["samples >= 3"],
        ),
        ("g (float[n] x) => (int64[?, ?] y) { y = NonZero (x) }", "int64[1, y.shape[1]]", []),
        (
            """g (float[n] x) => (int64[?, ?] y) {
              s = Shape (x)  ones = ConstantOfShape <value = int64[1] {1}> (s)  y = NonZero (ones) }""",
            "int64[1, n]",
            [],
        ),
        (
            """g (float[n, 4] x) => (float[?, ?] y) <int64 zero = {0}> {
              s = Shape (x)  count = Gather (s, zero)
              y = Loop (count, "") <body = b (int64 i, bool go) => (bool again, float[4] row) {
                again = Identity (go)  row = Gather (x, i) }> }""",
            "float[n, 4]",
            [],
        ),
        (
            """g (float[n, 4] x, int64 count) => (float[?, ?] y) {
              y = Loop (count, "", x) <body = b (int64 i, bool go, float[?, 4] rows) => (bool again, float[?, 4] more) {
                again = Identity (go)  more = Concat <axis = 0> (rows, x) }> }""",
            "float[?, 4]",
            [],
        ),
        (
            """g (float[n] x) => (float[?] y) { t = local.Twice (x)  y = local.Twice (t) }
            <domain: "local", opset_import: ["" : 17]> Twice (a) => (b) { b = Concat <axis = 0> (a, a) }""",
            "float[4 * n]",
            [],
        ),
    ],
)
def test_contract(tmp_path, graph, output, constraints):
    contract = summary(tmp_path, graph)
    assert (contract["outputs"][0]["type"], contract["constraints"]) == (output, constraints)


def test_two_calls_do_not_share_a_size_that_data_decides(tmp_path):
    graph = """g (float[4] a, float[4] b) => (int64[?, ?] y) {
          p = local.Find (a)  q = local.Find (b)  y = Concat <axis = 1> (p, q) }
        <domain: "local", opset_import: ["" : 17]> Find (x) => (found) { found = NonZero (x) }"""
    assert summary(tmp_path, graph)["outputs"][0]["type"] == "int64[1, found.shape[1] + q.shape[1]]"


def test_the_report_says_how_much_went_unchecked(tmp_path):
    graph = "g (float[2] x) => (float[2] y, float[2] z) { t = local.Mystery (x)  y = Relu (t)  z = Neg (x) }"
    done = run("--custom-operator=local", save(parse(graph, imports=', "local" : 1'), tmp_path / "model.onnx"))
    assert done.returncode == 0
    assert "the shapes of 1 of 3 nodes could not be derived" in done.stdout


@pytest.mark.parametrize("option", ["--opset=13", "--passes=annotate-shapes"])
def test_a_size_given_for_checking_does_not_leak_into_a_dynamic_model(option, tmp_path):
    graph = "g (float[2, 3, n] x) => (float[2, 3, n] y) { t = Softmax <axis = 1> (x)  y = Neg (t) }"
    path = save(parse(graph, opset=11), tmp_path / "model.onnx")
    run(option, "-o", tmp_path / "free.onnx", path)
    run(option, "--dim=n=1", "-o", tmp_path / "bound.onnx", path)
    assert (tmp_path / "bound.onnx").read_bytes() == (tmp_path / "free.onnx").read_bytes()


def test_the_tables_limit_the_values_of_inputs(tmp_path):
    graph = (
        "g (int64[n] ids, int64[n] lengths) => (float[n, 8] y) <int64 one = {1}, int64 zero = {0}> {"
        + TABLE
        + """words = Gather (table, ids)  last = Sub (lengths, one)  ends = Gather (table, last)
        real = Greater (ids, zero)  marks = Cast <to = 7> (real)  counted = CumSum (marks, zero)
        positions = Add (counted, one)  places = Gather (table, positions)  y = Sum (words, ends, places) }"""
    )
    limits = ["0 <= ids <= 511", "1 <= lengths <= 512", "n <= 510, not counting padding"]
    assert summary(tmp_path, graph)["limits"] == limits


def test_a_part_that_may_be_empty_ties_no_axes(tmp_path):
    graph = """g (float[n, h] x, float[n, t] u) => (float[?, ?] y) <int64[1] two = {2}, int64[1] end = {99}> {
      rest = Slice (x, two, end)  y = Concat <axis = 0> (rest, u) }"""
    found = summary(tmp_path, graph)
    assert found["constraints"] == []
    assert found["outputs"][0]["type"].endswith(", t]")
