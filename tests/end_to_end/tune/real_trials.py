"""`tune` and `sweep` on real codes that resume from their own output, against runs by hand. It compares
times, so run it by itself on an idle machine.

    apt-get install openfoam openfoam-examples cp2k cp2k-data
    tests/run -s tests/end_to_end/tune/real_trials.py
"""

import re
import shutil
import statistics
import time
from dataclasses import dataclass

import pytest

from lab import codes
from lab.surroundings import CPUS
from product import MPIWHY, answer, run
from trials import MPIRUN, ON_ONE_CPU, VARIABLES, result_of, state_of

SETTINGS = {**VARIABLES, "WM_PROJECT_DIR": codes.OPENFOAM, "OMP_NUM_THREADS": "1",
            "OMPI_MCA_mpi_yield_when_idle": "1"}


@dataclass
class Code:
    program: list
    layouts: str
    prepare: str = "true"


def openfoam(case):
    codes.openfoam(case)
    for part in case.glob("processor*"):
        shutil.rmtree(part)
    return Code(["icoFoam", "-parallel"], "1x2,1x3,1x4",
                'sed -i "s/Subdomains 2/Subdomains $MPIWHY_RANKS/" system/decomposeParDict && decomposePar')


def cp2k(case):
    # The user's restart file is for another geometry, and has a backup.
    for distance in ("0.66", "0.70"):
        run(*MPIRUN, *codes.cp2k(case, distance), cwd=case, env=SETTINGS)
    return Code(codes.cp2k(case), "1x1,1x2")


def by_hand(case, code, command, ranks):
    """The median of three runs, each in a new copy, less the launcher's own time. Without mpiwhy, unless
    ranks share CPUs: sampling slows those down, so they are recorded by hand."""
    def timed(*words):
        start = time.monotonic()
        run(*words, cwd=copy, env=SETTINGS)
        return time.monotonic() - start

    times = []
    for _ in range(3):
        copy = shutil.copytree(case, case.with_name("by-hand"))
        run("sh", "-c", code.prepare, cwd=copy, env={**SETTINGS, "MPIWHY_RANKS": str(ranks)})
        launcher = command[:-len(code.program)]
        if ranks > len(CPUS):
            run(*launcher, MPIWHY, "record", "-o", "trace", *code.program, cwd=copy, env=SETTINGS)
            times.append(answer("report", copy / "trace")["wall_s"])
        else:
            times.append(timed(*command) - timed(*launcher, "true"))
        shutil.rmtree(copy)
    return statistics.median(times)


def confirm(what, given, measured):
    print(f"\n{what}: {given:.2f} s, by hand {measured:.2f} s", end="")
    assert given == pytest.approx(measured, rel=0.2)


@pytest.mark.parametrize("write_case", [openfoam, cp2k])
def test_a_sweep(write_case, case):
    code = write_case(case)
    before = state_of(case)
    runs = result_of(case, "sweep", "--layouts", code.layouts, "--prepare", code.prepare, *MPIRUN,
                     *code.program,
                     **SETTINGS)["runs"]
    assert state_of(case) == before and all(one["same_work"] for one in runs)
    for ranks in sorted({one["ranks"] for one in runs}):
        confirm(f"{code.program[0]} on {ranks}",
                statistics.median(one["wall_s"] for one in runs if one["ranks"] == ranks),
                by_hand(case, code, [MPIRUN[0], "-np", ranks, *code.program], ranks))


@pytest.mark.parametrize("write_case", [openfoam, cp2k])
def test_tuning(write_case, case):
    code = write_case(case)
    before = state_of(case)
    tuning = result_of(case, "tune", "--prepare", code.prepare, *ON_ONE_CPU, *code.program, **SETTINGS)
    assert state_of(case) == before and tuning["best"] > 0
    now, then = map(float, re.search(r"takes (\S+) s instead of (\S+) s", tuning["verdict"]).groups())
    confirm(f"{code.program[0]} as given", then, by_hand(case, code, [*ON_ONE_CPU, *code.program], 2))
    confirm(f"{code.program[0]} tuned", now, by_hand(case, code, tuning["command"], 2))
