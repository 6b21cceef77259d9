"""--compare tells what a caller of the old model would notice."""

import pytest
from support import parse, report, rules_in, run, save

OLD = """g (float[n, 4] x, int64[n] ids) => (float[n, 4] y, float[n] z) <float[3] table = {1, 2, 3}, float gain = {2}> {
  [scale] scaled = Mul (x, gain)  [squash] y = Tanh (scaled)  z = Gather (table, ids) }"""


def compare(folder, new, *options, opset=17):
    old = save(parse(OLD), folder / "old.onnx")
    return report("--select=use", "--compare", old, *options, save(parse(new, opset), folder / "new.onnx"))


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("ids", "tokens", 'the input "ids" is now called "tokens"'),
        ("int64[n] ids", "int32[n] ids", 'the input "ids" has another type'),
        ("int64[n] ids", "int64[2] ids", 'the input "ids" is now static in axis 0'),
        ("int64[n] ids", "int64[n] ids, float more", 'the input "more" is new, and must be fed'),
        (", float[n] z)", ")", 'the output "z" is gone'),
        ("float[n, 4] y, float[n] z", "float[n] z, float[n, 4] y", "the outputs come in another order"),
        ("float[3] table = {1, 2, 3}", "float[2] table = {1, 2}", 'the input "ids" now takes 0 to 1 only'),
        (
            "z = Gather",
            "rows = Constant <value_ints = [-1, 8]> () pairs = Reshape (x, rows) z = Gather",
            "the model now needs n % 2 == 0",
        ),
    ],
)
def test_a_change_is_named(tmp_path, before, after, message):
    assert [finding["message"] for finding in compare(tmp_path, OLD.replace(before, after))["findings"]] == [message]


def test_other_names_of_axes_and_a_freed_axis_are_no_change(tmp_path):
    assert not compare(tmp_path, OLD.replace("[n, 4]", "[batch, width]"))["findings"]


def test_a_newer_opset_is_a_warning_of_its_own(tmp_path):
    assert rules_in(compare(tmp_path, OLD, opset=19)["findings"]) == ["newer-runtime-needed"]


def test_a_run_names_the_first_node_where_the_values_part(tmp_path):
    result = compare(tmp_path, OLD.replace("gain = {2}", "gain = {2.1}"), "--verify")
    (finding,) = result["findings"]
    assert (finding["rule"], finding["location"]["node"]) == ("output-differs", "scale")
    assert "cosine similarity of 0.99" in finding["message"]
    assert 'compared "z": it differs by up to 0, with a cosine similarity of 1' in result["actions"]


def test_the_tolerance_can_be_raised(tmp_path):
    assert not compare(tmp_path, OLD.replace("gain = {2}", "gain = {2.1}"), "--verify", "--tolerance=0.1")["findings"]


def test_it_says_when_there_is_nothing_to_compare(tmp_path):
    findings = compare(tmp_path, OLD.replace("ids", "tokens"), "--verify")["findings"]
    assert "nothing to compare" in findings[-1]["message"]


def test_the_old_model_is_never_overwritten_and_must_exist(tmp_path):
    old, new = (save(parse(OLD), tmp_path / name) for name in ("old.onnx", "new.onnx"))
    assert "would overwrite the input" in run("--compare", old, "--fix", "-o", old, new).stderr
    missing = run("--compare", tmp_path / "gone.onnx", new)
    assert missing.returncode == 2
    assert "gone.onnx" in missing.stderr


def test_a_failure_on_a_feed_that_the_old_model_takes_is_reported(tmp_path):
    picks = (
        "low = ReduceMin <keepdims = 0> (x) odd = Less (low, zero) at = Cast <to = 7> (odd) gain = Gather (gains, at)"
    )
    new = OLD.replace("float gain = {2}", "float[1] gains = {2}, float zero = {0}").replace("[scale]", picks)
    assert rules_in(compare(tmp_path, new, "--verify")["findings"]) == ["run-failure"]
