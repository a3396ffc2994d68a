"""mpiwhy scaling on a table of timings, or on NAMD logs."""

import json
import random
import re

import pytest
from product import INPUTS, answer, mpiwhy, needs_inputs
from users_files import CASES, SAVED, namd, write


def column(result, key):
    return [run[key] for run in result["runs"]]


@pytest.mark.parametrize("way", SAVED)
def test_two_by_four_loses_its_time_to_the_network(tmp_path, way):
    result = answer("scaling", write(tmp_path, SAVED[way]((CASES / "two-by-four.txt").read_text())))
    assert result["runs"][result["fastest"]]["name"] == "1x4"
    assert [[(finding["cause"], round(finding["seconds"], 6), finding["inferred"]) for finding in findings]
            for findings in column(result, "findings")] == [
        [], [], [], [("network", 2.5, True)], [("network", 4.2, True)], [("network", 36.9, True)]]
    assert column(result, "causes_s") == [None] * 6
    assert "stops scaling at 1x4 even on one host" in result["conclusions"][1]
    assert "mpirun -np 8 --map-by ppr:4:node mpiwhy record -o run-2x4 ./app" in result["commands"]


@needs_inputs
@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name, expected", [
    ("spreadsheet-semicolons.csv", {"ranks": [16, 32, 64, 128], "wall_s": [812.5, 421, 236.4, 251.9]}),
    ("throughput.csv", {"wall_s": [None] * 3, "speedup": [1, 1.82, 2.52], "efficiency": [1, 0.91, 0.63]}),
    ("repeats-clock-times.tsv", {"ranks": [8, 4, 16], "wall_s": [620, 1190, 365]}),
    ("hybrid.csv", {"cores": [1, 2, 2, 4, 8], "efficiency": [1, 0.95, 0.98, 0.89, 0.63]}),
])
def test_users_tables_give_their_answers(tmp_path, name, expected, way):
    result = answer("scaling", write(tmp_path, SAVED[way]((INPUTS / "tables" / name).read_text())))
    assert result["warnings"] == []
    for key, values in expected.items():
        assert column(result, key) == pytest.approx(values, abs=0.005)


ONE_TABLE = {
    "commas": "ranks,time\n4,1200.5\n8,630\n",
    "reversed, quoted": '"Time (s)", "NP"\n"1200.5", "4"\n"630", "8"\n',
    "Markdown": "# Results on 2 nodes\n\n| **Cores** | Runtime [s] |\n|---:|---:|\n"
                "| 4 | 1200.5 |\n| 8 | 630 |\n",
    "Markdown without outer bars": "tasks | seconds\n--- | ---\n4 | 1200.5\n8 | 630\n",
    "boxed": "+---+---+\n| nprocs | wall |\n+---+---+\n| 4 | 1200.5 |\n+---+---+\n| 8 | 630 |\n+---+---+\n",
    "gnuplot": "# time against ranks\n# ranks time\n4 1200.5\n#6 900\n8 630 # rerun\n",
    "single spaces": "nodes ranks per node wall time (s)\n1 4 1200.5\n2 4 630\n",
    "lined up": "MPI ranks   Total time   Speed-up\n---------   ----------   --------\n"
                "4   1200.5   1\n8  630  1.9\n",
    "decimal comma and spaces": "ranks time\n4 1200,5\n8 630,0\n",
    "thousands": 'ranks,time\n4,"1,200.5"\n8,630\n',
    "German thousands": "sep=;\nProzesse (ranks);Laufzeit\n4;1.200,5\n8;630\n",
    "French thousands": "ranks;temps (s)\n4;1 200,5\n8;630\n",
    "units in cells": "ranks result\n4 1200.5 s\n8 10.5 min\n",
    "from time(1)": "np\treal\tuser\tsys\n4\t20m0.5s\t79m1s\t0m2s\n8\t10m30.000s\t80m2s\t0m3s\n",
    "clock": "ranks,elapsed\n4,0-00:20:00.5\n8,0:10:30\n",
    "units row": "ranks,time\n,ms\n4,1200500\n8,630000\n",
    "unit after a slash": "Number of processes,Time / ms\n4,1200500\n8,630000\n",
    "snake case": "num_nodes,ntasks_per_node,walltime_ms\n1,4,1200500\n2,4,630000\n",
    "camel case": "NumRanks,ElapsedSeconds\n4,1200.5\n8,630\n",
    "sacct": "JobID|NNodes|NTasks|CPUTime|Elapsed|Timelimit|State\n"
             "7.0|1|4|01:20:02|00:20:00.5|01:00:00|COMPLETED\n"
             "8.0|2|8|01:24:00|00:10:30|01:00:00|COMPLETED\n",
    "parts of the time": "ranks,MPI time,I/O time,total time,core hours\n4,9,2,1200.5,1.3\n8,30,2,630,1.4\n",
    "summaries": "ranks,min,mean,max,stddev\n4,1100,1200.5,1300,9\n8,600,630,700,9\n",
    "repeats side by side": "ranks,run 1,run 2,run 3\n4,1200.5,1100,1300\n8,700,630,600\n",
    "numbered repeats": "ranks,run,time\n4,1,1200\n4,2,1201\n8,1,620\n8,2,640\n",
    "time and a rate that agree": "ranks,time,GFLOPS\n4,1200.5,10.0\n8,630,19.1\n",
    "seconds and minutes": "ranks,wall [s],wall [min]\n4,1200.5,20.01\n8,630,10.5\n",
    "lined up with tabs": "ranks\ttime\n4\t\t1200.5\n8\t\t630\n",
    "across the page": "cores,4,8\ntime (s),1200.5,630\n",
    "a product": "nodes x ranks,time\n1x4,1200.5\n2 x 4,630\n",
    "size beside ranks": "N,ranks,t\n1000,4,1200.5\n1000,8,630\n",
    "box-drawn": "╔═══════╤════════╗\n║ ranks │ time   ║\n╟───────┼────────╢\n"
                 "║ 4 │ 1200.5 ║\n║ 8 │ 630 ║\n╚═══════╧════════╝\n",
    "names before numbers": "np 4   time 1200.5 sec\nnp 8   time 630 sec\n",
    "names after numbers": "On 4 cores: 1200.5 s\nOn 8 cores: 10.5 min\n",
    "assignments": "nodes=1, ranks=4, elapsed=1200.5\nnodes=2, ranks=8, elapsed=630\n",
    "labels on several lines": "Running with 4 processes\nstep 1 done\nTotal time (s): 1200.5\n\n"
                               "Running with 8 processes\nstep 1 done\nTotal time (s): 630\n",
    "sacct's blank cells": "JobID        JobName NTasks NCPUS     Elapsed\n"
                           "---------- --------- ------ ----- -----------\n"
                           "7                run            4 00:20:00.50\n"
                           "7.batch        batch      1     4 00:20:00.50\n"
                           "7.0              app      4     4    00:19:58\n"
                           "8                run            8    00:10:30\n"
                           "8.extern      extern      1     8    00:10:30\n"
                           "8.0              app      8     8    00:10:28\n",
    "sacct of mpirun": "JobID|JobName|NTasks|AllocCPUS|Elapsed\n7|a||4|00:20:00.5\n7.0|orted|1|4|00:20:00\n"
                       "8|a||8|00:10:30\n8.0|orted|2|8|00:10:29\n",
    "sacct of one job": "JobID|NTasks|Elapsed\n7||00:31:00\n7.batch|1|00:31:00\n"
                        "7.0|4|00:20:00.5\n7.1|8|00:10:30\n",
    "details above": 'Exported,2024,12\nA "title\n\n'
                     'ranks,time,note\n4,1200.5,"two\nlines"\n8,630\n\nThanks!\n',
}


@pytest.mark.parametrize("form", ONE_TABLE)
def test_one_table_in_many_forms(tmp_path, form):
    result = answer("scaling", write(tmp_path, ONE_TABLE[form]))
    assert (column(result, "ranks"), column(result, "wall_s")) == ([4, 8], [1200.5, 630])
    assert result["warnings"] == []


@pytest.mark.parametrize("table, message, remedy", [
    ("ranks,old time,new time\n4,9,8\n8,5,4\n", ":1: .*--time-column.* 3 'new time'",
     ["--time-column", "new"]),
    ("ranks,score\n4,8\n8,4\n", "--time-column.*--rate-column", ["--time-column", "Score"]),
    ("ranks,CPU time\n4,8\n8,4\n", "may not be", ["--time-column", "2"]),
    ("size,time\n4,8\n8,4\n", "--ranks-column", ["--ranks-column", "size"]),
    ("4 8\n8 4\n", "no header", ["--ranks-column", "1", "--time-column", "2"]),
    ("ranks,time,ns/day\n4,8,10\n8,4,12\n", "different speedups", ["--time-column", "2"]),
    ("ranks;time\n4;8,000\n8;4,000\n", ":2: '8,000'.*--decimal", ["--decimal", "comma"]),
    ("mesh,ranks,time\nfine,4,8\nfine,8,4\ncoarse,4,2\ncoarse,8,1\n", "2 series",
     ["--where", "mesh=Fine"]),
])
def test_an_ambiguous_table_names_the_flag_that_settles_it(tmp_path, table, message, remedy):
    path = write(tmp_path, table)
    assert re.search(message, mpiwhy("scaling", path, status=2).stderr)
    assert column(answer("scaling", path, *remedy), "wall_s") == [8, 4]


@pytest.mark.parametrize("table, message", [
    ("ranks,time\n4,8\n8,4x2\n", ":3: '4x2'"),
    ("ranks,time\n4,8\n8,-4\n", ":3: '-4'"),
    ("ranks,time\n4,8\n0,4\n", ":3: '0'"),
    ("ranks,time\n4,8,5\n8,4,2\n", ":2: this row has more numbers"),
    ('ranks,time,note\n4,8\n8,4,"oops\n16,2\n', ":3: a quotation"),
    ("ranks,time\n4,8\n8,4\n\nnodes,ns/day\n1,5\n", ":5: a second table"),
    ("ranks,time\n4,8\n4,9\n", "at least two"),
    ("ranks,time\n", "no table"),
    ("ranks,time\n" + "4,8\n" * 200001, "at most"),
], ids=lambda value: value[:30])
def test_an_unreadable_table_is_refused_with_its_line(tmp_path, table, message):
    error = mpiwhy("scaling", write(tmp_path, table), status=2).stderr
    assert "input.txt" in error and message in error


def test_a_run_without_a_result_is_left_out_with_a_warning(tmp_path):
    result = answer("scaling", write(tmp_path, "ranks,time\n2,out of memory\n4,8\n8,4\n16,#N/A\n"))
    assert column(result, "ranks") == [4, 8]
    assert [warning.split(":")[1] for warning in result["warnings"]] == ["2", "5"]


def test_a_failed_jobs_time_is_not_taken_for_a_result(tmp_path):
    table = "NTasks,Elapsed,State\n4,8,COMPLETED\n8,4,COMPLETED\n16,1,FAILED\n"
    result = answer("scaling", write(tmp_path, table))
    assert column(result, "ranks") == [4, 8] and ":4: " in result["warnings"][0]


@pytest.mark.parametrize("rows, cores", [("4,4,8\n4,8,5\n", [4, 8]), ("2,64,8\n4,64,5\n", [2, 4])])
def test_cores_beside_ranks_count_only_if_they_show_threads(tmp_path, rows, cores):
    assert column(answer("scaling", write(tmp_path, "ranks,cores,time\n" + rows)), "cores") == cores


def test_rows_of_two_programs_are_pointed_out(tmp_path):
    result = answer("scaling", write(tmp_path, "code,ranks,time\nA,1,90\nA,2,50\nB,4,2\nB,8,1\n"))
    assert "--where 1=VALUE" in result["warnings"][0]


def test_repeats_show_their_spread(tmp_path):
    path = write(tmp_path, "ranks,time\n4,100\n8,50\n8,90\n8,55\n")
    assert column(answer("scaling", path), "repeats")[1] == {"count": 3, "min": 50, "max": 90}
    assert "3: 50.0 s to 90.0 s" in mpiwhy("scaling", path).stdout


def test_amdahls_serial_fraction_is_recovered(tmp_path):
    rows = "".join(f"{ranks},{10 + 90 / ranks}\n" for ranks in (1, 2, 4, 8))
    result = answer("scaling", write(tmp_path, "ranks,time\n" + rows))
    assert [result["serial_fraction"]] + column(result, "serial_fraction")[1:] == pytest.approx([0.1] * 4)


def test_weak_scaling_expects_a_constant_time(tmp_path):
    result = answer("scaling", write(tmp_path, "nodes,time\n1,100\n4,125\n"), "--weak")
    run = result["runs"][1]
    assert [run[key] for key in ("ranks", "hosts", "efficiency", "loss_s")] == [None, 4, 0.8, 25]


@pytest.mark.parametrize("rows", [
    "1,8,10\n2,16,9\n", "1,8,10\n2,8,10.1\n", "1,8,10\n1,8,14\n2,8,13\n", "1,8,10\n2,8,7\n",
], ids=["other cores", "within noise", "repeats overlap", "faster"])
def test_the_network_is_not_blamed_without_evidence(tmp_path, rows):
    assert column(answer("scaling", write(tmp_path, "nodes,ranks,time\n" + rows)), "findings") == [[], []]


def test_rates_show_the_network_but_not_its_seconds(tmp_path):
    result = answer("scaling", write(tmp_path, "nodes,ranks,ns/day\n1,8,10\n2,8,5\n"))
    [finding] = result["runs"][1]["findings"]
    assert (finding["cause"], finding["seconds"]) == ("network", None)


def test_namd_logs_are_compared_after_load_balancing(tmp_path):
    logs = [namd(cpus=32, step=0.2, hosts=1), namd(cpus=64, step=0.125, startup=60, unit="ns/day")]
    paths = [write(tmp_path, log, f"{i}.log") for i, log in enumerate(logs)]
    grepped = "".join(f"{path.name}:{line}\n" for path in paths for line in path.read_text().splitlines()
                      if "Benchmark" in line)
    for inputs in (paths, [write(tmp_path, "".join(logs), "all")], [write(tmp_path, grepped)]):
        result = answer("scaling", *inputs)
        assert (column(result, "ranks"), column(result, "efficiency")) == ([32, 64], [1, pytest.approx(0.8)])


@needs_inputs
@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name, fastest, expected", [
    ("sacct-blank-ntasks.txt", "1x16", {"ranks": [8, 16, 32], "hosts": [1, 1, 2]}),
    ("box-drawn-table.txt", "4 ranks", {"wall_s": [40, 21, 12.5]}),
    ("labelled-lines.txt", "8 ranks", {"efficiency": [1, 0.9375, 0.75]}),
    ("rate-by-its-unit.csv", "2x4", {"speedup": [1, 1.9, 3.5, 6]}),
    ("nodes-and-a-grid.csv", "8 hosts", {"wall_s": [905, 500, 330]}),
    ("weak-untold.md", "1 host", {"efficiency": [1, 0.984, 0.968, 0.909]}),
    ("one-outlier.csv", "16 hosts", {"outlier": [False, False, True, False, False]}),
])
def test_reported_tables_give_their_answers(tmp_path, name, fastest, expected, way):
    result = answer("scaling", write(tmp_path, SAVED[way]((INPUTS / "reported" / name).read_text())))
    assert result["runs"][result["fastest"]]["name"] == fastest
    for key, values in expected.items():
        assert column(result, key) == pytest.approx(values, abs=0.005)


@pytest.mark.parametrize("table", [
    "ranks,zone-cycles/wall_second\n1,10\n4,30\n", "ranks,result\n1,10 ns/day\n4,30 ns/day\n",
    "1 rank: 10 GFLOPS\n4 ranks: 30 GFLOPS\n", "Weak scaling\nranks,cells/s\n1,10\n4,30\n",
])
def test_a_rate_is_known_by_its_unit(tmp_path, table):
    assert column(answer("scaling", write(tmp_path, table)), "efficiency") == pytest.approx([1, 0.75])


@pytest.mark.parametrize("table, weak", [
    ("# weak scaling\nranks,time\n1,8\n4,10\n", True),
    ("ranks,grid,time\n1,100x100,8\n4,200x200,10\n", True),
    ("ranks,atoms,time\n1,500,8\n4,500,10\n", False),
    ("ranks,memory,time\n1,500,8\n4,2000,10\n", False),
])
def test_weak_scaling_is_seen_in_the_title_or_the_sizes_and_can_be_overruled(tmp_path, table, weak):
    path = write(tmp_path, table)
    assert column(answer("scaling", path), "efficiency")[1] == pytest.approx(0.8 if weak else 0.2)
    assert not answer("scaling", path, "--strong")["weak"]


def test_rival_columns_need_no_choice_where_the_nodes_settle_them(tmp_path):
    path = write(tmp_path, "nodes,atm ranks,ocn ranks,time\n1,24,8,90\n2,48,16,50\n")
    assert column(answer("scaling", path), "hosts") == [1, 2]


def test_no_conclusion_contradicts_a_row(tmp_path):
    chance = random.Random(1)
    for _ in range(40):
        rows = [(hosts, hosts * each, round(100 / (hosts * each) ** 0.8 * chance.lognormvariate(0, 0.7), 2))
                for hosts in (1, 2, 4) for each in chance.sample((1, 2, 4, 8), 2)]
        table = "nodes,ranks,time\n" + "".join("{},{},{}\n".format(*row) for row in rows)
        result = answer("scaling", write(tmp_path, table))
        fastest, told = result["runs"][result["fastest"]], json.dumps(result)
        for cap in re.findall(r"cap the speedup at ([\d.e+]*\d)", told):
            assert float(cap) >= 0.99 * max(column(result, "speedup")), table
        for hosts in re.findall(r"Keep the job on (\d+)", told):
            assert int(hosts) >= fastest["hosts"], table
        assert "even on one host" not in told or fastest["hosts"] == 1, table
