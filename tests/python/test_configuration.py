import onnx
import pytest
from project import BROKEN, CLEAN, UNTIDY, examples
from rule_cases import CASES
from support import parse, report, rules_in
from test_rules import each, has_fix

INPUT, DEAD = "unused-input", "dead-node"
BOTH = {INPUT, DEAD}
BROKEN_BATCH = parse("g (int64[batch, n] x) => (int64[batch, n] y) { y = Min (x, x) }", 9)


def test_the_nearest_file_wins_and_is_not_merged(project):
    project.write({name: UNTIDY for name in ("m.onnx", "a/m.onnx", "a/b/m.onnx", "c/m.onnx")})
    project.write({"onnx-lint.toml": f'ignore = ["{INPUT}"]', "a/onnx-lint.toml": f'ignore = ["{DEAD}"]'})
    assert project.rules(".") == {"m.onnx": {DEAD}, "a/m.onnx": {INPUT}, "a/b/m.onnx": {INPUT}, "c/m.onnx": {DEAD}}
    assert project.rules("../m.onnx", cwd="a") == {"../m.onnx": {DEAD}}


def test_pyproject_counts_only_with_its_table_and_yields_to_our_own_file(project):
    project.write({f"{folder}/m.onnx": UNTIDY for folder in ("other", "invalid", "depends", "both")})
    project.write(
        {
            "pyproject.toml": f'[tool.onnx-lint]\nignore = ["{INPUT}"]',
            "other/pyproject.toml": "[tool.ruff]",
            "invalid/pyproject.toml": "[tool.ruff",
            "depends/pyproject.toml": '[project]\ndependencies = ["onnx-lint"]',
            "both/pyproject.toml": '[tool.onnx-lint]\nignore = ["all"]',
            "both/onnx-lint.toml": "",
        }
    )
    assert list(project.rules(".").values()) == [BOTH, {DEAD}, {DEAD}, {DEAD}]


def test_a_model_outside_any_project_takes_the_working_folders_settings(project):
    project.write({"exports/m.onnx": UNTIDY, "work/onnx-lint.toml": f'ignore = ["{INPUT}"]'})
    assert project.rules("../exports/m.onnx", cwd="work") == {"../exports/m.onnx": {DEAD}}


def test_config_and_isolated_replace_the_search(project):
    project.write({"m.onnx": UNTIDY, "onnx-lint.toml": 'ignore = ["all"]', "ci.toml": f'select = ["{DEAD}"]'})
    assert project.rules("m.onnx", "--config", "ci.toml") == {"m.onnx": {DEAD}}
    assert project.rules("m.onnx", "--isolated") == {"m.onnx": BOTH}


@pytest.mark.parametrize(
    ("configuration", "flags", "expected"),
    [
        ('select = ["tidiness"]', [], {DEAD}),
        ("select = []", [], set()),
        (f'select = ["{DEAD}"]\nignore = ["tidiness"]', [], {DEAD}),
        (f'select = ["all"]\nignore = ["{DEAD}"]', [], {INPUT}),
        ('ignore = ["all"]\nextend-select = ["interface"]', [], {INPUT}),
        (f'select = ["{DEAD}"]\nignore = ["{DEAD}"]', [], set()),
        (f'ignore = ["{DEAD}"]', ["--select", "tidiness"], {DEAD}),
        (f'ignore = ["{DEAD}"]', ["--ignore", INPUT], set()),
        (f'select = ["{DEAD}"]', ["--select", INPUT], {INPUT}),
        (f'select = ["{DEAD}"]', ["--extend-select", INPUT], BOTH),
        ("", ["--select", f"{DEAD}, {INPUT}"], BOTH),
        ("severity = []", [], BOTH),
    ],
)
def test_selection(project, configuration, flags, expected):
    project.write({"m.onnx": UNTIDY, "onnx-lint.toml": configuration})
    assert project.rules("m.onnx", *flags) == {"m.onnx": expected}


def test_the_narrower_severity_wins_and_flags_override_it(project):
    project.write({"m.onnx": UNTIDY, "onnx-lint.toml": f'[severity]\n{DEAD} = "error"\ntidiness = "warning"'})
    first = project.files("m.onnx")["m.onnx"]["findings"][0]
    assert (first["rule"], first["severity"]) == (DEAD, "error")
    assert project.run("m.onnx").returncode == 1
    assert project.run("m.onnx", "--severity", "tidiness=info").returncode == 0


def test_flags_override_the_file(project):
    configuration = 'fail-on = "warning"\nunsafe-fixes = true\noutput-format = "json"'
    project.write({"m.onnx": UNTIDY, "onnx-lint.toml": configuration})
    done = project.run("m.onnx")
    assert (done.returncode, done.stdout[0]) == (1, "{")
    done = project.run("m.onnx", "--fail-on=error", "--output-format=concise")
    assert (done.returncode, done.stdout[:6]) == (0, "m.onnx")
    assert project.rules("m.onnx", "--fix", "--no-unsafe-fixes") == {"m.onnx": {INPUT}}
    assert project.rules("m.onnx", "--fix") == {"m.onnx": set()}


def test_an_unfixable_rule_is_reported_and_left(project):
    project.write({"m.onnx": BROKEN, "onnx-lint.toml": 'unfixable = ["types"]'})
    [finding] = project.files("m.onnx", "--fix")["m.onnx"]["findings"]
    assert (finding["rule"], finding["fix"]) == ("invalid-operand-type", None)
    assert (project.folder / "m.onnx").read_bytes() == BROKEN.SerializeToString()


@pytest.mark.parametrize(
    ("configuration", "flags", "expected"),
    [
        ('target = "onnxruntime@1.16"', [], "unsupported-opset"),
        ('target = "onnxruntime@1.16"', ["--target=onnx"], None),
        ('input = ["positions=float"]', [], "fed-input-mismatch"),
        ('[input]\npositions = "float[1,2]"', [], "fed-input-mismatch"),
        ('input = ["positions=float"]', ["--input=positions=int64[1,2]"], None),
        ("dim = { bacth = 1 }", [], "unknown-axis"),
        ("dim = { batch = 1 }", [], None),
        ('range = { nothing = " -1 : 1.5 " }', [], "unknown-axis"),
    ],
)
def test_settings_reach_the_rules(project, configuration, flags, expected):
    model = parse("g (int64[batch, n] positions) => (int64[batch, n] y) { y = Abs(positions) }", 21, ir_version=10)
    project.write({"m.onnx": model, "onnx-lint.toml": configuration})
    found = project.rules("m.onnx", *flags)["m.onnx"]
    assert expected in found if expected else not found


@pytest.mark.parametrize(
    ("flags", "axes"),
    [
        ("--fix", ["batch", "n"]),
        ("--fix --dim=n=4", ["batch", 4]),
        ("--fix --dim=batch=2", [2, "n"]),
        ("--fix --passes=bind-dims --dim=n=4", ["batch", 4]),
    ],
)
def test_only_the_command_line_makes_an_axis_static(project, flags, axes):
    project.write({"m.onnx": BROKEN_BATCH, "onnx-lint.toml": "dim = { batch = 1 }"})
    result = project.files("m.onnx", *flags.split())["m.onnx"]
    assert (result["output"], result["findings"]) == ("m.onnx", [])
    shape = onnx.load(project.folder / "m.onnx").graph.input[0].type.tensor_type.shape
    assert [dim.dim_param or dim.dim_value for dim in shape.dim] == axes


@each([case for case in CASES if has_fix(case) and not case.options])
def test_a_configured_size_changes_no_fix(project, case):
    (folder := project.folder / "models").mkdir()
    path = case.write(folder)[1]
    inputs = onnx.load(path, load_external_data=False).graph.input
    axes = {dim.dim_param for value in inputs for dim in value.type.tensor_type.shape.dim} - {""}
    project.write({"onnx-lint.toml": f"dim = {[f'{axis}=1' for axis in sorted(axes)]}"})
    flags = [path, "--diff", "--unsafe-fixes"]
    assert report(*flags, isolated=False)["diff"] == report(*flags)["diff"]


@pytest.mark.parametrize("flags", ["", "--fix --unsafe-fixes", "--fix --diff", "--opset=18 -o out.onnx"])
def test_a_fault_at_a_configured_size_is_reported_with_no_fix(project, flags):
    model = parse("g (float[n] x) => (float[?, 2] y) <int64[2] to = {-1, 2}> { y = Reshape (x, to)  t = Neg (x) }")
    project.write({"m.onnx": model, "onnx-lint.toml": "dim = { n = 3 }"})
    fixes = {item["rule"]: item["fix"] for item in project.files("m.onnx", *flags.split())["m.onnx"]["findings"]}
    assert fixes.pop("reshape-count-mismatch") is None
    assert list(map(bool, fixes.values())) == ([] if "--unsafe-fixes" in flags else [True])


def test_custom_operators(project):
    model = parse("g (float[2] x) => (float[2] y) { y = com.example.Fused(x) }", imports=', "com.example" : 1')
    for entry, code in (("com.example", 0), ("com.example::Fused", 0), ("com.example::Other", 1)):
        project.write({"m.onnx": model, "onnx-lint.toml": f'custom-operator = ["{entry}"]'})
        assert project.run("m.onnx", "--target=onnxruntime", "--fail-on=warning").returncode == code


def test_overrides_apply_in_order_and_before_flags(project):
    configuration = f"""
        ignore = ["{DEAD}"]
        [[override]]
        files = ["old"]
        ignore = ["{INPUT}"]
        [[override]]
        files = "old/b.onnx"
        extend-select = ["{DEAD}"]
    """
    project.write({"a.onnx": UNTIDY, "old/a.onnx": UNTIDY, "old/b.onnx": UNTIDY, "onnx-lint.toml": configuration})
    assert project.rules(".") == {"a.onnx": {INPUT}, "old/a.onnx": set(), "old/b.onnx": {DEAD}}
    assert project.rules("b.onnx", f"--extend-select={INPUT}", cwd="old") == {"b.onnx": BOTH}


@pytest.mark.parametrize(
    ("pattern", "skipped"),
    [
        ("old", {"old/a.onnx", "x/old/b.onnx"}),
        ("old/", {"old/a.onnx", "x/old/b.onnx"}),
        ("/old", {"old/a.onnx"}),
        ("./old", {"old/a.onnx"}),
        ("a.onnx", {"a.onnx", "old/a.onnx"}),
        ("x/**/b.onnx", {"x/b.onnx", "x/old/b.onnx"}),
        ("**/old/*.onnx", {"old/a.onnx", "x/old/b.onnx"}),
        ("x\\old", {"x/old/b.onnx"}),
    ],
)
def test_excludes(project, pattern, skipped):
    models = {"a.onnx", "old/a.onnx", "x/b.onnx", "x/old/b.onnx"}
    project.write(dict.fromkeys(models, CLEAN) | {"onnx-lint.toml": f"exclude = ['{pattern}']"})
    assert models - set(project.files(".")) == skipped
    assert set(project.files(*models)) == models
    assert models - set(project.files(*models, "--force-exclude")) == skipped


def test_an_exclude_may_lie_outside_the_working_folder(project):
    project.write({"models/a.onnx": CLEAN, "models/old/b.onnx": CLEAN, "work/notes.txt": ""})
    for pattern in ("../models/old", project.folder / "models/old"):
        assert list(project.files("../models", "--exclude", pattern, cwd="work")) == ["../models/a.onnx"]


@pytest.mark.parametrize(
    ("table", "remaining"),
    [
        (f'rule = "{DEAD}"', {INPUT}),
        (f'rule = ["tidiness", "{INPUT}"]', set()),
        ('rule = "all"\nnode = "debug_*"', {INPUT}),
        ('rule = "all"\nvalue = "sp?re"', {DEAD}),
        ('rule = "all"\nnode = "debug_*"\nvalue = "spare"', BOTH),
        ('rule = "all"\nfiles = "other.onnx"', BOTH),
    ],
)
def test_suppressions(project, table, remaining):
    project.write({"m.onnx": UNTIDY, "onnx-lint.toml": f"[[suppress]]\n{table}"})
    assert project.rules("m.onnx")["m.onnx"] == remaining


def test_a_suppressed_finding_is_not_fixed(project):
    project.write({"m.onnx": BROKEN, "onnx-lint.toml": '[[suppress]]\nrule = "types"\nnode = "Min_0"'})
    assert project.run("m.onnx", "--fix").returncode == 0
    assert (project.folder / "m.onnx").read_bytes() == BROKEN.SerializeToString()


def test_an_unused_suppression_is_reported(project):
    configuration = f'[[suppress]]\nrule = "{DEAD}"\n\n[[suppress]]\nrule = "{INPUT}"\nvalue = "gone"'
    project.write({"a.onnx": CLEAN, "b.onnx": UNTIDY, "onnx-lint.toml": configuration})
    for path, severity in ((".", "warning"), ("b.onnx", "info")):
        [finding] = project.files(path)["onnx-lint.toml"]["findings"]
        assert (finding["rule"], finding["severity"]) == ("unused-suppression", severity)
        assert "line 4" in finding["message"]
    for ignored in (INPUT, "unused-suppression"):
        assert "onnx-lint.toml" not in project.files(".", "--ignore", ignored)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('\nselcet = ["types"]', 2, 'did you mean "select"'),
        ('fail_on = "error"', 1, 'did you mean "fail-on"'),
        ('ignore = [\n"types",\n"dead-nod"]', 3, 'did you mean "dead-node"'),
        ('[severity]\ndead-node = "warnign"', 2, 'did you mean "warning"'),
        ('severity = "error"', 1, "RULE=LEVEL"),
        ('target = "tflite"', 1, "tflite"),
        ('fail-on = ["error"]', 1, "not a list"),
        ('verify = "yes"', 1, "true or false"),
        ("fix = true", 1, "only on the command line"),
        ("[dim]\nbatch = -1", 2, "AXIS=N"),
        ('exclude = ["[a"]', 1, "no pattern"),
        ('[[override]]\nignore = ["types"]', 1, "needs files"),
        ('[[override]]\nfiles = "unmatched"\nignore = ["tpyes"]', 3, 'did you mean "types"'),
        ('[[suppress]]\nrule = "types"\nnodes = "a"', 3, 'did you mean "node"'),
        ('[[suppress]]\nnode = "a"', 1, "needs a rule"),
        ('[suppress]\nrule = "types"', 1, "[[suppress]]"),
        ("[tool.onnx_lint]", 1, "[tool.onnx-lint]"),
        ('\n\ntarget = "onnx', 3, "string"),
    ],
)
def test_a_fault_names_its_file_and_line_and_stops_the_run(project, text, line, message):
    project.write({"a.onnx": BROKEN, "sub/m.onnx": CLEAN, "sub/onnx-lint.toml": text})
    done = project.run(".", "--fix")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"sub/onnx-lint.toml:{line}: " in done.stderr
    assert message in done.stderr
    assert (project.folder / "a.onnx").read_bytes() == BROKEN.SerializeToString()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(project, encoding):
    project.write({"m.onnx": UNTIDY, "onnx-lint.toml": f'# für uns\r\nignore = ["{DEAD}"]\r\n'.encode(encoding)})
    assert project.rules("m.onnx") == {"m.onnx": {INPUT}}


def test_the_manuals_examples(project):
    own, pyproject = examples("configuration.md", "toml")
    decoder = parse("g (float[2] x, float[2] past_0, float[2] spare) => (float[2] y) { y = Relu(x) }")
    project.write({"onnx-lint.toml": own, "models/decoder.onnx": decoder, "third_party/m.onnx": BROKEN})
    [report] = project.files(".").values()
    assert [(entry["location"]["value"], entry["severity"]) for entry in report["findings"]] == [("spare", "error")]

    debugged = parse('g (float[2] x) => (float[2] y) { y = Relu(x) ["/debug/Neg"] a = Neg(x) }')
    project.write({"sub/pyproject.toml": pyproject, "sub/a.onnx": debugged, "sub/b.onnx": UNTIDY})
    assert [rules_in(file["findings"]) for file in project.files("sub").values()] == [[], [INPUT, DEAD]]
