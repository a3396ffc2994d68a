"""Links, transports and topology: on a simulated cluster, and from what the recorder sees of a real host."""

import pytest

from lab.cluster_scoreboard import RIGHT, score_of
from lab.job import Job
from lab.product import PROGRAMS
from product import INPUTS, MPIWHY, answer, needs_inputs, run
from recording import MPICH, OPEN_MPI, Archive, launch, on_each_mpi, record
from two_host_lab import needs_lab, skipped_if_unavailable

QUICK = ["stencil-wrong-clocks", "rows", "solver", "farm", "slow-link", "thin-spine-pencils", "bad-broadcast",
         "slow-host", "healthy-pencils"]
CHATTY_HALO = [PROGRAMS / "halo", "--work=0.1", "--bytes=400000", "--pieces=400"]


@pytest.mark.parametrize("name", QUICK)
def test_a_simulated_fault_is_named_priced_and_predicted(name, tmp_path):
    with skipped_if_unavailable():
        score = score_of(name, 1, tmp_path)
    assert score.verdict == RIGHT, score.found
    assert all(abs(error) <= 0.1 for error in score.errors.values()), score.errors
    assert score.in_range


@on_each_mpi
def test_the_archive_says_where_sparse_collectives_sent_their_data(mpi, tmp_path):
    archive = record(tmp_path, mpi.scenario(4, "sparse_collectives"))
    for rank in range(4):
        peers = archive.properties(rank)["collective_peers"]
        assert peers == f"{(rank + 1) % 4} 400 {(rank - 1) % 4} 40 -1 0"


@on_each_mpi
def test_one_rank_of_a_host_has_its_topology(mpi, tmp_path):
    launch(tmp_path, mpi.scenario(4, "collectives")[:4] + ["HWLOC_SYNTHETIC=pack:2 numa:1 core:2 pu:2"]
           + mpi.scenario(4, "collectives")[4:])
    archive = Archive(tmp_path / "trace")
    assert archive.properties(0).items() >= {"sockets": "0-3;4-7", "numa_nodes": "0-3;4-7", "cpuset": "0-7",
                                             "hyper_threads": "0-1;2-3;4-5;6-7"}.items()
    assert "sockets" not in archive.properties(1)


def first_finding(trace, cause):
    return next(finding for finding in answer("report", trace)["findings"] if finding["cause"] == cause)


def test_tcp_that_ucx_chose_is_seen(tmp_path):
    launch(tmp_path, OPEN_MPI.command(2, *CHATTY_HALO), OMPI_MCA_pml="ucx", OMPI_MCA_pml_ucx_tls="any",
           OMPI_MCA_pml_ucx_devices="any", UCX_TLS="tcp,self", UCX_NET_DEVICES="lo")
    finding = first_finding(tmp_path / "trace", "local_communication")
    assert finding["reason"] == "tcp_within_host"
    assert "UCX_TLS" in finding["advice"]


@needs_lab
@pytest.mark.parametrize("ports, blamed", [
    ([("4: ACTIVE", "InfiniBand", "100 Gb/sec (4X EDR)")], "mlx5_0"),
    ([("1: DOWN", "InfiniBand", "100 Gb/sec (4X EDR)")], None),
    ([("4: ACTIVE", "Ethernet", "25 Gb/sec (1X EDR)")], None),
    ([("4: ACTIVE", "Ethernet", "25 Gb/sec (1X EDR)"), ("4: ACTIVE", "InfiniBand", "20 Gb/sec (4X DDR)")],
     "mlx5_1")])
def test_tcp_is_blamed_only_beside_an_idle_fabric(ports, blamed, tmp_path):
    for number, (state, layer, rate) in enumerate(ports):
        port = tmp_path / f"class/infiniband/mlx5_{number}/ports/1"
        (port / "counters").mkdir(parents=True)
        for name, text in {"state": state, "link_layer": layer, "rate": rate, "counters/port_xmit_data": "7",
                           "counters/port_rcv_data": "9"}.items():
            (port / name).write_text(text + "\n")
    with_port = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /sys/class && exec "$@"',
                 tmp_path / "class"]
    run(*Job("", hosts=2, ranks_per_host=1).launcher(), *with_port, MPIWHY, "record", "-o",
        tmp_path / "trace",
        PROGRAMS / "halo", "--work=0.1", "--pieces=300", "--bytes=2400")
    finding = first_finding(tmp_path / "trace", "network")
    assert (finding["reason"] == "tcp_fallback") == bool(blamed)
    assert (f"{blamed}:1, and carried 0 B" in finding["evidence"]) == bool(blamed)


def built(problem, folder, compiler="mpicc.openmpi"):
    run(compiler, "-O2", INPUTS / "problems" / f"{problem}.c", "-o", folder / problem, "-lm")
    return folder / problem


@needs_inputs
def test_tcp_under_mpich_is_seen(tmp_path):
    launch(tmp_path, MPICH.command(2, built("work", tmp_path, "mpicc.mpich"), 20000, 0.02, 512),
           UCX_TLS="tcp,self", UCX_NET_DEVICES="lo")
    assert first_finding(tmp_path / "trace", "local_communication")["reason"] == "tcp_within_host"


# Whether 8,192 segments are slower than a slow host's memory depends on the machine. 65,536 are, on any.
@needs_inputs
@pytest.mark.parametrize("segment, steps, reasons", [(8, 100, {"slow_collective"}),
                                                     (64, 600, {"slow_collective", None})])
def test_a_bad_broadcast_algorithm_is_named_with_its_settings(segment, steps, reasons, tmp_path):
    launch(tmp_path, OPEN_MPI.command(2, built("coll", tmp_path), steps, 65536),
           OMPI_MCA_coll_tuned_use_dynamic_rules="1", OMPI_MCA_coll_tuned_bcast_algorithm="3",
           OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize=str(segment))
    finding = first_finding(tmp_path / "trace", "local_communication")
    assert finding["reason"] in reasons
    assert "MPI_Bcast" in finding["evidence"] and "coll_tuned_bcast_algorithm" in finding["advice"]
