"""What the seeded generators share: building a model, repairing many in one run, and running the results."""

import json
import os
import random

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as native
from support import TARGET, run, save

# ONNX Runtime's errors share no base class but Exception.
REFUSALS = tuple(kind for kind in vars(native).values() if isinstance(kind, type) and issubclass(kind, Exception))


def seeded(name):
    """ONNX_LINT_SEED tries other cases than those of CI."""
    return random.Random(f"{name}-{os.environ.get('ONNX_LINT_SEED', 0)}")


def declare(name, dtype, dims):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), dims)


class Graph:
    def __init__(self, opset):
        self.opset, self.nodes, self.constants = opset, [], []

    def constant(self, value, dtype=np.int64):
        self.constants.append(numpy_helper.from_array(np.array(value, dtype), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind, *operands, **attributes):
        self.nodes.append(helper.make_node(kind, operands, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def model(self, inputs, outputs):
        graph = helper.make_graph(self.nodes, "g", inputs, outputs, self.constants)
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", self.opset)])


def rewrite_all(models, folder, *options):
    """For each model, the path of the result, or None if nothing was written, and the findings that remain."""
    for index, model in enumerate(models):
        save(model, folder / f"in/{index:05}.onnx")
    output = folder / "".join(["out", *options])
    files = json.loads(run("--output-format=json", TARGET, *options, "-o", output, folder / "in").stdout)["files"]
    assert len(files) == len(models)
    return [(file["output"], file["findings"]) for file in files]


def load(model, optimised=False, reuses_memory=True):
    """A session for a model or a path; None if ONNX Runtime refuses it."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.enable_mem_reuse = reuses_memory
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
        return source and onnxruntime.InferenceSession(source, options)
    except REFUSALS:
        return None


def outputs(session, feed):
    """None if the run fails."""
    try:
        return session.run(None, feed)
    except REFUSALS:
        return None
