import os
import pty
import re
import select
import shlex
import subprocess

import pytest
from project import BROKEN, CLEAN, UNTIDY, examples
from support import PROGRAM, ROOT, run


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("clean.onnx --fail-on warning", 0),
        ("untidy.onnx", 0),
        ("untidy.onnx --fail-on warning", 1),
        ("untidy.onnx --fail-on=warning --ignore unused-input", 0),
        ("broken.onnx clean.onnx", 1),
        ("broken.onnx --fix", 0),
        ("text.onnx --select tidiness", 1),
        ("broken.onnx missing.onnx", 2),
        ("clean.onnx -o text.onnx/out.onnx", 2),
        ("-- -dash.onnx", 0),
    ],
)
def test_exit_codes(project, arguments, code):
    project.write({"clean.onnx": CLEAN, "-dash.onnx": CLEAN, "untidy.onnx": UNTIDY, "broken.onnx": BROKEN})
    project.write({"text.onnx": "Not found"})
    assert project.run(*arguments.split()).returncode == code


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a model"),
        ("m.onnx --fxi", 'did you mean "--fix"'),
        ("m.onnx -fix", 'did you mean "--fix"'),
        ("m.onnx --unsafe", "no option --unsafe"),
        ("m.onnx --no-verif", 'did you mean "--no-verify"'),
        ("m.onnx --fix=no", "takes no value"),
        ("m.onnx --no-verify=1", "takes no value"),
        ("m.onnx --target", "needs a value"),
        ("m.onnx --select dead-nod", 'did you mean "dead-node"'),
        ("m.onnx --output-format jsno", 'did you mean "json"'),
        ("m.onnx --dim batch", "AXIS=N"),
        ("m.onnx --range x=3", "INPUT=LOW:HIGH"),
        ("m.onnx --range x=0:inf", "finite"),
        ("m.onnx --range x=2:1", "above its highest"),
        ("m.onnx --input x=flaot", "no type"),
        ("m.onnx --opset 13", "needs -o"),
        ("m.onnx --opset 999 --fix", "no opset"),
        ("m.onnx --passes srot --fix", 'did you mean "sort"'),
        ("m.onnx --diff -o out.onnx", "writes nothing"),
        ("m.onnx -o ./m.onnx", "would overwrite the input"),
        ("m.onnx --report out.pdf", "names no format"),
        ("m.onnx --config missing.toml", "cannot read missing.toml"),
        ("m.onnx --config a.toml --isolated", "contradict"),
        ("--completions csh", "bash, zsh, fish"),
    ],
)
def test_bad_usage(project, arguments, message):
    project.write({"m.onnx": BROKEN})
    done = project.run(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_folders_are_searched_in_a_stable_order_with_one_summary(project):
    wanted = [f"models/{number:02}/m.onnx" for number in range(30)] + ["models/UPPER.ONNX"]
    skipped = [".git/m.onnx", "env/site-packages/m.onnx", "node_modules/m.onnx", "._m.onnx", "m.onnx.data"]
    project.write(dict.fromkeys([*reversed(wanted), *(f"models/{name}" for name in skipped), "z.onnx"], BROKEN))
    (project.folder / "models/loop").symlink_to(".")
    assert list(project.files("z.onnx", "models", "./z.onnx")) == ["z.onnx", *wanted]
    [output] = {project.run("models").stdout for _ in range(3)}
    assert output.count("Found ") == 1
    assert "Found 31 errors" in output


def test_a_folder_without_models_says_so(project):
    done = project.run(".")
    assert done.returncode == 0
    assert "no .onnx file" in done.stderr


def test_a_path_that_cannot_be_read_does_not_stop_the_others(project):
    project.write({"m.onnx": BROKEN})
    done = project.run("missing.onnx", "m.onnx")
    assert "missing.onnx" in done.stderr
    assert "invalid-operand-type" in done.stdout


def test_several_inputs_are_written_to_a_folder(project):
    project.write({"in/a/m.onnx": BROKEN, "in/b/m.onnx": CLEAN})
    assert project.run("in", ROOT / "examples/min-on-int64.onnxtxt", "--fix", "-o", "out").returncode == 0
    assert project.rules("out") == {"out/a/m.onnx": set(), "out/b/m.onnx": set(), "out/min-on-int64.onnx": set()}
    assert (project.folder / "in/a/m.onnx").read_bytes() == BROKEN.SerializeToString()

    done = project.run("in/a/m.onnx", "in/b/m.onnx", "-o", "clash")
    assert done.returncode == 2
    assert "would both be written" in done.stderr
    assert not (project.folder / "clash").exists()


def read_terminal(terminal, until=None):
    shown = b""
    while not (until and until in shown):
        assert select.select([terminal], [], [], 60)[0], shown
        try:
            shown += os.read(terminal, 4096)
        except OSError:  # The other end is closed.
            break
    return shown


def start_on_terminal(project, arguments, **environment):
    terminal, device = pty.openpty()
    process = subprocess.Popen(
        [PROGRAM, *arguments],
        cwd=project.folder,
        stdout=device,
        stderr=device,
        env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment,
    )
    os.close(device)
    return process, os.fdopen(terminal)


@pytest.mark.parametrize(
    ("flags", "environment", "coloured"),
    [
        ([], {}, True),
        ([], {"NO_COLOR": "1"}, False),
        ([], {"TERM": "dumb"}, False),
        (["--color=never"], {}, False),
        (["--color=always"], {"NO_COLOR": "1"}, True),
        (["--output-format=json"], {}, False),
    ],
)
def test_colour_on_a_terminal(project, flags, environment, coloured):
    project.write({"m.onnx": BROKEN})
    process, terminal = start_on_terminal(project, ["m.onnx", "--report=report.txt", *flags], **environment)
    with terminal, process:
        shown = read_terminal(terminal.fileno())
    assert b"invalid-operand-type" in shown
    assert bool(re.search(rb"\x1b\[[0-9;]*m", shown)) == coloured
    assert "\x1b" not in (project.folder / "report.txt").read_text()


def test_progress_shows_on_a_terminal_only(project):
    # --verify waits for this interpreter, which waits for the test.
    project.write({"m.onnx": BROKEN, "python": "#!/bin/sh\nuntil [ -e go ]; do sleep 0.05; done; sleep 0.3; echo {}"})
    (project.folder / "python").chmod(0o755)
    arguments, environment = ["m.onnx", "--fix", "--verify", "-o", "out.onnx"], {"ONNX_LINT_PYTHON": "./python"}
    process, terminal = start_on_terminal(project, arguments, **environment)
    with terminal, process:
        try:
            assert b"\r[---" in read_terminal(terminal.fileno(), until=b"] 0/1")
        finally:
            project.write({"go": ""})
        assert b"\r\x1b[K" in read_terminal(terminal.fileno())
    piped = project.run(*arguments, env=environment | {"TERM": "xterm"})
    assert (piped.returncode, piped.stderr) == (0, "")
    assert "\x1b" not in piped.stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--unsa"], ["--unsafe-fixes"]),
        (["--target", "onnx"], ["onnx", "onnxruntime"]),
        (["--fail-on", "="], ["error", "warning"]),
        (["--output-format", "=", "js"], ["json"]),
        (["--select", "types,dead-"], ["types,dead-node"]),
        (["--passes", "so"], ["sort"]),
        # Nothing, so that bash offers file names.
        (["--fix", "mod"], []),
    ],
)
def test_completion_in_bash(project, words, expected):
    script = f"""
        source <(onnx-lint --completions bash)
        COMP_WORDS=(onnx-lint {shlex.join(words)}) COMP_CWORD={len(words)}
        $(complete -p onnx-lint | sed -E 's/.*-F ([^ ]+).*/\\1/') || true
        echo "${{COMPREPLY[@]}}"
    """
    assert project.shell(script).split() == expected


def test_help_fits_three_small_screens():
    lines = run("--help").stdout.splitlines()
    assert 30 < len(lines) <= 72
    assert max(map(len, lines)) <= 80


def test_every_listed_rule_is_explained():
    listed = re.findall(r"^  (\S+)", run("--list-rules").stdout, re.M)
    assert "invalid-operand-type" in listed
    assert re.findall(r"^## (\S+)$", run("--explain", "all").stdout, re.M) == listed


@pytest.mark.parametrize("script", examples("command-line.md", "sh") + examples("hooks-and-ci.md", "sh"))
def test_the_manuals_commands(project, script):
    project.write({"model.onnx": CLEAN, "models/m.onnx": CLEAN})
    if "broken.onnx" in script:
        project.write({"broken.onnx": BROKEN})
    assert project.shell(script)


def test_the_manual_quotes_the_examples_that_are_built():
    for language, name in (("cpp", "main.cpp"), ("cmake", "CMakeLists.txt")):
        for block in examples("write-a-rule.md", language):
            assert any(block in path.read_text() for path in (ROOT / "examples").glob(f"*/{name}"))
