"""The scoreboard's cases, once each and without control runs. A busy machine adds findings of its own, so
which one comes first, and how exact its seconds are, is the scoreboard's question."""

import os
import sys
from fnmatch import fnmatch

import pytest

from lab.cases import CASES, HEALTHY
from lab.product import EXAMPLES
from lab.scoreboard import function_in, label, observe
from product import run
from two_host_lab import skipped_if_unavailable

# One for each reason, two mixes, and a real application.
QUICK = ["slow-init", "late-rank", "before-init", "slow-finalize", "shared-core", "oversubscribed", "threads",
         "quota", "other-process", "file-io", "sleep", "mpi-io", "delayed-link", "slow-link",
         "small-messages", "volume", "tcp-within-host", "one-piece-pipeline", "uneven-work", "slow-host",
         "replicated-work", "link-and-imbalance", "sleep-and-imbalance", "lammps-slow-link",
         "small-requests", "page-faults.perf-user", "page-faults-on-one.timer", "small-files.timer",
         "child.perf-user", "idle-cores.timer", "serial-section.perf-user", "slow-launcher.timer",
         "lammps-dumps.timer"]


def observed(case, folder):
    with skipped_if_unavailable():
        return observe(case, case.runs[0], folder / "trace")


@pytest.mark.parametrize("name", QUICK)
def test_the_planted_causes_are_found(name, tmp_path):
    case = CASES[name]
    findings = observed(case, tmp_path).findings
    for planted in case.planted:
        [found] = [finding for finding in findings if finding["cause"] == planted.split("/")[0]]
        assert planted in [label(found | part) for part in found["parts"]], found
        assert fnmatch(function_in([found]), case.names or "*")


@pytest.mark.parametrize("case", HEALTHY, ids=lambda case: case.name)
def test_a_healthy_run_has_no_fault_that_a_busy_machine_does_not_explain(case, tmp_path):
    by_the_machine = ("startup", "shutdown", "imbalance", "serialization", "cpu_contention/other_process")
    findings = observed(case, tmp_path).findings
    assert [finding for finding in findings if not label(finding).startswith(by_the_machine)] == []


def test_the_scoreboard_prints_its_table_and_keeps_its_traces(tmp_path):
    done = run(sys.executable, "-m", "lab.scoreboard", "slow-h*", "--repeats=1", f"--keep={tmp_path}",
               env=os.environ | {"PYTHONPATH": str(EXAMPLES)})
    assert "| imbalance/slow_host | 1 of 1 | 1 of 1 |" in done.stdout
    assert "Different faults: 1." in done.stdout
    assert sorted(os.listdir(tmp_path / "slow-host")) == ["control-1", "planted-1"]
