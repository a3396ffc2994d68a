"""The two-host lab of examples/, for tests."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from lab.job import TWO_HOSTS
from lab.product import Unavailable
from product import run

SLURM = Path(__file__).with_name("slurm.py")
needs_lab = pytest.mark.skipif(run(TWO_HOSTS, "true", status=None).returncode == 77,
                               reason="this machine forbids network namespaces")
needs_slurm = pytest.mark.skipif(os.geteuid() != 0 or not Path("/usr/sbin/slurmd").exists(),
                                 reason="needs root, slurmd")


def in_own_mounts(*command):
    """The command in a private mount namespace, or a skip. Root needs no user namespace for that."""
    for unshare in (["unshare", "--mount"], ["unshare", "--map-root-user", "--mount"]):
        if run(*unshare, "mount", "-t", "tmpfs", "none", "/tmp", status=None).returncode == 0:
            # Open MPI would take the folder of the real root.
            session = f"OMPI_MCA_orte_top_session_dir=/tmp/ompi.as-root.{os.getuid()}"
            return [*unshare, "env", session, *command]
    pytest.skip("this machine forbids mount namespaces")


@contextmanager
def skipped_if_unavailable():
    try:
        yield
    except Unavailable as reason:
        pytest.skip(str(reason))


def record(job, trace):
    """Traces one of the lab's jobs, or skips the test if this machine does not allow it."""
    with skipped_if_unavailable():
        job.record(trace)
    return trace
