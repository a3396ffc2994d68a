"""Usage: loops.py NAME SECONDS [small]. With `small` the data fits the core's cache, which is the control."""

import sys

import numpy as np

LARGE = 1 << 24
size = 1 << 14 if len(sys.argv) > 3 else LARGE
a, b = np.ones(size), np.ones(size)
places = np.random.default_rng(1).integers(size, size=size // 8)


def add_arrays() -> None:
    np.add(a, b, out=b)


def take() -> None:
    np.take(a, places, out=b[:len(places)], mode="clip")


def arc_tangents() -> None:
    np.arctan2(a, b, out=b)


def main() -> None:
    from mpi4py import MPI
    loop = {one.__name__: one for one in (add_arrays, take, arc_tangents)}[sys.argv[1]]
    start, steps = MPI.Wtime(), 0
    while MPI.Wtime() - start < float(sys.argv[2]):
        for _ in range(LARGE // size):
            loop()
        steps += 1
    print("step", (MPI.Wtime() - start) / steps)


main()
