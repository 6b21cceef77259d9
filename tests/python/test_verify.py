"""--verify runs the model in ONNX Runtime, before it replaces anything."""

import re
import subprocess
import sys

import numpy as np
import pytest
from onnx_lint import _verify
from support import PROGRAM, TARGET, parse, report, rules_in, run, save

UNSORTED = "g (float[n, 4] x) => (float[n, 4] y) { y = Neg (a) a = Abs (x) }"


# No analysis knows that the index is 2 or 3.
PAST_THE_END = """g (float[2] x) => (float[2] y) <float two = {2}> {
  unit = Softsign (x)  moved = Add (unit, two)  high = Ceil (moved)
  at = Cast <to = 7> (high)  [pick] y = Gather (x, at) }"""
MERGED = """g (float[n, 4] x, bool[1] cached) => (float[n, 4] y) {
  y = If (cached) <then_branch = later () => (float[n, 4] a) { BODY },
    else_branch = first () => (float[n, 4] b) { b = Relu (x) }> }"""


def fix(graph, folder, *options, **environment):
    """What --fix --verify prints, and whether it replaced the model."""
    source = save(parse(graph), folder / "models/model.onnx")
    before = source.read_bytes()
    done = run(TARGET, "--fix", "--verify", *options, source, env=environment)
    assert list(source.parent.iterdir()) == [source]
    replaced = source.read_bytes() != before
    assert (done.returncode == 0) == replaced
    return " ".join((done.stdout + done.stderr).split()), replaced


def test_safe_fix_passes_and_the_largest_difference_is_printed(tmp_path):
    text, replaced = fix(UNSORTED, tmp_path)
    assert replaced
    assert "inputs; the largest difference from the original is 0" in text


def test_inputs_meet_the_models_constraints(tmp_path):
    graph = "g (float[n] x) => (float[?, 7] y) <int64[2] shape = {-1, 7}> { y = Neg (a) a = Reshape (x, shape) }"
    assert "the largest difference" in fix(graph, tmp_path)[0]


def test_original_that_does_not_load_leaves_nothing_to_compare(tmp_path):
    text, replaced = fix("g (float[n] x) => (float[n] y) <int64 k = {2}> { y = Mul (x, k) }", tmp_path)
    assert replaced
    assert "nothing to compare" in text


def test_unsafe_fix_may_change_values_and_says_by_how_much(tmp_path):
    graph = """g (float[64] x) => (float[64] y) <float k = {1000}> {
      big = Mul (x, k) half = Cast <to = 10> (big) back = Cast <to = 1> (half) y = Sub (back, big) }"""
    text, replaced = fix(graph, tmp_path, "--unsafe-fixes")
    assert replaced
    assert 0 < float(re.search(r'"y" changed: it differs by up to ([\d.]+)', text)[1]) <= 1


def test_result_that_does_not_run_replaces_nothing(tmp_path):
    graph = PAST_THE_END.replace("[pick] y = Gather (x, at)", "y = Neg (picked) picked = Gather (x, at)")
    text, replaced = fix(graph, tmp_path)
    assert not replaced
    assert "the result does not run in ONNX Runtime" in text


def test_changed_values_replace_nothing(tmp_path):
    # No safe fix is known to change values, so this Python compares the result with another model.
    other = save(parse(UNSORTED.replace("Neg", "Exp")), tmp_path / "other.onnx")
    python = tmp_path / "python"
    python.write_text(
        f"#!{sys.executable}\nimport json, os, sys\nplan = json.load(open(sys.argv[-1]))\n"
        f"plan['references'][0]['path'] = {str(other)!r}\njson.dump(plan, open(sys.argv[-1], 'w'))\n"
        "os.execv(sys.executable, [sys.executable, *sys.argv[1:]])\n"
    )
    python.chmod(0o755)
    text, replaced = fix(UNSORTED, tmp_path, ONNX_LINT_PYTHON=str(python))
    assert not replaced
    assert 'output "y" changed: it differs by up to' in text


def test_without_onnx_runtime_it_says_how_to_install_it(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError")
    text, replaced = fix(UNSORTED, tmp_path, PYTHONPATH=str(tmp_path))
    assert not replaced
    assert "ONNX Runtime is not installed" in text
    assert "pip install" in text


def test_without_python_it_says_what_to_set(tmp_path):
    text, replaced = fix(UNSORTED, tmp_path, ONNX_LINT_PYTHON=str(tmp_path / "missing"))
    assert not replaced
    assert "ONNX_LINT_PYTHON" in text


def test_input_that_numpy_cannot_hold_is_named(tmp_path):
    text, replaced = fix("g (bfloat16[n] x) => (float[n] y) { y = Neg (a) a = Cast <to = 1> (x) }", tmp_path)
    assert not replaced
    assert 'the input "x", since NumPy has no bfloat16' in text


def test_random_outputs_are_not_compared(tmp_path):
    text, replaced = fix("g (float[n] x) => (float[n] y) { y = Neg (a) a = RandomNormalLike (x) }", tmp_path)
    assert replaced
    assert "nothing to compare" in text
    assert "does not run" not in text


@pytest.mark.parametrize(
    ("actual", "wanted"),
    [
        (np.float32([1.001]), np.float32([1])),
        (np.float32([np.nan]), np.float32([1])),
        (np.float32([-np.inf]), np.float32([np.inf])),
        (np.float64([1]), np.float32([1])),
        (np.float32([[1]]), np.float32([1])),
        (np.int64([2**60 + 1]), np.int64([2**60])),
        ([np.float32(1)], []),
        ({"a": 1.0}, {"b": 1.0}),
    ],
)
def test_comparison_notices(actual, wanted):
    with pytest.raises(_verify.Mismatch):
        _verify.difference(actual, wanted)


def test_comparison_allows_rounding_and_equal_nans():
    assert _verify.difference(np.float32([np.nan, 1 + 2**-20]), np.float32([np.nan, 1])) == 2**-20


def verify(graph, folder, *options):
    return report("--verify", *options, save(parse(graph), folder / "model.onnx"))


def test_an_unchanged_model_runs(tmp_path):
    result = verify("g (float[n] x) => (float[n] y) { y = Relu (x) }", tmp_path)
    assert result["passed"]
    assert result["actions"][0].startswith("verified in ONNX Runtime")


def test_a_failure_names_its_node(tmp_path):
    (finding,) = verify(PAST_THE_END, tmp_path)["findings"]
    assert (finding["rule"], finding["location"]["node"]) == ("run-failure", "pick")


def test_nan_is_traced_to_the_first_node(tmp_path):
    graph = (
        "g (float[n] x) => (float[n] y) { e = Erf (x) p = Softplus (e) m = Neg (p) [log] l = Log (m) y = Add (x, l) }"
    )
    (finding,) = verify(graph, tmp_path, "--select=use")["findings"]
    assert (finding["rule"], finding["location"]["node"]) == ("non-finite-output", "log")


@pytest.mark.parametrize(
    "graph",
    [
        "g (float[n] x) => (float[n] y) { y = Log (x) }",
        "g (float[n, 2] x) => (float[n, 2] y) <float[2] mask = {0, -inf}> { y = Add (x, mask) }",
        """g (int64[n, t] ids) => (float[n, t] y) <float[2] table = {1, 2}, int64 k = {7}> {
          at = Sub (ids, k) y = Gather (table, at) }""",
        MERGED.replace("BODY", "a = Neg (x)"),
    ],
)
def test_a_working_model_is_not_blamed_for_the_feed(tmp_path, graph):
    assert not verify(graph, tmp_path, "--select=use")["findings"]


def test_each_branch_that_an_input_selects_is_run(tmp_path):
    graph = MERGED.replace("BODY", "d = Sub (x, x) a = Div (d, d)")
    (finding,) = verify(graph, tmp_path, "--select=use")["findings"]
    assert "cached = 1" in finding["message"]


def test_it_asks_for_a_feed_that_it_cannot_make_up(tmp_path):
    path = save(
        parse("g (float[6] x, int64[2] shape) => (float[?, ?] y) { y = Reshape (x, shape) }"), tmp_path / "m.onnx"
    )
    done = run("--verify", path)
    assert done.returncode == 2
    assert "--feed" in done.stderr
    assert "run-failure" not in done.stdout
    np.savez(tmp_path / "feed.npz", x=np.zeros(6, "f"), shape=[2, 3])
    assert run("--verify", "--feed", tmp_path / "feed.npz", path).returncode == 0


def test_a_witness_is_confirmed(tmp_path):
    graph = "g (float[n, 3] x) => (float[n, 3] y) { length = ReduceL2 <axes = [1]> (x) y = Div (x, length) }"
    (finding,) = verify(graph, tmp_path)["findings"]
    assert "confirms it" in finding["notes"][-1]


def test_a_witness_that_does_not_show_the_fault_withdraws_it(tmp_path):
    # No witness is known to be false, so this Python says that every feed gave finite numbers.
    graph = "g (float[n, 3] x) => (float[n, 3] y) { length = ReduceL2 <axes = [1]> (x) y = Div (x, length) }"
    python = tmp_path / "python"
    python.write_text(
        f"#!{sys.executable}\nimport json, sys\n"
        "print(json.dumps({'feeds': [{'non_finite': {}} for _ in json.load(open(sys.argv[-1]))['feeds']]}))\n"
    )
    python.chmod(0o755)
    result = report("--verify", save(parse(graph), tmp_path / "m.onnx"), env={"ONNX_LINT_PYTHON": str(python)})
    assert not result["findings"]
    assert "withdrew non-finite-result" in result["actions"][0]


def test_a_frozen_original_is_compared_at_the_size_at_which_it_runs(tmp_path):
    graph = "g (float[n, 6] x) => (float[n, 2, 3] y) <int64[3] traced = {37, 2, 3}> { y = Reshape (x, traced) }"
    text, replaced = fix(graph, tmp_path, "--unsafe-fixes")
    assert replaced
    assert "the largest difference from the original is 0" in text


def test_an_endless_model_is_stopped(tmp_path):
    graph = """g (float[4] x) => (float[4] y) <bool start = {1}> {
      y = Loop ("", start, x) <body = step (int64 i, bool going, float[4] old) => (bool again, float[4] new) {
        new = Cos (old)  again = Identity (going) }> }"""
    command = [PROGRAM, "--isolated", "--verify", "--verify-timeout=1.5", save(parse(graph), tmp_path / "m.onnx")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, env={"ONNX_LINT_PYTHON": sys.executable})
    assert done.returncode == 2
    assert "--verify-timeout" in done.stderr


def test_a_change_that_is_only_shown_is_run(tmp_path):
    result = verify(UNSORTED, tmp_path, "--diff")
    assert rules_in(result["findings"]) == ["unsorted-nodes"]
    assert "the largest difference from the original is 0" in result["actions"][0]
