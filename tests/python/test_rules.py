"""Runs the text models in testdata/rules."""

import ast
import re

import onnx
import pytest
from rule_cases import CASES, FILES, cases_of
from support import assert_same_values, report, run, save

# These fire before there is a model, so tests of their own cover them.
TESTED_ELSEWHERE = {"not-a-model", "unused-suppression", "interface-changed", "newer-runtime-needed"}
TESTED_ELSEWHERE |= {"run-failure", "non-finite-output", "output-differs"}


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: f"{case.rule}: {case.name}")


def has_fix(case):
    return any(word in ("fix=safe", "fix=unsafe") for expectation in case.expectations for word in expectation.words)


@each(CASES)
def test_findings_and_expectations_match_both_ways(case, tmp_path):
    findings = report(*case.options, case.write(tmp_path)[0])["findings"]
    for expectation in case.expectations:
        assert any(word.startswith("fix=") for word in expectation.words), "state fix=safe, fix=unsafe or fix=none"
        match = next((finding for finding in findings if expectation.matches(finding)), None)
        assert match, f"{expectation} is not among {findings}"
        assert match["fix"] or match["why_no_fix"], "a finding with no fix must say why"
        findings.remove(match)
    assert not findings


@each([case for case in CASES if has_fix(case)])
def test_fix_settles_and_computes_the_right_values(case, tmp_path):
    source, binary = case.write(tmp_path)
    is_safe = not any("fix=unsafe" in expectation.words for expectation in case.expectations)
    options = [*case.options, "--fix", *([] if is_safe else ["--unsafe-fixes"])]
    fixed, again = tmp_path / "fixed/model.onnx", tmp_path / "again/model.onnx"
    result = report(*options, "-o", fixed, source)
    assert result["applied"]
    assert result["output"], result["failure"]
    assert not [finding for finding in result["findings"] if finding["severity"] == "error"]
    assert not report(*options, "-o", again, fixed)["applied"]
    assert again.read_bytes() == fixed.read_bytes()

    if not case.directives("checker refuses"):
        onnx.checker.check_model(fixed, full_check=True)
    reference = save(onnx.parser.parse_model(case.reference), tmp_path / "reference.onnx") if case.reference else binary
    sizes, fed = (next(map(ast.literal_eval, case.directives(key)), None) for key in ("sizes", "fed"))
    assert_same_values(fixed, reference, sizes, fed)


@pytest.mark.parametrize(
    "path", [path for path in FILES if any(map(has_fix, cases_of(path)))], ids=lambda path: path.stem
)
def test_fixes_match_their_snapshot(path, tmp_path, request):
    sections = []
    for index, case in enumerate(filter(has_fix, cases_of(path))):
        (folder := tmp_path / str(index)).mkdir()
        diff = report(*case.options, "--diff", "--unsafe-fixes", case.write(folder)[0])["diff"]
        sections += [f"# case: {case.name}", *(line for line in diff.splitlines()[2:] if line[0] in "+-")]
    snapshot = path.with_suffix(".fixed.diff")
    if request.config.getoption("--update-snapshots"):
        snapshot.write_text("\n".join(sections) + "\n")
    assert sections == snapshot.read_text().splitlines()


def catalogue():
    pages = re.findall(r"^## (\S+)$.*?Fix: (\w+)\.", run("--explain=all").stdout, re.MULTILINE | re.DOTALL)
    return [(rule, fixes) for rule, fixes in pages if rule not in TESTED_ELSEWHERE]


@pytest.mark.parametrize(("rule", "fixes"), catalogue())
def test_rule_has_a_firing_case_a_near_miss_and_its_declared_fixes(rule, fixes):
    own = [case for case in CASES if case.rule == rule]
    assert any(expectation.rule == rule for case in own for expectation in case.expectations)
    assert any(all(expectation.rule != rule for expectation in case.expectations) for case in own)
    fixable = {"fix=none" not in each.words for case in CASES for each in case.expectations if each.rule == rule}
    assert fixable == {"never": {False}, "sometimes": {False, True}, "always": {True}}[fixes]
