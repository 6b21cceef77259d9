"""Generate a valid model, break it in ways that have one repair, fix it, and compare the two in ONNX Runtime."""

import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import TARGET, assert_same_values, parse, report, save

# Each takes the values a and b to y, all float[n, 4, 4], at opset 13.
LAYERS = [
    "{y} = Tanh ({a})",
    "{y} = Sub ({a}, {b})",
    "{y} = MatMul ({a}, {b})",
    "{y} = Softmax <axis = 1> ({a})",
    "{y} = Transpose <perm = [0, 2, 1]> ({a})",
    "{y}_less = Less ({a}, {b}) {y} = Where ({y}_less, {a}, {b})",
    "{y}_mean = ReduceMean <axes = [2]> ({a}) {y} = Add ({b}, {y}_mean)",
    "{y} = If (flag) <then_branch = yes () => (float[n, 4, 4] {y}_p) {{ {y}_p = Mul ({a}, half) }},"
    " else_branch = no () => (float[n, 4, 4] {y}_q) {{ {y}_q = LeakyRelu <alpha = 3.0> ({b}) }}>",
]
# Every model has these, so that every fault finds a place.
REQUIRED_LAYERS = [
    "{y} = Mul ({a}, half)",
    "{y} = LeakyRelu <alpha = 2.0> ({a})",
    "{y}_flat = Flatten ({a}) {y} = Reshape ({y}_flat, shape)",
    "{y}_wide = Unsqueeze ({a}, axes) {y} = Squeeze ({y}_wide, axes)",
    "{y}_p = Less ({a}, half) {y}_q = Less ({b}, {a}) {y}_both = And ({y}_p, {y}_q) {y} = Where ({y}_both, {a}, half)",
]


def generate(rng):
    layers = REQUIRED_LAYERS + rng.choices(LAYERS, k=6)
    rng.shuffle(layers)
    values, body = ["x"], []
    for index, layer in enumerate(layers):
        body.append(layer.format(y=f"v{index}", a=values[-1], b=rng.choice(values)))
        values.append(f"v{index}")
    model = parse(
        f"""g (float[n, 4, 4] x, bool flag) => (float[n, 4, 4] y)
        <float half = {{0.5}}, int64[3] shape = {{-1, 4, 4}}, int64[1] axes = {{1}}>
        {{ {" ".join(body)} y = Sum ({", ".join(values)}) }}""",
        13,
    )
    for node in nodes_of(model.graph):
        node.name = node.output[0]
    return model


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def pick(model, rng, op):
    return rng.choice([node for node in nodes_of(model.graph) if node.op_type == op])


def retype(model, name, dtype):
    (tensor,) = [tensor for tensor in model.graph.initializer if tensor.name == name]
    tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(dtype), name))


def shuffle_nodes(model, rng):
    model.graph.node.sort(key=lambda _: rng.random())


def repeat_node_name(model, rng):
    first, second = rng.sample(list(model.graph.node), 2)
    second.name = first.name


def retype_constant(model, rng):
    retype(model, "half", rng.choice([np.float64, np.float16]))


def narrow_shape(model, rng):
    retype(model, "shape", rng.choice([np.int32, np.int16]))


def give_integer_for_float(model, rng):
    (alpha,) = pick(model, rng, "LeakyRelu").attribute
    alpha.CopyFrom(helper.make_attribute("alpha", int(alpha.f)))


def multiply_masks(model, rng):
    pick(model, rng, "And").op_type = "Mul"


def annotate_wrong_type(model, rng):
    model.graph.value_info.append(helper.make_tensor_value_info(f"v{rng.randrange(5)}", TensorProto.DOUBLE, None))


def annotate_wrong_shape(model, rng):
    stale = helper.make_tensor_value_info(f"v{rng.randrange(5, 10)}", TensorProto.FLOAT, ["n", 4, 9])
    model.graph.value_info.append(stale)


def drop_ir_version(model, _):
    model.ClearField("ir_version")


def drop_graph_name(model, _):
    model.graph.name = ""


FAULTS = [
    shuffle_nodes,
    repeat_node_name,
    retype_constant,
    narrow_shape,
    give_integer_for_float,
    multiply_masks,
    annotate_wrong_type,
    annotate_wrong_shape,
    drop_ir_version,
    drop_graph_name,
]


@pytest.mark.parametrize("seed", range(60))
def test_safe_fixes_restore_the_values(seed, tmp_path):
    rng = random.Random(seed)
    model = generate(rng)
    valid, fixed = save(model, tmp_path / "valid.onnx"), tmp_path / "fixed.onnx"
    # The first seeds try each fault alone, and the rest mix them.
    for fault in [FAULTS[seed]] if seed < len(FAULTS) else rng.sample(FAULTS, rng.randint(2, 6)):
        fault(model, rng)
    result = report(TARGET, "--fix", "-o", fixed, save(model, tmp_path / "broken.onnx"))
    assert result["applied"]
    assert not [finding for finding in result["findings"] if finding["severity"] == "error"]
    onnx.checker.check_model(fixed, full_check=True)
    assert_same_values(fixed, valid)
    assert not report(TARGET, "--fix", fixed)["applied"]


@pytest.mark.parametrize("seed", range(20))
def test_a_tour_of_opsets_keeps_the_values(seed, tmp_path):
    rng = random.Random(seed)
    valid = latest = save(generate(rng), tmp_path / "valid.onnx")
    for opset in rng.sample(range(9, 29), 3):
        source, latest = latest, tmp_path / f"{opset}.onnx"
        assert report(TARGET, f"--opset={opset}", "-o", latest, source)["output"]
        assert_same_values(latest, valid)
