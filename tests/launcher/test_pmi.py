"""Ranks that another launcher starts. The PMI-1 server here has Slurm's limit on the length of a line."""

import os
import socket
import subprocess
import threading
import uuid
from pathlib import Path

from harness import BUILD, HOST, MEMBER, PATIENCE, WHOLE_JOB, LauncherTest, sorted_lines

SIZE = 3
MPI_ERR_OTHER = 16


class PmiServer:
    def __init__(self) -> None:
        self.name = str(uuid.uuid4()) * 7
        self.values: dict[str, str] = {}
        self.barrier = threading.Barrier(SIZE, timeout=PATIENCE)
        self.finalized: list[int] = []
        self.aborted: list[int] = []

    def answer(self, rank: int, line: str) -> str:
        request = dict(word.split("=", 1) for word in line.split())
        match request["cmd"]:
            case "get_maxes":
                return "kvsname_max=256 keylen_max=64 vallen_max=1024"
            case "get_my_kvsname":
                return f"kvsname={self.name}"
            case "put" if len(line) <= 1024:
                self.values[request["key"]] = request["value"]
            case "get":
                return f"rc=0 value={self.values[request['key']]}" if request["key"] in self.values else "rc=1"
            case "barrier_in":
                self.barrier.wait()
            case "finalize":
                self.finalized.append(rank)
            case "abort":
                self.aborted.append(rank)
        return "rc=0"

    def serve(self, rank: int, connection: socket.socket) -> None:
        with connection, connection.makefile("r") as lines:
            for line in lines:
                answer = self.answer(rank, line)
                if rank in self.aborted:
                    return
                connection.sendall(f"cmd=reply {answer}\n".encode())


class Pmi(LauncherTest):
    def run_tasks(self, *steps: str, wrapper: tuple[str, ...] = (), program: Path = MEMBER) -> tuple[PmiServer, str]:
        server = PmiServer()
        tasks = []
        for rank in range(SIZE):
            ours, theirs = socket.socketpair()
            threading.Thread(target=server.serve, args=(rank, ours), daemon=True).start()
            with theirs:
                env = {**self.environment, "PMI_FD": str(theirs.fileno()), "PMI_RANK": str(rank), "PMI_SIZE": str(SIZE)}
                task = subprocess.Popen(
                    [*wrapper, program, *steps],
                    env=env,
                    pass_fds=[theirs.fileno()],
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                )
            self.addCleanup(task.kill)
            tasks.append(task)
        return server, "".join(task.communicate(timeout=PATIENCE)[0] for task in tasks)

    def test_tasks_form_one_job(self) -> None:
        server, output = self.run_tasks("memory", "addresses", "describe")
        ranks = [f"rank={rank} size=3 app=0 hosts=1 host={HOST} local=0,1,2 parent=" for rank in range(SIZE)]
        self.assertEqual(sorted_lines(output), ["addresses ok"] * SIZE + ["memory ok"] * SIZE + ranks)
        self.assertEqual((sorted(server.finalized), server.aborted), ([0, 1, 2], []))

    def test_tasks_behind_wrappers_find_their_common_ancestor(self) -> None:
        _, output = self.run_tasks("ancestor", wrapper=("sh", "-c", '"$0" "$@"; true'))
        self.assertEqual(output, f"{os.getpid()}\n" * SIZE)

    def test_host_may_have_more_tasks_than_a_socket_can_queue(self) -> None:
        self.need_namespaces()
        shorten_queues = "echo 0 >/proc/sys/net/core/somaxconn && echo ready $$ && exec cat"
        [[network]] = self.await_ready(self.start("unshare", "--net", "sh", "-c", shorten_queues), 1)
        _, output = self.run_tasks("memory", wrapper=("nsenter", f"--net=/proc/{network}/ns/net"))
        self.assertEqual(output, "memory ok\n" * SIZE)

    def test_neighbours_end_the_job_when_a_task_dies(self) -> None:
        server, output = self.run_tasks("1=raise:9", "hang")
        self.assertIn("rank 1 on this host has died", output)
        self.assertEqual(sorted(server.aborted), [0, 2])

    def test_task_that_dies_alone_on_its_host_ends_the_job(self) -> None:
        self.need_namespaces()
        source = (
            "#include <mpi.h>\n#include <signal.h>\n#include <unistd.h>\nint main(void) { int rank; MPI_Init(0, 0);"
        )
        source += "MPI_Comm_rank(MPI_COMM_WORLD, &rank); sleep(1); if (rank == 1) raise(SIGKILL); pause(); }"
        built = self.attempt(BUILD / "bin/mpicc", self.write("silent.c", source), "-o", "silent")
        complaints = [line for line in built.stderr.splitlines() if "libasan" not in line]  # the linker warns of that
        self.assertEqual((built.returncode, complaints), (0, []))
        self.environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"  # the program is built without sanitizers
        own_host = ("unshare", "--uts", "sh", "-c", 'hostname "host$PMI_RANK" && exec "$0"')
        server, output = self.run_tasks(wrapper=own_host, program=self.folder / "silent")
        self.assertIn("cannot reach rank 1 on host1", output)
        self.assertEqual(sorted(server.aborted), [0, 2])

    def test_tools_and_names_work_across_hosts(self) -> None:
        self.need_namespaces()
        source = """#include <mpi.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
            int main(void) { int rank; char port[MPI_MAX_PORT_NAME], ask[999]; MPI_Init(0, 0);
              MPI_Comm_rank(MPI_COMM_WORLD, &rank);
              if (rank == 2) MPI_Publish_name("desk", MPI_INFO_NULL, "port-of-2");
              MPI_Barrier(MPI_COMM_WORLD);
              sprintf(ask, "%s/bin/tutti-status %d", getenv("TEST_BUILD"), getpid());
              if (rank == 0) MPI_Lookup_name("desk", MPI_INFO_NULL, port), puts(port), fflush(stdout), system(ask);
              MPI_Recv(port, 1, MPI_CHAR, (rank + 1) % 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }"""
        self.assertEqual(self.attempt(BUILD / "bin/mpicc", self.write("ask.c", source), "-o", "ask").returncode, 0)
        self.environment |= {"ASAN_OPTIONS": "verify_asan_link_order=0", "HOME": str(self.folder)}
        own_host = ("unshare", "--uts", "sh", "-c", 'hostname "host$((PMI_RANK > 0))" && exec "$0"')
        _, output = self.run_tasks(wrapper=own_host, program=self.folder / "ask")
        self.assertRegex(
            output, r"(?s)port-of-2\n.*0 +host0 +running.*2 +host1 +waiting in MPI_Recv.*deadlock: ranks 0-2"
        )

    def test_tasks_that_cannot_form_a_job_say_so(self) -> None:
        scattered = {"SLURM_STEP_NUM_TASKS": "4"}
        self.assert_failed(self.attempt(WHOLE_JOB, env=scattered), MPI_ERR_OTHER, "cannot form one job.*\n.*--mpi=pmix")
        self.assertRegex(self.output(MEMBER, "describe", env={**scattered, "TUTTI_ALONE": "on"}), "size=1 ")
