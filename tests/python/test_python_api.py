import ast
import dataclasses
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnx_lint
import pytest
from project import BROKEN, CLEAN, UNTIDY, examples
from support import PROGRAM, ROOT, parse


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.setenv("ONNX_LINT", str(PROGRAM))
    monkeypatch.delenv("ONNX_LINT_PYTHON", raising=False)
    monkeypatch.chdir(project.folder)
    project.write({"model.onnx": CLEAN, "broken.onnx": BROKEN})


def rules(findings):
    return [finding.rule for finding in findings]


def test_lint_returns_typed_findings(project):
    result = onnx_lint.lint(Path("broken.onnx"))
    [finding] = result.findings
    assert (finding.rule, finding.severity) == ("invalid-operand-type", "error")
    assert finding.location == onnx_lint.Location("clamp_positions", "Min_0", "Min", "positions")
    assert finding.fix == onnx_lint.Fix("convert the model to opset 12", "safe")
    assert (result.passed, result.applied, result.output, result.model) == (False, (), None, None)
    assert str(result) == project.run("broken.onnx").stdout.rstrip()
    with pytest.raises(dataclasses.FrozenInstanceError):
        finding.rule = "other"


def test_raising_on_errors():
    with pytest.raises(onnx_lint.LintError, match="Min does not accept int64") as raised:
        onnx_lint.lint("broken.onnx").raise_for_errors()
    # An export may run in a worker process.
    assert pickle.loads(pickle.dumps(raised.value)).result == raised.value.result
    assert rules(onnx_lint.lint(UNTIDY).raise_for_errors().findings) == ["unused-input", "dead-node"]
    with pytest.raises(onnx_lint.LintError):
        onnx_lint.lint(UNTIDY, fail_on="warning").raise_for_errors()


def test_fix_a_file(project):
    project.write({"-in.onnx": BROKEN})
    result = onnx_lint.fix("-in.onnx", output="-out.onnx", verify=True)
    assert (rules(result.applied), result.findings, result.output) == (["invalid-operand-type"], (), Path("-out.onnx"))
    assert Path("-in.onnx").read_bytes() == BROKEN.SerializeToString()
    assert onnx_lint.fix("-in.onnx").output == Path("-in.onnx")
    assert onnx.load("-in.onnx").opset_import[0].version == 12


def test_fix_a_proto():
    result = onnx_lint.fix(BROKEN)
    assert (BROKEN.opset_import[0].version, result.model.opset_import[0].version, result.output) == (9, 12, None)
    assert str(result).startswith("<ModelProto>: fixed")
    assert "written" not in str(result)
    assert onnx_lint.fix(CLEAN).model == CLEAN
    assert onnx_lint.fix(CLEAN, opset=18, output="out.onnx").model == onnx.load("out.onnx") != CLEAN
    assert os.stat("out.onnx").st_mode == os.stat("model.onnx").st_mode


def test_a_refused_repair_is_a_failure(monkeypatch):
    monkeypatch.setenv("ONNX_LINT_PYTHON", "/nonexistent/python")
    result = onnx_lint.fix(BROKEN, verify=True)
    assert (result.passed, result.applied, result.model) == (False, (), BROKEN)
    assert "--verify failed" in result.failure
    assert result.failure in str(result)


def test_a_proto_with_external_data(project):
    model = parse("g (int64[300] x) => (int64[300] y) { y = Min(x, w) }", opset=9, ir_version=4)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.arange(300), "w"))
    os.mkdir("export")
    onnx.save(model, "export/m.onnx", save_as_external_data=True, location="weights")
    unloaded = onnx.load("export/m.onnx", load_external_data=False)
    with pytest.raises(onnx_lint.UsageError, match="base_dir"):
        onnx_lint.lint(unloaded)
    assert rules(onnx_lint.lint(onnx.load("export/m.onnx")).findings) == ["invalid-operand-type"]

    fixed = onnx_lint.fix(unloaded, base_dir="export", verify=True).raise_for_errors().model
    assert sorted(os.listdir("export")) == ["m.onnx", "weights"]
    onnx.load_external_data_for_model(fixed, "export")
    onnx_lint.fix(unloaded, base_dir="export", output="elsewhere/m.onnx")
    for repaired in (fixed, onnx.load("elsewhere/m.onnx")):
        assert repaired.opset_import[0].version == 12
        assert onnx.numpy_helper.to_array(repaired.graph.initializer[0]).tolist() == list(range(300))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["unused-input"]),
        ({"isolated": False}, ["unused-input"]),
        ({"isolated": True}, ["unused-input", "dead-node"]),
        ({"select": "tidiness"}, ["dead-node"]),
        ({"select": []}, []),
        ({"extend_select": {"dead-node"}, "severity": {"dead-node": "error"}}, ["dead-node", "unused-input"]),
        ({"input": {"x": "int64[2]", "spare": None}}, ["fed-input-mismatch", "unused-input"]),
        ({"dim": {"n": np.int64(1)}, "ignore": ("unused-input",)}, ["unknown-axis"]),
    ],
)
def test_options_override_the_working_folders_configuration(project, options, expected):
    project.write({"onnx-lint.toml": 'ignore = ["dead-node"]\nexclude = ["*.onnx"]\nforce-exclude = true'})
    assert rules(onnx_lint.lint(UNTIDY, **options).findings) == expected


def test_false_turns_off_a_configured_flag(project):
    project.write({"onnx-lint.toml": "unsafe-fixes = true"})
    assert rules(onnx_lint.fix(UNTIDY).findings) == []
    assert rules(onnx_lint.fix(UNTIDY, unsafe_fixes=False).findings) == ["unused-input"]


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        ("missing.onnx", {}, onnx_lint.UsageError, "cannot read missing.onnx"),
        (".", {}, onnx_lint.UsageError, "is a folder"),
        ("model.onnx", {"select": ["tpyes"]}, onnx_lint.UsageError, 'did you mean "types"'),
        ("model.onnx", {"base_dir": "."}, onnx_lint.UsageError, "for a ModelProto"),
        ("model.onnx", {"fix": True}, TypeError, "no option 'fix'"),
        (CLEAN.graph, {}, TypeError, "not GraphProto"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_misuse(model, options, error, message):
    with pytest.raises(error, match=message):
        onnx_lint.lint(model, **options)


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("ONNX_LINT", "/nonexistent/onnx-lint")
    with pytest.raises(FileNotFoundError, match="ONNX_LINT is"):
        onnx_lint.lint("model.onnx")


def test_the_module_is_the_command_line_and_needs_no_other_package(project):
    command = [sys.executable, "-S", "-m", "onnx_lint", "broken.onnx"]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": ROOT / "python"}, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, project.run("broken.onnx").stdout)


def test_the_package_has_the_syntax_of_python_3_8():
    for path in (ROOT / "python/onnx_lint").glob("*.py"):
        ast.parse(path.read_text(), path, feature_version=(3, 8))


def test_the_manuals_examples():
    exec("".join(examples("python.md", "python")), {})
    assert onnx_lint.lint("repaired.onnx").passed


def test_a_range_is_a_pair_of_numbers():
    model = parse("g (float16[n] x) => (float16[n] y) { y = Mul (x, x) }")
    assert not onnx_lint.lint(model, isolated=True, range={"x": (-1, 1)}).findings
    assert [finding.rule for finding in onnx_lint.lint(model, isolated=True, range={"x": (0, 300.5)}).findings] == [
        "float16-overflow"
    ]
