"""Building for each ABI, and with other conventions of Fortran."""

import shutil
import unittest

from harness import BUILD, MPIEXEC, SOURCE, LauncherTest

MPICC, MPIFORT = BUILD / "bin/mpicc", BUILD / "bin/mpifort"
FORTRAN = SOURCE / "tests/fortran"
LIBRARIES = {"standard": "libmpi_abi.so.1", "mpich": "libmpich.so.12", "openmpi": "libmpi.so.40"}
HAS_FORTRAN = (BUILD / "include/mpi.mod").exists()
PROFILER = """#include <mpi.h>
#include <stdio.h>
int MPI_Barrier(MPI_Comm comm) { puts("seen"); return PMPI_Barrier(comm); }
int MPI_Allreduce(const void* in, void* out, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  puts(in == MPI_IN_PLACE ? "in place" : "apart");
  return PMPI_Allreduce(in, out, n, type, op, comm);
}
int MPI_Waitany(int n, MPI_Request* all, int* index, MPI_Status* status) { return PMPI_Waitany(n, all, index, status); }
"""
PROFILED = """use mpi
integer :: e, n = 1, which, requests(2)
call MPI_Init(e)
call MPI_Barrier(MPI_COMM_WORLD, e)
call MPI_Allreduce(MPI_IN_PLACE, n, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
requests(1) = MPI_REQUEST_NULL
call MPI_Ibarrier(MPI_COMM_WORLD, requests(2), e)
call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE, e)
if (n /= 2 .or. which /= 2) stop 1
call MPI_Finalize(e)
end
"""
SUM = """use mpi_f08
integer :: n(2) = 1, bytes
call MPI_Init()
call MPI_Allreduce(MPI_IN_PLACE, n, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
call MPI_Sizeof(1d0, bytes)
if (any(n /= 2) .or. bytes /= 8 .or. MPI_COMM_SELF == MPI_COMM_WORLD) stop 1
call MPI_Finalize()
end
"""


class Building(LauncherTest):
    def assert_runs_on(self, abi):
        self.assertRegex(self.output("ldd", "a.out"), f"{LIBRARIES[abi]} => {BUILD}/lib/")
        self.output(MPIEXEC, "-n", 2, "./a.out")

    def test_c_through_the_wrapper_and_pkg_config(self):
        heat = SOURCE / "examples/heat.c"
        for abi in "mpich", "openmpi":
            self.output(MPICC, "-O2", heat, "-lm", "-lmpich", env={"TUTTI_ABI": abi.upper()})
            self.assert_runs_on(abi)
            flags = self.output("pkg-config", "--cflags", "--libs", BUILD / f"lib/pkgconfig/tutti-{abi}.pc")
            self.output("cc", "-O2", heat, *flags.split(), "-lm")
            self.assert_runs_on(abi)

    def test_cmake(self):
        project = "project(user C)\nfind_package(MPI REQUIRED)\nadd_executable(a.out {}/examples/heat.c)\n"
        links = "target_link_libraries(a.out MPI::MPI_C m)\n"
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\n" + project.format(SOURCE) + links)
        self.output("cmake", ".", f"-DMPI_C_COMPILER={MPICC}", "-GNinja", env={"TUTTI_ABI": "mpich"})
        self.output("ninja")
        self.assert_runs_on("mpich")

    def test_a_library_of_another_abi_gets_a_hint(self):
        self.write("part.c", "#include <mpi.h>\nint start(void) { return MPI_Init(0, 0); }")
        self.write("main.c", "int start(void);\nint main(void) { return start(); }")
        self.output(MPICC, "--abi=openmpi", "-shared", "-fPIC", "part.c", "-o", "libpart.so")
        self.assertIn("--abi=openmpi", self.attempt(MPICC, "main.c", "-L.", "-lpart").stderr)
        self.output(MPICC, "--abi=openmpi", "main.c", "-L.", "-lpart")
        self.assert_failed(self.attempt(MPICC, "--abi=lam", "main.c"), 2, "standard, mpich or openmpi")

    @unittest.skipUnless(HAS_FORTRAN, "needs Fortran")
    def test_fortran_for_each_abi_and_spelling(self):
        for abi, options in [("mpich", []), ("openmpi", ["-fsecond-underscore"]), ("standard", ["-fno-underscoring"])]:
            for source in [FORTRAN / "integer_handles.F90"], ["-DMPIF_H", FORTRAN / "integer_handles.F90"], ["sum.f90"]:
                with self.subTest(abi=abi, source=source):
                    self.write("sum.f90", SUM)
                    self.output(MPIFORT, f"--abi={abi}", *options, *source)
                    self.assert_runs_on(abi)

    @unittest.skipUnless(HAS_FORTRAN, "needs Fortran")
    def test_modules_for_another_compiler(self):
        self.environment["TUTTI_FC"] = str(self.script("other-fortran", 'exec gfortran "$@"'))
        folder = self.output(MPIFORT, "--make-modules").split()[4].rstrip(",")
        self.addCleanup(shutil.rmtree, folder)
        self.assertIn(folder, self.output(MPIFORT, "-show"))
        self.output(MPIFORT, self.write("sum.f90", SUM))
        self.assert_runs_on("standard")

    @unittest.skipUnless(HAS_FORTRAN, "needs Fortran")
    def test_c_profiler_sees_fortran_of_mpich(self):
        self.output(MPICC, "--abi=mpich", "-shared", "-fPIC", self.write("p.c", PROFILER), "-o", "p.so")
        self.output(MPIFORT, "--abi=mpich", self.write("f.f90", PROFILED))
        self.assertEqual(self.job("-n", 2, "-genv", "LD_PRELOAD", "./p.so", "./a.out"), ["in place"] * 2 + ["seen"] * 2)
        self.assertEqual(self.job("-n", 2, "./a.out"), [])

    @unittest.skipUnless(shutil.which("valgrind"), "needs valgrind")
    def test_a_trivial_program_leaks_nothing(self):
        self.output(MPICC, self.write("s.c", "#include <mpi.h>\nint main() { MPI_Init(0, 0); return MPI_Finalize(); }"))
        self.job("-n", 2, "valgrind", "-q", "--leak-check=full", "--error-exitcode=9", "./a.out")
