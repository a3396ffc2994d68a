"""Made-up traces, for what one small machine cannot show. They are written without any of mpiwhy's code."""

from dataclasses import dataclass
from pathlib import Path

import otf2  # type: ignore[import]

SECOND = 10**9
MICROSECOND = 10**3
# The members of the scheduler's metric, as formats/base/archive_names.hpp lists them.
SAMPLED = ("thread_cpu", "run_queue", "timeslices", "voluntary_switches", "process_cpu", "io_bytes", "cpu")


def never_off_cpu(now: int, cpu: int) -> list[int]:
    return [now, 0, 1, 0, now, 0, cpu]


@dataclass(frozen=True)
class SyntheticJob:
    """Four hosts of eight ranks compute and meet in MPI_Allreduce, fifty times."""

    slowdown_of_third_host: float = 1

    def record(self, trace: Path) -> None:
        with otf2.writer.open(str(trace), timer_resolution=SECOND) as archive:
            definitions = archive.definitions
            machine = definitions.system_tree_node("cluster", class_name="machine")
            hosts = [definitions.system_tree_node(f"node{number}", class_name="node", parent=machine)
                     for number in range(1, 5)]
            processes = [definitions.location_group(f"MPI Rank {rank}", system_tree_parent=hosts[rank // 8])
                         for rank in range(32)]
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

            work = [self.work_per_step(rank) for rank in range(len(threads))]
            for rank, (thread, own_work) in enumerate(zip(threads, work)):
                events = archive.event_writer_from_location(thread)
                now = SECOND // 100
                events.enter(0, init)
                events.metric(now, scheduler, never_off_cpu(now, rank % 8))
                events.leave(now, init)
                for _ in range(50):
                    events.metric(now + own_work, scheduler, never_off_cpu(now + own_work, rank % 8))
                    events.enter(now + own_work, allreduce)
                    events.mpi_collective_begin(now + own_work)
                    now += max(work) + 20 * MICROSECOND
                    events.mpi_collective_end(now, otf2.CollectiveOp.ALLREDUCE, world, 0, 256, 256)
                    events.metric(now, scheduler, never_off_cpu(now, rank % 8))
                    events.leave(now, allreduce)
                events.metric(now, scheduler, never_off_cpu(now, rank % 8))
                events.enter(now, finalize)
                events.leave(now + SECOND // 1000, finalize)

    def work_per_step(self, rank: int) -> int:
        """The mean does not depend on the slowdown, so the control run is the same job, balanced."""
        slowdown = self.slowdown_of_third_host if rank // 8 == 2 else 1
        mean_slowdown = (3 + self.slowdown_of_third_host) / 4
        scatter = 1 + (rank * 7 % 5 - 2) / 200
        return round(20_000 * MICROSECOND * scatter * slowdown / mean_slowdown)
