"""A gain counts only for the same work, and only above the noise."""

import itertools
import json

import pytest

from lab.job import Job
from product import answer, mpiwhy
from trials import MPIRUN, ON_ONE_CPU, SWEEP, after, experiment, result_of
from two_host_lab import record
from users_files import imb, write


@pytest.mark.parametrize("layouts", ["1x1,1x2", "1x2,1x1"])
def test_a_sweep_of_a_job_that_resumes_from_elsewhere_claims_nothing(layouts, case, checkpoint, tmp_path):
    done = experiment(case, *SWEEP[:-1], layouts, *MPIRUN, checkpoint, "0.4", tmp_path / "state", status=2)
    runs = json.loads(done.stdout)["runs"]
    assert [(one["same_work"], one["efficiency"]) for one in runs] == [(True, None), (False, None)]
    assert "MPI_Barrier in main (checkpoint.c:" in done.stderr and " were 20 in " in done.stderr


def test_nor_does_tune(case, checkpoint):
    tuning = result_of(case, "tune", "--in-place", *ON_ONE_CPU, checkpoint, "0.6")
    assert tuning["best"] == 0 and "same work" in tuning["verdict"]
    assert (tuning["runs"][1]["same_work"], tuning["runs"][1]["saving_s"]) == (False, None)


def test_a_gain_is_confirmed_by_both_commands_in_turns(case, checkpoint):
    tuning = result_of(case, "tune", *ON_ONE_CPU, checkpoint, "0.8")
    assert ["taskset" in one["command"] for one in tuning["runs"][:7]] == [True, False] * 3 + [True]
    assert tuning["best"] == 1 and "in place of taskset" in tuning["runs"][1]["change"]


def test_a_warm_cache_earns_nothing(case, checkpoint):
    # All runs share one CPU, whatever the fix says.
    script = f'case $MPIWHY_OUTPUT in *run-1) set -- "$1" 1.6;; esac; taskset -cp {ON_ONE_CPU[-1]} $$'
    tuning = result_of(case, "tune", "--runs", "5", *MPIRUN, *after(script, checkpoint, "0.4"))
    runs = tuning["runs"]
    assert runs[1]["wall_s"] < 0.7 * runs[0]["wall_s"] and runs[2]["command"] == runs[0]["command"]
    assert tuning["best"] == 0


def test_a_gain_is_not_kept_without_the_runs_to_confirm_it(case, checkpoint):
    tuning = result_of(case, "tune", "--runs", "2", *ON_ONE_CPU, checkpoint, "0.6")
    assert tuning["best"] == 0 and "more --runs" in tuning["verdict"]
    assert tuning["runs"][1]["saving_s"] is None


def test_the_next_fix_is_tried_if_the_first_fails(case, checkpoint):
    script = '[ "$OMPI_MCA_hwloc_base_binding_policy" != core ] || exit 3'
    tuning = result_of(case, "tune", *ON_ONE_CPU, *after(script, checkpoint, "0.8"))
    assert "status" in tuning["runs"][1]["outcome"] and "--bind-to none" in tuning["runs"][2]["change"]


@pytest.fixture(scope="module")
def halos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("halos")
    for name, options in {"plain": "", "short": "--steps=20 --work=0.1", "wide": "--bytes=20000000",
                          "chatty": "--pieces=4000"}.items():
        record(Job(f"halo --work=0.2 --steps=40 --bytes=40000 {options}"), folder / name)
    return folder


def test_diff_claims_no_gain_for_fewer_steps(halos):
    diff = answer("diff", "plain", "short", "--fail-above", "5%", cwd=halos, status=1)
    assert (diff["same_work"], diff["real"], diff["findings"]) == (False, None, [])
    assert "faster" not in diff["verdict"] and "were 40 in plain and 20 in short" in diff["verdict"]
    assert "faster" in answer("diff", "plain", "short", "--assume-same-work", cwd=halos)["verdict"]


def test_diff_sees_more_bytes_and_points_to_the_decomposition(halos):
    diff = answer("diff", "plain", "wide", cwd=halos)
    # Two ranks send two borders in each of 40 steps.
    assert {"kind": "traffic", "name": "bytes sent", "a": "6.40 MB", "b": "3.20 GB"} in diff["differences"]
    assert diff["same_work"] and "sends 3.20 GB, against 6.40 MB" in diff["verdict"]
    assert "slower_code" not in json.dumps(diff["findings"])
    assert "decomposition" in json.dumps(diff["findings"])


def test_the_same_data_in_more_messages_is_the_same_work(halos):
    diff = answer("diff", "plain", "chatty", cwd=halos)
    assert diff["same_work"] and [one for one in diff["differences"] if one["kind"] == "traffic"] == [
        {"kind": "traffic", "name": "calls of MPI_Sendrecv", "a": "160", "b": "640,000"}]


def test_repeats_of_a_layout_must_send_as_much(halos):
    runs = answer("scaling", "plain", "chatty", "wide", cwd=halos)["runs"]
    assert sum(one["same_work"] for one in runs) == 1
    assert "same work" in mpiwhy("scaling", "plain", "wide", "--format", "html", cwd=halos).stdout


def test_three_runs_are_too_few_and_copies_are_no_repeats(tmp_path):
    runs = [record(Job("halo --work=0.02"), tmp_path / str(number)) for number in range(4)]
    for a, b, c in itertools.combinations(runs, 3):
        assert answer("diff", a, "--against", b, c)["real"] is None
    copies = answer("diff", *[runs[0]] * 3, "--against", *[runs[1]] * 3)
    assert copies["real"] is None and "same data" in " ".join(copies["warnings"])


@pytest.mark.parametrize("a, b, real", [((100, 101, 102), (120, 121, 122), True),
                                        ((100, 101), (120, 121), None),
                                        ((100, 110, 140), (105, 135, 150), False),
                                        ((100, 100, 100), (120, 120, 120), None)])
def test_logs_are_tested_like_traces(a, b, real, tmp_path):
    def logs(times):
        return [write(tmp_path, imb(latency=time, megabytes_per_second=1e6 / time), str(time))
                for time in times]

    result = answer("diff", *logs(a), "--against", *logs(b), "--fail-above", "5%",
                    status=int(real is not False))
    assert result["real"] is real
