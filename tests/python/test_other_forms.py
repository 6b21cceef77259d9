"""Windows that ONNX Runtime refuses, rewritten into forms that it takes. The judge is NumPy."""

import numpy as np
from generated import Graph, declare, load, outputs, rewrite_all, seeded

FILLERS = {"Conv": 0, "MaxPool": -np.inf, "AveragePool": 0, "LpPool": 0}


def slide(kind, x, weights, pads, stride, dilation):
    padded = np.pad(x, pads, constant_values=FILLERS[kind])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (len(weights) - 1) * dilation + 1)[::stride, ::dilation]
    reduce = {
        "Conv": lambda: windows @ weights,
        "MaxPool": lambda: windows.max(1),
        "AveragePool": lambda: windows.mean(1),
    }
    return reduce.get(kind, lambda: np.linalg.norm(windows, axis=1))()


def refused_window(rng):
    """A model, an input and the values that it should give."""
    graph, kind = Graph(rng.choice([10, 13, 19])), rng.choice(list(FILLERS))
    size, width, stride, dilation = rng.randint(8, 15), rng.randint(1, 3), rng.randint(1, 4), 1
    x, weights = (np.float32([rng.uniform(-2, 2) for _ in range(count)]) for count in (size, width))
    attributes = {"kernel_shape": [width], "strides": [stride]} | (
        {"count_include_pad": 1} if kind == "AveragePool" else {}
    )
    if kind == "Conv" or rng.random() < 0.5:
        if kind == "Conv":
            attributes["dilations"] = [dilation := rng.randint(2, 3)]
        total = max(0, (-(-size // stride) - 1) * stride + (width - 1) * dilation + 1 - size)
        attributes["auto_pad"] = rng.choice(["SAME_UPPER", "SAME_LOWER"])
        pads = (total // 2, total - total // 2)[:: 1 if attributes["auto_pad"] == "SAME_UPPER" else -1]
    else:
        attributes["pads"] = pads = rng.sample([width + rng.randint(0, 2), rng.randint(0, 3)], 2)
    y = graph.op(kind, "x", *[graph.constant([[weights]], np.float32)] * (kind == "Conv"), **attributes)
    model = graph.model([declare("x", "f", [1, 1, size])], [declare(y, "f", [1, 1, None])])
    return model, {"x": x[None, None]}, slide(kind, x, weights, pads, stride, dilation)


def test_a_refused_window_is_rewritten_to_give_its_values(tmp_path):
    rng = seeded("windows")
    cases = [
        case
        for case in (refused_window(rng) for _ in range(300))
        if not (session := load(case[0])) or not outputs(session, case[1])
    ]
    assert len(cases) > 150
    for (model, feed, wanted), (path, findings) in zip(
        cases, rewrite_all([case[0] for case in cases], tmp_path, "--fix"), strict=True
    ):
        assert not findings, model
        (actual,) = outputs(load(path), feed)
        # A kernel may give the lowest finite number for a window of nothing but padding.
        np.testing.assert_allclose(
            np.maximum(actual[0, 0], -1e30), np.maximum(wanted, -1e30), atol=1e-5, err_msg=str(model)
        )
