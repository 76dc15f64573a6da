"""Reads JSON Lines of requests, tools and answers, and finds each answer in its request."""

import calendar
import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from .examples import BOOLEAN, Example, Form, Mark, Slot, Span, Use, words_of

FORMATS = {"date": "date", "time": "time", "date-time": "date_time"}
SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"


def read_slots(schema: Any, path: str = "", required: bool = True) -> Iterator[Slot]:
    for key, member in schema.get("properties", {}).items():
        is_required = required and key in schema.get("required", [])
        is_list = member.get("type") == "array"
        value = member.get("items", {}) if is_list else member
        kind = value.get("type")
        if "properties" in value:
            yield from read_slots(value, f"{path}{key}{'[]' if is_list else ''}.", is_required)
            continue
        options = BOOLEAN if kind == "boolean" else tuple(map(label_of, value.get("enum", [])))
        if kind not in ("integer", "number"):
            kind = FORMATS.get(value.get("format"), "text")
        kind = "options" if options else kind
        yield Slot(path + key, member.get("description", ""), kind, options, is_list, is_required)


def read_form(tool: Any) -> Form:
    tool = tool.get("function", tool)
    schema = tool.get("parameters") or tool.get("inputSchema") or {}
    return Form(tool["name"], tool.get("description", ""), tuple(read_slots(schema)))


def label_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def spellings(value: Any) -> Iterator[str]:
    """Patterns for the ways in which a request may say a value."""
    if not isinstance(value, str):
        whole, _, fraction = f"{value:,}".partition(".")
        decimals = rf"\.{fraction}0*" if fraction.strip("0") else r"(?:\.0+)?"
        yield rf"(?<![\w.]){whole.replace(',', ',?')}{decimals}(?![.,]?\d)"
        if value in range(13):
            yield rf"\b{SMALL_NUMBERS.split()[int(value)]}\b"
        if 0 < value < 1:
            yield rf"(?<![\w.]){round(value * 100, 6):g}(?=%)"
        return
    yield rf"(?<!\w)(?-i:{re.escape(value)})(?!\w)"
    yield rf"(?<!\w){re.escape(value)}(?!\w)"
    yield rf"(?<!\w){re.escape(words_of(value))}(?!\w)"
    if date := re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)", value):
        month = rf"{calendar.month_abbr[int(date[2])]}\w*\.?"
        day = rf"{int(date[3])}(?:st|nd|rd|th)?"
        yield rf"\b(?:{month} {day}|{day} (?:of )?{month})\b(?:,? {date[1]})?"


def locate(value: Any, text: str, slot: Slot, form: Form, taken: set[Span]) -> Span | None:
    """Of several mentions, the one with the most words of the slot and its form close by."""
    cues = set(f"{words_of(slot.name)} {words_of(form.name)}".split())

    def fit(span: Span) -> tuple[bool, int]:
        nearby = text[max(0, span[0] - 60) : span[1] + 25].lower()
        return span not in taken, sum(cue in nearby for cue in cues)

    for pattern in spellings(value):
        spans = [found.span() for found in re.finditer(pattern, text, re.IGNORECASE) if found[0]]
        if spans:
            return max(spans, key=fit)
    return None


def leaves(value: Any, path: str, item: tuple[int, ...]) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from leaves(member, f"{path}.{key}" if path else key, item)
    elif isinstance(value, list):
        for index, member in enumerate(value):
            is_object = isinstance(member, dict)
            yield from leaves(member, path + "[]" * is_object, (index,) if is_object else item)
    elif value not in (None, ""):
        yield path, value, item


def read_use(text: str, form: Form, calls: list[Any]) -> Use:
    slots = {slot.name: slot for slot in form.slots}
    owners: dict[tuple[str, str], tuple[Any, list[int]]] = {}
    for call, arguments in enumerate(calls):
        for name, value, item in leaves(arguments, "", ()):
            if name not in slots:
                raise ValueError(f"{form.name} has no parameter {name}")
            owners.setdefault((name, label_of(value)), (value, []))[1].extend(item or [call])
    marks: list[Mark] = []
    for (name, label), (value, numbers) in owners.items():
        slot = slots[name]
        if slot.options and label not in slot.options:
            raise ValueError(f"{label} is not an option of {name}")
        taken = {mark.span for mark in marks if mark.span}
        span = None if isinstance(value, bool) else locate(value, text, slot, form, taken)
        is_shared = len(numbers) == len(calls) and "[]" not in name
        option = label if slot.options else None
        marks.append(Mark(name, span, option, () if is_shared else tuple(numbers), value))
    return Use(form, tuple(marks), len(calls))


def sentence_of(use: Use, text: str) -> Span | None:
    """The sentence that holds most of the use's values and of its tool's name."""
    cues = words_of(use.form.name).split()

    def fit(span: Span) -> int:
        values = sum(span[0] <= mark.span[0] < span[1] for mark in use.marks if mark.span)
        return values + sum(cue in text[span[0] : span[1]].lower() for cue in cues)

    sentences = [found.span() for found in re.finditer(r"\S.*?(?:[.?!](?= [A-Z])|$)", text)]
    best = max(sentences, key=fit)
    return best if fit(best) > 1 else None


def first_forms(acceptable: Any) -> Any:
    """An evaluation row lists each value's acceptable forms."""
    return {key: values[0] for key, values in acceptable.items()}


def read_row(row: Any, source: str, group: str, catalogue: dict[str, Form]) -> Example:
    if "schema" in row:
        schema = row["schema"]
        name, description = schema.get("title", ""), schema.get("description", "")
        form = Form(name, description, tuple(read_slots(schema)), is_record=True)
        use = read_use(
            row["text"], form, [first_forms(row["answer"]) if "answer" in row else row["value"]]
        )
        return Example(source, row["text"], (use,), (form,), group)

    offered = [
        catalogue[each] if isinstance(each, str) else read_form(each) for each in row["tools"]
    ]
    calls: dict[str, list[Any]] = {}
    for call in row.get("calls", []):
        calls.setdefault(call["name"], []).append(call["arguments"])
    for call in row.get("answers", []):
        calls.setdefault(call["name"], []).append(first_forms(call["arguments"]))
    forms = {form.name: form for form in offered}
    uses = tuple(read_use(row["query"], forms[name], each) for name, each in calls.items())
    if len(uses) > 1:
        uses = tuple(replace(use, stretch=sentence_of(use, row["query"])) for use in uses)
    return Example(source, row["query"], uses, tuple(offered), group)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())


def read_catalogue(path: Path) -> dict[str, Form]:
    forms = (read_form(json.loads(line)) for _, line in read_lines(path))
    return {form.name: form for form in forms}


def read_rows(path: Path, source: str, catalogue: dict[str, Form]) -> Iterator[Example]:
    for number, line in read_lines(path):
        try:
            yield read_row(json.loads(line), source, f"{source}/{number}", catalogue)
        except KeyError as error:
            raise SystemExit(f"{path}, line {number}: {error} is missing.") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise SystemExit(f"{path}, line {number}: {error}.") from error
