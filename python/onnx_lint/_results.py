"""The program's JSON report, as types."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from onnx import ModelProto


@dataclass(frozen=True)
class Location:
    """A part is None if it is unknown or has no name."""

    graph: str | None
    node: str | None
    op: str | None
    value: str | None


@dataclass(frozen=True)
class Fix:
    title: str
    safety: Literal["safe", "unsafe"]


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Literal["error", "warning", "info"]
    message: str
    location: Location
    notes: tuple[str, ...]
    help: str | None
    fix: Fix | None
    why_no_fix: str | None
    targets: tuple[str, ...] = ()
    """The targets that it concerns; empty if it holds anywhere."""


@dataclass(frozen=True)
class OperatorCount:
    """The nodes of one operator, and the bytes of the weights that they are the first to read."""

    op: str
    nodes_before: int
    nodes_after: int
    bytes_before: int
    bytes_after: int


@dataclass(frozen=True)
class Summary:
    """What a model takes, gives and holds. Its str() is what --summary prints."""

    producer: str | None
    ir_version: int
    opsets: dict[str, int]
    inputs: dict[str, str]
    """Each type reads as "float[batch, 3]"."""
    outputs: dict[str, str]
    constraints: tuple[str, ...]
    """Python expressions that the inputs' axes must satisfy."""
    limits: tuple[str, ...]
    """What the inputs' elements must keep to."""
    operator_counts: dict[str, int]
    weights: dict[str, int]
    """Bytes, by type."""
    text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Result:
    """What happened to one model. Its str() is the report that the program prints."""

    findings: tuple[Finding, ...]
    """What the model has now, errors first."""
    applied: tuple[Finding, ...]
    """The findings that were fixed."""
    actions: tuple[str, ...]
    """What was done besides fixes, such as "converted to opset 13"."""
    passed: bool
    """Nothing at or above `fail_on` remains, and there is no failure."""
    failure: str | None
    """Why something that was asked for was not done, such as a repair that did not verify."""
    output: Path | None
    """The file written, if any."""
    text: str = field(repr=False)
    model: ModelProto | None = field(default=None, repr=False, compare=False)
    """From fix() of a ModelProto: a new one, with the fixes in `applied`."""
    operators: tuple[OperatorCount, ...] = field(default=(), repr=False)
    """Empty unless the model was to be simplified or cut."""
    summary: Summary | None = field(default=None, repr=False, compare=False)
    """None if the file is no model, or a change was refused."""

    @property
    def constraints(self) -> tuple[str, ...]:
        return self.summary.constraints if self.summary else ()

    def __str__(self) -> str:
        return self.text

    def raise_for_errors(self) -> Result:
        """Raises LintError unless the model passed."""
        if not self.passed:
            raise LintError(self)
        return self


class LintError(Exception):
    """A model did not pass."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result


class UsageError(Exception):
    """The model could not be checked: a bad option or configuration, or a path that cannot be read or written."""


def read_finding(entry: dict[str, Any]) -> Finding:
    place, fix = entry["location"], entry["fix"]
    return Finding(
        rule=entry["rule"],
        severity=entry["severity"],
        message=entry["message"],
        location=Location(place["graph"], place["node"], place["op"], place["value"]),
        notes=tuple(entry["notes"]),
        help=entry["help"],
        fix=Fix(fix["title"], fix["safety"]) if fix else None,
        why_no_fix=entry["why_no_fix"],
        targets=tuple(entry["targets"]),
    )


def read_summary(entry: dict[str, Any], text: str) -> Summary:
    def table(key: str, name: str, value: str) -> dict[str, Any]:
        return {row[name]: row[value] for row in entry[key]}

    return Summary(
        producer=entry["producer"],
        ir_version=entry["ir_version"],
        opsets=table("opsets", "domain", "version"),
        inputs=table("inputs", "name", "type"),
        outputs=table("outputs", "name", "type"),
        constraints=tuple(entry["constraints"]),
        limits=tuple(entry["limits"]),
        operator_counts=table("operator_counts", "op", "nodes"),
        weights=table("weights", "type", "bytes"),
        text=text,
    )


def read_result(entry: dict[str, Any], text: str, summary: str) -> Result:
    return Result(
        findings=tuple(map(read_finding, entry["findings"])),
        applied=tuple(map(read_finding, entry["applied"])),
        actions=tuple(entry["actions"]),
        passed=entry["passed"],
        failure=entry["failure"],
        output=Path(entry["output"]) if entry["output"] else None,
        text=text,
        operators=tuple(OperatorCount(**{**row, "op": row["op"] or ""}) for row in entry.get("operators", ())),
        summary=read_summary(entry["summary"], summary) if "summary" in entry else None,
    )
