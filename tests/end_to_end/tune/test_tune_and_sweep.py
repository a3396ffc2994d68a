"""How `tune` and `sweep` run jobs. test_fixes.py has what they gain."""

import fcntl
import json
import signal
import subprocess

import pytest

from lab.extrapolation import TOLERANCE, extrapolated
from lab.product import PROGRAMS
from lab.surroundings import CPUS
from product import BUILD, MPIWHY, mpiwhy, run
from recording import ENVIRONMENT, on_each_mpi, processes_of_session, wait_until
from two_host_lab import skipped_if_unavailable

HALO = [PROGRAMS / "halo", "--work=0.3"]
MPIRUN = ["mpirun.openmpi", "-np", "2"]
BUSY = {**ENVIRONMENT, "OMPI_MCA_mpi_yield_when_idle": "0", "XDG_STATE_HOME": str(BUILD / "tests/state")}
ON_ONE_CPU = [*MPIRUN, "taskset", "-c", CPUS[0], "sh", "-c"]


def asked(folder, command, *words, **options):
    return json.loads(mpiwhy(command, "--format", "json", "-o", "out", *words, cwd=folder, env=BUSY,
                             **options).stdout)


def in_second_run(action):
    return [*ON_ONE_CPU, f'case $MPIWHY_OUTPUT in *run-2) {action};; esac; exec "$@"', "sh", *HALO]


def interrupted(folder, words, when):
    command = [str(word) for word in (MPIWHY, words[0], "--format", "json", "-o", "out", *words[1:])]
    with subprocess.Popen(command, cwd=folder, env={**BUSY, "JOB_FOLDER": f"{folder}/"}, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        wait_until((folder / when).exists)
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=60)[0]
    assert process.returncode == 130
    wait_until(lambda: not list(processes_of_session(f"{folder}/".encode())), seconds=10)
    return json.loads(printed)


def test_a_healthy_job_is_run_once_and_left_alone(tmp_path):
    command = [str(word) for word in (*MPIRUN, "--bind-to", "core", *HALO)]
    done = mpiwhy("tune", "--format", "json", *command, cwd=tmp_path, env=BUSY)
    tuning = json.loads(done.stdout)
    assert "several times" in done.stderr.splitlines()[0]
    assert (tuning["best"], tuning["command"]) == (0, command)
    assert " steps on 2 ranks" in (tmp_path / "mpiwhy-tune/run-1.log").read_text()


@pytest.mark.parametrize("words", [["tune"], ["sweep", "--layouts", "1x1,2x4", "--hosts", "a,b"]], ids=str)
def test_a_dry_run_shows_the_commands_and_makes_nothing(words, tmp_path):
    printed = mpiwhy(*words, "--dry-run", *MPIRUN, "true", "a b;", cwd=tmp_path).stdout
    assert "Nothing was run" in printed and "-- true 'a b;'" in printed
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("action, outcome", [("exit 3", "status"), ("sleep 100", "stopped")])
def test_a_run_that_fails_or_hangs_is_dropped(action, outcome, tmp_path):
    tuning = asked(tmp_path, "tune", "--runs", "2", "--time-limit", "4s", *in_second_run(action))
    assert [one["kept"] for one in tuning["runs"]] == [True, False] and tuning["best"] == 0
    assert tuning["runs"][1]["wall_s"] is None and outcome in tuning["runs"][1]["outcome"]


def test_a_fix_is_still_tried_when_only_its_cause_shows_in_the_next_run(tmp_path):
    both = "--work=0.1 --bytes=400000 --pieces=800 --buffers=70 --fresh-buffers=2"
    script = (f'case $MPIWHY_OUTPUT in *run-1) exec "$0" {both};; esac; '
              'OMPI_MCA_btl=self,vader exec "$0" --work=0.1 --steps=20 --bytes=20000000')
    tuning = asked(tmp_path, "tune", *MPIRUN, "--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "sh", "-c",
                   script, HALO[0])
    changes = " ".join(one["change"] for one in tuning["runs"])
    assert "GLIBC_TUNABLES" in changes and "self,vader" in changes


def test_a_job_that_fails_as_given_names_its_log(tmp_path):
    done = mpiwhy("tune", *MPIRUN, "false", cwd=tmp_path, env=BUSY, status=2)
    assert "mpiwhy-tune/run-1.log: the job as given ended with status 1" in done.stderr


def test_an_interrupt_ends_the_job_and_keeps_the_results_so_far(tmp_path):
    tuning = interrupted(tmp_path, ["tune", "--in-place", *in_second_run("touch second; sleep 100")],
                         "second")
    assert tuning["runs"][0]["wall_s"] > 0 and "interrupted" in tuning["verdict"]
    stored = json.loads((tmp_path / "out/tune.json").read_text())
    for entry in (stored, tuning, *stored["runs"], *tuning["runs"]):
        entry["command"] = len(entry["command"])  # the file has masks for the script
    assert stored == tuning


def test_the_number_of_ranks_changes_only_if_allowed(tmp_path):
    crowd = ["mpirun.openmpi", "-np", 2 * len(CPUS), *HALO]
    tuning = asked(tmp_path, "tune", *crowd)
    assert {one["command"][2] for one in tuning["runs"]} == {str(crowd[2])}


@on_each_mpi
def test_a_sweep_takes_turns_and_passes_arguments_as_they_are(mpi, tmp_path):
    odd = "$(touch hacked); a b"
    script = ['printf "%s\\n" "$1" >seen; exec "$0" ring 10', mpi.built("scenarios"), odd]
    scaling = asked(tmp_path, "sweep", "--layouts", "1x1,1x2", "--repeats", "2", "--in-place",
                    mpi.launcher, "-np", "7", "sh", "-c", *script)
    assert [(one["name"], one["ranks"]) for one in scaling["runs"]] == [
        ("out/1x1", 1), ("out/1x2", 2), ("out/1x1-2", 1), ("out/1x2-2", 2)]
    assert scaling["runs"][1]["core_hours"] == pytest.approx(2 * scaling["runs"][1]["wall_s"] / 3600)
    assert (tmp_path / "seen").read_text() == odd + "\n" and not (tmp_path / "hacked").exists()


def test_a_sweep_goes_on_after_an_interrupt_but_not_with_another_command(tmp_path):
    script = ('echo $OMPI_COMM_WORLD_SIZE >>ran; '
              '[ $OMPI_COMM_WORLD_SIZE = 1 -o -e go ] || { touch second; sleep 99; }')
    words = ["sweep", "--layouts", "1x1,1x2", "--repeats", "1", "--in-place", "mpirun.openmpi", "sh", "-c",
             script + '; exec "$@"', "sh", *HALO]
    assert len(interrupted(tmp_path, words, "second")["runs"]) == 1
    (tmp_path / "go").touch()
    assert [one["ranks"] for one in asked(tmp_path, *words)["runs"]] == [1, 2]
    assert (tmp_path / "ran").read_text().split().count("1") == 1
    assert "another command" in mpiwhy(words[0], "-o", "out", *words[1:], "x", cwd=tmp_path, status=2).stderr


def test_a_second_sweep_leaves_a_running_one_alone(tmp_path):
    (tmp_path / "out").mkdir()
    with open(tmp_path / "out/.sweep-lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = mpiwhy("sweep", "-o", "out", "--layouts", "1x2", "--", *MPIRUN, *HALO, cwd=tmp_path, status=2)
    assert "another sweep is running" in done.stderr


def test_a_program_in_the_working_folder_is_not_taken_for_an_options_value(tmp_path):
    (tmp_path / "solver").symlink_to(HALO[0])
    words = ["tune", "--dry-run", "--", *MPIRUN, "--oversubscribe"]
    assert "-- ./solver out.dat" in mpiwhy(*words, "solver", "out.dat", cwd=tmp_path).stdout
    assert "no such program" in mpiwhy(*words, "absent", "out.dat", cwd=tmp_path, status=2).stderr


def test_piped_input_gets_a_warning_and_a_file_reaches_the_batch_script(tmp_path):
    sweep = [MPIWHY, "sweep", "--layouts", "1x2", "--sbatch"]
    piped = run("sh", "-c", 'echo | "$@"', "sh", *sweep, "a.sh", *MPIRUN, *HALO, cwd=tmp_path)
    assert "is a pipe" in piped.stderr
    (tmp_path / "in put").touch()
    run("sh", "-c", '"$@" < "in put"', "sh", *sweep, "b.sh", *MPIRUN, *HALO, cwd=tmp_path)
    assert (tmp_path / "b.sh").read_text().endswith(f" < '{tmp_path}/in put'\n")


def test_the_batch_script_runs_the_same_sweep(tmp_path):
    mpiwhy("sweep", "--layouts", "1x2,3x1x4", "--sbatch", "job.sh", "--", "srun", "true", "it's",
           cwd=tmp_path)
    script = (tmp_path / "job.sh").read_text()
    assert "--nodes=3\n" in script and "--ntasks-per-node=4\n" in script
    printed = run("sh", "-c", script.replace(" sweep ", " sweep --dry-run --format json ")).stdout
    assert json.loads(printed)["runs"][1]["command"][-2:] == ["true", "it's"]


@pytest.mark.parametrize("option, asked_for", [
    ("--gres=gpu:a100:4", "--gres=gpu:a100:4"), ("--gpus-per-task=v100:2", "--gpus-per-node=v100:8"),
    ("--ntasks-per-gpu=2", "--gpus-per-node=2"), ("--threads-per-core=2", "--threads-per-core=2")])
def test_the_batch_script_asks_for_the_command_s_gpus_and_hardware_threads(option, asked_for, tmp_path):
    mpiwhy("sweep", "--layouts", "1x2x8,2x4", "--sbatch", "job.sh", "--", "srun", option, "true",
           cwd=tmp_path)
    assert f"#SBATCH {asked_for}\n" in (tmp_path / "job.sh").read_text()


@pytest.mark.parametrize("command, named", [
    ("mpirun.openmpi --map-by slot:PE=4", "PE=4"), ("mpirun.openmpi taskset -c 0", "taskset -c 0"),
    ("srun --gpus=4", "--gpus=4"), ("srun --cpu-bind=map_cpu:0,4", "map_cpu:0,4")])
def test_an_option_that_contradicts_a_layout_is_named(command, named, tmp_path):
    assert named in mpiwhy("sweep", "--dry-run", "--layouts", "1x1x2", *command.split(), "true",
                           cwd=tmp_path).stderr


def test_ranks_keep_their_cores_and_memory_policy_in_a_new_layout(tmp_path):
    asked(tmp_path, "sweep", "--layouts", "1x1", "--repeats", "1", "mpirun.openmpi", "--map-by", "slot:PE=2",
          "--bind-to", "core", "numactl", "--interleave=all", "sh", "-c", 'numactl --show; exec "$0"',
          HALO[0])
    shown = dict(line.split(":", 1) for line in (tmp_path / "out/1x1.log").read_text().splitlines()
                 if ":" in line)
    assert shown["policy"].strip() == "interleave" and len(shown["physcpubind"].split()) >= 2


def test_simulated_runs_of_up_to_128_ranks_predict_512(tmp_path):
    with skipped_if_unavailable():
        scaling, truth = extrapolated("output", tmp_path, seed=1)
    [point] = scaling["extrapolated"]
    assert point["wall_s"] == pytest.approx(truth,
                                            rel=TOLERANCE) and point["low_s"] <= truth <= point["high_s"]
    assert scaling["limiting_cause"] == "network"
    assert "too few" in mpiwhy("scaling", tmp_path / "16-1", tmp_path / "32-1", "--extrapolate", "512",
                               status=2).stderr
