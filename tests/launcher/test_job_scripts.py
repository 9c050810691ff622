"""Other launchers' lines, and what debuggers and terminals need of mpiexec."""

import fcntl
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
import unittest

from harness import MPIEXEC, PATIENCE, SOURCE, WHOLE_JOB, LauncherTest

HOSTS = {
    "TUTTI_MADE_UP_HOST": "pack:2 numa:1 l3:1 core:4 pu:2",
    "TUTTI_LAUNCH_AGENT": str(SOURCE / "tests/support/agent-here"),
}


class Placing(LauncherTest):
    def drawn_places(self, drawing):
        places, host = {}, ""
        for row in drawing.splitlines():
            if rank := re.match(r" +rank +(\d+) .*CPUs? ([\d,-]+)", row):
                places[int(rank[1])] = f"{host}:{rank[2]}"
            else:
                host = row.split(",")[0]
        return [places[rank] for rank in sorted(places)]

    def test_each_line_places_its_ranks(self):
        self.write("ranks", "rank 0=a slot=1:0-1\r\n\r\nrank 1=b\tslot=0:2\r\nrank 2=a slot=3\r\n")
        self.write("sequence", "b\na\nb\n")
        text = (SOURCE / "tests/launcher/launch_lines.txt").read_text()
        lines = re.findall(r"^(-.*)\n +(.*)$", text, re.MULTILINE)
        self.assertEqual(len(lines), 60)
        for line, expected in lines:
            with self.subTest(line):
                words = [*([] if "--hostfile" in line else ["-H", "a:8,b:8"]), *line.split(), "true"]
                drawn = self.attempt(MPIEXEC, "--dry-run", *words, env=HOSTS)
                run = self.attempt(MPIEXEC, "--report-bindings", *words, env=HOSTS)
                if expected == "refused":
                    self.assertTrue(drawn.returncode and run.returncode)
                    continue
                self.assertEqual(self.drawn_places(drawn.stdout), expected.split())
                bound = re.findall(r"rank (\d+) .*CPUs? ([\d ]+)", run.stderr)
                cpus = [listed.split() for _, listed in sorted(bound, key=lambda one: int(one[0]))]
                self.assertEqual(run.returncode, 0, run.stderr)
                self.assertEqual(
                    [f"{own[0]}-{own[-1]}" if own[1:] else own[0] for own in cpus],
                    [place.split(":")[1] for place in expected.split()],
                )

    def test_dry_run_starts_nothing(self):
        self.assertIn("rank 1", self.output(MPIEXEC, "--dry-run", "-n", 2, "touch", "started"))
        self.assertFalse((self.folder / "started").exists())

    def test_every_rank_may_read_the_input(self):
        self.assertEqual(self.output(MPIEXEC, "--stdin", "all", "-n", 3, "cat", stdin="word\n"), "word\n" * 3)

    def test_timestamps(self):
        self.assertRegex(self.output(MPIEXEC, "--timestamp-output", "-n", 1, "echo", "hi"), r"\d\d:\d\d:\d\d.*hi\n")


class Terminal(LauncherTest):
    def on_terminal(self, script, typed=""):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 33, 101, 0, 0))
        os.write(ours, typed.encode())
        command = ["setsid", "--ctty", "--wait", "sh", "-c", script, MPIEXEC]
        subprocess.run(command, cwd=self.folder, stdin=theirs, stdout=theirs, check=True, timeout=PATIENCE)
        os.close(theirs)
        return os.read(ours, 1 << 16).decode()

    def test_a_rank_has_the_size_of_the_real_one(self):
        self.assertIn("33 101", self.on_terminal('"$0" -n 1 sh -c "stty size <&1"'))

    def test_input_that_no_rank_reads_is_left(self):
        self.assertIn("got next", self.on_terminal('"$0" -n 2 sleep 0.2; read -r word; echo got $word', "next\n"))

    def test_a_rank_reads_what_is_typed(self):
        self.assertIn("NEXT", self.on_terminal('"$0" -n 1 sh -c "head -1 | tr a-z A-Z"', "next\n"))

    @unittest.skipUnless(shutil.which("gdb"), "needs gdb")
    def test_one_rank_under_gdb(self):
        shown = self.on_terminal(f'"$0" --gdb 1 -n 2 {WHOLE_JOB} ring >shown; cat shown', "run\nquit\n")
        self.assertIn("exited normally", shown)


@unittest.skipUnless(shutil.which("gdb"), "needs gdb")
class ParallelDebugger(LauncherTest):
    def test_ranks_wait_in_the_table_until_the_debugger_goes_on(self):
        steps = [
            *("break MPIR_Breakpoint", "starti", "set var MPIR_being_debugged = 1", "continue"),
            *("print MPIR_proctable_size", "print MPIR_proctable[2]"),
            *('eval "shell cat /proc/%d/comm", MPIR_proctable[2].pid', "delete", "continue"),
        ]
        gdb = ["gdb", "-batch", *(word for step in steps for word in ("-ex", step))]
        shown = self.attempt(*gdb, "--args", MPIEXEC, "-n", 3, WHOLE_JOB, "count_hosts").stdout
        self.assertRegex(
            shown, r"(?s)\$1 = 3\n.*executable_name = .*whole_job.*\nwhole_job\n.*1 hosts.*exited normally"
        )
