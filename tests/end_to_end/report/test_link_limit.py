"""`mpiwhy report --link` asks of a trace what `mpiwhy check` asks of a benchmark log."""

from lab.job import Job
from product import answer
from two_host_lab import needs_lab, record

STREAM = Job("halo --work=0 --steps=5 --bytes=500000")


def link_warnings(trace, link):
    unasked = answer("report", trace)["warnings"]
    return [warning for warning in answer("report", trace, "--link", link, status=None)["warnings"]
            if warning not in unasked]


def test_ranks_on_one_host_are_said_never_to_have_used_the_link(tmp_path):
    assert "one host" in " ".join(link_warnings(record(STREAM, tmp_path / "trace"), "100Gbit"))


@needs_lab
def test_only_traffic_above_the_links_rate_is_pointed_out(tmp_path):
    trace = record(STREAM.but(hosts=2, ranks_per_host=1, rate="100mbit"), tmp_path / "trace")
    assert link_warnings(trace, "100Mbit") == []
    assert link_warnings(trace, "10Mbit") != []
