"""mpiexec --profile and --trace."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from jobs import BUILD, FAILURE, TCP, Skip, execute, expect, line, run, run_tests


def record(ranks, scenario, options=(), program="tools_workload", outcome=(0,)):
    """Return the page's text, its data and the trace."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = ("--profile", "my page.html", "--trace", "trace.json")
        expect(run(ranks, program, *scenario.split(), options=(*outputs, *options), cwd=folder), *outcome)
        page = Path(folder, "my page.html").read_text()
        return page, data_of(page), json.loads(Path(folder, "trace.json").read_text())


def data_of(page):
    return json.loads(re.search(r'<script type="application/json" id="profile">(.*?)</script>', page)[1])


def calls_in(trace):
    return [event for event in trace["traceEvents"] if event["ph"] == "X"]


def test_the_page_counts_calls_lines_and_messages():
    page, profile, _ = record(4, "late_rank")
    assert (profile["version"], profile["size"], profile["program"]) == (1, 4, "tools_workload")
    lines = {(row["call"], row["line"]): row for row in profile["lines"]}
    assert [row["calls"] for (call, _), row in lines.items() if call == "MPI_Sendrecv"] == [40], lines
    barrier = lines["MPI_Barrier", line("workload.c", "barrier")]
    assert barrier["ranks"] == 4 and barrier["slowestRank"] != 1, barrier
    assert profile["sent"] == [[rank, (rank + 1) % 4, 10, 30000] for rank in range(4)], profile["sent"]
    assert profile["sizes"] == [[0, 0]] * 12 + [[40, 120000]], profile["sizes"]
    assert not re.search(r"\b(src|href)=", page), "the page must need no other file"


def test_waits_are_charged_to_the_code_that_was_late():
    def at(mark):
        return line("workload.c", mark)

    for transport in ((), TCP):
        _, profile, _ = record(4, "imbalance", transport)
        first, second = profile["causes"][:2]
        assert (first["rank"], first["from"][1], first["to"][1]) == (2, at("before_work"), at("after_work")), first
        assert first["waitIn"] == ["MPI_Recv", at("chain")], first
        assert (second["rank"], second["to"][1], second["waitIn"][1]) == (0, at("sum"), at("sum")), second
        assert all(0 <= row["waiting"] <= row["time"] for row in profile["lines"]), profile["lines"]


def test_an_openshmem_barrier_counts_once():
    _, profile, _ = record(3, "shmem_right", program="tools_races")
    barriers = [row["calls"] for row in profile["lines"] if row["call"] == "shmem_barrier_all"]
    assert barriers == [3, 3], profile["lines"]


def test_the_map_has_collectives_and_one_sided_calls():
    _, profile, _ = record(3, "no_sends")
    assert profile["data"] == [[1, 0, 1, 500], [1, 2, 1, 500], [2, 0, 1, 100]] and not profile["sent"], profile
    assert profile["dataSizes"][7:] == [[1, 100], [0, 0], [2, 1000]], profile["dataSizes"]


def test_a_job_that_is_cut_short_writes_what_it_has():
    endings = {"deadlock": (1, "deadlock"), "abort": (3, "aborted"), "timeout": (124, "time limit")}
    for ending, outcome in endings.items():
        options = ("--timeout", 3) if ending == "timeout" else ()
        _, profile, trace = record(3, f"cut_short {ending}", options, outcome=outcome)
        assert len(profile["ranks"]) == 3, profile
        lines = [call["args"]["line"] for call in calls_in(trace)]
        assert lines.count(line("workload.c", "reached")) == 3, lines
        assert ending == "abort" or line("workload.c", "never_returns") in lines, lines


def test_without_line_numbers_a_call_is_placed_by_its_function():
    with tempfile.TemporaryDirectory() as folder:
        expect(execute(["objcopy", "--strip-debug", str(BUILD / "tests/bin/tools_workload"), f"{folder}/bare"]), 0)
        _, profile, _ = record(1, "strange_names", program=f"{folder}/bare")
    [place] = [row["line"] for row in profile["lines"] if row["call"] == "MPI_Barrier"]
    assert re.fullmatch(r"call_from_strange_file \(bare\+0x[0-9a-f]+\)", place), place


def test_the_trace_has_every_call_on_one_clock():
    _, _, trace = record(3, "late_rank", TCP)
    assert trace["otherData"]["version"] == 1
    assert sum(call["args"]["calls"] for call in calls_in(trace) if call["name"] == "MPI_Sendrecv") == 30
    barriers = [call for call in calls_in(trace) if call["name"] == "MPI_Barrier"]
    assert [call["args"]["line"] for call in barriers] == [line("workload.c", "barrier")] * 3
    assert max(call["ts"] for call in barriers) <= min(call["ts"] + call["dur"] for call in barriers)


def test_a_full_trace_says_what_it_left_out():
    _, profile, trace = record(1, "many_calls", ("-genv", "TUTTI_TRACE_CALLS", 100))
    assert len(calls_in(trace)) == 100
    assert trace["traceEvents"][-1]["name"].startswith("902 later calls"), trace["traceEvents"][-1]
    assert sum(row["calls"] for row in profile["lines"]) == 1002


def test_a_file_that_cannot_be_written_is_refused_at_the_start():
    job = run(2, "tools_workload", "many_calls", options=("--profile", "/no/such/folder/page.html"))
    assert not job.stdout
    expect(job, FAILURE, "/no/such/folder/page.html", "No such file")


def test_a_full_disk_is_reported_and_hangs_nobody():
    expect(run(3, "tools_workload", "many_calls", options=("--trace", "/dev/full")), 0, "/dev/full", "No space left")


def test_names_stay_text():
    page, _, trace = record(2, "strange_names")
    name = "<img src=x onerror=\"document.title='taken'\"><!--<script>\\\ufffd.c:1"
    assert name in [call["args"]["line"] for call in calls_in(trace)], calls_in(trace)
    assert "<img" not in page
    if not shutil.which("chromium"):
        raise Skip("the page's script needs Chromium")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "page.html").write_text(page)
        offline = ("--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking")
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", *offline, f"--user-data-dir={folder}"]
        drawn = execute([*browser, "--dump-dom", f"file://{folder}/page.html"]).stdout
    assert "<title>tools_workload: 2 ranks on 1 host</title>" in drawn, drawn
    assert '<td class="text">&lt;img src=x' in drawn and "<img" not in drawn, drawn


if __name__ == "__main__":
    run_tests(globals(), at_once=2)
