"""Wrong files, limits, and writes that go wrong."""

import gzip
import io
import os
import pickle
import resource
import signal
import stat
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import onnx
import pytest
from support import PROGRAM, assert_same_values, parse, report, rules_in, run, save

WEIGHTS = np.random.default_rng(0).standard_normal((4, 16384), np.float32)


def repairable():
    """Needs a graph name, and has 256 KiB of weights."""
    model = parse("g (float[n, 4] x) => (float[n, 16384] y) { y = MatMul (x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "w"))
    model.graph.name = ""
    return model


def with_external_data(folder, location="weights.bin"):
    model = repairable()
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location)
    model.graph.initializer[0].ClearField("raw_data")
    return save(model, folder / "model.onnx")


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def zipped(name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, b"content")
    return buffer.getvalue()


def tarred():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("model.onnx"))
    return buffer.getvalue()


GOOD = repairable().SerializeToString()
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"ab" * 32 + b"\nsize 9\n"
WRONG_FILES = {
    "empty": b"",
    f"cut short: it ends at byte {len(GOOD) // 2}": GOOD[: len(GOOD) // 2],
    "Git LFS pointer": LFS_POINTER,
    "a Git LFS pointer": b"\xef\xbb\xbf" + LFS_POINTER.replace(b"\n", b"\r\n"),
    "HTML page": b"\n<!doctype HTML><html>Not Found</html>",
    'text that begins "Entry not found"': b"Entry not found",
    "PyTorch checkpoint": zipped("model/data.pkl"),
    "zip archive": zipped("model.onnx"),
    "Python pickle": pickle.dumps({"weight": [1.0]}),
    "safetensors": (2).to_bytes(8, "little") + b"{}",
    "GGUF": b"GGUF\x03\0\0\0",
    "gzip archive": gzip.compress(GOOD, mtime=0),
    "tar archive": tarred(),
    "TFLite": b"\x1c\0\0\0TFL3\0\0",
    "ONNX Runtime's own format": b"\x14\0\0\0ORTM\0\0",
    "bare GraphProto": repairable().graph.SerializeToString(),
    "bare TensorProto": repairable().graph.initializer[0].SerializeToString(),
    "line-end conversion": GOOD.replace(b"\n", b"\r\n"),
    "saved as text": GOOD.decode(errors="replace").encode(),
    "stray bytes": GOOD + bytes(100),
    "ONNX text": b'<ir_version: 8, opset_import: ["" : 17]> g () => () {}',
}


@pytest.mark.parametrize("cause", WRONG_FILES)
def test_a_wrong_file_is_named_and_nothing_is_written(cause, tmp_path):
    (tmp_path / "model.onnx").write_bytes(WRONG_FILES[cause])
    result = report("--fix", "-o", tmp_path / "out.onnx", tmp_path / "model.onnx")
    assert rules_in(result["findings"]) == ["not-a-model"]
    assert cause in result["findings"][0]["message"]
    assert result["findings"][0]["help"]
    assert list(contents(tmp_path)) == ["model.onnx"]


def test_one_bad_file_does_not_stop_the_others(tmp_path):
    (tmp_path / "a.onnx").write_bytes(b"")
    save(repairable(), tmp_path / "c.onnx")
    done = run("--fix", "a.onnx", "b.onnx", "c.onnx", cwd=tmp_path)
    assert done.returncode == 2
    assert "cannot read b.onnx" in done.stderr
    assert onnx.load(tmp_path / "c.onnx").graph.name


def delimited(number, body):
    size, header = len(body), bytearray([number << 3 | 2])
    while size > 0x7F:
        header.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes(header) + bytes([size]) + body


def nested(depth):
    """Built as bytes, since protobuf's own encoder stops far earlier."""
    leaf = onnx.parser.parse_graph("leaf () => (float[2] z) { z = Neg (x) }")
    graph = leaf.SerializeToString()
    for level in range(depth):
        node = onnx.helper.make_node("If", ["c"], [f"y{level}"], else_branch=leaf).SerializeToString()
        branch = onnx.AttributeProto(name="then_branch", type=onnx.AttributeProto.GRAPH).SerializeToString()
        inputs = "float[2] x, bool c" if level == depth - 1 else ""
        head = onnx.parser.parse_graph(f"level ({inputs}) => (float[2] y{level}) {{}}").SerializeToString()
        graph = head + delimited(1, node + delimited(5, branch + delimited(6, graph)))
    return onnx.ModelProto(ir_version=8, opset_import=[{"version": 17}]).SerializeToString() + delimited(7, graph)


def calls(depth, body):
    functions = [
        f'<domain: "f", opset_import: ["" : 17, "f" : 1]> F{n} (a) => (b) {{ {body.format(n + 1)} }}'
        for n in range(depth)
    ]
    last = f'<domain: "f", opset_import: ["" : 17]> F{depth} (a) => (b) {{ b = Relu (a) }}'
    return parse(
        f"g (float[n] x) => (float[?] y) {{ y = f.F0 (x) }} {''.join(functions)} {last}", imports=', "f" : 1'
    ).SerializeToString()


LIMITS = {
    "64 subgraphs": (nested(64), []),
    "2000 subgraphs": (nested(2000), ["cannot-check"]),
    "64 calls": (calls(64, "b = f.F{0} (a)"), []),
    "1000 calls": (calls(1000, "b = f.F{0} (a)"), ["cannot-check"]),
    "doubling calls of one signature": (calls(40, "t = f.F{0} (a) b = f.F{0} (t)"), []),
    "doubling calls of new signatures": (
        calls(40, "t = f.F{0} (a) u = Concat <axis = 0> (t, a) b = f.F{0} (u)"),
        ["cannot-check"],
    ),
    "rank 100": (
        parse(f"g (float{[1] * 100} x) => (float{[1] * 100} y) {{ y = Relu (x) }}").SerializeToString(),
        ["cannot-check"],
    ),
}


@pytest.mark.parametrize("name", LIMITS)
def test_past_a_limit_comes_a_refusal_and_never_a_silent_pass(name, tmp_path):
    content, rules = LIMITS[name]
    (tmp_path / "model.onnx").write_bytes(content)
    assert rules_in(report(tmp_path / "model.onnx")["findings"]) == rules


def test_a_long_reversed_chain_needs_no_stack(tmp_path):
    model = parse("g (float[2] v0) => (float[2] v50000) {}")
    model.graph.node.extend(onnx.helper.make_node("Neg", [f"v{n}"], [f"v{n + 1}"]) for n in reversed(range(50000)))
    small_stack = lambda: resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, 512 << 10))  # noqa: E731
    result = report("--fix", save(model, tmp_path / "model.onnx"), preexec_fn=small_stack)
    assert (rules_in(result["applied"]), result["findings"]) == (["unsorted-nodes"], [])


@pytest.mark.parametrize("way", ["parent", "absolute", "link", "linked folder", "pipe"])
def test_a_model_cannot_reach_another_file(way, tmp_path):
    (tmp_path / "secret.bin").write_bytes(WEIGHTS.tobytes())
    location = {"parent": "../secret.bin", "absolute": str(tmp_path / "secret.bin"), "linked folder": "up/secret.bin"}
    path = with_external_data(tmp_path / "model", location.get(way, way))
    (tmp_path / "model/link").symlink_to("../secret.bin")
    (tmp_path / "model/up").symlink_to("..")
    os.mkfifo(tmp_path / "model/pipe")
    result = report("--fix", "--unsafe-fixes", "-o", tmp_path / "out/model.onnx", path)
    assert "unreadable-external-data" in rules_in(result["findings"])
    assert not (tmp_path / "out").exists()


def test_a_hugging_face_cache_is_read_but_its_blobs_are_never_written(tmp_path):
    with_external_data(tmp_path / "blobs").rename(tmp_path / "blobs/aaa")
    (tmp_path / "blobs/bbb").write_bytes(WEIGHTS.tobytes())
    (snapshot := tmp_path / "snapshots/main").mkdir(parents=True)
    (snapshot / "model.onnx").symlink_to("../../blobs/aaa")
    (snapshot / "weights.bin").symlink_to("../../blobs/bbb")
    blobs = contents(tmp_path / "blobs")
    assert run("--fix", snapshot / "model.onnx").returncode == 0
    assert contents(tmp_path / "blobs") == blobs
    assert_same_values(snapshot / "model.onnx", save(repairable(), tmp_path / "reference.onnx"))


def test_another_data_file_of_the_same_name_is_left_alone(tmp_path):
    path = with_external_data(tmp_path / "in")
    (tmp_path / "in/weights.bin").write_bytes(WEIGHTS.tobytes())
    (tmp_path / "out").mkdir()
    (tmp_path / "out/weights.bin").write_bytes(theirs := bytes(WEIGHTS.nbytes))
    for _ in range(2):
        assert run("--fix", "-o", tmp_path / "out/model.onnx", path).returncode == 0
    assert sorted(contents(tmp_path / "out")) == ["model.onnx", "weights-1.bin", "weights.bin"]
    assert (tmp_path / "out/weights.bin").read_bytes() == theirs
    assert_same_values(tmp_path / "out/model.onnx", path)


def test_the_output_cannot_replace_the_data_file(tmp_path):
    path = with_external_data(tmp_path)
    (tmp_path / "weights.bin").write_bytes(WEIGHTS.tobytes())
    before = contents(tmp_path)
    assert run("--fix", "-o", tmp_path / "weights.bin", path).returncode == 2
    assert contents(tmp_path) == before


@pytest.mark.parametrize("options", [["--fix"], ["--fix", "--passes=move-weights-out"]])
def test_a_full_disk_is_reported_and_leaves_the_old_model(options, tmp_path):
    path = save(repairable(), tmp_path / "model.onnx")
    done = run(*options, path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    assert done.returncode == 2
    assert "File too large" in done.stderr
    assert "Fixed" not in done.stdout
    assert contents(tmp_path) == {"model.onnx": GOOD}


def paused_while_writing(tmp_path, path, *options, signals="--default-signal=INT"):
    """Holds a repair between writing the new model and renaming it, by standing in for --verify's Python."""
    script = tmp_path / "python"
    script.write_text(f"#!/bin/sh\necho > '{tmp_path}/reached'\nread line < '{tmp_path}/resume'\necho {{}}\n")
    script.chmod(0o755)
    for name in ("reached", "resume"):
        os.mkfifo(tmp_path / name)
    process = subprocess.Popen(
        # A test run in the background would otherwise pass on an ignored SIGINT.
        ["env", signals, PROGRAM, "--isolated", "--fix", "--verify", *options, path],
        env=os.environ | {"ONNX_LINT_PYTHON": str(script), "TMPDIR": str(path.parent)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    (tmp_path / "reached").read_text()
    return process


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_the_old_model(how, tmp_path):
    path = save(repairable(), tmp_path / "work/model.onnx")
    process = paused_while_writing(tmp_path, path, "--passes=move-weights-out")
    assert (tmp_path / "work/model.onnx.data").exists()
    os.killpg(process.pid, how)
    process.communicate()
    assert process.returncode == -how
    assert path.read_bytes() == GOOD
    assert how == signal.SIGKILL or list(contents(path.parent)) == ["model.onnx"]


def test_the_slower_of_two_runs_does_not_replace_the_result_of_the_faster(tmp_path):
    path = save(repairable(), tmp_path / "work/model.onnx")
    slower = paused_while_writing(tmp_path, path)
    assert run("--fix", "--opset=18", path).returncode == 0
    (tmp_path / "resume").write_text("\n")
    assert "changed while it was being checked" in slower.communicate()[1]
    assert slower.returncode == 2
    assert onnx.load(path).opset_import[0].version == 18
    assert list(contents(path.parent)) == ["model.onnx"]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_permissions_are_kept(mode, tmp_path):
    (path := save(repairable(), tmp_path / "model.onnx")).chmod(mode)
    assert run("--fix", path).returncode == 0
    assert run("-o", tmp_path / "copy.onnx", path, umask=0).returncode == 0
    assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()] == [mode, mode]


def test_a_pipe_is_neither_read_nor_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.onnx")
    assert "pipe or device" in run(pipe).stderr
    assert run("-o", pipe, save(repairable(), tmp_path / "model.onnx")).returncode == 2
    assert pipe.is_fifo()


def test_a_model_that_needs_nothing_is_not_rewritten(tmp_path):
    path = save(parse("g (float[2] x) => (float[2] y) { y = Neg (x) }"), tmp_path / "model.onnx")
    before = path.stat()
    assert report("--fix", path)["output"] is None
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [PROGRAM, "--isolated", save(repairable(), tmp_path / "model.onnx")]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, restore_signals=False, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="relies on sparse files")
def test_a_result_over_two_gib_moves_its_weights_out(tmp_path):
    # The weight's bytes are a hole in the file, and the model is 100 bytes short of protobuf's limit.
    count = 2**31 - 200
    tensor = onnx.TensorProto(name="w", data_type=onnx.TensorProto.UINT8, dims=[count]).SerializeToString()
    model = parse("g () => (int64[1] y) { y = Shape (w) }")
    graph = model.graph.SerializeToString()
    model.ClearField("graph")

    def opening(number, before, size):
        return (
            delimited(number, before)[:1]
            + bytes((len(before) + size) >> shift & 0x7F | (shift < 28) << 7 for shift in range(0, 35, 7))
            + before
        )

    head = model.SerializeToString() + opening(7, graph + opening(5, tensor + opening(9, b"", count), count), count)
    with (tmp_path / "model.onnx").open("wb") as file:
        file.write(head)
        file.truncate(len(head) + count)
    assert run("--opset=18", "-o", tmp_path / "out.onnx", tmp_path / "model.onnx").returncode == 0
    assert (tmp_path / "out.onnx.data").stat().st_size == count
    assert onnx.load(tmp_path / "out.onnx", load_external_data=False).graph.initializer[0].external_data
    (tmp_path / "out.onnx.data").unlink()
