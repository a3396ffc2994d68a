"""An OTF2 archive as otf2-print sees it, which owes nothing to mpiwhy's own reader."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import otf2

from product import BUILD, run


@dataclass
class Record:
    kind: str
    id: int  # of the definition, or of the event's location
    text: str
    time: int = 0
    function: str = ""

    def __getitem__(self, field):
        """A field's quoted text, number or word."""
        found = re.search(rf'(?:^|, ){field}: (?:"([^"]*)"|(\d+)|([^,]*))', self.text)
        return int(found[2]) if found[2] else found[3] or found[1]

    def reference(self, field):
        return int(re.search(rf"(?:^|, ){field}: [^<]*<(\d+)>", self.text)[1])


def assert_valid(trace):
    # otf2-print can print errors and still exit with 0.
    assert run("otf2-print", "-Werror", "--silent", trace / "traces.otf2").stderr == ""
    run(BUILD / "tests" / "compare_readers", trace)


def drawn_by_vite(trace, folder):
    done = run("vite", "-f", trace / "traces.otf2", "-e", folder / "trace.svg",
               env=os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(folder)})
    assert "0 errors" in done.stdout + done.stderr
    return (folder / "trace.svg").read_text()


def assert_other_tools_read(trace, folder):
    assert_valid(trace)
    with otf2.reader.open(str(trace / "traces.otf2")) as reader:
        declared = sum(location.number_of_events for location in reader.definitions.locations)
        assert sum(1 for _ in reader.events) == declared
    assert "MPI Rank 0" in drawn_by_vite(trace, folder)


class Archive:
    def __init__(self, trace):
        self.anchor = trace / "traces.otf2"
        assert_valid(trace)

    def lines(self, *options):
        done = run("otf2-print", "-Werror", *options, self.anchor)
        assert done.stderr == ""
        return done.stdout.splitlines()

    @cached_property
    def definitions(self):
        found = (re.match(r"([A-Z_]{4,}) +(\d+ +)?(.*)", line) for line in self.lines("-G"))
        return [Record(match[1], int(match[2] or 0), match[3]) for match in found if match]

    @cached_property
    def events(self):
        events, inside = [], {}
        for line in self.lines():
            if match := re.match(r"([A-Z_]+) +(\d+) +(\d+) *(.*)", line):
                event = Record(match[1], int(match[2]), match[4], int(match[3]))
                if event.kind == "ENTER":
                    inside[event.id] = event["Region"]
                event.function = inside.get(event.id, "")
                events.append(event)
            elif "ADDITIONAL ATTRIBUTES" in line:
                events[-1].text += ", " + line.strip()
        return events

    def defined(self, kind):
        return [definition for definition in self.definitions if definition.kind == kind]

    def of(self, *kinds, location=None):
        return [event for event in self.events if event.kind in kinds and location in (None, event.id)]

    def properties(self, rank):
        return {entry["Name"].removeprefix("mpiwhy::"): entry["Value"]
                for entry in self.defined("LOCATION_GROUP_PROPERTY")
                if entry.reference("Location Group") == rank}

    def seconds(self, ticks):
        return ticks / self.defined("CLOCK_PROPERTIES")[0]["Ticks per Seconds"]

    def messages(self):
        """Pairs of a send and its receive, matched in MPI's order. Fails if any is left over."""
        sends, receives, posted = defaultdict(list), defaultdict(list), {}
        for order, event in enumerate(self.events):
            rank = event.id & 0xFFFFFFFF
            if event.kind == "MPI_IRECV_REQUEST":
                posted[rank, event["Request"]] = order
            elif event.kind in ("MPI_SEND", "MPI_ISEND"):
                sends[rank, event.reference("Receiver"), event.reference("Communicator"),
                      event["Tag"]].append(event)
            elif event.kind in ("MPI_RECV", "MPI_IRECV"):
                place = posted[rank, event["Request"]] if event.kind == "MPI_IRECV" else order
                channel = event.reference("Sender"), rank, event.reference("Communicator"), event["Tag"]
                receives[channel].append((place, event))
        assert sends.keys() == receives.keys()
        return [(send, receive) for channel in sends
                for send, (_, receive) in zip(sends[channel], sorted(receives[channel]), strict=True)]
