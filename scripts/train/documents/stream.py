"""An endless, varied stream of schemas, each with a few documents to read beside it."""

import random
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pointing.examples import EVERY, TURN, UNFIT, Example, Form, Pair, Use
from pointing.repeats import renumbered
from pointing.variants import other_form

from .kinds import Field, Kind
from .layouts import Document
from .schemas import Schema
from .values import Values

LESSON_CHARACTERS = 700
MOST_TEXTS = 7
# What a scanner takes each for.
MISREAD = dict(zip("OolIiSBecmnt.,:", "00I1l58cenrf,.;", strict=True))


def is_record(example: Example) -> bool:
    """A request for one call is also a record of that tool's fields."""
    is_once = [use.count for use in example.uses] == [1] and TURN not in example.text
    return is_once and all(mark.option not in (UNFIT, EVERY) for mark in example.uses[0].marks)


def with_passage(kind: Kind, rng: random.Random) -> Kind:
    """As a form with a field of free text, which may run to a paragraph."""
    name = rng.choice(("notes", "comments", "message", "remarks", "body", "details", "abstract"))
    passage = Field(name, "passage", [f"The {name}, in full", "The whole free text"])
    fields = dict(rng.sample(list(kind.fields.items()), 3)) | {name: passage}
    return Kind(kind.name, "passages", {n: each for n, each in fields.items() if not each.array})


def scanned(text: str, rng: random.Random) -> str:
    """In one case, wrapped or misread. Every character keeps its place."""
    chance = rng.random()
    cased = text.upper() if chance < 0.1 else text.lower() if chance < 0.15 else text
    text = cased if len(cased) == len(text) else text
    if rng.random() < 0.15:
        width = rng.randint(35, 80)
        lines = [
            "\n".join(textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False))
            for line in text.split("\n")
        ]
        pairs = zip(text.split("\n"), lines, strict=True)
        text = "\n".join(new if new.replace("\n", " ") == old else old for old, new in pairs)
    if rng.random() < 0.07:
        misread = r"(?<=[A-Za-z]{2})."
        text = re.sub(
            misread, lambda m: MISREAD.get(m[0], m[0]) if rng.random() < 0.05 else m[0], text
        )
    return text


class Stream:
    def __init__(
        self, kinds: list[Kind], examples: list[Example], values: Values, rng: random.Random
    ) -> None:
        self.values, self.rng = values, rng
        self.kinds: dict[str, list[Kind]] = defaultdict(list)
        for kind in kinds:
            self.kinds[kind.source].append(kind)
        by_form: dict[tuple[str, Form], list[Example]] = defaultdict(list)
        for example in filter(is_record, examples):
            by_form[example.source, example.uses[0].form].append(example)
        self.written: dict[str, list[list[Example]]] = defaultdict(list)
        for (source, _), own in by_form.items():
            self.written[source] += self.in_lessons(iter(own))
        for name, lessons in self.written.items():
            random.Random(name).shuffle(lessons)

    @staticmethod
    def in_lessons(examples: Iterator[Example]) -> Iterator[list[Example]]:
        lesson: list[Example] = []
        for example in examples:
            lesson.append(example)
            if len(lesson) == MOST_TEXTS or sum(len(e.text) for e in lesson) > LESSON_CHARACTERS:
                yield lesson
                lesson = []
        if lesson:
            yield lesson

    def generated(self, kind: Kind) -> list[Example]:
        if kind.source in ("forms", "office") and self.rng.random() < 0.07:
            kind = with_passage(kind, self.rng)
        schema = Schema(kind, self.rng)
        made = (Document(kind, schema, self.values, self.rng).write() for _ in range(MOST_TEXTS))
        return next(self.in_lessons(example for example in made if example.text), [])

    def varied(self, examples: list[Example]) -> list[Example]:
        rng, original = self.rng, examples[0].uses[0].form
        if not original.is_record:
            examples = [renumbered(each, rng) for each in examples]
        marks = [m for each in examples for m in each.uses[0].marks + each.decoys_of(original)]
        form = other_form(replace(original, is_record=True), marks, rng)
        if len(form.slots) > 3 and rng.random() < 0.3:
            form = replace(form, slots=tuple(s for s in form.slots if rng.random() < 0.75))
        names = {slot.name for slot in form.slots}

        def refitted(example: Example) -> Example:
            marks = tuple(mark for mark in example.uses[0].marks if mark.slot in names)
            decoys = tuple(mark for mark in example.decoys_of(original) if mark.slot in names)
            uses, unused = (Use(form, marks),), (Use(form, decoys, 0),)
            return replace(example, uses=uses, offered=(form,), decoys=unused)

        return list(map(refitted, examples)) if names else []

    def lessons(self, shares: Mapping[str, float], drawn: Counter[str]) -> Iterator[list[Pair]]:
        """The pairs of one lesson share their form."""
        names = [name for name in shares if name in self.kinds or name in self.written]
        while True:
            [name] = self.rng.choices(names, [shares[name] for name in names])
            drawn[name] += 1
            if name in self.kinds:
                examples = self.generated(self.kinds[name][drawn[name] % len(self.kinds[name])])
            else:
                examples = self.varied(self.written[name][drawn[name] % len(self.written[name])])
            if examples:
                yield [
                    Pair(scanned(e.text, self.rng), e.uses[0], e.decoys[0].marks) for e in examples
                ]
