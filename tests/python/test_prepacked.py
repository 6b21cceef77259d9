"""Weights that ONNX Runtime saved in its kernels' own layout."""

import numpy as np
import onnx
import onnxruntime
from generated import load, outputs
from support import parse, report, rules_in, run, save

FEED = {"x": np.linspace(-1, 1, 64, dtype=np.float32)[None]}


def saved_with_packed_weights(folder):
    model = parse(
        "g (float[1, 64] x) => (float[1, 64] y, float[1, 64] z) { z = MatMul (x, first)  y = MatMul (x, second) }"
    )
    for seed, name in enumerate(["first", "second"]):
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(np.random.default_rng(seed).random((64, 64), "f"), name)
        )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folder / "model.onnx")
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights.bin")
    options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return onnx.load(folder / "model.onnx", load_external_data=False)


def packed_entries(model):
    return [entry for tensor in model.graph.initializer for entry in tensor.external_data if "prepacked" in entry.key]


def test_the_packed_copies_move_with_the_weights(tmp_path):
    model = saved_with_packed_weights(tmp_path)
    wanted = outputs(load(str(tmp_path / "model.onnx")), FEED)
    # Whichever weight comes first in the file is left unused.
    first = min(model.graph.initializer, key=lambda tensor: int(tensor.external_data[1].value)).name
    dropped = ["second", "first"].index(first)
    del model.graph.output[dropped], wanted[dropped]
    copy = tmp_path / "copy/model.onnx"
    assert run("--fix", "-o", copy, save(model, tmp_path / "model.onnx")).returncode == 0
    (kept,) = packed_entries(onnx.load(copy, load_external_data=False))
    assert kept.value not in [entry.value for entry in packed_entries(model)]
    assert np.array_equal(outputs(load(str(copy)), FEED), wanted)


def test_a_packed_copy_past_the_end_of_the_file_is_an_error(tmp_path):
    model = saved_with_packed_weights(tmp_path)
    packed_entries(model)[0].value = "MatMul+1|1000000;16;0"
    assert "unreadable-external-data" in rules_in(report(save(model, tmp_path / "model.onnx"))["findings"])
