"""Time under MPI_Pcontrol(0) is untraced in every answer."""

import csv
import statistics

import pytest

from product import BUILD, answer, mpiwhy, run
from recording import OPEN_MPI, launch

# Rank 0 sleeps through a paused set-up, for which the others wait in MPI. Then all compute for 0.3 s.
SOURCE = """
    #include <mpi.h>
    #include <stdlib.h>
    #include <time.h>
    #include <unistd.h>
    static double now(void) {
      struct timespec time;
      clock_gettime(CLOCK_MONOTONIC, &time);
      return time.tv_sec + time.tv_nsec / 1e9;
    }
    static void spin(double seconds, int calls) {
      int rank;
      for (const double end = now() + seconds; now() < end;)
        if (calls) MPI_Barrier(MPI_COMM_SELF), MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    int main(int argc, char** argv) {
      int rank;
      MPI_Init(&argc, &argv);
      MPI_Comm_rank(MPI_COMM_WORLD, &rank);
      const int pause = atoi(argv[1]), busy = argc > 2;
      if (busy) spin(1, 1);
      if (pause) {
        MPI_Pcontrol(0);
        if (rank == 0) sleep(pause);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Pcontrol(1);
      }
      spin(busy ? 1 : 0.3, busy);
      MPI_Barrier(MPI_COMM_WORLD);
      MPI_Finalize();
    }"""


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paused")
    (folder / "app.c").write_text(SOURCE)
    run("mpicc.openmpi", "-g", "app.c", "-o", "app", cwd=folder)
    for name, ranks, pause, options in [("paused", 2, 1, {}), ("control", 2, 0, {}), ("alone", 1, 1, {}),
                                        ("long", 2, 1, {"keep": "2M"})]:
        launch(folder, OPEN_MPI.command(ranks, "./app", pause, output=name, **options))
    return folder


def about(seconds):
    return pytest.approx(seconds, abs=0.12)


def working(causes):
    """On a busy host, some of the computing is spent waiting for a CPU."""
    return sum(causes[cause] for cause in ("compute", "imbalance", "serialization", "cpu_contention"))


@pytest.mark.parametrize("trace", ["paused", "long"])
def test_the_report_has_only_the_computing_that_was_recorded(trace, traces):
    report = answer("report", traces / trace)
    causes = report["causes_s"]
    assert (causes["untraced"], working(causes), report["compute_s"]) == (about(1), about(0.3), about(0.3))
    assert sum(causes.values()) == pytest.approx(report["wall_s"])
    assert sum(function["mean_s"] for function in report["code"]) < 0.45
    assert max(rank["asleep_s"] for rank in report["per_rank"]) < 0.05


def test_text_csv_and_page_name_it_only_where_there_was_a_pause(traces):
    for form, name in [("text", "Untraced"), ("csv", "\nuntraced,"), ("html", "Untraced")]:
        assert name in mpiwhy("report", traces / "paused", "--format", form).stdout
        assert name not in mpiwhy("report", traces / "control", "--format", form).stdout


def test_a_part_has_its_share_of_the_pause(traces):
    start = answer("report", traces / "paused")["causes_s"]["startup"]
    part = answer("report", traces / "paused", "--from", start + 0.3, "--to", start + 0.8)
    assert part["causes_s"]["untraced"] == pytest.approx(0.5, abs=0.01)


def test_comparisons_and_predictions_keep_it_apart(traces):
    diff = answer("diff", "control", "paused", cwd=traces)
    assert (diff["causes_s"]["untraced"], working(diff["causes_s"])) == (about(1), about(0))
    table = mpiwhy("scaling", "alone", "paused", "--format", "csv", cwd=traces).stdout
    rows = list(csv.DictReader(table.splitlines()))
    assert float(rows[1]["untraced_s"]) == about(1 - 1 / 2)
    wall = answer("report", traces / "paused")["wall_s"]
    assert answer("predict", traces / "paused", "--ranks-per-host", "1")["predicted_s"] == about(wall)


def test_the_cluster_analyzer_agrees(traces):
    done = launch(traces, [OPEN_MPI.launcher, "-np", 2, BUILD / "bin/mpiwhy-mpi", "report", "paused",
                           "--format", "json"])
    assert done.stdout == mpiwhy("report", "paused", "--format", "json", cwd=traces).stdout


def test_a_pause_amid_the_windows_of_a_long_recording(traces):
    def untraced(name):
        launch(traces, OPEN_MPI.command(2, "./app", 2, "busy", output=name, keep="2M"))
        report = answer("report", traces / name)
        assert report["estimated"]
        return report["causes_s"]["untraced"]

    assert statistics.median(untraced(f"thinned-{i}") for i in range(3)) == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("then", ["MPI_Pcontrol(1);", ""], ids=["resumed", "to the end"])
def test_a_pause_without_any_call_in_it(then, tmp_path):
    (tmp_path / "app.c").write_text(f"""
        #include <mpi.h>
        #include <unistd.h>
        int main() {{ MPI_Init(0, 0); MPI_Pcontrol(0); sleep(1); {then} return MPI_Finalize(); }}""")
    run("mpicc.openmpi", "app.c", "-o", "app", cwd=tmp_path)
    launch(tmp_path, OPEN_MPI.command(1, "./app"))
    assert answer("report", tmp_path / "trace")["causes_s"]["untraced"] == about(1)
