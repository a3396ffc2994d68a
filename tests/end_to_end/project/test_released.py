"""What each release wrote still opens, and what scripts rely on is still there. See tests/released/store."""

import json
import re
import shutil
import tarfile

import pytest

from archive import assert_valid
from product import BUILD, ROOT, mpiwhy

RELEASES = sorted(file.parent for file in ROOT.glob("tests/released/*/traces.tar.xz"))
ANSWERS = [pytest.param(release, stored, id=f"{release.name} {stored['question']}") for release in RELEASES
           for stored in map(json.loads, (release / "answers.jsonl").read_text().splitlines())]
on_each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)

# The reference lets their wording change, and lists of them grow.
SENTENCES = {"verdict", "evidence", "advice", "explanation", "warnings", "assumptions", "left_out",
             "conclusions"}
# These come from a model, which may get better.
FITTED = {"links", "achieved_bytes_per_s", "present", "predicted_s", "five_percent_slower_at"}
# A stored trace has too few lone messages to fix a latency, so another way of fitting may move it far.
LOOSE = {"latency_s"}
# What a release got wrong, by question.
CORRECTED = {
    # Time under MPI_Pcontrol(0) counted as computing or as sleep.
    "report pause": {"compute_s", "comm_comp_ratio", "efficiency", "critical_path", "cpu_wait_s", "asleep_s",
                     "critical_path_s", "busy"},
    # The samples of the program's own code between failed polls were dropped. The time in which
    # the job stood still counted as communication, and a loop of polls as computing.
    "report hung": {"code", "code_kinds_s", "libraries", "findings", "compute_s", "communication_s",
                    "comm_comp_ratio", "efficiency", "critical_path", "critical_path_s", "cpu_wait_s", "busy",
                    "cpu_contention", "local_communication", "serialization", "imbalance", "compute"},
    # A million sends in a loop had no reason.
    "report long-killed": {"reason", "parts"},
}


def unpacked(release, folder):
    with tarfile.open(release / "traces.tar.xz") as tar:
        tar.extractall(folder)
    shutil.copytree(ROOT / "examples/cases", folder / "cases")
    return folder


def without(keys, answer):
    if isinstance(answer, list):
        return [without(keys, item) for item in answer]
    if isinstance(answer, dict):
        return {key: without(keys, value) for key, value in answer.items() if key not in keys}
    return answer


def by_innermost_caller(sites):
    """Release 0.1.0 did not tell a wrapper's callers apart."""
    sums = {}
    for site in sites:
        own = sums.setdefault((site["function"], site["caller"], site["file"], site["line"]),
                              {"calls": 0, "seconds": 0.0})
        own.update({key: value + site[key] for key, value in own.items()})
    return sums


def drop_brief_starts(answer):
    """Start-up and shutdown of under a second were findings up to 0.2.0."""
    for run in answer.get("runs", [answer]):
        if "findings" in run and "delta_s" not in run:
            run["findings"] = [finding for finding in run["findings"]
                               if finding["cause"] not in ("startup", "shutdown") or finding["seconds"] >= 1]


def allow_for_own_weights(question, then):
    """Up to 0.2.0, all calls and messages had the windows' mean weight, and not that of their own."""
    if question == "report long":
        then["messages"] = without({"count", "bytes"}, then["messages"])
        then["call_sites"] = without({"late_sender", "late_receiver"}, then["call_sites"])
    if question == "report long --from 0.1 --to 0.3":  # each weight is now rounded to whole calls
        for row in (*then["functions"].values(), *then["call_sites"], *then["per_rank"]):
            row["calls"] = pytest.approx(row["calls"], rel=1e-3)


def assert_keeps(now, then, where=()):
    """`now` has all of `then`, and may have more keys."""
    if (SENTENCES | LOOSE) & set(where):
        assert type(now) is type(then), where
    elif isinstance(then, dict):
        for key in then:
            assert key in now, (*where, key)
            assert_keeps(now[key], then[key], (*where, key))
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, item in enumerate(then):
            assert_keeps(now[index], item, (*where, index))
    elif isinstance(then, float):
        # The fitted links say how much of a transfer was a wait for a CPU.
        split = 2e-3 if {"causes_s", "findings"} & set(where) else 1e-12
        split = 1e-6 if "busy" in where else split  # a sum of samples, each rounded to a nanosecond
        assert now == pytest.approx(then, rel=0.25 if FITTED & set(where) else 1e-9, abs=split), where
    else:
        assert now == then, where


@pytest.mark.parametrize("release, stored", ANSWERS)
def test_stored_inputs_give_the_released_answer(release, stored, tmp_path):
    def ask(form):
        return mpiwhy(*stored["question"].split(), "--format", form, cwd=tmp_path,
                      status=stored["status"]).stdout

    unpacked(release, tmp_path)
    if stored["question"] in ("report hung", "report killed", "report long-killed"):
        del stored["answer"]["quality"]["events"]  # journals are converted into today's records
        # Their build ids are read from this machine's files, which an update changes.
        stored["answer"] = without({"build_id"}, stored["answer"])
    now = json.loads(ask("json"))
    if "differences" in now:  # a new kind
        now["differences"] = [one for one in now["differences"] if one["kind"] != "traffic"]
    then = without(CORRECTED.get(stored["question"], ()), stored["answer"])
    drop_brief_starts(then)
    allow_for_own_weights(stored["question"], then)
    if release.name == "0.1.0" and "functions" in then:
        if stored["question"] in ("report messages", "report communicators"):
            del then["critical_path"]  # it is by site, and these have wrappers
        for answer in (now, then):
            answer["call_sites"] = by_innermost_caller(answer["call_sites"]) if "wall_s" in then else None
    assert_keeps(now, then)
    assert ask("csv").startswith(stored["csv_columns"])


def test_a_stored_pause_moves_from_computing_to_untraced(tmp_path):
    [then] = [stored["answer"] for release, stored in (answer.values for answer in ANSWERS)
              if (release.name, stored["question"]) == ("0.2.0", "report pause")]
    trace = unpacked(ROOT / "tests/released/0.2.0", tmp_path) / "pause"
    now = json.loads(mpiwhy("report", trace, "--format", "json").stdout)
    assert now["causes_s"]["untraced"] == pytest.approx(then["compute_s"] - now["compute_s"], rel=0.01)


@on_each_release
def test_a_stored_hang_lasts_from_the_last_call_that_never_returned(release, tmp_path):
    now = json.loads(mpiwhy("report", unpacked(release, tmp_path) / "hung", "--format", "json").stdout)
    blocked_at = max(call["since_s"] for call in now["unfinished"] if call["function"] != "MPI_Test")
    assert now["causes_s"]["hang"] == pytest.approx(now["wall_s"] - blocked_at, rel=0.02)
    assert sum(filter(None, now["causes_s"].values())) == pytest.approx(now["wall_s"])
    assert [finding["cause"] for finding in now["findings"]] == ["hang"]


def test_the_messages_of_a_stored_long_recordings_first_and_last_steps_count_once(tmp_path):
    trace = unpacked(ROOT / "tests/released/0.2.0", tmp_path) / "long"
    now = json.loads(mpiwhy("report", trace, "--format", "json").stdout)
    # Its other sends go to no rank, and the recorder counted its receives.
    assert now["messages"]["count"] == now["functions"]["MPI_Irecv"]["calls"] == 80


@on_each_release
def test_stored_journals_become_a_whole_archive(release, tmp_path):
    traces = [journals.parent for journals in unpacked(release, tmp_path).glob("*/mpiwhy-journal")]
    assert len(traces) >= 2
    for trace in traces:
        assert mpiwhy("recover", trace).stderr == ""
        assert_valid(trace)


@on_each_release
def test_the_export_keeps_its_columns_and_rows(release, tmp_path):
    now = mpiwhy("export", unpacked(release, tmp_path) / "one_sided", "--format", "csv").stdout.splitlines()
    then = (release / "export.csv").read_text().splitlines()
    assert [row[:len(old)] for row, old in zip(now, then, strict=True)] == then


@on_each_release
def test_commands_flags_variables_and_files_are_still_there(release):
    interface = json.loads((release / "interface.json").read_text())
    for command, names in interface["commands"].items():
        assert set(names) <= set(re.findall(r"[\w-]+", mpiwhy(command, "--help").stdout)), command
    assert all((BUILD / file).exists() for file in interface["files"])
