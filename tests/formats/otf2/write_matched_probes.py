"""usage: write_matched_probes.py FOLDER

Wrote the archive in matched_probes/. That is stored because this needs OTF2 3.2 and its Python module.
"""

import sys

import otf2
from otf2.enums import GroupType, LocationGroupType, Paradigm, RegionRole

MS = 10**6
NO_MESSAGE = 2**64 - 1

with otf2.writer.open(sys.argv[1], timer_resolution=10**9) as trace:
    define = trace.definitions
    node = define.system_tree_node("node", class_name="node", parent=define.system_tree_node("machine"))
    groups = [define.location_group(f"MPI Rank {rank}", location_group_type=LocationGroupType.PROCESS,
                                    system_tree_parent=node) for rank in range(2)]
    sender, receiver = [trace.event_writer("Master thread", group=group) for group in groups]
    define.group("all", GroupType.COMM_LOCATIONS, Paradigm.MPI, members=list(define.locations))
    world = define.comm("MPI_COMM_WORLD",
                        define.group("world", GroupType.COMM_GROUP, Paradigm.MPI, members=[0, 1]))
    worker = trace.event_writer("Worker", group=groups[1])

    def call(thread, function, start, end, event=None, *details):
        region = define.region(function, paradigm=Paradigm.MPI, region_role=RegionRole.FUNCTION)
        thread.enter(start * MS, region)
        if event:
            getattr(thread, event)((start if thread is sender else end) * MS, *details)
        thread.leave(end * MS, region)

    for rank in sender, receiver:
        call(rank, "MPI_Init", 0, 1)
    receiver.buffer_flush(1 * MS, 1 * MS)
    for start, size in (10, 100), (20, 200), (30, 400), (40, 800):
        call(sender, "MPI_Send", start, start + 1, "mpi_send", 1, world, 7, size)

    # The first message is matched before the second, and received after it.
    call(receiver, "MPI_Mprobe", 2, 11, "mpi_probe", 0, world, 7, 1)
    call(receiver, "MPI_Recv", 12, 21, "mpi_recv", 0, world, 7, 200)
    call(receiver, "MPI_Mrecv", 22, 23, "mpi_mrecv", 1, 100)
    call(receiver, "MPI_Iprobe", 32, 33, "mpi_probe", 0, world, 7, NO_MESSAGE)
    call(receiver, "MPI_Improbe", 33, 34, "mpi_probe", 0, world, 7, 2)
    call(receiver, "MPI_Imrecv", 34, 35, "mpi_imrecv_request", 2, 1)
    call(receiver, "MPI_Test", 35, 36, "mpi_request_test", 1)
    call(receiver, "MPI_Wait", 36, 37, "mpi_imrecv", 1, 400)
    call(receiver, "MPI_Mprobe", 42, 43, "mpi_probe", 0, world, 7, 3)
    call(worker, "MPI_Mrecv", 44, 45, "mpi_mrecv", 3, 800)
    for rank in sender, receiver:
        call(rank, "MPI_Finalize", 50, 51)
