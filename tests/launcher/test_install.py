"""An installation that has moved to a path with a space, and the build systems that look for it."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, SOURCE, LauncherTest

HEAT = SOURCE / "examples/heat.c"
MODULES = Path("/usr/share/modules/init/bash")


class Installed(LauncherTest):
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True, capture_output=True)
        cls.prefix = (folder / "first").rename(folder / "my tools")

    def setUp(self) -> None:
        super().setUp()
        self.environment["PATH"] = f"{self.prefix}/bin:{self.environment['PATH']}"

    def assert_runs_here(self, program: str) -> None:
        self.assertIn(f"=> {self.prefix}/lib/", self.output("ldd", program))
        self.assertRegex(self.output("mpiexec", "-n", 2, program), "on 2 ranks")

    def test_wrapper(self) -> None:
        self.output("mpicc", "-O2", self.prefix / "share/doc/tutti/examples/heat.c", "-o", "heat", "-lm")
        self.assert_runs_here("./heat")

    def test_cmake(self) -> None:
        self.write(
            "CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.20)
            project(user C)
            find_package(MPI 5.0 REQUIRED)
            add_executable(heat "{HEAT}")
            target_link_libraries(heat MPI::MPI_C m)""",
        )
        self.output("cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_BUILD_TYPE=Release")
        self.output("cmake", "--build", "build")
        self.assert_runs_here("build/heat")

    def test_pkg_config(self) -> None:
        env = {"PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig"}
        flags = self.output("pkg-config", "--cflags", "--libs", "mpi", env=env).strip()
        self.output("sh", "-c", f'cc -O2 "$0" {flags} -lm -o heat', HEAT)
        self.assert_runs_here("./heat")

    @unittest.skipUnless(MODULES.exists(), "needs Environment Modules")
    def test_module_is_found_through_a_link(self) -> None:
        (self.folder / "tutti").symlink_to(next((self.prefix / "share/modulefiles/tutti").iterdir()))
        script = f'. {MODULES} && module use "$PWD" && module load tutti && echo "$MPI_HOME"'
        self.assertEqual(self.output("bash", "-c", script), f"{self.prefix}\n")

    def test_every_command_has_a_manual_page(self) -> None:
        commands = [command.name for command in (self.prefix / "bin").iterdir()]
        self.assertEqual([name for name in commands if not (self.prefix / f"share/man/man1/{name}.1").exists()], [])
        for page in (SOURCE / "packaging/man").iterdir() if shutil.which("groff") else []:
            self.output("groff", "-man", "-ww", "-z", page)

    def test_completion(self) -> None:
        script = '. "$0" && COMP_WORDS=("$@") && COMP_CWORD=$(($# - 1)) && _tutti && echo "${COMPREPLY[*]}"'
        complete = ["bash", "-c", script, str(self.prefix / "share/bash-completion/completions/mpirun"), "mpirun"]
        self.assertEqual(self.output(*complete, "--timeo"), "--timeout\n")
        self.assertEqual(self.output(*complete, "--bind-to", "n"), "none numa\n")
