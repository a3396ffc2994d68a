"""Loops with known limits: those of examples/loops, recorded and scored."""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lab.job import MPIRUN
from lab.product import MPIWHY, answer
from lab.session import print_table

SOURCES = Path(__file__).resolve().parents[1] / "loops"
BANDWIDTH, LATENCY, CORE = "memory_bandwidth", "memory_latency", "core"
BUILDS = {"c": ["mpicc.openmpi", "-O3", "-march=native"],
          "cpp": ["mpicxx.openmpi", "-std=c++20", "-O3", "-march=native"],
          "f90": ["mpifort.openmpi", "-O3", "-fno-inline", "-g"]}


@dataclass(frozen=True)
class Loop:
    language: str  # its file's extension
    name: str
    limit: str
    function: str = ""  # if that is not its name

    def command(self, folder: Path, seconds: float) -> list[str]:
        """Builds the program in the folder, if it is not there yet."""
        source, program = SOURCES / f"loops.{self.language}", folder / f"loops-{self.language}"
        if self.language == "py":
            return ["/usr/bin/python3", str(source), self.name, str(seconds)]
        if not program.exists():
            subprocess.run([*BUILDS[self.language], source, "-o", program], cwd=folder, check=True)
        return [str(program), self.name, str(round(25 * seconds) if self.language == "c" else seconds)]

    def limit_in(self, trace: Path) -> str | None:
        limit: str | None = next(place["limit"] for place in answer("report", trace)["places"]
                                 if place["caller"] == (self.function or self.name))
        return limit


LOOPS = [
    Loop("c", "stream", BANDWIDTH, "triad"), Loop("c", "cached", CORE, "triad"),
    Loop("c", "chase", LATENCY, "follow_links"), Loop("c", "divide", CORE, "continued_fraction"),
    Loop("c", "replicated", CORE, "continued_fraction"),
    Loop("cpp", "recurrence", CORE), Loop("cpp", "blocked", CORE), Loop("cpp", "by_rows", BANDWIDTH),
    Loop("cpp", "copy_half", BANDWIDTH), Loop("cpp", "histogram", LATENCY),
    Loop("f90", "stencil", BANDWIDTH), Loop("f90", "gather", LATENCY), Loop("f90", "exponentials", CORE),
    Loop("py", "add_arrays", BANDWIDTH), Loop("py", "take", LATENCY), Loop("py", "arc_tangents", CORE),
]


def control_ratio(loop: Loop, folder: Path) -> str:
    """How much slower it is than with data that fits the core's cache."""
    if loop.language == "c":
        return "-"

    def step_seconds(*more: str) -> float:
        command = [MPIRUN, "--allow-run-as-root", "-np", "1", *loop.command(folder, 0.5), *more]
        return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()[-1])
    return f"{step_seconds() / step_seconds('small'):.1f}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="validate-limits", description=__doc__)
    parser.add_argument("--sampler", default="perf", choices=["perf", "timer"])
    sampler = parser.parse_args().sampler
    rows = []
    with tempfile.TemporaryDirectory(prefix="mpiwhy-loops-") as name:
        folder = Path(name)
        for loop in LOOPS:
            subprocess.run([MPIRUN, "--allow-run-as-root", "-np", "1", MPIWHY, "record", "--sampler", sampler,
                            "-o", folder / loop.name, *loop.command(folder, 3)],
                           check=True, capture_output=True)
            rows.append([f"{loop.name} ({loop.language})", control_ratio(loop, folder), loop.limit,
                         loop.limit_in(folder / loop.name) or "-"])
    print_table(["Loop", "Against its control", "Limit", "Found"], rows)
    return int(any(found not in (limit, "-") for _, _, limit, found in rows))


if __name__ == "__main__":
    sys.exit(main())
