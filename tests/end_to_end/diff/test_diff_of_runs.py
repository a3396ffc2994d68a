"""`mpiwhy diff` on real runs that differ in one known way."""

import re
import shutil
import sys

import pytest

from lab.job import MPIRUN, TWO_HOSTS, Job
from lab.product import PROGRAMS
from product import MPIWHY, answer, mpiwhy, run
from two_host_lab import SLURM, needs_lab, needs_slurm, record

HALO = Job("halo --work=0.4 --steps=20")


def differences(diff, kind):
    return [difference for difference in diff["differences"] if difference["kind"] == kind]


@pytest.fixture(scope="module")
def upgrade(tmp_path_factory):
    """After an upgrade two settings differ, one of them misspelt, but what costs time is the file server."""
    folder = tmp_path_factory.mktemp("upgrade")
    before = HALO.but(launcher_options=("-x", "I_MPI_PIN=1"))
    after = HALO.but("--file-io=1", launcher_options=("-x", "I_MPI_PIN=0", "-x", "I_MPI_FABRIC=shm:ofi"))
    return record(before, folder / "before"), record(after, folder / "after")


def test_the_measured_cause_is_the_verdict_and_a_changed_setting_only_a_lead(upgrade):
    diff = answer("diff", *upgrade)
    assert (diff["findings"][0]["cause"], diff["findings"][0]["reason"]) == ("blocked", "file_io")
    assert {"kind": "environment", "name": "I_MPI_PIN", "a": "1", "b": "0"} in diff["differences"]
    assert sum(filter(None, diff["causes_s"].values())) == pytest.approx(diff["delta_s"], abs=1e-6)
    assert not diff["identical"]
    assert "I_MPI_PIN" in mpiwhy("diff", *upgrade).stdout


def test_the_text_has_no_identifier_of_the_json_and_no_share_above_the_whole(upgrade):
    for order in (upgrade, upgrade[::-1]):
        text = mpiwhy("diff", *order).stdout
        assert "Environment" in text
        assert not re.search(r"\b(loaded_library|shared_memory|file_io|cpu_contention)\b", text)
        assert max(int(share) for share in re.findall(r"(\d+)%", text)) <= 100


def test_a_near_miss_of_a_real_setting_is_pointed_out(upgrade):
    for document in (answer("diff", *upgrade), answer("report", upgrade[1])):
        assert any("I_MPI_FABRICS" in warning for warning in document["warnings"]), document["warnings"]


def test_a_setting_for_another_mpi_is_pointed_out(upgrade):
    warnings = answer("report", upgrade[0])["warnings"]
    assert any("I_MPI_PIN" in warning and "Intel MPI" in warning for warning in warnings), warnings


def test_runs_with_other_arguments_are_said_not_to_be_comparable(upgrade):
    assert any("arguments" in warning for warning in answer("diff", *upgrade)["warnings"])


def test_a_copy_of_a_trace_is_recognised_as_the_same_data(upgrade, tmp_path):
    diff = answer("diff", upgrade[0], shutil.copytree(upgrade[0], tmp_path / "copy"))
    assert diff["identical"]
    assert (diff["delta_s"], diff["findings"], diff["differences"]) == (0, [], [])


def test_fail_above_fails_only_a_run_that_got_slower_by_more(upgrade):
    before, after = upgrade
    mpiwhy("diff", before, after, "--fail-above", "5%", status=1)
    mpiwhy("diff", before, after, "--fail-above", "5000%", status=0)
    mpiwhy("diff", after, before, "--fail-above", "5%", status=0)


@needs_lab
def test_round_robin_placement_sends_twice_the_bytes_over_the_network(tmp_path):
    job = Job("halo --work=0.02 --steps=20 --bytes=50000", hosts=2, ranks_per_host=2, rate="25mbit")
    block = record(job, tmp_path / "block")
    round_robin = record(job.but(launcher_options=("--map-by", "node")), tmp_path / "round-robin")
    assert answer("report", block)["messages"]["network_bytes"] == 4 * 20 * 50000
    assert answer("report", round_robin)["messages"]["network_bytes"] == 8 * 20 * 50000
    diff = answer("diff", block, round_robin)
    assert differences(diff, "placement")
    assert diff["findings"][0]["cause"] == "network"


@needs_lab
@needs_slurm
def test_srun_and_mpirun_differ_in_launcher_binding_and_the_cost_of_init(tmp_path):
    job = f"{MPIWHY} record -o $launcher {PROGRAMS}/halo --work=0.2"
    script = (f"launcher=srun && srun --mpi=pmix --cpu-bind=cores {job} && "
              f"launcher=mpirun && {MPIRUN} --bind-to none {job}")
    run(TWO_HOSTS, sys.executable, SLURM, "sh", "-c", script, cwd=tmp_path)

    diff = answer("diff", "srun", "mpirun", cwd=tmp_path)
    assert [(entry["a"], entry["b"]) for entry in differences(diff, "launcher")] == [("srun", "mpirun")]
    assert differences(diff, "binding")
    assert not differences(diff, "placement")
    reports = [answer("report", tmp_path / launcher) for launcher in ("srun", "mpirun")]
    assert all(report["complete"] and report["init_s"]["max"] > 0 for report in reports)
    assert diff["causes_s"]["startup"] == pytest.approx(
        reports[1]["causes_s"]["startup"] - reports[0]["causes_s"]["startup"], abs=1e-6)
    assert "MPI_Init" in mpiwhy("diff", "srun", "mpirun", cwd=tmp_path).stdout
