"""What the launcher's tests share. TEST_BUILD names the build tree."""

import os
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Mapping
from pathlib import Path

BUILD = Path(os.environ["TEST_BUILD"])
SOURCE = Path(__file__).resolve().parents[2]
MPIEXEC = BUILD / "bin/mpiexec"
MEMBER = BUILD / "tests/member"
WHOLE_JOB = BUILD / "tests/bin/whole_job"
HOST = socket.gethostname()
PATIENCE = 60  # seconds; only a failing test waits this long

Word = str | int | Path
Result = subprocess.CompletedProcess[str]
Process = subprocess.Popen[str]


def is_running(pid: int) -> bool:
    return process_state(pid) not in ("", "Z")


def process_state(pid: int) -> str:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return ""


def sorted_lines(text: str) -> list[str]:
    return sorted(text.splitlines())


class LauncherTest(unittest.TestCase):
    """Each test has a folder of its own, in which its commands run."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.environment = dict(os.environ)
        for name in (
            "SLURM_JOB_ID",
            "SLURM_JOB_NODELIST",
            "PBS_NODEFILE",
            "LSB_DJOB_HOSTFILE",
            "PE_HOSTFILE",
            "FLUX_URI",
        ):
            self.environment.pop(name, None)

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_bytes(text.encode())
        return path

    def script(self, name: str, text: str) -> Path:
        path = self.write(name, f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def start(self, *command: Word, env: Mapping[str, str] | None = None) -> Process:
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            env={**self.environment, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process: Process, stdin: str = "") -> Result:
        output, errors = process.communicate(stdin, timeout=PATIENCE)
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def attempt(self, *command: Word, env: Mapping[str, str] | None = None, stdin: str = "") -> Result:
        return self.finish(self.start(*command, env=env), stdin)

    def output(self, *command: Word, env: Mapping[str, str] | None = None, stdin: str = "") -> str:
        """The command must succeed, and keep quiet on standard error."""
        result = self.attempt(*command, env=env, stdin=stdin)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def job(self, *arguments: Word, env: Mapping[str, str] | None = None) -> list[str]:
        return sorted_lines(self.output(MPIEXEC, *arguments, env=env))

    def assert_failed(self, result: Result, status: int, pattern: str) -> None:
        self.assertRegex(result.stderr, pattern)
        self.assertEqual(result.returncode, status, result.stderr)

    def await_ready(self, process: Process, count: int) -> list[list[int]]:
        """The numbers on the next lines of output, which all start with "ready"."""
        assert process.stdout
        lines = [process.stdout.readline().split() for _ in range(count)]
        self.assertEqual([line[:1] for line in lines], [["ready"]] * count)
        return [[int(word) for word in line[1:]] for line in lines]

    def need_namespaces(self) -> None:
        if self.attempt("unshare", "--net", "--uts", "--mount", "true").returncode != 0:
            self.skipTest("needs root, and the right to create namespaces")

    def eventually(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def assert_all_end(self, pids: list[int]) -> None:
        try:
            self.eventually(lambda: not any(map(is_running, pids)))
        finally:
            for pid in filter(is_running, pids):
                os.kill(pid, signal.SIGKILL)
