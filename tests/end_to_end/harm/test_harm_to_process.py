"""The program's loader, cancellation, sandbox and other state are not ours."""

import re
import shutil

import pytest

from archive import assert_valid
from harm import WITHOUT_PERF, build, build_plugin, calls_of, unharmed
from product import BUILD, LIBRARY, answer, mpiwhy, run
from recording import MPICH, OPEN_MPI, launch, on_each_mpi, our_lines, seconds_by_function


@on_each_mpi
def test_a_plugins_constructor_may_wait_for_a_threads_first_call(mpi, tmp_path):
    build_plugin(tmp_path, "plugin_thread", "plugin_thread.so", "-DPLUGIN", mpi=mpi)
    unharmed(tmp_path, mpi.command(1, "timeout", "-sKILL", 20, build(tmp_path, "plugin_thread", mpi=mpi)))
    assert calls_of(tmp_path / "trace")["MPI_Comm_size"] == 1


@on_each_mpi
def test_so_may_a_thread_that_holds_the_loaders_list(mpi, tmp_path):
    unharmed(tmp_path, mpi.command(1, "timeout", "-sKILL", 20, build(tmp_path, "loader_list", mpi=mpi)))
    sites = answer("report", tmp_path / "trace")["call_sites"]
    functions = {site["function"] for site in sites if site["caller"] == "task"}
    assert functions == {"MPI_Comm_size", "MPI_Barrier"}


@on_each_mpi
def test_the_loaders_message_outlasts_a_first_call(mpi, tmp_path):
    unharmed(tmp_path, mpi.command(1, build(tmp_path, "dlerror", mpi=mpi)))


@pytest.mark.parametrize("order", [1, -1], ids=["serial first", "MPI first"])
def test_each_plugin_keeps_its_own_mpi_or_its_stand_in(order, tmp_path):
    serial = build_plugin(tmp_path, "serial_plugin", "libserial.so", "-DSTAND_IN", mpi=None)
    plugins = [build_plugin(tmp_path, "serial_plugin", "one.so", "-DPLUGIN", serial, mpi=None),
               build_plugin(tmp_path, "serial_plugin", "other.so", "-DPLUGIN")][::order]
    command = [build(tmp_path, "serial_plugin", mpi=None), *plugins]
    assert launch(tmp_path, MPICH.command(1, *command)).stdout == launch(tmp_path, command).stdout
    assert calls_of(tmp_path / "trace") == {"MPI_Init": 1, "MPI_Get_version": 1, "MPI_Finalize": 1}


def test_a_tool_in_a_plugin_sees_every_call_and_so_do_we(tmp_path):
    parts = [build_plugin(tmp_path, "tool_in_plugin", f"{part}.so", f"-D{part}")
             for part in ("TOOL", "SOLVER")]
    build_plugin(tmp_path, "tool_in_plugin", "plugin.so", "-DPLUGIN", *parts)
    unharmed(tmp_path, MPICH.command(1, build(tmp_path, "tool_in_plugin", mpi=None)), ranks=2)
    assert calls_of(tmp_path / "trace")["MPI_Barrier"] == 2


def test_we_may_be_called_before_our_relocation_and_while_an_mpi_is_unloaded(tmp_path):
    build_plugin(tmp_path, "early_and_late", "late.so", "-DPLUGIN")
    kernels = build_plugin(tmp_path, "early_and_late", "early.so", "-DKERNELS", mpi=None)
    unharmed(tmp_path, [build(tmp_path, "early_and_late", kernels, mpi=None)], LD_PRELOAD=str(LIBRARY))


def test_under_thread_sanitizer_the_job_runs_untraced(tmp_path):
    """Simulated: a library has its mark."""
    (tmp_path / "mark.c").write_text("void __tsan_init(void) {}")
    run("cc", "-shared", "mark.c", "-o", "mark.so", cwd=tmp_path)
    [line] = our_lines(launch(tmp_path, MPICH.scenario(2, "ring", preload=f"{LIBRARY}:{tmp_path}/mark.so")))
    assert "running untraced: ThreadSanitizer" in line


def plugins_of(folder, program):
    for name in ("mesh", "solve"):
        build_plugin(folder, program, f"{name}.so", f"-DKERNEL={name}")
    return build(folder, program)


def test_a_library_that_is_loaded_where_another_was_gets_its_own_samples(tmp_path):
    unharmed(tmp_path, MPICH.command(1, plugins_of(tmp_path, "swap_plugin")))
    seconds = seconds_by_function(answer("report", tmp_path / "trace"))
    assert seconds["mesh"] / (seconds["mesh"] + seconds["solve"]) == pytest.approx(0.5, abs=0.25)


def test_also_when_they_take_turns_quickly_and_so_do_their_calls(tmp_path):
    unharmed(tmp_path, MPICH.command(1, plugins_of(tmp_path, "plugins_in_turn")))
    report = answer("report", tmp_path / "trace")
    seconds = seconds_by_function(report)
    assert (seconds["mesh"], seconds["solve"]) == pytest.approx((20 * 0.015, 20 * 0.045), rel=0.3)
    assert {site["caller"]: site["calls"] for site in report["call_sites"]
            if site["function"] == "MPI_Barrier"} == {"mesh": 20, "solve": 20}


def test_threads_may_be_cancelled_at_any_moment(tmp_path):
    unharmed(tmp_path, OPEN_MPI.command(2, build(tmp_path, "async_cancel", mpi=OPEN_MPI)), ranks=2)
    assert_valid(tmp_path / "trace")
    assert answer("report", tmp_path / "trace")["complete"]


def test_threads_may_end_inside_a_call_and_the_main_one_early(tmp_path):
    unharmed(tmp_path, MPICH.command(1, build(tmp_path, "threads_leave")))
    report = answer("report", tmp_path / "trace")
    assert report["complete"] and report["unfinished"] == []
    assert report["functions"]["MPI_Reduce_local"]["calls"] == 20


def test_a_timers_signal_is_not_sent_to_another_thread_while_a_call_path_is_walked(tmp_path):
    unharmed(tmp_path, MPICH.command(1, build(tmp_path, "timer_signals")))
    report = answer("report", tmp_path / "trace")
    # A jump may come between a call and the program's count of it.
    assert report["complete"]
    assert report["functions"]["MPI_Comm_rank"]["calls"] == pytest.approx(2e6, rel=0.01)


def test_no_floating_point_exception_is_raised(tmp_path):
    unharmed(tmp_path, MPICH.command(1, build(tmp_path, "float_traps", "-lm")))
    assert calls_of(tmp_path / "trace")["MPI_Comm_rank"] == 2 ** 14 - 1


@pytest.mark.parametrize("output", ["trace", "/dev/null/trace"])
def test_nothing_is_written_to_a_file_that_has_the_number_of_standard_error(output, tmp_path):
    unharmed(tmp_path, MPICH.command(1, build(tmp_path, "closed_errors"), output=output))
    assert (tmp_path / "results.txt").read_text() == "42\n"


@on_each_mpi
def test_a_forbidden_way_of_reading_memory_is_not_used(mpi, tmp_path):
    unharmed(tmp_path, mpi.command(1, build(tmp_path, "seccomp", mpi=mpi)))
    assert answer("report", tmp_path / "trace")["complete"]


def system_calls_of(folder, command, **variables):
    """Of its threads, but not of the converter."""
    launch(folder, ["strace", "-f", "-b", "execve", "-qq", "-n", "-o", "calls", *(
        word for name, value in variables.items() for word in ("-E", f"{name}={value}")), *command])
    return set(re.findall(r"^\d+ +\[ *(\d+)\] (\w+)\(", (folder / "calls").read_text(), re.M))


@pytest.mark.parametrize("sampler", ["auto", "timer"])
def test_no_system_call_of_ours_kills_a_program_that_has_forbidden_it(sampler, tmp_path):
    program = build(tmp_path, "sandbox")
    settings = {"LD_PRELOAD": str(LIBRARY), "MPIWHY_SAMPLER": sampler}
    own = system_calls_of(tmp_path, [program, "never"])
    ours = system_calls_of(tmp_path, [program, "never"], **settings) - own
    assert len(ours) > 10
    for number, name in sorted(ours):
        for when in ("before", "after", "unseen", "inherited") if sampler == "auto" else ("before", "after"):
            done = launch(tmp_path, [program, when, number], status=None, **settings)
            assert (done.returncode, done.stdout) == (0, "ok\n"), (name, when)
            # Without these, a line cannot be written safely.
            assert len(our_lines(done)) == 1 or name in ("fstat", "newfstatat"), (name, when, done.stderr)


def number_of(system_call):
    macros = run("cc", "-E", "-dM", "-include", "sys/syscall.h", "-xc", "/dev/null").stdout
    return re.search(rf"__NR_{system_call} (\d+)", macros)[1]


@pytest.mark.parametrize("when", ["after", "alone"])
def test_a_filter_that_forbids_recording_ends_it_and_the_report_says_so(when, tmp_path):
    program = [build(tmp_path, "sandbox"), when, number_of("pwrite64")]
    command = MPICH.command(2, "timeout", "-sKILL", 30, *program)
    [line] = our_lines(unharmed(tmp_path, command, ranks=2))
    assert "seccomp" in line and "nothing is known of the rest" in line
    assert calls_of(tmp_path / "trace")["MPI_Barrier"] == 2 * 10 + (10_000 if when == "alone" else 0)
    warnings = mpiwhy("report", tmp_path / "trace").stderr
    assert "seccomp" in warnings and "whole run" not in warnings


@pytest.mark.parametrize("limit", ["-f 0", "-f 100", "-n 40", "-s 256", "-i 0"])
def test_a_job_that_runs_within_a_limit_also_does_recorded(limit, tmp_path):
    command = [WITHOUT_PERF, "bash", "-c", f'ulimit {limit} && exec "$@"', "-", "env"]
    program = [build(tmp_path, "short_threads"), 20]
    unharmed(tmp_path, [*command, *program], UCX_TLS="self")
    done = unharmed(tmp_path, [*command, f"LD_PRELOAD={LIBRARY}", *program], UCX_TLS="self")
    assert len(our_lines(done)) == 1


def test_the_preloaded_library_needs_only_what_glibc_2_17_has():
    table = run("objdump", "-p", LIBRARY).stdout
    assert all(re.match(r"libc\.so|ld-linux", name) for name in re.findall(r"NEEDED +(\S+)", table))
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", table)) <= 17
    assert "GLIBC_ABI" not in table


@pytest.mark.parametrize("part, words", [("backend-libmpich.so.12.so", "running untraced"),
                                         ("mpiwhy-convert", "mpiwhy recover")])
def test_a_part_that_needs_a_newer_system_steps_aside(part, words, tmp_path):
    """Simulated: it asks for a version that no C library has."""
    shutil.copytree(BUILD / "lib", tmp_path / "lib", symlinks=True)
    file = tmp_path / "lib/mpiwhy" / part
    file.write_bytes(re.sub(rb"GLIBC_2\.(\d\d)\0", rb"GLIBC_9.\1\0", file.read_bytes()))
    done = launch(tmp_path, MPICH.scenario(2, "ring", preload=tmp_path / "lib/libmpiwhy.so"))
    [line] = our_lines(done)
    assert words in line and done.stdout.count("has its result") == 2
