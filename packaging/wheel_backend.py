"""Packs an installed tree as a wheel, and is the build backend for `pip install` from source."""

import base64
import hashlib
import os
import platform
import tempfile
import zipfile
from pathlib import Path

from prefix import NAME, SOURCE, SUMMARY, VERSION, files_of, install, run

STEM = f"{NAME.replace('-', '_')}-{VERSION}"


def empty_library_that_needs(target: Path, name: Path) -> bytes:
    with tempfile.NamedTemporaryFile() as library:
        folder = os.path.relpath(target.parent, name.parent)
        options = f"-Wl,-z,separate-code,--no-as-needed,--disable-new-dtags,-rpath,$ORIGIN/{folder}"
        run("cc", "-shared", "-nostdlib", options, f"-Wl,-soname,{name.name}", target, "-o", library.name)
        return Path(library.name).read_bytes()


def content(path: Path) -> bytes:
    """A wheel has no links, and a copy of a library would be a second MPI in the process."""
    if not path.is_symlink() or ".so" not in path.suffixes:
        return path.read_bytes()
    if path.suffix == ".so" and path.parent.name != "tutti":  # the linker's names
        return f"INPUT({path.resolve().name})\n".encode()
    return empty_library_that_needs(path.resolve(), path)


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def pack(prefix: Path, folder: Path, system: str) -> str:
    tag = f"py3-none-{system}_{platform.machine()}"
    data, about = f"{STEM}.data/data", f"{STEM}.dist-info"
    files = {f"{data}/{path.relative_to(prefix)}": (content(path), path.stat().st_mode) for path in files_of(prefix)}
    # mpi4py's wheels look here, and have modules for the ABIs of MPICH and Open MPI only.
    mpich = empty_library_that_needs(prefix / "lib/tutti/libmpich.so.12", prefix / "lib/libmpi.so.12")
    files[f"{data}/lib/libmpi.so.12"] = (mpich, 0o100755)
    metadata = f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {VERSION}\nSummary: {SUMMARY}\nLicense: BSD-3-Clause\n"
    for name, text in {
        "METADATA": f"{metadata}Description-Content-Type: text/markdown\n\n{(SOURCE / 'README.md').read_text()}",
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: tutti\nRoot-Is-Purelib: false\nTag: {tag}\n",
    }.items():
        files[f"{about}/{name}"] = (text.encode(), 0o100644)
    record = "".join(record_line(name, stored) for name, (stored, _) in files.items()) + f"{about}/RECORD,,\n"
    files[f"{about}/RECORD"] = (record.encode(), 0o100644)

    with zipfile.ZipFile(folder / f"{STEM}-{tag}.whl", "w") as wheel:
        for name, (stored, mode) in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = mode << 16
            wheel.writestr(entry, stored, zipfile.ZIP_DEFLATED)
    return f"{STEM}-{tag}.whl"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as work:
        prefix = Path(work).resolve() / "prefix"
        install(Path(work) / "build", prefix)
        return pack(prefix, Path(wheel_directory), "linux")
