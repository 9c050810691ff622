"""Builds Tutti once, for glibc 2.28, and packs it in every way: build_all.py TOOLCHAIN BUILD_FOLDER OUTPUT_FOLDER."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import conda_channel
import wheel_backend
from prefix import SOURCE, files_of, install, run


def forget_toolchain(toolchain: Path, folder: Path) -> None:
    """conda's compilers put their own folder on the library path of all that they link."""
    patchelf = toolchain / "bin/patchelf"
    for path in files_of(folder):
        if path.is_symlink() or not path.read_bytes().startswith(b"\x7fELF"):
            continue
        old = subprocess.run([patchelf, "--print-rpath", path], check=True, capture_output=True, text=True).stdout
        own = ":".join(entry for entry in old.strip().split(":") if entry.startswith("$ORIGIN"))
        run(patchelf, *(["--force-rpath", "--set-rpath", own] if own else ["--remove-rpath"]), path)


def main() -> None:
    toolchain, build, output = (Path(word).resolve() for word in sys.argv[1:])
    prefix = build / "prefix"
    shutil.rmtree(prefix, ignore_errors=True)
    output.mkdir(exist_ok=True)
    tools = f"{toolchain}/bin/{platform.machine()}-conda-linux-gnu"
    install(
        build,
        prefix,
        *(f"-DCMAKE_{name}_COMPILER={tools}-{tool}" for name, tool in [("C", "gcc"), ("CXX", "g++")]),
        f"-DCMAKE_Fortran_COMPILER={tools}-gfortran",
        f"-DCMAKE_PREFIX_PATH={toolchain}",
        # conda-forge has no headers for PMIx. It and libfabric are loaded at run time, so Debian's headers will do.
        f"-DCMAKE_CXX_FLAGS=-isystem {toolchain}/include -idirafter /usr/include",
        f"-DSODIUM_ARCHIVE=/usr/lib/{platform.machine()}-linux-gnu/libsodium.a",
        *(f"-DTUTTI_{feature}=ON" for feature in ("FORTRAN", "OFI", "PMIX")),
        "-DTUTTI_FOR_THIS_SITE=OFF",
        env=os.environ | {"PKG_CONFIG_PATH": f"{toolchain}/lib/pkgconfig"},
    )
    forget_toolchain(toolchain, prefix)

    wheel_backend.pack(prefix, output, "manylinux_2_28")
    conda_channel.write_channel(prefix, output / "conda")
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", output, "-D", f"TUTTI_INSTALLED_TREE={prefix}")
    shutil.rmtree(output / "_CPack_Packages")
    shutil.copytree(SOURCE / "packaging/spack", output / "spack", dirs_exist_ok=True)
    shutil.copy(SOURCE / "packaging/Containerfile", output)


if __name__ == "__main__":
    main()
