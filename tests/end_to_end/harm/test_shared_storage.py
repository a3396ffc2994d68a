"""No trace is lost, and no job harmed, whatever happens to the trace folder or to the storage under it."""

import os
import shutil
import time
from contextlib import ExitStack

import pytest

from archive import assert_valid
from product import MPIWHY, answer, mpiwhy, run
from recording import (MPICH, OPEN_MPI, assert_agrees_with_ledger, calls_in, in_background, killed_afterwards,
                       launch, our_lines, progress, wait_until)
from shared_storage import NoFuse, mounted
from two_host_lab import in_own_mounts

ARCHIVE = ["traces", "traces.def", "traces.otf2"]


@pytest.fixture
def mount(tmp_path):
    """Each call gives another host's view of tmp_path/disk."""
    with ExitStack() as mounts:
        def mount_as(name, delay_s=0.0):
            try:
                return mounts.enter_context(mounted(tmp_path / "disk", tmp_path / name, delay_s))
            except NoFuse as reason:
                pytest.skip(str(reason))

        yield mount_as


def from_another_host(*words):
    """With other process ids."""
    return run(*in_own_mounts("unshare", "--pid", "--fork", "--mount-proc", MPIWHY, *words), status=None)


def kill_a_job(folder, mpi=MPICH, **variables):
    with killed_afterwards(folder, mpi.scenario(2, "count", 10**9, **variables)):
        wait_until(lambda: min(progress(folder, rank) for rank in (0, 1)) > 20_000)
    return progress(folder, 0) + progress(folder, 1)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_running_job_is_known_by_its_process_where_its_lock_is_not_seen(mount, tmp_path):
    with in_background(tmp_path, MPICH.scenario(2, "held", tmp_path, output=mount("node").folder / "trace")):
        assert "still running" in mpiwhy("report", tmp_path / "disk/trace", status=2).stderr
    assert assert_agrees_with_ledger(tmp_path, "disk/trace")["complete"]


def test_a_running_job_is_known_by_its_journal_where_its_process_is_not_seen_either(mount, tmp_path):
    output = mount("node").folder / "trace"
    with in_background(tmp_path, MPICH.scenario(2, "held", tmp_path, output=output, journal="copied")):
        assert "still running" in from_another_host("report", tmp_path / "disk/trace").stderr
    assert assert_agrees_with_ledger(tmp_path, "disk/trace")["complete"]


def test_a_running_job_that_shows_no_life_at_all_loses_nothing_to_a_report(mount, tmp_path):
    node = mount("node")
    with in_background(tmp_path, MPICH.scenario(2, "held", tmp_path, output=node.folder / "trace")):
        with node.stalled():
            done = from_another_host("report", tmp_path / "disk/trace")
        assert "cannot see whether ranks 0-1 ended" in done.stderr
    assert assert_agrees_with_ledger(tmp_path, "disk/trace")["complete"]
    assert sorted(os.listdir(tmp_path / "disk/trace")) == ARCHIVE


def test_a_job_that_was_killed_on_another_host_is_recovered_and_its_journals_kept(tmp_path):
    completed = kill_a_job(tmp_path)
    assert "you may remove" in from_another_host("recover", tmp_path / "trace").stdout
    assert (tmp_path / "trace/mpiwhy-journal/1.0.journal").exists()
    assert calls_in(answer("report", tmp_path / "trace"))["MPI_Send"] >= completed


def test_a_job_whose_folder_was_removed_leaves_the_next_jobs_alone(tmp_path):
    def job(name):
        return in_background(tmp_path / name, MPICH.scenario(2, "held", ".", output=tmp_path / "trace"))

    with job("first") as first:
        shutil.rmtree(tmp_path / "trace")
        with job("second"):
            (tmp_path / "first/go").touch()
            [line] = our_lines(first.result())
    assert "was removed or moved" in line
    assert assert_agrees_with_ledger(tmp_path / "second", "../trace")["complete"]


def test_a_requeued_slurm_job_gets_a_trace_of_its_own(tmp_path):
    """Simulated: Hydra starts the ranks, which then see Slurm's variables in place of Hydra's."""
    def step(*words, **variables):
        script = ("unset MPI_LOCALNRANKS; export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 "
                  'SLURM_PROCID=$PMI_RANK; exec "$@"')
        return launch(tmp_path, MPICH.command(2, "sh", "-c", script, "-", MPICH.built("scenarios"), *words),
                      status=None, **variables)

    step("end", "kill")
    step("ring", SLURM_RESTART_COUNT="1")
    assert assert_agrees_with_ledger(tmp_path, "trace-2")["complete"]
    assert answer("report", tmp_path / "trace")["messages"]["count"] == 200


def test_two_hosts_with_slow_storage_need_few_operations_and_ask_for_no_missing_name_twice(mount, tmp_path):
    hosts = [mount("node0", 0.001), mount("node1", 0.001)]
    script = f'MPIWHY_OUTPUT={tmp_path}/node$((PMI_RANK % 2))/trace exec "$@"'
    (tmp_path / "disk/trace").mkdir()
    done = launch(tmp_path,
                  MPICH.command(4, "sh", "-c", script, "-", MPICH.built("scenarios"), "ring", 40_000))
    assert "The trace is ready" in done.stderr
    assert assert_agrees_with_ledger(tmp_path, "disk/trace")["complete"]
    assert sorted(os.listdir(tmp_path / "disk/trace")) == ARCHIVE
    operations = hosts[0].operations() + hosts[1].operations()
    assert ("getattr", "1.summary", False) not in hosts[0].operations()
    assert operations["getattr", "2.0.journal", True] < 10  # it is flushed more often than that
    assert operations.total() < 4 * 250


@pytest.mark.parametrize("journal", ["mapped", "copied"])
def test_a_stall_of_our_storage_is_told_as_ours(journal, mount, tmp_path):
    node = mount("node")
    with in_background(tmp_path, OPEN_MPI.scenario(2, "work", output=node.folder / "trace", journal=journal)):
        with node.stalled():
            time.sleep(3)
    report = assert_agrees_with_ledger(tmp_path, "disk/trace")
    assert report["recorder_storage_s"] > 2
    assert sum(report["causes_s"][cause]
               for cause in ("blocked", "imbalance", "serialization", "local_communication")) < 1
    assert any("waited for the trace folder's storage" in warning for warning in report["warnings"])


def test_storage_that_never_answers_does_not_stop_the_program(mount, tmp_path):
    node = mount("node")
    with in_background(tmp_path, MPICH.scenario(2, "work", output=node.folder / "trace")):
        with node.stalled():
            wait_until(lambda: len(list(tmp_path.glob("ledger.*"))) == 2)
    mpiwhy("recover", tmp_path / "disk/trace")
    assert_valid(tmp_path / "disk/trace")


def test_a_copied_journal_whose_blocks_are_taken_away_is_no_sigbus(tmp_path):
    with in_background(tmp_path, MPICH.scenario(2, "held", ".", journal="copied")) as job:
        for journal in tmp_path.glob("trace/*/*.journal"):
            os.truncate(journal, 0)
    assert job.result().stdout.count("has its result") == 2


def test_journals_are_copied_on_a_file_system_that_is_not_known_to_be_safe(tmp_path):
    script = 'mkdir disk && mount -t ramfs none disk && "$@"'
    with in_background(tmp_path, in_own_mounts("sh", "-c", script, "-",
                                               *MPICH.scenario(1, "held", ".", output="disk/trace"))):
        assert run("sh", "-c", f"grep -s {tmp_path}/disk /proc/[0-9]*/maps", status=None).stdout == ""


@pytest.mark.parametrize("how", ["abort", "exit", "kill"])
def test_a_copied_journal_has_the_calls_up_to_a_moment_before_the_end(how, tmp_path):
    launch(tmp_path, MPICH.scenario(2, "end", how, journal="copied"), status=None)
    assert answer("report", tmp_path / "trace")["messages"]["count"] == 200


def test_read_only_journals_are_reported_and_left_as_they_are(tmp_path):
    def read_only(*words, status=0):
        script = 'mount --bind -o ro trace trace && TMPDIR=$PWD/temporary "$@"'
        return run(*in_own_mounts("sh", "-c", script, "-", MPIWHY, *words), cwd=tmp_path, status=status)

    completed = kill_a_job(tmp_path)
    before = contents(tmp_path / "trace")
    (tmp_path / "temporary").mkdir()
    assert "MPI_Send" in read_only("report", "--all", "trace").stdout
    assert "-o OTHER" in read_only("recover", "trace", status=2).stderr
    read_only("recover", "trace", "-o", "other")
    assert calls_in(answer("report", tmp_path / "other"))["MPI_Send"] >= completed
    assert contents(tmp_path / "trace") == before and os.listdir(tmp_path / "temporary") == []
    assert "there already" in mpiwhy("recover", "trace", "-o", "other", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("stranger", ["rank", "thread", "archive"])
def test_files_of_two_jobs_in_one_folder_are_refused_and_kept(stranger, tmp_path):
    for name in ("ours", "other"):
        launch(tmp_path, MPICH.scenario(2, "end", "kill", output=name), status=None)
    if stranger == "archive":
        mpiwhy("recover", tmp_path / "other")
        shutil.copytree(tmp_path / "other", tmp_path / "ours", dirs_exist_ok=True)
    else:
        name = "1.0.journal" if stranger == "rank" else "1.1.journal"
        os.replace(tmp_path / "other/mpiwhy-journal/1.0.journal", tmp_path / "ours/mpiwhy-journal" / name)
    before = contents(tmp_path / "ours")
    assert "from another job" in mpiwhy("report", tmp_path / "ours", status=2).stderr
    assert contents(tmp_path / "ours").items() >= before.items()
