"""The application must not notice the recorder, whatever it does with its process."""

import os
import shutil

import pytest

from archive import Archive, assert_valid
from product import LIBRARY, MPIWHY, answer, mpiwhy, run
from recording import (MPICH, OPEN_MPI, assert_agrees_with_ledger, calls_in, launch, on_each_mpi, our_lines,
                       record)


@on_each_mpi
@pytest.mark.parametrize("role", ["parent", "subreaper"])
def test_it_never_sees_a_child_of_ours(mpi, role, tmp_path):
    launch(tmp_path, mpi.scenario(2, "watch_children", role))
    assert_valid(tmp_path / "trace")


@pytest.mark.parametrize("own_defaults", [False, True])
def test_a_program_with_address_sanitizer_is_recorded(own_defaults, tmp_path):
    (tmp_path / "app.c").write_text(
        "#include <mpi.h>\nint main() { MPI_Init(0, 0); return MPI_Finalize(); }\n"
        + own_defaults * 'const char* __asan_default_options() { return ""; }')
    run("mpicc.mpich", "-fsanitize=address", "-rdynamic", "app.c", "-o", "app", cwd=tmp_path)
    command = ([MPICH.launcher, "-np", 2, MPIWHY, "record", "-o", "trace", "./app"] if own_defaults
               else MPICH.command(2, "./app"))
    launch(tmp_path, command, ASAN_OPTIONS="detect_leaks=0")
    assert calls_in(answer("report", tmp_path / "trace")) == {"MPI_Init": 2, "MPI_Finalize": 2}


def test_finalize_may_come_from_a_signal_handler_that_interrupts_a_call(tmp_path):
    """MPICH aborts on it, recorded or not."""
    assert "The trace is ready" in launch(tmp_path, OPEN_MPI.scenario(2, "finalize_in_handler")).stderr
    assert Archive(tmp_path / "trace").properties(1)["ending"] == "finalized"
    report = answer("report", tmp_path / "trace")
    assert (calls_in(report)["MPI_Recv"], calls_in(report)["MPI_Finalize"]) == (1, 2)
    assert "local_communication" not in [finding["cause"] for finding in report["findings"]]


def test_finalize_may_come_from_a_signal_handler_that_interrupts_the_recorder(tmp_path):
    for microseconds in range(1000, 7000, 200):
        launch(tmp_path, MPICH.scenario(1, "finalize_at_any_moment", microseconds, output=microseconds))
        assert answer("report", tmp_path / str(microseconds))["complete"]
        assert not (tmp_path / str(microseconds) / "mpiwhy-journal").exists()


def test_a_flush_sends_no_signal_to_another_thread(tmp_path):
    """On one CPU, the writer thread takes over in the middle of a flush."""
    launch(tmp_path, ["taskset", "-c", min(os.sched_getaffinity(0)),
                      *MPICH.scenario(1, "alarms", sample_rate=0, keep="2M")])
    assert answer("report", tmp_path / "trace")["complete"]


def test_calls_after_a_longjmp_out_of_an_error_handler_are_recorded(tmp_path):
    record(tmp_path, OPEN_MPI.scenario(2, "longjmp"))
    assert assert_agrees_with_ledger(tmp_path)["complete"]


def test_it_cannot_get_at_the_journals_descriptor(tmp_path):
    [line] = our_lines(launch(tmp_path, MPICH.scenario(1, "steal_descriptors")))
    assert "stops early" not in line
    assert assert_agrees_with_ledger(tmp_path)["complete"]


def test_the_unwinder_uses_no_descriptor_that_it_may_have_taken_over(tmp_path):
    launch(tmp_path, [MPICH.built("scenarios"), "close_all_and_reuse"], LD_PRELOAD=str(LIBRARY))


@pytest.mark.parametrize("threads, most_mebibytes", [(0, 12), (400, 12 + 400 // 3)])
def test_it_keeps_its_descriptors_and_its_address_space(threads, most_mebibytes, tmp_path):
    def files_and_kibibytes(preload):
        # With threads, how many arenas malloc makes is a matter of chance.
        done = launch(tmp_path, MPICH.scenario(1, "crowd", threads, preload=preload),
                      **({"MALLOC_ARENA_MAX": "1"} if threads else {}))
        return [int(word) for word in done.stdout.split()]

    bare, recorded = files_and_kibibytes(""), files_and_kibibytes(LIBRARY)
    assert bare[0] - recorded[0] <= 1024 // 64  # the scheduler's counters
    assert recorded[1] - bare[1] < most_mebibytes * 1024
    assert assert_agrees_with_ledger(tmp_path)["complete"]


def test_past_the_limit_of_call_paths_all_calls_count(tmp_path):
    launch(tmp_path, MPICH.scenario(1, "recursion", 2))
    assert assert_agrees_with_ledger(tmp_path)["functions"]["MPI_Send"]["calls"] == 2 << 16


def test_a_library_that_we_forward_to_outlives_its_dlclose(tmp_path):
    (tmp_path / "serial.c").write_text("int MPI_Barrier(int communicator) { return 42; }")
    (tmp_path / "app.c").write_text("""
        #include <dlfcn.h>
        int main() {
          void* mpi = dlopen("./serial.so", RTLD_NOW | RTLD_GLOBAL);
          int (*barrier)(int) = dlsym(dlopen(0, RTLD_NOW), "MPI_Barrier");
          barrier(0);
          dlclose(mpi);
          return barrier(0);
        }""")
    run("cc", "-shared", "-fPIC", "serial.c", "-o", "serial.so", cwd=tmp_path)
    run("cc", "app.c", "-ldl", "-o", "app", cwd=tmp_path)
    launch(tmp_path, ["./app"], status=42, LD_PRELOAD=str(LIBRARY))


def test_secrets_stay_out_of_the_trace(tmp_path):
    words = ["in.melt", "--password=hush", "--api-key", "hush", "-n", "5", "https://me:hush@host/x",
             "https://host/?a=1&token=hush", "login --passwd hush", '{"secret": "hush"}', "DB_PASS=hush",
             "--db.password.main=hush", "conf[pass]=hush"]
    archive = record(tmp_path, ["env", "UCX_TLS=tcp,self", "FI_OPTIONS=user=me,password=hush", "FI_AUTH=hush",
                                *MPICH.scenario(1, "steady", *words)])
    assert not any(b"hush" in file.read_bytes() for file in (tmp_path / "trace").rglob("*") if file.is_file())
    properties = archive.properties(0)
    assert properties["arguments"].startswith("*** *** --password=*** --api-key *** -n 5 *** ***")
    assert properties["setting::UCX_TLS"] == "tcp,self"


@pytest.mark.parametrize("bootstrap, warned", [("slurm", False), ("ssh", True)])
def test_what_slurm_itself_sets_gets_no_warning(bootstrap, warned, tmp_path):
    launch(tmp_path, OPEN_MPI.scenario(2, "ring"), I_MPI_HYDRA_BOOTSTRAP=bootstrap, HYDRA_BOOTSTRAP="slurm",
           I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS="--external-launcher")
    assert ("I_MPI" in mpiwhy("report", tmp_path / "trace").stderr) == warned


@pytest.mark.parametrize("scenario", ["early_session", "two_collectives", "persistent_order"])
def test_a_planted_wait_in_a_collective_is_found(scenario, tmp_path):
    record(tmp_path, MPICH.scenario(2, scenario))
    report = assert_agrees_with_ledger(tmp_path)
    assert report["quality"]["unmatched_collectives"] == 0
    assert report["waits_s"]["collective"] > 0.2
    assert report["findings"][0]["cause"] in ("blocked", "startup") and report["causes_s"]["blocked"] > 0.2


def test_an_mpich_with_one_of_crays_names_is_recorded(tmp_path):
    """Simulated: Debian's MPICH with another soname."""
    name, crays = b"libmpich.so.12", b"libmpi_x.so.12"
    library = run("cc", "-print-file-name=" + name.decode()).stdout.strip()
    for source, copy in [(library, crays.decode()), (MPICH.built("scenarios"), "app")]:
        shutil.copy(source, tmp_path / copy)
        (tmp_path / copy).write_bytes((tmp_path / copy).read_bytes().replace(name, crays))
    launch(tmp_path, MPICH.command(2, "./app", "ring"), LD_LIBRARY_PATH=str(tmp_path))
    assert_agrees_with_ledger(tmp_path)
    doctor = launch(tmp_path, [MPIWHY, "doctor", "./app"], LD_LIBRARY_PATH=str(tmp_path))
    assert "can be recorded" in doctor.stdout


def test_the_archive_has_what_scalasca_needs(tmp_path):
    archive = record(tmp_path, OPEN_MPI.scenario(4, "communicators"))
    [region] = [region for region in archive.defined("REGION") if region["Role"] == "ARTIFICIAL"]
    for begin in archive.of("PROGRAM_BEGIN"):
        assert region["Name"] == begin["Name"].rsplit("/")[-1] and f'Aka. "{begin["Name"]}"' in region.text
    assert "MEASUREMENT_SYSTEM" in region.text
    assert not any("HANDLE" in end["Operation"] for end in archive.of("MPI_COLLECTIVE_END"))
    assert any("mpiwhy::handshake" in leave.text for leave in archive.of("LEAVE"))
