"""The default report fits a screen, and each finding six lines, whatever the trace."""

import re
import tarfile

import pytest

from lab.cluster_cases import CASES, Draw
from lab.synthetic import SyntheticJob
from product import INPUTS, ROOT, answer, mpiwhy
from two_host_lab import skipped_if_unavailable

WIDTH = 100
OTHER_TOOLS = sorted(path.parent for path in INPUTS.glob("**/*.otf2") if path.is_file())
ORDER = ["Where the job stopped", "Where in the code", "Findings", "Figures"]


def height(text):
    return sum(max(-(-len(line) // WIDTH), 1) for line in text.splitlines())


def findings_in(text):
    return re.findall(r"^  \d+\. .*\n(?:     .*\n)*", text, re.M)


def counted(noun, text):
    found = re.search(rf"(\d+) {noun}", text[text.rindex("`--all` adds"):])
    return int(found[1]) if found else 0


def assert_short(trace):
    done, whole, report = mpiwhy("report", trace), mpiwhy("report", trace, "--all"), answer("report", trace)
    screen = done.stderr + done.stdout
    assert height(screen) <= 45, screen
    assert done.stdout.split("\n\n")[1].split() == report["verdict"].split()
    headings = [line for line in done.stdout.splitlines() if line in ORDER]
    assert headings == sorted(headings, key=ORDER.index)
    assert re.search(r"^Figures\n(  .*\n)*  MPI_Init .*\n  Communication/computation ", screen, re.M)
    for finding in findings_in(whole.stdout):
        assert height(finding) <= 6 and "Advice: " in finding and finding.endswith(".\n"), finding
    assert len(findings_in(screen)) + counted("finding", screen) == len(report["findings"])
    assert sum(warning in done.stderr for warning in report["warnings"]) + counted("warning", screen) == len(
        report["warnings"])
    assert all(warning in whole.stderr for warning in report["warnings"])
    assert all(float(share) <= 100 for share in re.findall(r"(\d[\d.]*)%", whole.stderr + whole.stdout))
    return report


@pytest.mark.parametrize("stored", sorted(ROOT.glob("tests/released/*/traces.tar.xz")),
                         ids=lambda path: path.parent.name)
def test_stored_recordings(stored, tmp_path):
    with tarfile.open(stored) as tar:
        tar.extractall(tmp_path)
    traces = {path.parent for pattern in ("*/*.otf2", "*/mpiwhy-journal") for path in tmp_path.glob(pattern)}
    assert len(traces) >= 10
    for trace in traces:
        assert_short(trace)


@pytest.mark.parametrize("trace", OTHER_TOOLS, ids=lambda path: path.name)
def test_other_tools_traces(trace):
    assert_short(trace)


def simulated(job, trace):
    with skipped_if_unavailable():
        job.run(trace)
    return trace


def test_a_thousand_ranks_with_several_faults(tmp_path):
    draw = Draw(1, "several faults")
    cluster = draw.cluster(64, 16, slow_hosts=dict.fromkeys(range(1, 60, 5), 1.7), slow_links={9: 8, 20: 8})
    job = draw.stencil(cluster, 2, steps=4, columns=32, skew=0.3)
    report = assert_short(simulated(job, tmp_path / "trace"))
    assert {"network", "imbalance"} <= {finding["cause"] for finding in report["findings"]}


def test_the_verdict_names_the_host_with_a_slow_link(tmp_path):
    job = CASES["slow-link"](Draw(1, "slow-link")).job
    [host] = job.cluster.slow_links
    assert f"slow link (node{host})" in assert_short(simulated(job, tmp_path / "trace"))["verdict"]


def test_the_verdict_names_a_slow_host(tmp_path):
    SyntheticJob(slowdown_of_third_host=1.6).record(tmp_path / "trace")
    assert assert_short(tmp_path / "trace")["verdict"].startswith("The largest loss is a slow host (node3)")
