"""Packs an installed tree as a conda channel.

Beside Tutti, it has packages named mpich and openmpi that hold only links to Tutti's libraries. Like conda-forge's
`external` builds, they satisfy whatever was built for those two.
"""

import hashlib
import io
import json
import os
import platform
import shutil
import tarfile
import tempfile
from pathlib import Path

from prefix import NAME, VERSION, files_of

SUBDIR = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[platform.machine()]
# mpiexec puts its own lib on the ranks' library path, which must not bring all of an environment's libraries along.
HOME = "opt/tutti"
STAND_INS = {"mpich": (["4.3.2", "5.0.2"], "*.so.12"), "openmpi": (["4.1.6", "5.0.11"], "*.so.40")}


def link(name: Path, target: Path) -> None:
    name.parent.mkdir(parents=True, exist_ok=True)
    name.symlink_to(os.path.relpath(target, name.parent))


def describe(root: Path, name: str) -> dict[str, object]:
    path = root / name
    data = path.read_bytes() if path.is_file() else b""
    kind = "softlink" if path.is_symlink() else "hardlink"
    return {"_path": name, "path_type": kind, "sha256": hashlib.sha256(data).hexdigest(), "size_in_bytes": len(data)}


def pack(root: Path, files: list[Path], folder: Path, index: dict[str, object]) -> dict[str, object]:
    index |= {"build_number": 0, "subdir": SUBDIR, "license": "BSD-3-Clause"}
    names = [str(path.relative_to(root)) for path in files]
    paths = [describe(root, name) for name in names]
    package = folder / "{name}-{version}-{build}.tar.bz2".format_map(index)
    with tarfile.open(package, "w:bz2") as archive:
        for name, value in {"index": index, "paths": {"paths": paths, "paths_version": 1}}.items():
            text = json.dumps(value).encode()
            entry = tarfile.TarInfo(f"info/{name}.json")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text))
        for name in names:
            archive.add(root / name, name)
    data = package.read_bytes()
    digests = {"sha256": hashlib.sha256(data).hexdigest(), "md5": hashlib.md5(data).hexdigest()}
    return {package.name: index | digests | {"size": len(data)}}


def pack_stand_in(root: Path, folder: Path, abi: str) -> dict[str, object]:
    versions, pattern = STAND_INS[abi]
    links = {root / "lib" / library.name: library for library in (root / HOME / "lib/tutti").glob(pattern)}
    links[root / "lib/libmpi.so"] = root / HOME / "lib/tutti" / abi / "libmpi.so"
    variables = root / f"etc/conda/env_vars.d/tutti-{abi}.json"
    variables.parent.mkdir(parents=True, exist_ok=True)
    variables.write_text(json.dumps({"TUTTI_ABI": abi}))
    for name, target in links.items():
        link(name, target.resolve())

    packages: dict[str, object] = {}
    depends = [f"{NAME} =={VERSION}", f"mpi 1.0.* {abi}"]
    for version in versions:
        index: dict[str, object] = {"name": abi, "version": version, "build": "external_tutti_0", "depends": depends}
        packages |= pack(root, [*links, variables], folder, index)
    for name in links:
        name.unlink()
    return packages


def write_channel(prefix: Path, channel: Path) -> None:
    shutil.rmtree(channel, ignore_errors=True)
    folder = channel / SUBDIR
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as work:
        root = Path(work).resolve()
        shutil.copytree(prefix, root / HOME, symlinks=True)
        for pattern in "bin/*", "share/man/man1/*":
            for path in (root / HOME).glob(pattern):
                link(root / path.relative_to(root / HOME), path)
        index: dict[str, object] = {"name": NAME, "version": VERSION, "build": "0", "depends": ["__glibc >=2.28"]}
        packages = pack(root, files_of(root), folder, index)
        for abi in STAND_INS:
            packages |= pack_stand_in(root, folder, abi)
    for subdir, listed in {SUBDIR: packages, "noarch": {}}.items():
        (channel / subdir).mkdir(exist_ok=True)
        (channel / subdir / "repodata.json").write_text(json.dumps({"info": {"subdir": subdir}, "packages": listed}))
