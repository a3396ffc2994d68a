"""CUDA, NVML and AMD's sysfs are stand-ins here. Their kernels last a fixed time, whatever the cores do."""

import os
import re
import shlex
import signal
from pathlib import Path

import pytest

from product import ROOT, answer, mpiwhy, run
from recording import MPICH, OPEN_MPI, killed_afterwards, our_lines, wait_until
from stand_in_gpus import StandIn, finding_for, folder_of_nvml_header, gpu_reasons

HEALTHY = ("rank", 25, 4, 80, 0)  # 2 s of kernels


def waits_in(report):
    return [rank["gpu_wait_s"] for rank in report["per_rank"]]


def reasons_in(report):
    return {part["reason"] for finding in report["findings"] for part in finding["parts"]}


def is_gone(process):
    status = Path(f"/proc/{process}/status")
    try:
        return "zombie" in status.read_text()
    except OSError:
        return True


def test_our_declarations_are_those_of_nvidias_header(tmp_path):
    (tmp_path / "same.cpp").write_text("""
        #include <nvml.h>
        #include <cstddef>
        #include "interposer/gpus/nvml.hpp"
        using namespace mpiwhy::gpus::nvml;
        static_assert(success == NVML_SUCCESS && insufficient_size == NVML_ERROR_INSUFFICIENT_SIZE);
        static_assert(sizeof(Status) == sizeof(nvmlReturn_t) && sizeof(Device) == sizeof(nvmlDevice_t));
        static_assert(text_bytes >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
        static_assert(text_bytes >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
        static_assert(sizeof(Utilization) == sizeof(nvmlUtilization_t) && !offsetof(nvmlUtilization_t, gpu));
        static_assert(sizeof(FirstProcess) == sizeof(nvmlProcessInfo_v1_t));
        static_assert(sizeof(Process) == sizeof(nvmlProcessInfo_v2_t));
        static_assert(sizeof(Process) == sizeof(nvmlProcessInfo_t) && !offsetof(nvmlProcessInfo_t, pid));
        """)
    run("c++", "-std=c++20", "-fsyntax-only", f"-I{folder_of_nvml_header()}", f"-I{ROOT}",
        tmp_path / "same.cpp")
    called = set(re.findall(r'"(nvml\w+)"', (ROOT / "interposer/gpus/nvidia.cpp").read_text()))
    declared = set(re.findall(r"DECLDIR (nvml\w+)\(", (folder_of_nvml_header() / "nvml.h").read_text()))
    assert len(called) == 9 and called <= declared


@pytest.mark.parametrize("wait, sampler", [("spin", "auto"), ("yield", "auto"), ("yield", "timer"),
                                           ("sleep", "auto")])
def test_a_healthy_job_waits_for_its_gpus_and_has_no_fault(wait, sampler, tmp_path):
    host = StandIn(tmp_path)
    report = host.report(*HEALTHY, STAND_IN_WAIT=wait, options=("--sampler", sampler))
    for rank in report["per_rank"]:
        assert rank["gpu_wait_s"] + rank["cpu_wait_s"] > 1.8 and rank["gpu_wait_s"] <= rank["compute_s"]
    assert [(gpu["name"], gpu["ranks"]) for gpu in report["gpus"]] == [
        ("Stand-in <b>GPU</b>", [0]), ("Stand-in <b>GPU</b>", [1])]
    assert [gpu["busy_s"] for gpu in report["gpus"]] == pytest.approx([2, 2], abs=0.35)
    assert not gpu_reasons(report) and not reasons_in(report) & {"sleep", "system_calls", "idle_cores"}
    place = report["places"][0]
    assert (place["caller"], place["entry"], place["activity"]) == (
        "advance", "cuStreamSynchronize", "awaiting_gpu")
    assert {name for name, _ in host.nvml_users()} == {"mpiwhy-gpus"}
    assert "child" not in report["code_kinds_s"]
    assert "A driver's warning" not in host.done.stdout + host.done.stderr


def test_a_gpu_that_waits_is_blamed_on_the_code_between_its_kernels(tmp_path):
    report = StandIn(tmp_path).report("rank", 25, 80, 16, 0, ranks=1)
    finding = finding_for(report, "gpu_idle")
    assert finding["seconds"] + report["causes_s"]["cpu_contention"] == pytest.approx(2, abs=0.4)
    assert (finding["places"][0]["caller"], finding["basis"]) == ("update_boundary", "modelled")
    assert [gpu["ranks"] for gpu in report["gpus"]] == [[0], []]


def test_host_code_beside_the_kernels_is_no_loss(tmp_path):
    assert not gpu_reasons(StandIn(tmp_path).report("rank", 25, 0, 80, 0, 64, ranks=1))


def test_copies_are_told_from_the_kernels_that_a_blocking_copy_waits_for(tmp_path):
    host = StandIn(tmp_path)
    report = host.report("rank", 25, 0, 20, 60, ranks=1)
    assert gpu_reasons(report).keys() == {"gpu_copies"}
    slack = 0.3 + report["causes_s"]["cpu_contention"]
    assert gpu_reasons(report)["gpu_copies"] == pytest.approx(1.5, abs=slack)
    assert finding_for(report, "gpu_copies")["places"][0]["entry"] == "cuMemcpyDtoH_v2"
    assert not gpu_reasons(host.report("rank", 25, 0, 80, 0.1, ranks=1, trace="waits"))


def test_a_driver_that_tells_of_the_past_second_makes_no_fault(tmp_path):
    report = StandIn(tmp_path, fault="lags").report("rank", 40, 0, 80, 0.1, ranks=1)
    assert report["gpus"][0]["busy_s"] == pytest.approx(3.2, abs=0.3) and not gpu_reasons(report)


@pytest.mark.parametrize("mpi, visible", [(OPEN_MPI, {}), (MPICH, {"CUDA_VISIBLE_DEVICES": "1,3"})],
                         ids=["openmpi", "mpich, some GPUs"])
def test_the_advice_for_a_shared_gpu_mends_it(mpi, visible, tmp_path):
    host = StandIn(tmp_path, count=4 if visible else 2, mpi=mpi)
    shared = host.report(0, 25, 0, 40, 0, STAND_IN_WAIT="sleep", **visible)
    assert [gpu["ranks"] for gpu in shared["gpus"]] == [[0, 1], []]
    assert gpu_reasons(shared) == pytest.approx({"gpu_shared": 1}, abs=0.3)
    assert "moving_imbalance" not in reasons_in(shared)
    wrapper = shlex.split(re.search("`(sh .*)`", finding_for(shared, "gpu_shared")["advice"])[1])
    mended = host.report(0, 25, 0, 40, 0, wrapper=wrapper, trace="mended", STAND_IN_WAIT="sleep", **visible)
    assert [(gpu["id"], gpu["ranks"]) for gpu in mended["gpus"]] == [
        (gpu["id"], [rank]) for rank, gpu in enumerate(shared["gpus"])]
    assert not gpu_reasons(mended)


@pytest.mark.parametrize("fault, variables, given", [
    ("", {"CUDA_VISIBLE_DEVICES": "1"}, ["GPU-1"]),
    ("", {"CUDA_VISIBLE_DEVICES": "0", "SLURM_GPUS_ON_NODE": "3"}, ["GPU-0", "GPU-1", "GPU-2"]),
    ("", {"CUDA_VISIBLE_DEVICES": "0,7,1"}, ["GPU-0"]),
    ("forbids_first", {"CUDA_VISIBLE_DEVICES": "GPU-2"}, ["GPU-2"]),
    ("forbids_first", {"CUDA_VISIBLE_DEVICES": "0"}, ["GPU-1"])])
def test_the_gpus_that_a_job_was_given_are_listed_though_it_uses_none(fault, variables, given, tmp_path):
    report = StandIn(tmp_path, 3, fault).report("none", 10, 100, ranks=1, **variables)
    assert [(gpu["id"], gpu["ranks"], gpu["busy_s"]) for gpu in report["gpus"]] == [
        (name, [], 0) for name in given]
    assert not gpu_reasons(report)


@pytest.mark.parametrize("newest_list", [1, 2, "mps"])
def test_older_drivers_and_the_multi_process_service_tell_who_used_which(newest_list, tmp_path):
    report = StandIn(tmp_path, newest_list=newest_list).report("rank", 10, 0, 80, 0)
    assert [gpu["ranks"] for gpu in report["gpus"]] == [[0], [1]]


def test_in_a_container_only_a_rank_that_sees_one_gpu_is_known_to_use_it(tmp_path):
    host = StandIn(tmp_path, fault="container")
    report = host.report(0, 10, 0, 40, 0)
    assert [gpu["ranks"] for gpu in report["gpus"]] == [[], []] and not gpu_reasons(report)
    report = host.report(0, 10, 0, 40, 0, trace="one", CUDA_VISIBLE_DEVICES="1")
    assert [(gpu["id"], gpu["ranks"]) for gpu in report["gpus"]] == [("GPU-1", [0, 1])]


@pytest.mark.parametrize("count, fault", [(0, ""), (2, "hangs"), (2, "hangs_later"), (2, "crashes"),
                                          (2, "mig")])
def test_a_driver_that_fails_costs_the_job_nothing(count, fault, tmp_path):
    host = StandIn(tmp_path, count, fault)
    report = host.report(*HEALTHY, STAND_IN_WAIT="sleep")
    assert report["complete"] and len(our_lines(host.done)) == 1 and not list(tmp_path.glob("core*"))
    assert min(waits_in(report)) > 1.8
    assert {gpu["busy_s"] for gpu in report["gpus"] or []} <= {None} and not gpu_reasons(report)
    assert any("how busy they were is unknown" in warning for warning in report["warnings"])
    wait_until(lambda: all(is_gone(process) for _, process in host.nvml_users()))


def test_without_the_busy_time_a_blocking_copy_is_no_verdict(tmp_path):
    report = StandIn(tmp_path, count=0).report("rank", 15, 0, 80, 0.1, ranks=1)
    assert finding_for(report, "gpu_copies")["basis"] == "assumed"
    assert "largest loss is copying" not in report["verdict"]


def test_a_job_that_only_links_the_driver_never_starts_it(tmp_path):
    host = StandIn(tmp_path)
    report = host.report("none", 10, 100)
    assert (report["gpus"], waits_in(report), host.nvml_users()) == (None, [0, 0], [])
    assert "GPU" not in mpiwhy("report", tmp_path / "trace", "--all").stdout.replace(tmp_path.name, "")


def test_a_killed_job_keeps_its_gpus_and_leaves_no_process(tmp_path):
    host = StandIn(tmp_path, count=1)
    settings = [f"{name}={value}" for name, value in host.variables().items()]

    def has_a_busy_gpu():
        done = mpiwhy("report", tmp_path / "trace", "--live", "--format", "json", status=None)
        return done.returncode == 0 and re.search(r'"busy_s": ?[0-9]', done.stdout)

    with killed_afterwards(tmp_path, OPEN_MPI.command(1, *settings, "./job", 0, 10000, 0, 80, 0)):
        wait_until(has_a_busy_gpu)
        [(_, helper)] = host.nvml_users()
        os.kill(int(Path(f"/proc/{helper}/cmdline").read_bytes().split(b"\0")[1]), signal.SIGKILL)
        wait_until(lambda: is_gone(helper))
    assert answer("report", tmp_path / "trace")["gpus"][0]["ranks"] == [0]


def test_a_part_of_the_run_has_its_share_of_the_gpus_time(tmp_path):
    whole = StandIn(tmp_path).report(*HEALTHY, STAND_IN_WAIT="sleep")
    start = whole["causes_s"]["startup"] + 0.6
    part = answer("report", tmp_path / "trace", "--from", f"{start}s", "--to", f"{start + 1}s")
    share = 2 / (whole["wall_s"] - whole["causes_s"]["startup"] - whole["causes_s"]["shutdown"])
    assert [gpu["busy_s"] for gpu in part["gpus"]] == pytest.approx([share, share], abs=0.2)
    assert waits_in(part) == pytest.approx([share, share], abs=0.2)


def test_amds_gpus_are_read_from_sysfs(tmp_path):
    """The rank itself adds its queue to the made-up sysfs. The third GPU is hidden from the job."""
    def write(path, text):
        (tmp_path / "class" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "class" / path).write_text(f"{text}\n")

    write("kfd/kfd/topology/nodes/0/gpu_id", 0)
    for node, percent in [(2, 75), (9, 0), (10, 50)]:
        write(f"kfd/kfd/topology/nodes/{node}/gpu_id", 5000 + node)
        write(f"kfd/kfd/topology/nodes/{node}/name", "aldebaran")
        write(f"kfd/kfd/topology/nodes/{node}/properties",
              f"simd_count 440\ndrm_render_minor {128 + node}\nunique_id {2 ** 63 + node}")
        write(f"drm/renderD{128 + node}/device/gpu_busy_percent", percent)
    write("drm/renderD130/device/product_name", "AMD Instinct MI250X")
    script = ('mount --bind class /sys/class && queue=class/kfd/kfd/proc/$$/queues/0 && mkdir -p $queue && '
              'echo 5002 >$queue/gpuid && exec "$@"')
    if run("unshare", "--mount", "true", status=None).returncode != 0:
        pytest.skip("mount namespaces are not allowed")
    report = StandIn(tmp_path, count=0).report(0, 25, 0, 80, 0, ranks=1,
                                               ROCR_VISIBLE_DEVICES="0,GPU-8000000000000009",
                                               wrapper=["unshare", "--mount", "sh", "-c", script, "-"])
    assert [(gpu["name"], gpu["ranks"]) for gpu in report["gpus"]] == [
        ("AMD Instinct MI250X", [0]), ("AMD aldebaran", [])]
    busy = [gpu["busy_s"] for gpu in report["gpus"]]
    assert busy == pytest.approx([0.75 * report["compute_s"], 0], abs=0.2)
