"""Samples name the code outside MPI, and the application does not notice them."""

import os
import re
import shutil
import time

import pytest

from archive import Archive, assert_valid
from harm import WITHOUT_PERF
from lab import codes
from perf_events import needs_perf
from product import MPIWHY, answer, mpiwhy, run
from recording import (MPICH, OPEN_MPI, assert_agrees_with_ledger, assert_report_has_the_parts,
                       killed_afterwards, launch, on_each_mpi, record, seconds_by_function, wait_until)

each_way = pytest.mark.parametrize("way", [
    pytest.param("perf", marks=needs_perf),
    "timer"])


@on_each_mpi
@each_way
def test_each_function_of_each_thread_gets_its_time(mpi, way, tmp_path):
    archive = record(tmp_path, mpi.scenario(1, "parts", sampler=way))
    assert archive.properties(0)["sampling"].startswith(way)
    assert_report_has_the_parts(answer("report", tmp_path / "trace"))
    folded = mpiwhy("export", tmp_path / "trace", "--format", "folded").stdout
    stacks = re.findall(r"^main;run_scenario;.*;sampled::larger_part\b.* (\d+)$", folded, re.M)
    assert sum(map(int, stacks)) == pytest.approx(300_000, rel=0.25)


def test_where_perf_is_forbidden_the_timer_takes_over_and_doctor_says_so(tmp_path):
    archive = record(tmp_path, [WITHOUT_PERF, *MPICH.scenario(1, "parts")])
    assert archive.properties(0)["sampling"] == "timer"
    assert "CPU-time timer" in run(WITHOUT_PERF, MPIWHY, "doctor").stdout


def test_without_samples_the_code_is_unknown(tmp_path):
    launch(tmp_path, [MPICH.launcher, "-np", 2, MPIWHY, "record", "--sample-rate", 0, "-o", "trace",
                      MPICH.built("scenarios"), "locked_file"])
    report = answer("report", tmp_path / "trace")
    assert report["code"] is None and report["causes_s"]["blocked"] >= 0
    assert all(finding["code"] == [] for finding in report["findings"])


@each_way
@pytest.mark.parametrize("scenario", ["brief_sleeps", "own_signals"])
def test_the_application_keeps_its_system_calls_and_its_signals(way, scenario, tmp_path):
    launch(tmp_path, MPICH.scenario(1, scenario, sampler=way, sample_rate=1000))
    assert assert_agrees_with_ledger(tmp_path)["code"]


NAPS = """#include <mpi.h>
#include <unistd.h>
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  for (int nap = 0; nap < 20000; nap++) usleep(50);
  MPI_Finalize();
}
"""


def test_short_naps_on_the_samplers_own_core_are_sampled(tmp_path):
    (tmp_path / "naps.c").write_text(NAPS)
    run("mpicc.mpich", "naps.c", "-o", "naps", cwd=tmp_path)
    run(MPIWHY, "record", "-o", "trace", MPICH.launcher, "-np", 1, "-bind-to", "hwthread", "./naps",
        cwd=tmp_path)
    asleep = r'sampled_time" <\d+>; UINT64; (\d+).*sampled_state" <\d+>; UINT64; 2\)'
    sampled_ns = sum(map(int, re.findall(asleep, run("otf2-print", tmp_path / "trace/traces.otf2").stdout)))
    # The kernel's counters give the sleep itself.
    assert sampled_ns / 1e9 > 0.7 * answer("report", tmp_path / "trace")["causes_s"]["blocked"] > 0


@pytest.mark.parametrize("journal", ["mapped", "copied"])
def test_samples_survive_a_kill(journal, tmp_path):
    with killed_afterwards(tmp_path, MPICH.scenario(1, "parts", "wait", journal=journal)):
        wait_until((tmp_path / "waiting").exists)
        wait_until(lambda: b"pause" in (tmp_path / "trace/mpiwhy-journal/0.samples.journal").read_bytes())
        time.sleep(2)  # a copied journal may lack its last second
    report = answer("report", tmp_path / "trace")
    assert_report_has_the_parts(report)
    assert report["causes_s"]["blocked"] > 0.8
    assert report["causes_s"]["compute"] == pytest.approx(0.7, abs=0.2)
    assert_valid(tmp_path / "trace")


def test_a_sleeper_has_its_system_call_and_its_file(tmp_path):
    launch(tmp_path, MPICH.scenario(2, "locked_file"))
    page = mpiwhy("report", tmp_path / "trace", "--format", "html").stdout
    assert "asleep in flock" in page and "strace" not in page
    assert any('"flock"' in line for line in Archive(tmp_path / "trace").lines("-G"))
    assert str(tmp_path / "shared.lock").encode() in (tmp_path / "trace/traces.def").read_bytes()


@pytest.mark.parametrize("debug_file", [True, False])
def test_a_stripped_program_has_names_from_its_debug_file_or_else_offsets(debug_file, tmp_path):
    shutil.copy(MPICH.built("scenarios"), tmp_path / "app")
    symbols = run("nm", "--demangle", "app", cwd=tmp_path).stdout
    run("objcopy", "--only-keep-debug", "app", "app.debug", cwd=tmp_path)
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app", cwd=tmp_path)
    if not debug_file:
        os.remove(tmp_path / "app.debug")
    launch(tmp_path, MPICH.command(1, "./app", "parts"))
    address = re.search(r"0*(\w+) T sampled::larger_part", symbols)[1]
    name = "sampled::larger_part" if debug_file else f"app+0x{address}"
    assert seconds_by_function(answer("report", tmp_path / "trace"))[name] == pytest.approx(0.3, abs=0.07)


SCRIPT = """from mpi4py import MPI
def größe():
    MPI.COMM_WORLD.Barrier()
def step():
    MPI.COMM_WORLD.Barrier()
    größe()
for _ in range(3):
    step()
    sum(range(3_000_000))
"""


def test_pythons_call_sites_are_the_scripts(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    record(tmp_path, OPEN_MPI.command(2, "/usr/bin/python3", "job.py"))
    report = answer("report", tmp_path / "trace")
    sites = {(site["caller"], os.path.basename(site["file"]), site["line"], site["calls"], *site["path"])
             for site in report["call_sites"] if site["function"] == "MPI_Barrier"}
    assert sites == {("größe", "job.py", 3, 6, "größe", "step", "<module>"),
                     ("step", "job.py", 5, 6, "step", "<module>")}
    assert max(report["code_kinds_s"], key=report["code_kinds_s"].get) in ("interpreter", "allocator")


@each_way
def test_the_shares_agree_with_lammps_own_timing_table(way, tmp_path):
    program = codes.lammps(tmp_path, cells="12", steps="400", every="3")
    output = launch(tmp_path, OPEN_MPI.command(1, *program, sampler=way, sample_rate=500)).stdout
    own = {name: float(mean) for name,
           mean in re.findall(r"^(Pair|Neigh|Modify) +\|.*?\| *(\S+)", output, re.M)}
    found = seconds_by_function(answer("report", tmp_path / "trace"))
    ours = {name: sum(time for function, time in found.items() if re.search(pattern, function))
            for name, pattern in {"Pair": "::Pair", "Neigh": "::NPair|::NBin", "Modify": "::Fix"}.items()}
    assert ({name: time / sum(ours.values()) for name, time in ours.items()}
            == pytest.approx({name: time / sum(own.values()) for name, time in own.items()}, abs=0.05))
