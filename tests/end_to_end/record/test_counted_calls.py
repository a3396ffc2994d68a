"""Local queries and failed polls that a site repeats are counted."""

import pytest

from archive import Archive, assert_other_tools_read, assert_valid
from product import INPUTS, LIBRARY, ROOT, answer, needs_inputs, run
from recording import OPEN_MPI, calls_in, launch, on_each_mpi, size_of

ROUNDS = 1_000_000


def built(folder, mpi=OPEN_MPI):
    run(mpi.c_compiler, "-g", "-O1", "-fno-optimize-sibling-calls", ROOT / "tests/recorder/trivial_calls.c",
        "-o", "app", cwd=folder)
    return folder / "app"


def regions_of(trace, function):
    return sum(enter.function == function for enter in Archive(trace).of("ENTER"))


@on_each_mpi
@pytest.mark.parametrize("options", [{}, {"keep": "2M"}, {"journal": "copied"}], ids=str)
def test_queries_are_counted_exactly_for_each_caller(mpi, options, tmp_path):
    launch(tmp_path, mpi.command(1, built(tmp_path, mpi), "queries", ROUNDS, **options))
    assert_valid(tmp_path / "trace")
    report = answer("report", tmp_path / "trace")
    assert calls_in(report)["MPI_Comm_size"] == ROUNDS
    assert sorted(site["calls"] for site in report["call_sites"] if site["function"] == "MPI_Comm_rank") == [
        1, ROUNDS // 10, ROUNDS * 9 // 10]
    assert size_of(tmp_path / "trace") < ROUNDS


@on_each_mpi
def test_a_kill_loses_no_count(mpi, tmp_path):
    launch(tmp_path, mpi.command(1, built(tmp_path, mpi), "polls_and_queries", ROUNDS, "killed"), status=None)
    calls = calls_in(answer("report", tmp_path / "trace"))
    assert [calls[f"MPI_{name}"] for name in ("Request_get_status", "Comm_size", "Iprobe")] == 3 * [ROUNDS]
    assert size_of(tmp_path / "trace") < 2 * ROUNDS
    assert_other_tools_read(tmp_path / "trace", tmp_path)


@pytest.mark.parametrize("is_first", [False, True])
def test_a_query_that_passes_through_another_profiler_counts_once(is_first, tmp_path):
    (tmp_path / "other.c").write_text("""
        #include <mpi.h>
        int MPI_Comm_size(MPI_Comm comm, int* size) { return PMPI_Comm_size(comm, size); }""")
    run(OPEN_MPI.c_compiler, "-O2", "-shared", "-fPIC", "other.c", "-o", "other.so", cwd=tmp_path)
    preload = f"{tmp_path}/other.so:{LIBRARY}" if is_first else f"{LIBRARY}:{tmp_path}/other.so"
    launch(tmp_path, OPEN_MPI.command(1, built(tmp_path), "queries", ROUNDS, preload=preload))
    assert calls_in(answer("report", tmp_path / "trace"))["MPI_Comm_size"] == ROUNDS


@pytest.mark.parametrize("every_call", [0, 1])
def test_a_signal_handlers_call_does_not_take_the_place_of_the_one_it_interrupts(every_call, tmp_path):
    rounds = ROUNDS * (3 if every_call else 20)
    command = OPEN_MPI.command(1, built(tmp_path), "queries_amid_signals", rounds, every_call=every_call)
    assert launch(tmp_path, command).stdout == "0\n"


def test_every_call_keeps_them_all(tmp_path):
    launch(tmp_path, OPEN_MPI.command(1, built(tmp_path), "polls_and_queries", 5000, every_call=1))
    assert [regions_of(tmp_path / "trace", name) for name in ("MPI_Comm_size", "MPI_Iprobe")] == [5000, 5000]


def test_a_sites_first_calls_are_recorded_one_by_one(tmp_path):
    launch(tmp_path, OPEN_MPI.command(1, built(tmp_path), "polls_and_queries", 900))
    assert [regions_of(tmp_path / "trace", name) for name in ("MPI_Comm_size", "MPI_Iprobe")] == [900, 900]


def test_work_between_polls_stays_work(tmp_path):
    computed = float(launch(tmp_path, OPEN_MPI.command(1, built(tmp_path), "polls_then_work", 300)).stdout)
    report = answer("report", tmp_path / "trace")
    assert calls_in(report)["MPI_Test"] == 300 * 501 and report["messages"]["unmatched"] == 0
    assert report["per_rank"][0]["compute_s"] >= 0.98 * computed


def test_work_inside_polls_stays_communication(tmp_path):
    polls = int(launch(tmp_path, OPEN_MPI.command(2, built(tmp_path), "polls_that_copy", 60)).stdout)
    report = answer("report", tmp_path / "trace")
    assert calls_in(report)["MPI_Testall"] == polls
    poller = report["per_rank"][1]
    assert poller["compute_s"] < 0.2 * poller["communication_s"]


@needs_inputs
def test_a_users_loop_of_queries_is_named_in_a_small_trace(tmp_path):
    run(OPEN_MPI.c_compiler, "-g", "-O2", INPUTS / "users/comm_size_in_loop.c", "-o", "app", cwd=tmp_path)
    launch(tmp_path, OPEN_MPI.command(1, "./app"))
    report = answer("report", tmp_path / "trace")
    assert report["complete"] and not report["estimated"] and size_of(tmp_path / "trace") < 10 << 20
    assert calls_in(report)["MPI_Comm_size"] == 480 * 450_000
    assert "many_calls" in [finding["reason"] for finding in report["findings"]]
    assert any("Recording" in warning for warning in report["warnings"])
