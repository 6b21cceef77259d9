"""Several targets at once, and what each refuses or tolerates."""

import numpy as np
import pytest
from generated import load, outputs
from support import parse, report, run, save

DOUBLE_CONV = "g (double[1, 1, 2] x, double[1, 1, 1] w) => (double[1, 1, 2] y) { y = Conv (x, w) }"
WIDE_PADS = """g (float[1, 1, 4, 4] x, float[1, 1, 5, 5] z) => (float[1, 1, 7, 7] y) {
  pooled = AveragePool <kernel_shape = [2, 2], pads = [2, 2, 2, 2]> (x)  y = Add (pooled, z) }"""
LONG_BIAS = "g (float[1, 1, 2] x, float[1, 1, 1] w, float[3] b) => (float[1, 1, 2] y) { y = Conv (x, w, b) }"


def verdicts(path, *options):
    return {(each["rule"], each["severity"], *each["targets"]) for each in report(*options, path)["findings"]}


@pytest.mark.parametrize(
    "options",
    [
        ["--target=onnxruntime,onnx"],
        ["--target=onnxruntime", "--target=onnx"],
        ["--target=onnx", "--target=ONNXRuntime"],
    ],
)
def test_every_stated_target_counts(options, tmp_path):
    path = save(parse(DOUBLE_CONV), tmp_path / "model.onnx")
    assert verdicts(path, *options) == {("missing-kernel", "error", "onnxruntime")}


def test_a_configuration_lists_targets_and_the_command_line_replaces_them(tmp_path):
    path, config = save(parse(DOUBLE_CONV), tmp_path / "model.onnx"), tmp_path / "onnx-lint.toml"
    config.write_text('target = ["onnxruntime", "onnx"]')
    assert run(path, isolated=False).returncode == 1
    assert run("--target=onnx", path, isolated=False).returncode == 0


def test_a_fix_suits_the_oldest_of_two_releases(tmp_path):
    path = save(parse("g (float[2] x) => (float[2] y) { y = Relu (x) }", 23), tmp_path / "model.onnx")
    result = report("--fix", "--target=onnxruntime@1.21,onnxruntime@1.17", path)
    assert not result["findings"]
    assert {each["fix"]["title"] for each in result["applied"] if each["rule"] == "unsupported-opset"} == {
        "convert the model to opset 20"
    }
    assert outputs(load(str(path)), {"x": np.float32([-1, 2])})[0].tolist() == [0, 2]


def test_a_restriction_of_one_runtime_hides_no_later_fault(tmp_path):
    path = save(parse(WIDE_PADS), tmp_path / "model.onnx")
    assert verdicts(path, "--target=onnx") == {("shape-mismatch", "error")}
    assert verdicts(path) == {("shape-mismatch", "error"), ("runtime-restriction", "warning", "onnxruntime")}


def test_each_target_says_whether_it_tolerates_a_breach(tmp_path):
    path = save(parse(LONG_BIAS), tmp_path / "model.onnx")
    assert verdicts(path, "--target=onnxruntime@1.26") == {("shape-mismatch", "warning")}
    assert verdicts(path, "--target=onnxruntime@1.26,onnx") == {("shape-mismatch", "error", "onnx")}
    assert verdicts(path) == {("shape-mismatch", "error")}


@pytest.mark.parametrize(("stated", "used"), [("1.15", "1.16"), ("1.33.1", "1.32"), ("2.0", "1.32")])
def test_a_release_with_no_table_uses_the_nearest_and_only_warns(stated, used, tmp_path):
    findings = report(f"--target=onnxruntime@{stated}", save(parse(DOUBLE_CONV), tmp_path / "model.onnx"))["findings"]
    assert [(each["rule"], each["severity"]) for each in findings] == [
        ("missing-kernel", "warning"),
        ("nearest-release", "info"),
    ]
    assert all(f"ONNX Runtime {used}" in each["message"] for each in findings)


@pytest.mark.parametrize(
    ("producer", "metadata", "fitting"),
    [
        ("pytorch", "", "dynamic_axes"),
        ("pytorch", "pkg.torch.export", "dynamic_shapes"),
        ("skl2onnx", "", "initial_types"),
        ("tf2onnx", "", "input_signature"),
        ("", "", "the exporter's settings"),
    ],
)
def test_help_names_the_settings_of_the_exporter(producer, metadata, fitting, tmp_path):
    model = parse(
        """g (float[?] x, float[n] z) => (float[?] y, float[4] w) <int64[1] four = {4}> {
             y = Neg (x)  w = Reshape (z, four) }""",
        ir_version=10,
    )
    model.producer_name = producer
    model.graph.metadata_props.add(key=metadata)
    helps = " ".join(each["help"] for each in report(save(model, tmp_path / "model.onnx"))["findings"])
    assert fitting in helps
    assert ("dynamic_axes" in helps) == ("dynamo=True" in helps) == (fitting == "dynamic_axes")


def test_the_list_says_how_each_table_was_made():
    listing = run("--list-targets").stdout
    assert "measured: 1.16 " in listing
    assert "published: " in listing


@pytest.mark.parametrize("releases", [("1.17", "1.26"), ("1.26", "1.17")])
def test_an_operand_that_only_the_newer_release_has_is_an_error_in_either_order(releases, tmp_path):
    graph = """g (float[1, 16] a, uint8[1, 1, 8] b, float[1] scales, float[1] bias) => (float[1, 1] y) {
      y = com.microsoft.MatMulNBits <K = 16, N = 1, bits = 4, block_size = 16> (a, b, scales, "", "", bias) }"""
    path = save(parse(graph, imports=', "com.microsoft" : 1'), tmp_path / "model.onnx")
    assert report("--target=onnxruntime@1.26", path)["passed"]
    assert not report(*(f"--target=onnxruntime@{release}" for release in releases), path)["passed"]
