from spack.package import Prefix, Spec, install, mkdirp, version
from spack_repo.builtin.build_systems.generic import Package


class KainjowMustache(Package):
    """Mustache templates for C++, as one header."""

    homepage = "https://github.com/kainjow/Mustache"
    git = "https://github.com/kainjow/Mustache.git"

    version("4.1", tag="v4.1", commit="c66fdd87f01f0b2d1ba704192f27355b77746a5b")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        mkdirp(prefix.include.kainjow)
        install("mustache.hpp", prefix.include.kainjow)
