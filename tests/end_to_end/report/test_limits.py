"""A report says what limits the computing: the memory, the build, subnormal numbers or the library."""

import platform
from pathlib import Path

import pytest

from lab.loops import CORE, LOOPS
from perf_events import needs_perf
from product import INPUTS, answer, mpiwhy, needs_inputs, run
from recording import OPEN_MPI, launch, on_stand_in_kernel
from trials import result_of

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 code is decoded")
REFERENCE_BLAS = Path("/usr/lib/x86_64-linux-gnu/blas")

HOT = """double grid[4096];
static double mean(double a, double b) { return (a + b) / 2; }
void relax(void) { for (int i = 1; i < 4095; i++) grid[i] = mean(grid[i - 1], grid[i + 1]) + (i & 3); }
"""
DRIVER = """#include <mpi.h>
void relax(void);
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  for (double end = MPI_Wtime() + 0.7; MPI_Wtime() < end;) for (int i = 0; i < 50; i++) relax();
  MPI_Finalize();
}
"""
ARRAY_STATEMENTS = """subroutine relax() bind(c)
  real(8), save :: a(4096) = 1, b(4096) = 2
  a(2:4095) = (b(1:4094) + b(3:4096)) / 2
end subroutine
"""
# It has met a subnormal number in any case, and computes with them only if asked.
DECAY = """#include <mpi.h>
#include <stdlib.h>
double from[1024], to[1024];
__attribute__((noipa)) void damp(void) { for (int i = 0; i < 1024; i++) to[i] = from[i] / 0.7; }
int main(int argc, char **argv) {
  volatile double tiny = 1e-310;
  tiny *= 0.5;
  MPI_Init(&argc, &argv);
  for (int i = 0; i < 1024; i++) from[i] = strtod(argv[1], NULL);
  int turns = 0;
  for (double end = MPI_Wtime() + 0.8; MPI_Wtime() < end; turns++) for (int i = 0; i < 100; i++) damp();
  MPI_Finalize();
  return __builtin_printf("%d", turns) < 0;
}
"""
PRODUCTS = """#include <mpi.h>
enum { N = 400 };
double a[N * N], c[N * N];
void dgemm_(char *, char *, int *, int *, int *, double *, double *, int *, double *, int *, double *,
            double *, int *);
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int n = N;
  double one = 1;
  for (int i = 0; i < N * N; i++) a[i] = 1;
  for (int step = 0; step < 15; step++) {
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, a, &n, &one, c, &n);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
}
"""
COLUMNS = """#include <mpi.h>
double a[4096][4096];
int main(int argc, char **argv) {
  for (int i = 0; i < 4096 * 4096; i += 512) a[i / 4096][i % 4096] = 1;
  MPI_Init(&argc, &argv);
  for (double end = MPI_Wtime() + 1.5; MPI_Wtime() < end;)
    for (int j = 0; j < 4096; j += 8) for (volatile double *p = &a[0][j]; p < a[4095]; p += 4096) ++*p;
  MPI_Finalize();
}
"""
# Each block is fetched once, and then used thousands of times.
BLOCKS = """#include <mpi.h>
#include <stdlib.h>
enum { BLOCKS = 1 << 19, SIZE = 64 };
long data[BLOCKS][SIZE], sum;
#define MIX(i) b[i] += b[(i + 7) % SIZE] ^ b[(i + 19) % SIZE];
#define MIX4(i) MIX(i) MIX(i + 1) MIX(i + 2) MIX(i + 3)
__attribute__((noipa)) void unrolled(volatile long *b) { MIX4(0) MIX4(4) MIX4(8) MIX4(12) }
__attribute__((noipa)) long indexed(long *b, long at) { for (int i = 9999; i--;) at = b[at]; return at; }
int main(int argc, char **argv) {
  for (long i = 0; i < BLOCKS * SIZE; i++) data[i / SIZE][i % SIZE] = (5 * i + 1) % SIZE;
  MPI_Init(&argc, &argv);
  for (double end = MPI_Wtime() + 1.5; MPI_Wtime() < end;) {
    long *block = data[random() % BLOCKS];
    if (*argv[1] == 'i') sum += indexed(block, 0);
    else for (int i = 0; i < 1000; i++) unrolled(block);
  }
  MPI_Finalize();
}
"""
# The register for each quotient holds a small integer before, whose bits are those of a subnormal number.
STALE = """#include <mpi.h>
int main(int argc, char **argv) {
  volatile double tiny = 1e-310;
  tiny *= 0.5;
  MPI_Init(&argc, &argv);
  for (double end = MPI_Wtime() + 0.8, x = 2; MPI_Wtime() < end;)
    for (long i = 1; i < 100000; i++)
      asm volatile("vmovq %1, %%xmm5; lfence; vdivsd %0, %0, %%xmm5" : "+x"(x) : "r"(i) : "xmm5");
  MPI_Finalize();
}
"""
SCRIPT = """import math, time
import numpy as np
from mpi4py import MPI
x = np.ones((1000, 2))
def by_items():
    for i in range(len(x)):
        x[i, 0] = math.exp(-x[i, 1] ** 2)
end = time.time() + 1
while time.time() < end: by_items()
"""


def reasons_in(report):
    return [part["reason"] for finding in report["findings"] for part in finding["parts"]]


def built(folder, source, *flags):
    (folder / "job.c").write_text(source)
    run(OPEN_MPI.c_compiler, "-O2", "job.c", *flags, "-o", "job", cwd=folder)
    return folder / "job"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return tmp_path_factory.mktemp("loops")


# A busy machine may leave the harder ones open. examples/validate-limits scores them all.
@needs_perf
@pytest.mark.parametrize("loop", LOOPS, ids=lambda loop: loop.name)
def test_no_loop_gets_a_wrong_limit(loop, programs, tmp_path):
    launch(tmp_path, OPEN_MPI.command(1, *loop.command(programs, 1)))
    assert loop.limit_in(tmp_path / "trace") in ([loop.limit] if loop.language == "c" else [loop.limit, None])


@pytest.mark.parametrize("loop", LOOPS[1:3], ids=lambda loop: loop.name)
def test_a_timers_samples_show_the_limit_too(loop, programs, tmp_path):
    launch(tmp_path, OPEN_MPI.command(1, *loop.command(programs, 1), sampler="timer"))
    assert loop.limit_in(tmp_path / "trace") in (loop.limit, None if loop.limit != CORE else CORE)


@needs_perf
def test_hardware_counters_speak_where_the_addresses_do_not(tmp_path):
    """On a stand-in, which counts no cache misses."""
    launch(tmp_path, OPEN_MPI.command(1, built(tmp_path, COLUMNS), preload=on_stand_in_kernel(tmp_path)))
    assert answer("report", tmp_path / "trace")["places"][0]["limit"] == CORE


@needs_perf
@pytest.mark.parametrize("kernel", ["unrolled", "indexed"])
def test_work_on_random_blocks_in_the_cache_is_not_latency(kernel, tmp_path):
    launch(tmp_path, OPEN_MPI.command(1, built(tmp_path, BLOCKS), kernel))
    places = answer("report", tmp_path / "trace")["places"]
    assert next(place["limit"] for place in places if place["caller"] == kernel) in (CORE, None)


@pytest.mark.parametrize("hot, cold, advice", [
    ("-O0 -g", "-O2", "`-O2`."), ("-O0 -s", "-O2", "`-O2`."),
    ("-O0 --coverage", "-O2 --coverage", "--coverage"),
    ("-O2 -pg -fno-inline", "-O2 -pg", "-pg"),
    ("-O1 -fsanitize=undefined", "-fsanitize=undefined", "-fsanitize"),
    ("-O2 -fno-omit-frame-pointer", "-O0 -g --coverage -fsanitize=undefined", None),
    ("-O0 -xf95 -ffree-form", "-O2", "`-O2`.")])
def test_only_the_hot_codes_build_counts(hot, cold, advice, tmp_path):
    (tmp_path / "hot.c").write_text(ARRAY_STATEMENTS if "f95" in hot else HOT)
    run("gcc", "-c", *hot.split(), "hot.c", cwd=tmp_path)
    program = built(tmp_path, DRIVER, "hot.o", *cold.split(), *{"-s"} & set(hot.split()))
    launch(tmp_path, OPEN_MPI.command(1, program))
    findings = answer("report", tmp_path / "trace")["findings"]
    found = [one for one in findings if one["reason"] == "unoptimized_code"]
    assert [advice in one["advice"] and one["basis"] for one in found] == ["modelled"] * (advice is not None)


def test_a_hot_global_is_no_counter_of_the_coverage_around_it(tmp_path):
    (tmp_path / "hot.c").write_text("volatile long n; void relax(void) { for (int i = 9999; i--;) n += i; }")
    run("gcc", "-c", "-O2", "hot.c", cwd=tmp_path)
    launch(tmp_path, OPEN_MPI.command(1, built(tmp_path, DRIVER, "hot.o", "--coverage")))
    assert "unoptimized_code" not in reasons_in(answer("report", tmp_path / "trace"))


@needs_inputs
def test_a_users_coverage_build_is_named(tmp_path):
    source = (INPUTS / "users/coverage_build.c").read_text().replace("STEPS = 3000", "STEPS = 1000")
    launch(tmp_path, OPEN_MPI.command(2, built(tmp_path, source, "-O0", "-g", "--coverage")))
    assert "unoptimized_code" in reasons_in(answer("report", tmp_path / "trace"))


@pytest.mark.parametrize("options", [{}, {"sampler": "timer"}], ids=["usual", "timer"])
def test_subnormal_numbers_are_named_only_where_they_cost(options, tmp_path):
    program = built(tmp_path, DECAY)
    normal, subnormal = (
        int(launch(tmp_path, OPEN_MPI.command(1, program, value, output=value, **options)).stdout)
        for value in ("1", "1e-310"))
    assert "denormals" not in reasons_in(answer("report", tmp_path / "1"))
    if normal < 1.8 * subnormal:
        pytest.skip("this CPU divides subnormal numbers nearly as fast")
    assert "denormals" in reasons_in(answer("report", tmp_path / "1e-310"))


@pytest.mark.skipif(" avx " not in Path("/proc/cpuinfo").read_text(), reason="this CPU has no AVX")
def test_what_a_result_is_about_to_overwrite_is_no_subnormal_operand(tmp_path):
    launch(tmp_path, OPEN_MPI.command(1, built(tmp_path, STALE)))
    assert "denormals" not in reasons_in(answer("report", tmp_path / "trace"))


@pytest.mark.skipif(not (REFERENCE_BLAS.parent / "libopenblas.so.0").exists(),
                    reason="OpenBLAS is not installed")
def test_tune_replaces_a_reference_blas(case):
    program = built(case, PRODUCTS, REFERENCE_BLAS / "libblas.so.3",
                    f"-Wl,--disable-new-dtags,-rpath,{REFERENCE_BLAS}")
    launch(case, OPEN_MPI.command(1, program, output="../reference"))
    findings = answer("report", case / "../reference")["findings"]
    [finding] = [one for one in findings if one["cause"] == "compute"]
    assert finding["reason"] == "reference_library" and f"{REFERENCE_BLAS}/libblas.so" in finding["evidence"]
    tuned = result_of(case, "tune", "--", "mpirun.openmpi", "-np", "1", "./job")
    [trial, *_] = [one for one in tuned["runs"] if "libopenblas" in " ".join(one["command"])]
    assert trial["same_work"]
    assert "reference_library" not in reasons_in(answer("report", case / trial["name"]))


@pytest.mark.parametrize("name, has_fix", [("libblas.so.3", True), ("liblapack.so.3", False)])
def test_blis_is_no_successor_to_a_lapack(name, has_fix, tmp_path):
    (tmp_path / "libblis.so.4").touch()
    (tmp_path / "hot.c").write_text(HOT.replace("relax", "dgetrf_"))
    run("gcc", "-O2", "-shared", "-fPIC", "hot.c", "-o", name, cwd=tmp_path)
    program = built(tmp_path, DRIVER.replace("relax", "dgetrf_"), tmp_path / name)
    launch(tmp_path, OPEN_MPI.command(1, program))
    [finding] = [one for one in answer("report", tmp_path / "trace")["findings"] if one["cause"] == "compute"]
    assert (finding["reason"], "libblis" in finding["advice"]) == ("reference_library", has_fix)


def test_a_python_loop_is_named(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    launch(tmp_path, OPEN_MPI.command(1, "/usr/bin/python3", "job.py"))
    assert "The Python loop around by_items (job.py:7)" in mpiwhy("report", tmp_path / "trace").stdout
