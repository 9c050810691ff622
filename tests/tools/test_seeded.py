"""Random programs for the deadlock and race detectors, and random kills. A seed fixes the ranks and transport too."""

import argparse
import contextlib
import os
import re
import tempfile
import time
from functools import partial
from pathlib import Path

from jobs import FAILURE, TCP, expect, line, run, run_all


def shape_of(seed):
    return 2 + seed // 2 % 5, TCP if seed % 2 else ()


def right_program(seed):
    ranks, transport = shape_of(seed)
    expect(run(ranks, "tools_generated", seed, "right", options=transport), 0)


def deadlocked_program(seed):
    ranks, transport = shape_of(seed)
    job = run(ranks, "tools_generated", seed, "deadlocked", options=transport)
    expect(job, FAILURE, "tutti: ")
    # Collectives in shared memory see a mismatch for themselves.
    assert "tutti: deadlock" in job.stderr or "where this rank called" in job.stderr, job


def right_windows(seed):
    ranks, transport = shape_of(seed)
    expect(run(ranks, "tools_generated_windows", seed, "right", options=("--check", *transport)), 0)


def racy_windows(seed):
    ranks, transport = shape_of(seed)
    job = run(ranks, "tools_generated_windows", seed, "racy", options=("--check", *transport))
    lines = {line("generated_windows.c", mark) for mark in ("first", "second")}
    expect(job, 1, "one-sided accesses race", *lines)
    blamed = set(re.findall(r"(generated_windows.c:\d+): error", job.stderr))
    assert blamed <= lines, job


def processes_with(text):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            found += [process.name] * (text.encode() in (process / "environ").read_bytes())
    return found


def run_with_victim(seed, *arguments, options=()):
    ranks, transport = shape_of(seed)
    with tempfile.TemporaryDirectory() as folder:
        settings = {"cwd": folder, "env": os.environ | {"TMPDIR": folder}}
        job = run(ranks, "tools_victim", seed, *arguments, options=(*options, *transport), **settings)
        deadline = time.monotonic() + 5
        while processes_with(f"TMPDIR={folder}\0"):
            assert time.monotonic() < deadline, "processes outlived the job"
            time.sleep(0.05)
        assert not os.listdir(folder), "files outlived the job"
    return ranks, job


def kill_without_recovery(seed):
    _, job = run_with_victim(seed)
    expect(job, 137, "SIGKILL")


def kill_with_recovery(seed):
    ranks, job = run_with_victim(seed, "recover", options=("--with-ft", "ulfm"))
    expect(job, 0, "SIGKILL")
    assert job.stdout == "survived\n" * (ranks - 1), job


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=12, help="how many right ones, and how many deadlocked ones")
    parser.add_argument("--kills", type=int, default=20, help="how many runs with recovery, and how many without")
    parser.add_argument("--windows", type=int, default=15, help="how many right one-sided programs, and racy ones")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--at-once", type=int, default=12)
    options = parser.parse_args()
    counts = {right_program: options.programs, deadlocked_program: options.programs}
    counts |= {kill_without_recovery: options.kills, kill_with_recovery: options.kills}
    counts |= {right_windows: options.windows, racy_windows: options.windows}
    cases = {
        f"{case.__name__} with seed {seed}": partial(case, seed)
        for case, count in counts.items()
        for seed in range(options.first_seed, options.first_seed + count)
    }
    run_all(cases, options.at_once)


if __name__ == "__main__":
    main()
