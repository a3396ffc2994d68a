"""Traces written by Score-P and EZTrace, against what their programs did and what Scalasca found."""

import json

import pytest

from product import INPUTS, answer, mpiwhy, needs_inputs

pytestmark = needs_inputs

SCOREP = [f"scorep-{name}" for name in "barrier collectives halo inplace io latesender rma".split()]
SCALASCA_METRICS = {
    "late_sender": ["mpi_latesender"],
    "late_receiver": ["mpi_latereceiver"],
    "collective": ["mpi_barrier_wait", "mpi_earlyreduce", "mpi_earlyscan", "mpi_latebroadcast",
                   "mpi_wait_nxn"],
}


def report_and_truth(name):
    folder = INPUTS / "traces" / name
    return answer("report", folder), json.loads((folder / "truth.json").read_text())


def calls_in(report):
    return {name: function["calls"] for name, function in report["functions"].items()}


@pytest.mark.parametrize("name", SCOREP)
def test_calls_messages_and_bytes_are_those_of_the_program(name):
    report, known = report_and_truth(name)
    assert report["ranks"] == known["ranks"] and report["complete"]
    assert calls_in(report) == known["truth"]["calls"]
    assert [report["messages"][key] for key in ("count", "bytes", "unmatched")] == [
        known["truth"]["p2p_messages"], known["truth"]["p2p_bytes"], 0]
    assert {flaw for flaw, count in report["quality"].items() if count} == {"events"}


@pytest.mark.parametrize("name", SCOREP)
@pytest.mark.parametrize("wait", SCALASCA_METRICS)
def test_each_ranks_waits_are_scalascas(name, wait):
    report, known = report_and_truth(name)
    found = known["scalasca_2.6_seconds_per_rank"]
    expected = [sum(found[metric][rank] for metric in SCALASCA_METRICS[wait] if metric in found)
                for rank in range(known["ranks"])]
    waits = [rank["waits_s"][wait] for rank in report["per_rank"]]
    assert waits == pytest.approx(expected, rel=0.01, abs=1e-4)


@pytest.mark.parametrize("name", SCOREP)
def test_what_only_the_scheduler_could_tell_is_null_and_the_rest_sums_to_the_wall_time(name):
    report, _ = report_and_truth(name)
    assert {cause for cause, seconds in report["causes_s"].items() if seconds is None} == {
        "cpu_contention", "blocked"}
    assert any("scheduler" in warning for warning in report["warnings"])
    assert sum(filter(None, report["causes_s"].values())) == pytest.approx(report["wall_s"], abs=1e-6)


def test_file_and_one_sided_bytes_are_those_of_the_program():
    def total(report, direction, *names):
        return sum(report["functions"][f"MPI_{name}"][f"bytes_{direction}"] for name in names)

    report, known = report_and_truth("scorep-io")
    assert total(report, "sent", "File_write_at", "File_write_at_all") == known["truth"]["bytes_written"]
    assert total(report, "received", "File_read_at", "File_read_at_all") == known["truth"]["bytes_read"]
    report, known = report_and_truth("scorep-rma")
    assert total(report, "sent", "Put") == known["truth"]["put_bytes"]
    assert total(report, "received", "Get") == known["truth"]["get_bytes"]


def test_a_flawed_trace_gives_a_profile_and_says_what_is_missing():
    report, known = report_and_truth("eztrace-halo")
    assert calls_in(report) == {name: calls for name, calls in known["calls_in_trace"].items()
                                if name.startswith("MPI_")}
    assert report["messages"]["count"] == known["truth"]["p2p_messages"]
    assert report["messages"]["bytes"] == known["truth"]["p2p_bytes"]
    assert report["init_s"] in (None, {"mean": None, "max": None})
    assert any("MPI_Init" in warning for warning in report["warnings"])


def test_an_anchor_of_any_name_gives_what_its_folder_gives():
    folder = INPUTS / "traces" / "eztrace-halo"
    assert answer("report", folder / "eztrace_log.otf2")["functions"] == answer("report", folder)["functions"]


def test_regions_that_are_never_left_are_counted():
    report = answer("report", INPUTS / "public" / "otf2" / "stencil4d_32")
    assert report["ranks"] == 32
    assert report["messages"]["count"] > 0 and report["messages"]["unmatched"] == 0
    assert report["quality"]["unbalanced_regions"] > 0
    assert sum(filter(None, report["causes_s"].values())) == pytest.approx(report["wall_s"], abs=1e-6)


def test_a_trace_whose_files_end_in_a_newline_is_whole():
    report = answer("report", INPUTS / "public" / "otf2" / "trailing_newline")
    assert (report["ranks"], report["findings"][0]["reason"]) == (10, "mpi_init")


def test_scaling_and_diff_read_them_too():
    traces = [INPUTS / "traces" / name for name in ("scorep-latesender", "scorep-barrier")]
    assert [run["efficiency"] for run in answer("scaling", *traces)["runs"]] == [None, None]  # two programs
    scaled = answer("scaling", *traces, "--assume-same-work")["runs"][1]
    assert scaled["causes_s"]["cpu_contention"] is None
    assert sum(filter(None, scaled["causes_s"].values())) == pytest.approx(scaled["loss_s"], abs=1e-6)
    assert "comparable" in mpiwhy("diff", *traces).stderr
