"""Runs `tune` and `sweep` in a user's folder, with their own folder beside it."""

import json
import os

import pytest

from harm import build
from lab.surroundings import CPUS
from product import BUILD, mpiwhy
from recording import ENVIRONMENT, OPEN_MPI

MPIRUN = ["mpirun.openmpi", "-np", "2"]
ON_ONE_CPU = [*MPIRUN, "taskset", "-c", CPUS[0]]
SWEEP = ["sweep", "--repeats", "1", "--layouts", "1x1,1x2"]
VARIABLES = {**ENVIRONMENT, "OMPI_MCA_mpi_yield_when_idle": "0", "XDG_STATE_HOME": str(BUILD / "tests/state")}


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    return build(tmp_path_factory.mktemp("checkpoint"), "checkpoint", mpi=OPEN_MPI)


@pytest.fixture
def case(tmp_path):
    (tmp_path / "case").mkdir()
    (tmp_path / "case/results.txt").write_text("mine\n")
    return tmp_path / "case"


def experiment(case, command, *words, status=0, **variables):
    return mpiwhy(command, "--format", "json", "-o", "../out", *words, cwd=case, status=status, timeout=600,
                  env={**VARIABLES, **variables, "PWD": str(case),
                       "XDG_STATE_HOME": str(case.parent / "sweep-state")})


def result_of(case, *words, **options):
    return json.loads(experiment(case, *words, **options).stdout)


def after(script, *program):
    """Each rank runs the script, and then the program."""
    return ["sh", "-c", script + '\nexec "$@"', "sh", *program]


def state_of(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_mode,
                   os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes())
            for path in [folder, *folder.rglob("*")]}
