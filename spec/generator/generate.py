"""Writes everything that comes from the tables: generate.py BUILD_FOLDER."""

import sys
from pathlib import Path

import c
import cxx
import fortran_helpers
import interfaces
import jinja2
import through_c
from abis import Abi, read_abis
from entries import Form, forms
from table import read_chapters, read_sections

import api
import fortran
import shmem

SPEC = Path(__file__).resolve().parent.parent


class Writer:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(SPEC / "templates"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )

    def write(self, name: str, template: str, **values: object) -> None:
        """Leave a file alone if it is right already, so that it is not compiled again."""
        text = self.templates.get_template(template + ".j2").render(values)
        path = self.root / name
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


def is_hot(form: Form) -> bool:
    return "hot" in form.procedure.flags


def symbols_in(abi: Abi, every_form: list[Form]) -> set[str]:
    in_c = {symbol for form in every_form for symbol in c.symbols(abi, form)}
    in_fortran = {name for form in every_form for entry in fortran.entries_of(abi, form) for name in entry.symbols}
    return in_c | in_fortran | set(fortran_helpers.names_in(abi))


def write_entry_points(writer: Writer, abis: list[Abi], every_form: list[Form], chapters: list[str]) -> None:
    """Write the cold entry points once, under every ABI's names, and the hot ones for each front."""
    entries = [entry for form in every_form for entry in fortran.shared_entries(abis, form)]
    values = {"abis": abis, "c": c, "api": api, "chapters": chapters}
    writer.write("generated/abi/tables.hpp", "tables.hpp", abi=abis[0], api=api)
    writer.write(
        "generated/abi/cold_entries.cpp", "c_entries.cpp", forms=[f for f in every_form if not is_hot(f)], **values
    )
    for name, takes_sections in [("cold_entries", False), ("cold_section_entries", True)]:
        some = [entry for entry in entries if entry.takes_sections == takes_sections and not entry.is_hot]
        writer.write(f"generated/fortran/{name}.cpp", "fortran/entries.cpp", entries=some, **values)
    names = {symbol: function for abi in abis for symbol, function in fortran_helpers.names_in(abi).items()}
    writer.write("generated/fortran/names.cpp", "fortran/names.cpp", names=names)

    hot = {"forms": list(filter(is_hot, every_form)), "entries": [entry for entry in entries if entry.is_hot]}
    symbols = {abi.name: symbols_in(abi, every_form) for abi in abis}
    own_fortran = {name for name in symbols["standard"] if name.islower()}  # what our modules call, under any ABI
    writer.write("generated/fortran/spellings.c", "fortran/spellings.c", names=sorted(own_fortran))
    writer.write("generated/mpich/through_c.cpp", "fortran/through_c.cpp", calls=through_c.calls(abis[1], every_form))
    for abi in abis:
        writer.write(f"generated/{abi.name}/front.cpp", "front.cpp", abi=abi, **hot, **values)
        hidden = sorted(set().union(*symbols.values()) - symbols[abi.name] - own_fortran)
        writer.write(f"generated/{abi.name}/exports.map", "exports.map", hidden=hidden)


def write_headers(writer: Writer, abi: Abi, every_form: list[Form]) -> None:
    offered = [form for form in every_form if abi.offers(form.procedure)]
    writer.write(f"{abi.include_folder}/mpi.h", "mpi.h", abi=abi, c=c, forms=offered)
    writer.write(f"generated/{abi.name}/types.f90", "fortran/types.f90", abi=abi, interfaces=interfaces, own=False)

    values = {"abi": abi, "interfaces": interfaces, "forms": list(filter(fortran.has_binding, every_form))}
    sources = f"share/tutti/fortran/{abi.name}"
    writer.write(f"{abi.include_folder}/mpif.h", "fortran/mpif.h", for_gfortran=True, **values)
    writer.write(f"{sources}/mpif.h", "fortran/mpif.h", for_gfortran=False, **values)
    writer.write(f"{sources}/types.f90", "fortran/types.f90", own=True, **values)
    writer.write(f"{sources}/mpi.f90", "fortran/mpi.f90", sections=False, **values)
    writer.write(f"{sources}/mpi_f08.f90", "fortran/mpi_f08.f90", sections=False, **values)
    writer.write(f"generated/{abi.name}/mpi.f90", "fortran/mpi.f90", sections=True, **values)
    writer.write(f"generated/{abi.name}/mpi_f08.f90", "fortran/mpi_f08.f90", sections=True, **values)


def write_cxx(writer: Writer, abi: Abi, every_form: list[Form]) -> None:
    classes = cxx.read_classes(SPEC, abi, {form.procedure.name: form.procedure for form in every_form})
    for name in ["cxx/classes.hpp", "cxx/methods.cpp"]:
        writer.write(f"generated/{abi.name}/{name}", name, abi=abi, cxx=cxx, classes=classes)


def write_shmem(writer: Writer) -> None:
    routines, generics = shmem.read_tables(SPEC / "shmem")
    writer.write("generated/shmem/entries.c", "shmem/entries.c", routines=routines)
    writer.write("include/shmem.h", "shmem/shmem.h", routines=routines, generics=generics)
    writer.write("include/pshmem.h", "shmem/pshmem.h", routines=routines)
    writer.write("include/shmemx.h", "shmem/shmemx.h", routines=routines)
    for header in "shmem.h", "shmemx.h":
        writer.write(f"include/mpp/{header}", "shmem/forward.h", header=header)


def main() -> None:
    writer = Writer(Path(sys.argv[1]))
    chapters = read_chapters(SPEC / "procedures")
    writer.write("generated/base/constants.hpp", "constants.hpp", api=api, groups=read_sections(SPEC / "constants.txt"))
    for chapter, procedures in chapters.items():
        writer.write(f"generated/api/{chapter}.hpp", "api.hpp", api=api, procedures=procedures)
    abis = read_abis(SPEC)
    every_form = [form for chapter in chapters.values() for p in chapter for form in forms(p)]
    write_entry_points(writer, abis, every_form, list(chapters))
    for abi in abis:
        write_headers(writer, abi, every_form)
        if abi.name != "standard":
            write_cxx(writer, abi, every_form)
    write_shmem(writer)


if __name__ == "__main__":
    main()
