"""A report names the files that cost most."""

import pytest

from product import answer, mpiwhy, run
from recording import OPEN_MPI, launch, on_each_mpi, on_stand_in_kernel

PROGRAM = """#include <mpi.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
static char data[1 << 16], name[99];
int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!strcmp(argv[1], "mpi")) {
    MPI_File file;
    for (int step = 0; step < 3; step++) {
      sprintf(name, "field_%d.v2", step);
      MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
      MPI_File_write_at_all(file, rank * 1000, data, 1000, MPI_BYTE, MPI_STATUS_IGNORE);
      MPI_File_close(&file);
    }
    MPI_File_open(MPI_COMM_WORLD, "<b>.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (int i = 0; i < 500; i++) MPI_File_write_at(file, 8 * i, data, 8, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, data, 100, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
  } else if (!strcmp(argv[1], "input")) {
    for (int step = 0; step < 12; step++) {
      int in = open("mesh", O_RDWR);
      while (read(in, data, sizeof data) > 0) usleep(10000);
      close(in);
      usleep(200000);
      write(2, data, 1000);
    }
  } else if (!strcmp(argv[1], "late")) {
    for (int i = 0; i < 4; i++) {
      sprintf(name, "result%d", i);
      int out = open(name, O_RDWR);
      usleep(600000);
      write(out, data, sizeof data);
      close(out);
    }
    usleep(100000);
  } else {
    sprintf(name, "log.%d", rank);
    int log = open(name, O_CREAT | O_WRONLY, 0600);
    for (int step = 0; step < 20; step++) {
      sprintf(name, "out_%d_%g.bin", rank, step * 0.5);
      int out = open(name, O_CREAT | O_WRONLY, 0600);
      for (int i = 0; i < 30; i++) pwrite(out, data, sizeof data, i * sizeof data), usleep(2000);
      close(out);
      write(log, data, 1000);
      MPI_Barrier(MPI_COMM_WORLD);
    }
  }
  MPI_Finalize();
}
"""


def build(mpi, folder):
    (folder / "job.c").write_text(PROGRAM)
    run(mpi.c_compiler, "-w", "job.c", "-o", "job", cwd=folder)


def files_of(mpi, folder, mode):
    build(mpi, folder)
    launch(folder, mpi.command(2, "./job", mode))
    files = answer("report", folder / "trace")["files"]
    return {file["path"].removeprefix(f"{folder}/"): file for file in files}


@on_each_mpi
def test_mpi_io_has_its_exact_bytes_and_whether_it_was_collective(mpi, tmp_path):
    files = files_of(mpi, tmp_path, "mpi")
    keys = ("count", "ranks", "read_bytes", "written_bytes", "collective", "mpi_io_calls", "estimated")
    assert [files["field_*.v2"][key] for key in keys] == [3, [0, 1], 0, 6000, True, 6, False]
    assert [files["<b>.dat"][key] for key in keys] == [1, [0, 1], 200, 8000, False, 1002, False]
    assert 0 < files["<b>.dat"]["seconds"]
    assert "<b>.dat" not in mpiwhy("report", tmp_path / "trace", "--format", "html").stdout


def test_a_programs_own_files_are_named_and_like_names_are_one_row(tmp_path):
    files = files_of(OPEN_MPI, tmp_path, "own")
    out = files["out_*_*.bin"]
    assert (out["ranks"], out["estimated"], out["collective"]) == ([0, 1], True, None)
    assert 4 <= out["count"] <= 40
    assert out["written_bytes"] == pytest.approx(2 * 20 * 30 * 65536, rel=0.05)
    assert files["log.*"]["written_bytes"] == pytest.approx(2 * 20 * 1000, rel=0.25)


def test_an_input_that_is_open_for_writing_too_was_only_read(tmp_path):
    (tmp_path / "mesh").write_bytes(bytes(20 * 65536))
    mesh = files_of(OPEN_MPI, tmp_path, "input")["mesh"]
    assert mesh["written_bytes"] == 0
    assert mesh["read_bytes"] == pytest.approx(2 * 12 * 20 * 65536, rel=0.1)


def test_and_an_old_output_that_is_written_just_before_it_is_closed_was_not(tmp_path):
    for number in range(4):
        (tmp_path / f"result{number}").write_text("of an earlier run")
    build(OPEN_MPI, tmp_path)
    launch(tmp_path, OPEN_MPI.command(1, "./job", "late"))
    [files] = [one for one in answer("report", tmp_path / "trace")["files"] if "result" in one["path"]]
    assert files["written_bytes"] == pytest.approx(4 * 65536, rel=0.1)


def test_a_file_system_that_is_slow_to_answer_is_left_alone(tmp_path):
    """After 20 ms of waiting, the next look is 20 s away.

    One look finds at most three files: the log, an output and Open MPI's shared memory.
    """
    build(OPEN_MPI, tmp_path)
    done = launch(tmp_path, OPEN_MPI.command(1, "./job", "own", preload=on_stand_in_kernel(tmp_path)))
    assert done.stdout in ("statx 1\n", "statx 2\n", "statx 3\n")
