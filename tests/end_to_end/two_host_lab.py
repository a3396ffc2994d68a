"""The two-host lab of examples/, for tests."""

import pytest

from lab.job import TWO_HOSTS
from lab.product import Unavailable
from product import run

needs_lab = pytest.mark.skipif(run(TWO_HOSTS, "true", status=None).returncode == 77,
                               reason="this machine forbids network namespaces")


def record(job, trace):
    """Traces one of the lab's jobs, or skips the test if this machine does not allow it."""
    try:
        job.record(trace)
    except Unavailable as reason:
        pytest.skip(str(reason))
    return trace
