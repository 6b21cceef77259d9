"""Stating how a model is used: patterns, real feeds and ranges of sizes."""

import numpy as np
import onnx_lint
import pytest
from support import PROGRAM, parse, report, rules_in, run, save

MODEL = parse("""g (int64[n] ids, float[past, 2] past_0, float[past, 2] past_1) => (float[n] y, float[past, 2] sum)
  <float[3] table = {1, 2, 3}> { y = Gather (table, ids)  sum = Add (past_0, past_1) }""")
FEED = {"ids": np.int64([0, 2]), "past_0": np.zeros((0, 2), "f"), "past_1": np.zeros((0, 2), "f")}


def lint(folder, *feeds, write=np.savez):
    options = []
    for index, feed in enumerate(feeds):
        write(folder / f"{index}.npz", **feed)
        options += ["--feed", folder / f"{index}.npz"]
    return report(*options, save(MODEL, folder / "m.onnx"))["findings"]


@pytest.mark.parametrize(
    ("entries", "rules"),
    [
        (["ids", "past_*=float[5,2]"], []),
        (["ids", "past_*=float[5,3]", "past_1=float[5,2]"], ["fed-input-mismatch"]),
        (["*", "cache.*"], ["unknown-fed-input"]),
    ],
)
def test_a_pattern_stands_for_the_inputs_that_no_name_does(tmp_path, entries, rules):
    findings = report(*(f"--input={entry}" for entry in entries), save(MODEL, tmp_path / "m.onnx"))["findings"]
    assert rules_in(findings) == rules


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({}, []),
        ({"ids": np.int64([0] * 100_000 + [3])}, ["index-out-of-range"]),
        ({"ids": np.int32([0])}, ["fed-input-mismatch"]),
        ({"past_0": np.asfortranarray(np.zeros((4, 3), "f"))}, ["fed-input-mismatch"]),
        ({"extra": np.array(["text"])}, ["unknown-fed-input"]),
    ],
)
def test_a_feed_states_names_types_sizes_and_ranges(tmp_path, write, change, rules):
    assert rules_in(lint(tmp_path, FEED | change, write=write))[:1] == rules


def test_every_feed_is_checked(tmp_path):
    (finding,) = lint(tmp_path, FEED, FEED | {"ids": np.int64([7])})
    assert "1.npz" in finding["notes"][-1]


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: np.savez(path, ids=np.array([{}], object)), "never unpickled"),
        (lambda path: np.savez(path, ids=np.zeros(2, ">i8")), "big-endian"),
        (lambda path: np.savez(path), ".npz"),
        (lambda path: path.write_text("ids = [1]"), "no .npz file"),
        (lambda path: None, "No such file"),
    ],
)
def test_a_bad_feed_is_refused_with_its_cause(tmp_path, write, cause):
    write(tmp_path / "feed.npz")
    done = run("--feed", tmp_path / "feed.npz", save(MODEL, tmp_path / "m.onnx"))
    assert done.returncode == 2
    assert cause in done.stderr


def test_python_takes_arrays_and_models_and_gives_the_summary(monkeypatch):
    monkeypatch.setenv("ONNX_LINT", str(PROGRAM))
    result = onnx_lint.lint(MODEL, isolated=True, feed=FEED, dim={"n": (1, 9)}, compare=MODEL, verify=True)
    assert result.passed
    assert result.actions[0].endswith("on 1 input")
    assert result.summary.operator_counts == {"Add": 1, "Gather": 1}
    assert result.summary.weights == {"float": 12}
    assert result.summary.limits == ("0 <= ids <= 2",)
    assert "past_{0..1}: float[past, 2]" in str(result.summary)
    assert "past_" not in str(result)
    assert not onnx_lint.lint(MODEL, isolated=True, feed=[FEED, FEED | {"ids": [3]}]).passed


def test_a_damaged_feed_is_refused(tmp_path):
    np.savez(path := tmp_path / "feed.npz", **FEED | {"ids": np.int64([0x5555])})
    path.write_bytes(path.read_bytes().replace(b"\x55\x55", b"\x55\x54"))
    assert "damaged" in run("--feed", path, save(MODEL, tmp_path / "m.onnx")).stderr


def test_a_feed_of_zeros_makes_no_output_constant(tmp_path):
    assert not lint(tmp_path, FEED | {name: np.zeros((3, 2), "f") for name in ("past_0", "past_1")})


@pytest.mark.parametrize(("cut", "fed"), [("--cut-before=r", "x"), ("--cut-before=r", "r"), ("--cut-after=r", "x")])
def test_a_feed_goes_with_a_cut(tmp_path, cut, fed):
    path = save(parse("g (float[n] x) => (float[n] y) { r = Relu (x) y = Neg (r) }"), tmp_path / "m.onnx")
    np.savez(tmp_path / "feed.npz", **{fed: np.float32([1, -2])})
    result = report(cut, "--feed", tmp_path / "feed.npz", "--verify", "-o", tmp_path / "cut.onnx", path)
    assert result["output"]
    assert "the largest difference from the original is 0" in result["actions"][-1]
