"""The recorder of another toolchain or processor gives what the programs themselves counted."""

import json
import os

import pytest

from product import LIBRARY, MPIWHY, run
from recording import (MPICH, assert_report_agrees_with_ledger, assert_report_has_the_parts, calls_counted_in,
                       calls_in, launch)

EMULATOR = os.environ.get("MPIWHY_TEST_EMULATOR", "").split()


def report_of(folder, ranks, *scenario, **variables):
    """qemu cannot start the converter, so there `report` builds the archive."""
    preload = [*EMULATOR, "-E"] if EMULATOR else ["env"]
    launch(folder, [MPICH.launcher, "-np", ranks, *preload, f"LD_PRELOAD={LIBRARY}", MPICH.built("scenarios"),
                    *scenario], MPIWHY_OUTPUT="trace", UCX_TLS="self,posix", **variables)
    return json.loads(run(*EMULATOR, MPIWHY, "report", folder / "trace", "--format", "json").stdout)


@pytest.mark.parametrize("ranks, scenario", [
    (2, "ring 20000"), (2, "messages"), (4, "collectives"), (2, "one_sided"), (2, "files"), (2, "threads"),
    (2, "longjmp"), (2, "unwind"), (2, "pause")])
def test_every_call_and_message_is_recorded(ranks, scenario, tmp_path):
    assert_report_agrees_with_ledger(report_of(tmp_path, ranks, *scenario.split()), tmp_path)


def test_call_paths_are_walked(tmp_path):
    sites = report_of(tmp_path, 1, "paths")["call_sites"]
    paths = {(*site["path"][:2], site["calls"]) for site in sites if site["function"] == "MPI_Barrier"}
    assert paths == {("endings::shared_helper()", "endings::first_caller()", 3),
                     ("endings::shared_helper()", "endings::second_caller()", 6)}


def test_a_long_recording_drops_windows_and_keeps_exact_counts(tmp_path):
    report = report_of(tmp_path, 2, "ring", 200_000, MPIWHY_KEEP="2M")
    assert report["estimated"]
    assert calls_in(report) == calls_counted_in(tmp_path)


def test_samples_name_the_functions_of_each_thread(tmp_path):
    """qemu has no perf events."""
    sampler = "timer" if EMULATOR else "auto"
    assert_report_has_the_parts(report_of(tmp_path, 1, "parts", MPIWHY_SAMPLER=sampler))
