"""The names of the Fortran procedures that are not in the tables. src/fortran/helpers.hpp has the functions."""

from collections.abc import Iterator

from abis import Abi

from fortran import plain_symbols, with_twins

PROCEDURES = {
    "aint_add": "aint_add",
    "aint_diff": "aint_diff",
    "status_f2f08": "copy_status",
    "status_f082f": "copy_status",
    "f_sync_reg": "do_nothing",
}
CALLBACKS = {
    "dup_fn": "old_dup",
    "conversion_fn_null": "null_conversion",
    "conversion_fn_null_c": "null_conversion",
    **{f"{kind}_dup_fn": "dup" for kind in ("comm", "type", "win")},
    **{f"{kind}{name}_fn": name for kind in ("", "comm_", "type_", "win_") for name in ("null_copy", "null_delete")},
}

# The other libraries have one MPI_Sizeof for each type.
SIZES = {
    "character": 1,
    "logical": 4,
    **{f"int{bits}": bits // 8 for bits in (8, 16, 32, 64)},
    **{f"real{bits}": bits // 8 for bits in (32, 64, 128)},
    **{f"complex{bits}": bits // 4 for bits in (32, 64, 128)},
}
MPICH_SIZES = {1: "ch ch1 i1", 2: "i2", 4: "l l4 i i4 r r4", 8: "i8 d r8 cx cx8", 16: "cx16"}


def openmpi_names(abi: Abi) -> Iterator[tuple[str, str]]:
    for name in ("aint_add", "aint_diff", "wtime", "wtick"):
        yield from dict.fromkeys(plain_symbols(abi, f"MPI_{name}_f90"), name).items()
    for name, size in SIZES.items():
        for shape in ["scalar", *(f"r{rank}" for rank in range(1, 16))]:
            yield f"mpi_sizeof_{name}_{shape}_", f"size_{size}"
            yield f"pmpi_sizeof_{name}_{shape}_", f"size_{size}"


def mpich_names() -> Iterator[tuple[str, str]]:
    for name in ("mpirinitc_", "mpirinitf_"):
        yield name, "do_nothing"
    for name, size in SIZES.items():
        yield f"__mpi_f08_types_MOD_mpi_sizeof_{'' if name.isalpha() else 'x'}{name}", f"size_{size}"
    for size, names in MPICH_SIZES.items():
        for name in names.split():
            yield f"__mpi_sizeofs_MOD_mpi_sizeof_{name}", f"size_{size}"
            yield f"__mpi_sizeofs_MOD_mpi_sizeof_{name}v", f"size_{size}"
    for name in ("mpi_status_f2f08", "mpi_status_f082f", "pmpi_status_f2f08", "pmpi_status_f082f"):
        yield f"__mpi_f08_types_MOD_{name}", "copy_status"


def own_names() -> Iterator[tuple[str, str]]:
    """MPI_Sizeof in the modules of other compilers."""
    for name, size in {"integer1": 1, "integer2": 2, "integer4": 4, "integer8": 8, "real4": 4, "real8": 8}.items():
        yield f"tutti_sizeof_{name}_", f"size_{size}"
    for kind in (4, 8):
        yield f"tutti_sizeof_complex{kind}_", f"size_{2 * kind}"


def names_in(abi: Abi) -> dict[str, str]:
    """Return the function behind each symbol."""
    found = dict({"openmpi": openmpi_names(abi), "mpich": mpich_names()}.get(abi.name, own_names()))
    for name, function in PROCEDURES.items():
        newer = f"{name}_f08ts_" if name == "f_sync_reg" and abi.name != "openmpi" else f"{name}_f08_"
        twin = "pmpir" if abi.name == "mpich" else "pmpi"
        found |= dict.fromkeys([*with_twins(abi, f"MPI_{name}"), f"mpi_{newer}", f"{twin}_{newer}"], function)
    for name, function in CALLBACKS.items():
        in_module = [] if abi.name == "standard" else [f"__mpi_f08_callbacks_MOD_mpi_{name}"]
        spellings = with_twins if abi.name == "mpich" else plain_symbols
        found |= dict.fromkeys(spellings(abi, f"MPI_{name}") + in_module, function)
    return {symbol: f"tutti_{function}" for symbol, function in found.items()}
