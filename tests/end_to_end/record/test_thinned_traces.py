"""A recording that outgrows its size goes on in windows."""

import shutil

import pytest

from archive import Archive, assert_other_tools_read, assert_valid
from product import LIBRARY, answer, mpiwhy
from recording import (MPICH, OPEN_MPI, calls_counted_in, calls_in, killed_afterwards, launch, on_each_mpi,
                       our_lines, progress, size_of, wait_until)

MIB = 1 << 20


def assert_whole_run_is_covered(report, folder):
    assert report["estimated"] and report["complete"] and report["messages"]["unmatched"] == 0
    assert calls_in(report) == calls_counted_in(folder)


@on_each_mpi
def test_a_fault_in_the_last_tenth_is_found_and_dated(mpi, tmp_path):
    steps, slow_steps, extra_us = 100_000, 400, 1000
    done = launch(tmp_path, mpi.scenario(2, "late_fault", f"{steps} 16 {extra_us} {slow_steps}",
                                         max_size="16M"))
    assert "windows" in our_lines(done)[0] and size_of(tmp_path / "trace") <= 2 * 16 * MIB
    report = answer("report", tmp_path / "trace")
    assert_whole_run_is_covered(report, tmp_path)
    assert any("thinned" in warning for warning in report["warnings"])
    [finding] = [one for one in report["findings"] if one["cause"] == "imbalance"]
    assert finding["ranks"] == [1]
    assert report["periods"][-1]["causes_s"]["imbalance"] == pytest.approx(
        slow_steps * extra_us / 2e6, rel=0.4)
    began = report["wall_s"] - report["causes_s"]["shutdown"] - float((tmp_path / "fault").read_text())
    assert finding["from_s"] == pytest.approx(began, abs=0.05 * report["wall_s"])


def test_it_keeps_what_it_had_and_other_tools_read_it(tmp_path):
    launch(tmp_path, OPEN_MPI.scenario(2, "ring", 100_000, max_size="2M"))
    assert_other_tools_read(tmp_path / "trace", tmp_path)
    assert_whole_run_is_covered(answer("report", tmp_path / "trace"), tmp_path)
    kinds = [event.kind for event in Archive(tmp_path / "trace").events if event.id == 0]
    # A call takes under 80 bytes, and thinning begins at 9/32 of the size.
    assert kinds[:kinds.index("MEASUREMENT_ON_OFF")].count("ENTER") > 2 * MIB * 9 / 32 / 80


@pytest.mark.parametrize("threads", [1, 4])
def test_ranks_that_fit_still_meet_one_that_is_thinned(threads, tmp_path):
    launch(tmp_path, OPEN_MPI.scenario(3, "one_chatty_rank", threads, max_size="8M"))
    assert_valid(tmp_path / "trace")
    assert [rank for rank in range(3) if "thinned" in Archive(tmp_path / "trace").properties(rank)] == [1]
    assert (tmp_path / "trace/traces/1.evt").stat().st_size < 8 * MIB
    assert_whole_run_is_covered(answer("report", tmp_path / "trace"), tmp_path)


@pytest.mark.parametrize("threads", [8, 100], ids=["with room", "too many"])
def test_calls_and_threads_may_change(threads, tmp_path):
    launch(tmp_path, OPEN_MPI.scenario(2, "changing_calls", threads, max_size="16M"))
    report = answer("report", tmp_path / "trace")
    assert calls_in(report) == calls_counted_in(tmp_path)
    assert report["complete"] or threads == 100
    # Rank 0's threads count their barriers apart, so none may be taken for a partner of rank 1's.
    assert report["waits_s"]["collective"] == 0 or threads == 100


def test_journals_are_recovered_alike_from_a_copy_without_empty_folders(tmp_path):
    shutil.copytree(LIBRARY.parent, tmp_path / "lib", ignore=shutil.ignore_patterns("mpiwhy-convert"))
    launch(tmp_path, OPEN_MPI.scenario(3, "one_chatty_rank", 1, max_size="8M",
                                       preload=tmp_path / "lib" / LIBRARY.name))
    [news] = (tmp_path / "trace/mpiwhy-journal").glob("*/thinned")
    news.rmdir()
    assert_whole_run_is_covered(answer("report", tmp_path / "trace"), tmp_path)


def test_a_thinned_job_is_explained_while_it_runs(tmp_path):
    with killed_afterwards(tmp_path, MPICH.scenario(1, "count", 10**12, max_size="4M")):
        wait_until(lambda: progress(tmp_path, 0) > 1_000_000)
        live = answer("report", "--live", tmp_path / "trace")
    assert live["state"] == "running" and live["estimated"] and calls_in(live)["MPI_Send"] >= 1_000_000


@pytest.mark.parametrize("options", [[], ["MPIWHY_LONG=1"]], ids=str)
def test_the_default_size_is_a_share_of_the_jobs(options, tmp_path):
    """Simulated: one task of a farm of 4,096, which share 16 GiB."""
    launch(tmp_path, ["env", "OMPI_COMM_WORLD_SIZE=4096", "OMPI_COMM_WORLD_RANK=0", f"LD_PRELOAD={LIBRARY}",
                      "MPIWHY_OUTPUT=trace", *options, MPICH.built("scenarios"), "ring", 500_000])
    assert size_of(tmp_path / "trace") < 4 * MIB
    assert_whole_run_is_covered(answer("report", tmp_path / "trace"), tmp_path)


def test_with_every_call_the_timeline_ends_instead(tmp_path):
    done = launch(tmp_path, OPEN_MPI.scenario(2, "ring", 100_000, max_size="2M", every_call=1))
    assert "--max-size was reached" in our_lines(done)[0]
    report = answer("report", tmp_path / "trace")
    assert not report["estimated"] and not report["complete"]
    assert calls_in(report) == calls_counted_in(tmp_path)
    assert "exclude each other" in mpiwhy("record", "--every-call", "--long", "true", status=2).stderr
