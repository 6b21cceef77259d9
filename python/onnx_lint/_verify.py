"""Run a model in ONNX Runtime on the feeds of a plan, beside the models that it should agree with.

The program holds a copy of this file and runs it for --verify, so it imports nothing from its package. It only
measures; the program decides what is a finding.
Usage: python _verify.py PLAN.json. The report is the last line of standard output.
"""

from __future__ import annotations

import faulthandler
import json
import os
import sys
import threading
import time
from collections.abc import Sequence
from typing import Any

try:
    import numpy as np
    import onnxruntime as ort
except ImportError:
    print(f"ONNX Runtime is not installed for {sys.executable}; run: pip install 'onnx-lint[verify]'")
    raise SystemExit(3) from None

NUMPY_NAMES = {"float": "float32", "double": "float64", "string": "object"}
Values = dict[str, Any]


class Mismatch(Exception):
    """Two values differ by more than rounding explains."""


def field(number: int, content: bytes) -> bytes:
    """A protobuf field that holds a string or a message."""
    prefix, length = [number << 3 | 2], len(content)
    while length > 127:
        prefix.append(length & 127 | 128)
        length >>= 7
    return bytes([*prefix, length]) + content


def load(path: str, optimised: bool = False, tapped: Sequence[str] = ()) -> ort.InferenceSession:
    """The `tapped` values become outputs too."""
    options = ort.SessionOptions()
    options.log_severity_level = 4
    if not optimised:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    model: str | bytes = path
    if tapped:
        # Protobuf merges a second graph into the first, so no library is needed to add outputs.
        with open(path, "rb") as file:
            model = file.read() + field(7, b"".join(field(12, field(1, name.encode())) for name in tapped))
        folder = os.path.dirname(os.path.abspath(path))
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run(session: ort.InferenceSession, feed: Values) -> Values:
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, feed)))


def make_array(spec: Values, rng: np.random.Generator) -> Any:
    shape, low, high, kind = spec["shape"], spec["low"], spec["high"], spec["kind"]
    dtype = np.dtype(NUMPY_NAMES.get(spec["elem"], spec["elem"]))
    values: Any
    if kind == "normal":
        values = rng.standard_normal(shape)
    elif kind == "counting":
        values = np.broadcast_to(np.minimum(low + np.arange(shape[-1]), high), shape)
    elif kind == "row":
        values = np.broadcast_to(np.array(spec["row"], object), shape)
    elif kind == "alternating":
        values = np.where(np.indices(shape).sum(0) % 2, high, low)
    elif dtype.kind == "f":
        values = rng.uniform(low, high, shape)
    else:
        values = rng.integers(int(low), int(high), shape, endpoint=True)
    return np.asarray(values).astype(str).astype(object) if dtype.kind == "O" else np.asarray(values).astype(dtype)


def as_runtime_takes(array: Any) -> Any:
    text = np.char.decode(array, "utf-8", "replace") if array.dtype.kind == "S" else array
    return text.astype(object) if text.dtype.kind == "U" else array


def make_feed(spec: Values) -> Values:
    if "file" in spec:
        with np.load(spec["file"], allow_pickle=False) as arrays:
            return {name: as_runtime_takes(array) for name, array in arrays.items()}
    rng = np.random.default_rng(0)
    return {entry["name"]: make_array(entry, rng) for entry in spec["inputs"]}


def leaves(value: Any) -> list[Any]:
    """The arrays in an output, which may be a sequence or a map."""
    if isinstance(value, (dict, list)):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)]
    return [np.asarray(value)]


def difference(actual: Any, wanted: Any, tolerance: float | None = None) -> float:
    """The largest difference between two outputs. Raises Mismatch if it is more than the tolerance allows."""
    if isinstance(wanted, dict):
        if list(actual) != list(wanted):
            raise Mismatch("the keys differ")
        return difference(list(actual.values()), list(wanted.values()), tolerance)
    if isinstance(wanted, list):
        if len(actual) != len(wanted):
            raise Mismatch("the lengths differ")
        return max((difference(a, w, tolerance) for a, w in zip(actual, wanted)), default=0.0)
    actual, wanted = np.asarray(actual), np.asarray(wanted)
    if (actual.shape, actual.dtype) != (wanted.shape, wanted.dtype):
        raise Mismatch(f"it is {actual.dtype}{list(actual.shape)}, but was {wanted.dtype}{list(wanted.shape)}")
    if wanted.dtype.kind != "f":
        if not np.array_equal(actual, wanted):
            raise Mismatch(f"{np.sum(actual != wanted)} of its {wanted.size} elements differ")
        return 0.0
    finite = np.isfinite(actual) & np.isfinite(wanted)
    largest = float(np.max(np.abs(actual[finite].astype(float) - wanted[finite]), initial=0))
    if tolerance is None:
        tolerance = 1e-2 if wanted.dtype == np.float16 else 1e-4
    if largest > tolerance * max(1.0, float(np.max(np.abs(wanted[finite]), initial=0))):
        raise Mismatch(f"it differs by up to {largest:.3g}")
    if not np.array_equal(actual[~finite], wanted[~finite], equal_nan=True):
        raise Mismatch("its NaN or infinite values differ")
    return largest


def measure(actual: Any, wanted: Any, tolerance: float | None) -> Values:
    """How two values compare. Floats of different widths are compared as numbers."""
    result: Values = {}
    if all(isinstance(value, np.ndarray) and value.dtype.kind == "f" for value in (actual, wanted)):
        actual = actual.astype(wanted.dtype)
        if actual.shape == wanted.shape:
            finite = np.isfinite(actual) & np.isfinite(wanted)
            a, w = actual[finite].astype(float), wanted[finite].astype(float)
            lengths = float(np.linalg.norm(a) * np.linalg.norm(w))
            result["largest"] = float(np.max(np.abs(a - w), initial=0))
            result["cosine"] = float(a @ w / lengths) if 0 < lengths < np.inf else float(np.array_equal(a, w))
    try:
        result["largest"] = difference(actual, wanted, tolerance)
    except Mismatch as mismatch:
        result["problem"] = str(mismatch)
    return result


def non_finite(values: Values) -> dict[str, str]:
    found = {}
    for name, value in values.items():
        floats = [leaf for leaf in leaves(value) if leaf.dtype.kind == "f" and not np.isfinite(leaf).all()]
        if floats:
            found[name] = "NaN" if any(np.isnan(leaf).any() for leaf in floats) else "infinity"
    return found


def attempt(action: Any, *arguments: Any, **keywords: Any) -> tuple[Any, str]:
    try:
        return action(*arguments, **keywords), ""
    except MemoryError:
        raise
    except Exception as error:  # noqa: BLE001 - ONNX Runtime's errors share no base class
        return None, " ".join(str(error).split()) or type(error).__name__


def inner_values(path: str, names: Sequence[str], feed: Values) -> Values:
    session = attempt(load, path, tapped=names)[0]
    return (session and attempt(run, session, feed)[0]) or {}


def fitted(session: ort.InferenceSession, values: Values) -> Values:
    """Those of the values that a model takes, in its types."""
    feed = {}
    for entry in [*session.get_inputs(), *session.get_overridable_initializers()]:
        if entry.name in values:
            elem = entry.type.removeprefix("tensor(").removesuffix(")")
            feed[entry.name] = np.asarray(values[entry.name]).astype(NUMPY_NAMES.get(elem, elem))
    return feed


def run_feeds(plan: Values, session: ort.InferenceSession) -> tuple[list[Values], list[Values]]:
    """What came of each feed, and those feeds on which to compare."""
    outcomes: list[Values] = []
    comparable, groups_run, groups_traced = [], set(), set()
    optimised, refusal = attempt(load, plan["model"], optimised=True)
    for spec in plan["feeds"]:
        group = spec["group"]
        if spec["is_spare"] and group in groups_run:
            outcomes.append({"is_skipped": True})
            continue
        feed = make_feed(spec)
        outputs, error = attempt(run, session, feed)
        if not spec["is_witness"] and not (error and spec["is_spare"]):
            comparable.append(feed)
        if not error and group not in groups_run:
            error = refusal or attempt(run, optimised, feed)[1]
            error = error and f"with the optimiser on: {error}"
        outcomes.append({"error": error} if error else {"non_finite": non_finite(outputs)})
        if error:
            continue
        groups_run.add(group)
        if not spec["is_witness"] and outcomes[-1]["non_finite"] and group not in groups_traced:
            groups_traced.add(group)
            outcomes[-1]["inner"] = non_finite(inner_values(plan["model"], plan["values"], feed))
    return outcomes, comparable


def compare(plan: Values, reference: Values, session: ort.InferenceSession, comparable: list[Values]) -> Values:
    """Runs both on the model's feeds and on the reference's own, since it may run at other sizes only."""
    old, error = attempt(load, reference["path"], tapped=reference["tapped"])
    if error:
        return {"runs": 0, "outputs": {}, "error": error}
    report: Values = {"runs": 0, "outputs": {}}
    names = {entry.name for entry in session.get_inputs()}
    for given in comparable + [make_feed(spec) for spec in reference["feeds"]]:
        old_feed = attempt(fitted, old, given)[0]
        wanted, error = attempt(run, old, old_feed)
        if error:
            report["error"] = error
            continue
        # A model that was cut is fed what the reference had at the cut.
        feed = attempt(fitted, session, {**given, **{name: wanted[name] for name in names & set(reference["tapped"])}})[
            0
        ]
        (actual, error), again = attempt(run, session, feed), run(old, old_feed)
        # Inputs that it no longer takes are a change of interface. This is a node's failure.
        if "Non-zero status code" in error:
            report["new_error"] = error
        # A random output differs from itself.
        steady = [
            name for name in actual or () if name in wanted and not attempt(difference, again[name], wanted[name])[1]
        ]
        report["runs"] += bool(steady)
        for name in steady:
            found, worst = measure(actual[name], wanted[name], plan["tolerance"]), report["outputs"].get(name, {})
            if ("problem" in found, found.get("largest", 0)) >= ("problem" in worst, worst.get("largest", 0)):
                report["outputs"][name] = found
            if "problem" in found and "inner" not in report:
                ours = inner_values(plan["model"], reference["shared"], feed)
                theirs = inner_values(reference["path"], reference["shared"], old_feed)
                measured = {
                    key: measure(ours[key], theirs[key], plan["tolerance"]) for key in ours.keys() & theirs.keys()
                }
                report["inner"] = {key: entry for key, entry in measured.items() if "problem" in entry}
    return report


def verify(plan: Values) -> Values:
    report: Values = {"version": ort.__version__}
    session, error = attempt(load, plan["model"])
    if error:
        return {**report, "load_error": error}
    report["feeds"], comparable = run_feeds(plan, session)
    report["references"] = [compare(plan, reference, session, comparable) for reference in plan["references"]]
    return report


def end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def main() -> int:
    threading.Thread(target=end_with, args=[os.getppid()], daemon=True).start()
    with open(sys.argv[1], encoding="utf-8") as file:
        plan = json.load(file)
    if plan["seconds"]:
        # Its thread needs no lock of the interpreter's, which ONNX Runtime holds while it loads.
        faulthandler.dump_traceback_later(plan["seconds"], exit=True)
    try:
        with np.errstate(all="ignore"):
            print(json.dumps(verify(plan)).replace(": Infinity", ": 1e308"))
    except (OSError, ValueError) as error:
        print(f"a feed cannot be read or made: {error}")
        return 1
    except MemoryError:
        print("there is not enough memory to run it; state smaller sizes with --dim")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
