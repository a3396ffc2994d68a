"""`tune` and `sweep` overwrite no file that they did not write."""

import json

import pytest

from lab.product import PROGRAMS
from product import mpiwhy
from recording import ENVIRONMENT

JOB = ["mpirun.openmpi", "-np", "1", PROGRAMS / "halo", "--work=0.01"]
SWEEP = ["sweep", "--repeats", "1", "--layouts"]


def in_place(folder, *words, job=JOB, **options):
    environment = {**ENVIRONMENT, "XDG_STATE_HOME": str(folder / "state")}
    return mpiwhy(*words, "--in-place", "-o", ".", "--", *job, cwd=folder, env=environment, **options)


def write_own(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("mine\n")


def assert_untouched(folder, *names):
    assert [(folder / name).read_text() for name in names] == ["mine\n"] * len(names)


def test_a_sweep_writes_beside_the_user_s_files(tmp_path):
    own = ["1x1.log", ".sweep-lock", "target"]
    write_own(tmp_path, *own)
    (tmp_path / "1x1.2.log").symlink_to("target")
    in_place(tmp_path, *SWEEP, "1x1")
    assert_untouched(tmp_path, *own)
    assert " steps on 1 rank" in (tmp_path / "1x1.3.log").read_text()
    assert "1 run from before" in in_place(tmp_path, *SWEEP, "1x1,1x2").stderr


@pytest.mark.parametrize("own", [["1x1.started"], ["1x1.finished"], ["1x1.started", "1x1/data"], ["1x1"],
                                 [".sweep-inputs"]], ids=str)
def test_a_sweep_refuses_a_name_that_it_cannot_do_without(own, tmp_path):
    write_own(tmp_path, *own)
    assert "is there already" in in_place(tmp_path, *SWEEP, "1x1", status=2).stderr
    assert_untouched(tmp_path, *own)


def test_a_sweep_of_release_0_2_goes_on(tmp_path):
    def note(ranks):
        return f"mpirun.openmpi --map-by ppr:{ranks}:node -np {ranks} {JOB[3]} --work=0.01\n"

    in_place(tmp_path, *SWEEP, "1x1,1x2")
    (tmp_path / "1x1.finished").write_text(note(1))
    (tmp_path / "1x2.finished").unlink()
    (tmp_path / ".sweep-inputs").unlink()
    (tmp_path / "1x2.started").write_text(note(2).replace("0.01", "typo"))
    write_own(tmp_path, "1x2/notes.txt")
    assert "another command" in in_place(tmp_path, *SWEEP, "1x1", job=[*JOB, "--steps=9"], status=2).stderr
    done = in_place(tmp_path, *SWEEP, "1x1,1x2", "--format", "json")
    assert "1 time, and has 1 run from before" in done.stderr
    assert [one["ranks"] for one in json.loads(done.stdout)["runs"]] == [1, 2]
    assert_untouched(tmp_path, "1x2/notes.txt")
    assert not (tmp_path / "1x2-2").exists()


def test_tune_writes_beside_the_user_s_files(tmp_path):
    write_own(tmp_path, "tune.json", "run-2.log")
    done = in_place(tmp_path, "tune", "--format", "json")
    assert_untouched(tmp_path, "tune.json", "run-2.log")
    assert json.loads((tmp_path / "tune.2.json").read_text()) == json.loads(done.stdout)


def test_tune_leaves_alone_what_the_job_writes_meanwhile(tmp_path):
    in_place(tmp_path, "tune", job=[*JOB[:3], "sh", "-c", 'echo mine >tune.json; exec "$@"', "sh", *JOB[3:]])
    assert_untouched(tmp_path, "tune.json")


def test_tune_takes_a_new_folder_if_any_run_s_name_is_taken(tmp_path):
    write_own(tmp_path, "run-2/data")
    in_place(tmp_path, "tune")
    assert (tmp_path / "mpiwhy-tune/run-1/traces.otf2").exists()
