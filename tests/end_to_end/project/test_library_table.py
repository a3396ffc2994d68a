"""The functions that analyzer/libraries/table.def calls EXPORTED are in the installed libraries."""

import fnmatch
import functools
import os
import re
import shutil
import site
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

TABLE = Path(__file__).parents[3] / "analyzer/libraries/table.def"
ROW = re.compile(r'([A-Z]+)\((?:\w+, )?"([^"]*)"(?:, \w+)?\)')
# Beside a library, the folders of what it loads while it runs.
COMPONENT_FOLDERS = ["openmpi", "openmpi/lib/openmpi*", "ucx", "libfabric"]


class Library:
    def __init__(self, name):
        self.name = name
        self.patterns = defaultdict(list)

    def has(self, row, text):
        return any(fnmatch.fnmatchcase(text, pattern) for pattern in self.patterns[row])


def read_table():
    text = re.sub(r"^//.*", "", TABLE.read_text(), flags=re.MULTILINE)
    assert ROW.sub("", text).split() == []
    libraries = []
    for row, words in ROW.findall(text):
        if row == "LIBRARY":
            libraries.append(Library(words))
        else:
            libraries[-1].patterns[row] += words.split()
    return libraries


LIBRARIES = read_table()


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def is_elf(path):
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def shared_libraries():
    ldconfig = shutil.which("ldconfig", path=f"{os.environ['PATH']}:/sbin:/usr/sbin")
    cached = {Path(path) for path in re.findall(r" => (.*)", output_of(ldconfig, "-p"))}
    components = {path for folder in {path.parent for path in cached} for below in COMPONENT_FOLDERS
                  for path in folder.glob(f"{below}/*.so")}
    return {path.resolve() for path in cached | components | {Path(sys.executable)}}


@functools.cache
def installed_files():
    """As in the analyzer, a file belongs to the first library that has its name, else to its package."""
    files = defaultdict(set)
    for path in shared_libraries():
        owner = next((library for library in LIBRARIES if library.has("FILES", path.name)), None)
        if owner and is_elf(path):
            files[owner].add(path)
    folders = [Path(folder) for folder in {*site.getsitepackages(), *sys.path} if folder.endswith("packages")]
    for library in LIBRARIES:
        for package in library.patterns["PACKAGES"]:
            for folder in folders:
                files[library].update(filter(is_elf, folder.glob(f"{package}/**/*.so")))
    return files


def plain_name(symbol):
    """Without version, parameters, template arguments and return type."""
    name, operator, rest = symbol.split("@")[0].replace("(anonymous namespace)::", "").partition("operator")
    count = 1
    while count:
        name, count = re.subn(r"<[^<>]*>", "", name)
    if "(" in name or not operator:
        return name.split("(")[0].split(" ")[-1]
    return name.split(" ")[-1] + operator + rest[:1] + rest[1:].split("(")[0]


def exported_functions(files):
    listing = output_of("nm", "--dynamic", "--defined-only", "--demangle", *files)
    return {plain_name(symbol) for symbol in set(re.findall(r"^\w+ [TWi] (.*)", listing, re.MULTILINE))}


@pytest.mark.parametrize("library", [library for library in LIBRARIES if library.patterns["EXPORTED"]],
                         ids=lambda library: library.name)
def test_every_exported_pattern_matches_a_function(library):
    files = installed_files()[library]
    if not files:
        pytest.skip(f"{library.name} is not installed")
    functions = exported_functions(files)
    assert [pattern for pattern in library.patterns["EXPORTED"]
            if not any(map(re.compile(fnmatch.translate(pattern)).match, functions))] == []


def test_the_libraries_of_every_test_machine_are_found():
    found = {library.name for library, files in installed_files().items() if files}
    assert {"glibc", "libstdc++", "libgfortran", "Open MPI", "CPython"} <= found
    assert {"MPICH", "UCX"} & found
