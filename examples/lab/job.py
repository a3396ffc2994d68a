"""One run of an MPI program under Open MPI, on this host or on the two-host lab."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import codes
from .product import EXAMPLES, MPIWHY, PROGRAMS, Json, Unavailable
from .surroundings import CPUS, Surroundings, undisturbed

MPIRUN = shutil.which("mpirun.openmpi") or "mpirun"
TWO_HOSTS = EXAMPLES / "two-hosts"
LAB_UNAVAILABLE = 77
TIME_LIMIT_S = 90


@dataclass(frozen=True)
class Job:
    command: str  # a program of examples/programs and its options, or a real code and its variables
    hosts: int = 1
    ranks_per_host: int = 2
    rate: str = ""  # of the link between the hosts
    delay_ms: int = 0
    layer: str = "ob1"  # Open MPI's pml
    transports: str = "self,vader,tcp"
    bound: bool = True  # each rank has a core of its own, if there are enough
    launcher_options: tuple[str, ...] = ()
    surroundings: Surroundings = undisturbed
    before_launcher: tuple[str, ...] = ()
    sampler: str = "auto"  # or perf, perf-user or timer
    threads: int = 1
    yields: bool = True  # ranks that outnumber the CPUs give theirs up while they wait

    def but(self, more_options: str = "", **changes: Any) -> "Job":
        return replace(self, command=f"{self.command} {more_options}".strip(), **changes)

    def record(self, trace: Path) -> None:
        rights, options = self.sampling()
        self.run(["timeout", str(TIME_LIMIT_S)],
                 [*rights, str(MPIWHY), "record", *options, "-o", str(trace.absolute()), "--"])

    def tune(self, folder: Path, *options: str) -> Json:
        rights, _ = self.sampling()
        tuner = [str(MPIWHY), "tune", *options, "--format", "json", "-o", str(folder.absolute()), "--"]
        result: Json = json.loads(self.run([*rights, *tuner], []))
        return result

    def run(self, around: list[str], inside: list[str]) -> str:
        if len(CPUS) < 2:
            raise Unavailable("the lab needs two CPUs")
        if self.hosts > 1 and subprocess.run([TWO_HOSTS, "true"], capture_output=True).returncode != 0:
            raise Unavailable("this machine forbids network namespaces")
        # Checkpoints must reach a disk, and /tmp is often in memory.
        with self.surroundings() as prefix, tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            command = [*around, *self.before_launcher, *self.launcher(), *prefix, *inside,
                       *self.program(Path(scratch))]
            done = subprocess.run(command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True,
                                  text=True)
        if done.returncode == LAB_UNAVAILABLE:
            raise Unavailable(done.stderr.strip())
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)}: status {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout

    def program(self, folder: Path) -> list[str]:
        name, *options = self.command.split()
        return codes.command_for(name, options, folder) or [str(PROGRAMS / name), *options]

    def sampling(self) -> tuple[list[str], list[str]]:
        """What goes before the recorder, and its options."""
        if self.sampler != "perf-user":
            return [], ["--sampler", self.sampler]
        # Only these rights let perf see the kernel.
        drop = ["setpriv", "--bounding-set=-perfmon,-sys_admin"] if os.geteuid() == 0 else []
        return drop, ["--sampler", "perf"]

    def launcher(self) -> list[str]:
        crowded = self.hosts * self.ranks_per_host > len(CPUS)
        bound = self.bound and not crowded
        layer = ["--mca", "pml", self.layer] if self.layer else []
        mpirun = [MPIRUN, "--allow-run-as-root", "--oversubscribe", *layer, "--mca", "btl", self.transports,
                  "--mca", "mpi_yield_when_idle", str(int(crowded and self.yields)),
                  "-x", f"OMP_NUM_THREADS={self.threads}", *self.launcher_options]
        if self.hosts == 1:
            return [*mpirun, "-np", str(self.ranks_per_host), "--bind-to", "core" if bound else "none"]
        # mpirun would bind both hosts' ranks to the same cores, so the lab deals out the CPUs instead.
        lab = [str(TWO_HOSTS), *(["--split-cpus"] if bound else []),
               *(["--rate", self.rate] if self.rate else []),
               *(["--delay", str(self.delay_ms)] if self.delay_ms else [])]
        return [*lab, *mpirun, "-H", f"node1:{self.ranks_per_host},node2:{self.ranks_per_host}",
                "--bind-to", "none"]
