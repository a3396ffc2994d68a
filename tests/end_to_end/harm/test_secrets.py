"""Nothing that users pass on holds a secret. All of these are made up, and nothing is contacted."""

import json
import tarfile

import pytest

from archive import Archive
from lab.product import PROGRAMS
from product import ROOT, answer, mpiwhy, run
from recording import ENVIRONMENT, OPEN_MPI, launch

SOURCE = """
    #include <mpi.h>
    #include <stdlib.h>
    int main(int argc, char** argv) {
      MPI_Init(&argc, &argv);
      int failed = 0;
      if (getenv("CHILDREN")) {
        failed |= system("DB=postgres://ann:hunter2url@db.invalid sleep 0.3; true");
        failed |= system("PGPASSWORD=x7/hunter2slash sleep 0.3; true");
      }
      MPI_Finalize();
      return failed;
    }"""
SECRETS = ["-phunter2", "-u", "ann:hunter2", "hunter2", "--pin", "90817263", "--password=hunter2",
           "https://ann:hunter2@db.invalid"]
SHOWN = "-p*** -u *** *** --pin *** --password=*** ***"
LAUNCH = ["env", "A=hunter2", OPEN_MPI.launcher, "-np", "2", "-x", "B=hunter2", "--mca", "login", "hunter2",
          "--mca", "btl", "self,vader", "env", "C=hunter2"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    (folder / "app.c").write_text(SOURCE)
    run("mpicc.openmpi", "app.c", "-o", "app", cwd=folder)
    return folder / "app"


def has_secret(text):
    return "hunter2" in text or "90817263" in text


def files_with_secrets(folder):
    return [file for file in folder.rglob("*") if file.is_file() and has_secret(file.read_text("latin-1"))]


def experiment(folder, *words, home="home", **options):
    environment = {**ENVIRONMENT, "XDG_STATE_HOME": str(folder / home)}
    return mpiwhy(words[0], "-o", "out", *words[1:], cwd=folder, env=environment, **options)


def sweep(folder, *job, **options):
    return experiment(folder, "sweep", "--layouts", "1x1", "--repeats", "1", "--", *job, **options)


def test_a_trace_and_its_page_keep_only_what_is_harmless(program, tmp_path):
    (tmp_path / "in.melt").touch()
    launch(tmp_path, OPEN_MPI.command(2, program, "-in", "in.melt", "--steps=20", *SECRETS), CHILDREN="1",
           FI_LOGIN="hunter2", OMP_PLACES="cores")
    mpiwhy("report", "trace", "-o", "page.html", cwd=tmp_path)
    assert files_with_secrets(tmp_path) == []
    properties = Archive(tmp_path / "trace").properties(0)
    assert properties["arguments"] == "-in in.melt --steps=20 " + SHOWN
    assert (properties["setting::FI_LOGIN"], properties["setting::OMP_PLACES"]) == ("***", "cores")
    assert "child process sleep" in " ".join(mpiwhy("report", tmp_path / "trace").stdout.split())


def test_the_page_of_an_earlier_release_s_traces_has_no_secret(tmp_path):
    with tarfile.open(ROOT / "tests/released/0.2.0/traces.tar.xz") as tar:
        tar.extractall(tmp_path)
    definitions = tmp_path / "uneven/traces.def"
    for harmless, secret in [(b"--skew=0.8", b"-phunter2x"), (b"self,vader,tcp", b"ann:hunter2@db")]:
        assert harmless in definitions.read_bytes()
        definitions.write_bytes(definitions.read_bytes().replace(harmless, secret))
    for command in ("diff", "scaling"):
        page = mpiwhy(command, "uneven", "slow-link", "--format", "html", cwd=tmp_path).stdout
        assert "--steps=20 -p***" in page and not has_secret(page)


def test_diff_says_that_it_cannot_compare_what_is_masked(program, tmp_path):
    for name, mode in [("a", "fast"), ("b", "exact")]:
        launch(tmp_path, OPEN_MPI.command(1, program, f"--mode={mode}", output=name))
    diff = answer("diff", "a", "b", cwd=tmp_path)
    assert diff["may_differ_unseen"] and "arguments" not in [one["kind"] for one in diff["differences"]]
    assert "could not be compared" in mpiwhy("diff", "a", "b", cwd=tmp_path).stdout


def test_tune_s_page_and_folder_have_none_but_its_answer_can_be_run(program, tmp_path):
    done = experiment(tmp_path, "tune", "--format", "html", "--", *LAUNCH, program, *SECRETS)
    assert not has_secret(done.stdout + done.stderr) and files_with_secrets(tmp_path) == []
    assert " ".join(json.loads((tmp_path / "out/tune.json").read_text())["runs"][0]["command"]) == (
        f"env A=*** {OPEN_MPI.launcher} -np 2 -x B=*** --mca login *** --mca btl self,vader env C=*** "
        f"{program} {SHOWN}")
    done = experiment(tmp_path, "tune", "--runs", "1", "--format", "json", "--", *LAUNCH, program, *SECRETS)
    assert json.loads(done.stdout)["command"] == [*LAUNCH, str(program), *SECRETS]


@pytest.mark.parametrize("words", [["tune"], ["sweep", "--layouts", "1x1"]], ids=str)
def test_a_dry_run_has_the_whole_command_except_on_a_page(words, program, tmp_path):
    for form in ("text", "json", "html"):
        done = experiment(tmp_path, *words, "--dry-run", "--format", form, "--", *LAUNCH, program, *SECRETS)
        assert has_secret(done.stdout) == (form != "html") and str(program) in done.stdout


def test_a_sweep_keeps_none_and_still_knows_its_command(program, tmp_path):
    job = [*LAUNCH, program, *SECRETS]
    sweep(tmp_path, *job, "--mode=fast")
    assert files_with_secrets(tmp_path) == []
    again = sweep(tmp_path, *job, "--mode=fast").stderr
    assert "1 run from before" in again and "only in part" not in again
    assert "another command" in sweep(tmp_path, *job, "--mode=exact", status=2).stderr
    elsewhere = sweep(tmp_path, *job, "--mode=fast", home="other").stderr
    assert "1 run from before" in elsewhere and "only in part" in elsewhere
    assert (tmp_path / "home/mpiwhy/sweep-key").stat().st_mode & 0o077 == 0


def test_a_sweep_goes_on_though_its_job_has_made_a_file_that_the_command_names(tmp_path):
    job = [OPEN_MPI.launcher, "sh", "-c", 'touch "$1"; exec "$0" --work=0.01', PROGRAMS / "halo", "made.txt"]
    sweep(tmp_path, *job)
    assert "1 run from before" in sweep(tmp_path, *job).stderr
