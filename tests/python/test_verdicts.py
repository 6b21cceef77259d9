"""Holds the verdict on every rule case against the ONNX checker and ONNX Runtime."""

import argparse
import ast
import faulthandler
import itertools
import multiprocessing
import re
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest
from generated import REFUSALS
from onnx_lint import _verify
from support import ROOT, TARGET, parse, random_input, report, save, seeded_feed
from test_rules import CASES, each

RUNS, RUNS_AT_SOME_SIZES, REFUSED, CRASHES = "runs", "runs at some sizes", "refused", "crashes"


def passes_checker(path):
    try:
        onnx.checker.check_model(path, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


class Caller:
    """Feeds a model as a case's --input and --dim say. Its other options choose rules, or a target we cannot run."""

    def __init__(self, options=(), sizes=(), values=()):
        parser = argparse.ArgumentParser(allow_abbrev=False)
        for option in ("--input", "--dim"):
            parser.add_argument(option, action="append", default=[])
        stated = parser.parse_known_args(options)[0]
        self.options = [*(f"--input={entry}" for entry in stated.input), *(f"--dim={entry}" for entry in stated.dim)]
        self.inputs = [re.fullmatch(r"([^=]+)(?:=(\w+)(?:\[(.*)\])?)?", entry).groups() for entry in stated.input]
        # Of a range, the empty size if it has that, and else the highest.
        ends = {axis: list(map(int, size.split(":"))) for axis, size in (entry.split("=") for entry in stated.dim)}
        self.dims = {axis: sizes[0] and sizes[-1] for axis, sizes in ends.items()}
        self.sizes = list(sizes)
        self.values = dict(*values)

    def feed(self, path, seed, sizes):
        feed = seeded_feed(path, seed, sizes | self.dims)
        feed |= {name: np.array(value, feed[name].dtype) for name, value in self.values.items()}
        return {name: self.as_stated(name, feed.get(name), *rest) for name, *rest in self.inputs} or feed

    def usual_feeds(self, path):
        return (self.feed(path, seed, sizes) for seed, sizes in enumerate(self.sizes or [{}, {}]))

    def small_feeds(self, path):
        """Every combination of small sizes, up to a few hundred of them."""
        graph = onnx.load(path, load_external_data=False).graph
        dims = [dim for value in graph.input for dim in value.type.tensor_type.shape.dim]
        axes = sorted({dim.dim_param for dim in dims if not dim.HasField("dim_value")})
        largest = min(32, max(2, int(300 ** (1 / max(1, len(axes))))))
        for sizes in itertools.product(range(1, largest + 1), repeat=len(axes)):
            yield self.feed(path, 0, dict(zip(axes, sizes, strict=True)))

    @staticmethod
    def as_stated(name, declared, elem, shape):
        declared = np.zeros(1, np.float32) if declared is None else declared
        shape = [int(size) if size.isdigit() else 3 for size in shape.split(",")] if shape else declared.shape
        return random_input(name, elem or declared.dtype.name, shape, np.random.default_rng(0))


def takes(session, feed):
    # The Python wrapper checks this itself, and raises a plain ValueError.
    if any(value.name not in feed for value in session.get_inputs() if not value.type.startswith("optional")):
        return False
    try:
        # NumPy cannot hold a result of four bits.
        session.run([value.name for value in session.get_outputs() if "int4" not in value.type], feed)
    except REFUSALS:
        return False
    return True


def try_in_this_process(path, caller):
    try:
        _verify.load(str(path), optimised=True)
        session = _verify.load(str(path))
    except REFUSALS:
        return REFUSED
    if all(takes(session, feed) for feed in caller.usual_feeds(path)):
        return RUNS
    return RUNS_AT_SOME_SIZES if any(takes(session, feed) for feed in caller.small_feeds(path)) else REFUSED


def outcome_in_runtime(path, caller):
    """In another process, since a bad model can crash it. An error that is not ONNX Runtime's own fails the test."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), faulthandler.disable) as pool:
        try:
            return pool.submit(try_in_this_process, path, caller).result()
        except BrokenProcessPool:
            return CRASHES


def worst_severity(path, *options):
    severities = {finding["severity"] for finding in report(*options, path)["findings"]}
    return next((severity for severity in ("error", "warning") if severity in severities), "clean")


def test_the_tests_run_the_release_that_is_the_default_target(tmp_path):
    assert f"onnxruntime=={onnxruntime.__version__}" in (ROOT / "requirements-dev.txt").read_text().split()
    too_new = parse("g (float[2] x) => (float[2] y) { y = Neg (x) }", imports=', "com.microsoft" : 1000')
    findings = report("--select=unsupported-opset", save(too_new, tmp_path / "model.onnx"))["findings"]
    assert f"ONNX Runtime {onnxruntime.__version__.rpartition('.')[0]} " in findings[0]["message"]


@each(CASES)
def test_an_error_is_refused_and_any_other_model_runs(case, tmp_path):
    path = case.write(tmp_path)[1]
    caller = Caller(case.options, *(map(ast.literal_eval, case.directives(key)) for key in ("sizes", "fed")))
    verdict, outcome = worst_severity(path, TARGET, *caller.options), outcome_in_runtime(path, caller)
    if case.directives("crashes the runtime"):
        assert (verdict, outcome) == ("error", CRASHES)
    elif case.directives("runs anyway"):
        assert (verdict, outcome) == ("error", RUNS)
    elif case.directives("fails optimised") or case.directives("fails here"):
        assert (verdict, outcome) == ("warning", REFUSED)
    elif verdict == "clean":
        # A limit on an axis is no fault, if the summary states it.
        assert outcome == RUNS or (
            outcome == RUNS_AT_SOME_SIZES and report("--summary", path)["summary"]["constraints"]
        )
    elif verdict == "warning":
        assert outcome in (RUNS, RUNS_AT_SOME_SIZES)
    elif worst_severity(path, *caller.options) == "error":
        assert outcome in (REFUSED, CRASHES) or not passes_checker(path)
    else:
        # It is an error only for this target, so the checker has no say.
        assert outcome == REFUSED


def test_a_fault_in_the_test_is_not_taken_for_a_refusal(tmp_path):
    path = save(parse("g (float[n] x) => (float[n] y) { y = Neg (x) }"), tmp_path / "model.onnx")
    with pytest.raises(ValueError, match="negative"):
        outcome_in_runtime(path, Caller(["--dim=n=-1"]))


def test_a_hugging_face_cache_is_clean_and_runs(tmp_path):
    model = parse("g (float[2] x) => (float[2] y) { y = Mul (x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(2, np.float32), "w"))
    for folder in ("blobs", "snapshot"):
        (tmp_path / folder).mkdir()
    onnx.save(model, tmp_path / "blobs/a1", save_as_external_data=True, location="w.data", size_threshold=0)
    (tmp_path / "blobs/w.data").rename(tmp_path / "blobs/b2")
    (tmp_path / "snapshot/model.onnx").symlink_to("../blobs/a1")
    (tmp_path / "snapshot/w.data").symlink_to("../blobs/b2")
    assert not report(tmp_path / "snapshot/model.onnx")["findings"]
    assert outcome_in_runtime(tmp_path / "snapshot/model.onnx", Caller()) == RUNS
