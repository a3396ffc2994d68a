"""docs/reference.md names every command, option, variable and JSON key that the program shows."""

import re

import pytest

from lab.synthetic import SyntheticJob
from product import ROOT, answer, mpiwhy
from two_host_lab import record

CASES = ROOT / "examples" / "cases"
QUOTED = " ".join(re.findall(r"`([^`]+)`", (ROOT / "docs" / "reference.md").read_text()))
NAMED = set(re.findall(r"[\w-]+", QUOTED))


def keys_in(value):
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    if isinstance(value, dict):
        return {key for key in value if not key.startswith("MPI_")} | keys_in(list(value.values()))
    return set()


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    record(SyntheticJob(slowdown_of_third_host=2), folder / "large")
    record(SyntheticJob(hosts=2), folder / "small")
    return folder


def test_the_commands_options_and_variables_are_those_of_the_help():
    commands = re.findall(r"^  ([a-z]+) ", mpiwhy("--help").stdout.split("Example")[0], re.MULTILINE)
    helps = " ".join(mpiwhy(command, "--help").stdout for command in commands)
    pattern = r"--[a-z][a-z-]*|MPIWHY_[A-Z_]+"
    assert set(commands) <= NAMED
    assert set(re.findall(pattern, QUOTED)) == set(re.findall(pattern, helps)) | {"--version"}


@pytest.mark.parametrize("arguments", [
    ["report", "large", "--link", "1Gbit"], ["scaling", "small", "large"], ["diff", "small", "large"],
    ["predict", "large"], ["summary", "."], ["scaling", CASES / "two-by-four.txt"],
    ["check", CASES / "imb-sendrecv-too-fast.txt", CASES / "osu-mbw-mr-negative.txt", "--link", "100Gbit"],
    ["diff", CASES / "imb-sendrecv-too-fast.txt", CASES / "imb-sendrecv-plausible.txt"]])
def test_every_json_key_is_listed(traces, arguments):
    assert keys_in(answer(*arguments, cwd=traces, status=None)) - NAMED == set()
