"""Jobs with random habits, storage and kills. `tests/recorder/soak` runs 200 of them."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from archive import assert_valid
from product import LIBRARY, answer, mpiwhy
from recording import MPIS, calls_in, killed_afterwards, launch, progress, wait_until
from shared_storage import NoFuse, mounted
from two_host_lab import in_own_mounts

JOBS = int(os.environ.get("MPIWHY_TEST_JOBS", 12))
SENDS = 40 * 512  # of a rank's main thread
ON_SMALL_DISK = """mkdir disk && mount -t tmpfs -o size=4m none disk || exit 97
"$@"; status=$?
cp -r disk copy && umount disk && rmdir disk && mv copy disk && exit $status"""


@pytest.mark.parametrize("seed", range(JOBS))
def test_the_job_is_unchanged_and_every_completed_call_recovered(seed, tmp_path):
    chance = random.Random(seed)
    mpi = chance.choice(MPIS)
    # Children, descriptors, exit status, fibers, plug-ins and a signal handler. Then threads, or a longjmp,
    # which would leave MPI's locks held.
    habits = "".join(habit for habit in "cdefps" if chance.random() < 0.5) + chance.choice("tj-")
    is_killed, is_shared = chance.random() < 0.5, chance.random() < 0.4
    # The job's results then take half of it.
    has_small_disk = not is_killed and not is_shared and chance.random() < 0.6
    habits += "r" * has_small_disk
    # A copied journal lacks the last moment before a kill.
    journal = "mapped" if is_killed else chance.choice(["auto", "copied"])
    job, control = tmp_path / "job", tmp_path / "control"
    trace = job / "disk/trace"
    job.mkdir()
    control.mkdir()

    with ExitStack() as scope:
        storage = None
        with suppress(NoFuse):
            if is_shared:
                delay_s = chance.choice([0, 0.001])
                storage = scope.enter_context(mounted(trace.parent, job / "node", delay_s))

        output = storage.folder / "trace" if storage else trace

        def command(preload):
            ranks = mpi.scenario(2, "soak", habits, preload=preload, journal=journal, output=output)
            return in_own_mounts("sh", "-c", ON_SMALL_DISK, "-", *ranks) if has_small_disk else ranks

        def reach(sends):
            wait_until(lambda: min(progress(job, rank) for rank in (0, 1)) >= sends)

        def stall():
            if storage:
                reach(1)
                with storage.stalled():
                    time.sleep(chance.uniform(0, 0.5))

        if is_killed:
            with killed_afterwards(job, command(LIBRARY)):
                stall()
                moment = min(chance.randrange(1, 2 * SENDS), SENDS)
                reach(moment)
                time.sleep(chance.uniform(0, 0.1) if moment == SENDS else 0)
        else:
            bare = launch(control, command(""), status=3 if "e" in habits else 0)
            with ThreadPoolExecutor() as pool:
                stalling = pool.submit(stall)
                done = launch(job, command(LIBRARY), status=bare.returncode)
                stalling.result()
            assert done.stdout == bare.stdout and "0 bytes, child -1" in done.stdout
            assert (trace / "traces.otf2").exists() or has_small_disk and "mpiwhy recover" in done.stderr
        # Through the mount, whose cache may still hold a killed rank's last pages.
        mpiwhy("recover", output)

    assert_valid(trace)
    uncounted = calls_in(answer("report", trace))["MPI_Send"] - progress(job, 0) - progress(job, 1)
    # A kill may have found each thread inside a send, or between it and counting it.
    assert 0 <= uncounted <= (2 * 4 if is_killed else 0)
