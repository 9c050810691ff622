"""mpiexec --shake, --record and --replay."""

import os
import struct
import tempfile
from pathlib import Path

from jobs import FAILURE, TCP, expect, line, run, run_tests


def chance(folder, options, *scenario, ranks=4):
    return run(ranks, "tools_chance", *scenario, options=options, cwd=folder)


def record_and_replay(options, *scenario):
    with tempfile.TemporaryDirectory() as folder:
        first = chance(folder, (*options, "--record", "my run"), *scenario)
        expect(first, 0)
        for transport in ((), TCP):
            again = chance(folder, ("--replay", "my run", *transport), *scenario)
            expect(again, 0)
            assert again.stdout == first.stdout, (first, again)
    return first.stdout


def test_shaking_varies_each_kind_of_choice_and_a_replay_repeats_it():
    for scenario in ("wildcards", "probes", "completions"):
        assert len({record_and_replay(("--shake", seed), scenario) for seed in range(4)}) > 1, scenario


def test_the_examples_bug_is_found_and_repeated():
    with tempfile.TemporaryDirectory() as folder:
        shaken = (run(3, "gather_bug", options=("--shake", seed, "--record", folder)) for seed in range(40))
        failed = next(job for job in shaken if job.returncode != 0)
        again = run(3, "gather_bug", options=("--replay", folder))
    assert failed.stdout == again.stdout == "1 squared is 4\n2 squared is 1\n", (failed, again)


def test_what_needs_no_other_rank_is_never_held_back():
    record_and_replay(("--shake", 1), "certainties")


def test_a_long_run_is_repeated():
    assert record_and_replay((), "long_run").startswith("2 ")


def test_shaking_shows_what_a_program_relies_on_and_the_replay_too():
    for scenario in ("needs_buffering", "needs_an_early_root"):
        with tempfile.TemporaryDirectory() as folder:
            expect(chance(folder, (), scenario, ranks=2), 0)
            expect(chance(folder, ("--shake", 1, "--record", "run"), scenario, ranks=2), 1, "deadlock", "--shake")
            expect(chance(folder, ("--replay", "run"), scenario, ranks=2), 1, "deadlock", "This is a replay")


def test_a_killed_rank_leaves_its_record():
    with tempfile.TemporaryDirectory() as folder:
        first = chance(folder, ("--shake", 7, "--record", "run"), "wildcards", "crash")
        expect(first, 137, "SIGKILL")
        again = chance(folder, ("--replay", "run"), "wildcards")
        expect(again, 0, "the record ends here, after 5 choices")
        assert again.stdout.split()[:5] == first.stdout.split(), (first, again)


def test_a_departure_is_placed():
    with tempfile.TemporaryDirectory() as folder:
        expect(chance(folder, ("--record", "run"), "wildcards"), 0)
        job = chance(folder, ("--replay", "run"), "wildcards", "changed")
        expect(job, 1, f"MPI_Probe at {line('chance.c', 'changed')}: the replay departs", "after 5 choices")
        expect(chance(folder, ("--replay", "run"), "wildcards", ranks=3), FAILURE, "of 4, but this is rank")


def test_a_record_of_version_1_is_read_and_a_bad_one_refused():
    def write(folder, rank, sources, version=1, name=b"tutti-moves"):
        entries = [struct.pack("=IiiI", 1, -2 if turn % 2 else 0, source, 1) for turn, source in enumerate(sources)]
        header = struct.pack("=12sIiiqQQ", name, version, 3, rank, -1, len(entries), 1)
        Path(folder, f"rank-{rank}").write_bytes(header + b"".join(entries))

    order = [2, 2, 1, 2, 1, 1, 1, 2]
    with tempfile.TemporaryDirectory() as folder:

        def replay():
            return chance(folder, ("--replay", "."), "wildcards", ranks=3)

        expect(replay(), FAILURE, "No such file")
        for rank in range(3):
            write(folder, rank, [] if rank else order)
        assert replay().stdout.split() == [*map(str, order), "finished"], replay()
        os.truncate(f"{folder}/rank-0", 100)
        expect(replay(), FAILURE, "rank-0 has been cut short")
        write(folder, 0, order, version=2)
        expect(replay(), FAILURE, "format version 2")
        write(folder, 0, order, name=b"#!/bin/sh")
        expect(replay(), FAILURE, "was not written by mpiexec --record")
        write(folder, 0, [3])
        expect(replay(), FAILURE, "cannot give 3")


def test_what_cannot_be_obeyed_is_refused():
    with tempfile.TemporaryDirectory() as folder:
        expect(chance(folder, ("--shake", "hard"), "wildcards"), FAILURE, "whole number")
        expect(chance(folder, ("--shake", 1, "--replay", "run"), "wildcards"), FAILURE, "Leave out --shake")
        expect(chance(folder, ("--record", "no/such/folder"), "wildcards"), FAILURE, "No such file")


if __name__ == "__main__":
    run_tests(globals(), at_once=4)
