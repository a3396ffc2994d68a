"""OTF2 3.2's records of matched probes are read, whichever version of the library is installed."""

from product import ROOT, answer

TRACE = ROOT / "tests/formats/otf2/matched_probes"


def test_each_message_reaches_the_call_that_received_it():
    report = answer("report", TRACE)
    received = {name: function["bytes_received"] for name, function in report["functions"].items()}
    assert {name: size for name, size in received.items() if size} == {
        "MPI_Recv": 200, "MPI_Mrecv": 100 + 800, "MPI_Wait": 400}
    assert (report["messages"]["count"], report["messages"]["unmatched"]) == (4, 0)
    assert [name for name, count in report["quality"].items() if count] == ["events"]
