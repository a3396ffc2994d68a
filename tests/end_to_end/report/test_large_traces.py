"""Traces of a whole cluster, and traces too large for the machine."""

import contextlib
import os
import re
import resource
import signal
import subprocess
import time

import pytest
from product import MPIWHY, answer, mpiwhy
from synthetic import halo, ping_pong


def limited(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def test_5280_ranks_are_read_with_1024_descriptors_and_counted_exactly(tmp_path):
    ranks, steps, size = 5280, 2, 3_000_001
    report = answer("report", halo(tmp_path, ranks, 48, steps, size), **limited(resource.RLIMIT_NOFILE, 1024))
    messages = ranks * 4 * steps
    # Two of a rank's neighbours are a whole host away, and a third is if it is its host's first or last rank.
    crossing = (ranks * 2 + 110 * 2) * steps
    assert (report["ranks"], report["hosts"], report["warnings"]) == (ranks, 110, [])
    assert [report["messages"][key] for key in ("count", "bytes", "network_bytes", "unmatched")] == [
        messages, messages * size, crossing * size, 0]
    assert report["functions"]["MPI_Isend"]["bytes_sent"] == messages * size > 2**32
    assert sum(report["causes_s"].values()) == pytest.approx(report["wall_s"])
    [slow] = [finding for finding in report["findings"] if finding["cause"] == "imbalance"]
    assert (slow["reason"], slow["ranks"]) == ("slow_host", list(range(55 * 48, 56 * 48)))


def test_one_message_of_more_than_4_gib_keeps_its_size(tmp_path):
    size = 2**32 + 7
    assert answer("report", halo(tmp_path, 4, 2, 1, size))["messages"]["bytes"] == 16 * size


def test_a_trace_too_large_for_memory_is_refused_with_the_estimate(tmp_path):
    trace = ping_pong(tmp_path, 250_000)
    error = mpiwhy("report", trace, status=2, **limited(resource.RLIMIT_DATA, 40_000_000)).stderr
    assert "events need about" in error and "40.0 MB" in error and "mpiwhy-mpi report" in error


def slowed_report(trace, errors):
    """Stops the process for most of its first seconds, so that the work is long on any machine."""
    with subprocess.Popen([MPIWHY, "report", trace], stdout=subprocess.DEVNULL, stderr=errors) as process:
        for _ in range(50):
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.06)
            process.send_signal(signal.SIGCONT)
            time.sleep(0.002)
    assert process.returncode == 0


def test_long_work_shows_a_bar_on_a_terminal_and_wipes_it(tmp_path):
    trace = ping_pong(tmp_path / "trace", 250_000)
    screen, terminal = os.openpty()
    slowed_report(trace, terminal)
    os.close(terminal)
    shown = ""
    with open(screen, "rb", buffering=0) as stream, contextlib.suppress(OSError):  # Linux's end of file here
        while part := stream.read(4096):
            shown += part.decode()
    # It moves while the two ranks are still being read.
    percentages = [int(done) for done in re.findall(r"\[#* *\] +(\d+)% Reading", shown)]
    assert any(0 < done < 50 for done in percentages)
    assert "%" not in shown.rsplit("\r\x1b[K", 1)[1]

    with open(tmp_path / "log", "w") as log:
        slowed_report(trace, log)
    assert "Reading" not in (tmp_path / "log").read_text()
