"""The groups of patterns behind the manual's figures, and the peers with their fastest settings on one host."""

import math
import random
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

# One size is drawn from each band, since programs do not send powers of two.
BANDS = [(8, 64), (64, 4 << 10), (4 << 10, 256 << 10), (256 << 10, 2 << 20)]


@dataclass
class Group:
    patterns: str
    ranks: int = 2
    environment: dict[str, str] = field(default_factory=dict)
    bands: slice = field(default_factory=lambda: slice(None))

    def draw(self, seed: int) -> list[str]:
        chance = random.Random(seed)
        return [
            name if "barrier" in name or "fetch" in name
            else f"{name}:{int(math.exp(chance.uniform(math.log(low), math.log(high)))) // 8 * 8}"
            for name in self.patterns.split()
            for low, high in (BANDS[:1] if "barrier" in name or "fetch" in name else BANDS[self.bands])
        ]  # fmt: skip


GROUPS = {
    "node": Group("latency probe burst shift column"),
    "coll": Group("barrier allreduce iallreduce reduce scan bcast gather scatter allgather alltoall"),
    "unchanged": Group("latency shift bcast alltoall", environment={"BENCH_UNCHANGED": "1"}, bands=slice(2, None)),
    "threads": Group("latency burst allreduce", environment={"BENCH_THREADS": "1"}, bands=slice(2)),
    "crowded": Group("barrier allreduce bcast allgather alltoall shift", ranks=7, bands=slice(3)),
    "tcp": Group("latency burst shift"),
    "rma": Group("put-get put-get-created fence"),
    "io": Group("file-blocks file-interleaved", bands=slice(2, None)),
    "shmem": Group("shmem-put shmem-fetch-add shmem-barrier"),
    "start": Group(""),
    "start16": Group("", ranks=16),
}


@dataclass
class Library:
    name: str
    compiler: str
    launcher: str
    shmem_compiler: str = ""
    over_tcp: str = ""  # settings that keep it from shared memory
    spins: bool = False  # and so takes a time slice for each step on a crowded host

    @staticmethod
    def tutti(folder: Path) -> "Library":
        return Library("tutti", f"{folder}/mpicc", f"{folder}/mpiexec", f"{folder}/oshcc", "TUTTI_TRANSPORTS=tcp")


def peers_in(folder: Path) -> list[Library]:
    """Installs from conda-forge those that are not there yet."""
    for name, package in {"ompi5": "openmpi=5.0.11", "mpich5": "mpich=5.0.2", "impi": "impi_rt=2021.17.0"}.items():
        if not (folder / name).exists():
            subprocess.run(
                ["micromamba", "create", "-qy", "-p", folder / name, "-c", "conda-forge", package], check=True
            )
    ompi, mpich, intel = folder / "ompi5", folder / "mpich5", folder / "impi"
    mpirun = f"{ompi}/bin/mpiexec --allow-run-as-root --oversubscribe"
    ompi_cc = f"env OMPI_CC=gcc {ompi}/bin/mpicc"
    any_ucx = "--mca pml ucx --mca opal_common_ucx_tls any --mca opal_common_ucx_devices any"
    ucx_tcp = "UCX_TLS=tcp,self UCX_NET_DEVICES=lo"
    return [
        Library(
            "ompi-ob1", ompi_cc, f"{mpirun} --mca pml ob1", "", "OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo"
        ),
        Library("ompi-ucx", ompi_cc, f"{mpirun} {any_ucx}", f"env OSHMEM_CC=gcc {ompi}/bin/oshcc", ucx_tcp),
        Library(
            "mpich",
            f"env MPICH_CC=gcc {mpich}/bin/mpicc -Wl,-rpath,{mpich}/lib",
            f"{mpich}/bin/mpiexec -bind-to core",
            over_tcp=f"{ucx_tcp} MPIR_CVAR_NOLOCAL=1",
            spins=True,
        ),
        Library(
            "intel",  # has MPICH's ABI, and no header of its own
            f"gcc -I{mpich}/include -Wl,--no-as-needed {intel}/lib/libmpi.so.12 -Wl,-rpath,{intel}/lib",
            f"env I_MPI_ROOT={intel} PATH={intel}/bin:/usr/bin:/bin {intel}/bin/mpiexec",
            over_tcp=f"I_MPI_FABRICS=ofi FI_PROVIDER=tcp FI_TCP_IFACE=lo FI_PROVIDER_PATH={intel}/lib "
            f"LD_LIBRARY_PATH={intel}/lib",
        ),
    ]


# In force unless a library's settings for TCP say otherwise.
ON_ONE_HOST = {"UCX_TLS": "self,sm", "I_MPI_FABRICS": "shm", "OMPI_MCA_btl": "self,sm"}
