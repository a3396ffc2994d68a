"""Plants causes of slowness, and scores mpiwhy's findings against control runs that lack them. Each run is
scored by itself, as a user meets it. Prints a Markdown table. The exit status is 1 if any run is missed."""

import statistics
import sys
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from .cases import CASES, Case, Run
from .job import Job
from .product import Json, Unavailable, answer
from .session import print_table, recorded, run_chosen

SINGLE_TOLERANCE = 0.10
MIX_TOLERANCE = 0.20


@dataclass(frozen=True)
class Observation:
    seconds: float  # the wall time, or for a scaling case the loss
    findings: list[Json]
    trace: Path


@dataclass(frozen=True)
class Score:
    """Of one run."""

    miss: str = ""  # what was found in place of the planted causes; for a healthy run, any finding
    error: float | None = None  # of the seconds, if the causes are right; the worst of a mix


def observe(case: Case, run: Run, trace: Path) -> Observation:
    recorded(run, trace)
    if not case.beside:
        report = answer("report", trace)
        in_launcher = report["launch_s"] if "startup/launcher" in case.planted else 0
        return Observation(report["wall_s"] + in_launcher, report["findings"], trace)
    assert isinstance(run, Job)
    others = [recorded(run.but(hosts=hosts, ranks_per_host=ranks), Path(f"{trace}-{hosts}x{ranks}"))
              for hosts, ranks in case.beside]
    scaled = answer("scaling", trace, *others)["runs"][0]
    return Observation(scaled["loss_s"], scaled["findings"], trace)


def label(finding: Json) -> str:
    return "/".join(filter(None, (finding["cause"], finding["reason"])))


def function_in(findings: list[Json]) -> str:
    return str(findings[0]["code"][0]["name"]) if findings and findings[0]["code"] else ""


def seconds_of(finding: Json, findings: list[Json]) -> float:
    """What only some ranks do raises the mean as well as the imbalance; a control without it saves both."""
    uneven = finding["cause"] in ("imbalance", "compute") and finding["reason"]
    return float(sum(other["seconds"] for other in findings
                     if other is finding or (uneven and other["reason"] == finding["reason"])))


def score_of(case: Case, findings: list[Json], truths: list[float], wall_s: float) -> Score:
    if not case.planted:
        return Score(", ".join(f"{label(one)} {one['seconds'] / wall_s:.0%}" for one in findings))
    found = [label(finding) for finding in findings[:len(case.planted)]]
    if found != list(case.planted):
        return Score(" and ".join(found) or "nothing")
    if case.names and not fnmatch(function_in(findings), case.names):
        return Score(f"in {function_in(findings)}")
    errors = [seconds_of(finding, findings) / truth - 1 for finding, truth in zip(findings, truths)]
    return Score(error=max(errors, key=abs))


def measure(case: Case, folder: Path, repeats: int) -> list[Score]:
    """Planted and control runs alternate, so that a drift in the machine's speed touches both alike."""
    roles = ("planted", "control", "second-control")
    rounds = [[observe(case, run, folder / f"{role}-{number}") for role, run in zip(roles, case.runs)]
              for number in range(1, repeats + 1)]
    controls = [statistics.median(one.seconds for one in role) for role in list(zip(*rounds))[1:]]
    scores = []
    for planted, *others in rounds:
        findings = planted.findings
        if case.in_diff:
            findings = answer("diff", others[0].trace, planted.trace)["findings"]
        truths = [more - less for more, less in zip([planted.seconds, *controls], controls)]
        scores.append(score_of(case, findings, truths, planted.seconds))
    return scores


def has_right_size(case: Case, score: Score) -> bool:
    tolerance = SINGLE_TOLERANCE if len(case.planted) == 1 else MIX_TOLERANCE
    return score.error is not None and abs(score.error) <= tolerance


def row_of(case: Case, scores: list[Score]) -> list[str]:
    errors = [score.error for score in scores if score.error is not None]
    misses = Counter(score.miss for score in scores if score.miss)
    return [case.name, case.description, " and ".join(case.planted) or "nothing",
            f"{len(scores) - misses.total()} of {len(scores)}",
            f"{sum(has_right_size(case, one) for one in scores)} of {len(scores)}" if case.planted else "",
            f"{min(errors):+.0%} to {max(errors):+.0%}" if errors else "",
            "; ".join(f"{miss} ({count})" for miss, count in misses.items())]


def summary_of(runs: list[tuple[Case, Score]]) -> str:
    """A case that runs under both ways of sampling is one job."""
    def jobs(some: list[tuple[Case, Score]]) -> int:
        return len({case.name.split(".")[0] for case, _ in some})

    faulty = [(case, score) for case, score in runs if case.planted]
    healthy = [(case, score) for case, score in runs if not case.planted]
    return (f"Different faults: {jobs(faulty)}. Of their {len(faulty)} runs, "
            f"{sum(not score.miss for _, score in faulty)} get the right cause and reason first, and "
            f"{sum(has_right_size(*run) for run in faulty)} also the right seconds.\n"
            f"Different healthy jobs: {jobs(healthy)}. Of their {len(healthy)} runs, "
            f"{sum(bool(score.miss) for _, score in healthy)} get a finding.")


def main() -> int:
    results = run_chosen("examples/scoreboard", __doc__, list(CASES),
                         lambda name, folder, repeats: measure(CASES[name], folder, repeats))
    rows, runs = [], []
    for name, scores in results.items():
        if isinstance(scores, Unavailable):
            rows.append([name, f"not run: {scores}"])
        else:
            rows.append(row_of(CASES[name], scores))
            runs += [(CASES[name], score) for score in scores]
    print_table(["Case", "Run", "Planted", "Right cause", "Right seconds", "Error", "Found instead"], rows)
    print(f"\n{summary_of(runs)}")
    return int(any(score.miss or (case.planted and not has_right_size(case, score)) for case, score in runs))


if __name__ == "__main__":
    sys.exit(main())
