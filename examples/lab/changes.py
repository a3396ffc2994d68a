"""Changes whose effect is predicted and then measured.

One machine plays both hosts, so a change must leave the supply of CPUs as it was: there are two ranks with a
CPU each, or more ranks that mostly wait for the link. Runs last seconds, since a prediction keeps the time of
start-up, which also changes a little with the link.
"""

from dataclasses import dataclass

from .job import Job


@dataclass(frozen=True)
class Change:
    name: str
    description: str
    before: Job
    after: Job | None  # None: the same job on the map that mpiwhy proposes
    options: tuple[str, ...] = ()  # the change, as `mpiwhy predict` is told it
    like: Job | None = None  # another program's run, which shows what the first trace cannot


JOBS = {
    "halo": Job("halo --work=1.6 --steps=40 --bytes=50000"),
    "all-to-all": Job("all_to_all --work=1.6 --steps=20 --bytes=250000"),
    "pipeline": Job("pipeline --work=1.2 --steps=10 --pieces=10 --bytes=400000"),
    "overlap": Job("overlap --work=2 --steps=80 --bytes=60000"),
    "lammps": Job("lammps cells=8 steps=150"),
}


def linked(job: Job, megabits: int) -> Job:
    return job.but(hosts=2, ranks_per_host=1, rate=f"{megabits}mbit")


def new_rate(program: str, before: int, after: int) -> Change:
    return Change(f"{program}-{'faster' if after > before else 'slower'}", f"{before} to {after} Mbit/s",
                  linked(JOBS[program], before), linked(JOBS[program], after),
                  ("--bandwidth", f"{after}Mbit"))


def one_host(program: str, longer: str) -> Change:
    job = JOBS[program].but(longer)
    return Change(f"{program}-one-host", "two hosts at 200 Mbit/s to one", linked(job, 200), job,
                  ("--ranks-per-host", "2"))


def new_delay(program: str, before: int, after: int) -> Change:
    job = JOBS[program].but("--work=3 --steps=60 --bytes=800", hosts=2, ranks_per_host=1)
    return Change(f"{program}-{'nearer' if after < before else 'farther'}",
                  f"{before} to {after} ms of delay",
                  job.but(delay_ms=before), job.but(delay_ms=after), ("--latency", f"{after}ms"))


def proposed_map(ranks_per_host: int) -> Change:
    job = Job("halo --work=0.1 --steps=40 --bytes=50000", hosts=2, ranks_per_host=ranks_per_host,
              rate="20mbit", launcher_options=("--map-by", "node"))
    return Change(f"halo-map-2x{ranks_per_host}", "round robin to the proposed map", job, None)


CHANGES = {change.name: change for change in (
    *(new_rate(program, 25, 100) for program in JOBS),
    *(new_rate(program, 100, 25) for program in JOBS),
    one_host("halo", "--work=4 --steps=200"), one_host("all-to-all", "--work=4 --steps=80"),
    one_host("lammps", "cells=16 steps=200"),
    Change("halo-two-hosts", "one host to two at 50 Mbit/s", JOBS["halo"], linked(JOBS["halo"], 50),
           ("--ranks-per-host", "1"), like=linked(JOBS["all-to-all"], 50)),
    new_delay("halo", 3, 12), new_delay("all-to-all", 12, 3),
    proposed_map(2), proposed_map(4),
)}
