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

from lab.surroundings import CPUS
from product import MPIWHY, answer, run
from trials import MPIRUN, ON_ONE_CPU, VARIABLES, result_of, state_of

SETTINGS = {**VARIABLES, "WM_PROJECT_DIR": "/usr/share/openfoam", "OMP_NUM_THREADS": "1",
            "OMPI_MCA_mpi_yield_when_idle": "1"}
DECOMPOSITION = """FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2; method simple; coeffs { n ($numberOfSubdomains 1 1); }
"""
WATER = """&GLOBAL\nPROJECT water\nRUN_TYPE ENERGY\n&END\n&FORCE_EVAL\n&DFT
BASIS_SET_FILE_NAME GTH_BASIS_SETS\nPOTENTIAL_FILE_NAME GTH_POTENTIALS
&SCF\nSCF_GUESS RESTART\nEPS_SCF 1e-6\n&END\n&XC\n&XC_FUNCTIONAL PADE\n&END\n&END\n&END
&SUBSYS\n&CELL\nABC 10 10 10\n&END\n&COORD\nO 0 0 0\nH 0.76 0.59 0\nH -0.76 0.59 0\n&END
&KIND H\nBASIS_SET DZVP-GTH\nPOTENTIAL GTH-PADE-q1\n&END
&KIND O\nBASIS_SET DZVP-GTH\nPOTENTIAL GTH-PADE-q6\n&END\n&END\n&END
"""


@dataclass
class Code:
    program: list
    layouts: str
    prepare: str = "true"


def openfoam(case):
    shutil.copytree("/usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity", case,
                    dirs_exist_ok=True)
    control, mesh = case / "system/controlDict", case / "system/blockMeshDict"
    mesh.write_text(mesh.read_text().replace("(20 20 1)", "(100 100 1)"))
    for name, value in dict(startFrom="latestTime", endTime=0.05, deltaT=0.0005, writeInterval=50).items():
        control.write_text(re.sub(f"(?m)^{name} .*", f"{name} {value};", control.read_text()))
    (case / "system/decomposeParDict").write_text(DECOMPOSITION)
    run("blockMesh", cwd=case, env=SETTINGS)
    return Code(["icoFoam", "-parallel"], "1x2,1x3,1x4",
                'sed -i "s/Subdomains 2/Subdomains $MPIWHY_RANKS/" system/decomposeParDict && decomposePar')


def cp2k(case):
    # The user's restart file is for another geometry, and has a backup.
    for distance in ("0.66", "0.70"):
        (case / "water.inp").write_text(WATER.replace("0.76", distance))
        run(*MPIRUN, "cp2k.popt", "-i", "water.inp", cwd=case, env=SETTINGS)
    (case / "water.inp").write_text(WATER)
    return Code(["cp2k.popt", "-i", "water.inp"], "1x1,1x2")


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
