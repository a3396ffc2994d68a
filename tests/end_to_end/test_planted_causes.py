"""The scoreboard's cases, once each and without control runs. The planted effects are far above the noise,
so the cause and the reason are asserted; how exact the seconds are is the scoreboard's question."""

import os
import sys

import pytest

from lab.cases import CASES, HEALTHY
from lab.product import EXAMPLES, Unavailable
from lab.scoreboard import HEALTHY_LIMIT, label, observe
from product import run

# One for each reason, two mixes, and a real application.
QUICK = ["slow-init", "late-rank", "before-init", "slow-finalize", "shared-core", "oversubscribed", "threads",
         "quota", "other-process", "file-io", "sleep", "mpi-io", "delayed-link", "slow-link",
         "small-messages", "volume", "tcp-within-host", "one-piece-pipeline", "uneven-work", "slow-host",
         "replicated-work", "link-and-imbalance", "sleep-and-imbalance", "lammps-slow-link"]


def observed(case, folder):
    try:
        return observe(case, case.runs[0], folder / "trace")
    except Unavailable as reason:
        pytest.skip(str(reason))


@pytest.mark.parametrize("name", QUICK)
def test_the_planted_causes_are_the_first_findings(name, tmp_path):
    planted = CASES[name].planted
    findings = observed(CASES[name], tmp_path).findings
    assert sorted(map(label, findings[:len(planted)])) == sorted(planted), findings


@pytest.mark.parametrize("case", HEALTHY, ids=lambda case: case.name)
def test_a_healthy_run_has_no_large_finding(case, tmp_path):
    healthy = observed(case, tmp_path)
    # Other work on the machine is no false alarm.
    alarms = [finding for finding in healthy.findings if label(finding) != "cpu_contention/other_process"
              and finding["seconds"] > HEALTHY_LIMIT * healthy.seconds]
    assert alarms == []


def test_the_scoreboard_prints_its_table_and_keeps_its_traces(tmp_path):
    done = run(sys.executable, "-m", "lab.scoreboard", "slow-h*", "--repeats=1", f"--keep={tmp_path}",
               env=os.environ | {"PYTHONPATH": str(EXAMPLES)})
    assert "| imbalance/slow_host | the same |" in done.stdout
    assert "1 of 1 cases are right" in done.stdout
    assert sorted(os.listdir(tmp_path / "slow-host")) == ["control-1", "planted-1"]
