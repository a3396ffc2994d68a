"""Each fix is followed, by `mpiwhy tune`, and the next trace must lack the fault. Whether that saves the
promised time is the question of examples/validate-fixes."""

import json
import sys

import pytest

from lab.cases import halo
from lab.fixes import FAULTS
from lab.job import TWO_HOSTS
from lab.product import PROGRAMS
from lab.surroundings import CPUS
from product import MPIWHY, ROOT, answer, run
from recording import ENVIRONMENT, MPICH
from two_host_lab import SLURM, needs_lab, needs_slurm, record, skipped_if_unavailable

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
FIRST = str(CPUS[0])
THREADED = ["--work=1", "--steps=10", "--threads=2"]
SPINNING = ["--work=0.3", "--steps=60", "--threads=2"]
CHATTY = ["--work=0.1", "--bytes=400000", "--pieces=400"]


def seconds_of(reason, trace):
    return sum(part["seconds"] for finding in answer("report", trace)["findings"] for part in finding["parts"]
               if part["reason"] == reason)


def assert_cured(tuning, folder, reason, has, lacks=None):
    """No reason is given where the fix only lessens the fault."""
    _, fixed = tuning["runs"]
    command = " ".join(fixed["command"])
    assert fixed["same_work"] and has in command and not (lacks and lacks in command), fixed
    assert "mpiwhy record" not in command
    if reason:
        assert seconds_of(reason, folder / "run-2") < seconds_of(reason, folder / "run-1") / 4


@pytest.mark.parametrize("name, reason, words", [
    ("shared-core", "shared_core", ["--bind-to core", "taskset"]),
    ("threads", "threads", ["PE=2"]),
    ("tcp-within-host", "tcp_within_host", ["self,vader", "self,tcp"]),
    ("tcp-under-ucx", "tcp_within_host", ["UCX_TLS=all", "UCX_TLS=tcp"]),
    ("idle-cores.timer", "idle_cores", ["OMP_NUM_THREADS=2", "OMP_NUM_THREADS=1"]),
    ("page-faults.perf-user", "page_faults", ["GLIBC_TUNABLES"]),
    ("slow-link", "bandwidth", ["ppr:2:node"]),
    ("bad-broadcast", "slow_collective", ["use_dynamic_rules 0", "bcast_algorithm"]),
    ("pinned-by-openmp", "shared_core", ["OMP_PROC_BIND=false", "GOMP_CPU_AFFINITY"]),
    ("round-robin", None, ["ppr:2:node", "--map-by node"]),
    ("spinning-ranks", None, ["when_idle 1"])], ids=lambda value: str(value)[:24])
def test_under_open_mpi(name, reason, words, tmp_path):
    with skipped_if_unavailable():
        tuning = FAULTS[name].planted.tune(tmp_path / "tuned", "--runs", "2")
    assert_cured(tuning, tmp_path / "tuned", reason, *words)


@pytest.mark.skipif("mtl: psm" not in run("ompi_info").stdout, reason="this Open MPI has no PSM to look for")
def test_open_mpi_need_not_look_for_a_network_on_one_host(tmp_path):
    # The search takes under a second here, so only a comparison makes a finding of it.
    flags = ("--mca", "pml", "ob1")
    told, probing = (record(halo.but("--work=0.1", layer="", launcher_options=options), tmp_path / name)
                     for name, options in (("told", flags), ("probing", ())))
    [startup] = [one for one in answer("diff", told, probing)["findings"] if one["cause"] == "startup"]
    assert startup["fix"]["launcher_args"] == list(flags) and "psm" in str(startup["code"])


@pytest.fixture(scope="module")
def mpich_halo(tmp_path_factory):
    program = tmp_path_factory.mktemp("mpich") / "halo"
    sources = [ROOT / f"examples/programs/{name}.cpp" for name in ("halo", "workload", "options")]
    run("mpicxx.mpich", "-std=c++20", "-fopenmp", "-o", program, *sources)
    return program


@pytest.mark.parametrize("flags, options, cure", [
    (f"-np 2 -bind-to user:{FIRST},{FIRST}", ["--work=0.4"], ["shared_core", "-bind-to core", "user"]),
    ("-np 1 -bind-to core -genv OMP_NUM_THREADS 2", THREADED, ["threads", "core:2", "core -"]),
    ("-np 1 -genv OMP_NUM_THREADS 1", THREADED, ["idle_cores", "OMP_NUM_THREADS 2", "OMP_NUM_THREADS 1"]),
    ("-np 2 -genv UCX_TLS tcp,self -genv UCX_NET_DEVICES lo", CHATTY,
     ["tcp_within_host", "UCX_TLS all", "tcp,self"]),
    (f"-np {2 * len(CPUS)}", ["--work=0.4"], ["oversubscribed", "-ppn", f"-np {2 * len(CPUS)}"])],
                         ids=lambda value: str(value)[:24])
def test_under_mpich(mpich_halo, flags, options, cure, tmp_path):
    done = run(MPIWHY, "tune", "--change-ranks", "--runs", "2", "--format", "json", MPICH.launcher,
               *flags.split(), mpich_halo, *options, cwd=tmp_path, env=ENVIRONMENT)
    assert_cured(json.loads(done.stdout), tmp_path / "mpiwhy-tune", *cure)


@needs_lab
@needs_slurm
def test_under_slurm(tmp_path):
    cases = {
        "cpus": ("OMP_NUM_THREADS=2", "-n1 --exact", THREADED,
                 ["threads", "--cpus-per-task=2", "--cpus-per-task=1"]),
        "binding": ("OMP_NUM_THREADS=1", "-n2 --cpu-bind=map_cpu:0,0", ["--work=0.4"],
                    ["shared_core", "bind=cores", "map_cpu"]),
        "threads": ("OMP_NUM_THREADS=2 GOMP_SPINCOUNT=infinite", "-n2 --cpu-bind=none", SPINNING,
                    ["threads", "env OMP_NUM_THREADS=1 srun", "THREADS=2"]),
        "tcp": ("OMPI_MCA_btl=self,tcp", "-n2", CHATTY,
                ["tcp_within_host", "OMPI_MCA_btl=self,vader", "self,tcp"])}
    halo = PROGRAMS / "halo"
    lines = [f"{variables} {MPIWHY} tune --runs 2 --format json -o {name} srun --mpi=pmix {flags} {halo} "
             f"{' '.join(options)} >{name}.json" for name, (variables, flags, options, _) in cases.items()]
    lines.append(f"{MPIWHY} sweep --layouts 1x1,1x2,1x1x2 --repeats 1 --format json srun --mpi=pmix {halo} "
                 "--work=0.6 --steps=10 --threads=2 >sweep.json")
    run(TWO_HOSTS, sys.executable, SLURM, "sh", "-c", " && ".join(lines),
        cwd=tmp_path)
    for name, (*_, cure) in cases.items():
        assert_cured(json.loads((tmp_path / f"{name}.json").read_text()), tmp_path / name, *cure)
    runs = json.loads((tmp_path / "sweep.json").read_text())["runs"]
    assert [one["ranks"] for one in runs] == [1, 2, 1] and runs[2]["threads"] == 2
