"""Installs what is committed, from a clone that is deleted before anything installed is run."""

import json
import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from lab.job import Job
from lab.product import PROGRAMS
from product import BUILD, ROOT, run

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")

MODULES = Path("/usr/share/modules/init/bash")
# With the main build's settings, the clone's build comes out of the compiler cache.
SHARED_SETTINGS = r"^(?:MPIWHY_(?:WERROR|UNITY)|CMAKE_C(?:XX)?_COMPILER_LAUNCHER|CMAKE_BUILD_TYPE):\w+=.*$"


def build_and_install(clone, prefix, *options):
    cache = (BUILD / "CMakeCache.txt").read_text()
    settings = [f"-D{setting}" for setting in re.findall(SHARED_SETTINGS, cache, re.MULTILINE)]
    generator = re.search(r"^CMAKE_GENERATOR:\w+=(.*)$", cache, re.MULTILINE)[1]
    run("cmake", "-S", clone, "-B", clone / "build", "-G", generator, *settings, *options)
    run("cmake", "--build", clone / "build", "--parallel", len(os.sched_getaffinity(0)), timeout=1800,
        env=os.environ | {"CCACHE_BASEDIR": str(clone)})
    run("cmake", "--install", clone / "build", "--prefix", prefix)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    clone = folder / "clone"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    build_and_install(clone, folder / "first-place")
    run("cpack", "-B", folder, cwd=clone / "build")
    build_and_install(clone, folder / "laptop", "-DMPIWHY_RECORDER=OFF")
    shutil.rmtree(clone)
    return SimpleNamespace(prefix=(folder / "first-place").rename(folder / "moved"), laptop=folder / "laptop",
                           package=next(folder.glob("mpiwhy_*.deb")))


def trace_halo(folder, *recorder):
    shutil.copy(PROGRAMS / "halo", folder)
    run(*Job("halo").launcher(), *recorder, "./halo", "--steps=7", "--work=0", cwd=folder)


def assert_reports_halo(prefix, folder):
    report = json.loads(run(prefix / "bin/mpiwhy", "report", "trace", "--format", "json", cwd=folder).stdout)
    assert report["complete"]
    assert report["messages"]["count"] == 7 * 2 * 2


def test_a_moved_prefix_records_and_reports(installed, tmp_path):
    trace_halo(tmp_path, installed.prefix / "bin/mpiwhy", "record", "-o", "trace")
    assert_reports_halo(installed.prefix, tmp_path)


def test_a_moved_prefix_serves_a_bare_preload(installed, tmp_path):
    trace_halo(tmp_path, "-x", f"LD_PRELOAD={installed.prefix}/lib/libmpiwhy.so", "-x", "MPIWHY_OUTPUT=trace")
    assert_reports_halo(installed.prefix, tmp_path)


def test_the_debian_package_records_and_reports(installed, tmp_path):
    run("apt-get", "install", "--simulate", installed.package)
    assert "mpi" not in run("dpkg-deb", "--field", installed.package, "Depends").stdout
    # Into a root folder of the test's own, and not configured: that would run this machine's ldconfig.
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    run("dpkg", f"--root={root}", f"--log={tmp_path}/dpkg.log", "--force-not-root,bad-path", "--unpack",
        installed.package)
    trace_halo(tmp_path, root / "usr/bin/mpiwhy", "record", "-o", "trace")
    assert_reports_halo(root / "usr", tmp_path)


def test_the_analyzer_alone_needs_no_mpi_and_reads_a_trace(installed, tmp_path):
    assert os.listdir(installed.laptop / "bin") == ["mpiwhy"]
    assert not (installed.laptop / "lib/libmpiwhy.so").exists()
    assert "libmpi" not in run("ldd", installed.laptop / "bin/mpiwhy").stdout
    trace_halo(tmp_path, installed.prefix / "bin/mpiwhy", "record", "-o", "trace")
    assert_reports_halo(installed.laptop, tmp_path)


@pytest.mark.skipif(not MODULES.exists(), reason="Environment Modules is not installed")
def test_the_module_file_finds_the_prefix_through_a_link(installed, tmp_path):
    module = next((installed.prefix / "share/modulefiles/mpiwhy").iterdir())
    (tmp_path / "mpiwhy").mkdir()
    (tmp_path / "mpiwhy" / module.name).symlink_to(module)
    script = f"source {MODULES}; module use {tmp_path}; module load mpiwhy; type -P mpiwhy; mpiwhy --version"
    assert run("bash", "-c", script).stdout.splitlines() == [f"{installed.prefix}/bin/mpiwhy",
                                                             f"mpiwhy {module.name}"]


def test_the_man_page_is_well_formed_and_has_the_commands_options(installed):
    page = run("man", "--warnings", "-l", installed.prefix / "share/man/man1/mpiwhy.1")
    assert page.stderr == ""
    assert "Usage: mpiwhy record" in page.stdout and "--format" in page.stdout


@pytest.mark.parametrize("typed, offered", [("rep", "report"), ("report --fo", "--format"),
                                            ("report --ou", "--output"), ("report --format j", "json"),
                                            ("record -- ./app --ou", "")])
def test_bash_completes_commands_options_and_formats(installed, typed, offered):
    script = f"""source {installed.prefix}/share/bash-completion/completions/mpiwhy
                 COMP_WORDS=({installed.prefix}/bin/mpiwhy {typed}) COMP_CWORD={len(typed.split())}
                 _mpiwhy; echo "${{COMPREPLY[*]}}" """
    assert run("bash", "-c", script).stdout.strip() == offered
