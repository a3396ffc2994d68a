"""Each kind of hang gets its verdict, while the job runs and after it is killed."""

import time

import pytest

from product import answer, mpiwhy
from recording import killed_afterwards, on_each_mpi, wait_until

HANGS = {
    "cycle": ("deadlock", [0, 1], ["Rank 0 waits for rank 1 in MPI_Recv", "long_jobs.cpp"]),
    "mismatch": ("deadlock", [0, 1], ["MPI_Allreduce", "MPI_Barrier", "do not match"]),
    "ended": ("deadlock", [0, 1], ["MPI_Barrier", "entered MPI_Finalize"]),
    "polling": ("deadlock", [0, 1], ["Rank 0 waits for rank 1 in MPI_Iprobe"]),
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
        [finding] = report["findings"]
        assert (finding["cause"], finding["ranks"]) == ("hang", ranks)
        assert all(word in finding["evidence"] for word in words), finding["evidence"]
        causes = report["causes_s"]
        assert sum(filter(None, causes.values())) == pytest.approx(report["wall_s"])
        assert causes["hang"] >= 0.9 * hang["for_s"] > 2 * report["communication_s"]
    for form, name in [("text", "Waiting that never ended"), ("csv", "\nhang,"),
                       ("html", "Waiting that never ended")]:
        assert name in mpiwhy("report", tmp_path / "trace", "--format", form).stdout


@on_each_mpi
def test_a_slow_job_that_advances_is_no_hang(mpi, tmp_path):
    with killed_afterwards(tmp_path, mpi.scenario(2, "stuck", "slow")):
        wait_until((tmp_path / "waiting").exists)
        time.sleep(2)
        assert answer("report", "--live", tmp_path / "trace")["hang"] is None
    report = answer("report", tmp_path / "trace")
    assert report["hang"] is None and "hang" not in report["causes_s"]
    assert sum(filter(None, report["causes_s"].values())) == pytest.approx(report["wall_s"])
