"""The recorder of another toolchain or processor gives what the programs themselves counted."""

import json
import os

import pytest

from product import LIBRARY, MPIWHY, run
from recording import MPICH, assert_report_agrees_with_ledger, launch

EMULATOR = os.environ.get("MPIWHY_TEST_EMULATOR", "").split()


def report_of(folder, ranks, *scenario):
    """qemu cannot start the converter, so there `report` builds the archive."""
    preload = [*EMULATOR, "-E"] if EMULATOR else ["env"]
    launch(folder, [MPICH.launcher, "-np", ranks, *preload, f"LD_PRELOAD={LIBRARY}", MPICH.built("scenarios"),
                    *scenario], MPIWHY_OUTPUT="trace", UCX_TLS="self,posix")
    return json.loads(run(*EMULATOR, MPIWHY, "report", folder / "trace", "--format", "json").stdout)


@pytest.mark.parametrize("ranks, scenario", [
    (2, "ring 20000"), (2, "messages"), (4, "collectives"), (2, "one_sided"), (2, "files"), (2, "threads"),
    (2, "longjmp"), (2, "unwind"), (2, "pause")])
def test_every_call_and_message_is_recorded(ranks, scenario, tmp_path):
    assert_report_agrees_with_ledger(report_of(tmp_path, ranks, *scenario.split()), tmp_path)


def test_call_paths_are_walked(tmp_path):
    sites = report_of(tmp_path, 1, "paths")["call_sites"]
    [site] = [site for site in sites if site["function"] == "MPI_Barrier"]
    assert "shared_helper" in site["path"][0] and "_caller" in site["path"][1]
