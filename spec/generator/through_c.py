"""MPICH's Fortran procedures call its C functions, so a profiler that wraps those sees them. These do the same."""

from collections.abc import Iterator
from dataclasses import dataclass

from abis import Abi
from entries import Form
from kinds import CHOICES, KINDS
from table import Parameter

import fortran

SAME_IN_BOTH = {
    *CHOICES,
    *"error int bool count small_count large_count number large disp extent aint offset view_offset".split(),
    *"range contents baseptr".split(),
}


@dataclass(frozen=True)
class Call:
    name: str
    symbols: list[str]
    signature: str
    arguments: list[str]


def argument(form: Form, parameter: Parameter) -> str | None:
    """Return the argument for C, or None where C cannot be given it. fortran/through_c.hpp has the conversions."""
    name, kind = parameter.name, KINDS[parameter.kind]
    if not kind.fortran:
        return "nullptr" if form.procedure.name.startswith("Init") else None
    if kind.fortran == "choice" and parameter.kind != "attached":
        return f"c_buffer({name})"
    if parameter.kind == "file":
        return f"PMPI_File_f2c(*{name})" if parameter.is_value else f"CFile{{{name}}}"
    if parameter.kind == "status":
        return f"c_status({name})"
    if parameter.kind == "index":
        return f"CIndexes{{{name}, {'outcount' if parameter.length else 'nullptr'}}}"
    if parameter.kind == "string" and parameter.direction == "in":
        trim = "without_blanks" if form.procedure.chapter in fortran.TRIMMED_CHAPTERS else "without_padding"
        return f"std::string{{{trim}({{{name}, {name}_length}})}}.c_str()"
    if parameter.kind in SAME_IN_BOTH or kind.object:
        return f"*{name}" if parameter.is_value else f"AnyPointer{{{name}}}"
    return None


def calls(abi: Abi, every_form: list[Form]) -> Iterator[Call]:
    for form in every_form:
        if form.large or not fortran.has_binding(form) or not fortran.has_ierror(form.procedure):
            continue
        arguments = [argument(form, p) for p in form.parameters if KINDS[p.kind].c]
        if None not in arguments:
            symbols = fortran.plain_symbols(abi, form.name)
            yield Call(form.name, symbols, fortran.Entry(form, symbols).signature, list(filter(None, arguments)))
