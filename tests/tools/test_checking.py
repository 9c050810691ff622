"""mpiexec --check, and the marks for valgrind and AddressSanitizer."""

import os
import shutil
import tempfile

from jobs import FAILURE, IS_SANITIZED, TCP, Skip, expect, line, run, run_tests


def check(scenario, ranks=2, options=(), program="tools_misuse"):
    return run(ranks, program, *scenario.split(), options=("--check", "-genv", "TUTTI_MARK_BUFFERS", "off", *options))


def check_races(scenario, status, *marks, options=()):
    job = check(scenario, 3, options, "tools_races")
    expect(job, status, *(line("races.c", mark) for mark in marks))
    return job.stderr


def at(mark):
    return line("misuse.c", mark)


def test_right_programs_get_no_word():
    expect(check("right", 3), 0)
    expect(check("right", 4, TCP), 0)


def test_mismatched_types_are_named_once_and_the_program_finishes():
    for transport in ((), TCP):
        job = check("message_types", options=transport)
        expect(job, 1, f"MPI_Recv at {at('receive_floats')}: error", "2 x MPI_FLOAT", "2 x MPI_INT", at("send_ints"))
        assert job.stderr.count("error") == 1 and job.stdout == "finished\n", job
    expect(run(2, "tools_misuse", "message_types"), 0)


def test_probed_and_persistent_messages_are_checked():
    expect(check("probed_types"), 1, f"MPI_Mrecv at {at('mrecv')}: error: the types do not match")
    expect(check("persistent_types"), 1, f"MPI_Recv_init at {at('recv_init')}: error: the types do not match")


def test_bytes_for_typed_data_are_only_a_warning():
    expect(check("bytes_for_ints"), 0, "warning: typed data meets MPI_BYTE")


def test_collectives_must_agree():
    expect(check("collective_types"), 1, f"{at('bcast')}: error: the types do not match")
    expect(check("collective_ops"), 1, f"{at('iallreduce')}: error: the operations", "MPI_SUM", "MPI_MAX")
    expect(check("collective_roots"), 1, f"{at('own_root')}: error: the roots do not match")
    job = check("collective_counts")
    expect(job, FAILURE, f"{at('gatherv')}: error: the counts do not match", "3 x MPI_INT")


def test_other_types_are_not_called_other_counts():
    job = check("doubles_for_ints")
    expect(job, FAILURE, "error: the types do not match")
    assert "the counts do not match" not in job.stderr, job


def test_a_collective_needs_every_rank_and_may_synchronize():
    expect(check("lone_collective"), 1, f"{at('lone')}: error: only some ranks made this collective call")
    expect(check("relies_on_not_synchronizing"), 1, f"MPI_Bcast at {at('early_root')}", "collective synchronizes")
    expect(check("empty_collective"), 0)


def test_a_pending_collectives_receive_buffer_must_be_left_alone():
    expect(check("changed_collective_buffer"), 1, f"{at('ibcast')}: error: the receive buffer was changed")


def test_partitions_are_checked_one_by_one():
    expect(check("partitions"), 0)
    expect(check("partitions wrong"), 1, f"{at('precv')}: error: the types", f"{at('pready')}: error: the send buffer")


def test_file_accesses_are_checked():
    with tempfile.TemporaryDirectory() as folder:
        job = check(f"files {folder}/data")
    expect(job, 1, f"{at('iwrite')}: error: the send buffer", f"{at('read_floats')}: error: the types")


def test_only_a_type_that_sends_may_overlap_itself():
    job = check("overlapping_type", 1)
    expect(job, 1, f"{at('overlap')}: error: the datatype that receives overlaps itself")
    assert job.stderr.count("error") == 1, job


def test_a_count_past_a_heap_block_is_found():
    if IS_SANITIZED:
        raise Skip("a sanitizer has its own allocator")
    for longs in (100, 1 << 20):
        job = check(f"short_block {longs}", 1)
        expect(job, 1, f"{at('overrun')}: error: the count runs past the end of a heap block")
        assert job.stderr.count("error") == 1, job


def test_a_callbacks_buffers_are_not_its_callers():
    expect(check("callback_in_idup"), 0)


def test_origin_buffers_belong_to_their_accesses():
    for transport in ((), TCP):
        said = check_races("changed_origin", 1, "changed_put", "changed_get", options=transport)
        assert said.count("the origin buffer was changed") == 2, said
    assert "the buffer belongs to" in check_races("early_use", 1, "early_get", "early_put")


def test_a_store_to_a_window_that_is_being_read_is_found():
    for transport in ((), TCP):
        said = check_races("local_store", 1, "disturbed", "window", options=transport)
        assert "the target's memory changed" in said and "bytes 12 to 15" in said, said


def test_one_sided_types_must_agree():
    said = check_races("other_types", 1, "put_types")
    assert "2 x MPI_INT into 1 x MPI_DOUBLE" in said and "must use the same datatype" in said, said


def test_a_wait_completes_a_get_but_not_a_put():
    check_races("requests flushed", 0)
    check_races("requests", 1, "rput", "unflushed")


def test_openshmem_races_are_found():
    for transport in ((), TCP):
        check_races("shmem_right", 0, options=transport)
        check_races("shmem_race", 1, "shmem_put", "shmem_get", "shmem_nbi", options=transport)


def test_a_send_that_needs_buffering_is_found():
    expect(run(2, "tools_misuse", "relies_on_buffering"), 0)
    expect(check("relies_on_buffering"), 1, f"MPI_Send at {at('head_to_head')}", "no standard send is buffered")


def test_a_pending_requests_buffer_must_be_left_alone():
    expect(check("changed_send_buffer"), 1, f"{at('isend')}: error: the send buffer was changed")
    expect(check("changed_receive_buffer", 1), 1, f"{at('irecv')}: error: the receive buffer was changed")
    expect(check("reused_buffer"), 1, f"{at('second_use')}: error: the buffer belongs", at("first_use"))


def test_many_pending_requests_do_not_slow_each_other():
    expect(check("many_pending", 1), 0)


def test_a_put_outside_an_epoch_is_found():
    job = check("put_outside_an_epoch")
    expect(job, FAILURE, f"MPI_Put at {at('put')}", "epoch")


def test_leaks_and_unreceived_messages_are_warnings():
    expect(
        check("leaks"),
        0,
        f"{at('dup')}: warning: 2 communicators made here were never freed",
        f"{at('column')}: warning: 1 datatype",
        f"{at('forgotten')}: warning: 1 request",
        f"with tag 42, by MPI_Send at {at('unreceived')}",
    )


def under_valgrind(ranks, scenario, options=()):
    if IS_SANITIZED or not shutil.which("valgrind"):
        raise Skip("it needs valgrind and a plain build")
    wrapper = ("valgrind", "-q", "--error-exitcode=9", "--read-inline-info=no")
    return run(ranks, "tools_misuse", scenario, options=options, wrapper=wrapper)


def test_valgrind_has_nothing_to_say_about_a_right_program():
    expect(under_valgrind(2, "right"), 0)


def test_valgrind_sees_a_write_to_a_pending_receive():
    expect(under_valgrind(1, "changed_receive_buffer"), 9, "Invalid write", at("write"))


def test_address_sanitizer_sees_misuse_and_nothing_else():
    if IS_SANITIZED:
        raise Skip("it needs a plain build")
    settings = {"env": os.environ | {"ASAN_OPTIONS": "exitcode=9"}}
    expect(run(3, "tools_misuse_asan", "right", **settings), 0)
    expect(run(1, "tools_misuse_asan", "changed_receive_buffer", **settings), 9, "use-after-poison", at("write"))
    expect(run(1, "tools_misuse_asan", "reused_buffer", **settings), 9, "use-after-poison", at("second_use"))


if __name__ == "__main__":
    run_tests(globals(), at_once=3)
