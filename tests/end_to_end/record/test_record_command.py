"""`mpiwhy record` gets the recorder to the ranks, whatever starts them, or says why there is no trace."""

import ast
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from product import BUILD, MPIWHY, ROOT, answer, mpiwhy, run
from recording import ENVIRONMENT, MPICH, OPEN_MPI, launch, our_lines, processes_of_session, wait_until
from two_host_lab import SLURM, TWO_HOSTS, needs_lab

RECORD = [MPIWHY, "record", "-o", "trace", "--"]
USERS_LIBRARY = "libutil.so.1"
# tests/recorder/other-mpis installs it there.
OPEN_MPI_5 = Path(os.environ.get("MPIWHY_CONDA", ROOT / "build-other-mpis/conda")) / "openmpi"
needs_open_mpi_5 = pytest.mark.skipif(not OPEN_MPI_5.is_dir(), reason="Open MPI 5 is not installed")

TASK = r"""
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int count, char** names) {
  MPI_Init(0, 0);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 1; i < count; i++) printf("%s=%s\n", names[i], getenv(names[i]) ? getenv(names[i]) : "unset");
  return MPI_Finalize();
}
"""


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    """For each MPI, a program that prints the variables that it is asked for."""
    folder = tmp_path_factory.mktemp("task")
    (folder / "task.c").write_text(TASK)
    for mpi in OPEN_MPI, MPICH:
        run(f"mpicc.{mpi.name}", "task.c", "-o", mpi.name, cwd=folder)
    return {mpi: folder / mpi.name for mpi in (OPEN_MPI, MPICH)}


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def assert_traced(trace, ranks):
    report = answer("report", trace)
    assert report["complete"] and report["functions"]["MPI_Barrier"]["calls"] == ranks


def values_of(name, done):
    return re.findall(rf"^{name}=(.*)$", done.stdout, re.M)


# Options

@pytest.mark.parametrize("option, folder", [("-o", "long"), ("-o", "quiet"), ("--output", "--long"),
                                            ("-qo", "-q"), ("-o", "--"), ("-o", "--help")])
def test_any_word_can_name_the_folder(option, folder, tmp_path):
    done = launch(tmp_path, [MPIWHY, "record", option, folder, "printenv", "MPIWHY_OUTPUT"])
    assert done.stdout == f"{tmp_path}/{folder}\n"


@pytest.mark.parametrize("command", ["record", "report", "tune", "sweep", "scaling", "diff", "check",
                                     "predict", "export", "recover"])
def test_every_option_takes_the_name_of_another_as_its_value(command):
    options = re.findall(r"^  (?:-\w \[ )?(--[\w-]+)(?: \])? [A-Z]", mpiwhy(command, "--help").stdout, re.M)
    assert options
    for option in options:
        for value in "help", "--help":
            assert "too few arguments" in mpiwhy(command, option, value, status=2).stderr


# Open MPI's other hosts

ON_TWO_HOSTS = ["-H", "node1,node2", "-np", 2]
LIST = "mca_base_env_list"


def list_in(place, folder):
    """Sets A=1 and B=1 for the ranks. Returns the words up to mpirun's options, and the environment."""
    mpirun = OPEN_MPI.launcher
    (folder / ".openmpi").mkdir()
    if place == "home":
        (folder / ".openmpi/mca-params.conf").write_text(f"{LIST}_delimiter = +\n{LIST} = A=1+B=1\n")
    (folder / "openmpi-mca-params.conf").write_text(f"{LIST} = A=1;B=1\n")
    (folder / "list.tune").write_text(f"--mca {LIST} A=1;B=1\n")
    (folder / "x.tune").write_text("-x A=1 -x B=1\n")
    return {
        "option": ([mpirun, "--mca", f"{LIST}_delimiter", ",", "--mca", LIST, "A=1,B=1"], {}),
        "environment": ([mpirun], {f"OMPI_MCA_{LIST}": "A,B", f"OMPI_MCA_{LIST}_delimiter": ",",
                                   "A": "1", "B": "1"}),
        "env": (["env", f"OMPI_MCA_{LIST}=A=1;B=1", mpirun], {}),
        "home": ([mpirun], {"HOME": str(folder)}),
        "system": ([mpirun], {"OPAL_SYSCONFDIR": str(folder)}),
        "tune": ([mpirun, "--tune", "list.tune"], {}),
        "tune with -x": ([mpirun, "--tune", "x.tune"], {}),
        "script": ([script(folder / "job", f"exec {mpirun} --mca {LIST} 'A=1;B=1' \"$@\"")], {}),
        "script with -x": ([script(folder / "job-x", f'exec {mpirun} -x A=1 -x B=1 "$@"')], {}),
    }[place]


PLACES = ["option", "environment", "env", "home", "system", "tune", "tune with -x"]


@needs_lab
@pytest.mark.parametrize("place, trace", [
    *((place, "trace") for place in [*PLACES, "script", "script with -x"]),
    *((place, "my `touch made` $HOME; trace") for place in PLACES)])
def test_other_hosts_get_our_variables_and_the_users_own(place, trace, task, tmp_path):
    mpirun, variables = list_in(place, tmp_path)
    done = launch(tmp_path, [TWO_HOSTS, MPIWHY, "record", "-o", trace, *mpirun, *ON_TWO_HOSTS,
                             task[OPEN_MPI], "A", "B"], **variables)
    assert values_of("A", done) == values_of("B", done) == ["1", "1"]
    assert_traced(tmp_path / trace, 2)
    assert not (tmp_path / "made").exists()


@needs_lab
@pytest.mark.parametrize("place", ["option", "environment", "home"])
def test_the_users_own_launch_agent_still_starts_the_daemons(place, task, tmp_path):
    agent = "env AGENT=1 orted"
    (tmp_path / ".openmpi").mkdir()
    (tmp_path / ".openmpi/mca-params.conf").write_text(f"orte_launch_agent = {agent}\n")
    variables = {"environment": {"OMPI_MCA_orte_launch_agent": agent}, "home": {"HOME": str(tmp_path)}}
    options = ["--launch-agent", agent] if place == "option" else []
    done = launch(tmp_path, [TWO_HOSTS, *RECORD, OPEN_MPI.launcher, *options, *ON_TWO_HOSTS, task[OPEN_MPI],
                             "AGENT"], **variables.get(place, {}))
    assert sorted(values_of("AGENT", done)) == ["1", "unset"]
    assert_traced(tmp_path / "trace", 2)


@needs_lab
def test_the_inner_of_two_records_names_the_folder_on_every_host(task, tmp_path):
    job = script(tmp_path / "job", f'{MPIWHY} record -o inner {OPEN_MPI.launcher} "$@"')
    launch(tmp_path, [TWO_HOSTS, *RECORD, job, *ON_TWO_HOSTS, task[OPEN_MPI]])
    assert_traced(tmp_path / "inner", 2)


def along_a_chain_of_hosts(folder, mpirun):
    """Each daemon starts the next, as they do in a large job. Returns the ranks' LD_PRELOAD."""
    shell = script(folder / "remote-shell", 'host=$1; shift; exec unshare --uts env -i PATH="$PATH" '
                                            'HOME="$HOME" sh -c "hostname $host; $*"')
    settings = [f"OMPI_MCA_plm_rsh_agent={shell}", "OMPI_MCA_routed_radix=1",
                f"PRTE_MCA_plm_ssh_agent={shell}", "PRTE_MCA_rml_base_radix=1"]
    return launch(folder, [TWO_HOSTS, "env", *settings, *RECORD, *mpirun, "-H", "node1,a,b,c", "-np", 4,
                           "--bind-to", "none", "printenv", "LD_PRELOAD"], timeout=60).stdout.split()


@needs_lab
@pytest.mark.parametrize("mpirun", [OPEN_MPI.launcher,
                                    pytest.param(OPEN_MPI_5 / "bin/mpirun", marks=needs_open_mpi_5)],
                         ids=["4", "5"])
def test_daemons_that_start_each_other_pass_the_preload_on(mpirun, tmp_path):
    job = script(tmp_path / "job", f'{mpirun} "$@"')
    assert along_a_chain_of_hosts(tmp_path, [job]) == 4 * [f"{BUILD}/lib/libmpiwhy.so"]


@needs_lab
@needs_open_mpi_5
@pytest.mark.parametrize("name", ["mpirun.openmpi", "launch"])
@pytest.mark.parametrize("options", [["-x", "LD_PRELOAD={}"], ["--mca", LIST, "LD_PRELOAD={}"]])
def test_open_mpi_5_is_known_under_any_name(name, options, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/mpiexec.hydra").touch()
    (tmp_path / "lib").symlink_to(OPEN_MPI_5 / "lib")
    mpirun = shutil.copy(OPEN_MPI_5 / "bin/mpirun", tmp_path / "bin" / name)
    found = along_a_chain_of_hosts(tmp_path, [mpirun, *(word.format(USERS_LIBRARY) for word in options)])
    assert found == 4 * [f"{USERS_LIBRARY}:{BUILD}/lib/libmpiwhy.so"]


@needs_lab
@needs_open_mpi_5
def test_a_preload_that_a_script_gives_open_mpi_5s_ranks_is_not_replaced(tmp_path):
    job = script(tmp_path / "job", f'{OPEN_MPI_5}/bin/mpirun --mca {LIST} LD_PRELOAD={USERS_LIBRARY} "$@"')
    assert along_a_chain_of_hosts(tmp_path, [job]) == 4 * [USERS_LIBRARY]


def test_version_5_is_not_taken_for_the_hydra_beside_it(tmp_path):
    (tmp_path / "mpiexec.hydra").touch()
    (tmp_path / "mpirun.openmpi").write_bytes(b"\x7fELF\0PRTE_MCA_schizo_proxy\0")
    (tmp_path / "mpirun.openmpi").chmod(0o755)
    plan = mpiwhy("sweep", "--dry-run", "--layouts", "1x2", "./mpirun.openmpi", "true", cwd=tmp_path).stdout
    assert "ppr:2:node" in plan


# Launchers that drop the preload

def hydra_elsewhere(folder):
    """Hydra, with a stand-in for ssh: its ranks inherit nothing."""
    shell = script(folder / "remote-shell", 'while [ "$1" != elsewhere ]; do shift; done; shift; '
                                            'exec env -i sh -c "$*"')
    return [MPICH.launcher, "-launcher", "ssh", "-launcher-exec", shell, "-localhost", "127.0.0.1",
            "-hosts", "elsewhere"]


@pytest.mark.parametrize("options, gets_a, gets_users_library", [
    (["-genvnone"], False, False), (["-envnone"], False, False), (["-genvlist", "A"], True, False),
    (["-envlist", "A,LD_PRELOAD"], True, True), (["-genv", "LD_PRELOAD", USERS_LIBRARY], True, True),
    (["-genvnone", "-env", "LD_PRELOAD", USERS_LIBRARY], False, True)])
def test_hydra_keeps_the_preload_and_drops_what_the_user_meant(options, gets_a, gets_users_library, task,
                                                               tmp_path):
    done = launch(tmp_path, [*RECORD, *hydra_elsewhere(tmp_path), *options, "-np", 2, task[MPICH], "A",
                             "LD_PRELOAD"], A="1", LD_PRELOAD=USERS_LIBRARY)
    assert values_of("A", done) == 2 * ["1" if gets_a else "unset"]
    assert [USERS_LIBRARY in value for value in values_of("LD_PRELOAD", done)] == 2 * [gets_users_library]
    assert_traced(tmp_path / "trace", 2)


@pytest.mark.parametrize("words", [
    ["env", "-i", "PATH=/usr/bin", f"LD_PRELOAD={USERS_LIBRARY}", MPICH.launcher, "-np", 2],
    [MPICH.launcher, "-np", 2, "env", f"LD_PRELOAD={USERS_LIBRARY}"],
    [OPEN_MPI.launcher, "-np", 2, "-x", f"LD_PRELOAD={USERS_LIBRARY}"],
    [OPEN_MPI.launcher, "-np", 2, "--mca", LIST, f"LD_PRELOAD={USERS_LIBRARY}"]])
def test_a_library_that_the_command_preloads_comes_before_ours(words, task, tmp_path):
    program = task[MPICH if MPICH.launcher in words else OPEN_MPI]
    done = launch(tmp_path, [*RECORD, *words, program, "LD_PRELOAD"])
    assert values_of("LD_PRELOAD", done) == 2 * [f"{USERS_LIBRARY}:{BUILD}/lib/libmpiwhy.so"]
    assert_traced(tmp_path / "trace", 2)


@needs_lab
def test_srun_keeps_the_preload_and_drops_what_the_user_meant(task, tmp_path):
    srun, program = "srun --mpi=pmi2", f"{task[MPICH]} A B"
    script(tmp_path / "job", f"{srun} {program}")
    steps = {
        "none": (f"{MPIWHY} record -o none {srun} --export=NONE {program}", "unset", "unset"),
        "list": (f"{MPIWHY} record -o list {srun} --export A,B=2 {program}", "1", "2"),
        "own": (f"{MPIWHY} record -o own {srun} --export=ALL,LD_PRELOAD={USERS_LIBRARY} {program}", "1", "1"),
        "sbatch": (f"SLURM_EXPORT_ENV=NONE {MPIWHY} record -o sbatch ./job", "unset", "unset"),
        "copy": (f"{srun} --bcast={tmp_path}/copied {MPIWHY} record -o copy {program}", "1", "1"),
    }
    lines = " && ".join(f"{step} >{name}.txt" for name, (step, _, _) in steps.items())
    launch(tmp_path, [TWO_HOSTS, sys.executable, SLURM, "sh", "-c", lines],
           A="1", B="1", PATH=f"{MPIWHY.parent}:{os.environ['PATH']}")
    for name, (_, a, b) in steps.items():
        assert set((tmp_path / f"{name}.txt").read_text().split()) == {f"A={a}", f"B={b}"}
        assert_traced(tmp_path / name, 2)


# A job that leaves no trace

@pytest.mark.parametrize("command", [
    [*RECORD, OPEN_MPI.launcher, "-np", 3, "true"], [*RECORD, MPICH.launcher, "-np", 3, "true"],
    [OPEN_MPI.launcher, "-np", 3, *RECORD, "true"], [MPICH.launcher, "-np", 3, *RECORD, "true"],
    [*RECORD, MPICH.launcher, "-np", 3, *RECORD, "true"]])
def test_one_line_says_that_nothing_called_mpi_init(command, tmp_path):
    [line] = our_lines(launch(tmp_path, command))
    assert "no call of MPI_Init" in line and "-parallel" in line and "LD_PRELOAD" not in line


def test_one_line_says_that_the_launcher_dropped_the_preload(task, tmp_path):
    (tmp_path / "ranks").write_text(f"-np 2 -env LD_PRELOAD {USERS_LIBRARY} {task[MPICH]}\n")
    [line] = our_lines(launch(tmp_path, [*RECORD, MPICH.launcher, "-configfile", "ranks"]))
    assert "dropped LD_PRELOAD" in line and "MPI_Init" not in line


@pytest.mark.parametrize("variables", [{}, {"SLURM_PROCID": "0"}], ids=["shell", "batch script"])
def test_a_script_hides_which_cause_it_was(variables, task, tmp_path):
    job = script(tmp_path / "job", f"{MPICH.launcher} -genv LD_PRELOAD '' -np 2 {task[MPICH]}")
    [line] = our_lines(launch(tmp_path, [*RECORD, job], **variables))
    assert "MPI_Init" in line and "If a launcher or script dropped LD_PRELOAD" in line


def test_a_failure_inside_mpi_init_is_not_taken_for_either_cause(task, tmp_path):
    [line] = our_lines(launch(tmp_path, [*RECORD, task[OPEN_MPI]], status=1, OMPI_MCA_pml="none-such"))
    assert "MPI_Init was called" in line


@needs_lab
def test_a_trace_from_another_host_counts_though_it_replaces_an_old_one(task, tmp_path):
    job = script(tmp_path / "job", f"rm -rf trace; {OPEN_MPI.launcher} -H node2:2 -np 2 {task[OPEN_MPI]}")
    for _ in range(2):
        [line] = our_lines(launch(tmp_path, [TWO_HOSTS, *RECORD, job]))
        assert "The trace is ready" in line
    assert "No trace appeared" in launch(tmp_path, [*RECORD, "touch", "trace/log"]).stderr


def test_a_command_that_cannot_start_gets_only_that_line(tmp_path):
    [line] = our_lines(launch(tmp_path, [*RECORD, "no-such-program"], status=2))
    assert "cannot run it" in line


def test_the_folders_name_cannot_act_on_the_terminal(tmp_path):
    assert "a\\x1b[2J\\x0ab:" in launch(tmp_path, [MPIWHY, "record", "-o", "a\x1b[2J\nb", "true"]).stderr


def test_the_line_reaches_a_file_after_the_commands_own_and_after_a_kill(tmp_path):
    log = tmp_path / "log"
    with log.open("w") as output:
        job = subprocess.Popen([*RECORD, "sh", "-c", "echo $$ >&2; exec sleep 60"], cwd=tmp_path,
                               env=ENVIRONMENT, stderr=output, start_new_session=True)
    wait_until(log.read_text)
    os.killpg(job.pid, signal.SIGKILL)
    assert job.wait() == -signal.SIGKILL
    wait_until(lambda: "mpiwhy" in log.read_text(), seconds=1)
    assert log.read_text().startswith(f"{job.pid}\nmpiwhy: No trace appeared")
    wait_until(lambda: not list(processes_of_session(f"{tmp_path}/".encode())), seconds=1)


def test_a_pipe_ends_when_the_command_closes_it(tmp_path):
    job = subprocess.Popen([*RECORD, "sh", "-c", "exec >&- 2>&-; exec sleep 60"], cwd=tmp_path,
                           env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        assert job.stdout.read() == job.stderr.read() == b"" and job.poll() is None
    finally:
        job.kill()
        job.wait()


def test_the_line_still_reaches_a_pipe_that_the_command_has_closed(tmp_path):
    command = " ".join(map(str, RECORD)) + " sh -c 'exec 2>&-; sleep 0.5'; sleep 0.5"
    assert len(our_lines(launch(tmp_path, ["sh", "-c", command]))) == 1


SETTINGS = {
    "plain": "",
    "subreaper": "libc.prctl(36, 1, 0, 0, 0)",
    "new pid namespace": "libc.unshare(0x20000000) == 0 or sys.exit(77)",
    # A filter that kills for clone, clone3, fork and vfork.
    "seccomp": """
calls = [435, *([56, 57, 58] if os.uname().machine == "x86_64" else [220])]
rules = [(0x20, 0, 0, 0), *((0x15, len(calls) - i, 0, call) for i, call in enumerate(calls)),
         (6, 0, 0, 0x7fff0000), (6, 0, 0, 0x80000000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0
""",
}
LOOK_FOR_TRACES_OF_US = """
import os, signal, sys
assert not signal.sigpending() and sorted(os.listdir("/proc/self/fd")) == ["0", "1", "2", "3"]
try:
    sys.exit(f"a child: {os.waitpid(-1, os.WNOHANG | 0x40000000)}")
except ChildProcessError:
    if sys.argv[1] != "seccomp" and os.fork():
        os.wait()
"""


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_command_cannot_notice_the_watcher(setting, tmp_path):
    start = (f"import ctypes, os, signal, struct, sys\nlibc = ctypes.CDLL(None)\n{SETTINGS[setting]}\n"
             "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])\n"
             "os.execv(sys.argv[1], sys.argv[1:])")
    done = launch(tmp_path, [sys.executable, "-c", start, *RECORD, sys.executable, "-c",
                             LOOK_FOR_TRACES_OF_US, setting], status=None)
    if done.returncode == 77:
        pytest.skip("this machine forbids pid namespaces")
    assert (done.returncode, len(our_lines(done))) == (0, setting == "plain"), done.stderr


def test_a_containers_filter_does_not_silence_the_line(tmp_path):
    """The shell has the filter too, and has forked under it."""
    shell = [BUILD / "tests/without_perf", "sh", "-c", '"$@"; exit', "-"]
    assert len(our_lines(launch(tmp_path, [*shell, *RECORD, "true"]))) == 1


# Installing

@pytest.mark.parametrize("recipe", sorted((ROOT / "cmake/spack").rglob("package.py")),
                         ids=lambda recipe: recipe.parent.name)
def test_a_spack_recipe_needs_only_python_3_6(recipe):
    tree = ast.parse(recipe.read_text(), feature_version=(3, 6))
    generic = {node.value.id for node in ast.walk(tree)
               if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name)}
    assert not generic & {"dict", "list", "set", "tuple", "type"}
