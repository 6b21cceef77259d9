"""Reads witnesses.txt, and tries its models in the ONNX Runtime that is installed."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

SOURCE = Path(__file__).with_name("witnesses.txt")
DOMAINS = {"": "", "ms": "com.microsoft", "ml": "ai.onnx.ml"}
RUNS, FAILS_OPTIMISED, FAILS, UNLOADABLE = OUTCOMES = ("runs", "fails optimised", "fails", "unloadable")


@dataclass(frozen=True)
class Witness:
    name: str
    domain: str
    operator: str
    text: str

    def write(self, folder: Path, twin: bool = False) -> Path:
        """The twin differs only in what the witness is about."""
        text = re.sub(r"\$([^$]*)\|([^$|]*)\$", r"\2" if twin else r"\1", self.text)
        path = folder / f"{self.name}-{self.domain}{self.operator.strip('*')}{'-twin' * twin}.onnx"
        path.write_bytes(onnx.parser.parse_model(text).SerializeToString())
        (folder / "weights.bin").write_bytes(bytes(64))
        return path


def parse(entry: str) -> list[Witness]:
    name, operators, opset, text = entry.split(maxsplit=3)
    if not text.startswith("<"):
        imports = f'"": {opset}, "com.microsoft": 1, "ai.onnx.ml": 1'
        text = f"<ir_version: 8, opset_import: [{imports}]> g {text}"
    found = []
    for label in operators.split(","):
        prefix, _, operator = label.rpartition(".")
        filled = re.sub(r"\b(ms|ml)\.", lambda match: DOMAINS[str(match[1])] + ".", text.replace("@@", label))
        found.append(Witness(name, DOMAINS[prefix], operator, filled))
    return found


def read() -> list[Witness]:
    """An entry goes on in the lines that are indented."""
    entries = re.split(r"\n(?=\S)", re.sub(r"(?m)^#.*\n", "", SOURCE.read_text()).strip())
    return [witness for entry in entries for witness in parse(entry)]


def ones(value: onnx.ValueInfoProto) -> np.ndarray:
    tensor = value.type.tensor_type
    shape = [dim.dim_value if dim.HasField("dim_value") else 2 for dim in tensor.shape.dim]
    if tensor.elem_type == onnx.TensorProto.STRING:
        return np.full(shape, "1", object)
    return np.ones(shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))


def try_here(path: Path) -> str:
    import onnxruntime

    graph = onnx.load(path, load_external_data=False).graph
    feed = {value.name: ones(value) for value in graph.input}
    outcome = UNLOADABLE
    try:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"], enable_fallback=False)
        outcome = FAILS
        session.run(None, feed)
        outcome = FAILS_OPTIMISED
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"], enable_fallback=False).run(
            None, feed
        )
    except Exception:  # noqa: BLE001 - its errors share no base class
        return outcome
    return RUNS


def outcome_of(path: Path) -> str:
    """In another process, since a bad model can crash it."""
    if (child := os.fork()) == 0:
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        os._exit(OUTCOMES.index(try_here(path)))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return OUTCOMES[code] if code >= 0 else FAILS


def rows() -> list[str]:
    """A witness whose twin does not run either shows nothing of this release."""
    with tempfile.TemporaryDirectory() as scratch:
        return [
            f"{witness.domain}\t{witness.operator}\t{witness.name}\t{outcome_of(witness.write(Path(scratch)))}"
            for witness in read()
            if outcome_of(witness.write(Path(scratch), twin=True)) == RUNS
        ]
