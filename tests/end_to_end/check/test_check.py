"""mpiwhy check: can these benchmark numbers be true?"""

import csv
import io
import re

import pytest
from product import INPUTS, answer, mpiwhy, needs_inputs
from users_files import CASES, PASTED, imb, mbw_mr, namd, osu, write

LINK = ("--link", "100Gbit")


def checked(path, *options, status=0):
    return answer("check", path, *options, status=status)["files"][0]


def faults(file, *keys):
    return [tuple(fault[key] for key in keys) for fault in file["faults"]]


def only_rows(text):
    return "\n".join(line for line in text.splitlines() if re.fullmatch(r"[-\d. ]+", line))


@pytest.mark.parametrize("way", PASTED)
def test_sendrecv_passes_the_link_in_three_rows(tmp_path, way):
    path = write(tmp_path, PASTED[way]((CASES / "imb-sendrecv-too-fast.txt").read_text()))
    file = checked(path, *LINK, status=1)
    assert (file["format"], file["rows"]) == ("imb", 24)
    assert faults(file, "kind", "bytes", "printed", "limit") == [
        ("exceeds_link", 131072, 29979.87, 25000), ("exceeds_link", 262144, 34420.24, 25000),
        ("exceeds_link", 524288, 31092.59, 25000)]
    assert re.search("shared a host.*second rail", file["faults"][0]["explanation"])


def test_sendrecv_on_other_nodes_peaks_at_73_percent():
    assert "No fault in 24 rows. The peak is 73%" in mpiwhy(
        "check", CASES / "imb-sendrecv-plausible.txt", *LINK).stdout


@pytest.mark.parametrize("way", PASTED)
def test_overflow_is_corrected_in_the_positive_row_too(tmp_path, way):
    file = checked(write(tmp_path, PASTED[way]((CASES / "osu-mbw-mr-negative.txt").read_text())), status=1)
    assert (file["format"], file["rows"]) == ("osu", 23)
    assert faults(file, "kind", "bytes", "corrected") == [
        ("overflow", 1048576, 71788.47), ("overflow", 2097152, 71796.81), ("overflow", 4194304, 71801.46)]


@needs_inputs
@pytest.mark.parametrize("way", PASTED)
def test_healthy_public_logs_have_no_fault(tmp_path, way):
    logs = sorted(path for suite in ("imb", "osu", "namd") for path in (INPUTS / "public" / suite).iterdir())
    copies = [write(tmp_path, PASTED[way](path.read_text()), path.name) for path in logs]
    result = answer("check", *copies, *LINK)
    assert all("--hosts" in warning for warning in result["warnings"])
    for path, file in zip(logs, result["files"], strict=True):
        row = r"^[\d. ]+\d *$" if file["format"] != "namd" else r"^TIMING:|(Initial|Benchmark) time:"
        assert file["format"] == path.parent.name
        assert file["rows"] == len(re.findall(row, path.read_text(), re.M))


@pytest.mark.parametrize("log, limit", [
    (imb("PingPong", megabytes_per_second=13000), 12500),
    (imb("PingPing", megabytes_per_second=13000), 12500),
    (imb("PingPong", megabyte=2**20, megabytes_per_second=13000), 12.5e9 / 2**20),
    (imb("Sendrecv", 2, megabytes_per_second=13000), 25000),
    (imb("Exchange", 4, megabytes_per_second=6500), 25000),
    (osu(megabytes_per_second=13000), 12500),
    (osu("Bi-Directional Bandwidth", megabytes_per_second=26000), 25000),
], ids=lambda value: str(value)[:30])
def test_each_benchmark_has_its_own_limit(tmp_path, log, limit):
    path = write(tmp_path, log)
    assert set(faults(checked(path, *LINK, status=1), "kind", "limit")) == {("exceeds_link", limit)}
    assert checked(path, "--link", "13GB/s")["faults"] == []


def test_a_latency_can_be_too_short_for_the_link(tmp_path):
    path = write(tmp_path, osu("Latency", "Avg Latency(us)", megabytes_per_second=20000))
    file = checked(path, *LINK, status=1)
    assert faults(file, "unit", "limit")[-1] == ("us", pytest.approx(4194304 / 12500))


def test_pairs_share_the_links_of_their_hosts(tmp_path):
    path = write(tmp_path, mbw_mr(32, "5.8", rate=20000))
    assert "--hosts" in mpiwhy("check", path, *LINK).stderr
    assert set(faults(checked(path, *LINK, "--hosts", 2, status=1), "limit")) == {(12500,)}
    assert checked(path, *LINK, "--hosts", 4)["faults"] == []


def test_a_rank_list_shows_that_both_ranks_shared_a_host(tmp_path):
    ranks = "".join(f"[0] MPI startup(): {rank}   {4000 + rank}  node1  {{{rank}}}\n" for rank in (0, 1))
    file = checked(write(tmp_path, ranks + imb(megabytes_per_second=20000)), *LINK, status=1)
    assert "all ranks were on one host" in file["faults"][0]["explanation"]


@pytest.mark.parametrize("log, corrected", [
    (mbw_mr(1000, "3.8"), [11000]),
    (mbw_mr(1024, "3.8"), [11000, None]),
    (only_rows(mbw_mr(1500, "3.8")), [None, None]),
    (mbw_mr(2640, "5.8"), []),
], ids=["one row", "wraps to zero", "pairs lost", "fixed version"])
def test_overflow_is_corrected_only_where_it_can_be(tmp_path, log, corrected):
    file = checked(write(tmp_path, log), status=1 if corrected else 0)
    assert faults(file, "kind", "corrected") == [
        ("overflow", pytest.approx(rate, abs=0.1)) for rate in corrected]


@pytest.mark.parametrize("megabyte", [1e6, 2**20])
def test_a_rate_that_disagrees_with_its_time_is_found(tmp_path, megabyte):
    rate = f"{65536 / 8.0536 * 1e6 / megabyte:.2f}"
    file = checked(write(tmp_path, imb(megabyte=megabyte).replace(rate, "8600.00")), status=1)
    assert faults(file, "kind", "bytes", "expected") == [
        ("inconsistent", 65536, pytest.approx(float(rate), 1e-3))]


@pytest.mark.parametrize("log, name", [
    (imb("Sendrecv", 2), "Sendrecv"), (imb("Exchange", 4), "Exchange"), (imb(), "PingPong or PingPing"),
    (osu(), "osu_bw or osu_bibw"), (osu("Latency", "Latency (us)"), "untitled latency test"),
    (mbw_mr(8, "5.8"), "osu_mbw_mr")], ids=lambda value: value[:24])
def test_a_table_without_headers_is_told_by_its_numbers(tmp_path, log, name):
    result = answer("check", write(tmp_path, only_rows(log)))
    assert [benchmark["name"] for benchmark in result["files"][0]["benchmarks"]] == [name]
    assert "no header" in result["warnings"][0]


def test_tables_of_other_shapes_are_read(tmp_path):
    log = """# Benchmarking Multi-PingPong
# ( 2 groups of 2 processes each running simultaneous )
# Group  0:     0    1
#               4    5
        Group   #bytes #repetitions  t[usec]   Mbytes/sec
            0     1024         1000     2.00       512.00
            1     1024         1000     4.00       256.00
# Benchmarking Ibcast
  #bytes #repetitions t_ovrl[usec] t_pure[usec]  t_CPU[usec]   overlap[%]
       4         1000         9.00         5.00         5.10        20.00
# Benchmarking PingPong
# #processes = 8
  #bytes #repetitions      t[usec]   Mbytes/sec      Msg/sec
    1000         1000         2.00      2000.00      2000000
# OSU MPI-CUDA Bandwidth Test v7.2
# Size      Bandwidth (MB/s)        Validation
# Datatype: MPI_CHAR.
1024                 900.00              Pass
# OSU MPI Barrier Latency Test v7.5
# Avg Latency(us)
             3.25
"""
    result = answer("check", write(tmp_path, log))
    assert result["warnings"] == []
    assert [(entry["title"], entry["latency_s"], entry["peak_mb_per_s"])
            for entry in result["files"][0]["benchmarks"]] == [
        ("Multi-PingPong, 2 x 2 ranks", 2e-6, 512), ("Ibcast", 5e-6, None), ("PingPong, 8 ranks", 2e-6, 2000),
        ("osu_bw (cuda)", None, 900), ("barrier latency", 3.25e-6, None)]


def test_rows_that_are_left_out_are_named(tmp_path):
    log = imb() + '8388608 time-out.; Time limit is over; use "-time X"\n16777216 10 16'
    result = answer("check", write(tmp_path, log))
    assert result["files"][0]["rows"] == 24
    assert [warning.split(":")[1] for warning in result["warnings"]] == ["29", "30"]


@pytest.mark.parametrize("unit", ["days/ns", "ns/day"])
def test_namd_speed_is_read_in_its_own_unit(tmp_path, unit):
    log = namd(unit=unit)
    assert checked(write(tmp_path, log))["namd_runs"][0]["ns_per_day"] == pytest.approx(1.728)
    edited = write(tmp_path, log.replace("0.15 s/step", "0.13 s/step"))
    assert faults(checked(edited, status=1), "kind", "line") == [("inconsistent", 7)]


def test_namd_lines_folded_by_mail_are_joined(tmp_path):
    assert checked(write(tmp_path, namd().replace("  Wall:", "\n> Wall:")))["rows"] == 7


@pytest.mark.parametrize("content, cause", [
    (b"", "is empty"), (bytes(range(256)) * 9, "holds no results"), (b"1 100\n2 51\n4 26\n8 14\n", ":1: "),
    (b"Info: NAMD 2.14 for Linux\nFATAL ERROR\n", "no Benchmark"),
], ids=["empty", "binary", "numbers", "failed"])
def test_unreadable_input_is_refused_with_the_file_and_the_cause(tmp_path, content, cause):
    done = mpiwhy("check", write(tmp_path, content), status=2)
    assert "input.txt" in done.stderr and cause in done.stderr and done.stdout == ""


def test_csv_keeps_a_files_name_from_running_as_a_formula(tmp_path):
    write(tmp_path, osu(), "=1+1")
    rows = list(csv.DictReader(io.StringIO(mpiwhy("check", "=1+1", "--format", "csv", cwd=tmp_path).stdout)))
    assert [(row["file"], row["benchmark"]) for row in rows] == [("'=1+1", "osu_bw")]


@pytest.mark.parametrize("way", PASTED)
def test_a_failed_validation_is_one_fault(tmp_path, way):
    log = ("# OSU MPI Broadcast Latency Test v7.4\n# Size  Avg Latency(us)  Validation\n"
           "2  1.10  Pass\n4  1.12  Pass\n8  1.15  Fail\n"
           "DATA VALIDATION ERROR: osu_bcast exited with status 1 on message size 8.\n")
    assert faults(checked(write(tmp_path, PASTED[way](log)), status=1), "kind",
                  "bytes") == [("validation", 8)]


def test_imbs_defects_fail_validation(tmp_path):
    log = ("# Benchmarking Bcast\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec] defects\n"
           "4 1000 1.00 2.00 1.50 0.00\n8 1000 1.00 2.00 1.50 3.00\n")
    assert faults(checked(write(tmp_path, log), status=1), "kind", "bytes") == [("validation", 8)]


def test_a_cliff_is_a_note_and_a_smooth_curve_has_none(tmp_path):
    assert checked(write(tmp_path, osu()))["notes"] == []
    path = write(tmp_path, re.sub(r"(?m)^16384 .*", "16384 500.00", osu()))
    assert [(note["kind"], note["bytes"]) for note in checked(path)["notes"]] == [("cliff", 16384)]
    assert "from 8,192 to 16,384 bytes" in " ".join(mpiwhy("check", path).stdout.split())


@needs_inputs
def test_reported_logs_give_their_answers():
    failed = checked(INPUTS / "reported" / "osu-validation-fail.txt", status=1)
    assert faults(failed, "kind", "bytes") == [("validation", 32)]
    assert [note["bytes"] for note in checked(INPUTS / "reported" / "osu-bw-cliff.txt")["notes"]] == [8192]
