"""--cut-after, --cut-before and --expose."""

import numpy as np
import onnx
import pytest
from support import outputs_of, parse, report, save

GRAPH = """g (float[n, 4] x, float[n, 4] mask) => (float[?, 2] y) <float[4] w = {1, 2, 3, 4}> {
    [scale] a = Mul (x, w)  skip = Neg (a)  twice = Concat <axis = 0> (a, a)  left, right = Split <axis = 1> (twice)
    masked = Mul (skip, mask)  total = ReduceSum <keepdims = 0> (masked)
    sum = Add (left, right)  y = Mul (sum, total) }"""
FEED = {name: np.float32(np.random.default_rng(len(name)).normal(size=(3, 4))) for name in ("x", "mask")}


@pytest.fixture
def source(tmp_path):
    return save(parse(GRAPH), tmp_path / "source.onnx")


def cut(source, *options):
    return report(source, *options, "-o", source.with_name(f"{len(list(source.parent.iterdir()))}.onnx"))


def interface(outcome):
    graph = onnx.load(outcome["output"]).graph
    shape = lambda value: [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]  # noqa: E731
    return [{value.name: shape(value) for value in values} for values in (graph.input, graph.output)]


def test_the_halves_have_symbolic_shapes_and_compose(source):
    head = cut(source, "--cut-after=twice", "--cut-after=total")
    tail = cut(source, "--cut-before=twice", "--cut-before=total")
    assert interface(head)[1] == interface(tail)[0] == {"twice": ["2 * n", 4], "total": []}
    assert not onnx.load(tail["output"]).graph.initializer
    middle = dict(zip(["twice", "total"], outputs_of(head["output"], FEED), strict=True))
    np.testing.assert_array_equal(outputs_of(tail["output"], middle), outputs_of(source, FEED))


def test_what_is_no_longer_needed_goes(source):
    outcome = cut(source, "--cut-before=a", "--cut-after=skip")
    assert interface(outcome) == [{"a": ["n", 4]}, {"skip": ["n", 4]}]
    assert [node.op_type for node in onnx.load(outcome["output"]).graph.node] == ["Neg"]


def test_a_cut_names_what_must_still_be_fed_and_what_leads_round_it(source):
    outcome = cut(source, "--cut-before=left")
    assert list(interface(outcome)[0]) == ["x", "mask", "left"]
    assert 'fed "x", "mask"' in outcome["actions"][-1]
    assert 'also cut before "a", "right"' in outcome["actions"][-1]


def test_exposed_values_follow_the_outputs(source):
    assert list(interface(cut(source, "--expose=t*", "--expose=w", "--expose=y"))[1]) == ["y", "twice", "total", "w"]


@pytest.mark.parametrize("option", ["--cut-after=twice", "--cut-before=masked", "--expose=s*"])
def test_verify_compares_with_the_values_of_the_original(option, source):
    onnx.save(onnx.load(source), source, save_as_external_data=True, size_threshold=0, location="w.bin")
    assert "difference from the original is 0" in cut(source, option, "--verify")["actions"][-1]


def test_a_tail_that_cannot_run_is_cut_off(tmp_path):
    graph = "g (float[n] x) => (float[?] y) { a = Neg (x)  y = Unheard (a, gone) }"
    outcome = cut(save(parse(graph), tmp_path / "source.onnx"), "--cut-after=a", "--opset=13")
    assert outcome["findings"] == []
    assert outputs_of(outcome["output"], {"x": np.float32([2])})[0].tolist() == [-2]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--cut-after=twise"], 'did you mean "twice"'),
        (["--cut-before=scale"], 'a node, which gives "a"'),
        (["--expose=q*"], 'no value "q*"'),
        (["--cut-before=skip", "--cut-after=twice"], 'no output of the result depends on "skip"'),
    ],
)
def test_a_cut_that_cannot_be_made_says_why(options, complaint, source):
    outcome = cut(source, *options)
    assert complaint in outcome["failure"]
    assert outcome["output"] is None
