"""Where the built product is, and how tests call it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("MPIWHY_BUILD", ROOT / "build")).resolve()
MPIWHY = BUILD / "bin" / "mpiwhy"
LIBRARY = BUILD / "lib" / "libmpiwhy.so"
INPUTS = ROOT.parent / "shared" / "inputs"

needs_inputs = pytest.mark.skipif(not INPUTS.is_dir(), reason="../shared/inputs is not there")


def run(*command, status=0, timeout=120, **options):
    """Runs a command and checks its exit status, unless that is None."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, errors="replace",
                          stdin=subprocess.DEVNULL, timeout=timeout, **options)
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def from_conda_forge(package, file):
    """The folder of one of a package's files. The package is fetched once, without its dependencies."""
    prefix = BUILD / package.partition("=")[0]
    if not prefix.exists():
        if not shutil.which("micromamba"):
            pytest.skip(f"micromamba is needed to get {file}")
        run("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "--no-deps", package,
            timeout=600)
    return next(prefix.rglob(file)).parent


def mpiwhy(*arguments, **options):
    return run(MPIWHY, *arguments, **options)


def answer(*arguments, **options):
    """An analysis command's JSON."""
    return json.loads(mpiwhy(*arguments, "--format", "json", **options).stdout)
