"""Programs that count their own calls and messages agree with their traces."""

import os
from collections import Counter

import pytest

from archive import Archive
from product import MPIWHY, answer
from recording import OPEN_MPI, assert_agrees_with_ledger, launch, on_each_mpi, record

SEEDS = int(os.environ.get("MPIWHY_TEST_SEEDS", 3))


def assert_sizes_match(archive):
    assert all(send["Length"] == receive["Length"] for send, receive in archive.messages())


def needs_mpi_4(mpi):
    if b"MPI_Isendrecv" not in mpi.built("scenarios").read_bytes():
        pytest.skip("this library has MPI 3")


@on_each_mpi
def test_every_form_of_message_is_counted_once_with_its_true_size(mpi, tmp_path):
    archive = record(tmp_path, mpi.scenario(2, "messages"))
    assert_sizes_match(archive)
    kinds = Counter(event.kind for event in archive.events)
    assert kinds["MPI_ISEND"] == kinds["MPI_ISEND_COMPLETE"]
    assert kinds["MPI_REQUEST_CANCELLED"] == 2
    assert kinds["MPI_IRECV_REQUEST"] == kinds["MPI_IRECV"] + 2
    assert assert_agrees_with_ledger(tmp_path)["complete"]


@on_each_mpi
def test_a_message_past_four_gibibytes_keeps_its_size(mpi, tmp_path):
    [(send, receive)] = record(tmp_path, mpi.scenario(2, "huge")).messages()
    assert send["Length"] == receive["Length"] == 4100 << 20
    assert_agrees_with_ledger(tmp_path)


@on_each_mpi
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_program_agrees_with_its_own_count(mpi, seed, tmp_path):
    assert_sizes_match(record(tmp_path, mpi.scenario(3, "random", seed, fold_polls=seed % 2)))
    assert_agrees_with_ledger(tmp_path)


def blocks_of(function, rank, in_place):
    """Blocks sent and received on four ranks with root 1, as Score-P counts them."""
    own = int(in_place)
    if function == "Bcast":
        return (4, 1) if rank == 1 else (0, 1)
    if function.startswith("Scatter"):
        return (4 - own, 1 - own) if rank == 1 else (0, 1)
    if function in ("Reduce", "Gather", "Gatherv"):
        return (1 - own, 4 - own) if rank == 1 else (1, 0)
    special = {"Barrier": (0, 0), "Scan": (4 - rank - own, rank + 1 - own), "Exscan": (3 - rank, rank)}
    return special.get(function, (4 - own, 4 - own))


@on_each_mpi
@pytest.mark.parametrize("buffers", ["apart", "in_place"])
def test_collectives_have_root_and_bytes_and_ignored_arguments_are_not_read(mpi, buffers, tmp_path):
    ends = record(tmp_path, mpi.scenario(4, "collectives", buffers)).of("MPI_COLLECTIVE_END")
    assert len(ends) == 4 * 17
    for end in ends:
        name = end.function.removeprefix("MPI_")
        sent, received = blocks_of(name, end.id, buffers == "in_place")
        rooted = name in ("Bcast", "Reduce", "Gather", "Gatherv", "Scatter", "Scatterv")
        assert (end["Operation"], end["Root"], end["Sent"], end["Received"]) == (
            name.upper(), 1 if rooted else "NONE", 40 * sent, 40 * received)
    assert_agrees_with_ledger(tmp_path)


@on_each_mpi
def test_non_blocking_and_neighbourhood_collectives_have_their_sizes(mpi, tmp_path):
    archive = record(tmp_path, mpi.scenario(4, "immediate_collectives"))
    for rank, neighbours in enumerate([1, 2, 2, 1]):
        done = archive.of("NON_BLOCKING_COLLECTIVE_COMPLETE", location=rank)
        assert [(end["Operation"], end["Sent"], end["Received"]) for end in done] == [
            ("ALLGATHER", 40 * neighbours, 40 * neighbours), ("ALLREDUCE", 160, 160),
            ("BCAST", 160 if rank == 1 else 0, 40)]
    assert len(archive.of("NON_BLOCKING_COLLECTIVE_REQUEST")) == 12
    assert assert_agrees_with_ledger(tmp_path)["functions"]["MPI_Neighbor_alltoall"]["bytes_sent"] == 240


@on_each_mpi
def test_every_way_of_making_a_communicator_names_the_right_peers(mpi, tmp_path):
    archive = record(tmp_path, mpi.scenario(4, "communicators"))
    assert all(send.id == receive["Tag"] for send, receive in archive.messages())
    assert len(archive.defined("INTER_COMM")) == 3
    [copy] = [comm for comm in archive.defined("COMM") if comm["Name"] == "my copy"]
    assert copy["Parent"] == "MPI_COMM_WORLD"
    broadcasts = Counter((end["Root"], end["Sent"], end["Received"])
                         for end in archive.of("MPI_COLLECTIVE_END")
                         if end["Operation"] == "BCAST")
    assert broadcasts == {("SELF", 80, 0): 3, ("THIS_GROUP", 0, 0): 3, (0, 0, 40): 6}
    assert_agrees_with_ledger(tmp_path)


@on_each_mpi
def test_one_sided_calls_have_their_records_and_sizes(mpi, tmp_path):
    archive = record(tmp_path, mpi.scenario(2, "one_sided"))
    assert [(put["Remote"], put["Bytes"]) for put in archive.of("RMA_PUT", location=0)] == [(1, 40), (1, 28),
                                                                                            (1, 4)]
    assert [(atomic["Sent"], atomic["Received"]) for atomic in archive.of("RMA_ATOMIC", location=0)] == [
        (20, 0), (0, 12), (4, 4)]
    begun = archive.of("RMA_PUT", "RMA_GET", "RMA_ATOMIC", location=0)
    ended = archive.of("RMA_OP_COMPLETE_NON_BLOCKING", location=0)
    assert sorted(event["Matching"] for event in begun) == sorted(event["Matching"] for event in ended)
    assert len(archive.defined("RMA_WIN")) == 1 and len(archive.of("RMA_GROUP_SYNC")) == 8
    functions = assert_agrees_with_ledger(tmp_path)["functions"]
    assert (functions["MPI_Put"]["bytes_sent"], functions["MPI_Get"]["bytes_received"]) == (88, 160)


@on_each_mpi
def test_file_calls_have_their_records_and_sizes_and_inner_calls_stay_hidden(mpi, tmp_path):
    archive = record(tmp_path, mpi.scenario(2, "files"))
    assert [(begin["Mode"], begin["Bytes Request"])
            for begin in archive.of("IO_OPERATION_BEGIN", location=0)] == [
        ("WRITE", 400), ("WRITE", 40), ("READ", 400), ("READ", 120)]
    assert [end["Bytes Result"] for end in archive.of("IO_OPERATION_COMPLETE", location=0)] == [400, 40, 8,
                                                                                                120]
    assert [file["Name"] for file in archive.defined("IO_REGULAR_FILE")] == ["data"]
    assert assert_agrees_with_ledger(tmp_path)["functions"]["MPI_File_write_at_all"]["bytes_sent"] == 800


@on_each_mpi
def test_each_thread_has_a_location_and_requests_may_change_threads(mpi, tmp_path):
    archive = record(tmp_path, mpi.scenario(2, "threads"))
    assert len(archive.defined("LOCATION")) == 8
    assert_sizes_match(archive)
    assert len(archive.of("MPI_IRECV", location=0)) == 3
    assert_agrees_with_ledger(tmp_path)


@on_each_mpi
def test_mpi_4_is_modelled_or_said_to_be_only_timed(mpi, tmp_path):
    needs_mpi_4(mpi)
    archive = record(tmp_path, mpi.scenario(2, "mpi_4"))
    assert_sizes_match(archive)
    assert [end["Sent"] for end in archive.of("NON_BLOCKING_COLLECTIVE_COMPLETE", location=0)] == [160] * 3
    assert "MPI_Psend_init" in " ".join(assert_agrees_with_ledger(tmp_path)["warnings"])


@on_each_mpi
def test_a_program_with_only_a_session_is_recorded(mpi, tmp_path):
    needs_mpi_4(mpi)
    assert record(tmp_path, mpi.scenario(2, "session")).properties(1)["ending"] == "finalized"
    assert assert_agrees_with_ledger(tmp_path)["complete"]


def test_spawned_processes_get_an_archive_of_their_own(tmp_path):
    launch(tmp_path, [MPIWHY, "record", "-o", "trace", "--", OPEN_MPI.launcher, "-np", 2,
                      OPEN_MPI.built("scenarios"), "spawn"])
    assert len(Archive(tmp_path / "trace/spawned").defined("LOCATION")) == 2
    report = answer("report", tmp_path / "trace")
    assert report["functions"]["MPI_Sendrecv"]["calls"] == 2 and report["messages"]["unmatched"] == 0
    assert "MPI_Comm_spawn" in " ".join(report["warnings"])
