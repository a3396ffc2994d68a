"""mpiwhy diff on two benchmark logs or two NAMD logs."""

import pytest
from product import INPUTS, answer, mpiwhy, needs_inputs
from users_files import CASES, PASTED, imb, mbw_mr, namd, osu, write


def both(folder, a, b):
    return write(folder, a, "a.log"), write(folder, b, "b.log")


@pytest.mark.parametrize("way", PASTED)
def test_srun_is_faster_in_every_step(tmp_path, way):
    logs = [(CASES / f"namd-10-nodes-{launcher}-1.7.3.log").read_text() for launcher in ("mpirun", "srun")]
    result = answer("diff", *both(tmp_path, *map(PASTED[way], logs)))
    assert result["delta_s"] == pytest.approx(7390.15 - 8247.2)
    assert result["delta_percent"] == pytest.approx(-10.4, abs=0.05)
    assert "every step" in result["verdict"] and result["findings"] == []


def test_two_changes_at_once_are_pointed_out():
    text = mpiwhy("diff", *sorted(CASES.glob("namd-18-*"))).stdout
    assert "4.3% faster" in text and "1.6.5 against 1.7.3" in " ".join(text.split())


def test_slow_startup_is_told_from_slow_steps(tmp_path):
    result = answer("diff", *both(tmp_path, namd(), namd(startup=45, hosts=4)))
    assert [(finding["cause"], finding["seconds"]) for finding in result["findings"]] == [("startup", 40)]
    assert result["namd"]["step_s"] == {"a": 0.1, "b": 0.1} and "every step" not in result["verdict"]
    assert result["differences"] == [{"kind": "placement", "name": "hosts", "a": "2", "b": "4"}]


def test_runs_of_different_lengths_are_compared_per_step(tmp_path):
    result = answer("diff", *both(tmp_path, namd(), namd(steps=4000, step=0.11)))
    assert (result["delta_s"], result["delta_percent"]) == (None, pytest.approx(10))
    assert "1000 and 4000 steps" in result["warnings"][0]


@pytest.mark.parametrize("log", [namd(), imb(), osu()], ids=["namd", "imb", "osu"])
def test_the_same_data_saved_twice_is_noticed(tmp_path, log):
    result = answer("diff", *both(tmp_path, log, PASTED["quoted in mail"](log)))
    assert result["identical"] and result["delta_percent"] == 0


@pytest.mark.parametrize("benchmark", [imb, osu])
def test_twice_the_time_is_100_percent_slower_whatever_is_printed(tmp_path, benchmark):
    logs = both(tmp_path, benchmark(), benchmark(latency=3, megabytes_per_second=5000))
    result = answer("diff", *logs, "--fail-above", "5%", status=1)
    assert result["delta_percent"] == pytest.approx(100, abs=0.5) and not result["identical"]
    assert result["benchmarks"][0]["sizes"][-1]["bytes"] == 4194304
    mpiwhy("diff", *logs, "--fail-above", "110%")
    mpiwhy("diff", *reversed(logs), "--fail-above", "0%")


def test_one_slower_benchmark_fails_the_gate_among_unchanged_ones(tmp_path):
    same = "".join(imb("Sendrecv", 2, processes=count) for count in range(2, 12))
    logs = both(tmp_path, same + imb(), imb(latency=1.8, megabytes_per_second=8300) + same)
    assert answer("diff", *logs, "--fail-above", "5%", status=1)["delta_percent"] < 2


def test_overflowed_rates_are_compared_as_corrected(tmp_path):
    result = answer("diff", *both(tmp_path, mbw_mr(2640, "3.3"), mbw_mr(2640, "5.8")))
    assert result["delta_percent"] == pytest.approx(0, abs=0.01)
    assert result["differences"][0]["name"] == "benchmark version"


@pytest.mark.parametrize("other", [namd(), imb(), osu("Bi-Directional Bandwidth")],
                         ids=["namd", "imb", "bibw"])
def test_different_benchmarks_are_refused(tmp_path, other):
    assert "in common" in mpiwhy("diff", *both(tmp_path, osu(), other), status=2).stderr


@needs_inputs
def test_roce_has_half_the_bandwidth_of_infiniband():
    result = answer("diff", *(INPUTS / "public" / "osu" / f"v5.6_bw_{net}.out" for net in ("ib", "roce")))
    assert result["benchmarks"][0]["sizes"][-1]["delta_percent"] == pytest.approx(112.9, abs=0.1)
