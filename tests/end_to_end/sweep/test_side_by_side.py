"""A sweep tells a full host from work that does not divide, by copies side by side."""

import json
import os
import sys

import pytest

from lab.job import TWO_HOSTS
from lab.loops import LOOPS
from lab.surroundings import CPUS
from product import MPIWHY, run
from trials import SWEEP, VARIABLES, after, result_of, state_of
from two_host_lab import SLURM, in_own_mounts, needs_lab, needs_slurm

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="two copies need two CPUs")


@pytest.fixture(scope="module")
def replicated(tmp_path_factory):
    [loop] = [loop for loop in LOOPS if loop.name == "replicated"]
    return loop.command(tmp_path_factory.mktemp("loops"), 1)


# Without samples of the code, nothing shows what limits the loop.
def test_copies_run_at_once_in_folders_of_their_own_and_only_once(case, replicated):
    starts = case.parent / "starts"
    script = 'echo theirs >results.txt; echo "$PWD $(taskset -cp $$ | cut -d: -f2)" >>"$STARTS"'
    before = state_of(case)
    for _ in range(2):
        result = result_of(case, *SWEEP, "--", "mpirun.openmpi", *after(script, *replicated),
                           MPIWHY_SAMPLE_RATE="0", STARTS=str(starts))
        [finding] = [one for one in result["runs"][1]["findings"] if one["cause"] == "compute"]
        assert "2 copies side by side" in finding["evidence"]
        assert finding["reason"] in ("replicated_work", "node_contention")
    _, _, _, first, second = map(str.split, starts.read_text().splitlines())
    assert first[0] != second[0] and not set(first[1:]) & set(second[1:])
    assert state_of(case) == before
    assert not list(case.parent.glob("out/copies*"))


def refusal_in(result, case):
    [refusal] = [warning for warning in result["warnings"] if "2 copies of 1x1 side by side" in warning]
    assert not list(case.parent.glob("out/2-times*"))
    return refusal


@pytest.mark.parametrize("options, script, variables, cause", [
    (["--in-place"], "", {}, "--in-place"),
    ([], "echo theirs >{}/new.txt", {}, "new.txt, which is outside"),
    ([], "echo theirs >{}/out/new.txt", {}, "out/new.txt, which is outside"),
    ([], "echo theirs >{}/out/copies.h5", {}, "out/copies.h5, which is outside"),
    ([], "cd {}; echo theirs >case/results.txt; cd -", {}, "your own folder"),
    ([], "", {"SLURM_MEM_PER_NODE": "20"}, "over half of the 21.0 MB"),
    ([], "", {"SLURM_MEM_PER_CPU": "10"}, "over half of the 21.0 MB")],
    ids=["in place", "named output", "beside the traces", "named like ours", "hidden way",
         "node's memory", "CPU's memory"])
def test_no_copies_run_where_they_could_do_harm(options, script, variables, cause, case, replicated):
    result = result_of(case, *SWEEP, *options, "--", "mpirun.openmpi",
                       *after(script.format(case.parent), *replicated), MPIWHY_SAMPLE_RATE="0", **variables)
    assert cause in refusal_in(result, case)


# Generated code has no limit, so the traces leave this job open. Copies are only wanted if computing is a
# large part of the loss, so its work grows with the ranks, in a chain that a core's neighbour hardly slows.
GENERATED = """#include <mpi.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int argc, char **argv) {
  static char data[1 << 20];
  char *code = mmap(0, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  // imul rax, rax; dec rdi; jne 0; ret
  memcpy(code, "\\x48\\x0f\\xaf\\xc0\\x48\\xff\\xcf\\x75\\xf7\\xc3", 10);
  int ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int is_late = getenv("LATE") != 0, out = is_late ? -1 : open(getenv("RESULT"), O_CREAT | O_RDWR, 0600);
  for (int step = 0; step < 20; step++) {
    ((void (*)(long))code)(30000000 * (2 * ranks - 1));
    pwrite(out, data, sizeof data, 0);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (is_late) out = open(getenv("RESULT"), O_CREAT | O_RDWR, 0600);
  for (int step = 0; is_late && step < 20; step++) pwrite(out, data, sizeof data, 0);
  if (getenv("CLOSE")) close(out);
  if (strstr(getenv("RESULT"), "/scratch/")) unlink(getenv("RESULT"));
  MPI_Finalize();
}
"""


@pytest.fixture
def generated(tmp_path):
    if os.uname().machine != "x86_64":
        pytest.skip("its code is for x86-64")
    (tmp_path / "job.c").write_text(GENERATED)
    run("mpicc.openmpi", "-w", "job.c", "-o", "generated", cwd=tmp_path)
    return tmp_path / "generated"


def test_nor_if_the_job_was_seen_to_write_outside_its_folder(case, generated, tmp_path):
    (tmp_path / "field").write_text("of an earlier run")
    result = result_of(case, *SWEEP, "--", "mpirun.openmpi", generated, RESULT=str(tmp_path / "field"))
    assert f"{tmp_path}/field, which is outside" in refusal_in(result, case)


IN_SCRATCH = {"RESULT": "{}/scratch/field"}


# A file that is written in a moment is glimpsed once, or never if it is then closed.
@pytest.mark.parametrize("small, options, variables, cause", [
    ("out", [], {"RESULT": "field"}, "over half of the room"),
    ("scratch", [], IN_SCRATCH, "over half of the room"),
    ("scratch", [], {**IN_SCRATCH, "LATE": "1"}, "over half of the room"),
    ("scratch", [], {**IN_SCRATCH, "LATE": "1", "CLOSE": "1", "TMPDIR": "{}/scratch"},
     "over half of the room"),
    ("out", ["--prepare", "head -c 20M /dev/zero >mesh"], {"RESULT": "missing/field"},
     "what --prepare makes")],
    ids=["output", "temporary file", "glimpsed once", "never seen", "preparation"])
def test_nor_if_they_would_fill_a_disk(small, options, variables, cause, case, generated, tmp_path):
    (tmp_path / small).mkdir()
    variables = {name: value.format(tmp_path) for name, value in variables.items()}
    done = run(*in_own_mounts("sh", "-c", f'mount -t tmpfs -o size=70m none ../{small} && exec "$@"', "sh"),
               MPIWHY, *SWEEP, *options, "--format", "json", "-o", "../out", "mpirun.openmpi", generated,
               cwd=case, env={**VARIABLES, **variables})
    assert cause in "\n".join(json.loads(done.stdout)["warnings"]), done.stdout


def test_what_a_failing_preparation_of_a_copy_spoils_is_rescued(case, replicated, tmp_path):
    prepare = 'cd "$ABOVE"; mkdir first || mkdir second || { echo spoilt >case/results.txt; false; }'
    result = result_of(case, *SWEEP, "--prepare", prepare, "--",
                       "mpirun.openmpi", *replicated, MPIWHY_SAMPLE_RATE="0", ABOVE=str(tmp_path))
    assert any("--prepare ended with status 1" in warning for warning in result["warnings"])
    assert (tmp_path / "out/before/results.txt").read_text() == "mine\n"


@needs_lab
@needs_slurm
def test_slurms_steps_run_at_once_although_the_job_asked_for_memory(case, replicated):
    sweep = [MPIWHY, *SWEEP, "--format", "json", "-o", "../out", "srun", "--mpi=pmix", *replicated]
    run(TWO_HOSTS, sys.executable, SLURM, "--mem=1G", "sh", "-c", 'MPIWHY_SAMPLE_RATE=0 "$@" >../sweep.json',
        "sh", *sweep, cwd=case)
    findings = json.loads((case / "../sweep.json").read_text())["runs"][1]["findings"]
    assert any("2 copies side by side" in finding["evidence"] for finding in findings)
