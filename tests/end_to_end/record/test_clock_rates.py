"""Hosts of different makes count ticks at different rates."""

import _otf2
import otf2
import pytest

from product import answer


def test_the_time_in_folded_polls_is_scaled_with_its_hosts_clock(tmp_path):
    """The host counts 2,000 ticks in a second of the trace's 1,000. Its polls take 600 of them."""
    with otf2.writer.open(str(tmp_path), timer_resolution=1000) as trace:
        defined = trace.definitions
        process = defined.location_group("rank 0", system_tree_parent=defined.system_tree_node("host"))
        events = trace.event_writer("main", group=process)
        defined.group("all", group_type=otf2.GroupType.COMM_LOCATIONS, paradigm=otf2.Paradigm.MPI,
                      members=list(defined.locations))
        poll = defined.region("MPI_Test", paradigm=otf2.Paradigm.MPI)
        calls, ticks = (defined.attribute(f"mpiwhy::folded_{name}", type=otf2.Type.UINT64)
                        for name in ("calls", "ticks"))
        events.enter(0, poll, attributes={calls: 10, ticks: 600})
        events.leave(2000, poll)
        for time, offset in [(0, 0), (2000, -1000)]:
            _otf2.DefWriter_WriteClockOffset(events._def_handle, time, offset, 0.0)
    total = answer("report", tmp_path / "traces.otf2")["functions"]["MPI_Test"]
    assert (total["calls"], total["seconds"]) == (10, pytest.approx(0.3))
