"""The output on the page of questions is what the commands print."""

import re

import pytest
from product import ROOT, mpiwhy
from users_files import CASES

PAGE = (ROOT / "docs" / "questions.md").read_text()
SESSIONS = dict(re.findall(r"```console\n\$ mpiwhy ([^\n]*\.(?:txt|log)[^\n]*)\n(.*?)```", PAGE, re.S))


def test_every_case_is_on_the_page():
    assert {path.name for path in CASES.iterdir()} <= set(" ".join(SESSIONS).split())


@pytest.mark.parametrize("command", SESSIONS)
def test_the_page_shows_real_output(command):
    printed = mpiwhy(*command.split(), cwd=CASES, status=None).stdout
    assert re.fullmatch(".*".join(map(re.escape, SESSIONS[command].split("...\n"))), printed, re.S)
