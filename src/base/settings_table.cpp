#include "base/settings.hpp"

namespace tutti {
namespace {

using enum Setting::Kind;

constexpr Setting kSettings[] = {
    // Transports
    {.name = "TUTTI_TRANSPORTS",
     .kind = text,
     .preset = "auto",
     .help = "The transports that may be used, from shm, tcp and ofi, such as shm,tcp. One that is named but "
             "unavailable is an error."},
    {.name = "TUTTI_SINGLE_COPY",
     .kind = flag,
     .preset = "on",
     .help = "Copy large messages straight between processes on a host, where the kernel allows it."},
    {.name = "TUTTI_MADE_UP_HOST",
     .kind = text,
     .preset = "",
     .help = "For tests: place the ranks and choose their protocols as if each host were this one, given as lstopo "
             "takes it: 'pack:2 numa:2 core:4 pu:1', or a file whose name ends in .xml. No rank is really bound."},
    {.name = "TUTTI_REPORT_TRANSPORTS",
     .kind = flag,
     .preset = "off",
     .help = "Have each rank say, as it finalizes, which transport and protocols it used to which ranks."},
    {.name = "TUTTI_REGISTRATION_CACHE",
     .kind = number,
     .preset = "1G",
     .help = "The most bytes of memory that stay registered with an RDMA device between uses. 0 turns the cache off.",
     .max = INT64_MAX},
    {.name = "TUTTI_INTERFACES",
     .kind = text,
     .preset = "",
     .help = "The interfaces at which other hosts reach this one over TCP, best first: names, patterns such as ib*, "
             "or subnets such as 10.1.0.0/16. A leading ^ excludes. Empty means all."},
    {.name = "TUTTI_PORTS",
     .kind = text,
     .preset = "",
     .help = "The range of TCP ports to listen on, such as 50000-50099. Each rank of a host takes one, and under Slurm "
             "and PBS so does mpiexec. Empty leaves the choice to the kernel."},
    {.name = "TUTTI_CONNECT_TIMEOUT",
     .kind = number,
     .preset = "8",
     .help = "Seconds to try a peer whose host has never answered, before it is reported as unreachable.",
     .min = 1},

    // Messages
    {.name = "TUTTI_UNEXPECTED_LIMIT",
     .kind = number,
     .preset = "64M",
     .help = "The most bytes that a rank holds for messages sent before their receives, beyond each sender's "
             "small allowance. Past it, senders wait.",
     .max = INT64_MAX},

    {.name = "TUTTI_PORTABLE_LONG_DOUBLE",
     .kind = flag,
     .preset = "off",
     .help = "Send long double as IEEE binary128, as a job that mixes processors does by itself. Jobs that connect to "
             "each other across kinds of processor need it."},

    // Collectives
    {.name = "TUTTI_SHARED_COLLECTIVES_AFTER",
     .kind = number,
     .preset = "0",
     .help = "How many collectives a communicator runs as plain messages before they follow the host's map and share "
             "their data. It must be the same on every rank.",
     .max = INT64_MAX},

    // Hosts
    {.name = "TUTTI_LAUNCH_AGENT",
     .kind = text,
     .preset = "auto",
     .help =
         "What starts mpiexec's daemons on other hosts: srun, pbs_tmrsh, pbsdsh, blaunch, qrsh, or a command that is "
         "called like ssh, with any options. auto means the batch system's own inside a job, and ssh elsewhere."},
    {.name = "TUTTI_LAUNCH_FANOUT",
     .kind = number,
     .preset = "32",
     .help = "How many daemons each host starts over ssh. With more hosts than this, those daemons start the rest.",
     .min = 1},
    {.name = "TUTTI_KILL_DELAY",
     .kind = number,
     .preset = "3",
     .help = "Seconds between the signal that asks the ranks of an ending job to stop and SIGKILL."},
    {.name = "TUTTI_HOST_TIMEOUT",
     .kind = number,
     .preset = "300",
     .help = "Seconds that a host may stay silent before the job ends.",
     .min = 1},

    // Starting
    {.name = "TUTTI_ALONE",
     .kind = flag,
     .preset = "off",
     .help = "Run as a world of one although srun or another library's launcher started several tasks."},
    {.name = "TUTTI_OVERRIDE_RPATH",
     .kind = flag,
     .preset = "on",
     .help = "Let mpiexec and tutti-env set LD_AUDIT where a program may have DT_RPATH, which would otherwise lead "
             "it to the MPI library that it was built with."},
    {.name = "TUTTI_INITIAL_ERRHANDLER",
     .kind = text,
     .preset = "mpi_errors_are_fatal",
     .help = "The error handler of the predefined communicators, and of calls outside MPI_Init and MPI_Finalize: "
             "mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return."},
    {.name = "TUTTI_MEMORY_ALLOC_KINDS",
     .kind = text,
     .preset = "",
     .help = "The kinds of memory that the program asks about, such as mpi:alloc_mem. The info key "
             "mpi_memory_alloc_kinds then lists those that are supported."},

    // Compiler wrappers
    {.name = "TUTTI_CC", .kind = text, .preset = "cc", .help = "The compiler that mpicc and oshcc run."},
    {.name = "TUTTI_CXX", .kind = text, .preset = "c++", .help = "The compiler that mpicxx and oshcxx run."},
    {.name = "TUTTI_ABI",
     .kind = text,
     .preset = "standard",
     .help = "The ABI that the wrappers compile for: standard, mpich or openmpi."},
    {.name = "TUTTI_FC", .kind = text, .preset = "gfortran", .help = "The compiler that mpifort runs."},

    // Spawning and connecting
    {.name = "TUTTI_ACCEPT_TIMEOUT",
     .kind = number,
     .preset = "180",
     .help = "Seconds that MPI_Comm_connect waits to be accepted, and MPI_Comm_spawn for its processes to call "
             "MPI_Init. The info key timeout overrides it.",
     .min = 1},

    // Finding bugs
    {.name = "TUTTI_DEADLOCK",
     .kind = flag,
     .preset = "on",
     .help = "End a job whose deadlock is proven, with a report of who waits for whom."},
    {.name = "TUTTI_DEADLOCK_DELAY",
     .kind = number,
     .preset = "1",
     .help = "Seconds that a rank waits with nothing happening before it joins the search for a deadlock."},
    {.name = "TUTTI_STALL_REPORT",
     .kind = number,
     .preset = "600",
     .help = "Seconds that a rank waits with nothing happening before the job says, once, who waits for what. "
             "The job goes on. 0 means never, and no report of a likely deadlock either."},
    {.name = "TUTTI_CRASH_STACKS",
     .kind = flag,
     .preset = "on",
     .help = "Print the stack of a rank that crashes, unless the program handles the signal itself."},
    {.name = "TUTTI_CHECK",
     .kind = flag,
     .preset = "off",
     .help = "Look for wrong use of MPI that happens to work, as mpiexec --check does."},
    {.name = "TUTTI_MARK_BUFFERS",
     .kind = flag,
     .preset = "on",
     .help = "Under valgrind or AddressSanitizer, let that tool see the use of a buffer that a pending receive owns."},
    {.name = "TUTTI_SHAKE",
     .kind = text,
     .preset = "",
     .help = "A seed from which to pick among the behaviours that MPI allows, as with mpiexec --shake."},
    {.name = "TUTTI_RECORD",
     .kind = text,
     .preset = "",
     .help = "The folder in which each rank notes its choices, as with mpiexec --record."},
    {.name = "TUTTI_REPLAY",
     .kind = text,
     .preset = "",
     .help = "The folder from which each rank takes its choices, as with mpiexec --replay."},
    {.name = "TUTTI_PROFILE",
     .kind = text,
     .preset = "",
     .help = "The HTML page for a profile, as with mpiexec --profile."},
    {.name = "TUTTI_TRACE",
     .kind = text,
     .preset = "",
     .help = "The JSON file for a timeline, as with mpiexec --trace."},
    {.name = "TUTTI_TRACE_CALLS",
     .kind = number,
     .preset = "128K",
     .help = "The most calls that a trace keeps for each rank, at 32 bytes each. Later ones are only counted.",
     .min = 1},
};

}  // namespace

std::span<const Setting> all_settings() { return kSettings; }

}  // namespace tutti
