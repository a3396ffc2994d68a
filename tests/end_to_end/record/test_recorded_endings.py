"""However a job ends and however long it runs, what it did is in the archive."""

import os
import random
import re
import shutil
import subprocess
import time

import pytest

from archive import Archive, assert_valid
from product import LIBRARY, MPIWHY, answer, mpiwhy
from recording import (MPICH, MPIS, OPEN_MPI, assert_agrees_with_ledger, calls_in, killed_afterwards, launch,
                       on_each_mpi, our_lines, progress, record, wait_until)

KILLS = int(os.environ.get("MPIWHY_TEST_KILLS", 6))


def unfinished_calls(archive):
    return {leave.id: (leave.function, awaited[1]) for leave in archive.of("LEAVE")
            if (awaited := re.search(r'unfinished" <\d+>; STRING; "([^"]*)"', leave.text))}


@on_each_mpi
@pytest.mark.parametrize("how, ending", [("kill", "killed"), ("terminate", "killed"), ("segfault", "killed"),
                                         ("abort", "aborted"), ("exit", "unfinalized")])
def test_every_completed_call_is_recovered(mpi, how, ending, tmp_path):
    assert launch(tmp_path, mpi.scenario(2, "end", how), status=None).returncode != 0
    assert not (tmp_path / "trace/traces.otf2").exists()
    mpiwhy("recover", tmp_path / "trace")
    archive = Archive(tmp_path / "trace")
    assert len(archive.messages()) == 200 and archive.properties(1)["ending"] == ending
    assert "up to date" in mpiwhy("recover", tmp_path / "trace").stdout
    assert sorted(os.listdir(tmp_path / "trace")) == ["traces", "traces.def", "traces.otf2"]


def kill_while_counting(mpi, folder, seed):
    """The moment falls in the run, in MPI_Finalize or in the conversion. Returns the completed sends."""
    chance = random.Random(seed)
    sends = 150_000
    moment = min(chance.randrange(1, 2 * sends), sends)
    with killed_afterwards(folder, mpi.scenario(2, "count", sends)):
        wait_until(lambda: min(progress(folder, rank) for rank in (0, 1)) >= moment)
        time.sleep(chance.uniform(0, 0.1) if moment == sends else 0)
    return progress(folder, 0) + progress(folder, 1)


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_at_a_random_moment_loses_no_completed_call(seed, tmp_path):
    completed = kill_while_counting(MPIS[seed % len(MPIS)], tmp_path, seed)
    mpiwhy("recover", tmp_path / "trace")
    assert_valid(tmp_path / "trace")
    # Each rank may also have been inside a send, or between it and counting it.
    assert 0 <= calls_in(answer("report", tmp_path / "trace"))["MPI_Send"] - completed <= 2


def test_recovery_itself_can_be_killed(tmp_path):
    with killed_afterwards(tmp_path, MPICH.scenario(2, "count", 10**9)):
        wait_until(lambda: progress(tmp_path, 0) > 400_000)
    with subprocess.Popen([MPIWHY, "recover", tmp_path / "trace"], stdout=subprocess.DEVNULL) as recovery:
        wait_until(lambda: any(tmp_path.glob("trace/**/0.evt")))
        recovery.kill()
    mpiwhy("recover", tmp_path / "trace")
    assert calls_in(answer("report", tmp_path / "trace"))["MPI_Send"] >= progress(tmp_path,
                                                                                  0) + progress(tmp_path, 1)


def test_a_hung_job_shows_who_waited_for_whom_and_is_not_recovered_while_it_runs(tmp_path):
    with killed_afterwards(tmp_path, OPEN_MPI.scenario(5, "hang", fold_polls=1)):
        wait_until(lambda: all(progress(tmp_path, rank) for rank in range(5)))
        assert "still running" in mpiwhy("recover", tmp_path / "trace", status=2).stderr
    text = mpiwhy("report", tmp_path / "trace").stdout
    assert all(function in text for function in ("MPI_Recv", "MPI_Ssend", "MPI_Barrier", "MPI_Waitall"))
    assert unfinished_calls(Archive(tmp_path / "trace")) == {
        0: ("MPI_Recv", "1"), 1: ("MPI_Ssend", "2"), 2: ("MPI_Barrier", ""), 3: ("MPI_Waitall", "0,1"),
        4: ("MPI_Test", "0")}
    report = answer("report", tmp_path / "trace")
    assert not report["complete"] and report["wall_s"] > 4


def test_a_damaged_journal_is_used_as_far_as_it_goes_and_kept(tmp_path):
    with killed_afterwards(tmp_path, MPICH.scenario(3, "count", 10**9)):
        wait_until(lambda: min(progress(tmp_path, rank) for rank in range(3)) > 40_000)
    journals = tmp_path / "trace/mpiwhy-journal"
    for journal in journals.glob("*.journal"):
        journal.chmod(0o644)
    os.truncate(journals / "1.0.journal", (journals / "1.0.journal").stat().st_size - 50_000)
    os.truncate(journals / "2.0.journal", 100)
    warnings = mpiwhy("recover", tmp_path / "trace").stderr
    assert "1.0.journal: damaged" in warnings
    assert "2.0.journal: the journal ends inside its header" in warnings
    assert_valid(tmp_path / "trace")
    assert (journals / "0.0.journal").exists()


def test_recover_refuses_a_folder_with_nothing_in_it(tmp_path):
    assert "neither journals nor an archive" in mpiwhy("recover", tmp_path, status=2).stderr
    assert "no such folder" in mpiwhy("recover", tmp_path / "absent", status=2).stderr


@on_each_mpi
def test_finalize_may_come_from_an_exit_handler(mpi, tmp_path):
    record(tmp_path, mpi.scenario(2, "finalize_at_exit"))
    assert assert_agrees_with_ledger(tmp_path)["complete"]


def test_after_a_late_finalize_the_output_is_written_before_the_rank_waits(tmp_path):
    shutil.copytree(LIBRARY.parent, tmp_path / "lib")
    # This converter gives up unless the output comes.
    (tmp_path / "lib/mpiwhy/mpiwhy-convert").write_text(
        "#!/bin/sh\n(timeout 20 sh -c 'until [ -s output ]; do sleep 0.01; done' && cp output seen\n"
        'rm -r "$1/mpiwhy-journal") &\n')
    launch(tmp_path, MPICH.scenario(1, "write_after_late_finalize", preload=tmp_path / "lib" / LIBRARY.name))
    assert (tmp_path / "seen").read_text() == "last words"


def test_a_rank_that_fails_after_finalize_keeps_its_status_and_the_archive(tmp_path):
    launch(tmp_path, OPEN_MPI.scenario(2, "fail_after_finalize"), status=3)
    assert_valid(tmp_path / "trace")


@on_each_mpi
def test_past_the_size_limit_the_totals_stay_exact(mpi, tmp_path):
    def totals(trace):
        functions = answer("report", tmp_path / trace)["functions"]
        return {name: (f["calls"], f["bytes_sent"], f["bytes_received"]) for name, f in functions.items()}

    launch(tmp_path, mpi.scenario(2, "ring", 20_000, output="whole"))
    [line] = our_lines(launch(tmp_path, mpi.scenario(2, "ring", 20_000, max_size="100K")))
    assert "--max-size" in line
    assert 50_000 < (tmp_path / "trace/traces/0.evt").stat().st_size <= 100 * 1024
    assert totals("trace") == totals("whole")
    report = answer("report", tmp_path / "trace")
    assert not report["complete"] and "max-size" in " ".join(report["warnings"])


@pytest.mark.parametrize("options", [{}, {"fold_polls": 1}, {"every_call": 1}], ids=str)
def test_polls_keep_their_count_and_are_waiting_folded_or_not(options, tmp_path):
    launch(tmp_path, OPEN_MPI.scenario(2, "poll", **options))
    assert_valid(tmp_path / "trace")
    report = assert_agrees_with_ledger(tmp_path)
    assert report["waits_s"]["late_sender"] > 0.2
    if "every_call" not in options:
        regions = sum(enter.function == "MPI_Test" for enter in Archive(tmp_path / "trace").of("ENTER"))
        assert regions < 4000  # after the first 1,000, only a gap of 100 microseconds ends a run


@on_each_mpi
def test_pcontrol_pauses_and_what_was_made_meanwhile_is_known(mpi, tmp_path):
    archive = record(tmp_path, mpi.scenario(2, "pause"))
    assert [switch["Mode"] for switch in archive.of("MEASUREMENT_ON_OFF", location=0)] == ["OFF", "ON"]
    assert_agrees_with_ledger(tmp_path)


def test_memory_does_not_grow_with_the_run(tmp_path):
    def peak_kibibytes(preload):
        done = launch(tmp_path,
                      ["/usr/bin/time", "-f", "%M", "env", f"LD_PRELOAD={preload}", "MPIWHY_QUIET=1",
                       MPICH.built("scenarios"), "count", 3_000_000])
        (tmp_path / "progress.0").unlink()
        return int(done.stderr)

    assert peak_kibibytes(LIBRARY) - peak_kibibytes("") < 16 * 1024
