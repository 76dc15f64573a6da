"""Reads the model-labelled examples of scripts/train/data, whose README gives the notation."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .examples import BOOLEAN, EVERY, TURN, UNFIT, Example, Form, Mark, Slot, Span, Use

KINDS = {"string": "text", "email": "text", "datetime": "date_time"}
SCALARS = {"string", "email", "datetime", "integer", "number", "date", "time"}


def read_slot(line: str) -> Slot:
    declaration, _, description = line.partition(": ")
    name, kind = declaration.rstrip(":").split(maxsplit=1)
    is_list = kind.endswith("[]")
    kind = kind.removesuffix("[]").strip("()")
    options: tuple[str, ...] = ()
    if kind not in SCALARS:
        options = BOOLEAN if kind == "boolean" else tuple(kind.split("|"))
    kind = "options" if options else KINDS.get(kind, kind)
    return Slot(name.replace("!", ""), description, kind, options, is_list, "!" in name)


def read_mark(label: str, span: Span, form: Form) -> Mark:
    label, _, numbers = label.partition("#") if re.search(r"#[\d,]+$", label) else (label, "", "")
    name, _, option = label.partition("=")
    slot = next((slot for slot in form.slots if slot.name == name), None)
    if slot is None or option not in (UNFIT, *((EVERY, *slot.options) if slot.options else ("",))):
        raise ValueError(f"{form.name} has no {label}")
    calls = tuple(int(number) - 1 for number in numbers.split(",") if number)
    return Mark(name, span, option or None, calls)


def read_labels(line: str) -> tuple[str, list[tuple[str, Span]]]:
    """The line's text, and each label with the span that it is on."""
    text = ""
    labelled = []
    line = line.replace("\\n", "\n").replace(" // ", TURN)
    for index, piece in enumerate(re.split(r"\{([^{}]*\|[^{}]*)\}", line)):
        words, *labels = piece.split("|") if index % 2 else [piece]
        labelled += [(label, (len(text), len(text + words))) for label in labels]
        text += words
    return text, labelled


def read_line(line: str, own: Form, forms: list[Form]) -> Example:
    text, labelled = read_labels(line[2:])
    is_request = line.startswith(">")
    by_name = {form.name: form for form in forms}
    marks: dict[Form, list[Mark]] = {own: []} if is_request else {}
    places: dict[Form, list[Span]] = defaultdict(list)
    decoys: dict[Form, list[Mark]] = defaultdict(list)
    for label, span in labelled:
        found = re.fullmatch(r"(~?)(?:([^:=]+):)?(.*)", label)
        if not found or (found[2] and found[2] not in by_name):
            raise ValueError(f"{label} names no tool of the group")
        form = by_name.get(found[2], own)
        is_decoy = found[1] or not is_request
        kept = decoys[form] if is_decoy else marks.setdefault(form, [])
        kept += [read_mark(found[3], span, form)] if found[3][:1] not in ("", "#") else []
        places[form] += [] if is_decoy else [span]

    def use_of(form: Form) -> Use:
        numbers = [call for mark in marks[form] if "[]" not in mark.slot for call in mark.calls]
        spans = places[form] if len(marks) > 1 else []
        stretch = (min(spans)[0], max(spans)[1]) if spans else None
        if TURN in text:
            stretch = text.rindex(TURN) + 1, len(text)
        return Use(form, tuple(marks[form]), max(numbers, default=0) + 1, stretch)

    # The form that it was written against comes first.
    offered = (own, *(form for form in forms if form != own))
    unused = tuple(Use(form, tuple(each), 0) for form, each in decoys.items())
    return Example("", text, tuple(map(use_of, marks)), offered, decoys=unused)


def read_group(source: str, group: str) -> Iterator[Example]:
    title, *blocks = re.split(r"^(?=tool |record )", group, flags=re.MULTILINE)
    forms = []
    for block in blocks:
        header, *lines = block.splitlines()
        keyword, _, rest = header.partition(" ")
        name, _, description = rest.partition(":")
        slots = tuple(read_slot(line[2:]) for line in lines if line.startswith("- "))
        forms.append(Form(name, description.strip(), slots, keyword == "record"))
    name = f"{source}/{title.strip()}"
    for form, block in zip(forms, blocks, strict=True):
        for line in block.splitlines():
            if line.startswith(("> ", "! ")):
                try:
                    yield replace(read_line(line, form, forms), source=source, group=name)
                except ValueError as error:
                    print(f"Skipped a line of {name}: {error}: {line}", file=sys.stderr)


def read_written(folder: Path) -> Iterator[Example]:
    for path in sorted(folder.glob("*.txt")):
        for group in re.split(r"^group ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            yield from read_group(path.stem.rstrip("-0123456789"), group)
