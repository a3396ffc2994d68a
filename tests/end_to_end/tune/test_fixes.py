"""Each fix is followed, by `mpiwhy tune`, and must cure its fault. The planted losses are far above the
noise; how exact the promises are is the question of examples/validate-fixes."""

import json
import os
import sys
from pathlib import Path

import pytest

from lab.cases import halo
from lab.fixes import FAULTS
from lab.job import TWO_HOSTS
from lab.product import PROGRAMS, Unavailable
from lab.scoreboard import label
from lab.surroundings import CPUS
from product import MPIWHY, ROOT, answer, run
from recording import ENVIRONMENT, MPICH
from two_host_lab import SLURM, needs_lab, record

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
FIRST = str(CPUS[0])
THREADED = ["--work=1", "--steps=10", "--threads=2"]
SPINNING = ["--work=0.3", "--steps=60", "--threads=2"]
CHATTY = ["--work=0.1", "--bytes=400000", "--pieces=400"]


def assert_cured(tuning, has=(), lacks=()):
    runs, command = tuning["runs"], " ".join(tuning["command"])
    assert runs[tuning["best"]]["wall_s"] < 0.8 * runs[0]["wall_s"], tuning
    assert all(words in command for words in has) and not any(words in command for words in lacks), command
    assert tuning["command"] == runs[tuning["best"]]["command"] and "mpiwhy record" not in command


@pytest.mark.parametrize("name, has, lacks", [
    ("shared-core", ["--bind-to core"], ["taskset"]), ("threads", ["PE=2"], []),
    ("tcp-under-ucx", [], ["UCX_TLS=tcp"]),
    ("idle-cores.timer", ["OMP_NUM_THREADS=2"], ["OMP_NUM_THREADS=1"]),
    ("slow-link", ["ppr:2:node"], []), ("round-robin", [], ["--map-by node"]),
    ("beside-another-job", ["--bind-to none"], ["--bind-to core"]), ("spinning-ranks", ["when_idle 1"], []),
    ("pinned-by-openmp", [], ["GOMP_CPU_AFFINITY"]), ("shared-core-and-tcp", [], ["taskset", "self,tcp"]),
    ("broadcast-and-faults", ["GLIBC_TUNABLES"], ["bcast_algorithm"])], ids=lambda value: str(value)[:24])
def test_under_open_mpi(name, has, lacks, tmp_path):
    try:
        assert_cured(FAULTS[name].planted.tune(tmp_path / "tuned"), has, lacks)
    except Unavailable as reason:
        pytest.skip(str(reason))


def test_open_mpi_starts_sooner_on_one_host_if_it_looks_for_no_network(tmp_path):
    report = answer("report", record(halo.but("--work=0.1", layer=""), tmp_path / "probing"))
    if not (fix := report["findings"][0]["fix"]):
        pytest.skip("this Open MPI spends no time on networks that are not there")
    job = halo.but("--work=0.1", layer="", launcher_options=tuple(fix["launcher_args"]))
    saved = report["init_s"]["max"] - answer("report", record(job, tmp_path / "told"))["init_s"]["max"]
    assert saved > fix["saves_s"] / 2


@pytest.fixture(scope="module")
def mpich_halo(tmp_path_factory):
    program = tmp_path_factory.mktemp("mpich") / "halo"
    sources = [ROOT / f"examples/programs/{name}.cpp" for name in ("halo", "workload", "options")]
    run("mpicxx.mpich", "-std=c++20", "-fopenmp", "-o", program, *sources)
    return program


@pytest.mark.parametrize("flags, options, has, lacks", [
    (f"-np 2 -bind-to user:{FIRST},{FIRST}", ["--work=0.4"], "-bind-to core", "user"),
    ("-np 1 -bind-to core -genv OMP_NUM_THREADS 2", THREADED, "core:2", "core -"),
    ("-np 1 -genv OMP_NUM_THREADS 1", THREADED, "OMP_NUM_THREADS 2", "OMP_NUM_THREADS 1"),
    ("-np 2 -genv UCX_TLS tcp,self -genv UCX_NET_DEVICES lo", CHATTY, "UCX_TLS all", "tcp,self"),
    (f"-np {2 * len(CPUS)}", ["--work=0.4"], "-ppn", f"-np {2 * len(CPUS)}")],
                         ids=lambda value: str(value)[:24])
def test_under_mpich(mpich_halo, flags, options, has, lacks, tmp_path):
    done = run(MPIWHY, "tune", "--change-ranks", "--format", "json", MPICH.launcher, *flags.split(),
               mpich_halo,
               *options, cwd=tmp_path, env=ENVIRONMENT)
    assert_cured(json.loads(done.stdout), [has], [lacks])


@needs_lab
@pytest.mark.skipif(os.geteuid() != 0 or not Path("/usr/sbin/slurmd").exists(), reason="needs root, slurmd")
def test_under_slurm(tmp_path):
    cases = {
        "cpus": ("OMP_NUM_THREADS=2", "-n1 --exact", THREADED, "--cpus-per-task=2", "--cpus-per-task=1"),
        "binding": ("OMP_NUM_THREADS=1", "-n2 --cpu-bind=map_cpu:0,0", ["--work=0.4"], "bind=cores",
                    "map_cpu"),
        "threads": ("OMP_NUM_THREADS=2 GOMP_SPINCOUNT=infinite", "-n2 --cpu-bind=none", SPINNING,
                    "env OMP_NUM_THREADS=1 srun", "THREADS=2"),
        "tcp": ("OMPI_MCA_btl=self,tcp", "-n2", CHATTY, "OMPI_MCA_btl=self,vader", "self,tcp")}
    halo = PROGRAMS / "halo"
    lines = [f"{variables} {MPIWHY} tune --format json -o {name} srun --mpi=pmix {flags} {halo} "
             f"{' '.join(options)} >{name}.json" for name, (variables, flags, options, *_) in cases.items()]
    lines.append(f"{MPIWHY} sweep --layouts 1x1,1x2,1x1x2 --repeats 1 --format json srun --mpi=pmix {halo} "
                 "--work=0.6 --steps=10 --threads=2 >sweep.json")
    run(TWO_HOSTS, sys.executable, SLURM, "sh", "-c", " && ".join(lines),
        cwd=tmp_path)
    for name, (*_, has, lacks) in cases.items():
        assert_cured(json.loads((tmp_path / f"{name}.json").read_text()), [has], [lacks + " "])
    assert label(answer("report", tmp_path / "cpus/run-1")["findings"][0]) == "cpu_contention/threads"
    runs = json.loads((tmp_path / "sweep.json").read_text())["runs"]
    assert [one["ranks"] for one in runs] == [1, 2, 1] and runs[2]["threads"] == 2
