"""Every run of `tune` and `sweep` starts from the same files, and the user's stay as they were."""

import os
import signal
import subprocess

import pytest

from product import MPIWHY, mpiwhy, run
from recording import processes_of_session, wait_until
from trials import MPIRUN, ON_ONE_CPU, SWEEP, VARIABLES, after, experiment, result_of, state_of

ONCE = ["tune", "--runs", "1", "mpirun.openmpi", "-np", "1"]


def test_a_job_that_resumes_does_all_its_work_in_each_run_of_a_sweep(case, checkpoint):
    before = state_of(case)
    runs = result_of(case, *SWEEP, *MPIRUN, checkpoint, "0.6")["runs"]
    assert [one["same_work"] for one in runs] == [True, True] and runs[1]["wall_s"] > 0.3
    assert state_of(case) == before and not (case / "../out/copies").exists()


def test_and_of_tune(case, checkpoint):
    before = state_of(case)
    tuning = result_of(case, "tune", *ON_ONE_CPU, checkpoint, "0.6")
    assert all(one["same_work"] and one["wall_s"] > 0.3 for one in tuning["runs"]) and len(tuning["runs"]) > 1
    assert state_of(case) == before


def test_in_place_the_job_changes_its_files(case, checkpoint):
    experiment(case, "tune", "--in-place", *ONCE[1:], checkpoint, "0")
    assert (case / "results.txt").read_text() == "1 ranks\n"


def test_a_run_that_is_stopped_leaves_the_files_alone(case, checkpoint):
    before = state_of(case)
    assert "stopped" in experiment(case, "tune", "--time-limit", "1s", *MPIRUN, checkpoint, "60",
                                   status=2).stderr
    assert state_of(case) == before and not (case / "../out/copies").exists()


def test_so_does_a_kill_and_the_next_sweep_clears_up(case, checkpoint, tmp_path):
    before = state_of(case)
    job = [*MPIRUN, *after(f"echo spoilt >results.txt; mkdir {tmp_path}/started && sleep 60", checkpoint,
                           "0.1")]
    command = [str(word) for word in (MPIWHY, *SWEEP, "-o", "../out", *job)]
    with subprocess.Popen(command, cwd=case, env={**VARIABLES, "KILLED": str(tmp_path)},
                          stdin=subprocess.DEVNULL) as sweep:
        wait_until((tmp_path / "started").exists)
        sweep.send_signal(signal.SIGKILL)
    wait_until(lambda: not list(processes_of_session(f"KILLED={tmp_path}".encode())), seconds=20)
    assert state_of(case) == before and (tmp_path / "out/copies").exists()
    experiment(case, *SWEEP, *job)
    assert state_of(case) == before and not list(tmp_path.glob("out/copies*"))


@pytest.mark.parametrize("write", [
    "echo x >{case}/results.txt", 'echo x >"$PWD/results.txt"', 'cd "$SUBMITTED_IN"; echo x >results.txt',
    'echo x >"$(cat settings)"', "echo x >hard", "echo x >absolute", "echo x >outside", "echo x >store/kept",
    "echo x >../case/results.txt", "echo x >up/case/results.txt", "echo x >../beside", "echo x >store/new",
    "rm -r ./*", "chmod 500 . store", 'echo x >"$(cat output)"', "echo x >../scratch/other",
    "echo x >dangling",
    "cd $SCRATCH/case; echo x >results.txt", "echo x >~/case/results.txt"])
def test_no_way_of_naming_the_folder_s_files_reaches_them(write, case, checkpoint, tmp_path):
    (tmp_path / "scratch").mkdir()
    for name in ("scratch/kept", "scratch/single", "scratch/named", "beside"):
        (tmp_path / name).write_text("mine\n")
    (case / "settings").write_text(f"{case}/results.txt\n")
    (case / "output").write_text("../scratch/named\n")
    (tmp_path / "scratch/single").chmod(0o755)
    os.link(case / "results.txt", case / "hard")
    for name, target in [("absolute", case / "results.txt"), ("outside", "../scratch/single"), ("up", ".."),
                         ("store", tmp_path / "scratch"), ("loop", "loop"), ("broken", "nowhere"),
                         ("dangling", tmp_path / "absent")]:
        (case / name).symlink_to(target)
    before = state_of(case), state_of(tmp_path / "scratch")
    script = f"set -e; {write.format(case=case)}"
    experiment(case, *ONCE, *after(script, checkpoint, "0", "/dev/null"), SUBMITTED_IN=str(case),
               SCRATCH=str(tmp_path), HOME=str(tmp_path))
    assert (state_of(case), state_of(tmp_path / "scratch")) == before
    assert (tmp_path / "beside").read_text() == "mine\n"
    assert not (tmp_path / "out/copies").exists() and not (tmp_path / "absent").exists()


def test_the_copy_has_the_files_times_rights_and_surroundings(case, checkpoint, tmp_path):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes/fine").write_text("mesh\n")
    (case / "settings").write_text(f"../meshes/fine {case}-old /other{case} ${{A}}{case}\n")
    (case / "results.txt").chmod(0o640)
    os.utime(case / "results.txt", (1e9, 1e9))
    script = 'read mesh rest <settings; cat "$mesh"; echo "$rest"'
    script += '; stat -c "%a %Y" results.txt; basename "$PWD"'
    experiment(case, *ONCE, *after(script, checkpoint, "0"))
    assert (tmp_path / "out/run-1.log").read_text().startswith(
        f"mesh\n{case}-old /other{case} ${{A}}{case}\n640 1000000000\ncase\nok\n")


def test_a_file_that_the_job_reaches_by_a_hidden_way_is_rescued(case, checkpoint, tmp_path):
    script = f"cat results.txt; cd {tmp_path}; echo spoilt >case/results.txt; cd -"
    result = result_of(case, *SWEEP, *MPIRUN, *after(script, checkpoint, "0.1"))
    assert "results.txt changed after" in result["warnings"][0]
    assert (tmp_path / "out/before/results.txt").read_text() == "mine\n"
    assert "mine" in (tmp_path / "out/1x2.log").read_text()


def test_also_if_the_sweep_is_killed_meanwhile(case, checkpoint, tmp_path):
    script = f"(cd {tmp_path}; mkdir once && echo spoilt >case/results.txt && kill -9 $(cat id))"
    words = [*SWEEP, "-o", "../out", *MPIRUN, *after(script, checkpoint, "0.1")]
    run("sh", "-c", 'echo $$ >../id; exec "$@"', "sh", MPIWHY, *words, cwd=case, env=VARIABLES,
        status=-signal.SIGKILL)
    mpiwhy(*words, cwd=case, env=VARIABLES)
    assert (tmp_path / "out/before/results.txt").read_text() == "mine\n"


def test_the_callers_place_in_its_standard_input_stays(case, checkpoint):
    (case / "list").write_text("a\nb\n")
    script = '{ read first; "$@" >&2; read second; echo $second; } <list'
    done = run("sh", "-c", script, "sh", MPIWHY, *ONCE[:3], "-o", "../out", *ONCE[3:], checkpoint, "0",
               cwd=case, env=VARIABLES)
    assert done.stdout == "b\n"


def test_an_input_far_above_the_folder_is_found(checkpoint, tmp_path):
    case = tmp_path / "a/b/c/d/case"
    case.mkdir(parents=True)
    (tmp_path / "mesh").write_text("found\n")
    (case / "settings").write_text("../../../../../mesh\n")
    experiment(case, *ONCE, *after('cat "$(cat settings)"', checkpoint, "0"))
    assert "found" in (case / "../out/run-1.log").read_text()


@pytest.mark.parametrize("words", [["tune"], SWEEP, [*SWEEP, "--sbatch", "job.sh"]], ids=str)
def test_a_folder_that_is_too_large_is_refused_before_anything_runs(words, case, checkpoint, tmp_path):
    with open(case / "huge", "w") as file:
        file.truncate(11 * 10**9)
    refusal = experiment(case, *words, *MPIRUN, checkpoint, "0", status=2).stderr
    assert "--in-place" in refusal and "huge" in refusal and not (tmp_path / "out").exists()
    assert "--in-place" in experiment(case, *words, "--dry-run", *MPIRUN, checkpoint, "0").stderr
    experiment(case, *words, "--in-place", *MPIRUN, checkpoint, "0", "/dev/null")


def test_so_is_a_disk_without_room_for_the_copies(case, checkpoint, tmp_path):
    if run("unshare", "-rm", "true", status=None).returncode != 0:
        pytest.skip("this machine forbids mount namespaces")
    (case / "mesh").write_bytes(bytes(3 << 20))
    (tmp_path / "small").mkdir()
    done = run("unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m none ../small && exec "$@"', "sh",
               MPIWHY,
               "tune", "-o", "../small/out", *MPIRUN, checkpoint, "0", cwd=case, status=2)
    assert "no room" in done.stderr and "--in-place" in done.stderr


def test_a_job_that_works_in_another_folder_is_refused(case, checkpoint, tmp_path):
    assert "--in-place" in experiment(case, "tune", *MPIRUN, "-wdir", tmp_path, checkpoint, "0",
                                      status=2).stderr
    experiment(case, *ONCE, "-wdir", case, checkpoint, "0")
    assert (case / "results.txt").read_text() == "mine\n"


def test_a_folder_of_the_user_s_with_the_name_of_ours_stays(case, checkpoint):
    (case / "copies/run").mkdir(parents=True)
    (case / "copies/run/data").write_text("mine\n")
    mpiwhy(ONCE[0], "-o", ".", *ONCE[1:], checkpoint, "0", cwd=case, env=VARIABLES)
    assert [(case / name).read_text() for name in ("copies/run/data", "results.txt")] == ["mine\n"] * 2


PREPARE = 'echo "for $MPIWHY_RANKS $MPIWHY_HOSTS $MPIWHY_THREADS" >>plan'


def test_each_run_is_prepared_in_its_own_folder_and_outside_its_time(case, checkpoint, tmp_path):
    before = state_of(case)
    result = result_of(case, "sweep", "--repeats", "1", "--layouts", "1x2,1x1x2", "--time-limit", "1.5s",
                       "--prepare", f"{PREPARE}; [ $MPIWHY_RANKS = 1 ] || sleep 2", "mpirun.openmpi",
                       *after("cat plan", checkpoint, "0.1"), OMP_NUM_THREADS="1")
    plans = [{line for line in (tmp_path / f"out/{name}.log").read_text().splitlines() if "for" in line}
             for name in ("1x2", "1x1x2")]
    assert plans == [{"for 2 1 1"}, {"for 1 1 2"}] and len(result["runs"]) == 2 and state_of(case) == before


def test_tune_asks_the_launcher_how_many_ranks_to_prepare_for(case, checkpoint, tmp_path):
    experiment(case, "tune", "--runs", "1", "--prepare", PREPARE, "mpirun.openmpi", "--host", "localhost:3",
               "-x",
               "OMP_NUM_THREADS=4", *after("cat plan", checkpoint, "0"))
    assert "for 3 1 4\n" in (tmp_path / "out/run-1.log").read_text()


def test_a_sweep_with_fewer_than_two_layouts_left_has_failed(case, checkpoint):
    done = experiment(case, *SWEEP, "--prepare", "[ $MPIWHY_RANKS = 1 ]", *MPIRUN, checkpoint, "0.1",
                      status=2)
    assert "1x2 was not run, as --prepare ended with status 1" in done.stderr and "has failed" in done.stderr
