"""One fault repeated more often than there are rounds of fixes. Speed is for the benchmarks: these only have to end."""

import numpy as np
import onnx
import pytest
from generated import load, outputs
from support import parse, report, save

LINKS = 1100


def chain(link):
    return " ".join(link.format(i=index, next=index + 1) for index in range(LINKS))


def repaired(graph, folder, *options):
    path = save(parse(graph), folder / "model.onnx")
    assert not report("--fix", *options, path)["findings"]
    return str(path)


def test_concats_without_an_axis(tmp_path):
    links = chain("v{next} = Concat (v{i}, x)")
    graph = f"g (float[2, 3] v0, float[2, 1] x) => (float[2, {3 + LINKS}] v{LINKS}) {{ {links} }}"
    feed = {"v0": np.zeros((2, 3), np.float32), "x": np.float32([[1], [2]])}
    assert outputs(load(repaired(graph, tmp_path)), feed)[0].sum(1).tolist() == [LINKS, 2 * LINKS]


def test_a_link_after_a_guess_is_a_guess(tmp_path):
    graph = (
        "g (float[n, 3] a, float[m, 3] b, float[1, 3] c) => (float[?, ?] y) { t = Concat (a, b)  y = Concat (t, c) }"
    )
    findings = report(save(parse(graph), tmp_path / "model.onnx"))["findings"]
    assert [each["fix"]["safety"] for each in findings if each["rule"] == "missing-attribute"] == ["unsafe"] * 2


def test_static_inputs_added_to_a_dynamic_one(tmp_path):
    graph = (
        f"g ({chain('float[3] x{i},')} float[n] v0) => (float[n] v{LINKS}) {{ {chain('v{next} = Add (v{i}, x{i})')} }}"
    )
    session = load(repaired(graph, tmp_path, "--unsafe-fixes"))
    assert outputs(session, {each.name: np.ones(2, np.float32) for each in session.get_inputs()})[0][1] == LINKS + 1


def test_fixes_that_wait_for_each_other_are_not_taken_for_a_circle(tmp_path):
    links = " ".join(f"a{i} = Add (v{i}, x)  v{i + 1} = Mul (a{i}, v0)" for i in range(40))
    path = repaired(f"g (bool[2] v0, bool[2] x) => (bool[2] v40) {{ {links} }}", tmp_path)
    assert outputs(load(path), {"v0": np.array([True, False]), "x": np.ones(2, bool)})[0].tolist() == [True, False]


def test_misspelt_operands(tmp_path):
    links = chain("layer{next}_output = Add (layer{i}_outpt, x)")
    graph = f"g (float[1] x) => (float[1] layer{LINKS}_output) {{ layer0_output = Neg (x)  {links} }}"
    assert outputs(load(repaired(graph, tmp_path, "--unsafe-fixes")), {"x": np.float32([1])})[0] == LINKS - 1


def test_fed_names_that_differ_by_an_underscore(tmp_path):
    graph = (
        f"g ({chain('float[1] x{i},')} float[1] v0) => (float[1] v{LINKS}) {{ {chain('v{next} = Add (v{i}, x{i})')} }}"
    )
    names = [*(f"x_{index}" for index in range(LINKS)), "v0"]
    path = repaired(graph, tmp_path, "--unsafe-fixes", *(f"--input={name}" for name in names))
    assert [each.name for each in onnx.load(path).graph.input] == names


@pytest.mark.parametrize(
    ("graph", "opset"),
    [
        ("g (bfloat16[2] x) => (float[2] y) { r = Relu (x)  p = Plugin (r)  y = Neg (p) }", 11),
        ("g (float16[2] x) => (float16[2] y, float[2] y) { y = Relu (x) }", 17),
    ],
)
def test_fixes_that_go_round_in_circles_cost_no_other(graph, opset, tmp_path):
    model = parse(graph, opset)
    model.metadata_props.add(key="a", value="b")
    model.metadata_props.add(key="a", value="b")
    path = save(model, tmp_path / "model.onnx")
    result = report("--fix", "--unsafe-fixes", path)
    assert len(onnx.load(path).metadata_props) == 1
    assert not [each for each in result["findings"] if each["fix"]]
    assert not report("--fix", "--unsafe-fixes", path)["applied"]
