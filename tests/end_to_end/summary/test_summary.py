"""`mpiwhy summary`: a row for each job under some folders."""

import csv
import os
import shutil
import time

import pytest

from product import MPIWHY, answer, mpiwhy, run
from recording import OPEN_MPI, in_background, killed_afterwards, wait_until
from synthetic import halo, ping_pong
from tiny_trace import write_tiny_trace


def contents(folder):
    return {file: (file.lstat().st_mtime_ns, file.lstat().st_size) for file in [folder, *folder.rglob("*")]}


def traces_in(summary):
    return [job["trace"] for job in summary["jobs"]]


@pytest.fixture(name="site")
def site_with_three_jobs(tmp_path):
    for user in ("ann", "bob/deep"):
        (tmp_path / "site" / user).mkdir(parents=True)
    halo(tmp_path / "site/ann/small", ranks=12, per_host=4)
    halo(tmp_path / "site/bob/deep/large", ranks=48, per_host=4)
    ping_pong(tmp_path / "site/bob/brief", rounds=10)
    return tmp_path / "site"


def test_each_job_has_the_figures_of_its_report_and_the_worst_is_first(site):
    summary = answer("summary", site)
    assert traces_in(summary) == [f"{site}/{name}" for name in ("bob/deep/large", "ann/small", "bob/brief")]
    for job in summary["jobs"][:2]:
        report = answer("report", job["trace"])
        for key in ("program", "ranks", "hosts", "wall_s", "comm_comp_ratio"):
            assert job[key] == report[key]
        assert job["finding"].items() <= report["findings"][0].items()
        assert job["place"].items() <= report["places"][0].items()
        lost = sum(finding["seconds"] for finding in report["findings"])
        assert job["lost_core_hours"] == pytest.approx(lost * job["ranks"] / 3600)
    assert (summary["jobs"][2]["finding"], summary["jobs"][2]["lost_core_hours"]) == (None, 0)
    rows = list(csv.DictReader(mpiwhy("summary", site, "--format", "csv").stdout.splitlines()))
    assert [(row["trace"], row["cause"]) for row in rows] == list(zip(traces_in(summary),
                                                                      ["imbalance", "imbalance", ""]))


def test_a_trace_counts_once_however_many_ways_lead_to_it(site, tmp_path):
    (site / "ann/loop").symlink_to(site)
    (site / "ann/again").symlink_to(site / "bob/brief")
    (site / "ann/nowhere").symlink_to("nowhere")
    (site / "ann/elsewhere").symlink_to(ping_pong(tmp_path / "outside", rounds=10))
    summary = answer("summary", site / "bob", f"{site}/", site / "ann/small/traces.otf2")
    assert sorted(traces_in(summary)) == [f"{site}/{name}" for name in (
        "ann/elsewhere", "ann/small", "bob/brief", "bob/deep/large")]
    assert summary["warnings"] == []


def test_damaged_traces_are_stepped_over(site):
    os.truncate(site / "ann/small/traces.def", 40)
    (site / "empty.otf2").touch()
    os.mkfifo(site / "pipe.otf2")
    shutil.copytree(site / "bob/brief", site / "piped")
    (site / "piped/traces.def").unlink()
    os.mkfifo(site / "piped/traces.def")
    (site / "piped too/mpiwhy-journal").mkdir(parents=True)
    os.mkfifo(site / "piped too/mpiwhy-journal/outcome")
    os.mkfifo(site / "piped too/mpiwhy-journal/0.0.journal")
    summary = answer("summary", site, timeout=30)
    assert traces_in(summary) == [f"{site}/bob/deep/large", f"{site}/bob/brief"]
    for name in ("ann/small", "empty.otf2", "pipe.otf2", "piped/", "piped too"):
        assert sum(f"left out {site}/{name}" in warning for warning in summary["warnings"]) == 1
    assert "5 traces are left out" in summary["verdict"]


def test_a_folder_that_cannot_be_read_is_named(site):
    (site / "bob").chmod(0)
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    done = run(*as_user, MPIWHY, "summary", site)
    (site / "bob").chmod(0o700)
    assert f"{site}/bob: cannot be searched: Permission denied" in done.stderr
    assert "small" in done.stdout


def test_a_running_or_killed_job_is_left_as_it_is(tmp_path):
    with in_background(tmp_path / "on", OPEN_MPI.scenario(2, "until_told")):
        summary = answer("summary", tmp_path)
        assert summary["jobs"] == [] and "mpiwhy report --live" in summary["warnings"][0]
    (tmp_path / "off").mkdir()
    with killed_afterwards(tmp_path / "off", OPEN_MPI.scenario(2, "stuck", "cycle")):
        wait_until((tmp_path / "off/waiting").exists)
        wait_until(lambda: time.sleep(0.3) or answer("report", "--live", tmp_path / "off/trace")["hang"])
        time.sleep(1)
    before = contents(tmp_path)
    wait_until(lambda: "still running" not in mpiwhy("summary", tmp_path).stderr)
    summary = answer("summary", tmp_path)
    assert contents(tmp_path) == before
    assert traces_in(summary) == [f"{tmp_path}/on/trace"]
    assert f"mpiwhy recover {tmp_path}/off/trace" in summary["warnings"][0]

    mpiwhy("recover", tmp_path / "off/trace")
    [hung] = [job for job in answer("summary", tmp_path)["jobs"] if not job["complete"]]
    assert hung["hung_for_s"] == answer("report", tmp_path / "off/trace")["hang"]["for_s"]
    assert hung["lost_core_hours"] >= 0.999 * 2 * hung["hung_for_s"] / 3600


def test_names_stay_text(tmp_path):
    write_tiny_trace(tmp_path / "<script>\x1b[2J", program="=cmd()<img src=x>")
    assert "\x1b" not in mpiwhy("summary", tmp_path).stdout
    assert ",'=cmd()" in mpiwhy("summary", tmp_path, "--format", "csv").stdout
    page = mpiwhy("summary", tmp_path, "--format", "html").stdout
    assert "&lt;script&gt;" in page and "<img" not in page


def test_no_trace_is_an_error(tmp_path):
    assert "no trace was found" in mpiwhy("summary", tmp_path, status=2).stderr
    assert "No such file" in mpiwhy("summary", tmp_path / "none", status=2).stderr
