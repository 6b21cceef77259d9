"""The witnesses of ONNX Runtime's restrictions and leniencies, against the installed release and our verdicts."""

import json
import re

import onnxruntime
import pytest
import witnesses
from support import ROOT, run

FOLDER = ROOT / "targets/onnxruntime"
ROWS = [line.split("\t") for line in (FOLDER / "data/onnxruntime_witnesses.tsv").read_text().splitlines()[1:]]
INSTALLED = int(onnxruntime.__version__.split(".")[1])
# The first runs and is too small, and the second depends on the machine.
ONLY_WARNINGS = {"dilated-same-pooling", "idle-locale"}


def outcomes(minor):
    return {tuple(row[:3]): row[3] for row in ROWS if int(row[4]) <= minor <= int(row[5])}


def test_the_table_is_true_of_the_installed_release_where_every_twin_runs():
    rows = witnesses.rows()
    assert len(rows) == len(witnesses.read())
    assert {tuple(row.split("\t")) for row in rows} == {(*key, outcome) for key, outcome in outcomes(INSTALLED).items()}


def test_every_restriction_has_a_witness():
    named = {
        name
        for path in FOLDER.glob("*restrictions.cpp")
        for name in re.findall(r'\{"([a-z]+[0-9]*-[a-z0-9-]+)",', path.read_text())
    }
    assert len(named) > 50
    assert named <= {row[2] for row in ROWS if row[3] != witnesses.RUNS}


@pytest.mark.parametrize("minor", range(16, INSTALLED + 1))
def test_a_witness_has_an_error_just_where_it_fails_and_its_twin_nowhere(minor, tmp_path):
    known, refused = outcomes(minor), {}
    for witness in witnesses.read():
        outcome = known.get((witness.domain, witness.operator, witness.name))
        if outcome and witness.name not in ONLY_WARNINGS and outcome != witnesses.FAILS_OPTIMISED:
            refused[witness.write(tmp_path).name] = outcome != witnesses.RUNS
            refused[witness.write(tmp_path, twin=True).name] = False
    files = json.loads(run("--output-format=json", f"--target=onnxruntime@1.{minor}", tmp_path).stdout)["files"]
    assert {file["path"].rpartition("/")[2]: not file["passed"] for file in files} == refused
