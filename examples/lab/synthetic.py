"""Made-up traces, for what one small machine cannot show. They are written without any of mpiwhy's code."""

from dataclasses import dataclass
from pathlib import Path

import otf2  # type: ignore[import]

SECOND = 10**9
MICROSECOND = 10**3
STEPS = 50
# The members of the scheduler's metric, as formats/archive/names.hpp lists them.
SAMPLED = ("thread_cpu", "run_queue", "timeslices", "voluntary_switches", "process_cpu", "io_bytes", "cpu")


def never_off_cpu(now: int, cpu: int) -> list[int]:
    return [now, 0, 1, 0, now, 0, cpu]


@dataclass(frozen=True)
class SyntheticJob:
    """The ranks compute and meet in MPI_Allreduce, fifty times. Start-up takes 10 ms and shutdown 1 ms."""

    hosts: int = 4
    ranks_per_host: int = 8
    work: float = 1  # seconds per rank
    slowdown_of_third_host: float = 1

    def record(self, trace: Path) -> None:
        with otf2.writer.open(str(trace), timer_resolution=SECOND) as archive:
            definitions = archive.definitions
            machine = definitions.system_tree_node("cluster", class_name="machine")
            hosts = [definitions.system_tree_node(f"node{number}", class_name="node", parent=machine)
                     for number in range(1, self.hosts + 1)]
            places = [(host, cpu) for host in range(self.hosts) for cpu in range(self.ranks_per_host)]
            processes = [definitions.location_group(f"MPI Rank {rank}", system_tree_parent=hosts[host])
                         for rank, (host, _) in enumerate(places)]
            threads = [definitions.location("Master thread", group=process) for process in processes]
            mpi = otf2.Paradigm.MPI
            definitions.group("", group_type=otf2.GroupType.COMM_LOCATIONS, paradigm=mpi, members=threads)
            everyone = definitions.group("", group_type=otf2.GroupType.COMM_GROUP, paradigm=mpi,
                                         members=threads)
            world = definitions.comm("MPI_COMM_WORLD", group=everyone)
            init = definitions.region("MPI_Init", paradigm=mpi)
            finalize = definitions.region("MPI_Finalize", paradigm=mpi)
            allreduce = definitions.region("MPI_Allreduce", paradigm=mpi,
                                           region_role=otf2.RegionRole.COLL_ALL2ALL)
            scheduler = definitions.metric_class([
                definitions.metric_member(f"mpiwhy::{name}", value_type=otf2.Type.UINT64)
                for name in SAMPLED])

            work = [self.work_per_step(host, cpu) for host, cpu in places]
            for thread, (_, cpu), own_work in zip(threads, places, work):
                events = archive.event_writer_from_location(thread)
                now = SECOND // 100
                events.enter(0, init)
                events.metric(now, scheduler, never_off_cpu(now, cpu))
                events.leave(now, init)
                for _ in range(STEPS):
                    events.metric(now + own_work, scheduler, never_off_cpu(now + own_work, cpu))
                    events.enter(now + own_work, allreduce)
                    events.mpi_collective_begin(now + own_work)
                    now += max(work) + 20 * MICROSECOND
                    events.mpi_collective_end(now, otf2.CollectiveOp.ALLREDUCE, world, 0, 256, 256)
                    events.metric(now, scheduler, never_off_cpu(now, cpu))
                    events.leave(now, allreduce)
                events.metric(now, scheduler, never_off_cpu(now, cpu))
                events.enter(now, finalize)
                events.leave(now + SECOND // 1000, finalize)

    def work_per_step(self, host: int, cpu: int) -> int:
        """The mean does not depend on the slowdown, so the control run is the same job, balanced."""
        slowdown = self.slowdown_of_third_host if host == 2 else 1
        mean_slowdown = (self.hosts - 1 + self.slowdown_of_third_host) / self.hosts
        scatter = 1 - (host + 2 * cpu) % 5 / 200
        return round(self.work / STEPS * SECOND * scatter * slowdown / mean_slowdown)
