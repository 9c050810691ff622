"""The entry points that Fortran calls: C++ functions that follow gfortran's calling convention."""

import re
from dataclasses import dataclass

import entries
from abis import Abi
from entries import Body, Extras, Form
from kinds import KINDS
from table import Parameter, Procedure

ARRAYS_OF_TEXT = ("argv", "argvs", "commands")
TRIMMED_CHAPTERS = ("info", "process")  # where leading blanks do not count either


def fortran_type(parameter: Parameter, large: bool) -> str:
    kind = KINDS[parameter.kind]
    return kind.large_fortran if large and kind.large_fortran else kind.fortran


def parameters_of(form: Form) -> list[Parameter]:
    return [p for p in form.parameters if KINDS[p.kind].fortran]


def choices(form: Form) -> list[Parameter]:
    return [p for p in form.parameters if KINDS[p.kind].fortran == "choice"]


def has_binding(form: Form) -> bool:
    return not form.procedure.is_tool


def has_f08(form: Form) -> bool:
    return not form.procedure.flags & {"no_f08", "removed"}


def has_ierror(procedure: Procedure) -> bool:
    return procedure.name != "Pcontrol" and "double" not in procedure.flags


def f08_name(form: Form, sections: bool = True) -> str:
    return form.name + ("_f08ts" if sections and choices(form) else "_f08")


def plain_symbols(abi: Abi, name: str) -> list[str]:
    """Return a name as compilers spell it. We leave out the bare one, since C libraries define names like mpi_init."""
    symbol = name.lower() + "_"
    return [symbol] if abi.name == "standard" else [symbol, symbol + "_", name.upper()]


def with_twins(abi: Abi, name: str) -> list[str]:
    return plain_symbols(abi, name) + plain_symbols(abi, "P" + name)


def f08_symbols(abi: Abi, form: Form) -> list[str]:
    names = [f"{form.name}_f08_".lower() if abi.name == "openmpi" else f08_name(form).lower() + "_"]
    if abi.name == "mpich" and form.name.startswith("MPI_Remove_error"):
        names.append(names[0].replace("remove", "delete"))
    if abi.name == "mpich" and form.large:
        names.append(names[0].replace("_c_f08", "_f08") + "large_")  # MPICH 4's spelling
    return names + ["p" + (name.replace("_", "r_", 1) if abi.name == "mpich" else name) for name in names]


@dataclass(frozen=True)
class Entry:
    form: Form
    symbols: list[str]
    takes_sections: bool = False  # its buffers come as the compiler's array descriptors
    is_f08: bool = False

    @property
    def is_hot(self) -> bool:
        return "hot" in self.form.procedure.flags and not self.form.large and not self.takes_sections

    def pointee(self, parameter: Parameter) -> str:
        declared = fortran_type(parameter, self.form.large)
        if declared.startswith("procedure"):
            return declared.removeprefix("procedure(MPI_").removesuffix(")")
        if declared in ("choice", "type(c_ptr)"):
            return "void"
        base = "char" if declared == "character" else "Count" if "_KIND" in declared else "int"
        return f"const {base}" if parameter.direction == "in" and parameter.kind != "shared_state" else base

    @property
    def signature(self) -> str:
        """Everything comes by address, and the lengths of strings follow. mpi_f08 may leave ierror out."""
        parameters = parameters_of(self.form)
        declared = [f"{self.pointee(p)}* {p.name}" for p in parameters]
        declared += ["int* ierror"] if has_ierror(self.form.procedure) else []
        declared += [f"std::size_t {p.name}_length" for p in parameters if KINDS[p.kind].fortran == "character"]
        return ", ".join(declared)

    def argument(self, parameter: Parameter) -> str:
        name, declared = parameter.name, KINDS[parameter.kind].fortran
        if declared == "choice":
            return f"{name}_section.data()" if self.takes_sections else name
        if parameter.kind in ARRAYS_OF_TEXT:
            return f"Texts{{is_root(comm_, *root) ? {name} : nullptr, {name}_length}}"
        if declared == "character" and parameter.direction == "out":
            return f"TextPlace{{{name}, {name}_length}}"
        if declared == "character":
            trim = "without_blanks" if self.form.procedure.chapter in TRIMMED_CHAPTERS else "without_padding"
            return f"{trim}({{{name}, {name}_length}})"
        if parameter.kind == "detached" and not self.is_f08:
            return "nullptr"  # the older bindings take any variable here, and never set it
        by_address = parameter.kind in ("status", "weights", "logical", "shared_state") or "procedure" in declared
        return f"*{name}" if parameter.is_value and not by_address else name

    @property
    def body(self) -> Body:
        extras = Extras()
        for buffer in choices(self.form) if self.takes_sections else []:
            add_section(extras, self.form.procedure, buffer)
        return entries.body(self.form, self.argument, extras)


def add_section(extras: Extras, procedure: Procedure, buffer: Parameter) -> None:
    """Choose how the call deals with an array section that is not contiguous. fortran/section.hpp has the ways."""
    name = buffer.name
    layout = entries.layout_of(procedure, buffer)
    has_own_layout = layout and (not procedure.is_collective or "bcast" in procedure.name.lower())
    if buffer.kind in ("memory", "attached") or procedure.chapter == "partitioned":
        extras.before_conversions.append(f'WholeSection {name}_section{{{name}, "{name}"}};')
    elif layout and has_own_layout and procedure.returns_early:
        count, datatype = layout
        extras.before_conversions.append(f"Section {name}_section{{{name}}};")
        extras.before_call.append(f"SectionType {name}_type{{{name}_section, {count.name}_, {datatype.name}_}};")
        extras.replaced[count.name] = f"{name}_type.count()"
        extras.replaced[datatype.name] = ("" if datatype.mark else "*") + f"{name}_type.datatype()"
    elif buffer.kind == "location" or "async" in procedure.flags:
        extras.before_conversions.append(f"Section {name}_section{{{name}}};")  # one element, or just its address
    else:
        written = str(buffer.direction != "in").lower()
        extras.before_conversions.append(f"StagedSection {name}_section{{{name}, {written}}};")
        if layout and has_own_layout and not buffer.mark and procedure.chapter != "pack":
            extras.before_call.append(f"{name}_section.check_holds({layout[0].name}_, {layout[1].name}_);")
        if procedure.returns_early:
            extras.after_call.append(f"{name}_section.hand_to(request_);")


def entries_of(abi: Abi, form: Form) -> list[Entry]:
    """Return a form's entry points. mpi_f08 shares that of the older bindings where the arguments are the same."""
    procedure = form.procedure
    if not has_binding(form) or (form.large and abi.name == "openmpi"):
        return []
    older = [] if form.large else with_twins(abi, form.name)
    newer = f08_symbols(abi, form) if has_f08(form) else []
    if older and any(p.kind == "baseptr" for p in form.parameters):
        older += with_twins(abi, form.name + "_cptr")
    if abi.name == "openmpi" and procedure.is_collective and procedure.name.endswith("_init"):
        older += [re.sub("(?i)(mpi)_", r"\1X_" if name.isupper() else r"\1x_", name, count=1) for name in older + newer]

    takes_sections = bool(choices(form)) and abi.name != "openmpi"
    # Other compilers describe arrays in their own ways, so their mpi_f08 passes addresses.
    by_address = [f"{twin}{form.name}_f08_".lower() for twin in ("", "p")] if abi.name == "standard" and newer else []
    if takes_sections:
        found = [Entry(form, older + by_address), Entry(form, newer, takes_sections, is_f08=True)]
    elif any(p.kind == "detached" for p in form.parameters):
        found = [Entry(form, older), Entry(form, newer, is_f08=True)]
    else:
        found = [Entry(form, older + newer)]
    return [entry for entry in found if entry.symbols]


def shared_entries(abis: list[Abi], form: Form) -> list[Entry]:
    """Return a form's entry points, each with its names in all the ABIs."""
    symbols: dict[tuple[bool, bool], dict[str, None]] = {}
    for entry in (entry for abi in abis for entry in entries_of(abi, form)):
        symbols.setdefault((entry.takes_sections, entry.is_f08), {}).update(dict.fromkeys(entry.symbols))
    return [Entry(form, list(names), *traits) for traits, names in symbols.items()]
