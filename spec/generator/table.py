"""Reads the procedure tables. src/api/README.md says what a parameter's kind and marks mean."""

import re
from dataclasses import dataclass
from pathlib import Path

PROCEDURE = re.compile(r"(?P<name>\w+)\((?P<parameters>.*)\)(?: -> (?P<target>\w+))?(?P<flags>(?: @\w+)*)")
PARAMETER = re.compile(
    r"(?:(?P<direction>out|inout) )?(?P<kind>\w+)(?P<mark>[?~]?)(?:\[(?P<length>\w*)\])?"
    r"(?: (?!with |only_large)(?P<name>\w+))?(?: with (?P<companions>[\w ]+))?(?P<only_large> only_large)?"
)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    direction: str  # "in", "out" or "inout"
    mark: str  # "?": may be null; "~": not always significant
    length: str | None  # None for a scalar, and "" for an array whose length no argument gives
    companions: tuple[str, ...]
    only_large: bool

    @property
    def shape(self) -> str:
        """Which of its kind's conversions applies, such as "in", "in?" or "out[n]"."""
        if self.length is not None and self.kind != "string":
            return self.direction + ("[n]" if self.length else "[]")
        return self.direction + ("" if self.direction == "out" else self.mark)

    @property
    def is_value(self) -> bool:
        return self.direction == "in" and self.length is None


@dataclass(frozen=True)
class Procedure:
    chapter: str
    name: str  # without its prefix
    parameters: tuple[Parameter, ...]
    target: str  # the function in tutti::api
    flags: frozenset[str]

    @property
    def prefix(self) -> str:
        return "MPIX_" if "extension" in self.flags else "MPI_"

    @property
    def is_alias(self) -> bool:
        return self.target != self.name.lower()

    @property
    def is_tool(self) -> bool:
        return self.name.startswith("T_")

    @property
    def is_collective(self) -> bool:
        return self.chapter in ("collective", "neighbor", "reduction")

    @property
    def returns_early(self) -> bool:
        """Whether its buffers are still in use after it returns."""
        return "async" in self.flags or any(p.kind == "request" and p.direction == "out" for p in self.parameters)

    def parameter(self, name: str) -> Parameter:
        return next(parameter for parameter in self.parameters if parameter.name == name)


def parse_parameter(text: str) -> Parameter:
    match = PARAMETER.fullmatch(text)
    if not match:
        raise ValueError(f"cannot read the parameter '{text}'")
    return Parameter(
        name=match["name"] or match["kind"],
        kind=match["kind"],
        direction=match["direction"] or "in",
        mark=match["mark"],
        length=match["length"],
        companions=tuple((match["companions"] or "").split()),
        only_large=bool(match["only_large"]),
    )


def parse_procedure(chapter: str, text: str) -> Procedure:
    match = PROCEDURE.fullmatch(text)
    if not match:
        raise ValueError(f"cannot read the procedure '{text}'")
    return Procedure(
        chapter=chapter,
        name=match["name"],
        parameters=tuple(parse_parameter(part) for part in match["parameters"].split(", ") if part),
        target=match["target"] or match["name"].lower(),
        flags=frozenset(flag[1:] for flag in match["flags"].split()),
    )


def entries(path: Path) -> list[str]:
    """Return a table's lines, with comments dropped and indented lines joined to the one above."""
    text = re.sub(r"\n[ \t]+(?=\S)", " ", re.sub(r"#.*", "", path.read_text()))
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def read_chapters(folder: Path) -> dict[str, list[Procedure]]:
    paths = sorted(folder.glob("*.txt"))
    return {path.stem: [parse_procedure(path.stem, line) for line in entries(path)] for path in paths}


def read_sections(path: Path) -> dict[str, list[list[str]]]:
    """Return the rows of words under each [heading]."""
    sections: dict[str, list[list[str]]] = {}
    for line in entries(path):
        if line.startswith("["):
            rows = sections[line.strip("[]")] = []
        else:
            rows.append(line.split())
    return sections
