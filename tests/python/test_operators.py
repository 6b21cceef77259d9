"""Every operator with a shape function, as it is and after one random edit. The judge is ONNX Runtime."""

import copy
import json
import os
import pickle
import re
import warnings
from collections import Counter, defaultdict

import numpy as np
import onnx
import witnesses
from generated import declare, load, outputs, rewrite_all, seeded
from onnx.backend.test.case.node import collect_testcases
from onnxruntime.capi._pybind_state import get_all_opkernel_def
from support import ROOT, TARGET, run, save

RUNS, FAILS, UNLOADABLE = "runs", "fails", "unloadable"
PREFIXES = {"": "", "ai.onnx.ml": "ml.", "com.microsoft": "ms."}
EDITS_PER_OPERATOR = 12


def label(node):
    return PREFIXES.get(node.domain, "?") + node.op_type


def untyped(model):
    """With no declared result, nothing but inference can show a fault."""
    names = [name for name in model.graph.node[-1].output if name]
    del model.graph.output[:], model.graph.value_info[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return model


def examples(folder):
    with warnings.catch_warnings(action="ignore"):
        for case in collect_testcases():
            values = case.data_sets[0][0] if case.data_sets else []
            if len(case.model.graph.node) == 1 and all(isinstance(value, np.ndarray | np.generic) for value in values):
                feed = {
                    entry.name: np.asarray(value) for entry, value in zip(case.model.graph.input, values, strict=False)
                }
                if all(value.dtype.isbuiltin != 2 and value.size < 5000 for value in feed.values()):
                    yield untyped(copy.deepcopy(case.model)), feed
    own = [witness for witness in witnesses.read() if witness.operator != "*"]
    for line in re.findall(r"(?m)^[^#].*", (ROOT / "testdata/operators.txt").read_text()):
        operators, graph = line.split(maxsplit=1)
        own += witnesses.parse(f"example {operators} 18 {graph.replace(')', ') => (y)', 1)}")
    for witness in own:
        model = onnx.load(witness.write(folder, twin=True))
        yield untyped(model), {value.name: witnesses.ones(value) for value in model.graph.input}


def edit_attribute(model, _feed, rng):
    attribute = rng.choice([each for each in model.graph.node[0].attribute if each.type in (each.INT, each.INTS)])
    if attribute.type == attribute.INT:
        attribute.i = rng.choice([attribute.i + 1, attribute.i * 2, attribute.i - 1, rng.randint(-2, 5)])
    elif rng.random() < 0.3:
        attribute.ints.append(1)
    else:
        attribute.ints[rng.randrange(len(attribute.ints))] += rng.choice([-1, 1, 3])


def edit_shape(_model, feed, rng):
    name = rng.choice(list(feed))
    shape = list(feed[name].shape)
    at = rng.randint(0, len(shape))
    shape[at : at + 1] = rng.choice(
        [[1], [], [1, *shape[at : at + 1]], *([size] for size in (shape[at - 1] + 1, shape[at - 1] * 2))]
    )
    feed[name] = np.resize(feed[name], shape)


def edited(model, feed, rng):
    """Integer operands after the first become constants, so that the file alone decides what happens."""
    model, feed = copy.deepcopy(model), dict(feed)
    if rng:
        rng.choice([edit_attribute, edit_shape, edit_shape])(model, feed, rng)
    for name in list(feed)[1:]:
        if feed[name].dtype in (np.int32, np.int64) or (rng and rng.random() < 0.5):
            model.graph.initializer.append(onnx.numpy_helper.from_array(feed.pop(name), name))
    del model.graph.input[:]
    model.graph.input.extend(declare(name, value.dtype, value.shape) for name, value in feed.items())
    return model, feed


def try_here(model, feed):
    if not (session := load(model)):
        return UNLOADABLE, []
    try:
        results = outputs(session, feed)
    except RuntimeError:  # NumPy has no type for a result.
        return None, []
    return (FAILS, []) if results is None else (RUNS, [getattr(result, "shape", None) for result in results])


def try_all(cases):
    """In another process, which starts again after a case that crashes it."""
    outcomes = []
    while len(outcomes) < len(cases):
        reader, writer = os.pipe()
        if (child := os.fork()) == 0:
            try:
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                for case in cases[len(outcomes) :]:
                    os.write(writer, pickle.dumps(try_here(*case)))
            finally:
                os._exit(0)
        os.close(writer)
        with open(reader, "rb") as stream:
            while stream.peek(1):
                outcomes.append(pickle.load(stream))
        os.waitpid(child, 0)
        outcomes += [(None, [])] * (len(outcomes) < len(cases))
    return outcomes


def working_examples(folder):
    found, by_operator = list(examples(folder)), defaultdict(list)
    for (model, feed), (outcome, _) in zip(found, try_all([edited(*each, None) for each in found]), strict=True):
        for node in model.graph.node if outcome == RUNS else []:
            by_operator[label(node)].append((model, feed))
    return by_operator


def operators_with_shape_functions():
    tables = "".join(path.read_text().partition("kEntries[]")[2] for path in (ROOT / "core/families").glob("*.cpp"))
    return {
        name for names in re.findall(r'\{((?:"[A-Za-z0-9. ]+"\s*)+),', tables) for name in re.findall(r"[\w.]+", names)
    }


def symbolic(model):
    """Each size becomes a name that stands for it."""
    model = copy.deepcopy(model)
    for dim in (dim for value in model.graph.input for dim in value.type.tensor_type.shape.dim):
        if dim.dim_value > 1:
            dim.dim_param = f"n{dim.dim_value}"
    return model


def assert_shapes_hold(cases, folder):
    compared = 0
    for (model, shapes), (path, _) in zip(
        cases, rewrite_all([case[0] for case in cases], folder, "--passes=annotate-shapes"), strict=True
    ):
        for output, shape in zip(onnx.load(path).graph.output if path else [], shapes, strict=False):
            if output.type.tensor_type.HasField("shape") and shape is not None:
                dims = [
                    eval(
                        re.sub(r"\bn(\d+)", r"\1", dim.dim_param)
                        or (str(dim.dim_value) if dim.HasField("dim_value") else "None")
                    )
                    for dim in output.type.tensor_type.shape.dim
                ]
                assert len(dims) == len(shape), onnx.printer.to_text(model)
                assert all(dim in (None, size) for dim, size in zip(dims, shape, strict=True)), (
                    f"{dims} for {shape} in {onnx.printer.to_text(model)}"
                )
                compared += None not in dims
    assert compared > 0.8 * len(cases)


def test_shapes_and_verdicts_agree_with_onnx_runtime(tmp_path):
    rng, starts = seeded("operators"), working_examples(tmp_path)
    kernels = {PREFIXES.get(kernel.domain, "?") + kernel.op_name for kernel in get_all_opkernel_def()}
    untried = (operators_with_shape_functions() & kernels) - set(starts)
    # These are withdrawn, or only copy between devices.
    assert untried <= {
        "Affine",
        "DynamicSlice",
        "ImageScaler",
        "MemcpyFromHost",
        "MemcpyToHost",
        "ParametricSoftplus",
        "Scale",
        "ScaledTanh",
    }

    cases = []
    for group in starts.values():
        cases.append(edited(*rng.choice(group), None))
        for _ in range(EDITS_PER_OPERATOR):
            try:
                cases.append(edited(*rng.choice(group), rng))
            except (IndexError, ValueError):  # The edit does not fit what it picked.
                continue
    for index, (model, _) in enumerate(cases):
        save(model, tmp_path / f"edited/{index:05}.onnx")
    files = json.loads(run("--output-format=json", TARGET, tmp_path / "edited").stdout)["files"]

    counts, misjudged, sound = Counter(), defaultdict(list), []
    for (model, _), (outcome, shapes), file in zip(cases, try_all(cases), files, strict=True):
        counts[outcome] += 1
        if outcome and file["passed"] != (outcome == RUNS):
            misjudged[outcome].append((label(model.graph.node[0]), file["path"]))
        elif outcome == RUNS and {finding["rule"] for finding in file["findings"] if finding["severity"] != "info"} <= {
            "missing-type"
        }:
            sound.append((model, shapes))
    for outcome, allowed in {RUNS: 0.015, UNLOADABLE: 0.03, FAILS: 0.12}.items():
        assert counts[outcome] > 100
        assert len(misjudged[outcome]) <= allowed * counts[outcome], misjudged[outcome]
    assert_shapes_hold(sound, tmp_path / "static")
    assert_shapes_hold([(symbolic(model), shapes) for model, shapes in sound], tmp_path / "symbolic")
