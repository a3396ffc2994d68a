"""A two-rank trace with exact times, written through OTF2's own Python module."""

import otf2
from otf2.enums import GroupType, LocationGroupType, Paradigm, RegionRole

MS = 10**6


def write_tiny_trace(folder, host="node", program="app"):
    """Rank 0 sends 100 bytes at 10 ms and 200 at 20 ms. Rank 1 waits for the second message first."""
    with otf2.writer.open(str(folder), timer_resolution=10**9) as trace:
        define = trace.definitions
        node = define.system_tree_node(host, class_name="node", parent=define.system_tree_node("machine"))
        groups = [define.location_group(f"MPI Rank {rank}", location_group_type=LocationGroupType.PROCESS,
                                        system_tree_parent=node) for rank in range(2)]
        ranks = [trace.event_writer("Master thread", group=group) for group in groups]
        for group in groups:
            define.location_group_property(group, "mpiwhy::program", value=program)
        define.group("all", GroupType.COMM_LOCATIONS, Paradigm.MPI, members=list(define.locations))
        members = define.group("world", GroupType.COMM_GROUP, Paradigm.MPI, members=[0, 1])
        world = define.comm("MPI_COMM_WORLD", members)

        def call(rank, function, start, end, event=None, *details):
            region = define.region(function, paradigm=Paradigm.MPI, region_role=RegionRole.FUNCTION)
            ranks[rank].enter(start * MS, region)
            if event:
                getattr(ranks[rank], event)((end if event == "mpi_irecv" else start) * MS, *details)
            ranks[rank].leave(end * MS, region)

        for rank in range(2):
            call(rank, "MPI_Init", 0, 1)
        call(0, "MPI_Send", 10, 11, "mpi_send", 1, world, 7, 100)
        call(0, "MPI_Send", 20, 21, "mpi_send", 1, world, 7, 200)
        call(1, "MPI_Irecv", 2, 3, "mpi_irecv_request", 1)
        call(1, "MPI_Irecv", 4, 5, "mpi_irecv_request", 2)
        call(1, "MPI_Wait", 6, 22, "mpi_irecv", 0, world, 7, 200, 2)
        call(1, "MPI_Wait", 23, 24, "mpi_irecv", 0, world, 7, 100, 1)
        for rank in range(2):
            call(rank, "MPI_Finalize", 30, 31)
    return folder
