"""Where the built product is, and how the lab calls it."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("MPIWHY_BUILD", EXAMPLES.parent / "build")).resolve()
MPIWHY = BUILD / "bin" / "mpiwhy"
PROGRAMS = BUILD / "examples"

Json = dict[str, Any]


class Unavailable(Exception):
    """This machine does not allow the experiment."""


def answer(*arguments: str | Path) -> Json:
    """An analysis command's JSON."""
    done = subprocess.run([MPIWHY, *arguments, "--format", "json"], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    document: Json = json.loads(done.stdout)
    return document
