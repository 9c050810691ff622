"""The C binding."""

import entries
from abis import Abi
from entries import Body, Extras, Form
from kinds import KINDS
from table import Parameter


def declaration(parameter: Parameter, large: bool) -> str:
    kind = KINDS[parameter.kind]
    base = kind.large_c if large and kind.large_c else kind.c
    if parameter.kind == "varargs":
        return base
    if parameter.kind == "range":
        return f"int {parameter.name}[][3]"
    if parameter.direction != "in":
        return f"{kind.c_out or base + '*'} {parameter.name}"
    if parameter.length is not None:
        return f"const {base} {parameter.name}[]"
    return f"{base} {parameter.name}"


def parameters(form: Form) -> str:
    return ", ".join(declaration(p, form.large) for p in form.parameters if KINDS[p.kind].c) or "void"


def result(form: Form) -> str:
    return "double" if "double" in form.procedure.flags else "int"


def symbols(abi: Abi, form: Form) -> list[str]:
    procedure = form.procedure
    names = [form.name] if abi.offers(procedure) else []
    if abi.name == "openmpi" and form.name.endswith("_init") and procedure.is_collective:
        names.append(f"MPIX_{procedure.name}")
    if procedure.chapter == "partitioned" and procedure.name.endswith("_init"):
        names.append(form.name + "_c")  # its count is large already, but the Forum's header has both
    if abi.name == "mpich" and procedure.name.startswith("Remove_error"):
        names.append(form.name.replace("MPI_Remove", "MPIX_Delete"))  # before MPI 4.1 had them
    return names + ["P" + name for name in names]


def aliases(abis: list[Abi], form: Form) -> list[str]:
    return sorted({symbol for abi in abis for symbol in symbols(abi, form)} - {"P" + form.name})


def body(form: Form) -> Body:
    # Only the tools' calls may give a length and no room.
    texts = [p for p in form.parameters if p.kind == "sized_string" and not form.procedure.is_tool]
    checks = [f'if (*{p.companions[0]} > 0) required({p.name}, "{p.name}");' for p in texts]
    return entries.body(form, lambda parameter: parameter.name, Extras(before_call=checks))
