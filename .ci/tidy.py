#!/usr/bin/python3
"""usage: tidy.py BUILD SOURCE...

Runs clang-tidy on each source once. Parsing headers is most of its time, so it takes the sources in the
batches of a unity build; and a source that is compiled once per MPI is checked against the first only.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def generate_sources(build: Path) -> None:
    outputs = subprocess.check_output(["ninja", "-C", build, "-t", "targets", "rule", "CUSTOM_COMMAND"],
                                      text=True).splitlines()
    sources = [name for name in outputs if name.endswith((".h", ".hpp", ".inc", ".def", ".c", ".cpp"))]
    if sources:
        subprocess.run(["ninja", "-C", build, "--quiet", *sources], check=True)


def sources_in(unit: Path) -> set[Path]:
    if unit.parent.name != "Unity":
        return {unit.resolve()}
    return {Path(name).resolve() for name in re.findall(r'#include "(.+)"', unit.read_text())}


def first_commands(build: Path, unchecked: set[Path]) -> list[dict[str, str]]:
    chosen = []
    for command in json.loads((build / "compile_commands.json").read_text()):
        sources = sources_in(Path(command["file"]))
        if sources & unchecked:
            chosen.append(command)
            unchecked = unchecked - sources
    return chosen


def is_clean(database: Path, unit: str) -> bool:
    configuration = Path(__file__).resolve().parents[1] / ".clang-tidy"
    # The commands are written for GCC, whose warnings the build itself checks.
    done = subprocess.run(["clang-tidy", "-p", str(database), f"--config-file={configuration}", "--quiet",
                           "--warnings-as-errors=*", "--extra-arg=-w", unit], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    build = Path(sys.argv[1])
    generate_sources(build)
    commands = first_commands(build, {Path(name).resolve() for name in sys.argv[2:]})
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(commands))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(lambda command: is_clean(database, command["file"]), commands))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
