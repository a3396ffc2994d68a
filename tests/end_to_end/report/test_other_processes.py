"""A process that takes a rank's CPU is named, though it has ended before the job does."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from product import answer, mpiwhy
from recording import OPEN_MPI, in_background, on_each_mpi

CPU = str(max(os.sched_getaffinity(0)))
NAME = "<b>hog) 1 \x1b"
LOOPS = {
    "one thread": ("/bin/sh", "while :; do :; done"),
    "a sleeping main thread": (sys.executable, "import threading; "
                               "threading.Thread(target=lambda: any(iter(int, 1))).start()"),
}


def record_beside_a_hog(folder, job, loop="one thread"):
    program, code = LOOPS[loop]
    hog = shutil.copy(program, folder / NAME)
    with in_background(folder, ["taskset", "-c", CPU, *job]):
        with subprocess.Popen(["taskset", "-c", CPU, hog, "-c", code, "a-secret"]) as process:
            time.sleep(3)
            process.kill()
        time.sleep(0.3)
    return folder / "trace"


@pytest.mark.parametrize("loop", LOOPS)
def test_the_process_is_named_by_its_command_only(loop, tmp_path):
    trace = record_beside_a_hog(tmp_path, OPEN_MPI.scenario(1, "until_told"), loop)
    [finding] = [one for one in answer("report", trace)["findings"] if one["cause"] == "cpu_contention"]
    assert finding["reason"] == "other_process" and NAME in finding["processes"]
    assert "top" not in finding["advice"]
    for form, shown in (("text", "<b>hog)"), ("csv", "<b>hog) 1 \\x1b"), ("html", "&lt;b&gt;hog) 1 \\x1b")):
        output = mpiwhy("report", trace, "--format", form).stdout
        assert shown in output and "\x1b" not in output
    assert b"a-secret" not in (trace / "traces.def").read_bytes()


@on_each_mpi
def test_the_jobs_own_ranks_are_no_other_process(mpi, tmp_path):
    # Another test's job may run beside this one.
    (tmp_path / "own_rank").symlink_to(mpi.built("scenarios"))
    trace = record_beside_a_hog(tmp_path, mpi.command(2, "./own_rank", "until_told"))
    # Each is listed as its nanoseconds, its name and a new line.
    names = set(re.findall(rb"\d{6} ([^\n\0]+)\n", (trace / "traces.def").read_bytes()))
    assert NAME.encode() in names and b"own_rank" not in names
