"""What all analysis commands share: options, output and errors."""

import json
import os
import pty
import subprocess

import pytest
from product import MPIWHY, answer, mpiwhy
from users_files import CASES, osu, write

LOG = CASES / "imb-sendrecv-plausible.txt"


@pytest.mark.parametrize("rate", [
    "100Gbit", "100Gb/s", "100 Gbps", "100G", "100gbit/s", "100GbE", "12.5GB/s", "1e5Mbit"])
def test_a_rate_is_read_as_people_type_it(rate):
    assert answer("check", LOG, "--link", rate)["files"][0]["benchmarks"][0]["limit_mb_per_s"] == 25000


@pytest.mark.parametrize("words, message", [
    (["check", LOG, "--link", "100"], "--link needs a rate with its unit"),
    (["check", LOG, "--link", "nanGbit"], "--link needs"),
    (["check", LOG, "--hosts", "0"], "--hosts needs"),
    (["check", LOG, "--format", "xml"], "--format needs"),
    (["check", LOG, "--lnk", "1G"], "see mpiwhy check --help"),
    (["diff", LOG, LOG, "--fail-above", "0.05"], "such as 5%"),
    (["diff", LOG], "too few arguments"),
    (["check", "nowhere.txt"], "nowhere.txt: cannot be read: No such file"),
    (["check", LOG, "-o", "/dev/full"], "/dev/full: cannot write: No space"),
    (["check", LOG, "-o", "/nowhere/out"], "/nowhere/out: cannot write"),
])
def test_a_mistake_gets_status_2_and_its_cause(words, message):
    assert message in mpiwhy(*words, status=2).stderr


@pytest.mark.parametrize("command", ["check", "diff", "scaling"])
def test_help_has_examples(command):
    assert f"Examples:\n  mpiwhy {command} " in mpiwhy(command, "--help").stdout


def test_the_output_files_ending_chooses_the_format(tmp_path):
    assert mpiwhy("check", LOG, "-o", tmp_path / "out.json").stdout == ""
    assert json.loads((tmp_path / "out.json").read_text())["schema"] == 1


def test_output_never_replaces_an_input(tmp_path):
    log = write(tmp_path, osu())
    (tmp_path / "link").symlink_to(log)
    assert "would overwrite" in mpiwhy("check", log, "-o", tmp_path / "link", status=2).stderr
    assert log.read_text() == osu()


def test_a_name_cannot_act_on_the_terminal_or_break_the_json(tmp_path):
    log = write(tmp_path, osu(), os.fsdecode(b"a\x1b[2J\xff\xc2\x9b\xc3\xa9"))
    assert "a\\x1b[2J\\xff\\xc2\\x9bé" in mpiwhy("check", log).stdout
    assert "\x1b" not in mpiwhy("scaling", log, status=2).stderr
    assert answer("check", log)["files"][0]["name"].endswith("\ufffd\x9bé")


@pytest.mark.parametrize("settings, coloured", [
    ({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_is_only_for_a_terminal_that_wants_it(settings, coloured):
    ours, theirs = pty.openpty()
    subprocess.run([MPIWHY, "check", LOG], stdout=theirs, env={"TERM": "xterm"} | settings, check=True)
    assert (b"\x1b[1m" in os.read(ours, 4096)) == coloured
    assert "\x1b" not in mpiwhy("check", LOG).stdout
