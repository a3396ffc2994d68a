"""Tables and logs as people keep them: nothing is dropped or merged without a word."""

import re

import pytest
from product import INPUTS, answer, mpiwhy, needs_inputs
from users_files import PASTED, SAVED, imb, write

TYPED = INPUTS / "typed"


def times(result):
    return {run["ranks"]: pytest.approx(run["wall_s"]) for run in result["runs"]}


def scaling(folder, table, *options):
    return answer("scaling", write(folder, table), *options)


def refusal(folder, table, *options):
    return mpiwhy("scaling", write(folder, table), *options, status=2).stderr


def joined(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def markdown(rows):
    lines = ["| " + " | ".join(map(str, row)) + " |\n" for row in rows]
    return lines[0] + "|---" * len(rows[0]) + "|\n" + "".join(lines[1:])


FORMS = {"Markdown": markdown, **{name: lambda rows, separator=separator: joined(rows, separator)
                                  for name, separator in [("CSV", ","), ("semicolons", ";"), ("tabs", "\t"),
                                                          ("lined up", "    ")]}}
in_each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@pytest.mark.parametrize("mu, encoding, mark", [
    ("µ", "utf-8", ""), ("μ", "utf-8", "\ufeff"), ("µ", "cp1252", ""), ("µ", "utf-16-le", "\ufeff"),
    ("µ", "utf-16-be", "\ufeff"), ("μ", "utf-16-le", "\ufeff"), ("μ", "utf-16-be", "\ufeff")])
@pytest.mark.parametrize("table", ["ranks\ttime (µs)\r\n2\t900\r\n4\t500\r\n", "np;t\n2;900 µs\n4;500µs\n"])
def test_microseconds_in_any_encoding(table, mu, encoding, mark, tmp_path):
    result = scaling(tmp_path, (mark + table.replace("µ", mu)).encode(encoding))
    assert times(result) == {2: 0.0009, 4: 0.0005} and result["warnings"] == []


@in_each_form
@pytest.mark.parametrize("long, short", [
    ("2 h and 10 min", "1 h and 12 min"), ("2 hours, 10 minutes", "1 hour, 12 minutes"),
    ("2 h 10 min", "1 h 12 min"), ("2h 10m", "1h 11m 60s"), ("2 hours, 9 minutes and 60 seconds", "72 min")])
def test_a_time_in_words_keeps_all_its_parts(long, short, form, tmp_path):
    result = scaling(tmp_path, form([("cores", "run time"), (8, long), (16, short), (32, "50 min")]))
    assert times(result) == {8: 7800, 16: 4320, 32: 3000} and result["warnings"] == []


@in_each_form
def test_times_in_neighbouring_columns_stay_apart(form, tmp_path):
    rows = [("ranks", "wall time", "I/O time"), (8, "2 h", "10 min"), (16, "1 h", "12 min")]
    assert times(scaling(tmp_path, form(rows))) == {8: 7200, 16: 3600}


@pytest.mark.parametrize("table, told, expected", [
    ("ranks,time\n4,8\n8,4 (second try)\n", ":3: what follows '4' was not read", {4: 8, 8: 4}),
    ("ranks,time\n4,8\n8,4\n16,9 (timeout)\n", ":4: .*left out", {4: 8, 8: 4}),
    ("ranks time\n4 8\n8 4 Stunden\n", ":3: 'Stunden' is in no column", {4: 8, 8: 4}),
    ("ranks;time\n4;8\n8;4;20\n", ":3: '20' is in no column", {4: 8, 8: 4}),
    ("ranks,time (jiffies)\n4,8\n8,4\n", "no unit that mpiwhy knows", {4: 8, 8: 4}),
    ("All times in minutes\nranks,time\n4,8\n8,4\n", "unit that the title names", {4: 480, 8: 240}),
    ("ranks,atoms,time\n4,900,8\n8,500,4\n", "'atoms'.*taken as one job", {4: 8, 8: 4}),
    ("ranks,time\n4,8\n8,4\n16,failed (exit 137)\n", ":4: .*left out", {4: 8, 8: 4}),
    ("ranks,time\n4,8\n8,4\n16,killed after 2 h\n", ":4: .*left out", {4: 8, 8: 4}),
    ("ranks,time,note\n4,8\n8,4\n16,1,crashed half way\n", ":4: .*left out", {4: 8, 8: 4}),
    ("NTasks|Elapsed|ExitCode\n4|8|0:0\n8|4|0:0\n16|1|1:0\n", ":4: .*left out", {4: 8, 8: 4}),
    ("ranks,time (10^3 s)\n4,8\n8,4\n", "no factor", {4: 8, 8: 4}),
    ("On 4 cores: 2 h and a half\nOn 8 cores: 1 h, 5 min\n", ":1: .*not read", {4: 7200, 8: 3900}),
    ("ranks time\n# small\n4 8\n8 4\n# large\n8 30\n", "taken as repeats", {4: 8, 8: 17}),
    ("ranks,time\n4,8\n8,4\n16/32,to do\n", ":4: .*left out", {4: 8, 8: 4})],
                         ids=lambda value: str(value)[-24:])
def test_what_is_not_read_or_is_guessed_is_told(table, told, expected, tmp_path):
    result = scaling(tmp_path, table)
    assert times(result) == expected and re.search(told, " ".join(result["warnings"]))


def sacct(*jobs):
    return joined([("JobID", "JobName", "NCPUS", "Elapsed"),
                   *((100 + number, *job) for number, job in enumerate(jobs))], "|")


@pytest.mark.parametrize("cores", [1, 8])
def test_another_job_in_the_accounts_is_no_run_of_this_one(cores, tmp_path):
    table = sacct(("sea-8", 8, "00:08:00"), ("plots", cores, "00:00:10"), ("sea-16", 16, "00:05:00"))
    assert re.search("'plots', 'sea'.*--where", refusal(tmp_path, table))
    assert times(scaling(tmp_path, table, "--where", "JobName=sea")) == {8: 480, 16: 300}


@pytest.mark.parametrize("names", [("sea-1", "sea-2"), ("small", "large"), ("8sea", "16sea")])
def test_job_names_that_go_with_the_size_are_one_study(names, tmp_path):
    result = scaling(tmp_path, sacct((names[0], 8, "00:08:00"), (names[1], 16, "00:05:00")))
    assert times(result) == {8: 480, 16: 300} and result["warnings"] == []


@pytest.mark.parametrize("table", ["mesh,ranks,time\n64,4,8\n64,8,4\n128,8,30\n",
                                   "mesh,ranks,time\nfine,4,8\n,8,4\ncoarse,4,7\n,8,3\n",
                                   "ranks,GPUs,time\n4,0,8\n4,1,7\n8,0,4\n",
                                   "cores,time\n4,8\n8,4\n8 (HT),5\n",
                                   "code,ranks,time\nold,4,8\nold,8,4\nnew,8,3\n",
                                   sacct(("sea-64", 4, 8), ("sea-64", 8, 4), ("sea-128", 4, 60),
                                         ("sea-128", 8, 31))])
def test_runs_of_another_problem_are_no_repeats(table, tmp_path):
    assert "--where" in refusal(tmp_path, table)


@in_each_form
@pytest.mark.parametrize("steps", ["steps", "time steps", "Nsteps"])
@pytest.mark.parametrize("columns", [(0, 1, 2), (0, 1, 2, 3), (0, 1, 3)], ids=str)
def test_unequal_steps_are_compared_per_step(columns, steps, form, tmp_path):
    rows = [("ranks", steps, "wall time (s)", "s/step"), (1, 10, 60, 6), (4, 200, 400, 2)]
    assert times(scaling(tmp_path, form([[row[i] for i in columns] for row in rows]))) == {1: 6, 4: 2}


@pytest.mark.parametrize("name", ["iterations", "n_iter", "epochs", "simulated days"])
def test_unequal_iterations_may_be_either(name, tmp_path):
    table = f"ranks,{name},time\n1,10,60\n4,20,40\n"
    assert re.search(f"'{name}'.*--steps-column.*--strong", refusal(tmp_path, table))
    assert times(scaling(tmp_path, table, "--steps-column", name)) == {1: 6, 4: 2}
    assert times(scaling(tmp_path, table, "--strong")) == {1: 60, 4: 40}
    assert times(scaling(tmp_path, table.replace("20", "10"))) == {1: 60, 4: 40}


@in_each_form
@pytest.mark.parametrize("headings", [
    ("time 512 (s)", "time 1024 (s)"), ("time 4.1", "time 5.0"), ("time 1", "time 4"), ("time v1", "time v2"),
    ("time 1.1", "time 2.1"), ("time 1 thread", "time 2 threads")], ids=str)
def test_sizes_and_versions_in_headings_are_no_repeats(headings, form, tmp_path):
    table = form([("ranks", *headings), (1, 8, 64), (2, 5, 33)])
    assert "--time-column" in refusal(tmp_path, table)
    assert times(scaling(tmp_path, table, "--time-column", "3")) == {1: 64, 2: 33}


@in_each_form
@pytest.mark.parametrize("heading", ["time {}", "run {} (s)", "t{}", "Trial #{}"])
def test_numbered_headings_are_repeats(heading, form, tmp_path):
    rows = [("ranks", *map(heading.format, (1, 2, 3))), (1, 7, 9, 8), (2, 5, 4, 6)]
    assert times(scaling(tmp_path, form(rows))) == {1: 8, 2: 5}


@pytest.mark.parametrize("table", ["N,1000,2000,4000\ntime,1,8,64\n", "N,time\n1000,1\n2000,8\n",
                                   "N,1000,2000,4000\nold time,1,8,64\nnew time,1,7,60\n"])
def test_a_problem_s_size_is_not_taken_for_ranks(table, tmp_path):
    assert "-column" in refusal(tmp_path, table)


@in_each_form
@pytest.mark.parametrize("heading", ["{} ranks", "np={}", "{} cores", "np {}"])
@pytest.mark.parametrize("label", ["256", "fine"])
def test_ranks_across_the_page(label, heading, form, tmp_path):
    table = form([("mesh", *map(heading.format, (1, 2, 4))), (128, 16, 9, 5), (label, 120, 66, "-")])
    titled = "Wall time in seconds\n" + table
    assert times(scaling(tmp_path, titled, "--where", f"mesh={label}")) == {1: 120, 2: 66}
    assert re.search("'mesh'.*--where", refusal(tmp_path, titled))
    assert "--time-column" in refusal(tmp_path, table, "--where", "mesh=128")
    assert times(scaling(tmp_path, table, "--where", "mesh=128", "--time-column", "result"))[4] == 5


@in_each_form
def test_problems_across_the_page(form, tmp_path):
    table = "Wall time in ms\n" + form([("ranks", 128, 256), (1, 16, 120), (2, 9, 66)])
    assert times(scaling(tmp_path, table, "--time-column", "256")) == {1: 0.120, 2: 0.066}
    assert "1 'ranks', 2 '128', 3 '256'" in refusal(tmp_path, table)


def test_a_corner_says_what_the_headings_count(tmp_path):
    table = "mesh \\ nodes,1,2\n128,16 s,9 s\n256,2 min,66 s\n"
    runs = scaling(tmp_path, table, "--where", "mesh=256")["runs"]
    assert [(run["hosts"], run["wall_s"]) for run in runs] == [(1, 120), (2, 66)]


def test_thousands_and_millions_keep_their_size(tmp_path):
    runs = scaling(tmp_path, "ranks,cells/s\n1,900\n2,1.8k\n4,3M\n")["runs"]
    assert [run["rate"] for run in runs] == [900, 1800, 3e6]
    assert times(scaling(tmp_path, "ranks,steps,time\n1,500,50\n2,2k,100\n")) == {1: 0.1, 2: 0.05}
    assert times(scaling(tmp_path, 'ranks,steps,time\n1,500,50\n2,"2,000",100\n')) == {1: 0.1, 2: 0.05}
    assert "more numbers" in refusal(tmp_path, "ranks  time (s)\n2  12 400\n4  6 500\n", "--time-column",
                                     "time")


@pytest.mark.parametrize("headings, peaks", [
    ("a (MB/s)  b (GB/s)", [8, 16000]), ("a (Gb/s)  b (Mbit/s)", [1000, 2]), ("ucx  ofi", [8, 16])])
def test_rates_keep_their_units(headings, peaks, tmp_path):
    log = write(tmp_path, f"# OSU MPI Bandwidth Test v7.4\n# Size  {headings}\n1 4 8\n2 8 16\n")
    assert [one["peak_mb_per_s"] for one in answer("check", log)["files"][0]["benchmarks"]] == peaks


def collective(name, factor):
    rows = [(0, 0.05), (4, 4 * factor), (8, 5 * factor)]
    return (f"# Benchmarking {name}\n# #processes = 8\n"
            "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n"
            + "".join(f"{size} 1000 {time:.2f} {time:.2f} {time:.2f}\n" for size, time in rows))


@pytest.mark.parametrize("name", ["Allreduce", "Bcast", "Alltoallv", "All-to-All"])
def test_a_collective_of_no_bytes_is_in_no_average(name, tmp_path):
    logs = [write(tmp_path, collective(name, factor), str(factor)) for factor in (1, 2)]
    assert answer("diff", *logs, "--fail-above", "80%", status=1)["delta_percent"] == pytest.approx(100)
    assert answer("check", logs[0])["files"][0]["benchmarks"][0]["latency_bytes"] == 4


def test_an_empty_ping_pong_is_the_latency(tmp_path):
    result = answer("diff", write(tmp_path, imb(), "a"), write(tmp_path, imb(latency=3), "b"))
    assert result["benchmarks"][0]["sizes"][0] == {"bytes": 0, "a": 1.5, "b": 3, "delta_percent": 100}


@pytest.mark.parametrize("headings, row, named", [
    ("P50 Tail Lat(us)  P95 Tail Lat(us)  P99 Tail Lat(us)", "9.00 11.00 {}", "P99"),
    ("P50 Tail Lat(us)  P90 Tail Lat(us)  P99 Tail Lat(us)", "9.00 {} 20.00", "P90"),
    ("Min Latency(us)  Max Latency(us)  Iterations", "8.00 {} 1000", "maximum latency")])
def test_a_tail_that_the_average_hides_is_told(headings, row, named, tmp_path):
    def log(tail):
        return write(tmp_path, f"# OSU MPI Allreduce Latency Test v7.4\n# Size  Avg Latency(us)  {headings}\n"
                               f"4 10.00 {row.format(12)}\n8 10.00 {row.format(tail)}\n", str(tail))

    result = answer("diff", log(12), log(180))
    assert not result["identical"] and f"8 bytes, {named} went from 12 to 180 us" in (
        result["verdict"].replace("the ", ""))
    assert "tail" not in answer("diff", log(12), log(13))["verdict"]
    [checked] = answer("check", log(180))["files"]
    assert checked["faults"] == [] and [(note["kind"], note["bytes"])
                                        for note in checked["notes"]] == [("tail", 8)]
    assert answer("check", log(13))["files"][0]["notes"] == []


@in_each_form
@pytest.mark.parametrize("title", ["", "osu_bw on two hosts\n", "# OSU MPI Bandwidth Test v7.4\n"])
def test_rates_side_by_side_are_a_benchmark_each(title, form, tmp_path):
    rows = [("Size", "old (MB/s)", "new fabric (MB/s)"), (1024, 900.25, 1800.75), (4096, 2500.25, 6000.75)]
    [checked] = answer("check", write(tmp_path, title + form(rows)))["files"]
    assert [(one["title"].split("(")[-1], one["peak_mb_per_s"]) for one in checked["benchmarks"]] == [
        ("old)", 2500.25), ("new fabric)", 6000.75)]


def test_latencies_side_by_side(tmp_path):
    table = markdown([("bytes", "old (us)", "new (us)"), (1, 2.5, 1.5), (2, 2.6, 1.6)])
    [checked] = answer("check", write(tmp_path, table))["files"]
    assert [one["latency_s"] for one in checked["benchmarks"]] == pytest.approx([2.5e-6, 1.5e-6])


@needs_inputs
@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name, options, expected, warned", [
    ("microseconds-utf16.txt", [], {2: 0.0096, 4: 0.005, 8: 0.003}, 0),
    ("sacct-other-jobs.txt", ["--where", "JobName=ocean"], {32: 2400, 64: 1320, 128: 750}, 0),
    ("unequal-steps.csv", [], {1: 4, 4: 1.1, 16: 0.32, 64: 0.125}, 1),
    ("sizes-in-headings.csv", ["--time-column", "time 512"], {1: 8, 2: 4.4, 4: 2.5, 8: 3.2}, 0),
    ("column-numbers.md", ["--time-column", "3"], {2: 200, 4: 110, 8: 64}, 0),
    ("times-in-words.txt", [], {8: 7800, 16: 4320, 32: 3000}, 0),
    ("loose-rows.csv", [], {4: 600, 8: 320, 32: 120}, 2),
    ("ranks-across.csv", ["--where", "mesh=256"], {1: 128, 2: 66, 4: 35, 8: 20}, 0)])
def test_users_tables(name, options, expected, warned, way, tmp_path):
    saved = SAVED[way]((TYPED / name).read_text("utf-16" if "utf16" in name else "utf-8"))
    result = scaling(tmp_path, saved, *options)
    assert times(result) == expected and len(result["warnings"]) == warned
    if options:
        assert options[0] in refusal(tmp_path, saved)


@needs_inputs
@pytest.mark.parametrize("way", PASTED)
def test_users_logs(way, tmp_path):
    def pasted(name):
        return write(tmp_path, PASTED[way]((TYPED / name).read_text()), name)

    empty = answer("diff", pasted("zero-bytes-a.txt"), pasted("zero-bytes-b.txt"), "--fail-above", "80%",
                   status=1)
    assert empty["delta_percent"] == pytest.approx(100)
    assert "P99 went from 30 to 300 us" in answer("diff", pasted("tail-a.txt"),
                                                  pasted("tail-b.txt"))["verdict"]
    [note] = answer("check", pasted("tail-b.txt"))["files"][0]["notes"]
    assert "15 times the median" in note["explanation"]
    [rates] = answer("check", pasted("rates-side-by-side.md"))["files"]
    assert [(one["peak_mb_per_s"], one["peak_bytes"]) for one in rates["benchmarks"]] == [
        (pytest.approx(12105.30), 1048576), (pytest.approx(23480.90), 1048576)]
