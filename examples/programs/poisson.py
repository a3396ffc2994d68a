"""poisson.py CELLS: solves Poisson's equation on the unit square with FEniCSx, a few times."""

import sys
import time

import ufl  # type: ignore[import]
from dolfinx import fem, mesh
from mpi4py import MPI

start = time.monotonic()
cells = int(sys.argv[1])
square = mesh.create_unit_square(MPI.COMM_WORLD, cells, cells)
space = fem.FunctionSpace(square, ("Lagrange", 1))
trial, test = ufl.TrialFunction(space), ufl.TestFunction(space)
source = fem.Constant(square, 1.0) * ufl.sin(9 * ufl.SpatialCoordinate(square)[0])
problem = fem.petsc.LinearProblem((ufl.dot(ufl.grad(trial), ufl.grad(test)) + trial * test) * ufl.dx,
                                  source * test * ufl.dx,
                                  petsc_options={"ksp_type": "cg", "pc_type": "jacobi", "ksp_rtol": 1e-8})
for _ in range(3):
    problem.solve()
if MPI.COMM_WORLD.rank == 0:
    print(f"elapsed {time.monotonic() - start:.3f}")
