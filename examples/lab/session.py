"""What the scoreboard and the validation of predictions share: options, kept traces, and the table."""

import argparse
import fnmatch
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from .cases import Run
from .product import Unavailable

Result = TypeVar("Result")


def run_chosen(program: str, about: str | None, names: Sequence[str],
               run: Callable[[str, Path, int], Result]) -> dict[str, Result | Unavailable]:
    """Calls run(name, folder, repeats) for each case that the command line chooses."""
    parser = argparse.ArgumentParser(program, description=about, epilog="cases: " + ", ".join(names))
    parser.add_argument("patterns", metavar="CASE", nargs="*", default=["*"],
                        help="a name, or a pattern such as 'lammps-*' (default: all)")
    parser.add_argument("--repeats", type=int, choices=range(1, 100, 2), default=3, metavar="N",
                        help="an odd number of rounds (default: 3)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="keep the traces here; those that are there already are used, not run again")
    options = parser.parse_args()
    for pattern in options.patterns:
        if not fnmatch.filter(names, pattern):
            parser.error(f"no case matches '{pattern}'")

    results: dict[str, Result | Unavailable] = {}
    for name in names:
        if not any(fnmatch.fnmatch(name, pattern) for pattern in options.patterns):
            continue
        print(f"Running {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)) / name
            folder.mkdir(parents=True, exist_ok=True)
            try:
                results[name] = run(name, folder, options.repeats)
            except Unavailable as reason:
                results[name] = reason
    return results


def recorded(run: Run, trace: Path) -> Path:
    if not trace.exists():
        run.record(trace)
    return trace


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join([*row, *[""] * (len(header) - len(row))]) + " |")
