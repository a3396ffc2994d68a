"""The disk is the job's. And no trace is lost, or missing in silence."""

import os
import re
import signal
import threading
from contextlib import contextmanager, suppress

import pytest

from archive import assert_valid
from harm import build, calls_of, unharmed
from product import BUILD, LIBRARY, MPIWHY, answer, mpiwhy, run
from recording import MPICH, OPEN_MPI, in_background, launch, our_lines
from shared_storage import NoFuse, mounted
from two_host_lab import in_own_mounts

MIB = 1 << 20


def on_disk_of(options, command):
    """Runs in the folder `disk`. What that holds at the end is copied to `copy`."""
    script = f'mkdir disk && mount -t tmpfs -o {options} none disk && cd disk && "$@" && cp -r . ../copy'
    return in_own_mounts("sh", "-c", script, "-", *command)


def bytes_in(folder):
    total = 0
    for path, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.stat(f"{path}/{name}").st_blocks * 512
    return total


@contextmanager
def sizes_of(folder):
    sizes, done = [], threading.Event()

    def watch():
        while not done.wait(0.002):
            sizes.append(bytes_in(folder))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield sizes
    finally:
        done.set()
        watcher.join()


@pytest.mark.parametrize("calls, when, options", [(3_000_000, "before", {}), (800_000, "after", {}),
                                                  (800_000, "after", {"long": 1})], ids=str)
def test_the_results_find_room(calls, when, options, tmp_path):
    program = build(tmp_path, "full_disk", mpi=OPEN_MPI)
    command = on_disk_of("size=32m", OPEN_MPI.command(2, program, calls, when, **options))
    [line] = our_lines(unharmed(tmp_path, command, ranks=2))
    assert "The trace is ready" in line and ("share of the disk" in line or options)
    assert (tmp_path / "copy/results.bin").stat().st_size == 2 * MIB
    assert calls_of(tmp_path / "copy/trace")["MPI_Allreduce"] == 2 * calls
    assert bytes_in(tmp_path / "copy/trace") < 32 * MIB / 4


def test_no_archive_is_built_in_the_last_of_the_room(tmp_path):
    """The job fills the disk only after its calls."""
    (tmp_path / "app.c").write_text("""
        #include <mpi.h>
        #include <stdlib.h>
        int main() {
          MPI_Init(0, 0);
          for (int i = 0; i < 50000; i++) MPI_Barrier(MPI_COMM_SELF);
          return system("fallocate -l 27M first") || MPI_Finalize() ||
                 system("sleep 1; fallocate -l 2M second");
        }""")
    run("mpicc.mpich", "app.c", "-o", "app", cwd=tmp_path)
    [line] = our_lines(launch(tmp_path, on_disk_of("size=32m", MPICH.command(1, tmp_path / "app"))))
    assert "most of the free space" in line and "mpiwhy recover" in line
    assert calls_of(tmp_path / "copy/trace")["MPI_Barrier"] == 50_000


def test_the_trace_gives_way_as_the_results_grow(tmp_path):
    unharmed(tmp_path, on_disk_of("size=128m", MPICH.command(1, build(tmp_path, "growing_results"), 120)))
    assert calls_of(tmp_path / "copy/trace")["MPI_Barrier"] == 120 * 20_000


@pytest.mark.parametrize("options, is_traced", [("size=1g", True), ("size=400m", False),
                                                ("nr_inodes=9000", False)])
def test_each_of_a_thousand_ranks_takes_only_its_share(options, is_traced, tmp_path):
    """Simulated: one task of a farm."""
    command = ["env", "OMPI_COMM_WORLD_SIZE=1000", "OMPI_COMM_WORLD_RANK=0", f"LD_PRELOAD={LIBRARY}",
               "MPIWHY_OUTPUT=trace", build(tmp_path, "growing_results"), 5]
    [line] = our_lines(unharmed(tmp_path, on_disk_of(options, command)))
    assert ("running untraced" in line) == (not is_traced) == (not (tmp_path / "copy/trace").exists())
    if is_traced:
        assert calls_of(tmp_path / "copy/trace")["MPI_Barrier"] == 5 * 20_000
        assert 1000 * bytes_in(tmp_path / "copy/trace") < 1024 * MIB / 3


@pytest.mark.parametrize("whose", ["user", "group"])
def test_most_of_a_quota_is_left(whose, tmp_path):
    """Simulated: a preloaded library answers for the kernel, that 32 MiB are left."""
    command = MPICH.scenario(1, "ring", 2_000_000, preload=f"{LIBRARY}:{BUILD}/tests/small_quota.so")
    with sizes_of(tmp_path / "trace") as sizes:
        [line] = our_lines(launch(tmp_path, command, QUOTA_OF=whose))
    assert "share of the disk" in line and 32 * MIB / 20 < max(sizes) < 32 * MIB / 3
    assert calls_of(tmp_path / "trace")["MPI_Send"] == 2_000_040


def test_a_quota_that_only_the_server_knows_is_given_back(tmp_path):
    program = build(tmp_path, "full_disk", mpi=OPEN_MPI)
    try:
        with mounted(tmp_path / "disk", tmp_path / "node", quota=8 * MIB) as storage:
            command = OPEN_MPI.command(2, "env", "-C", storage.folder, program, 1_000_000, "before")
            [line] = our_lines(unharmed(tmp_path, command, ranks=2))
    except NoFuse as reason:
        pytest.skip(str(reason))
    assert "stops early" in line and bytes_in(tmp_path / "disk/trace") < 8 * MIB / 2
    assert_valid(tmp_path / "disk/trace")
    total = answer("report", tmp_path / "disk/trace")["functions"]["MPI_Allreduce"]
    # An int to each of two ranks.
    assert (total["calls"], total["bytes_sent"]) == (2 * 1_000_000, 2 * 1_000_000 * 2 * 4)


@pytest.mark.parametrize("program, threads, function, calls, options", [
    ("short_threads", 4500, "MPI_Barrier", 10, {}), ("short_threads", 1000, "MPI_Barrier", 10, {"long": 1}),
    ("live_threads", 500, "MPI_Comm_size", 20, {}), ("live_threads", 500, "MPI_Comm_size", 20, {"long": 1})])
def test_max_size_and_totals_hold_for_any_threads(program, threads, function, calls, options, tmp_path):
    command = OPEN_MPI.command(1, build(tmp_path, program, mpi=OPEN_MPI), threads, max_size="8M", **options)
    with sizes_of(tmp_path / "trace") as sizes:
        unharmed(tmp_path, command)
    assert 0 < max(sizes) <= 2 * 8 * MIB
    assert calls_of(tmp_path / "trace")[function] == threads * calls


@pytest.mark.parametrize("program, function, calls", [("short_threads", "MPI_Barrier", 10),
                                                      ("live_threads", "MPI_Comm_size", 20)])
def test_a_rank_may_have_more_threads_than_open_files(program, function, calls, tmp_path):
    limited = ["bash", "-c", 'ulimit -n 256 && exec "$@"', "-"]
    [line] = our_lines(unharmed(tmp_path, [*limited, *MPICH.command(1, build(tmp_path, program), 300)]))
    assert line.startswith("mpiwhy: The trace is ready")
    assert re.search(rf'"{function}": ?{{\s*"calls": ?{300 * calls},',
                     run(*limited, MPIWHY, "report", tmp_path / "trace", "--format", "json").stdout)


def test_a_fuse_server_may_die(tmp_path):
    try:
        with mounted(tmp_path / "disk", tmp_path / "node") as storage:
            command = MPICH.scenario(1, "held", tmp_path / "job", output=storage.folder / "trace")
            with in_background(tmp_path / "job", command):
                # Opening a file drops its cached pages.
                (storage.folder / "trace/mpiwhy-journal/0.0.journal").open().close()
                storage.server.send_signal(signal.SIGKILL)
                storage.server.wait()
    except NoFuse as reason:
        pytest.skip(str(reason))
    finally:
        run("sh", "-c", 'umount -l "$1" || fusermount -uz "$1"', "-", tmp_path / "node", status=None)
    mpiwhy("recover", tmp_path / "disk/trace")
    assert_valid(tmp_path / "disk/trace")


def test_each_task_of_a_farm_gets_its_trace(tmp_path):
    program = build(tmp_path, "short_threads")
    tasks = [word for threads in (1, 2, 3) for word in (":", *OPEN_MPI.command(1, program, threads)[1:])][1:]
    [line] = our_lines(unharmed(tmp_path, [OPEN_MPI.launcher, *tasks], ranks=3))
    assert "3 separate one-rank jobs" in line and f"{tmp_path}/trace-2" in line
    assert sorted(calls_of(trace)["MPI_Barrier"] for trace in tmp_path.glob("trace*")) == [10, 20, 30]


@pytest.mark.parametrize("jobs", [1, 2])
def test_after_a_wrapper_the_closing_line_points_to_the_real_job(jobs, tmp_path):
    program = build(tmp_path, "wrapper")
    inner = " && ".join(jobs * [f"{MPICH.launcher} -np 2 {program}"])
    done = unharmed(tmp_path, [MPIWHY, "record", "-o", "trace", program, inner], ranks=1 + 2 * jobs)
    trace = our_lines(done)[-1].split("mpiwhy report ")[1]
    assert answer("report", trace)["ranks"] == 2 and "another job's trace" not in done.stderr
