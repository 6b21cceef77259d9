"""Running the program, and running models in ONNX Runtime."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx_lint import _verify

ROOT = Path(__file__).parent.parent.parent
PROGRAM = Path(os.environ.get("ONNX_LINT", ROOT / "build/bin/onnx-lint")).resolve()
# The newest release, which is the one that the tests run models in.
TARGET = "--target=onnxruntime"


def run(*arguments, isolated=True, env=None, **options):
    command = [PROGRAM, *(["--isolated"] if isolated else []), *map(str, arguments)]
    environment = os.environ | {"ONNX_LINT_PYTHON": sys.executable} | (env or {})
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, env=environment, **options)
    assert done.returncode in (0, 1, 2), done.stderr
    return done


def report(*arguments, **options):
    """The JSON report of the first file."""
    done = run("--output-format=json", *arguments, **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["files"][0]


def rules_in(findings):
    return [finding["rule"] for finding in findings]


def parse(graph, opset=17, ir_version=8, imports=""):
    """A model from the text of its graph and any functions."""
    return onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["" : {opset}{imports}]> {graph}')


def save(model, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return path


def random_input(name, elem, shape, rng):
    dtype = np.dtype(_verify.NUMPY_NAMES.get(elem, elem))
    spec = {"elem": elem, "shape": shape, "kind": "normal" if dtype.kind == "f" else "uniform"}
    return _verify.make_array(spec | {"low": int("mask" in name), "high": 1}, rng)


def seeded_feed(path, seed=0, sizes=None):
    """Random inputs. Each dynamic axis gets its own odd size, unless `sizes` names it or the whole input."""
    graph = onnx.load(path, load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer}
    rng, sizes, feed = np.random.default_rng(seed), dict(sizes or {}), {}

    def size(dim):
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            return dim.dim_value
        return sizes.setdefault(dim.dim_param, 3 + 2 * (seed + len(sizes)))

    for value in graph.input:
        if value.name not in weights:
            tensor = value.type.tensor_type
            shape = sizes.get(value.name) or [size(dim) for dim in tensor.shape.dim]
            elem = onnx.TensorProto.DataType.Name(tensor.elem_type).lower()
            if elem.endswith("int4"):  # NumPy has no such type.
                feed[value.name] = onnxruntime.OrtValue.ortvalue_from_shape_and_type(shape, tensor.elem_type)
                continue
            feed[value.name] = random_input(value.name, elem, shape, rng)
            if feed[value.name].dtype.kind == "i" and "mask" not in value.name:
                feed[value.name] = np.asarray(rng.integers(0, 4, shape)).astype(feed[value.name].dtype)
    return feed


def outputs_of(path, feed):
    return list(_verify.run(_verify.load(str(path)), feed).values())


def assert_same_values(path, reference, sizes=None, fed=None):
    """Feeds both models, by position, the inputs that the reference declares, at two sizes."""
    names = [value.name for value in _verify.load(str(path), optimised=True).get_inputs()]
    for seed in (0, 1):
        feed = seeded_feed(reference, seed, sizes)
        for name, values in (fed or {}).items():
            feed[name] = np.array(values, feed[name].dtype)
        _verify.difference(outputs_of(path, dict(zip(names, feed.values(), strict=True))), outputs_of(reference, feed))
