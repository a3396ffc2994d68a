from pathlib import Path
from typing import List

from spack.package import default_args, depends_on, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Mpiwhy(CMakePackage):
    """Records an unmodified MPI program into an OTF2 trace, and says why it is slow."""

    # The checkout that this recipe is in.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("main", branch="main")

    variant("recorder", default=True, description="Build the recorder and mpiwhy-mpi, which need an MPI")
    variant("metis", default=True, description="Let predict propose rank maps")

    requires("platform=linux")

    with default_args(type="build"):
        depends_on("c")
        depends_on("cxx")
        depends_on("cmake@3.22:")
        depends_on("kainjow-mustache@4.1")
        depends_on("nlohmann-json@3.11:")

    depends_on("boost@1.74: +program_options")
    depends_on("elfutils")
    depends_on("fmt@9:")
    depends_on("intel-tbb@2021:")
    depends_on("libcsv")
    depends_on("libunistring")
    depends_on("otf2@3:")
    depends_on("metis@5: ~int64", when="+metis")
    depends_on("hwloc@2.1:", when="+recorder")
    depends_on("mpi", when="+recorder")

    def cmake_args(self) -> List[str]:
        arguments = [self.define_from_variant("MPIWHY_RECORDER", "recorder")]
        if self.spec.satisfies("+recorder"):
            arguments.append(self.define("MPIWHY_MPI_WRAPPERS", self.spec["mpi"].mpicc))
        return arguments
