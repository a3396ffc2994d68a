"""Lets `mpiwhy tune` loose on planted faults that a flag can cure, and on healthy jobs. Prints a Markdown
table of each promised and measured saving, and of how much of the planted loss came back."""

import shutil
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from . import surroundings
from .cases import CASES, halo, liquid
from .changes import proposed_map
from .job import Job
from .product import Json, Unavailable, answer
from .session import print_table, recorded, run_chosen

PROMISE_TOLERANCE = 0.2
LEAST_RECOVERED = 0.9


@dataclass(frozen=True)
class Fault:
    planted: Job
    control: Job  # the same job, launched well
    steps: int = 1  # the fixes that it takes


def from_scoreboard(name: str) -> Fault:
    planted, control = CASES[name].runs[:2]
    assert isinstance(planted, Job) and isinstance(control, Job)
    return Fault(planted, control)


def on_one_host(name: str) -> Fault:
    planted = from_scoreboard(name).planted
    return Fault(planted, planted.but(hosts=1, ranks_per_host=2, rate="", delay_ms=0))


def mca(**parameters: object) -> tuple[str, ...]:
    return tuple(word for name, value in parameters.items() for word in ("--mca", name, str(value)))


wide_halo = from_scoreboard("tcp-within-host").control
over_ucx = wide_halo.but(layer="ucx", launcher_options=mca(pml_ucx_tls="any", pml_ucx_devices="any"))
broadcasts = halo.but("--steps=600 --broadcast=500000")
tiny_segments = mca(coll_tuned_use_dynamic_rules=1, coll_tuned_bcast_algorithm=3,
                    coll_tuned_bcast_algorithm_segmentsize=16)
few_large = halo.but("--steps=20 --bytes=40000000")
with_buffers = halo.but("--steps=30 --broadcast=10000000 --buffers=30")
alone = Job("halo --work=1.2", ranks_per_host=1)
crowd = halo.but("--steps=200", ranks_per_host=2 * len(surroundings.CPUS))
round_robin = proposed_map(2).before
two_threads = Job("halo --work=1.2 --steps=200 --threads=2", bound=False, threads=2,
                  launcher_options=("-x", "GOMP_SPINCOUNT=infinite"))

FAULTS = {
    **{name: from_scoreboard(name) for name in (
        "shared-core", "threads", "tcp-within-host", "lammps-shared-core", "lammps-tcp", "idle-cores.timer",
        "page-faults.perf-user", "page-faults-on-one.timer")},
    **{name: on_one_host(name) for name in (
        "slow-link", "delayed-link", "many-round-trips", "slow-link-overlapped", "lammps-slow-link")},
    "round-robin": Fault(round_robin, round_robin.but(launcher_options=())),
    "tcp-under-ucx": Fault(over_ucx.but(launcher_options=(
        *over_ucx.launcher_options, "-x", "UCX_TLS=tcp,self", "-x", "UCX_NET_DEVICES=lo")), over_ucx),
    "bad-broadcast": Fault(broadcasts.but(launcher_options=tiny_segments), broadcasts),
    "beside-another-job": Fault(alone.but(surroundings=surroundings.another_job_on_one_cpu), alone),
    "spinning-ranks": Fault(crowd.but(yields=False), crowd),
    "spinning-threads": Fault(two_threads, two_threads.but(threads=1)),
    "pinned-by-openmp": Fault(two_threads.but(threads=1, launcher_options=("-x", "GOMP_CPU_AFFINITY=0")),
                              two_threads.but(threads=1)),
    "shared-core-and-tcp": Fault(
        few_large.but(transports="self,tcp", surroundings=surroundings.all_on_one_cpu), few_large, steps=2),
    "broadcast-and-faults": Fault(
        with_buffers.but("--fresh-buffers=2", launcher_options=tiny_segments), with_buffers, steps=2),
    "healthy-halo": Fault(halo, halo, steps=0),
    "healthy-lammps": Fault(liquid, liquid, steps=0),
}


def row_of(name: str, folder: Path, repeats: int) -> list[str]:
    fault = FAULTS[name]
    tunings: list[Json] = []
    controls = []
    for number in range(repeats):
        shutil.rmtree(folder / f"tuned-{number}", ignore_errors=True)
        tunings.append(fault.planted.tune(folder / f"tuned-{number}"))
        controls.append(answer("report", recorded(fault.control, folder / f"control-{number}"))["wall_s"])
    tunings.sort(key=lambda one: float(one["runs"][0]["wall_s"] - one["runs"][one["best"]]["wall_s"]))
    runs, best = tunings[repeats // 2]["runs"], tunings[repeats // 2]["best"]
    before, after = runs[0]["wall_s"], runs[best]["wall_s"]
    kept = [run for run in runs[1:] if run["kept"]]
    if fault.steps == 0 or not kept:
        return [name, "none", f"{before:.2f}", "", "", "", "", "ok" if fault.steps == len(kept) else "MISSED"]
    errors = [run["saving_s"] / run["predicted_saving_s"] - 1 for run in kept if run["predicted_saving_s"]]
    error = max(errors, key=abs, default=0)
    recovered = (before - after) / (before - statistics.median(controls))
    return [name, "; ".join(f"`{run['change']}`" for run in kept), f"{before:.2f}",
            *(", ".join(f"{run[key]:.2f}" if run[key] else "none" for run in kept)
              for key in ("predicted_saving_s", "saving_s")),
            f"{error:+.0%}" if errors else "", f"{recovered:.0%}",
            "TOO LITTLE" if recovered < LEAST_RECOVERED else "WRONG SIZE" if abs(error) > PROMISE_TOLERANCE
            else "ok"]


def main() -> int:
    results = run_chosen("examples/validate-fixes", __doc__, list(FAULTS), row_of)
    rows = [[name, f"not run: {row}"] if isinstance(row, Unavailable) else row for name,
            row in results.items()]
    print_table(["Case", "Fixes kept", "Before (s)", "Promised (s)", "Saved (s)", "Error", "Recovered",
                 "Verdict"],
                rows)
    return int(any(len(row) > 2 and row[-1] != "ok" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
