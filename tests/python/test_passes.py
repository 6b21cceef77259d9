"""The named passes, and the options that show or write what they did."""

import re

import numpy as np
import onnx
import pytest
from support import assert_same_values, parse, report, run, save

LOCAL = ', "local" : 1'
DOUBLED = "g (float[n, 3] x) => (float[?, 3] y) { twice = Concat <axis = 0> (x, x) y = Neg (twice) }"
UNSORTED = "g (float[n] x) => (float[n] y) { y = Neg (a) a = Abs (x) }"


def after(passes, model, folder, *options):
    """The model that the passes write, once it is seen to be valid."""
    source, result = save(model, folder / "source.onnx"), folder / "out/result.onnx"
    done = run(f"--passes={passes}", *options, "-o", result, source)
    assert done.returncode == 0, done.stdout + done.stderr
    onnx.checker.check_model(result, full_check=True)
    return result


def operators(path):
    return [node.op_type for node in onnx.load(path).graph.node]


def shape_of(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def weighty():
    model = parse("g (float[1024] x) => (float[1024] y) <float[1] b = {1}> { a = Mul (x, w) y = Add (a, b) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.arange(1024, dtype=np.float32), "w"))
    return model


def test_every_listed_pass_leaves_a_tidy_model_computing_the_same(tmp_path):
    names = re.findall(r"^\s*([a-z-]+)\s\s", run("--list-passes").stdout, re.MULTILINE)
    assert len(names) == 18
    assert_same_values(
        after(",".join(names), parse(DOUBLED), tmp_path, "--opset=18", "--expose=y"), tmp_path / "source.onnx"
    )


def test_verify_changes_nothing(tmp_path):
    assert onnx.load(after("verify", weighty(), tmp_path)) == weighty()


def test_annotate_shapes_writes_expressions(tmp_path):
    (twice,) = onnx.load(after("annotate-shapes", parse(DOUBLED), tmp_path)).graph.value_info
    rows, columns = shape_of(twice)
    assert (twice.name, eval(rows, {"n": 7}), columns) == ("twice", 14, 3)


def test_bind_dims_fixes_every_size_that_follows(tmp_path):
    graph = onnx.load(after("bind-dims", parse(DOUBLED), tmp_path, "--dim=n=5")).graph
    assert [shape_of(graph.input[0]), shape_of(graph.output[0])] == [[5, 3], [10, 3]]


def test_dim_makes_an_axis_static_only_with_fix(tmp_path):
    source = save(parse(DOUBLED), tmp_path / "model.onnx")
    assert run("--dim=n=5", source).returncode == 0
    assert shape_of(onnx.load(source).graph.input[0]) == ["n", 3]
    assert run("--dim=n=5", "--fix", source).returncode == 0
    assert shape_of(onnx.load(source).graph.output[0]) == [10, 3]


def test_sort_counts_what_a_branch_captures(tmp_path):
    model = parse("""g (bool c, float[n] x) => (float[n] y) {
      y = If (c) <then_branch = yes () => (float[n] p) { p = Neg (a) },
                  else_branch = no () => (float[n] q) { q = Neg (x) }>
      a = Abs (x) }""")
    assert operators(after("sort", model, tmp_path)) == ["Abs", "If"]


def test_unique_names_lets_readers_keep_the_latest_definition(tmp_path):
    model = parse("g (float[n] x) => (float[n] y) { [step] a = Abs (x) [step] a = Neg (a) y = Exp (a) }")
    reference = parse("g (float[n] x) => (float[n] y) { a = Abs (x) b = Neg (a) y = Exp (b) }")
    assert_same_values(after("unique-names", model, tmp_path), save(reference, tmp_path / "reference.onnx"))


def test_remove_dead_code_takes_nodes_initializers_and_functions(tmp_path):
    graph = """g (float[n] x) => (float[n] y) <float k = {2}, float idle = {3}> {
      a = Mul (x, k) b = local.Flip (a) y = Abs (x) }
    <domain: "local", opset_import: ["" : 17]> Flip (p) => (q) { q = Neg (p) }"""
    result = after("remove-dead-code", parse(graph, imports=LOCAL), tmp_path)
    assert operators(result) == ["Abs"]
    assert not onnx.load(result).graph.initializer
    assert not onnx.load(result).functions


def test_inline_functions_binds_attributes_defaults_and_nested_calls(tmp_path):
    graph = """g (float[n] x) => (float[n] y, float[n] z) { y = local.Outer <slope = 0.5> (x) z = local.Leak (x) }
    <domain: "local", opset_import: ["" : 17, "local" : 1]> Outer <slope> (x) => (y) {
      t = local.Leak <by: float = @slope> (x) y = local.Leak <by = 3.0> (t) }
    <domain: "local", opset_import: ["" : 17]> Leak <by: float = 0.25> (x) => (y) {
      y = LeakyRelu <alpha: float = @by> (x) }
    """
    model = onnx.load(after("inline-functions", parse(graph, ir_version=9, imports=LOCAL), tmp_path))
    assert [(node.op_type, node.attribute[0].f) for node in model.graph.node] == [
        ("LeakyRelu", slope) for slope in (0.5, 3, 0.25)
    ]
    assert not model.functions
    assert_same_values(tmp_path / "out/result.onnx", tmp_path / "source.onnx")


@pytest.mark.parametrize(
    ("name", "graph", "reason"),
    [
        ("sort", "g (float[n] x) => (float[n] y) { a = Add (x, y) y = Neg (a) }", "cycle"),
        ("convert-opset", DOUBLED, "--opset"),
        (
            "inline-functions",
            """g (float[n] x) => (float[n] y) { y = local.Again (x) }
            <domain: "local", opset_import: ["local" : 1]> Again (a) => (b) { b = local.Again (a) }""",
            "recursive",
        ),
    ],
)
def test_pass_that_cannot_run_says_why_and_writes_nothing(name, graph, reason, tmp_path):
    source = save(parse(graph, imports=LOCAL), tmp_path / "source.onnx")
    done = run(f"--passes={name}", "-o", tmp_path / "result.onnx", source)
    assert done.returncode != 0
    assert reason in done.stdout + done.stderr
    assert list(tmp_path.iterdir()) == [source]


def test_weights_move_out_and_back_in(tmp_path):
    outside = after("move-weights-out", weighty(), tmp_path)
    tensors = onnx.load(outside, load_external_data=False).graph.initializer
    assert {tensor.name: bool(tensor.external_data) for tensor in tensors} == {"b": False, "w": True}
    assert_same_values(outside, tmp_path / "source.onnx")
    inside = tmp_path / "in/model.onnx"
    assert run("--passes=move-weights-in", "-o", inside, outside).returncode == 0
    assert list(inside.parent.iterdir()) == [inside]
    assert_same_values(inside, tmp_path / "source.onnx")


def test_external_data_comes_along_without_replacing_another_models_file(tmp_path):
    source, result = tmp_path / "from/model.onnx", tmp_path / "to/model.onnx"
    for folder in (source.parent, result.parent):
        folder.mkdir()
    onnx.save(weighty(), source, save_as_external_data=True, location="weights.bin")
    (result.parent / "weights.bin").write_bytes(b"of another model")
    assert run("--opset=18", "-o", result, source).returncode == 0
    (source.parent / "weights.bin").unlink()
    assert (result.parent / "weights.bin").read_bytes() == b"of another model"
    assert_same_values(result, save(weighty(), tmp_path / "reference.onnx"))


def test_diff_shows_a_conversion_and_writes_nothing(tmp_path):
    model = parse("g (float[3] x) => (float[1, 3] y) { y = Unsqueeze <axes = [0]> (x) }", 11)
    source = save(model, tmp_path / "model.onnx")
    lines = report("--diff", "--opset=13", source)["diff"].splitlines()
    assert {"-import ai.onnx 11", "+import ai.onnx 13", "-  %y = Unsqueeze(%x) {axes = [0]}"} <= set(lines)
    assert list(tmp_path.iterdir()) == [source]
    assert onnx.load(source) == model


def test_print_ir_shows_inferred_types(tmp_path):
    assert (
        "%y: float[n] = Neg(%a)"
        in run("--passes=sort", "--print-ir", save(parse(UNSORTED), tmp_path / "m.onnx")).stdout
    )


def test_print_after_shows_the_model_between_passes(tmp_path):
    model = parse("g (float[n] x) => (float[n] y) { y = Neg (a) a = Abs (x) dead = Exp (x) }")
    text = run("--passes=sort,remove-dead-code", "--print-after=sort", save(model, tmp_path / "model.onnx")).stdout
    assert text.index("# after sort") < text.index("Abs(") < text.index("Neg(") < text.index("Exp(")


def test_time_passes_names_each_pass(tmp_path):
    source = save(parse(UNSORTED), tmp_path / "model.onnx")
    timings = run("--passes=sort,unique-names", "--time-passes", "-o", tmp_path / "result.onnx", source).stderr
    assert {"read", "sort", "unique-names", "write"} <= set(timings.split())
