"""Whole OpenSHMEM jobs: how they are built, and how they start, fail and end."""

import os
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path

PREFIX = Path(os.environ["PREFIX"])
SANITIZE = [f"-fsanitize={os.environ['SANITIZE']}"] if os.environ["SANITIZE"] else []


def job(*arguments, program=os.environ["PROGRAM"], pes=2, limit=None, **variables):
    return subprocess.run(
        [PREFIX / "bin/oshrun", "-n", str(pes), program, *arguments],
        env=os.environ | variables,
        preexec_fn=limit and (lambda: resource.setrlimit(limit, (1 << 30, 1 << 30))),
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


class Jobs(unittest.TestCase):
    def healthy(self, *arguments, **options):
        result = job(*arguments, **options)
        if result.returncode == 77:
            self.skipTest("the address space cannot be crowded here")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def test_the_heap_has_one_address(self):
        first, second = (line.split() for line in self.healthy("address").splitlines())
        self.assertEqual({first[1], second[1]}, {"40", "41"})
        if "thread" not in os.environ["SANITIZE"]:
            self.assertEqual(first[0], second[0])

    @unittest.skipIf(SANITIZE, "the sanitizers own those addresses")
    def test_offsets_serve_where_no_address_is_free(self):
        self.assertEqual(sorted(self.healthy("crowded").split()[1::2]), ["40", "41"])

    def test_a_job_may_leave_out_finalize(self):
        self.assertEqual(self.healthy("no_finalize"), "")

    def test_a_failing_pe_does_not_wait_for_the_others(self):
        self.assertEqual(job("fail").returncode, 5)

    def test_a_barrier_that_one_pe_skips_is_reported(self):
        result = job("extra_barrier")
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "(?is)deadlock.*shmem_barrier_all")

    def test_a_report_does_not_compare_the_calls_of_sibling_teams(self):
        report = job("crossed_teams", pes=4).stderr
        self.assertRegex(report, "(?s)deadlock.*shmem_team_sync")
        self.assertNotIn("disagree", report)

    def test_global_exit_ends_waiting_pes(self):
        for status in 0, 9:
            result = job("global_exit", str(status))
            self.assertEqual((result.returncode, result.stdout, result.stderr), (status, "last words\n", ""))

    def test_misuse_names_the_routine_and_the_cause(self):
        for how, pattern in {
            "before_init": "shmem_long_p .*\n.*between shmem_init",
            "after_finalize": "shmem_barrier_all .*\n.*between shmem_init",
            "stack": "rank 1 .*shmem_long_p .*\n.*8 bytes at .* symmetric, so PE 0",
            "overrun": "shmem_long_put .*\n.*8388608 bytes",
            "bad_pe": "shmem_long_atomic_inc .*\n.*no PE 2",
            "double_free": "shmem_free .*\n.*freed already",
        }.items():
            result = job(how)
            self.assertEqual(result.returncode, 1, how)
            self.assertRegex(result.stderr, pattern)

    def test_the_heap_holds_the_size_asked_for(self):
        for text, size in {
            "3.1M": 3250586,
            " 4000k\r": 4096000,
            ".5g": 1 << 29,
            "20mb": 20 << 20,
            "5000": 5000,
        }.items():
            self.healthy("room", str(size), SHMEM_SYMMETRIC_SIZE=text)
        full = job("room", str(9 << 20), SMA_SYMMETRIC_SIZE="4M", SHMEM_DEBUG="")
        self.assertEqual(full.returncode, 3)
        self.assertIn("no room for 9437184", full.stderr)
        for text in "-1", "M", "4X", "nan", "1e30":
            self.assertIn(f"SHMEM_SYMMETRIC_SIZE is '{text}'", job(SHMEM_SYMMETRIC_SIZE=text).stderr)

    def test_the_default_heap_fits_under_limits(self):
        self.healthy("room", "1000000", limit=resource.RLIMIT_FSIZE)
        if not SANITIZE:
            self.healthy("room", "1000000", limit=resource.RLIMIT_AS)

    def test_version_and_info_are_printed_once(self):
        self.assertRegex(self.healthy(SHMEM_VERSION="0"), r"\ATutti \S+, OpenSHMEM 1.6\n\Z")
        self.assertEqual(self.healthy(SHMEM_INFO="1").count("SHMEM_SYMMETRIC_SIZE"), 1)

    def test_a_profiler_sees_only_the_programs_calls(self):
        self.assertEqual(self.healthy("profile"), "1\n")

    def build_and_run(self, compiler, source, *options):
        with tempfile.TemporaryDirectory() as folder:
            command = [*compiler, *SANITIZE, "-Wall", "-Werror", "-", *options, "-o", f"{folder}/program"]
            subprocess.run(command, input=source, text=True, check=True)
            self.healthy(program=f"{folder}/program")

    def test_the_wrappers_build_old_c_and_cxx(self):
        source = "#include <mpp/shmem.h>\nint main(void) { start_pes(0); return %s; }\n"
        self.build_and_run([PREFIX / "bin/oshcc", "-xc", "-std=c99", "-pedantic"], source % "_num_pes() != 2")
        self.build_and_run([PREFIX / "bin/oshc++", "-xc++"], source % "shmem_sync(SHMEM_TEAM_WORLD)")

    def test_open_mpis_handles_are_variables(self):
        source = """
            extern void *oshmem_team_world, *oshmem_ctx_default;
            void shmem_init(void), shmem_finalize(void), shmem_ctx_int_p(void*, int*, int, int);
            int shmem_team_n_pes(void*);
            static int word;
            int main(void) {
              shmem_init();
              for (int pe = 0; pe < shmem_team_n_pes(oshmem_team_world); pe++)
                shmem_ctx_int_p(oshmem_ctx_default, &word, 7, pe);
              shmem_finalize();
              return word != 7;
            }"""
        self.build_and_run(
            [*os.environ["TUTTI_CC"].split(), "-xc"], source, "-xnone", PREFIX / "lib/tutti/liboshmem.so.40"
        )


unittest.main()
