"""Predicts the effect of changes to the link and the placement, then really makes them.
Prints a Markdown table. The exit status is 1 if the median error is above 3% or the worst above 10%."""

import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .changes import CHANGES, Change
from .product import Unavailable, answer
from .session import print_table, recorded, run_chosen

MEDIAN_LIMIT = 0.03
WORST_LIMIT = 0.10


@dataclass(frozen=True)
class Outcome:
    before_s: float
    predicted_s: float
    measured_s: float

    def error(self) -> float:
        return self.predicted_s / self.measured_s - 1


def try_once(change: Change, folder: Path, number: int) -> tuple[float, float, float]:
    before = recorded(change.before, folder / f"before-{number}")
    if change.after:
        like = ("--like", str(recorded(change.like, folder / f"like-{number}"))) if change.like else ()
        prediction = answer("predict", before, *change.options, *like)
        predicted_s, changed = prediction["predicted_s"], change.after
    else:
        rankfile = (folder / f"rankfile-{number}").absolute()
        rankfile.unlink(missing_ok=True)
        prediction = answer("predict", before, "--rankfile", rankfile)
        predicted_s = prediction["proposal"]["predicted_s"]
        changed = change.before.but(launcher_options=("--rankfile", str(rankfile)))
    after = recorded(changed, folder / f"after-{number}")
    return prediction["wall_s"], predicted_s, answer("report", after)["wall_s"]


def measure(change: Change, folder: Path, repeats: int) -> Outcome:
    rounds = [try_once(change, folder, number) for number in range(1, repeats + 1)]
    return Outcome(*(median(figures) for figures in zip(*rounds)))


def main() -> int:
    results = run_chosen("examples/validate-predictions", __doc__, list(CHANGES),
                         lambda name, folder, repeats: measure(CHANGES[name], folder, repeats))
    rows, errors = [], []
    for name, outcome in results.items():
        if isinstance(outcome, Unavailable):
            rows.append([name, f"not run: {outcome}"])
        else:
            rows.append([name, CHANGES[name].description, f"{outcome.before_s:.2f}",
                         f"{outcome.predicted_s:.2f}", f"{outcome.measured_s:.2f}",
                         f"{outcome.error():+.1%}"])
            errors.append(abs(outcome.error()))
    print_table(["Case", "Change", "Before (s)", "Predicted (s)", "Measured (s)", "Error"], rows)
    if not errors:
        return 1
    print(f"\nOver {len(errors)} changes the median error is {median(errors):.1%} "
          f"and the worst {max(errors):.1%}.")
    return 0 if median(errors) <= MEDIAN_LIMIT and max(errors) <= WORST_LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
