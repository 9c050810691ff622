"""The three ABIs: each one's column of the constant tables, and how it declares its handles."""

from dataclasses import dataclass
from pathlib import Path

from kinds import HANDLES
from table import Procedure, read_sections

ABSENT = "-"
OPENMPI_STRUCTS = {"comm": "communicator", "type": "datatype", "session": "instance"}
OPENMPI_SIZES = {"comm": 512, "type": 512, "win": 512, "session": 512, "op": 2048, "file": 1536, "errhandler": 1024}


@dataclass(frozen=True)
class Constant:
    name: str
    core: str  # its value in the core, which is the standard ABI's
    value: str


@dataclass(frozen=True)
class Handle:
    name: str
    integer: str
    symbol: str  # Open MPI's only
    is_synonym: bool


@dataclass(frozen=True)
class HandleKind:
    kind: str  # as in the procedure tables
    object: str
    c_type: str  # what MPI_<object> is a typedef of
    symbol_size: int
    handles: list[Handle]  # those that this ABI has; the null one is first

    @property
    def prefix(self) -> str:
        """As in MPI_Type_c2f and TypeId."""
        return self.kind.title()


@dataclass(frozen=True)
class Abi:
    name: str
    constants: dict[str, list[Constant]]
    handle_kinds: list[HandleKind]

    @property
    def include_folder(self) -> str:
        return "include" if self.name == "standard" else f"include/tutti/{self.name}"

    def offers(self, procedure: Procedure) -> bool:
        return self.name != "standard" or "removed" not in procedure.flags


def c_handle_type(abi: str, kind: str) -> str:
    if abi == "standard":
        return f"struct MPI_ABI_{HANDLES[kind].object}*"
    if abi == "openmpi":
        return f"struct ompi_{OPENMPI_STRUCTS.get(kind, kind)}_t*"
    return "struct ADIOI_FileD*" if kind == "file" else "int"


def handle_kind(abi: str, column: int, kind: str, rows: list[list[str]]) -> HandleKind:
    handles = [
        Handle(row[0], row[column], "" if row[4] == ABSENT else f"ompi_{row[4]}", i > 0 and row[1:] == rows[i - 1][1:])
        for i, row in enumerate(rows)
        if row[column] != ABSENT
    ]
    return HandleKind(kind, HANDLES[kind].object, c_handle_type(abi, kind), OPENMPI_SIZES.get(kind, 256), handles)


def read_abis(spec: Path) -> list[Abi]:
    constants = read_sections(spec / "constants.txt")
    handles = read_sections(spec / "handles.txt")
    return [
        Abi(
            name,
            {group: [Constant(row[0], row[1], row[column]) for row in rows] for group, rows in constants.items()},
            [handle_kind(name, column, kind, rows) for kind, rows in handles.items()],
        )
        for column, name in enumerate(["standard", "mpich", "openmpi"], start=1)
    ]
