import os

import pytest

from lab.surroundings import CPUS
from product import ROOT, answer, run
from two_host_lab import needs_lab

QUICK_START = ROOT / "examples" / "quick-start"
ONE_HOST = ["1x2", "1x4", "1x8"]
TWO_HOSTS = ["2x1", "2x2", "2x4"]


def quick_start(folder, **options):
    """On two CPUs, so that eight ranks are too many on any machine."""
    return run("taskset", "-c", ",".join(map(str, CPUS[:2])), QUICK_START, folder, timeout=1800, **options)


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quick-start")
    (folder / "printed").write_text(quick_start(folder).stdout)
    return folder


@needs_lab
def test_it_explains_all_six_layouts(traces):
    runs = answer("scaling", *ONE_HOST, *TWO_HOSTS, cwd=traces)["runs"]
    assert [(run["hosts"], run["ranks"]) for run in runs] == [(1, 2), (1, 4), (1, 8), (2, 2), (2, 4), (2, 8)]
    assert runs[-1]["findings"][0]["cause"] == "network"
    assert "network" in (traces / "printed").read_text().lower()


@needs_lab
def test_the_network_explains_why_2x4_is_slower_than_1x8(traces):
    one_host, two_hosts = answer("report", traces / "1x8"), answer("report", traces / "2x4")
    first = two_hosts["findings"][0]
    assert first["cause"] == "network"
    assert first["seconds"] == pytest.approx(two_hosts["wall_s"] - one_host["wall_s"], rel=0.25)


def test_eight_ranks_on_two_cpus_contend_for_them(traces):
    assert answer("report", traces / "1x8")["findings"][0]["cause"] == "cpu_contention"


def test_where_namespaces_are_forbidden_it_says_so_and_runs_the_one_host_layouts(tmp_path):
    refusing = tmp_path / "unshare"
    refusing.write_text("#!/bin/sh\necho 'unshare: Operation not permitted' >&2\nexit 1\n")
    refusing.chmod(0o755)
    done = quick_start(tmp_path / "traces", env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert "forbids network namespaces" in done.stderr
    assert sorted(path.name for path in (tmp_path / "traces").iterdir() if path.is_dir()) == ONE_HOST
    assert "1x8" in done.stdout
