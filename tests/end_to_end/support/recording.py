"""Runs the programs of tests/recorder under each MPI's launcher."""

import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from archive import Archive
from product import BUILD, LIBRARY, ROOT, answer, run

ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("MPIWHY_")},
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_topo": "basic",  # the default can hang in MPI_Dist_graph_create, recorded or not
    # These spare each run the search for fast networks, and the pause between SIGTERM and SIGKILL.
    "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader,tcp", "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
if "MPIWHY_TEST_LIBRARY_PATH" in os.environ:
    ENVIRONMENT["LD_LIBRARY_PATH"] = os.environ["MPIWHY_TEST_LIBRARY_PATH"]


@dataclass(frozen=True)
class Mpi:
    name: str  # of its folder in the build
    launcher: str
    fortran: str

    @property
    def c_compiler(self):
        return self.fortran.replace("mpifort", "mpicc")

    def built(self, file):
        return BUILD / "tests" / self.name / file

    def command(self, ranks, *program, preload=LIBRARY, **variables):
        """With a bare LD_PRELOAD. Options are given in lower case and without MPIWHY_."""
        settings = [f"MPIWHY_{name.upper()}={value}" for name,
                    value in {"output": "trace", **variables}.items()]
        return [self.launcher, "-np", ranks, "env", f"LD_PRELOAD={preload}", *settings, *program]

    def scenario(self, ranks, *words, **variables):
        return self.command(ranks, self.built("scenarios"), *words, **variables)


def from_prefix(entry):
    name, prefix = entry.split("=")
    return Mpi(name, f"{prefix}/bin/mpiexec", f"{prefix}/bin/mpifort")


OPEN_MPI = Mpi("openmpi", "mpirun.openmpi", "mpifort.openmpi")
MPICH = Mpi("mpich", "mpirun.mpich", "mpifort.mpich")
# tests/recorder/other-mpis sets this to NAME=PREFIX words.
MPIS = [from_prefix(entry) for entry in os.environ.get("MPIWHY_TEST_MPIS", "").split()] or [OPEN_MPI, MPICH]
on_each_mpi = pytest.mark.parametrize("mpi", MPIS, ids=lambda mpi: mpi.name)


def launch(folder, command, status=0, timeout=120, **variables):
    return run(*command, cwd=folder, env={**ENVIRONMENT, **variables}, status=status, timeout=timeout)


def on_stand_in_kernel(folder):
    """What to preload for made-up hardware counters and a slow statx."""
    run("cc", "-shared", "-fPIC", ROOT / "tests/recorder/preloads/stand_in_kernel.c", "-o", "kernel.so",
        cwd=folder)
    return f"{folder}/kernel.so:{LIBRARY}"


def our_lines(done):
    return [line for line in done.stderr.splitlines() if line.startswith("mpiwhy: ")]


@contextmanager
def in_background(folder, command, **variables):
    """Gives the job's future result once it has made the file `waiting`, and then lets it go on."""
    folder.mkdir(exist_ok=True)
    with ThreadPoolExecutor() as pool:
        job = pool.submit(launch, folder, command, **variables)
        try:
            wait_until(lambda: job.done() or (folder / "waiting").exists())
            yield job
        finally:
            (folder / "go").touch()
        job.result()


def record(folder, command):
    launch(folder, command)
    return Archive(folder / "trace")


def ledger_in(folder):
    ledger = Counter()
    for file in folder.glob("ledger.*"):
        ledger.update({name: int(count) for name, count in map(str.split, file.read_text().splitlines())})
    return ledger


def assert_agrees_with_ledger(folder, trace="trace"):
    return assert_report_agrees_with_ledger(answer("report", folder / trace), folder)


def assert_report_agrees_with_ledger(report, folder):
    """The report has exactly the calls and messages that the program counted. Returns the report."""
    ledger = ledger_in(folder)
    messages = report["messages"]
    assert (messages["count"], messages["bytes"]) == (ledger.pop("messages"), ledger.pop("bytes"))
    assert messages["unmatched"] == 0
    assert calls_in(report) == ledger
    return report


def calls_in(report):
    return {name: function["calls"] for name, function in report["functions"].items()}


def calls_counted_in(folder):
    return {name: count for name, count in ledger_in(folder).items() if name.startswith("MPI_")}


def seconds_by_function(report):
    return {function["name"]: function["mean_s"] for function in report["code"]}


def assert_report_has_the_parts(report):
    """Each function of the scenario `parts` has the CPU time that it burns."""
    parts = {"sampled::larger_part": 0.3, "sampled::smaller_part": 0.1, "sampled::other_threads_part": 0.3}
    found = seconds_by_function(report)
    assert {name: found.get(name) for name in parts} == pytest.approx(parts, abs=0.07)


def size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def processes_of_session(session):
    for entry in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if session in entry.read_bytes() or session in entry.with_name("cmdline").read_bytes():
                yield int(entry.parent.name)


@contextmanager
def killed_afterwards(folder, command):
    """Runs a job for the length of the block, and then kills all of it at once, as a batch system does."""
    scratch = folder / "scratch"
    scratch.mkdir()
    environment = {**ENVIRONMENT, "JOB_FOLDER": f"{folder}/",
                   "OMPI_MCA_btl_vader_backing_directory": str(scratch)}
    job = subprocess.Popen([str(word) for word in command], cwd=folder, env=environment,
                           stdin=subprocess.DEVNULL,
                           stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield job
    finally:
        # Launchers give their ranks process groups of their own, so the job is known by its folder.
        while processes := list(processes_of_session(f"{folder}/".encode())):
            for process in processes:
                with suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
        job.wait()
        shutil.rmtree(scratch)


def progress(folder, rank):
    file = folder / f"progress.{rank}"
    return int.from_bytes(file.read_bytes(), "little") if file.exists() else 0
