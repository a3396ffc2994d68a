from spack.package import depends_on, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class Libcsv(AutotoolsPackage):
    """A small CSV parser and writer in C."""

    homepage = "https://github.com/rgamble/libcsv"
    git = "https://github.com/rgamble/libcsv.git"

    version("3.0.3", commit="b1d5212831842ee5869d99bc208a21837e4037d5")

    # A checkout's dates would make its generated files look stale.
    force_autoreconf = True

    depends_on("c", type="build")
    depends_on("autoconf", type="build")
    depends_on("automake", type="build")
    depends_on("libtool", type="build")
