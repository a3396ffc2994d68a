"""Builds and runs the programs of tests/recorder/harm. Each prints `ok` on every rank that is unharmed."""

from product import BUILD, ROOT, answer, run
from recording import MPICH, calls_in, launch

WITHOUT_PERF = BUILD / "tests/without_perf"


def build(folder, name, *options, mpi=MPICH, output=None):
    compiler = mpi.c_compiler if mpi else "cc"
    run(compiler, "-O2", "-g", "-pthread", ROOT / f"tests/recorder/harm/{name}.c", *options, "-o",
        output or name, cwd=folder)
    return folder / (output or name)


def build_plugin(folder, name, output, *options, mpi=MPICH):
    return build(folder, name, "-shared", "-fPIC", *options, mpi=mpi, output=output)


def unharmed(folder, command, ranks=1, **variables):
    done = launch(folder, command, timeout=60, **variables)
    assert "".join(done.stdout.split()) == ranks * "ok", done.stdout + done.stderr
    return done


def calls_of(trace):
    return calls_in(answer("report", trace))
