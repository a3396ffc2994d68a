"""After any mistake the application still gives its result, and the user gets one line."""

import os
import re
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from archive import Archive, assert_valid
from lab.job import TWO_HOSTS
from product import BUILD, LIBRARY, MPIWHY, answer, mpiwhy
from recording import (MPICH, OPEN_MPI, assert_agrees_with_ledger, calls_in, launch, on_each_mpi, our_lines,
                       record)
from two_host_lab import SLURM, in_own_mounts, needs_lab

ON_TWO_HOSTS = [OPEN_MPI.launcher, "-H", "node1,node2", "-np", 2]


def only_line(done, ranks=2):
    assert done.stdout.count("has its result") == ranks
    # Open MPI 5's own warning, whose pieces several ranks write at once.
    rest = re.sub(r"\S*btl_tcp\S* |Unable to find reachable pairing [a-z ]*interfaces", "", done.stderr)
    [line] = filter(None, rest.splitlines())
    return line


def on_small_disk(size, command):
    """The folder `disk` is a file system of that size; what it holds at the end is copied to `copy`."""
    script = f'mkdir disk && mount -t tmpfs -o size={size} none disk && "$@" && cp -r disk copy'
    return in_own_mounts("sh", "-c", script, "-", *command)


@on_each_mpi
def test_with_only_some_ranks_preloaded_the_rest_is_a_partial_trace(mpi, tmp_path):
    program = [mpi.built("scenarios"), "ring"]
    command = [mpi.launcher, "-np", 1, *program, ":", *mpi.command(2, *program)[1:]]
    assert "rank 0 of 3 left no journal" in only_line(launch(tmp_path, command), ranks=3)
    assert Archive(tmp_path / "trace").properties(0) == {"ending": "missing"}
    report = answer("report", tmp_path / "trace")
    assert (report["complete"], report["ranks"], calls_in(report)["MPI_Send"]) == (False, 3, 80)


@on_each_mpi
def test_an_unwritable_folder_leaves_the_job_untraced(mpi, tmp_path):
    (tmp_path / "file").touch()
    line = only_line(launch(tmp_path, mpi.scenario(2, "ring", output="file/trace")))
    assert "running untraced" in line and "file/trace: Not a directory" in line


def test_a_disk_that_is_full_from_the_start_leaves_the_job_untraced(tmp_path):
    done = launch(tmp_path, on_small_disk("64k", MPICH.scenario(2, "ring", output="disk/trace")))
    assert "No space left" in only_line(done)


def test_a_tiny_disk_gets_a_short_timeline_and_exact_totals(tmp_path):
    done = launch(tmp_path, on_small_disk("2m", MPICH.scenario(2, "ring", 200_000, output="disk/trace")))
    assert "stops early" in only_line(done) and "not sampled" in only_line(done)
    assert_valid(tmp_path / "copy/trace")
    assert calls_in(answer("report", tmp_path / "copy/trace"))["MPI_Send"] == 2 * 200_040


@pytest.mark.parametrize("every_call", [0, 1])
def test_a_journal_that_cannot_be_written_harms_nothing(every_call, tmp_path):
    [line] = our_lines(launch(tmp_path, OPEN_MPI.scenario(2, "file_limit", every_call=every_call)))
    assert ("stops early" if every_call else "in windows") in line
    assert_valid(tmp_path / "trace")
    assert calls_in(answer("report", tmp_path / "trace"))["MPI_Send"] == 2 * 200_000


@on_each_mpi
def test_an_earlier_trace_is_never_overwritten(mpi, tmp_path):
    def contents():
        return {file: file.read_bytes() for file in (tmp_path / "trace").rglob("*") if file.is_file()}

    launch(tmp_path, mpi.scenario(2, "ring"))
    before = contents()
    assert f"goes to {tmp_path}/trace-2" in only_line(launch(tmp_path, mpi.scenario(2, "ring", 5)))
    assert contents() == before
    assert_agrees_with_ledger(tmp_path, "trace-2")


@on_each_mpi
def test_two_jobs_that_name_one_folder_each_get_a_whole_trace(mpi, tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda sends: launch(tmp_path, mpi.scenario(2, "ring", sends)), [1000, 2000]))
    assert {calls_in(answer("report", tmp_path / trace))["MPI_Send"]
            for trace in ("trace", "trace-2")} == {2080, 4080}


@pytest.mark.parametrize("launcher, library", [(OPEN_MPI, MPICH), (MPICH, OPEN_MPI)], ids=["mpirun", "hydra"])
def test_a_launcher_that_does_not_match_the_library_is_the_diagnosis(launcher, library, tmp_path):
    done = launch(tmp_path, launcher.command(2, library.built("scenarios"), "ring"))
    assert done.stdout.count("rank 0 of 1") == 2
    assert "2 separate one-rank jobs" in only_line(done)
    assert Archive(tmp_path / "trace").properties(0)["launched_ranks"] == "2"


def test_a_value_that_makes_no_sense_is_ignored_and_named(tmp_path):
    done = launch(tmp_path, MPICH.scenario(2, "ring", max_size="plenty", quiet="yes"))
    assert "MPIWHY_MAX_SIZE=plenty" in only_line(done)
    assert_agrees_with_ledger(tmp_path)


@on_each_mpi
def test_a_forked_child_records_nothing(mpi, tmp_path):
    record(tmp_path, mpi.scenario(2, "fork"))
    assert assert_agrees_with_ledger(tmp_path)["complete"]


@on_each_mpi
@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_another_profiler_works_beside_us(mpi, order, tmp_path):
    preload = ":".join([str(mpi.built("other_profiler.so")), str(LIBRARY)][::order])
    assert launch(tmp_path, mpi.scenario(2, "ring", preload=preload)).stdout.count("saw 1 barriers") == 2
    assert_agrees_with_ledger(tmp_path)


@needs_lab
def test_folders_of_hosts_that_share_none_can_be_copied_together(tmp_path):
    script = f'MPIWHY_OUTPUT=$(hostname) LD_PRELOAD={LIBRARY} exec "$@"'
    done = launch(tmp_path,
                  [TWO_HOSTS, *ON_TWO_HOSTS, "sh", "-c", script, "-", OPEN_MPI.built("scenarios"), "ring"])
    assert all("copy their folders" in line for line in our_lines(done)) and len(our_lines(done)) == 2
    shutil.copytree(tmp_path / "node2", tmp_path / "node1", dirs_exist_ok=True)
    mpiwhy("recover", tmp_path / "node1")
    assert assert_agrees_with_ledger(tmp_path, "node1")["complete"]
    assert sorted(os.listdir(tmp_path / "node1")) == ["traces", "traces.def", "traces.otf2"]


def record_on_two_hosts(folder, options, **variables):
    done = launch(folder,
                  [MPIWHY, "record", "-o", "trace", *options, "--", TWO_HOSTS, "--skew", 1000, *ON_TWO_HOSTS,
                           *(word for name in variables for word in ("-x", f"{name}={variables[name]}")),
                           OPEN_MPI.built("scenarios"), "steady"])
    assert ("clocks differ by 1000 s" in done.stderr) == ("WRONG_CLOCK_BENDS_AT" in variables)
    archive = Archive(folder / "trace")
    assert all(send.time < receive.time for send, receive in archive.messages())
    assert assert_agrees_with_ledger(folder)["wall_s"] < 100
    return archive


@needs_lab
def test_record_reaches_another_host_and_one_counter_needs_no_correction(tmp_path):
    archive = record_on_two_hosts(tmp_path, [])
    assert [host["Name"] for host in archive.defined("SYSTEM_TREE_NODE")[1:]] == ["node1", "node2"]
    assert archive.properties(1)["transport"] == "tcp_remote"
    if "cycle counter" in mpiwhy("doctor").stdout:
        assert not any("CLOCK_OFFSET" in line for line in archive.lines("-C"))


@needs_lab
def test_no_message_arrives_before_it_was_sent_though_clocks_differ_and_drift(tmp_path):
    archive = record_on_two_hosts(tmp_path, ["--clock", "monotonic"],
                                  LD_PRELOAD=BUILD / "tests/wrong_clock.so",
                                  WRONG_CLOCK_BENDS_AT=time.time() + 1)
    assert any("CLOCK_OFFSET" in line for line in archive.lines("-C"))


@needs_lab
def test_record_extends_a_list_of_variables_that_rules_out_dash_x(tmp_path):
    launch(tmp_path,
           [TWO_HOSTS, MPIWHY, "record", "-o", "trace", *ON_TWO_HOSTS, "--mca", "mca_base_env_list", "A=1",
            OPEN_MPI.built("scenarios"), "ring"])
    assert assert_agrees_with_ledger(tmp_path)["complete"]


@needs_lab
def test_each_step_of_a_slurm_job_gets_its_own_trace(tmp_path):
    steps = [f"srun --mpi={interface} {MPIWHY} record -o trace {mpi.built('scenarios')} ring"
             for mpi, interface in [(OPEN_MPI, "pmix"), (MPICH, "pmi2")]]
    launch(tmp_path,
           [TWO_HOSTS, sys.executable, SLURM, "sh", "-c", " && ".join(steps)])
    for trace in ("trace", "trace-2"):
        assert assert_agrees_with_ledger(tmp_path, trace)["complete"]
        assert Archive(tmp_path / trace).properties(1)["launcher"] == "srun"
