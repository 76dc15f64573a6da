"""Reads the kinds of document in scripts/train/data/kinds, whose notation data/README.md gives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pointing.examples import BOOLEAN

# The slot that each type of field makes.
SLOT_KINDS = {
    **dict.fromkeys(("string", "person", "party", "firm", "address"), "text"),
    **dict.fromkeys(("email", "phone", "url", "passage"), "text"),
    **{"integer": "integer", "number": "number", "money": "number"},
    **{"date": "date", "time": "time", "datetime": "date_time"},
}


@dataclass(eq=False)
class Field:
    name: str
    type: str  # A key of SLOT_KINDS, or "options".
    descriptions: list[str]
    options: tuple[str, ...] = ()
    is_list: bool = False
    names: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)

    @property
    def array(self) -> str:
        """The name of the array of objects that it is in, if any."""
        return self.name.partition("[]")[0] if "[]" in self.name else ""


@dataclass(eq=False)
class Kind:
    name: str
    source: str
    fields: dict[str, Field] = field(default_factory=dict)
    items: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    templates: list[str] = field(default_factory=list)


def entries(line: str) -> list[str]:
    return [entry.strip() for entry in line.replace("\\n", "\n").split(" ; ") if entry.strip()]


def read_field(line: str) -> Field:
    declaration, _, descriptions = line.partition(": ")
    name, type = declaration.rstrip(":").split(maxsplit=1)
    is_list, type = type.endswith("[]"), type.removesuffix("[]").strip("()")
    options = BOOLEAN if type == "boolean" else tuple(type.split("|")) if "|" in type else ()
    if not options and type not in SLOT_KINDS:
        raise ValueError(f"{name} has the unknown type {type}")
    return Field(name, "options" if options else type, entries(descriptions), options, is_list)


def read_kind(source: str, block: str) -> Kind:
    name, *lines = block.splitlines()
    kind = Kind(name.strip(), source)
    templates = {"*": kind.items, "+": kind.sentences, "=": kind.templates}
    for line in filter(str.strip, lines):
        keyword, _, rest = line.strip().partition(" ")
        if keyword == "-":
            last = read_field(rest)
            kind.fields[last.name] = last
        elif keyword in templates:
            templates[keyword].append(re.sub(r"\\t", "\t", rest).replace("\\n", "\n"))
        elif keyword in ("names", "keys", "values", "shown"):
            getattr(last, keyword).extend(entries(rest))
        else:
            raise ValueError(f"{kind.name} has the unknown line {line}")
    return kind


def read_kinds(paths: list[Path]) -> Iterator[Kind]:
    for path in sorted(paths):
        for block in re.split(r"^kind ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            yield read_kind(path.stem.rstrip("-0123456789"), block)
