"""One run of an MPI program under Open MPI, on this host or on the two-host lab."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .product import EXAMPLES, MPIWHY, PROGRAMS, Unavailable
from .surroundings import CPUS, Surroundings, undisturbed

MPIRUN = shutil.which("mpirun.openmpi") or "mpirun"
TWO_HOSTS = EXAMPLES / "two-hosts"
LAB_UNAVAILABLE = 77
TIME_LIMIT_S = 90


@dataclass(frozen=True)
class Job:
    command: str  # a program of examples/programs and its options, or "lammps" and its variables
    hosts: int = 1
    ranks_per_host: int = 2
    rate: str = ""  # of the link between the hosts
    delay_ms: int = 0
    transports: str = "self,vader,tcp"
    bound: bool = True  # each rank has a core of its own, if there are enough
    launcher_options: tuple[str, ...] = ()
    surroundings: Surroundings = undisturbed

    def but(self, more_options: str = "", **changes: Any) -> "Job":
        return replace(self, command=f"{self.command} {more_options}".strip(), **changes)

    def record(self, trace: Path) -> None:
        if len(CPUS) < 2:
            raise Unavailable("the lab needs two CPUs")
        # Checkpoints must reach a disk, and /tmp is often in memory.
        with self.surroundings() as prefix, tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            command = ["timeout", str(TIME_LIMIT_S), *self.launcher(), *prefix,
                       str(MPIWHY), "record", "-o", str(trace.absolute()), "--", *self.program()]
            done = subprocess.run(command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True,
                                  text=True)
        if done.returncode == LAB_UNAVAILABLE:
            raise Unavailable(done.stderr.strip())
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)}: status {done.returncode}\n{done.stdout}{done.stderr}")

    def program(self) -> list[str]:
        name, *options = self.command.split()
        if name != "lammps":
            return [str(PROGRAMS / name), *options]
        if not shutil.which("lmp"):
            raise Unavailable("LAMMPS is not installed")
        values = dict(option.split("=") for option in options)
        variables = [word for variable in values.items() for word in ("-var", *variable)]
        return ["lmp", "-log", "none", "-in", str(EXAMPLES / "programs" / "liquid.lammps"), *variables]

    def launcher(self) -> list[str]:
        crowded = self.hosts * self.ranks_per_host > len(CPUS)
        bound = self.bound and not crowded
        mpirun = [MPIRUN, "--allow-run-as-root", "--oversubscribe",
                  "--mca", "pml", "ob1", "--mca", "btl", self.transports,
                  "--mca", "mpi_yield_when_idle", str(int(crowded)), *self.launcher_options]
        if self.hosts == 1:
            return [*mpirun, "-np", str(self.ranks_per_host), "--bind-to", "core" if bound else "none"]
        # mpirun would bind both hosts' ranks to the same cores, so the lab deals out the CPUs instead.
        lab = [str(TWO_HOSTS), *(["--split-cpus"] if bound else []),
               *(["--rate", self.rate] if self.rate else []),
               *(["--delay", str(self.delay_ms)] if self.delay_ms else [])]
        return [*lab, *mpirun, "-H", f"node1:{self.ranks_per_host},node2:{self.ranks_per_host}",
                "--bind-to", "none"]
