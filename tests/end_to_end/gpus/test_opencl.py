"""PoCL is a real OpenCL runtime, whose device is the CPU. The job's own timings are the control.

It is not registered for the machine: hwloc would load it, and LLVM's signal handlers, in every MPI_Init.
"""

import json

import pytest

from product import MPIWHY, answer, run
from recording import OPEN_MPI, launch
from stand_in_gpus import SOURCES, finding_for, gpu_reasons


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("opencl")
    for name, flags in {"job": ["-g"], "stripped": ["-s", "-fno-plt"]}.items():
        run(OPEN_MPI.c_compiler, "-O2", *flags, SOURCES / "opencl_job.c", "-lOpenCL", "-o", made / name)
    record(made, "kernels", 0)  # so that the kernel is compiled
    return made


def record(folder, mode, seconds=3, program="job"):
    trace = folder / f"{program}-{mode}-{seconds}"
    job = [OPEN_MPI.launcher, "-np", 1, f"./{program}", mode, seconds]
    done = launch(folder, [MPIWHY, "record", "-o", trace, "--", *job], POCL_MAX_PTHREAD_COUNT="1",
                  POCL_CACHE_DIR=str(folder / "cache"), OCL_ICD_VENDORS="libpocl.so.2")
    return answer("report", trace), json.loads(done.stdout)


def near(report, seconds):
    """The job's clock also runs while it waits for a CPU."""
    return pytest.approx(seconds, abs=0.2 * seconds + report["per_rank"][0]["cpu_wait_s"])


@pytest.mark.parametrize("program, mode, caller, entry", [
    ("job", "kernels", "wait_for_device", "clFinish"), ("job", "reads", "download", "clEnqueueReadBuffer"),
    ("stripped", "kernels", None, "clFinish"), ("job", "worker", "step", "")])
def test_waiting_for_kernels_is_computing_and_no_fault(folder, program, mode, caller, entry):
    report, own = record(folder, mode, program=program)
    assert report["per_rank"][0]["gpu_wait_s"] == near(report, own["waiting"] + own["copying"])
    assert report["places"][0]["entry"].endswith(entry) and caller in (None, report["places"][0]["caller"])
    assert {finding["cause"] for finding in report["findings"]} <= {"startup", "cpu_contention"}
    assert "the largest kernel is relax" in report["verdict"] and report["gpus"] is None


def test_a_device_that_waits_for_host_code(folder):
    report, own = record(folder, "host")
    assert gpu_reasons(report) == {"gpu_idle": near(report, own["on_host"])}
    assert finding_for(report, "gpu_idle")["places"][0]["caller"] == "update_boundary"


def test_host_code_beside_a_kernel_is_not_blamed(folder):
    report, _ = record(folder, "overlap")
    assert not gpu_reasons(report)


@pytest.mark.parametrize("mode", ["copies", "enqueued"])
def test_copies(folder, mode):
    report, own = record(folder, mode)
    assert gpu_reasons(report).keys() == {"gpu_copies"}
    assert 0.4 < gpu_reasons(report)["gpu_copies"] / (own["waiting"] + own["copying"]) < 1.1
    assert finding_for(report, "gpu_copies")["basis"] == "measured"


def test_a_sleep_of_the_programs_own_stays_a_sleep(folder):
    report, own = record(folder, "naps")
    assert finding_for(report, "sleep")["seconds"] == pytest.approx(own["napping"], rel=0.45)
    assert not gpu_reasons(report)
