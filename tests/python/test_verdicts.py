"""Holds the rule cases about a model's form against the ONNX checker and ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from onnx_lint import _verify
from support import ROOT, outputs_of, parse, report, save, seeded_feed
from test_rules import CASES, each

GROUPS = ("interface", "structure", "tensors", "tidiness", "versions")
RULES = {path.stem.replace("_", "-") for group in GROUPS for path in (ROOT / "rules" / group).glob("*.cpp")}
# With options, a case is about the user's feed or target, which neither judge knows.
# `# runs anyway: why` and `# crashes the runtime: how` take a case out too.
JUDGED = [
    case
    for case in CASES
    if case.rule in RULES and not case.options and not case.directives("(?:runs anyway|crashes the runtime)")
]


def passes_checker(path):
    try:
        onnx.checker.check_model(path, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def runs(path):
    try:
        _verify.load(str(path), optimised=True)
        outputs_of(path, seeded_feed(path))
    except Exception:  # noqa: BLE001 (ONNX Runtime's errors share no other base)
        return False
    return True


def test_the_tests_run_the_release_that_is_the_default_target(tmp_path):
    assert f"onnxruntime=={onnxruntime.__version__}" in (ROOT / "requirements-dev.txt").read_text().split()
    too_new = parse("g (float[2] x) => (float[2] y) { y = Neg (x) }", imports=', "com.microsoft" : 1000')
    findings = report("--select=unsupported-opset", save(too_new, tmp_path / "model.onnx"))["findings"]
    assert f"ONNX Runtime {onnxruntime.__version__.rpartition('.')[0]} " in findings[0]["message"]


@each(JUDGED)
def test_an_error_is_refused_and_a_clean_model_runs(case, tmp_path):
    path = case.write(tmp_path)[1]
    severities = {finding["severity"] for finding in report(path)["findings"]}
    if severities <= {"info"}:
        assert runs(path)
    elif "error" in severities:
        # In this order, since ONNX Runtime crashes on some of what the checker refuses.
        assert not (passes_checker(path) and runs(path))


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
    assert runs(tmp_path / "snapshot/model.onnx")
