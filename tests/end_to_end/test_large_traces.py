"""Traces of a whole cluster, and traces too large for the machine."""

import resource

import pytest
from product import answer, mpiwhy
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
