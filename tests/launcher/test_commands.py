"""The compiler wrappers, tutti-env, tutti-info, and the way to Tutti's libraries."""

import re
import shlex
from pathlib import Path

from harness import BUILD, MPIEXEC, SOURCE, WHOLE_JOB, LauncherTest

PREFIX = BUILD.resolve()
MPICC = BUILD / "bin/mpicc"
TUTTI_ENV = BUILD / "bin/tutti-env"
TUTTI_INFO = BUILD / "bin/tutti-info"
OURS = f"{PREFIX}/lib/tutti/libmpich.so.12\n"


class Wrappers(LauncherTest):
    def test_show_prints_the_command(self) -> None:
        link = [f"-L{PREFIX}/lib", "-lmpi_abi"]
        words = shlex.split(self.output(MPICC, "-show", "a b.c", "-DX=$y"))
        self.assertEqual(words[:5] + words[-1:], ["cc", f"-I{PREFIX}/include", "a b.c", "-DX=$y", *link])
        self.assertEqual(shlex.split(self.output(MPICC, "--showme:compile")), [f"-I{PREFIX}/include"])
        self.assertIn(f"{PREFIX}/lib", self.output(MPICC, "-showme:link"))
        self.assertNotIn("-l", self.output(MPICC, "--showme", "-c", "a.c").replace(str(PREFIX), ""))

    def test_name_and_variables_choose_the_compiler(self) -> None:
        for command, env, compiler in [
            ("mpic++", {}, "c++"),
            ("mpif90", {}, "gfortran"),
            ("oshcc", {"OMPI_CC": "clang"}, "clang"),
            ("mpicxx", {"TUTTI_CXX": "ccache g++", "MPICH_CXX": "icpx"}, "ccache g++"),
        ]:
            self.assertEqual(self.output(BUILD / "bin" / command, "--showme:command", env=env), compiler + "\n")
        self.assert_failed(self.attempt(MPICC, "a.c", env={"TUTTI_CC": "absent"}), 1, "compiler absent.*TUTTI_CC")

    def test_wrapper_never_runs_itself(self) -> None:
        self.assert_failed(self.attempt(MPICC, "a.c", env={"TUTTI_CC": str(MPICC)}), 2, "is this wrapper itself")


class Redirection(LauncherTest):
    """The program is linked against a stand-in for MPICH, and prints the library that it got."""

    def setUp(self) -> None:
        super().setUp()
        self.environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"  # the program is built without sanitizers

    def build(self, linker_flag: str, symbol: str = "MPI_Init", soname: str = "libmpich.so.12") -> Path:
        self.write("vendor.c", f"int {symbol};")
        self.write(
            "program.c",
            f"""#define _GNU_SOURCE
            #include <link.h>
            #include <stdio.h>
            #include <string.h>
            extern int {symbol}(void);
            static int show(struct dl_phdr_info* library, size_t size, void* data) {{
              return strstr(library->dlpi_name, "libmpich") && puts(library->dlpi_name) < 0;
            }}
            int main(int argc, char** argv) {{ return argc > 5 ? {symbol}() : dl_iterate_phdr(show, NULL); }}""",
        )
        self.output("cc", "-shared", "-fPIC", "vendor.c", f"-Wl,-soname,{soname}", "-o", "libmpich.so.12")
        self.output("cc", "program.c", "libmpich.so.12", f"-Wl,{linker_flag},-rpath,{self.folder}", "-o", "program")
        return self.folder / "program"

    def test_every_way_to_a_library_leads_to_ours(self) -> None:
        for flag in ("--enable-new-dtags", "--disable-new-dtags"):
            program = self.build(flag)
            script = self.script("script", f"exec '{program}'")
            self.assertEqual(self.output(program), f"{self.folder}/libmpich.so.12\n")
            for command in (program, script):
                self.assertEqual(self.output(MPIEXEC, "-n", 1, command), OURS)
                self.assertEqual(self.output(TUTTI_ENV, command), OURS)
            self.assertEqual(self.output("sh", "-c", 'eval "$("$0")" && ./program', TUTTI_ENV), OURS)

    def test_library_with_an_rpath_is_redirected_when_it_is_linked_or_opened(self) -> None:
        self.build("--disable-new-dtags")
        rpath = f"-Wl,--disable-new-dtags,-rpath,{self.folder}"
        self.output("cc", "-shared", "-fPIC", "-Dmain=entry", "program.c", "libmpich.so.12", rpath, "-o", "middle.so")
        self.write("linked.c", "int entry(int, char**); int main() { return entry(0, 0); }")
        self.write(
            "opened.c",
            """#include <dlfcn.h>
            int main() { return ((int (*)(int, char**))dlsym(dlopen("./middle.so", RTLD_NOW), "entry"))(0, 0); }""",
        )
        self.output("cc", "linked.c", "./middle.so", "-o", "linked")
        self.output("cc", "opened.c", "-ldl", "-o", "opened")
        for program in ("./linked", "./opened"):
            self.assertEqual(self.output(MPIEXEC, "-n", 1, program), OURS)

    def test_program_never_runs_on_another_library(self) -> None:
        result = self.attempt(MPIEXEC, "-n", 2, self.build("--enable-new-dtags", "unused", "libmpi.so.20"))
        self.assert_failed(result, 126, "needs libmpi.so.20, an ABI that Tutti does not have")
        result = self.attempt(WHOLE_JOB, "ring", env={"LD_PRELOAD": "./libmpich.so.12"})
        self.assertRegex(result.stderr, "two MPI libraries, .*libmpi_abi.* and ./libmpich.so.12")
        self.assertNotEqual(result.returncode, 0)

    def test_auditor_is_left_out_where_it_is_not_needed(self) -> None:
        program = self.build("--enable-new-dtags")
        self.assertEqual(self.job("-n", 1, "sh", "-c", 'echo "[$LD_AUDIT]"', program), ["[]"])

    def test_info_names_the_abi_and_what_is_missing(self) -> None:
        report = self.output(TUTTI_INFO, self.build("--disable-new-dtags"))
        self.assertRegex(report, "needs libmpich.so.12: the ABI of MPICH\nTutti has every MPI symbol")
        result = self.attempt(TUTTI_INFO, self.build("--disable-new-dtags", "MPIX_Invented"))
        self.assertRegex(result.stdout, "will not run on Tutti:\n  missing symbol: MPIX_Invented\n$")
        self.assertEqual(result.returncode, 1)
        self.assertIn("links no MPI library", self.output(TUTTI_INFO, "sh"))


class Manual(LauncherTest):
    def test_info_shows_values_and_mistakes(self) -> None:
        self.assertIn(
            "TUTTI_HOST_TIMEOUT=7  (default: 300)\n", self.output(TUTTI_INFO, env={"TUTTI_HOST_TIMEOUT": "7"})
        )
        self.assert_failed(self.attempt(TUTTI_INFO, env={"TUTTI_HOST_TIMEOUT": "soon"}), 1, "is 'soon'")
        self.assert_failed(self.attempt(TUTTI_INFO, env={"TUTTI_TRANSPORT": "tcp"}), 1, "mean TUTTI_TRANSPORTS")

    def test_output_that_cannot_be_written_is_a_failure(self) -> None:
        result = self.attempt("sh", "-c", '"$0" --version >/dev/full', TUTTI_INFO)
        self.assert_failed(result, 1, "Cannot write the output: No space left")

    def test_page_of_settings_is_current(self) -> None:
        page = (SOURCE / "docs/settings.md").read_text()
        self.assertEqual(page, self.output(TUTTI_INFO, "--markdown"), "run: tutti-info --markdown > docs/settings.md")

    def test_every_option_is_in_the_manual(self) -> None:
        options = re.findall(r"(?:^  |, )(--?[A-Za-z][\w-]*)", self.output(MPIEXEC, "--help"), re.MULTILINE)
        self.assertGreater(len(options), 20)
        for page in ("docs/launching.md", "packaging/man/mpiexec.1"):
            words = re.findall(r"--?[A-Za-z][\w-]*", (SOURCE / page).read_text().replace("\\-", "-"))
            self.assertEqual([option for option in options if option not in words], [], page)
