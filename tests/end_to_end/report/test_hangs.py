"""Each kind of hang gets its verdict, while the job runs and after it is killed."""

import time

import pytest

from product import answer
from recording import killed_afterwards, on_each_mpi, wait_until

HANGS = {
    "cycle": ("deadlock", [0, 1], ["rank 0 waits for rank 1 in MPI_Recv", "long_jobs.cpp"]),
    "mismatch": ("deadlock", [0, 1], ["MPI_Allreduce", "MPI_Barrier", "do not match"]),
    "computing": ("outside_mpi", [1], ["spin_for_ever"]),
    "reading": ("outside_mpi", [1], ["asleep in read"]),
}


@on_each_mpi
@pytest.mark.parametrize("way", HANGS)
def test_a_hang_is_named(mpi, way, tmp_path):
    kind, ranks, words = HANGS[way]
    looks = []

    def is_seen():
        time.sleep(0.3)
        looks.append(answer("report", "--live", tmp_path / "trace"))
        return looks[-1]["hang"]

    with killed_afterwards(tmp_path, mpi.scenario(2, "stuck", way)):
        wait_until((tmp_path / "waiting").exists)
        wait_until(is_seen, seconds=20)
        time.sleep(1)
    for report, state in ((looks[-1], "running"), (answer("report", tmp_path / "trace"), "killed")):
        hang = report["hang"]
        assert (report["state"], hang["kind"], hang["ranks"]) == (state, kind, ranks)
        assert hang["mismatched_collectives"] == (way == "mismatch")
        assert all(word in report["verdict"] for word in words), report["verdict"]


@on_each_mpi
def test_a_slow_job_that_advances_is_no_hang(mpi, tmp_path):
    with killed_afterwards(tmp_path, mpi.scenario(2, "stuck", "slow")):
        wait_until((tmp_path / "waiting").exists)
        time.sleep(2)
        assert answer("report", "--live", tmp_path / "trace")["hang"] is None
    assert answer("report", tmp_path / "trace")["hang"] is None
