import os
import re
from pathlib import Path

import pytest

from lab.job import MPIRUN, TWO_HOSTS
from lab.product import PROGRAMS
from product import run
from two_host_lab import needs_lab

pytestmark = needs_lab
ON_BOTH = [MPIRUN, "-H", "node1,node2", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]


def seconds_of(lab_options, program, *options):
    done = run(TWO_HOSTS, *lab_options, *ON_BOTH, PROGRAMS / program, "--work=0", *options, status=None)
    if done.returncode == 77:
        pytest.skip(done.stderr)
    return float(re.search(r"in ([\d.]+) s", done.stdout)[1])


def test_the_second_host_has_its_own_name_and_gets_no_environment():
    done = run(TWO_HOSTS, *ON_BOTH, "sh", "-c", 'echo "$(hostname):$MARK"', env=os.environ | {"MARK": "set"})
    assert sorted(done.stdout.split()) == ["node1:set", "node2:"]


def test_the_lab_passes_on_the_exit_status_and_leaves_nothing_behind():
    folder = run(TWO_HOSTS, "sh", "-c", "echo $TWO_HOSTS_FOLDER; exit 5", status=5).stdout.strip()
    assert folder and not Path(folder).exists()


def test_a_megabyte_takes_at_least_the_time_that_the_rate_allows():
    assert seconds_of(["--rate", "20mbit"], "all_to_all", "--steps=1", "--bytes=1000000") >= 0.39


def test_each_exchange_takes_at_least_the_delay():
    assert seconds_of(["--delay", "10"], "halo", "--steps=10") >= 3 * 10 * 0.009


def test_a_rate_without_a_unit_is_refused():
    assert "usage" in run(TWO_HOSTS, "--rate", "100", "true", status=2).stderr
