"""Nothing of the user's is lost or leaked, whatever the signals, paths, locks and data files."""

import fcntl
import hashlib
import json
import os
import random
import shutil
import signal
import stat
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import PROGRAM, assert_same_values, outputs_of, parse, report, rules_in, run, save
from test_safety import GOOD, WEIGHTS, contents, paused_while_writing, repairable, with_external_data


def with_data_file(folder, location="weights.bin", name="model.onnx"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / location).write_bytes(WEIGHTS.tobytes())
    return with_external_data(folder, location).rename(folder / name)


@pytest.mark.parametrize("name", ["HUP", "INT", "TERM", "QUIT", "USR1", "USR2", "PIPE", "XFSZ", "CHLD", "WINCH"])
def test_an_ignored_signal_does_not_disturb_the_write(name, tmp_path):
    path = save(repairable(), tmp_path / "work/model.onnx")
    process = paused_while_writing(tmp_path, path, "--passes=move-weights-out", signals=f"--ignore-signal={name}")
    process.send_signal(signal.Signals[f"SIG{name}"])
    (tmp_path / "resume").write_text("\n")
    assert (process.communicate()[1], process.returncode) == ("", 0)
    assert sorted(contents(path.parent)) == ["model.onnx", "model.onnx.data"]
    assert onnx.load(path).graph.initializer[0].raw_data == WEIGHTS.tobytes()


@pytest.mark.parametrize("seed", range(20))
def test_signals_at_any_moment_leave_each_model_wholly_old_or_wholly_new(seed, tmp_path):
    rng = random.Random(seed)
    paths = [save(repairable(), tmp_path / f"{index % 3}/{index}.onnx") for index in range(12)]
    command = ["env", "--default-signal=INT", "--ignore-signal=HUP", PROGRAM, "--isolated", "--fix", *paths]
    with subprocess.Popen([*command, "--passes=move-weights-out"], stdout=subprocess.DEVNULL) as process:
        wanted = rng.randint(1, len(paths))
        while process.poll() is None and len(list(tmp_path.glob("*/*.data"))) < wanted:
            pass
        for how in rng.choices([signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1], k=4):
            process.send_signal(how)
    data_files = [path.with_suffix(".onnx.data") for path in paths if path.read_bytes() != GOOD]
    assert set(tmp_path.glob("*/*")) == {*paths, *data_files}
    assert all(onnx.load(path).graph.initializer[0].raw_data == WEIGHTS.tobytes() for path in paths)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("models/model.txt --report models/./model.txt", "the input"),
        ("models/model.txt --report new/../link/model.txt", "the input"),
        ("models/model.txt --report hard.txt", "the input"),
        ("models --fix -o link/old", "the input"),
        ("models/a.onnx --config settings.txt --report settings.txt", "the input"),
        ("models/a.onnx --fix -o out.txt --report ./out.txt", "both be written"),
        ("models/a.onnx --fix -o new/out.txt --report dangling/out.txt", "both be written"),
        ("models/a.onnx --report models/r.json --report link/r.json", "both be written"),
        ("models/a.onnx --report link/a.json", "external data of models/a.onnx"),
        ("models/a.onnx --fix -o link/a.json", "external data of models/a.onnx"),
        ("models/model.txt --fix -o models/a.json", "external data of models/a.onnx"),
        ("models/model.txt --fix -o models/old/weights.onnx", "models/old/a.onnx"),
        ("models/model.txt --report models/old/text.txt", "external data of models/b.onnxtxt"),
        ("models/model.txt -o new/../models/old/weights.onnx", "external data of"),
        ("alias.onnx --report models/a.json", "external data of"),
    ],
)
def test_an_output_never_lands_on_a_file_that_is_needed(arguments, complaint, tmp_path):
    with_data_file(tmp_path / "models", "a.json", "a.onnx")
    with_data_file(tmp_path / "models/old", "weights.onnx", "a.onnx")
    save(repairable(), tmp_path / "models/model.txt")
    (tmp_path / "models/old/text.txt").write_text("abcd")
    (tmp_path / "models/b.onnxtxt").write_text(
        '<ir_version: 8, opset_import: ["" : 17]>'
        'g () => (uint8[4] y) <uint8[4] w = ["location": "old/text.txt"]> { y = Identity (w) }'
    )
    (tmp_path / "settings.txt").write_text("")
    (tmp_path / "link").symlink_to("models")
    (tmp_path / "dangling").symlink_to("new")
    (tmp_path / "alias.onnx").symlink_to("models/a.onnx")
    (tmp_path / "hard.txt").hardlink_to(tmp_path / "models/model.txt")
    before = contents(tmp_path)
    done = run(*arguments.split(), cwd=tmp_path, isolated=False)
    assert done.returncode == 2
    assert complaint in done.stderr
    assert contents(tmp_path) == before


def test_earlier_outputs_and_unrelated_files_are_replaced(tmp_path):
    path = with_data_file(tmp_path)
    names = ["out.onnx", "r.txt", "r.json", "r.sarif", "r.xml", "r.html"]
    for name in names:
        (tmp_path / name).write_text("unrelated")
    for _ in range(2):
        done = run("--fix", "-o", names[0], *(f"--report={name}" for name in names[1:]), path, cwd=tmp_path)
        assert done.returncode == 0
    assert sorted(contents(tmp_path)) == sorted([*names, "model.onnx", "weights.bin"])
    assert b"unrelated" not in contents(tmp_path).values()


def test_copied_data_yields_its_name_to_a_report(tmp_path):
    path = with_data_file(tmp_path / "in", "w.json")
    assert run("--fix", "-o", "out/model.onnx", "--report=out/w.json", path, cwd=tmp_path).returncode == 0
    assert json.loads((tmp_path / "out/w.json").read_text())["files"]
    assert_same_values(tmp_path / "out/model.onnx", path)


def acl(user):
    """Read and write for the owner, and read for one more user, in the form that Linux stores."""
    entries = [(0x01, 6, -1), (0x02, 4, user), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def attributes(path):
    status = path.stat()
    return status.st_uid, status.st_gid, status.st_mode, {name: os.getxattr(path, name) for name in os.listxattr(path)}


@pytest.mark.parametrize("own", [{}, {"user.origin": b"run 12", "user.empty": b"", "system.posix_acl_access": acl(7)}])
def test_a_fix_in_place_keeps_the_extended_attributes_and_gains_none(own, tmp_path):
    path = save(repairable(), tmp_path / "model.onnx")
    try:
        os.setxattr(tmp_path, "system.posix_acl_default", acl(8))
        for name, value in own.items():
            os.setxattr(path, name, value)
    except OSError:
        pytest.skip("the file system has no ACLs or extended attributes")
    before = attributes(path)
    assert report("--fix", path)["output"]
    assert attributes(path) == before


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
@pytest.mark.parametrize(
    ("user", "groups", "expected"),
    [(0, [], (60001, 60003, 0o664)), (60002, [60003], (60002, 60003, 0o664)), (60001, [], (60001, 60001, 0o644))],
    ids=["root", "a member of the group", "an owner outside the group"],
)
def test_a_fix_in_place_keeps_owner_and_group_where_it_may(user, groups, expected):
    # Other users cannot enter pytest's folders, nor perhaps the build folder.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        path = save(repairable(), Path(folder, "model.onnx"))
        os.chown(path, 60001, 60003)
        path.chmod(0o664)
        command = [shutil.copy(PROGRAM, folder), "--isolated", "--fix", path]
        subprocess.run(command, cwd=folder, user=user, group=user, extra_groups=groups, check=True)
        assert path.read_bytes() != GOOD
        assert (path.stat().st_uid, path.stat().st_gid, stat.S_IMODE(path.stat().st_mode)) == expected


def external(name, length, location="weights.bin", **entries):
    tensor = onnx.TensorProto(name=name, data_type=onnx.TensorProto.UINT8, dims=[length], data_location="EXTERNAL")
    for key, value in {"location": location, "length": length, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def returning(names, tensors):
    """Returns the named tensors, and reads none of the others."""
    outputs = ", ".join(f"uint8[?] {name}_out" for name in names)
    model = parse(f"g () => ({outputs}) {{ {' '.join(f'{name}_out = Identity ({name})' for name in names)} }}")
    model.graph.initializer.extend(tensors)
    return model


def entry_of(path, key):
    tensors = onnx.load(path, load_external_data=False).graph.initializer
    return {tensor.name: entry.value for tensor in tensors for entry in tensor.external_data if entry.key == key}


@pytest.mark.parametrize("seed", range(40))
def test_copied_data_holds_the_tensors_in_use_and_nothing_else(seed, tmp_path):
    rng, data, ranges = random.Random(seed), bytearray(), []
    for _ in range(rng.randint(1, 8)):
        data += bytes(-len(data) % rng.choice([1, 1, 64, 4096, 65536]))
        length = rng.choice([1, 100, 4096, 70_000])
        ranges.append((len(data), length))
        data += bytes(rng.choices(range(1, 256), k=length))
    # Tensors may share bytes, and some bytes belong to no tensor.
    ranges += [(start + length // 2, length - length // 2) for start, length in rng.choices(ranges, k=2)]
    ranges = {f"w{index}": each for index, each in enumerate(rng.sample(ranges, len(ranges) - 1))}
    used = rng.sample(list(ranges), rng.randint(1, len(ranges)))
    checksum = {"checksum": hashlib.sha1(data).hexdigest()} if seed % 2 else {}
    tensors = [external(name, length, offset=start, **checksum) for name, (start, length) in ranges.items()]
    path = save(returning(used, tensors), tmp_path / "in/model.onnx")
    (tmp_path / "in/weights.bin").write_bytes(data)

    fixed = tmp_path / rng.choice(["in", "out"]) / "fixed.onnx"
    assert run("--fix", "-o", fixed, path).returncode == 0
    assert [value.tobytes() for value in outputs_of(fixed, {})] == [value.tobytes() for value in outputs_of(path, {})]
    (location,) = set(entry_of(fixed, "location").values())
    copied = (fixed.parent / location).read_bytes()
    wanted = {at for start, length in map(ranges.get, used) for at in range(start, start + length)}
    assert np.count_nonzero(np.frombuffer(copied, np.uint8)) == len(wanted)
    assert all(int(offset) % 4096 == ranges[name][0] % 4096 for name, offset in entry_of(fixed, "offset").items())
    assert set(entry_of(fixed, "checksum").values()) == {hashlib.sha1(copied).hexdigest() for _ in checksum}
    assert (tmp_path / "in/weights.bin").read_bytes() == data


def test_a_fix_in_place_leaves_the_data_file_and_a_later_copy_sheds_the_unused_bytes(tmp_path):
    tensors = [external("private", 8192, offset=0), external("w", 4, offset=8192, checksum="0" * 40)]
    path = save(returning(["w"], tensors), tmp_path / "in/model.onnx")
    (tmp_path / "in/weights.bin").write_bytes(data := b"s" * 8192 + b"kept")
    assert rules_in(report("--fix", "--ignore=checksum-mismatch", path)["applied"]) == ["unused-initializer"]
    assert contents(tmp_path / "in") == {"model.onnx": path.read_bytes(), "weights.bin": data}
    run("-o", tmp_path / "out/model.onnx", path)
    assert (tmp_path / "out/weights.bin").read_bytes() == b"kept"
    assert "checksum-mismatch" in rules_in(report(tmp_path / "out/model.onnx")["findings"])


def test_a_tensor_that_moves_into_the_model_leaves_the_copied_data(tmp_path):
    model = parse("g () => (uint8[2, 2] y) { y = Reshape (w, shape) }")
    model.graph.initializer.extend([external("w", 4), external("shape", 16, offset=4)])
    model.graph.initializer[1].data_type, model.graph.initializer[1].dims[0] = onnx.TensorProto.INT64, 2
    path = save(model, tmp_path / "in/model.onnx")
    (tmp_path / "in/weights.bin").write_bytes(b"kept" + np.array([2, 2], np.int64).tobytes())
    assert run("--fix", "-o", tmp_path / "out/model.onnx", path).returncode == 0
    assert (tmp_path / "out/weights.bin").read_bytes() == b"kept"
    assert outputs_of(tmp_path / "out/model.onnx", {})[0].tobytes() == b"kept"


@pytest.mark.parametrize("location", ["weights.bin", "state.bin"])
def test_the_data_of_a_training_graph_comes_along_under_its_own_name(location, tmp_path):
    model = returning(["w"], [external("w", 4)])
    model.training_info.add().algorithm.initializer.append(external("state", 4, location, offset=4))
    path = save(model, tmp_path / "in/model.onnx")
    for name in ("weights.bin", location):
        (tmp_path / "in" / name).write_bytes(b"keptalso")
    assert run("-o", tmp_path / "out/model.onnx", path).returncode == 0
    assert (tmp_path / "out" / location).read_bytes() == b"keptalso"
    (tmp_path / "out" / location).write_bytes(b"another model's")
    assert "must keep the name" in run("-o", tmp_path / "out/second.onnx", path).stderr


def test_a_locked_folder_gets_one_wait_for_all_its_models(tmp_path):
    for index in range(8):
        save(repairable(), tmp_path / f"{index}.onnx")
    before, lock = contents(tmp_path), os.open(tmp_path, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    start = time.monotonic()
    done = run("--fix", tmp_path)
    os.close(lock)
    assert time.monotonic() - start < 15
    assert (done.returncode, done.stderr.count("keeps its folder locked")) == (2, 8)
    assert contents(tmp_path) == before


def test_a_lock_that_is_soon_released_is_waited_for(tmp_path):
    path, lock = save(repairable(), tmp_path / "model.onnx"), os.open(tmp_path, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with subprocess.Popen([PROGRAM, "--isolated", "--fix", path], stdout=subprocess.DEVNULL) as process:
        time.sleep(0.5)
        unchanged = path.read_bytes() == GOOD
        os.close(lock)
    assert unchanged
    assert process.returncode == 0
    assert onnx.load(path).graph.name


def test_a_closed_pipe_does_not_lose_the_report(tmp_path):
    path, (reader, writer) = save(repairable(), tmp_path / "model.onnx"), os.pipe()
    os.close(reader)
    command = [PROGRAM, "--isolated", "--report=model.onnx/impossible.txt", "--report=r.json", path]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=writer, check=False)
    os.close(writer)
    assert done.returncode == -signal.SIGPIPE
    assert json.loads((tmp_path / "r.json").read_text())["files"][0]["findings"]
