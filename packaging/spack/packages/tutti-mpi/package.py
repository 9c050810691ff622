# ruff: noqa: F403, F405
# mypy: ignore-errors
from spack.package import *


class TuttiMpi(CMakePackage):
    """MPI 5.0 and OpenSHMEM 1.6, which also runs programs built for Open MPI or MPICH."""

    has_code = False  # it is built from a checkout, with `spack dev-build`
    license("BSD-3-Clause")
    version("0.1.0")
    provides("mpi@:5.0")
    generator("ninja")

    variant("fortran", default=True, description="The Fortran modules")
    variant("ofi", default=True, description="RDMA fabrics through libfabric")
    variant("pmix", default=True, description="Joining jobs through PMIx")

    for tool in "c", "cxx", "cmake@3.25:", "pkgconfig", "python@3.10:", "py-jinja2":
        depends_on(tool, type="build")
    depends_on("fortran", type="build", when="+fortran")
    for library in "fmt", "libsodium", "hwloc@2:", "elfutils":
        depends_on(library)
    depends_on("libfabric", when="+ofi")
    depends_on("pmix", when="+pmix")
    conflicts("%gcc@:11")
    conflicts("%clang@:13")

    def cmake_args(self) -> list[str]:
        features = [self.define_from_variant(f"TUTTI_{name.upper()}", name) for name in ("fortran", "ofi", "pmix")]
        return [self.define("BUILD_TESTING", False), *features]

    def setup_dependent_package(self, module: object, dependent_spec: object) -> None:
        self.spec.mpicc, self.spec.mpicxx = self.prefix.bin.mpicc, self.prefix.bin.mpicxx
        self.spec.mpif77, self.spec.mpifc = self.prefix.bin.mpif77, self.prefix.bin.mpifort

    def setup_dependent_build_environment(self, env: EnvironmentModifications, dependent_spec: object) -> None:
        for ours, wrapper in {"TUTTI_CC": "cc", "TUTTI_CXX": "c++", "TUTTI_FC": "fc"}.items():
            env.set(ours, wrapper)  # Spack's compiler wrappers are first on the path

    @property
    def libs(self) -> LibraryList:
        return find_libraries("libmpi_abi", root=self.prefix.lib)
