"""The scoreboard's cases, once each and without control runs. The planted effects are far above the noise,
so the cause and the reason are asserted; how exact the seconds are is the scoreboard's question."""

import os
import sys
from fnmatch import fnmatch

import pytest

from lab.cases import CASES, HEALTHY
from lab.product import EXAMPLES, Unavailable
from lab.scoreboard import HEALTHY_LIMIT, function_in, label, observe
from product import run

# One for each reason, two mixes, and a real application.
QUICK = ["slow-init", "late-rank", "before-init", "slow-finalize", "shared-core", "oversubscribed", "threads",
         "quota", "other-process", "file-io", "sleep", "mpi-io", "delayed-link", "slow-link",
         "small-messages", "volume", "tcp-within-host", "one-piece-pipeline", "uneven-work", "slow-host",
         "replicated-work", "link-and-imbalance", "sleep-and-imbalance", "lammps-slow-link",
         "small-requests", "page-faults.perf-user", "page-faults-on-one.timer", "small-files.timer",
         "child.perf-user", "idle-cores.timer", "serial-section.perf-user", "slow-launcher.timer",
         "lammps-dumps.timer"]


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
    assert fnmatch(function_in(findings), CASES[name].names or "*")


@pytest.mark.parametrize("case", HEALTHY, ids=lambda case: case.name)
def test_a_healthy_run_has_no_large_finding(case, tmp_path):
    healthy = observed(case, tmp_path)
    # Other work on the machine is no false alarm, nor is the time that the lab takes to start a second host.
    alarms = [finding for finding in healthy.findings
              if label(finding) not in ("cpu_contention/other_process", "startup/launcher")
              and finding["seconds"] > HEALTHY_LIMIT * healthy.seconds]
    assert alarms == []


def test_the_scoreboard_prints_its_table_and_keeps_its_traces(tmp_path):
    done = run(sys.executable, "-m", "lab.scoreboard", "slow-h*", "--repeats=1", f"--keep={tmp_path}",
               env=os.environ | {"PYTHONPATH": str(EXAMPLES)})
    assert "| imbalance/slow_host | the same |" in done.stdout
    assert "1 of 1 cases are right" in done.stdout
    assert sorted(os.listdir(tmp_path / "slow-host")) == ["control-1", "planted-1"]
