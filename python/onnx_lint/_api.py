"""Turns a call into a command line."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import uuid
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from ._program import environment, find_program
from ._results import Result, UsageError, read_result

if TYPE_CHECKING:
    from typing import TypeAlias

    from onnx import ModelProto
    from typing_extensions import Unpack

    AnyPath: TypeAlias = str | os.PathLike[str]
    Feed: TypeAlias = AnyPath | Mapping[str, Any]


class Options(TypedDict, total=False):
    """The command line's options, with underscores for hyphens. What is left out comes from the configuration."""

    target: str | Iterable[str]
    input: Mapping[str, str | None] | Iterable[str]
    feed: Feed | Iterable[Feed]
    dim: Mapping[str, int | tuple[int, int]]
    range: Mapping[str, tuple[float, float] | str]
    custom_operator: Iterable[str]
    compare: AnyPath | ModelProto
    tolerance: float
    verify_timeout: float
    select: Iterable[str]
    extend_select: Iterable[str]
    ignore: Iterable[str]
    unfixable: Iterable[str]
    severity: Mapping[str, Literal["error", "warning", "info"]]
    fail_on: Literal["error", "warning"]
    config: str | os.PathLike[str]
    isolated: bool
    report: str | os.PathLike[str]


def lint(
    model: AnyPath | ModelProto,
    *,
    verify: bool | None = None,
    base_dir: AnyPath | None = None,
    **options: Unpack[Options],
) -> Result:
    """Checks a model and changes nothing.

    `base_dir` is the folder that the external data of a ModelProto is relative to, if it was not loaded.
    """
    with ExitStack() as cleanup:
        return _check(model, _arguments(options, {"verify": verify}, cleanup, base_dir), base_dir)


def fix(
    model: AnyPath | ModelProto,
    *,
    output: AnyPath | None = None,
    unsafe_fixes: bool | None = None,
    verify: bool | None = None,
    opset: int | None = None,
    simplify: bool = False,
    cut_after: str | Iterable[str] = (),
    cut_before: str | Iterable[str] = (),
    expose: str | Iterable[str] = (),
    base_dir: AnyPath | None = None,
    **options: Unpack[Options],
) -> Result:
    """Repairs a file, in place unless `output` is given, or a copy of a ModelProto, which is the result's `model`."""
    repair: dict[str, object] = {
        "fix": True,
        "output": output,
        "unsafe_fixes": unsafe_fixes,
        "verify": verify,
        "opset": opset,
    }
    for name, values in {"cut_after": cut_after, "cut_before": cut_before, "expose": expose}.items():
        repair[name] = [values] if isinstance(values, str) else list(values) or None
    with ExitStack() as cleanup:
        return _check(model, _arguments(options, {**repair, "simplify": simplify or None}, cleanup, base_dir), base_dir)


def _as_path(value: Any, cleanup: ExitStack, base_dir: AnyPath | None = None) -> AnyPath:
    """Stores arrays or a ModelProto in a temporary file."""
    if isinstance(value, (str, os.PathLike)):
        return value
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    if not isinstance(value, Mapping):
        # External data must lie under the model's folder.
        copy = folder / "old.onnx" if base_dir is None else Path(base_dir, f".{uuid.uuid4().hex}.onnx")
        cleanup.callback(copy.unlink, missing_ok=True)
        copy.write_bytes(value.SerializeToString())
        return copy
    import numpy as np  # Whoever has arrays has NumPy.

    # numpy.savez would take an input called "file" for its own parameter.
    with zipfile.ZipFile(folder / "feed.npz", "w") as archive:
        for name, item in value.items():
            array = np.asarray(item)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array.astype(str) if array.dtype == object else array, allow_pickle=False)
    return folder / "feed.npz"


def _arguments(
    options: Options, repair: Mapping[str, object], cleanup: ExitStack, base_dir: AnyPath | None
) -> list[str]:
    for name in options:
        if name not in Options.__annotations__:
            raise TypeError(f"there is no option {name!r}; the options are {', '.join(Options.__annotations__)}")
    given = {**options, **repair}
    if (feed := options.get("feed")) is not None:
        feeds = [feed] if isinstance(feed, (str, os.PathLike, Mapping)) else feed
        given["feed"] = [os.fspath(_as_path(entry, cleanup)) for entry in feeds]
    if (old := options.get("compare")) is not None:
        given["compare"] = _as_path(old, cleanup, base_dir)
    if not given.get("isolated"):
        given.pop("isolated", None)
    return [word for name, value in given.items() for word in _spell(name.replace("_", "-"), value)]


def _entry(key: str, item: object) -> str:
    if isinstance(item, (tuple, list)):
        return f"{key}={':'.join(map(str, item))}"
    return key if item is None else f"{key}={item}"


def _spell(name: str, value: object) -> Iterator[str]:
    if isinstance(value, bool):
        yield f"--{name}" if value else f"--no-{name}"
    elif isinstance(value, Mapping):
        yield from _spell(name, [_entry(key, item) for key, item in value.items()])
    elif isinstance(value, os.PathLike):
        yield f"--{name}={os.fspath(value)}"
    elif isinstance(value, Iterable) and not isinstance(value, str):
        # An empty list still replaces that of the configuration.
        yield from (f"--{name}={item}" for item in list(value) or [""])
    elif value is not None:
        yield f"--{name}={value}"


def _check(model: AnyPath | ModelProto, arguments: list[str], base_dir: AnyPath | None) -> Result:
    if not isinstance(model, (str, os.PathLike)):
        return _check_proto(model, arguments, base_dir)
    if base_dir is not None:
        raise UsageError("base_dir is for a ModelProto; the external data of a file is found from its own folder")
    if os.path.isdir(model):
        raise UsageError(f"{os.fspath(model)} is a folder; pass one model")
    return _run(os.fspath(model), arguments)


def _check_proto(model: ModelProto, arguments: list[str], base_dir: AnyPath | None) -> Result:
    if type(model).__name__ != "ModelProto":
        raise TypeError(f"the model must be a path or an onnx.ModelProto, not {type(model).__name__}")
    try:
        content = model.SerializeToString()
    except Exception as error:  # Its type depends on the release of protobuf.
        raise UsageError(
            "protobuf cannot hold over 2 GiB; save the model with external data, and pass its path"
        ) from error
    with ExitStack() as cleanup:
        # External data must lie under the model's folder, so the copy has to go beside it.
        folder = base_dir if base_dir is not None else cleanup.enter_context(tempfile.TemporaryDirectory())
        copy = Path(folder, "model.onnx" if base_dir is None else f".{uuid.uuid4().hex}.onnx").absolute()
        cleanup.callback(copy.unlink, missing_ok=True)
        copy.write_bytes(content)
        result = _run(str(copy), arguments)
        if base_dir is None:
            if any(finding.rule == "unreadable-external-data" for finding in result.findings):
                raise UsageError("the ModelProto has external data that is not loaded; pass its folder as base_dir")
            if len(os.listdir(folder)) > 1:
                raise UsageError("the repaired model needs external data; pass output, or a folder as base_dir")
        return replace(
            result,
            model=type(model).FromString((result.output or copy).read_bytes()) if "--fix" in arguments else None,
            output=None if result.output == copy else result.output,
            text=result.text.replace(f"{copy}: rewritten in place\n", "").replace(str(copy), "<ModelProto>"),
        )


def _run(path: str, arguments: list[str]) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        fixed = ["--output-format=full", "--color=never", "--no-force-exclude", "--summary", f"--report={report}"]
        command = [find_program(), *arguments, *fixed, "--", path]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=environment())
        if done.returncode == 2 and "--verify failed" not in done.stderr:
            raise UsageError(done.stderr.strip())
        if done.returncode not in (0, 1, 2):
            raise subprocess.CalledProcessError(done.returncode, command, done.stdout, done.stderr)
        entry = json.loads(report.read_bytes())["files"][0]
        # The summary is the first paragraph.
        summary, text = done.stdout.split("\n\n", 1) if "summary" in entry else ("", done.stdout)
        return read_result(entry, (text + done.stderr).rstrip(), summary)
