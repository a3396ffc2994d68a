"""`mpiwhy scaling` on synthetic traces, whose times are exact."""

import pytest

from lab.job import Job
from lab.scoreboard import label
from lab.synthetic import SyntheticJob
from product import answer
from two_host_lab import record


def scaling(folder, *runs, options=()):
    """Each run is hosts, ranks per host, and seconds of work per rank. MPI adds 12 ms to that."""
    traces = [record(SyntheticJob(*run), folder / str(number)) for number, run in enumerate(runs)]
    return answer("scaling", *traces, *options)


def test_runs_keep_their_order_and_the_base_has_the_fewest_ranks_then_hosts(tmp_path):
    result = scaling(tmp_path, (2, 4, 3), (2, 1, 9), (1, 2, 8))
    assert [run["wall_s"] for run in result["runs"]] == pytest.approx([3.012, 9.012, 8.012])
    assert (result["base"], result["fastest"]) == (2, 0)
    largest = result["runs"][0]
    assert largest["speedup"] == pytest.approx(8.012 / 3.012)
    assert largest["efficiency"] == pytest.approx(8.012 / 3.012 / 4)
    assert largest["loss_s"] == pytest.approx(3.012 - 8.012 / 4)
    assert sum(largest["causes_s"].values()) == pytest.approx(largest["loss_s"])


def test_weak_scaling_expects_the_same_time_at_every_size(tmp_path):
    larger = scaling(tmp_path, (1, 4, 8), (4, 4, 10), options=["--weak"])["runs"][1]
    assert larger["loss_s"] == pytest.approx(2)
    assert larger["efficiency"] == pytest.approx(8.012 / 10.012)


def test_a_loss_inside_the_spread_of_repeats_is_no_finding(tmp_path):
    runs = scaling(tmp_path, (1, 2, 8), (1, 4, 3.8), (1, 4, 4.2), (1, 4, 4.4), (1, 8, 4))["runs"]
    assert [run["spread_s"] for run in runs[1:4]] == pytest.approx([0.6] * 3)
    assert [bool(run["findings"]) for run in runs] == [False, False, False, False, True]


@pytest.mark.parametrize("spread_out_work, found",
                         [(6, "compute/replicated_work"), (4, "compute/node_contention")])
def test_the_same_ranks_on_more_hosts_tell_repeated_work_from_crowded_hosts(tmp_path, spread_out_work, found):
    runs = scaling(tmp_path, (1, 4, 8), (1, 8, 6), (2, 4, spread_out_work))["runs"]
    assert label(runs[1]["findings"][0]) == found
    assert runs[1]["findings"][0]["seconds"] == pytest.approx(2, rel=0.02)


def test_without_such_a_run_no_reason_is_given_and_the_advice_names_the_run(tmp_path):
    finding = scaling(tmp_path, (1, 4, 8), (1, 8, 6))["runs"][1]["findings"][0]
    assert label(finding) == "compute"
    assert "hosts" in finding["advice"]


@pytest.mark.parametrize("other, warned_of", [("halo --work=0.01", None), ("halo --work=0.02", "arguments"),
                                              ("overlap --work=0.01", "program")])
def test_runs_of_another_program_or_with_other_arguments_get_a_warning(tmp_path, other, warned_of):
    record(Job("halo --work=0.01", ranks_per_host=1), tmp_path / "base")
    record(Job(other), tmp_path / "other")
    warnings = answer("scaling", "base", "other", cwd=tmp_path)["warnings"]
    assert {word for word in ("program", "arguments") if word in " ".join(warnings)} == {warned_of} - {None}
