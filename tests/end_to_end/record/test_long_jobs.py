"""`record --long`, and a look at a job while it runs."""

import os

import pytest

from archive import assert_valid
from lab.long_recordings import JOBS, SMALLEST_KEEP
from lab.product import PROGRAMS
from product import INPUTS, answer, mpiwhy, needs_inputs
from recording import (MPIS, calls_counted_in, calls_in, in_background, killed_afterwards, launch,
                       on_each_mpi, progress, size_of, wait_until)

KEEP = 2 << 20
# LONG_JOB_STEPS=1000000 makes the job of 500 million calls. The quick job has more steps in a window, or one
# hiccup of the machine could outweigh its fault.
if "LONG_JOB_STEPS" in os.environ:
    STEPS, CHEAP_CALLS, EXTRA_US, JOBS_KEEP = int(os.environ["LONG_JOB_STEPS"]), 246, 300, KEEP
else:
    STEPS, CHEAP_CALLS, EXTRA_US, JOBS_KEEP = 45_000, 16, 160, 4 * KEEP


def contents_of(folder):
    return sorted(str(file) for file in folder.rglob("*"))


@on_each_mpi
def test_a_long_job_fits_with_exact_counts_and_its_late_fault_is_dated(mpi, tmp_path):
    launch(tmp_path, mpi.scenario(2, "late_fault", f"{STEPS} {CHEAP_CALLS} {EXTRA_US} {STEPS // 3}",
                                  keep=JOBS_KEEP),
           timeout=120 + STEPS / 1000)
    assert size_of(tmp_path / "trace") <= 2 * JOBS_KEEP
    assert_valid(tmp_path / "trace")
    report = answer("report", tmp_path / "trace")
    assert report["estimated"] and report["complete"] and report["state"] == "finished"
    assert calls_in(report) == calls_counted_in(tmp_path)
    assert report["functions"]["MPI_Irecv"]["bytes_received"] == 2 * 4 * STEPS
    assert report["messages"]["unmatched"] == 0
    [finding] = [one for one in report["findings"] if one["cause"] == "imbalance"]
    assert finding["ranks"] == [1] and finding["reason"] == "work"
    assert "compute" not in [one["cause"] for one in report["findings"]]
    assert finding["seconds"] == pytest.approx(STEPS / 3 * EXTRA_US / 2e6, rel=0.3)
    began = report["wall_s"] - report["causes_s"]["shutdown"] - float((tmp_path / "fault").read_text())
    assert finding["from_s"] == pytest.approx(began, abs=0.1 * report["wall_s"])
    assert "an estimate" in mpiwhy("report", tmp_path / "trace").stdout
    assert answer("predict", tmp_path / "trace")["wall_s"] == pytest.approx(report["wall_s"], rel=0.01)


@on_each_mpi
@pytest.mark.parametrize("scenario", ["messages", "collectives"])
def test_a_short_job_is_whole_in_a_long_recording(mpi, scenario, tmp_path):
    reports = []
    for name, options in {"plain": {}, "long": {"long": 1}}.items():
        launch(tmp_path, mpi.scenario(3, scenario, output=name, **options))
        reports.append(answer("report", tmp_path / name))
    plain, long = reports
    assert_valid(tmp_path / "long")
    assert not long["estimated"] and calls_in(long) == calls_counted_in(tmp_path)
    assert long["messages"] == plain["messages"]
    for name, function in plain["functions"].items():
        assert [long["functions"][name][key] for key in ("bytes_sent", "bytes_received")] == [
            function["bytes_sent"], function["bytes_received"]], name


def test_an_estimate_agrees_with_the_full_trace(tmp_path):
    shares = []
    for name, options in {"plain": {}, "long": {"keep": KEEP}}.items():
        launch(tmp_path, MPIS[0].command(2, PROGRAMS / "halo", "--steps=30000", "--work=2", "--skew=0.8",
                                         output=name, **options))
        report = answer("report", tmp_path / name)
        assert report["estimated"] == (name == "long")
        computing = report["causes_s"]["compute"] - (report["recorder_loss_s"] or 0)
        shares.append(report["causes_s"]["imbalance"] / computing)
    assert shares == pytest.approx([0.8, 0.8], abs=0.15)


def test_waits_for_a_cpu_that_are_too_brief_for_a_sample_are_seen_in_windows(tmp_path):
    JOBS["oversubscribed"].but(launcher_options=SMALLEST_KEEP).record(tmp_path / "trace")
    report = answer("report", tmp_path / "trace")
    assert report["estimated"] and report["findings"][0]["reason"] == "oversubscribed"


@needs_inputs
def test_atoms_that_drift_call_for_load_balancing(tmp_path):
    launch(tmp_path, MPIS[0].command(2, "lmp", "-log", "none", "-in", INPUTS / "problems" / "drift.lammps"))
    finding = next(one for one in answer("report", tmp_path / "trace")["findings"]
                   if one["cause"] in ("serialization", "imbalance"))
    assert finding["reason"] == "moving_imbalance" and "load balancing" in finding["advice"]
    assert "pipeline" not in [part["reason"] for part in finding["parts"]]


@pytest.mark.parametrize("size", ["keep", "max_size"])
@pytest.mark.parametrize("journal", ["mapped", "copied"])
def test_a_kill_loses_no_totals(journal, size, tmp_path):
    with killed_afterwards(tmp_path, MPIS[0].scenario(2, "count", 10**12, journal=journal, **{size: KEEP})):
        wait_until(lambda: progress(tmp_path, 0) > 3_000_000)
        assert size_of(tmp_path / "trace") <= 2 * KEEP
    report = answer("report", tmp_path / "trace")
    missing = progress(tmp_path, 0) + progress(tmp_path, 1) - calls_in(report)["MPI_Send"]
    # A copied journal lacks the calls since its last flush.
    assert -2 <= missing <= (0 if journal == "mapped" else 2 * 8192)
    assert report["state"] == "killed" and report["estimated"] and report["hang"] is None


@on_each_mpi
@pytest.mark.parametrize("options", [{}, {"long": 1}, {"journal": "copied"}], ids=str)
def test_a_running_job_is_explained_and_left_alone(mpi, options, tmp_path):
    with in_background(tmp_path, mpi.scenario(2, "until_told", **options)):
        before = contents_of(tmp_path / "trace")
        live = answer("report", "--live", tmp_path / "trace")
        assert contents_of(tmp_path / "trace") == before
    assert live["state"] == "running" and live["hang"] is None and "advances" in live["verdict"]
    assert live["causes_s"]["imbalance"] > 0.1 * live["causes_s"]["compute"]
    final = answer("report", "--live", tmp_path / "trace")
    assert final["state"] == "finished" and calls_in(final) == calls_counted_in(tmp_path)
