"""What all packages start from: an installed tree."""

import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
NAME = "tutti-mpi"
SUMMARY = "MPI 5.0 and OpenSHMEM 1.6, which also runs programs built for Open MPI or MPICH"
VERSION = re.findall(r"project\(Tutti VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[0]


def run(*command: str | Path, env: Mapping[str, str] | None = None) -> None:
    subprocess.run(command, check=True, env=env, stdout=sys.stderr)


def install(build: Path, prefix: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
    settings = ["-DBUILD_TESTING=OFF", f"-DTUTTI_PYTHON={sys.executable}", "--log-level=WARNING", *options]
    run("cmake", "-S", SOURCE, "-B", build, "-G", "Ninja", *settings, env=env)
    run("cmake", "--build", build, env=env)
    run("cmake", "--install", build, "--prefix", prefix, "--strip", env=env)


def files_of(prefix: Path) -> list[Path]:
    return sorted(path for path in prefix.rglob("*") if not path.is_dir())
