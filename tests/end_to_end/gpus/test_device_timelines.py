"""Score-P's traces from real GPUs. The answers were read with python3-otf2."""

import pytest

from product import INPUTS, answer, mpiwhy, needs_inputs
from stand_in_gpus import finding_for, gpu_reasons

pytestmark = needs_inputs
CLOVERLEAF, JACOBI = (INPUTS / "public/otf2" / name for name in ("cloverleaf_gpu", "jacobi_gpu"))


def test_cloverleaf_waits_for_gpus_that_are_busy():
    report = answer("report", CLOVERLEAF)
    assert [gpu["busy_s"] for gpu in report["gpus"]] == pytest.approx([4.466, 4.449], abs=0.002)
    assert [gpu["copying_s"] for gpu in report["gpus"]] == pytest.approx([0.452, 0.443], abs=0.002)
    assert [(gpu["host"], gpu["ranks"], gpu["kernels"][0]["name"]) for gpu in report["gpus"]] == [
        ("taurusi2061", [0], "calc_dt_kernel_100_gpu"), ("taurusi2098", [1], "calc_dt_kernel_100_gpu")]
    # 0.14 s of it is in cuEventSynchronize.
    assert [rank["gpu_wait_s"] for rank in report["per_rank"]] == pytest.approx([4.31, 4.29], abs=0.05)
    assert "4.16 s of it in cuStreamSynchronize" in mpiwhy("report", CLOVERLEAF).stdout
    assert not gpu_reasons(report)


def test_jacobis_gpus_wait_for_an_openmp_loop():
    report = answer("report", JACOBI)
    assert report["gpus"][0]["busy_s"] == pytest.approx(0.727, abs=0.002)
    finding = finding_for(report, "gpu_idle")
    assert (finding is report["findings"][0], finding["basis"], finding["places"][0]["line"]) == (
        True, "measured", 175)
    # The ranks are outside MPI for 6.41 s, and in copies for 0.14 s; kernels and copies take 0.74 s.
    assert 6.41 - 0.14 - 0.74 - 0.01 < finding["seconds"] < 6.41 - 0.74


def test_predict_keeps_their_gpus():
    assert "one host" not in [choice["name"] for choice in answer("predict", JACOBI)["choices"]]
    assert "uses GPUs on 2 hosts" in mpiwhy("predict", JACOBI, "--ranks-per-host", 2, status=2).stderr
