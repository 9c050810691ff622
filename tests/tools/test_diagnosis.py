"""Deadlock reports, crash stacks, tutti-status and --timeout."""

import itertools
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from jobs import (
    BUILD,
    FAILURE,
    IS_SANITIZED,
    SECONDS,
    TCP,
    Skip,
    command,
    execute,
    expect,
    line,
    run,
    run_on_hosts,
    run_tests,
)


def stuck(ranks, *arguments, **settings):
    return run(ranks, "tools_stuck", *arguments, **settings)


def at(mark):
    return line("stuck.c", mark)


def test_large_job_is_judged_once_all_of_it_waits():
    if IS_SANITIZED:
        raise Skip("so many ranks take too long")
    hosts = ("-genv", "TUTTI_LAUNCH_AGENT", Path(__file__).parent.parent / "support/agent-here", "-H", "a:130,b:130")
    expect(stuck(260, "ring", options=hosts), FAILURE, "deadlock: ranks 0-259 of 260")


def test_a_cycle_of_locks_is_a_deadlock():
    for options in ((), TCP):
        result = stuck(3, "lock_cycle", options=options)
        expect(
            result, 1, "0 -> 1 -> 2 -> 0", f"MPI_Win_lock at {at('lock_cycle')}", "a shared lock of an unnamed window"
        )


def test_a_cycle_is_named_with_its_calls():
    expect(
        stuck(3, "ring"),
        1,
        "deadlock: ranks 0-2 of 3",
        "0 -> 1 -> 2 -> 0",
        f"MPI_Recv at {at('ring')}",
        "a message from the next rank with tag 7 on MPI_COMM_WORLD",
    )


def test_the_report_of_many_ranks_is_short():
    job = stuck(24, "ring", options=TCP)
    expect(job, 1, "ranks 0-23: MPI_Recv")
    assert len(job.stderr.splitlines()) <= 5, job.stderr


def test_a_cycle_is_found_across_hosts():
    expect(run_on_hosts(4, "tools_stuck", "ring"), 1, "deadlock: ranks 0-3 of 4", at("ring"))


def test_a_near_miss_is_pointed_out():
    expect(stuck(2, "wrong_tag"), 1, at("wrong_tag"), "MPI_Finalize", "from rank 0 with tag 8, not 7")


def test_sends_that_need_buffering_get_advice():
    expect(stuck(2, "large_sends"), 1, "MPI_Send", "must not rely on buffering")


def test_a_busy_rank_does_not_hide_a_deadlock_of_others():
    expect(stuck(3, "beside_a_busy_rank"), 1, "deadlock: ranks 1, 2 of 3")


def test_different_collectives_are_both_named():
    expect(stuck(4, "different_collectives"), 1, "rank 0 called MPI_Barrier", "ranks 1-3 called MPI_Allreduce")
    expect(stuck(4, "different_collectives", 50), FAILURE, "MPI_Barrier", "MPI_Allreduce")


def test_different_roots_are_both_named():
    for earlier_calls in (0, 50):
        expect(stuck(4, "different_roots", earlier_calls), FAILURE, "MPI_Bcast with root 0", "MPI_Bcast with root 1")


def test_different_roots_are_named_even_if_nobody_waits():
    for earlier_calls in (0, 50):
        expect(stuck(2, "each_its_own_root", earlier_calls), 1, "MPI_Bcast with root 0", "MPI_Bcast with root 1")


def test_a_slow_rank_is_left_alone():
    expect(stuck(3, "slow_sender", 2), 0)


def test_a_long_wait_is_reported_but_not_ended():
    job = stuck(3, "slow_sender", 4, options=("-genv", "TUTTI_STALL_REPORT", 1))
    expect(job, 0, "no deadlock is proven", "MPI_Bcast at stuck.c")


def test_a_thread_that_could_still_send_is_no_deadlock():
    expect(stuck(2, "slow_thread"), 0)


def test_a_rank_that_finalizes_leaves_no_doubt_about_threads():
    for words in ((), ("barrier",)):
        expect(stuck(2, "thread_and_finalize", *words), 1, "tutti: deadlock", at("forsaken"), "MPI_Finalize")


def first_report(words):
    """Return what a job says up to the end of a likely deadlock's report, at which it must still be running."""
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as job:
        said = "".join(itertools.takewhile(lambda text: "TUTTI_STALL_REPORT" not in text, job.stderr))
        assert job.poll() is None, said
        job.terminate()
    return said


def expect_likely(scenario, mark):
    said = first_report(command(2, "tools_stuck", scenario, options=("--timeout", SECONDS)))
    assert said.startswith("tutti: likely deadlock") and at(mark) in said and "0 -> 1 -> 0" in said, said


def test_an_idle_thread_makes_a_deadlock_only_likely():
    expect_likely("thread_and_cycle", "likely")


def test_polling_makes_a_deadlock_only_likely():
    expect_likely("polls_in_vain", "in_vain")


def test_polling_between_steps_of_work_is_no_deadlock():
    expect(stuck(1, "polls_while_computing"), 0)


def test_windows_and_files_are_named():
    expect(stuck(2, "lone_fence"), 1, "ranks of the window halo", "ranks of the file /dev/null")


def test_threads_that_all_wait_are_a_deadlock():
    if IS_SANITIZED:
        raise Skip("a sanitizer has threads of its own")
    expect(stuck(2, "all_threads_wait"), 1, "deadlock")


def test_status_shows_each_rank_and_leaves_the_job_running():
    own_network = ["unshare", "--net", "--map-root-user"]  # where no other job can be seen
    if execute([*own_network, "true"]).returncode != 0:
        raise Skip("it needs a network namespace")
    with_loopback = ["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && exec "$@"', "-"]
    inner = execute([*own_network, *with_loopback, sys.executable, "-B", __file__, "look_at_a_job"])
    assert inner.returncode == 0, inner.stdout + inner.stderr


def look_at_a_job():
    status = str(BUILD / "bin/tutti-status")
    words = command(4, "tools_stuck", "three_states")
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline() == "ready\n"
        listing, table = execute([status]).stdout, execute([status, str(job.pid)]).stdout
        job.send_signal(signal.SIGSTOP)
        stopped = execute([status]).stdout
        job.send_signal(signal.SIGCONT)
        assert job.communicate("", SECONDS)[0] == "finished\n"
    assert re.search(rf"^{job.pid} +4 .*tools_stuck three_states$", listing, re.MULTILINE), listing
    assert re.search(f"^{job.pid} .*stopped", stopped, re.MULTILINE), stopped
    for row in (
        "0 .*running; no new MPI call",
        f"1 .*called MPI_Iprobe at {at('polling')}",
        rf"2, 3 .*waiting in MPI_Recv at {at('waiting')} +\d+ s +a message from rank 0 with tag 5",
    ):
        assert re.search("^" + row, table, re.MULTILINE), table
    expect(execute([status, str(job.pid)]), 1, f"no job {job.pid}")


def test_timeout_prints_the_same_table():
    for seconds in (2, 6, 18):  # a busy machine may need longer to start the ranks
        job = stuck(3, "never_ends", options=("--timeout", seconds))
        if "waiting in MPI_Recv" in job.stderr:
            break
    expect(job, 124, f"waiting in MPI_Recv at {at('never_ends')}")


def test_a_crash_prints_its_stack():
    if IS_SANITIZED:
        raise Skip("the sanitizer handles the signal")
    expect(stuck(3, "crash"), 139, "rank 1", "SIGSEGV", f"#0 write_to at {at('fault')}", f"#1 crash at {at('crash')}")
    expect(stuck(2, "crash_in_send"), 139, "rank 1", "SIGSEGV", "inside MPI_Send")


def test_the_programs_own_handler_is_left_alone():
    job = stuck(1, "own_handler")
    assert job.returncode == 11 and "crashed" not in job.stderr, job.stderr


def make_memory_group():
    """Make a control group of 96 MiB below our own, so that the kernel kills nothing else."""
    for entry in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = entry.split(":", 2)
        limit = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controllers)
        group = Path(f"/sys/fs/cgroup/{controllers}{path}/tutti-test-{os.getpid()}")
        if limit and (group.parent / "cgroup.procs").exists() and os.access(group.parent, os.W_OK):
            group.mkdir()
            if (group / limit).exists():
                (group / limit).write_text(str(96 << 20))
                return group
            group.rmdir()
    raise Skip("no memory control group can be made here")


def test_a_rank_killed_for_memory_is_reported_as_such():
    if IS_SANITIZED or len(Path("/proc/swaps").read_text().splitlines()) > 1:
        raise Skip("it needs a plain build and no swap")
    group = make_memory_group()
    try:
        job = stuck(2, "use_all_memory", wrapper=("sh", "-c", 'echo $$ > "$0" && exec "$@"', group / "cgroup.procs"))
    finally:
        group.rmdir()
    expect(job, 137, "rank 1", "ran out of memory")


if __name__ == "__main__":
    run_tests(globals(), at_once=18)
