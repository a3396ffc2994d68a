"""A sweep goes on only with the same program and inputs."""

import os
import re
import shutil

import pytest

from product import MPIWHY, run
from trials import MPIRUN, SWEEP, VARIABLES, experiment

FIRST = [*SWEEP[:-1], "1x1"]


@pytest.fixture
def job(case, checkpoint, tmp_path):
    shutil.copy(checkpoint, tmp_path / "solver")
    for name in ("case/system/settings", "mesh", "tables/one"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("1\n")
    return [*MPIRUN, tmp_path / "solver", "0.05", "/dev/null", f"--mesh={tmp_path}/mesh", tmp_path / "tables"]


@pytest.fixture(params=[[], ["--in-place"]], ids=["in copies", "in place"])
def place(request):
    return request.param


@pytest.mark.parametrize("changed", ["case/system/settings", "mesh", "tables/one", "solver"])
def test_a_changed_file_is_named_and_nothing_runs(changed, place, job, case, tmp_path):
    experiment(case, *FIRST, *place, *job)
    with open(tmp_path / changed, "r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"2")
    refusal = experiment(case, *SWEEP, *place, *job, status=2).stderr
    assert changed.removeprefix("case/") + " changed" in refusal and not (tmp_path / "out/1x2.log").exists()


def test_it_goes_on_if_only_times_logs_and_outputs_have_changed(place, job, case, tmp_path):
    (case / "job.sh").write_text("#!/bin/sh\n#SBATCH --time=5\nmpiwhy sweep --layouts 1x1 mpirun solver\n")
    experiment(case, *FIRST, *place, *job)
    (case / "system/settings").write_text("1\n")
    (case / "slurm-2.out").write_text("started\n")
    (case / "job.sh").write_text((case / "job.sh").read_text().replace("=5", "=50"))
    assert "1 time, and has 1 run from before" in experiment(case, *SWEEP, *place, *job).stderr


def test_its_own_folder_its_log_and_git_are_no_inputs(job, case):
    (case / ".git").mkdir()
    for layouts in ("1x1", "1x1,1x2"):
        (case / ".git/index").write_text(layouts)
        with open(case / "notes.txt", "a") as notes:
            notes.write("another try\n")
        done = run("sh", "-c", '"$@" 2>&1 | tee -a notes.txt', "sh", MPIWHY, *SWEEP[:-1], layouts, *job,
                   cwd=case,
                   env=VARIABLES)
        assert "mpiwhy scaling" in done.stdout and not re.search("changed|did not have", done.stdout)


def test_a_variable_that_the_command_passes_on_is_part_of_it(job, case):
    passing = [job[0], "-x", "SIZE", *job[1:]]
    experiment(case, *FIRST, *passing, SIZE="1")
    assert "value of a variable" in experiment(case, *SWEEP, *passing, SIZE="2", status=2).stderr
    experiment(case, *SWEEP, *passing, SIZE="1")


def test_another_preparation_is_another_command(job, case, tmp_path):
    experiment(case, *FIRST, "--prepare", "echo hunter2 >plan", *job)
    assert "hunter2" not in (tmp_path / "out/1x1.finished").read_text()
    for other in (["--prepare", "echo other >plan"], []):
        assert "another command" in experiment(case, *SWEEP, *other, *job, status=2).stderr


def test_a_library_that_was_rebuilt_is_noticed(job, case, tmp_path):
    def build_library(value):
        (tmp_path / "library.c").write_text(f"int value = {value};\n")
        run("cc", "-shared", "-fPIC", "-Wl,--build-id", "library.c", "-o", "library.so", cwd=tmp_path)

    loaded = {"LD_PRELOAD": str(tmp_path / "library.so")}
    build_library(1)
    experiment(case, *FIRST, *job, **loaded)
    build_library(2)
    assert "different builds" in experiment(case, *SWEEP, *job, status=2, **loaded).stderr
