"""The simulated scoreboard's cases. Sizes, rates and the faulty host are drawn from a seed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from .cluster import GIGABIT, Cluster, SimulatedJob

IDEAL_RATE = 1e15
KILOBYTE = 1024


@dataclass(frozen=True)
class ClusterCase:
    description: str
    job: SimulatedJob
    planted: str = ""  # "cause/reason"; empty for a healthy run
    cured: SimulatedJob | None = None
    change: dict[str, float] | None = None  # of the cluster's `rate` or `latency`, to be predicted


class Draw:
    def __init__(self, seed: int, name: str):
        self.chance = Random(f"{seed} {name}")
        self.seed = seed

    def between(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.chance.random())

    def kilobytes(self, low: int, high: int) -> int:
        return round(self.between(low, high)) * KILOBYTE

    def cluster(self, hosts: int = 16, ranks_per_host: int = 8, **more: Any) -> Cluster:
        return Cluster(hosts, ranks_per_host, self.chance.choice([10, 25, 40, 100]) * GIGABIT,
                       self.between(1.5e-6, 10e-6), **more)

    def job(self, pattern: str, cluster: Cluster, link_bytes: float, work: float,
            **settings: Any) -> SimulatedJob:
        """A step computes for about `work` times as long as a host's link needs for `link_bytes`."""
        seconds = work * self.between(0.7, 1.4) * (link_bytes / cluster.rate + 10 * cluster.latency)
        usual = {"steps": 12, "columns": 16, "jitter": 0.02, "seed": self.seed, "work": seconds}
        return SimulatedJob(pattern, cluster, usual | settings)

    def stencil(self, cluster: Cluster, work: float, pattern: str = "stencil",
                **settings: Any) -> SimulatedJob:
        size = self.kilobytes(64, 512)
        return self.job(pattern, cluster, 2 * cluster.ranks_per_host * size, work, bytes=size, **settings)

    def transposes(self, pattern: str, cluster: Cluster, work: float, columns: int) -> SimulatedJob:
        size = self.kilobytes(32, 256)
        return self.job(pattern, cluster, cluster.ranks_per_host * columns * size, work, bytes=size,
                        columns=columns, steps=6)

    def solver(self, cluster: Cluster, pattern: str = "solver", **settings: Any) -> SimulatedJob:
        cluster = replace(cluster, latency=self.between(8e-6, 40e-6))
        size = 8 * round(self.between(1, 16))
        return self.job(pattern, cluster, 0, 1, **({"bytes": size, "steps": 30} | settings))

    def bandwidth(self, description: str, job: SimulatedJob) -> ClusterCase:
        return ClusterCase(description, job, "network/bandwidth", job.on(rate=IDEAL_RATE),
                           {"rate": job.cluster.rate * self.chance.choice([0.4, 2, 4])})

    def latency(self, description: str, job: SimulatedJob) -> ClusterCase:
        return ClusterCase(description, job, "network/latency", job.on(latency=0),
                           {"latency": job.cluster.latency * self.chance.choice([0.1, 0.3, 3])})

    def slow_link(self, description: str, job: SimulatedJob, **more: Any) -> ClusterCase:
        slow = {self.chance.randrange(job.cluster.hosts): self.between(4, 10)}
        return ClusterCase(description, job.on(slow_links=slow, **more), "network/slow_link", job,
                           {"rate": 2 * job.cluster.rate})

    def thin_spine(self, description: str, job: SimulatedJob, thinning: float) -> ClusterCase:
        thin = job.on(thinning=thinning * self.between(0.8, 1.4))
        return ClusterCase(description, thin, "network/congestion", job, {"rate": 4 * job.cluster.rate})

    def slow_host(self, description: str, job: SimulatedJob) -> ClusterCase:
        """The control shares the slow host's extra time out, as a perfect balance would."""
        times = self.between(1.4, 2)
        slow = job.on(slow_hosts={self.chance.randrange(job.cluster.hosts): times})
        even = job.but(work=job.settings["work"] * (1 + (times - 1) / job.cluster.hosts))
        return ClusterCase(description, slow, "imbalance/slow_host", even)


def bad_broadcast(draw: Draw) -> ClusterCase:
    job = draw.stencil(draw.cluster(), 8, "coupled", broadcast=draw.kilobytes(512, 1024))
    return ClusterCase("a broadcast from the root to each rank in turn",
                       replace(job, algorithm="bcast:flattree"),
                       "network/slow_collective", replace(job, algorithm="bcast:binomial_tree"))


def uneven_work(draw: Draw) -> ClusterCase:
    job = draw.stencil(draw.cluster(), 40)
    return ClusterCase("stencil; every seventh rank has more work", job.but(skew=draw.between(0.3, 0.8)),
                       "imbalance/work", job)


def noise(draw: Draw) -> ClusterCase:
    job = draw.stencil(draw.cluster(), 40, steps=60)
    noisy = job.but(noise=job.settings["work"] * draw.between(0.5, 1), noise_chance=0.01)
    return ClusterCase("stencil; brief delays on random ranks", noisy, "serialization", job)


def farm(draw: Draw) -> ClusterCase:
    size = draw.kilobytes(512, 2048)
    job = draw.job("farm", draw.cluster(), 128 * size, 0.3, bytes=size, steps=8)
    return replace(draw.bandwidth("task farm; the master's link is full", job),
                   planted="network/root_bottleneck")


def large_reduction(draw: Draw, work: float) -> SimulatedJob:
    size = draw.kilobytes(1024, 4096)
    return draw.job("reduction", draw.cluster(), 2 * size, work, bytes=size, steps=2)


def with_wrong_clocks(job: SimulatedJob) -> SimulatedJob:
    return job.but(clock_error=2 * job.cluster.latency)


CASES: dict[str, Callable[[Draw], ClusterCase]] = {
    "stencil": lambda draw: draw.bandwidth("2D stencil", draw.stencil(draw.cluster(), 1)),
    "stencil-3d": lambda draw: draw.bandwidth(
        "3D stencil on a fat tree",
        draw.stencil(draw.cluster(32, 8, hosts_per_leaf=8), 1, columns=8, plane=64, steps=4)),
    "stencil-overlapped": lambda draw: draw.bandwidth(
        "stencil; computing hides a part", draw.stencil(draw.cluster(), 0.6, overlap=0.5)),
    "stencil-wrong-clocks": lambda draw: draw.bandwidth(
        "stencil; clocks are off by the latency", with_wrong_clocks(draw.stencil(draw.cluster(), 1))),
    "rows": lambda draw: draw.bandwidth("all-to-all within rows",
                                        draw.transposes("rows", draw.cluster(), 1, 16)),
    "rows-round-robin": lambda draw: draw.bandwidth(
        "the same; rows share hosts", draw.transposes("rows", draw.cluster(round_robin=True), 1, 8)),
    "pencils": lambda draw: draw.bandwidth(
        "pencil transposes", draw.transposes("pencils", draw.cluster(32, 8), 0.5, 16)),
    "sparse": lambda draw: draw.bandwidth(
        "sparse MPI_Alltoallv", draw.stencil(draw.cluster(), 1, "sparse", steps=2)),
    "reduction": lambda draw: draw.bandwidth("allreduce of megabytes", large_reduction(draw, 1)),
    "farm": farm,
    "solver": lambda draw: draw.latency("solver", draw.solver(draw.cluster())),
    "solver-1024": lambda draw: draw.latency(
        "solver", replace(draw.solver(draw.cluster(64, 16), columns=32, steps=4), algorithm="allreduce:rdb")),
    "solver-wrong-clocks": lambda draw: draw.latency(
        "solver; clocks are off by the latency", with_wrong_clocks(draw.solver(draw.cluster()))),
    "dot-products": lambda draw: draw.latency("only small allreduces",
                                              draw.solver(draw.cluster(), "reduction")),
    "slow-link": lambda draw: draw.slow_link("stencil", draw.stencil(draw.cluster(), 10)),
    "slow-link-1024": lambda draw: draw.slow_link(
        "3D stencil", draw.stencil(draw.cluster(64, 16), 10, columns=8, plane=64, steps=3)),
    "slow-link-pipeline": lambda draw: draw.slow_link(
        "pipeline", draw.stencil(draw.cluster(), 0.6, "pipeline", columns=8, steps=80)),
    "slow-link-pencils": lambda draw: draw.slow_link(
        "pencil transposes", draw.transposes("pencils", draw.cluster(), 4, 8), tells_slow_links=True),
    "slow-link-and-host": lambda draw: draw.slow_link(
        "stencil; another host computes slowly", draw.stencil(draw.cluster(slow_hosts={3: 1.2}), 4)),
    "thin-spine": lambda draw: draw.thin_spine(
        "stencil on a fat tree", draw.stencil(draw.cluster(32, 8, hosts_per_leaf=8), 6), 24),
    "thin-spine-pencils": lambda draw: draw.thin_spine(
        "pencil transposes on a fat tree",
        draw.transposes("pencils", draw.cluster(hosts_per_leaf=4), 2, 16), 6),
    "bad-broadcast": bad_broadcast,
    "slow-host": lambda draw: draw.slow_host("stencil", draw.stencil(draw.cluster(32, 8), 40)),
    "uneven-work": uneven_work,
    "noise": noise,
    "healthy-stencil": lambda draw: ClusterCase("3D stencil on a fat tree", with_wrong_clocks(
        draw.stencil(draw.cluster(32, 16, hosts_per_leaf=8), 80, columns=8, plane=64, steps=3))),
    "healthy-pencils": lambda draw: ClusterCase(
        "pencil transposes", draw.transposes("pencils", draw.cluster(), 50, 16)),
}
