"""Skips what needs perf events. Importing this runs `mpiwhy doctor`, so it has a file of its own."""

import pytest

from product import mpiwhy

needs_perf = pytest.mark.skipif("with perf_event_open" not in mpiwhy("doctor").stdout,
                                reason="perf_event_open is forbidden")
