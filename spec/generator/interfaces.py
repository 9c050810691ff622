"""Declarations in Fortran, for mpif.h and the modules."""

from abis import ABSENT, Abi
from entries import Form, forms
from kinds import ADDRESS, KINDS
from table import Parameter

from fortran import choices, f08_name, fortran_type, has_f08, has_ierror, parameters_of

__all__ = ["choices", "f08_name", "has_f08", "has_ierror"]

C_ONLY_GROUPS = ("cb_safety", "source_order", "verbosity", "binding", "scope", "pvar_class")
REMOVED_COMBINERS = ("HVECTOR", "HINDEXED", "STRUCT")  # old programs test for these; no datatype has one
SHAPES = {
    "range": "(3, *)",
    "argvs": "(count, *)",
    "argv": "(*)",
    "commands": "(*)",
    "weights": "(*)",
    "errcodes": "(*)",
}
# These may be given a sentinel, or are left unchanged in some outcomes.
WITHOUT_INTENT = ("status", "weights", "errcodes", "shared_state", "info_value", "info_string", "sized_string")


def signed(value: str) -> int:
    number = int(value, 0)
    return number - (1 << 32) if number >= 1 << 31 else number


def integer_constants(abi: Abi) -> list[tuple[str, int]]:
    """Return the default-integer constants. A string's limit has no room for C's terminator."""
    found = {
        constant.name: signed(constant.value) - constant.name.startswith("MPI_MAX_")
        for group, constants in abi.constants.items()
        for constant in constants
        if group not in C_ONLY_GROUPS and constant.value != ABSENT and not constant.name.startswith("MPI_T_")
    }
    for i, name in enumerate(REMOVED_COMBINERS, start=1):
        found[f"MPI_COMBINER_{name}_INTEGER"] = -i
    del found["MPI_DISPLACEMENT_CURRENT"]
    found["MPI_STATUS_SIZE"] = found.pop("MPI_F_STATUS_SIZE")
    for field in ("SOURCE", "TAG", "ERROR"):
        found[f"MPI_{field}"] = found.pop(f"MPI_F_{field}") + 1
    return list(found.items())


def displacement_current(abi: Abi) -> str:
    return next(c.value for group in abi.constants.values() for c in group if c.name == "MPI_DISPLACEMENT_CURRENT")


def dummies(form: Form) -> list[str]:
    return [p.name for p in parameters_of(form)] + (["ierror"] if has_ierror(form.procedure) else [])


def intent(parameter: Parameter) -> str:
    if parameter.kind in WITHOUT_INTENT and parameter.direction != "in" or parameter.kind == "shared_state":
        return ""
    return f", intent({'inout' if parameter.direction == 'out' and parameter.length else parameter.direction})"


def shape(parameter: Parameter) -> str:
    is_array = parameter.length is not None and parameter.kind != "string"
    return SHAPES.get(parameter.kind, "(*)" if is_array else "")


def common_declaration(declared: str, parameter: Parameter) -> str:
    declared = "character(len=*)" if declared == "character" else declared
    return f"{declared}{intent(parameter)} :: {parameter.name}{shape(parameter)}"


def unchecked(name: str) -> str:
    directives = f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\n      !DIR$ IGNORE_TKR {name}"
    return f"{directives}\n      type(*), dimension(*) :: {name}"


def f08_declaration(form: Form, parameter: Parameter, sections: bool) -> str:
    declared = fortran_type(parameter, form.large)
    if declared.startswith("procedure"):
        return f"{declared} :: {parameter.name}"
    if declared == "choice" and not sections:
        return unchecked(parameter.name)
    if declared == "choice":
        attributes = ", intent(in)" if parameter.kind == "buffer" and parameter.direction == "in" else ""
        attributes += ", asynchronous" if form.procedure.returns_early or parameter.kind != "buffer" else ""
        return f"type(*), dimension(..){attributes} :: {parameter.name}"
    return common_declaration(declared, parameter)


def f90_declaration(parameter: Parameter, c_pointer: bool) -> str:
    declared, name = KINDS[parameter.kind].fortran, parameter.name
    if declared.startswith("procedure"):
        return f"external :: {name}"
    if declared == "choice" or parameter.kind == "detached":
        return unchecked(name)
    if parameter.kind == "status":
        return f"integer :: {name}(MPI_STATUS_SIZE{', *' if parameter.length else ''})"
    if parameter.kind == "baseptr":
        return common_declaration(declared if c_pointer else ADDRESS, parameter)
    return common_declaration("integer" if declared.startswith("type") else declared, parameter)


def f08_declarations(form: Form, sections: bool) -> list[str]:
    """Scalars come first, since an array's shape may name one."""
    return [f08_declaration(form, p, sections) for p in sorted(parameters_of(form), key=lambda p: bool(shape(p)))]


def f90_declarations(form: Form, c_pointer: bool) -> list[str]:
    return [f90_declaration(p, c_pointer) for p in sorted(parameters_of(form), key=lambda p: bool(shape(p)))]


def has_c_pointer_form(form: Form) -> bool:
    return any(p.kind == "baseptr" for p in form.parameters)


def f08_generics(form: Form) -> dict[str, list[Form]]:
    """Return the generic names of a procedure, given its small form, and the forms that each stands for."""
    both = forms(form.procedure)
    widened = [KINDS[p.kind] for p in form.parameters if KINDS[p.kind].large_fortran]
    if any(kind.fortran == "integer" for kind in widened):
        return {form.name: both}
    if any(kind.fortran.startswith("procedure") for kind in widened):
        return {one.name: [one] for one in both}
    return {form.name: [form]}  # addresses are as wide as counts, so the two forms would look the same


def has_choice_argument(form: Form) -> bool:
    return bool(choices(form)) or any(p.kind == "detached" for p in form.parameters)


def has_text(form: Form) -> bool:
    return any(KINDS[p.kind].fortran == "character" for p in form.parameters)
