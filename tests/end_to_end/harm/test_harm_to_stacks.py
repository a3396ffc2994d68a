"""The program's stacks are small, guarded, and unmapped when they end."""

import re

import pytest

from harm import WITHOUT_PERF, build, calls_of, unharmed
from product import LIBRARY, ROOT, answer, run
from recording import MPICH, OPEN_MPI, launch, on_each_mpi, our_lines


@on_each_mpi
def test_a_call_path_is_not_looked_for_on_a_stack_that_is_gone(mpi, tmp_path):
    unharmed(tmp_path, mpi.command(2, build(tmp_path, "fiber_unmap", mpi=mpi)), ranks=2)
    [site] = [site for site in answer("report", tmp_path / "trace")["call_sites"]
              if site["function"] == "MPI_Barrier"]
    assert (site["calls"], site["caller"]) == (2 * 6, "task")


@on_each_mpi
@pytest.mark.parametrize("kibibytes, slack", [(256, 0), (4, 256), (4, 3072)])
def test_a_call_stays_between_a_fibers_guards(mpi, kibibytes, slack, tmp_path):
    program = build(tmp_path, "fiber_edges", "-Wl,-z,now", mpi=mpi)
    unharmed(tmp_path, mpi.command(1, program, kibibytes, slack))
    assert calls_of(tmp_path / "trace")["MPI_Comm_rank"] == 1


@on_each_mpi
@pytest.mark.parametrize("options", [{}, {"max_size": "1M"}, {"keep": "2M"}, {"clock": "monotonic"}], ids=str)
def test_no_call_needs_a_kibibyte_more_of_the_stack(mpi, options, tmp_path):
    program = build(tmp_path, "stack_need", "-Wl,-z,now", mpi=mpi)
    bare, recorded = (launch(tmp_path, mpi.command(1, program, preload=preload, **options), LD_BIND_NOW="1")
                      .stdout.split() for preload in ("", LIBRARY))
    more = [int(ours) - int(own) for own, ours in zip(bare, recorded)]
    assert len(more) == 8 and max(more) < 1024


@on_each_mpi
def test_a_function_that_is_only_timed_reads_just_its_own_arguments(mpi, tmp_path):
    header = run(mpi.c_compiler, "-E", "-P", "-include", "mpi.h", "-xc", "/dev/null")
    declared = {name: parameters.count(",") + 1
                for name, parameters in re.findall(r"\bMPI_(\w+)\s*\(([^()]*)\)[^;()]*[;(]", header.stdout)}
    table = (ROOT / "interposer/contract/functions.def").read_text()
    passed = {name: int(count) for count, name in re.findall(r"WITH_ARGUMENTS\((\d+), (\w+),", table)}
    passed |= {name: 6 for name in re.findall(r"(?:TIMED|UNMODELLED)\((\w+)\)", table)}
    both = declared.keys() & passed.keys()
    assert len(both) > 120
    queries = re.findall(r"QUERY\((\w+)\)", (ROOT / "formats/archive/queries.def").read_text())
    assert max(declared.get(name, 0) for name in queries) == 5
    assert {name: passed[name] for name in both} == {name: max(declared[name], 6) for name in both}


@on_each_mpi
def test_the_timers_signal_is_not_sent_to_a_fibers_stack(mpi, tmp_path):
    unharmed(tmp_path, [WITHOUT_PERF, *mpi.command(1, build(tmp_path, "small_stack", mpi=mpi), "fiber")])
    assert answer("report", tmp_path / "trace")["code"][0]["name"] == "compute"


@on_each_mpi
@pytest.mark.parametrize("program", [["small_stack", "altstack"], ["signal_stack_gone"]], ids=str)
def test_nor_to_the_programs_own_stack_for_signals(mpi, program, tmp_path):
    command = [WITHOUT_PERF, *mpi.command(1, build(tmp_path, program[0], mpi=mpi), *program[1:])]
    [line] = our_lines(unharmed(tmp_path, command))
    assert "the code was not sampled" in line and "The trace is ready" in line
    assert answer("report", tmp_path / "trace")["code"] is None


def test_nor_over_the_frames_of_a_handler_that_calls_mpi(tmp_path):
    unharmed(tmp_path, [WITHOUT_PERF, *OPEN_MPI.command(1, build(tmp_path, "calls_in_handler", mpi=OPEN_MPI),
                                                        sample_rate=1000)])


def test_nor_to_other_threads_and_the_user_is_told(tmp_path):
    [line] = our_lines(launch(tmp_path, [WITHOUT_PERF, *MPICH.scenario(1, "parts")]))
    assert "some threads were not sampled" in line
    assert any("not sampled" in warning for warning in answer("report", tmp_path / "trace")["warnings"])


@on_each_mpi
def test_a_fiber_may_go_on_in_a_call_on_another_thread(mpi, tmp_path):
    unharmed(tmp_path, mpi.command(1, build(tmp_path, "fiber_moves", mpi=mpi)))
    calls = calls_of(tmp_path / "trace")
    assert (calls["MPI_Reduce_local"], calls["MPI_Comm_size"], calls["MPI_Comm_rank"]) == (1, 100, 100_000)


def test_calls_below_a_frame_that_a_longjmp_has_left_are_recorded(tmp_path):
    unharmed(tmp_path, OPEN_MPI.command(1, build(tmp_path, "deep_after_jump", "-Wl,-z,now", mpi=OPEN_MPI)))
    assert calls_of(tmp_path / "trace")["MPI_Comm_size"] == 100


FRAMES = """#include <mpi.h>
#define FRAME __attribute__((noinline, noclone)) int
volatile int sink;
FRAME leaf(char* data) { return sink = *data + MPI_Barrier(MPI_COMM_SELF); }
FRAME varying(int bytes) { char data[bytes]; data[0] = 0; return sink = leaf(data); }
FRAME aligned(int bytes) { _Alignas(256) char data[256] = {0}; return sink = varying(bytes) + leaf(data); }
FRAME both(int bytes) { _Alignas(256) char a[256] = {0}; char b[bytes]; b[0] = 0;
  return sink = aligned(bytes) + leaf(a) + leaf(b); }
FRAME early(int bytes) { if (__builtin_expect(bytes < 0, 1)) return sink = leaf("");
  return sink = both(bytes); }
int main() { MPI_Init(0, 0); for (int i = 1; i <= 50; i++) early(sink + 40 * i); return MPI_Finalize(); }
"""


@pytest.mark.parametrize("options", ["-O0", "-O2", "-O2 -fno-omit-frame-pointer", "-O2 -no-pie",
                                     "-O2 -fuse-ld=gold", "-O2 -Wl,-z,noseparate-code"])
def test_call_paths_lead_through_every_shape_of_frame(options, tmp_path):
    (tmp_path / "app.c").write_text(FRAMES)
    run("mpicc.mpich", "-g", *options.split(), "app.c", "-o", "app", cwd=tmp_path)
    launch(tmp_path, MPICH.command(1, "./app"))
    found = [(site["path"], site["calls"]) for site in answer("report", tmp_path / "trace")["call_sites"]
             if site["function"] == "MPI_Barrier"]
    by_path = {tuple(path): sum(calls for other, calls in found if other == path) for path, _ in found}
    outer = ("both", "early", "main")
    assert by_path == {("leaf", *outer): 100, ("leaf", "aligned", *outer): 50,
                       ("leaf", "varying", "aligned", *outer): 50}
