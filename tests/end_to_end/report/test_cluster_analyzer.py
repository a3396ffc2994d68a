"""mpiwhy-mpi must give the answer that mpiwhy gives, however the ranks are dealt out to its workers."""

import json

import pytest

from lab.job import Job
from lab.synthetic import SyntheticJob
from product import BUILD, INPUTS, answer, needs_inputs, run
from two_host_lab import needs_lab, record

JOBS = {
    "lammps": Job("lammps cells=6 steps=30", ranks_per_host=6),
    "fewer-ranks-than-workers": Job("master_workers --work=0.1 --sleep=0.1"),
    "two-hosts": Job("overlap --work=0.1 --steps=10 --skew=0.5 --bytes=99000", hosts=2, rate="100mbit"),
    "synthetic": SyntheticJob(slowdown_of_third_host=2),
}


@pytest.fixture(scope="module", params=JOBS)
def trace(request, tmp_path_factory):
    return record(JOBS[request.param], tmp_path_factory.mktemp("cluster") / "trace")


def analyze(trace, *options, hosts=1, workers, **expected):
    launcher = Job("", hosts=hosts, ranks_per_host=workers // hosts).launcher()
    return run(*launcher, BUILD / "bin" / "mpiwhy-mpi", "report", trace, *options, **expected)


def cluster_answer(trace, **layout):
    return json.loads(analyze(trace, "--format", "json", **layout).stdout)


@pytest.mark.parametrize("workers", [1, 2, 3, 5])
def test_any_number_of_workers_gives_the_same_json(trace, workers):
    assert cluster_answer(trace, workers=workers) == answer("report", trace)


@needs_lab
def test_workers_on_two_hosts_give_the_same_json(trace):
    assert cluster_answer(trace, hosts=2, workers=4) == answer("report", trace)


@needs_inputs
@pytest.mark.parametrize("name", ["stencil4d_32", "cloverleaf_gpu", "jacobi_gpu"])
def test_another_tools_trace_gives_the_same_json(name):
    trace = INPUTS / "public" / "otf2" / name
    assert cluster_answer(trace, workers=3) == answer("report", trace)


def test_a_missing_trace_ends_all_workers_with_one_message(tmp_path):
    assert analyze(tmp_path / "absent", workers=3, status=2).stderr.count("absent") == 1
