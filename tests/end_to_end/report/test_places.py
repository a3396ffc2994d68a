"""A report names the line of the user's code that the time goes to, in recorded programs."""

import csv
import os
import re
import shlex

import pytest

from perf_events import needs_perf
from product import INPUTS, MPIWHY, answer, mpiwhy, needs_inputs, run
from recording import OPEN_MPI, launch


C_PROGRAM = """#include <mpi.h>
#include <stdio.h>
static inline double relax(double x) {
  for (long i = 0; i < 100000; i++) x = x * 0.999 + 1;
  return x;
}
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  char text[64];
  double x = argc;
  for (double end = MPI_Wtime() + 1.0; MPI_Wtime() < end;) x = relax(x);
  for (double end = MPI_Wtime() + 0.5; MPI_Wtime() < end;)
    for (int i = 0; i < 1000; i++) x += snprintf(text, sizeof text, "%.9f", x);
  MPI_Finalize();
  return x < 0;
}
"""

FORTRAN_PROGRAM = """module physics
contains
  subroutine diffuse(x)
    do i = 1, 100000000
      x = sqrt(x + 1)
    end do
  end subroutine
end module
subroutine advect(x)
  do i = 1, 40000000
    x = sqrt(x + 2)
  end do
end subroutine
program model
  use physics
  use mpi
  call MPI_Init(ierror)
  x = 1
  call diffuse(x)
  call advect(x)
  print *, x
  call MPI_Finalize(ierror)
end program
"""

SCRIPT = """import time, zlib
from mpi4py import MPI
def größe():
    end = time.time() + 0.8
    while time.time() < end: [i * i for i in range(9999)]
def save(data=bytes(range(256)) * 4000):
    end = time.time() + 0.5
    while time.time() < end: zlib.compress(data)
größe()
save()
time.sleep(0.3)
"""


def places_in(report):
    return [place for place in report["places"] if "MPI_Init" not in f"{place['entry']} {place['before']}"
            and place["entry"] != "import"]


def where(place):
    return place["caller"], os.path.basename(place["file"] or ""), place["line"]


@pytest.fixture(scope="module")
def c_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("places")
    (folder / "job.c").write_text(C_PROGRAM)
    run(OPEN_MPI.c_compiler, "-O2", "-g", "job.c", "-o", "job", cwd=folder)
    return folder / "job"


@pytest.mark.parametrize("options", [{}, {"long": 1}], ids=["whole", "long"])
def test_an_inlined_function_and_a_library_call_have_their_lines(c_program, options, tmp_path):
    launch(tmp_path, OPEN_MPI.command(1, c_program, **options))
    report = answer("report", tmp_path / "trace")
    first, second = places_in(report)[:2]
    assert (*where(first), first["entry"], first["from"]["line"]) == ("relax", "job.c", 4, None, 11)
    assert (*where(second), second["activity"]) == ("main", "job.c", 13, "formatting")
    assert "snprintf" in second["entry"]
    own_s = report["wall_s"] - (report["recorder_loss_s"] or 0)
    assert sum(place["seconds"] for place in report["places"]) == pytest.approx(own_s, rel=0.01)
    assert "relax (job.c:4)" in mpiwhy("report", tmp_path / "trace").stdout.split("\nFigures\n")[0]


def test_a_part_of_the_run_has_its_own_places(c_program, tmp_path):
    launch(tmp_path, OPEN_MPI.command(1, c_program))
    start = answer("report", tmp_path / "trace")["causes_s"]["startup"]
    assert places_in(answer("report", tmp_path / "trace", "--from", f"{start + 1.05}s"))[0]["line"] == 13


@pytest.mark.parametrize("flags", [["-g"], []], ids=["lines", "symbols"])
def test_fortrans_procedures_are_named_as_they_were_written(flags, tmp_path):
    (tmp_path / "job.f90").write_text(FORTRAN_PROGRAM)
    run(OPEN_MPI.fortran, "-O0", *flags, "job.f90", "-o", "job", cwd=tmp_path)
    launch(tmp_path, OPEN_MPI.command(1, "./job"))
    report = answer("report", tmp_path / "trace")
    assert [place["caller"] for place in places_in(report)[:2]] == ["diffuse", "advect"]
    assert [function["name"] for function in report["code"][:2]] == ["diffuse", "advect"]


@pytest.mark.parametrize("way", [
    pytest.param("perf", marks=needs_perf),
    "timer"])
def test_a_scripts_lines_are_in_the_samples(way, tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    launch(tmp_path, OPEN_MPI.command(1, "/usr/bin/python3", "job.py", sampler=way))
    found = {where(place): place["activity"] for place in places_in(answer("report", tmp_path / "trace"))}
    assert found[("größe", "job.py", 5)] == "interpreting"
    assert found[("save", "job.py", 8)] == "compressing"
    assert found[("<module>", "job.py", 11)] == "sleeping"


def test_diff_shows_the_place_that_grew(c_program, tmp_path):
    (tmp_path / "job.c").write_text(C_PROGRAM.replace("+ 0.5", "+ 2.0"))
    run(OPEN_MPI.c_compiler, "-O2", "-g", "job.c", "-o", "job", cwd=tmp_path)
    launch(tmp_path, OPEN_MPI.command(1, c_program, output="a"))
    launch(tmp_path, OPEN_MPI.command(1, "./job", output="b"))
    command = ("diff", tmp_path / "a", tmp_path / "b", "--assume-same-work")
    assert where(answer(*command)["places"][0]) == ("main", "job.c", 13)
    assert "main (job.c:13)" in mpiwhy(*command).stdout.split("Places that grew")[1]


# The reason, and the function that one of the first three places must be in or be called from.
USERS_PROBLEMS = {
    "isend_no_progress": ("no_progress", "main"), "passive_lock": ("no_progress", "fetch_table"),
    "allgather_in_loop": ("many_calls", "global_sizes"), "tiny_tasks": ("many_calls", "hand_out_tasks"),
    "indexed_datatype": ("datatype", "exchange_halo"), "unexpected_flood": ("matching", "collect_items"),
    "pickled_allreduce": ("pickling", "sum_over_ranks"), "blocking_turns": ("taking_turns", "refine_part"),
    "petsc_preallocation": ("allocation", "assemble_matrix"), "hdf5_flush": ("flushes", "write_step")}
LIBRARIES = {"petsc_preallocation": "PETSc", "hdf5_flush": "hdf5-openmpi"}


@needs_inputs
@pytest.mark.parametrize("name", USERS_PROBLEMS)
def test_a_users_problem_is_located_and_named(name, tmp_path):
    if name in LIBRARIES and run("pkg-config", LIBRARIES[name], status=None).returncode != 0:
        pytest.skip(f"{LIBRARIES[name]} is not installed")
    with open(INPUTS / "users" / "cases.tsv") as table:
        case = next(row for row in csv.DictReader(table, delimiter="\t") if row["name"] == name)
    build, command = (case[key].format(src=INPUTS / "users", mode="slow") for key in ("build", "run"))
    if build != "-":
        run("sh", "-c", build, cwd=tmp_path)
    launch(tmp_path, [MPIWHY, "record", "-o", "trace", "--", *shlex.split(command)],
           OMPI_MCA_mpi_yield_when_idle="0", OMPI_MCA_hwloc_base_binding_policy="core:overload-allowed")
    report = answer("report", tmp_path / "trace")
    reason, function = USERS_PROBLEMS[name]
    assert reason in [finding["reason"] for finding in report["findings"]]
    advice = re.findall(r"Advice: (.*\n(?: {13}.*\n)*)", mpiwhy("report", tmp_path / "trace").stdout)
    assert all(advice.count(one) == 1 for one in advice if one != "The same.\n")
    assert function in [frame["caller"] for place in places_in(report)[:3]
                        for frame in (place, place["from"]) if frame]


@needs_inputs
@pytest.mark.parametrize("name, line, seconds", [("partdiff_4_hosts", 496, 5.9), ("jacobi_gpu", 175, 4.6)])
def test_another_tools_largest_region_is_the_first_place(name, line, seconds):
    first = answer("report", INPUTS / "public" / "otf2" / name)["places"][0]
    assert (first["line"], first["seconds"]) == (line, pytest.approx(seconds, abs=0.05))


@needs_inputs
def test_a_message_that_waits_for_its_sender_is_no_latency():
    finding = answer("report", INPUTS / "public" / "otf2" / "partdiff_4_hosts")["findings"][0]
    assert (finding["reason"], finding["seconds"]) == ("no_progress", pytest.approx(0.33, abs=0.03))
