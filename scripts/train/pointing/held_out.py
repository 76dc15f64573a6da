"""Writes the held-out examples as rows for `npm run calibrate`, which runs the real engine."""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from .examples import BOOLEAN, EVERY, TURN, UNFIT, Example, Form, Mark, Slot, Use
from .mixture import Mixture
from .variants import joined

TYPES = {"integer": "integer", "number": "number"}
FORMATS = {"date": "date", "time": "time", "date_time": "date-time"}
OFFERED = 5


def slot_schema(slot: Slot) -> Any:
    schema: Any = {"type": "boolean" if slot.options == BOOLEAN else TYPES.get(slot.kind, "string")}
    if slot.options and slot.options != BOOLEAN:
        schema["enum"] = slot.options
    if slot.kind in FORMATS:
        schema["format"] = FORMATS[slot.kind]
    schema = {"type": "array", "items": schema} if slot.is_list else schema
    return {**schema, "description": slot.description}


def schema_of(form: Form) -> Any:
    def new_object() -> Any:
        return {"type": "object", "properties": {}, "required": []}

    root = new_object()
    for slot in form.slots:
        parent = root
        for step in (steps := slot.name.split(".")):
            key = step.removesuffix("[]")
            if slot.required and key not in parent["required"]:
                parent["required"].append(key)
            if step is steps[-1]:
                parent["properties"][key] = slot_schema(slot)
            elif key == step:
                parent = parent["properties"].setdefault(key, new_object())
            else:
                array = {"type": "array", "items": new_object()}
                parent = parent["properties"].setdefault(key, array)["items"]
    return root


def value_of(mark: Mark, slot: Slot, text: str) -> Any:
    """Where only the engine's readers know the value, its `span` stands for it."""
    if mark.value is not None:
        return mark.value
    if mark.option:
        return mark.option == "true" if slot.options == BOOLEAN else mark.option
    begin, end = mark.span or (0, 0)
    start = text.rfind(TURN) + 1
    if begin < start and text[begin:end].isdigit() and slot.kind in TYPES:
        return int(text[begin:end])  # A value of an earlier turn has no span.
    return text[begin:end] if slot.kind == "text" else {"span": (begin - start, end - start)}


def calls_of(example: Example, use: Use) -> Iterator[list[Mark]]:
    """The marks of each call, with "every" spelt out."""
    excepted = {(mark.slot, mark.option) for mark in example.decoys_of(use.form)}
    for call in range(use.count):
        choices = []
        for mark in use.marks:
            slot = use.form.slot(mark.slot)
            if "[]" in mark.slot or not mark.calls or call in mark.calls:
                options = [each for each in slot.options if (slot.name, each) not in excepted]
                own = [replace(mark, option=o) for o in options] if mark.option == EVERY else [mark]
                choices += [[each] for each in own] if slot.is_list else [own]
        yield from map(list, product(*choices))


def arguments_of(text: str, form: Form, marks: list[Mark]) -> Any:
    slots = {slot.name: slot for slot in form.slots}
    unfit = {mark.slot for mark in marks if mark.option == UNFIT}
    arguments: Any = {}
    for mark in (mark for mark in marks if mark.slot not in unfit):
        *steps, key = mark.slot.split(".")
        parent = arguments
        for step in steps:
            if step.endswith("[]"):
                items = parent.setdefault(step[:-2], [])
                item = mark.calls[0] if mark.calls else 0
                items += [{} for _ in range(item + 1 - len(items))]
                parent = items[item]
            else:
                parent = parent.setdefault(step, {})
        value = value_of(mark, slots[mark.slot], text)
        parent[key] = [*parent.get(key, []), value] if slots[mark.slot].is_list else value
    return {key: [value] for key, value in arguments.items()}


def row_of(example: Example, offered: list[Form]) -> Any:
    if offered[0].is_record:
        absent = {re.split(r"[.\[]", slot.name)[0]: [""] for slot in offered[0].slots}
        answer = absent | arguments_of(example.text, offered[0], list(example.uses[0].marks))
        return {"text": example.text, "schema": schema_of(offered[0]), "answer": answer}
    tools = [
        {"name": form.name, "description": form.description, "parameters": schema_of(form)}
        for form in offered
    ]
    calls = [(use.form, marks) for use in example.uses for marks in calls_of(example, use)]
    answers = [
        {"name": form.name, "arguments": arguments_of(example.text, form, marks)}
        for form, marks in calls
    ]
    *earlier, query = example.text.split(TURN)
    messages = [
        {"role": "assistant" if index % 2 else "user", "content": content}
        for index, content in enumerate(earlier)
    ]
    is_unfit = any(mark.option == UNFIT for _, marks in calls for mark in marks)
    asked = {"query": query, "messages": messages, "tools": tools}
    return {**asked, "answers": answers, "incomplete": is_unfit}


def write_held_out(path: Path, examples: list[Example], spare: list[Form]) -> None:
    mixture = Mixture(examples, spare, 0)
    rng = random.Random(0)
    rows = []
    for example in examples:
        others = [each for each in mixture.groups[example.group] if each.uses and not each.decoys]
        if example.source == "spoken" and example.uses and rng.random() < 0.12:
            example = joined(example, rng.choice([e for e in others if e is not example]), rng)
        offered = {form.name: form for form in example.offered}
        for _ in range(OFFERED if example.source == "seal" else 0):
            if len(offered) < OFFERED:
                distractor = mixture.distractor(example)
                offered.setdefault(distractor.name, distractor)
        rows.append({"source": example.source, **row_of(example, list(offered.values()))})
    rng.shuffle(rows)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
