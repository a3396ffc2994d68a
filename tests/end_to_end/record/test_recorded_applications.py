"""Any application, unmodified: each call is seen once and at its own place, and the archive is standard."""

import re
import shutil
from collections import Counter
from pathlib import Path

import otf2
import pytest

from archive import Archive
from product import BUILD, LIBRARY, MPIWHY, ROOT, answer, run
from recording import (MPICH, OPEN_MPI, assert_agrees_with_ledger, calls_in, launch, on_each_mpi, our_lines,
                       record)

LEFT_OUT = re.compile(r"MPI_(T_.*|Wtime|Wtick|.*_(c2f|f2c|c2f08|f082c|f2f08|f082f|toint|fromint)|[A-Z0-9_]+)")


def exported_by(library):
    lines = run("nm", "--dynamic", "--defined-only", library).stdout.splitlines()
    return {name.split("@")[0] for _, kind, name in map(str.split, lines) if kind in "TW"}


def source_line(file, number):
    return Path(file).read_text().splitlines()[number - 1]


@on_each_mpi
def test_every_function_that_the_library_exports_is_interposed(mpi, tmp_path):
    library = re.search(r"libmpi\S* => (\S+)", launch(tmp_path, ["ldd", mpi.built("scenarios")]).stdout)[1]
    theirs = {name for name in exported_by(library) if name.startswith("MPI_")
              and not LEFT_OUT.fullmatch(name)}
    assert len(theirs) > 300
    assert (theirs | {"P" + name for name in theirs}) - exported_by(LIBRARY) == set()


def test_the_library_is_idle_and_brings_nothing_into_a_process_without_mpi(tmp_path):
    def mapped(**variables):
        done = launch(tmp_path, ["cat", "/proc/self/maps"], **variables)
        assert done.stderr == ""
        return set(re.findall(r"/\S+", done.stdout))

    assert mapped(LD_PRELOAD=str(LIBRARY)) - mapped() == {str(LIBRARY)}
    assert list(tmp_path.iterdir()) == []
    others = {name for name in exported_by(LIBRARY)
              if not name.lower().startswith(("mpi_", "pmpi_", "__asan_"))}
    assert others == {"dlclose", "prctl", "sigaltstack", "syscall"}


@on_each_mpi
@pytest.mark.parametrize("binding", [77, 90, 2008])
def test_fortran_calls_are_seen_once_at_their_own_lines(mpi, binding, tmp_path):
    source = ROOT / "tests/recorder/bindings.F90"
    if not shutil.which(mpi.fortran) or mpi.name.endswith("_abi"):
        pytest.skip("this library has no Fortran compiler")
    compiled = run(mpi.fortran, "-g", f"-DBINDING={binding}", source, "-o", "bindings", cwd=tmp_path,
                   status=None)
    if "different version of GNU Fortran" in compiled.stderr:
        pytest.skip("this library's modules are from another compiler")
    assert compiled.returncode == 0, compiled.stderr
    archive = record(tmp_path, mpi.command(2, "./bindings"))
    report = answer("report", tmp_path / "trace")
    assert calls_in(report) == {name: 2 for name in re.findall(r"call (MPI_\w+)", source.read_text())}
    for site in report["call_sites"]:
        assert site["caller"] == "bindings"
        if site["function"] not in ("MPI_Init", "MPI_Finalize"):  # gfortran gives these the last line
            assert f"call {site['function']}(" in source_line(source, site["line"])
    assert report["functions"]["MPI_Allreduce"]["bytes_sent"] == 2 * 40
    assert [receive["Length"] for _, receive in archive.messages()] == [40, 40]


def test_mpi4py_is_recorded(tmp_path):
    script = ("from mpi4py import MPI; world = MPI.COMM_WORLD; peer = 1 - world.rank;"
              "assert world.sendrecv(world.rank, peer) == peer; world.Barrier()")
    record(tmp_path, OPEN_MPI.command(2, "/usr/bin/python3", "-c", script))
    report = answer("report", tmp_path / "trace")
    assert (report["messages"]["count"], report["messages"]["unmatched"], report["complete"]) == (2, 0, True)
    assert calls_in(report)["MPI_Barrier"] == 2


@on_each_mpi
def test_an_mpi_that_a_plug_in_loads_late_is_recorded(mpi, tmp_path):
    record(tmp_path, mpi.command(2, BUILD / "tests/plugin_host", mpi.built("plugin.so"), "ring"))
    assert_agrees_with_ledger(tmp_path)


@on_each_mpi
def test_exceptions_and_thread_exits_unwind_as_before(mpi, tmp_path):
    record(tmp_path, mpi.scenario(1, "unwind"))
    assert_agrees_with_ledger(tmp_path)


def test_two_paths_to_one_call_are_told_apart(tmp_path):
    archive = record(tmp_path, MPICH.scenario(1, "paths"))
    contexts = archive.defined("CALLING_CONTEXT")
    by_place = {context.reference("Source code location"): context for context in contexts}
    paths = Counter()
    for enter in archive.of("ENTER"):
        if enter.function == "MPI_Barrier":
            context = by_place[int(re.search(r"<(\d+)>\)$", enter.text)[1])]
            paths[context["Region"], contexts[context.reference("Parent")]["Region"]] += 1
            file, line = context["Source code location"].split(":")
    assert paths == {("endings::shared_helper()", "endings::first_caller()"): 3,
                     ("endings::shared_helper()", "endings::second_caller()"): 6}
    assert "M(Barrier" in source_line(BUILD / file, int(line))
    sites = {(site["via"]["caller"], site["calls"], site["path"][0], site["path"][-1])
             for site in answer("report", tmp_path / "trace")["call_sites"]
             if site["function"] == "MPI_Barrier"}
    assert sites == {("endings::first_caller()", 3, "endings::shared_helper()", "main"),
                     ("endings::second_caller()", 6, "endings::shared_helper()", "main")}


def test_a_stripped_program_gets_its_name_and_an_offset(tmp_path):
    run("strip", "-o", tmp_path / "bare", MPICH.built("scenarios"))
    archive = record(tmp_path, MPICH.command(1, "./bare", "paths", sample_rate=0))
    places = archive.defined("SOURCE_CODE_LOCATION")
    assert places and all(re.fullmatch(r"bare\+0x[0-9a-f]+", place["File"]) for place in places)


@on_each_mpi
def test_a_rank_describes_its_surroundings_without_secrets(mpi, tmp_path):
    launch(tmp_path, mpi.scenario(2, "sleep_and_rebind"), OMP_NUM_THREADS="3", UCX_IB_PKEY="secret-1",
           SLURM_JWT="secret-2", DATABASE="secret-3")
    archive = Archive(tmp_path / "trace")
    properties = archive.properties(1)
    assert properties["program"] == str(mpi.built("scenarios").resolve())
    assert properties["arguments"] == "***"
    assert properties["launcher"] == ("mpirun" if "openmpi" in mpi.name else "hydra")
    assert properties["mpi_family"] in mpi.name and re.search(r"\d+\.\d", properties["mpi_library"])
    assert properties["cpus"].isdigit() and properties["setting::OMP_NUM_THREADS"] == "3"
    assert "shared_memory" in properties["transport"]
    assert not re.search(rb"secret-|precondition", (tmp_path / "trace/traces.def").read_bytes())

    samples = [(event.time, *map(int, re.findall(r"UINT64; (\d+)", event.text)))
               for event in archive.of("METRIC", location=1) if event.function != ""]
    sleeps = [enter.time for enter in archive.of("ENTER", location=1)
              if enter.function == "MPI_Comm_rank"][1:]
    assert len(sleeps) == 10 and set(sleeps) <= {sample[0] for sample in samples}
    first, last = (next(sample for sample in samples if sample[0] == time)
                   for time in (sleeps[0], sleeps[-1]))
    _, cpu_ns, _, _, voluntary_switches, _, io_bytes, *_ = (after - before for before,
                                                            after in zip(first, last))
    assert cpu_ns < 45e6 and voluntary_switches >= 9 and io_bytes == 0


def test_tcp_within_a_host_shows_as_evidence(tmp_path):
    launch(tmp_path, OPEN_MPI.scenario(2, "ring"), OMPI_MCA_btl="self,tcp", OMPI_MCA_btl_tcp_if_include="lo")
    assert Archive(tmp_path / "trace").properties(0)["transport"] == "tcp_local"


def test_the_archive_follows_score_p_s_conventions(tmp_path):
    archive = record(tmp_path, OPEN_MPI.scenario(3, "random", 5))
    machine, host = archive.defined("SYSTEM_TREE_NODE")
    assert (machine["Class"], host["Class"], host.reference("Parent")) == ("machine", "node", machine.id)
    assert [(group.id, group["Name"]) for group in archive.defined("LOCATION_GROUP")] == [
        (rank, f"MPI Rank {rank}") for rank in range(3)]
    assert {place.id: place["# Events"] for place in archive.defined("LOCATION")} == Counter(
        event.id for event in archive.events)
    group_types = [group["Type"] for group in archive.defined("GROUP")]
    assert group_types == ["COMM_LOCATIONS", "COMM_SELF"] + ["COMM_GROUP"] * (len(group_types) - 2)
    assert all(comm["Parent"] != "UNDEFINED" for comm in archive.defined("COMM")[2:])
    assert [paradigm["Name"] for paradigm in archive.defined("PARADIGM")] == ["MPI"]
    roles = {region["Name"]: region["Role"] for region in archive.defined("REGION")}
    expected = {"MPI_Isend": "POINT2POINT", "MPI_Barrier": "BARRIER", "MPI_Bcast": "COLL_ONE2ALL",
                "MPI_Ireduce": "COLL_ALL2ONE", "MPI_Allreduce": "COLL_ALL2ALL", "MPI_Init": "FUNCTION"}
    assert all(roles.get(name, role) == role for name, role in expected.items())
    assert re.search(r"OTF2::MPI_COMMUNICATION_COMPLETE\nProperty value +true",
                     "\n".join(archive.lines("-I")))
    [clock] = archive.defined("CLOCK_PROPERTIES")
    assert all(0 <= event.time - clock["Global Offset"] <= clock["Length"] for event in archive.events)
    assert all("SOURCE_CODE_LOCATION" in enter.text for enter in archive.of("ENTER"))
    own = [event.kind for event in archive.events if event.id == 0]
    assert (own[0], own[-1]) == ("PROGRAM_BEGIN", "PROGRAM_END")
    with otf2.reader.open(str(archive.anchor)) as trace:
        assert sum(1 for _ in trace.events) == len(archive.events)


def test_lammps_gives_the_same_results_and_a_sound_report(tmp_path):
    def thermodynamics(command):
        return re.search(r"Step +Temp.*?(?=Loop time)", launch(tmp_path, command).stdout, re.S)[0]

    lammps = ["lmp", "-in", "/usr/share/lammps/examples/melt/in.melt", "-log", "none"]
    assert thermodynamics(OPEN_MPI.command(2, *lammps)) == thermodynamics([OPEN_MPI.launcher, "-np", 2,
                                                                           *lammps])
    report = answer("report", tmp_path / "trace")
    assert report["complete"] and report["messages"]["count"] > 1000 and report["messages"]["unmatched"] == 0
    assert any("LAMMPS_NS::CommBrick" in site["caller"] for site in report["call_sites"])


def test_record_works_inside_and_around_a_launcher_and_names_new_folders(tmp_path):
    program = [MPICH.built("scenarios"), "ring"]
    inside = launch(tmp_path, [MPICH.launcher, "-np", 2, MPIWHY, "record", *program])
    assert our_lines(inside) == [f"mpiwhy: The trace is ready: mpiwhy report {tmp_path}/mpiwhy-scenarios"]
    assert_agrees_with_ledger(tmp_path, "mpiwhy-scenarios")
    assert launch(tmp_path, [MPIWHY, "record", "-q", "--", MPICH.launcher, "-np", 2, *program]).stderr == ""
    assert_agrees_with_ledger(tmp_path, "mpiwhy-scenarios-2")
    assert "No trace" in launch(tmp_path, [MPIWHY, "record", "sh", "-c", "exit 5"], status=5).stderr


@pytest.mark.parametrize("words, cause", [
    (["--max-size", "big", "true"], "--max-size"), (["--clock", "sundial", "true"], "--clock"),
    (["no-such-program"], "no-such-program: cannot run it")])
def test_record_refuses_bad_usage(words, cause):
    assert cause in run(MPIWHY, "record", *words, status=2).stderr


def copy_of_installation(folder):
    shutil.copytree(BUILD / "lib/mpiwhy", folder / "lib/mpiwhy", symlinks=True)
    (folder / "bin").mkdir()
    shutil.copy(LIBRARY, folder / "lib")
    return Path(shutil.copy(MPIWHY, folder / "bin"))


def test_an_installation_works_from_a_folder_with_a_space(tmp_path):
    mpiwhy = copy_of_installation(tmp_path / "my tools")
    record(tmp_path,
           [mpiwhy, "record", "-o", "trace", MPICH.launcher, "-np", 2, MPICH.built("scenarios"), "ring"])
    assert_agrees_with_ledger(tmp_path)


def test_an_mpi_with_no_back_end_runs_untraced_and_doctor_foresees_it(tmp_path):
    mpiwhy = copy_of_installation(tmp_path)
    program = MPICH.built("scenarios")
    assert re.search(r"libmpich\.so\.12.*can be recorded", run(mpiwhy, "doctor", program).stdout, re.S)
    (tmp_path / "lib/mpiwhy/backend-libmpich.so.12.so").unlink()
    done = launch(tmp_path, [MPICH.launcher, "-np", 2, mpiwhy, "record", "-o", "trace", program, "ring"])
    [line] = our_lines(done)
    assert "libmpich.so.12" in line and "MPIWHY_MPI_WRAPPERS" in line
    assert done.stdout.count("has its result") == 2 and not (tmp_path / "trace").exists()
    assert "MPIWHY_MPI_WRAPPERS" in run(mpiwhy, "doctor", program, status=1).stdout


def test_doctor_tells_what_this_host_allows_and_what_it_cannot_see():
    host = run(MPIWHY, "doctor").stdout
    assert re.search(r"Scheduler statistics +yes", host) and "libmpi.so.40" in host
    assert "links no MPI" in run(MPIWHY, "doctor", "true").stdout
    assert "script" in run(MPIWHY, "doctor", ROOT / "tests/run").stdout
    assert "no-such-program" in run(MPIWHY, "doctor", "no-such-program", status=2).stderr
