"""What an entry point tells api/inspect.hpp, while a tool looks at the arguments of calls."""

import re

from kinds import KINDS
from table import Parameter, Procedure

from api import visible

# The blocking, nonblocking and persistent forms of a call share one function, and so do the modes of sending.
MOVES_DATA = re.compile(
    r"i?(?:[bsr](?=send))?(send|m?recv|sendrecv(?:_replace)?|barrier|bcast|scatterv?|(?:ex)?scan"
    r"|(?:neighbor_)?(?:all)?(?:gatherv?|toall[vw]?)|(?:all)?reduce|reduce_scatter(?:_block)?)(?:_init)?"
)
ACCESSES_WINDOW = re.compile(r"r?(put|get|accumulate|get_accumulate)|(fetch_and_op|compare_and_swap)")
RELEASES = re.compile(r"win_(?:fence|post|complete|unlock(?:_all)?|flush(?:_local)?(?:_all)?)")
ACQUIRES = re.compile(r"win_(?:lock(?:_all)?|wait|test)")
ACCESSES_FILE = re.compile(r"file_i?(read|write)(?:_at)?(?:_shared|(_all|_ordered)(?:_begin)?)?")
PARTITIONED = re.compile(r"p(?:send|recv)_init|pready(?:_range|_list)?")
FREES = re.compile(r"\w+_(?:free|disconnect|close)")
# What these give is not the caller's to free.
LENDS = re.compile(r"T_\w+|Comm_get_parent|Type_create_f90_\w+|Type_match_size|Type_get_value_index")
OWNED = ("Comm", "Datatype", "File", "Group", "Info", "Op", "Win")


def when_on(function: str, arguments: list[str]) -> str:
    return f"if (api::inspect::is_on()) [[unlikely]] api::inspect::{function}({', '.join(arguments)});"


def objects(procedure: Procedure, direction: str, classes: tuple[str, ...]) -> list[str]:
    return [p.name for p in visible(procedure) if p.shape == direction and KINDS[p.kind].object in classes]


def is_new_request(parameter: Parameter) -> bool:
    return parameter.kind == "request" and parameter.shape == "out"


def told(procedure: Procedure, arguments: dict[str, str]) -> list[str]:
    return [arguments[p.name] for p in visible(procedure) if p.kind not in ("info", "status") and not is_new_request(p)]


def before(procedure: Procedure, arguments: dict[str, str]) -> list[str]:
    name = procedure.name.lower()
    if match := MOVES_DATA.fullmatch(name):
        return [when_on(match[1], told(procedure, arguments))]
    if match := ACCESSES_FILE.fullmatch(name):
        flags = [str(flag).lower() for flag in (match[1] == "read", match[2] is not None)]
        return [when_on("file_access", [*(arguments[word] for word in ("fh", "buf", "count", "datatype")), *flags])]
    if RELEASES.fullmatch(name) or PARTITIONED.fullmatch(name):
        return [when_on(name, told(procedure, arguments))]
    if FREES.fullmatch(procedure.name):
        return [when_on("freeing", [arguments[name]]) for name in objects(procedure, "inout", OWNED)]
    return []


def after(procedure: Procedure, arguments: dict[str, str]) -> list[str]:
    if LENDS.fullmatch(procedure.name):
        return []
    name = procedure.name.lower()
    steps = [when_on("made", [arguments[made]]) for made in objects(procedure, "out", (*OWNED, "Request"))]
    if match := ACCESSES_WINDOW.fullmatch(name):
        given = [value for parameter, value in arguments.items() if parameter != "request"]
        request = [f"&static_cast<Request*&>({arguments['request']})"] if "request" in arguments else []
        return [when_on(match[1] or match[2], given + request), *steps]
    if ACQUIRES.fullmatch(name):
        return [when_on(name, list(arguments.values()))]
    return steps
