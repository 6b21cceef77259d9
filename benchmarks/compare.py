"""Time onnx-lint beside other tools, as whole processes, and print the tables of docs/performance.md."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import models
import onnx

Command = list[str | Path]
PROGRAM = Path(__file__).parent.parent / "build/bin/onnx-lint"
TOOLS = Path(sys.executable).parent
CHECK = "import onnx, sys; onnx.checker.check_model(sys.argv[1], full_check=True)"
CONVERT = "import onnx, sys; onnx.save(onnx.version_converter.convert_version(onnx.load(sys.argv[1]), 12), sys.argv[2])"
SANITIZE = ["surgeon", "sanitize", "--fold-constants"]
PATIENCE = 60


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def measure(command: Command, runs: int) -> Cost | str:
    """The median time and the peak memory, or why there is none."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "timeout", str(PATIENCE), *command], capture_output=True, check=False
        )
        times.append(time.perf_counter() - start)
        if done.returncode != 0:
            return f"over {PATIENCE} s" if done.returncode == 124 else "fails"
    return Cost(statistics.median(times), int(done.stderr.splitlines()[-1]) / 1024)


def print_row(title: str, ours: Command, *others: Command, result: Path | None = None) -> None:
    """With the path that the tools write, each cell also counts the nodes there."""

    def nodes_left() -> str:
        return f", {sum(node.op_type != 'Constant' for node in onnx.load(result).graph.node):,} left" if result else ""

    base = measure(ours, 5)
    if isinstance(base, str):
        sys.exit(f"onnx-lint on {title}: {base}")
    cells = [title, f"{base.seconds * 1000:.0f} ms, {base.megabytes:.0f} MB{nodes_left()}"]
    for command in others:
        if isinstance(cost := measure(command, 1), str):
            cells.append(cost)
        else:
            cells.append(f"{cost.seconds / base.seconds:.3g}x, {cost.megabytes:.0f} MB{nodes_left()}")
    print(f"| {' | '.join(cells)} |", flush=True)


def describe(nodes: int, path: Path) -> str:
    return f"{nodes:,} nodes, {path.stat().st_size / 1e6:.3g} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    options = parser.parse_args()
    sizes = [(250, 128), (1500, 1360), (10_000, 8), (100_000, 8)]
    with tempfile.TemporaryDirectory() as scratch:
        model, output = Path(scratch) / "model.onnx", Path(scratch) / "output.onnx"
        lint: Command = [options.program, "--isolated", model]
        print("| Lint | onnx-lint | ONNX checker | onnx-doctor | polygraphy |\n|---|---|---|---|---|")
        for nodes, width in sizes:
            models.write(model, nodes, width, options.seed)
            print_row(
                describe(nodes, model),
                lint,
                [sys.executable, "-c", CHECK, model],
                [TOOLS / "onnx-doctor", "check", model],
                [TOOLS / "polygraphy", "check", "lint", model],
            )
        print("\n| Repair | onnx-lint | ONNX converter | copy and sync |\n|---|---|---|---|")
        for nodes, width in sizes:
            models.write(model, nodes, width, options.seed, faulty=True)
            print_row(
                describe(nodes, model),
                [*lint, "--fix", "-o", output],
                [sys.executable, "-c", CONVERT, model, output],
                ["dd", f"if={model}", f"of={output}", "bs=1M", "conv=fsync"],
            )
        print("\n| Simplify | onnx-lint | onnxsim | onnxslim | polygraphy |\n|---|---|---|---|---|")
        for nodes, width in sizes:
            models.write(model, nodes, width, options.seed)
            shape = f"1,16,{width}"
            print_row(
                describe(nodes, model),
                [*lint, "--simplify", "--dim=batch=1,length=16", "-o", output],
                [TOOLS / "onnxsim", model, output, "--overwrite-input-shape", f"x:{shape}"],
                [TOOLS / "onnxslim", model, output, "--input-shapes", f"x:{shape}"],
                [TOOLS / "polygraphy", *SANITIZE, model, "-o", output, "--override-input-shapes", f"x:[{shape}]"],
                result=output,
            )


if __name__ == "__main__":
    main()
