"""Run a repaired model in ONNX Runtime and compare it with its original.

The program holds a copy of this file and runs it for --verify, so it imports nothing from its package.
Usage: python _verify.py PLAN.json ORIGINAL RESULT. The verdict is the last line of standard output.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from typing import Any

try:
    import numpy as np
    import onnxruntime as ort
except ImportError:
    print(f"ONNX Runtime is not installed for {sys.executable}; run: pip install 'onnx-lint[verify]'")
    raise SystemExit(3) from None

NUMPY_NAMES = {"float": "float32", "double": "float64", "string": "object"}


class Mismatch(Exception):
    """The result does not run, or computes something else."""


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


def random_input(name: str, elem: str, shape: list[int], rng: np.random.Generator) -> Any:
    if elem.startswith(("bfloat", "float8", "float6", "float4")) or elem.endswith(("int4", "int2")):
        raise Mismatch(f'no value can be made up for the input "{name}", since NumPy has no {elem}')
    dtype = np.dtype(NUMPY_NAMES.get(elem, elem))
    if dtype.kind == "f":
        return np.asarray(rng.standard_normal(shape)).astype(dtype)
    # Integers are mostly indices, for which 0 and 1 are in range; a mask of zeros would hide everything.
    values = np.ones(shape, int) if "mask" in name else np.asarray(rng.integers(0, 2, shape))
    return values.astype(str).astype(object) if elem == "string" else values.astype(dtype)


def difference(actual: Any, wanted: Any) -> float:
    """The largest difference between two outputs. Raises Mismatch if it is more than rounding explains."""
    if isinstance(wanted, dict):
        if list(actual) != list(wanted):
            raise Mismatch("the keys differ")
        return difference(list(actual.values()), list(wanted.values()))
    if isinstance(wanted, list):
        if len(actual) != len(wanted):
            raise Mismatch("the lengths differ")
        return max((difference(*pair) for pair in zip(actual, wanted)), default=0.0)
    actual, wanted = np.asarray(actual), np.asarray(wanted)
    if (actual.shape, actual.dtype) != (wanted.shape, wanted.dtype):
        raise Mismatch(f"it is {actual.dtype}{list(actual.shape)}, but was {wanted.dtype}{list(wanted.shape)}")
    if wanted.dtype.kind != "f":
        if not np.array_equal(actual, wanted):
            raise Mismatch(f"{np.sum(actual != wanted)} of its {wanted.size} elements differ")
        return 0.0
    finite = np.isfinite(actual) & np.isfinite(wanted)
    largest = float(np.max(np.abs(actual[finite].astype(float) - wanted[finite]), initial=0))
    tolerance = (1e-2 if wanted.dtype == np.float16 else 1e-4) * max(
        1.0, float(np.max(np.abs(wanted[finite]), initial=0))
    )
    if largest > tolerance or not np.array_equal(actual[~finite], wanted[~finite], equal_nan=True):
        raise Mismatch(
            f"it differs by up to {largest:.3g}" if largest > tolerance else "its NaN or infinite values differ"
        )
    return largest


def run(session: ort.InferenceSession, feed: dict[str, Any]) -> dict[str, Any]:
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, feed)))


def reference(original: str, feeds: list[dict[str, Any]], tapped: Sequence[str]) -> list[dict[str, Any]]:
    """For each feed, the original's outputs that are the same in two runs; none where it does not run."""
    outputs: list[dict[str, Any]] = [{} for _ in feeds]
    try:
        session = load(original, tapped=tapped)
    except Exception:  # noqa: BLE001 - its errors share no base class
        return outputs
    for steady, feed in zip(outputs, feeds):
        try:
            first, second = run(session, feed), run(session, feed)
        except Exception:  # noqa: BLE001
            continue
        for name, value in first.items():
            try:
                difference(second[name], value)
            except Mismatch:
                continue
            steady[name] = value
    return outputs


def verify(plan: dict[str, Any], original: str, result: str) -> str:
    rng = np.random.default_rng(0)

    def make_up(feeds: list[Any]) -> list[dict[str, Any]]:
        return [{name: random_input(name, elem, shape, rng) for name, elem, shape in feed} for feed in feeds]

    feeds, uncut = make_up(plan["feeds"]), plan.get("uncut")
    fed = make_up(uncut["feeds"]) if uncut else feeds
    expected = reference(original, fed, uncut["tapped"] if uncut else ())
    # A cut model is fed what the original had at the cut. Failing that, the two have nothing in common to compare.
    for feed, given, wanted in zip(feeds, fed, expected):
        known = {**given, **wanted}
        if all(getattr(known.get(name), "dtype", "") == value.dtype for name, value in feed.items()):
            feed.update({name: known[name] for name in feed})
        else:
            wanted.clear()
    try:
        load(result, optimised=True)
        session = load(result)
        outputs = [run(session, feed) for feed in feeds]
    except Exception as error:
        raise Mismatch(f"the result does not run in ONNX Runtime {ort.__version__}: {error}") from error
    differences, changes = [], []
    for actual, wanted in zip(outputs, expected):
        for name in wanted.keys() & actual.keys():
            try:
                differences.append(difference(actual[name], wanted[name]))
            except Mismatch as mismatch:
                changes.append(f'output "{name}" changed: {mismatch}')
    if changes and plan["must_match"]:
        raise Mismatch(min(changes))
    verdict = f"verified in ONNX Runtime {ort.__version__} on {len(feeds)} inputs"
    if changes:
        return f"{verdict}; as unsafe fixes may do, {min(changes)}"
    if differences:
        return f"{verdict}; the largest difference from the original is {max(differences):.3g}"
    return f"{verdict}; the original gives no repeatable output on them, so there is nothing to compare"


def main() -> int:
    with open(sys.argv[1], encoding="utf-8") as file:
        plan = json.load(file)
    try:
        verdict, code = verify(plan, sys.argv[2], sys.argv[3]), 0
    except (Mismatch, TypeError, MemoryError) as problem:
        verdict, code = str(problem), 1
    print(" ".join(verdict.split()))
    return code


if __name__ == "__main__":
    sys.exit(main())
