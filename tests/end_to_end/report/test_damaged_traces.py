"""A trace that cannot be read gives exit status 2 and names the file; it never gives a wrong answer."""

import random
import shutil

import pytest

from lab.job import Job
from product import BUILD, MPIWHY, answer, mpiwhy, run
from two_host_lab import record

PARTS = ["traces.otf2", "traces.def", "traces/1.def", "traces/1.evt"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return record(Job("halo --work=0.01"), tmp_path_factory.mktemp("whole") / "trace")


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "copy")


def assert_refused(trace, *words):
    done = mpiwhy("report", trace, status=2)
    assert done.stdout == ""
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert all(str(word) in done.stderr for word in words), done.stderr


def test_a_path_that_is_no_trace_is_refused_by_name(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "empty.otf2").touch()
    (tmp_path / "notes.otf2").write_text("These are not the traces.\n" * 20)
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(500))
    for name in ("absent", "folder", "empty.otf2", "notes.otf2", "picture.png"):
        assert_refused(tmp_path / name, tmp_path / name)


@pytest.mark.parametrize("part", PARTS)
def test_a_missing_part_is_refused(copy, part):
    (copy / part).unlink()
    assert_refused(copy, copy)


@pytest.mark.parametrize("part", PARTS)
def test_a_part_that_is_cut_short_is_refused(copy, part):
    data = (copy / part).read_bytes()
    # A file's last bytes only mark its end, and nothing is lost with them.
    for size in (0, *random.Random(1).sample(range(len(data) - 16), 12)):
        (copy / part).write_bytes(data[:size])
        assert_refused(copy, copy)


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\n\n"])
def test_a_line_end_after_each_file_changes_nothing(copy, ending):
    whole = answer("report", copy)
    for part in filter(lambda path: path.is_file(), copy.rglob("*")):
        part.write_bytes(part.read_bytes() + ending)
    assert answer("report", copy) == whole


def test_an_anchor_with_a_huge_count_of_properties_is_refused_for_that(copy):
    data = bytearray((copy / "traces.otf2").read_bytes())
    data[data.index(b"MPIWHY::") - 1] = 0x7F
    (copy / "traces.otf2").write_bytes(data)
    assert_refused(copy, "traces.otf2", "number of properties")


def test_an_event_file_of_another_job_is_refused(copy, tmp_path):
    other = record(Job("halo --work=0 --steps=500"), tmp_path / "other")
    shutil.copy(other / "traces/1.evt", copy / "traces")
    assert_refused(copy, "1.evt", "another job")


@pytest.mark.parametrize("records", [
    pytest.param("05 0b 00 04ffffff7f 00 0101 0102", id="mapping-longer-than-its-record"),
    pytest.param("05 06 00 0101 07 0101", id="mapping-of-no-known-mode"),
    pytest.param(2 * f"06 11 0900000000000000 00 {8 * '00'}", id="two-clock-offsets-at-one-time"),
])
def test_senseless_local_definitions_are_refused(copy, records):
    header = (copy / "traces/1.def").read_bytes()[:18]
    (copy / "traces/1.def").write_bytes(header + bytes.fromhex(records) + b"\x02\x01")
    assert_refused(copy, "1.def", "damaged")


def test_a_local_definition_of_an_unknown_kind_changes_nothing(copy):
    whole = answer("report", copy)
    data = (copy / "traces/1.def").read_bytes()
    (copy / "traces/1.def").write_bytes(data[:18] + bytes.fromhex("c8 03 010203") + data[18:])
    assert answer("report", copy) == whole


def test_under_any_memory_cap_there_is_an_answer_or_the_true_cause(tmp_path):
    run(BUILD / "tests/generate_trace", tmp_path / "trace", "halo", 16, 4, 500, 65536)
    statuses = set()
    for mebibytes in [*range(24, 100, 3), 4000]:
        done = run("prlimit", f"--as={mebibytes << 20}", MPIWHY, "report", tmp_path / "trace", status=None)
        assert done.returncode == 0 or (done.returncode == 2 and "this process may use" in done.stderr), done
        statuses.add(done.returncode)
    assert statuses == {0, 2}


@pytest.mark.parametrize("part", PARTS)
def test_changed_bytes_give_an_answer_or_a_refusal_but_no_crash(copy, part):
    data = (copy / part).read_bytes()
    generator = random.Random(1)
    for _ in range(25):
        changed = bytearray(data)
        for place in generator.sample(range(len(data)), 2):
            changed[place] = generator.randrange(256)
        (copy / part).write_bytes(changed)
        assert mpiwhy("report", copy, status=None, timeout=30).returncode in (0, 2)


def test_a_renamed_archive_is_read_through_its_anchor(whole, copy):
    for name in ("traces.otf2", "traces.def", "traces"):
        (copy / name).rename(copy / name.replace("traces", "run 7"))
    assert answer("report", copy / "run 7.otf2")["causes_s"] == answer("report", whole)["causes_s"]
