"""Find and repair faults in ONNX models, by running the onnx-lint program."""

from ._api import Options, fix, lint
from ._program import find_program
from ._results import Finding, Fix, LintError, Location, OperatorCount, Result, Summary, UsageError

__all__ = [
    "Finding",
    "Fix",
    "LintError",
    "Location",
    "OperatorCount",
    "Options",
    "Result",
    "Summary",
    "UsageError",
    "find_program",
    "fix",
    "lint",
]
