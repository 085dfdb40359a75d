"""Writes the parts of the package that follow from the C++: its stubs, and a typed function for each command.

usage: generate.py PACKAGE_FOLDER
"""

import importlib.util
import keyword
import sys
import textwrap
from pathlib import Path
from typing import Any

from nanobind.stubgen import StubGen

HEAD = '''"""A function for each command. Generated from the table of settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from fccd._job import Path, Summary, Text, run

if TYPE_CHECKING:
    from fccd._arrays import Filter
'''
# These own a process, or only print.
LEFT_OUT = {"serve", "view", "reference"}


def annotation(row: Any) -> str:
    if row.type == "choice":
        return f"Literal{row.range.split('|')}"
    return {"flag": "bool", "integer": "int", "real": "float", "path": "Path", "text": "Text"}[row.type]


def argument(row: Any) -> str:
    return f"{row.name}_" if keyword.iskeyword(row.name) else str(row.name)


def function(name: str, form: str, purpose: str, rows: list[Any]) -> str:
    if "..." in form:
        first, inputs = "*inputs: Path", "inputs"
    elif form.startswith("["):
        first, inputs = "input: Path | None = None, *", "[input] if input else []"
    else:
        first, inputs = ("input: Path, *", "[input]") if form else ("*", "[]")
    keywords = [f"{argument(row)}: {annotation(row)} | None = None" for row in rows] + ["config: Path | None = None"]
    settings = [f"{row.name!r}: {argument(row)}" for row in rows] + ["'config': config"]
    filters = ""
    if name == "volume filter":
        keywords.append("filters: Sequence[Filter] = ()")
        filters = ", filters"
    if name == "features":
        keywords.append("**of_plugins: Text")
        settings.append("**of_plugins")
    lines = [f"{argument(row)}: {row.help}" + (f" Default: {row.default}." if row.default else "") for row in rows]
    manual = "\n".join([purpose, "", *(textwrap.fill(line, 110, subsequent_indent="    ") for line in lines)])
    return (
        f"def {name.replace(' ', '_')}({first}, {', '.join(keywords)}) -> Summary:\n"
        f"    {manual!r}\n"
        f"    return run({name!r}, {inputs}, {{{', '.join(settings)}}}{filters})\n"
    )


def main() -> None:
    package = Path(sys.argv[1])
    # By its file, since the package cannot be imported until this has run.
    spec = importlib.util.spec_from_file_location("fccd._core", next(package.glob("_core.*.so")))
    assert spec
    assert spec.loader
    core = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(core)
    stubs = StubGen(core)
    stubs.put(core)
    (package / "_core.pyi").write_text(stubs.get() + "\n__version__: str\n")
    commands = [command for command in core.commands() if command[0] not in LEFT_OUT]
    names = [command[0].replace(" ", "_") for command in commands]
    parts = [HEAD, f"__all__ = {names}\n", *(function(*command) for command in commands)]
    (package / "_commands.py").write_text("\n\n".join(parts))


if __name__ == "__main__":
    main()
