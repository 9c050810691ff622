"""Reports and profiles of programs that call MPI through another library."""

import importlib.util
import sys
import tempfile
from pathlib import Path

from jobs import BUILD, HERE, IS_SANITIZED, Skip, execute, expect, line, run, run_tests
from test_profiling import data_of


def python(argument, *options):
    if IS_SANITIZED or not importlib.util.find_spec("mpi4py"):
        raise Skip("it needs mpi4py, and a library without sanitizers")
    start = [BUILD / "bin/mpiexec", "-genv", "TUTTI_DEADLOCK_DELAY", 0, *options, "-n", 2]
    return execute([str(word) for word in (*start, sys.executable, "-u", HERE / "script.py", argument)])


def test_an_exception_on_one_rank_ends_the_job():
    expect(python("raises"), 1, "tutti: deadlock", line("script.py", "python_sum"), "the end of the script")


def test_a_profile_names_the_script_and_its_lines():
    with tempfile.TemporaryDirectory() as folder:
        expect(python("right", "--profile", f"{folder}/page.html"), 0)
        profile = data_of(Path(folder, "page.html").read_text())
    assert profile["program"] == "script.py", profile["program"]
    assert line("script.py", "python_sum") in [row["line"] for row in profile["lines"]], profile["lines"]


def test_a_librarys_frames_are_skipped():
    expect(run(2, "tools_stuck", "inside_a_library"), 1, f"MPI_Recv at {line('stuck.c', 'library_call')}")


if __name__ == "__main__":
    run_tests(globals())
