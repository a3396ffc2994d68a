import json
import os
import re

import pytest

from lab.surroundings import CPUS
from product import ROOT, answer, mpiwhy, run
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
    assert answer("diff", traces / "1x8", traces / "2x4")["findings"][0]["cause"] == "network"


def test_eight_ranks_on_two_cpus_contend_for_them(traces):
    assert answer("report", traces / "1x8")["findings"][0]["cause"] == "cpu_contention"


def test_tune_frees_the_ranks_from_their_one_core(traces):
    runs = json.loads((traces / "tuned" / "tune.json").read_text())["runs"]
    assert "--bind-to core" in runs[1]["change"] and runs[1]["same_work"]
    assert re.search(r"\$ mpiwhy sweep.*\$ mpiwhy tune", (traces / "printed").read_text(), re.S)


@needs_lab
def test_the_default_report_fits_a_screen_and_all_adds_tables_that_agree_with_it(traces):
    short, whole = (mpiwhy("report", traces / "2x4", *more).stdout for more in ([], ["--all"]))
    assert len(short.splitlines()) <= 45 and "Call sites" not in short and "Call sites" in whole
    assert not re.search(r"Late recv|No CPU|POP|B/s|\b0 messages", whole)
    page = mpiwhy("report", traces / "2x4", "--format", "html").stdout
    [leader] = set(re.findall(r"stays longest with rank (\d+)", page))
    assert re.search(rf"On the critical path.*\n +{leader} ", whole)
    assert len(re.findall(r"<title>CPU \d+:", page)) <= 2
    table = whole[whole.index("Moving data"):].splitlines()[1:9]
    unit = {"s": 1, "ms": 1e-3}
    computed = [float(value) * unit[name] for value, name in (re.search(r"([\d.]+) (m?s)", row).groups()
                                                              for row in table)]
    assert sum(computed) / 8 == pytest.approx(answer("report", traces / "2x4")["causes_s"]["compute"],
                                              rel=0.02)


def test_scaling_starts_each_run_with_its_largest_cause(traces):
    printed = mpiwhy("scaling", *ONE_HOST, cwd=traces).stdout
    for layout in ("1x4", "1x8"):
        assert re.search(rf"Why {layout} loses .*\n +1\. More ranks than CPUs", printed)


def test_where_namespaces_are_forbidden_it_says_so_and_runs_the_one_host_layouts(tmp_path):
    refusing = tmp_path / "unshare"
    refusing.write_text("#!/bin/sh\necho 'unshare: Operation not permitted' >&2\nexit 1\n")
    refusing.chmod(0o755)
    done = quick_start(tmp_path / "traces", env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert "forbids network namespaces" in done.stderr
    assert sorted(path.name for path in (tmp_path / "traces").iterdir()
                  if path.is_dir()) == ONE_HOST + ["tuned"]
    assert "1x8" in done.stdout
