"""Right and wrong calls in words, for the check. src/calls/pointer/check.cpp words them alike."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from network import Branch

from .examples import EVERY, UNFIT, Example, Form, Mark, Span, Use, option_words, words_of
from .layout import Arranger

MAX_VALUE_TOKENS = 32
MOST_WRONG = 2
# The engine shows a number with the unit that its reader took.
UNIT = re.compile(r"%| ?(?:[a-z]{1,2}|[a-z]+s|percent|feet)\b(?<!\b(?:as|at|in|is|of|on|or|to))")


@dataclass(frozen=True)
class Value:
    slot: str
    words: str
    item: int = -1  # In an array of objects.


Call = list[Value]


@dataclass(frozen=True)
class Claim:
    """That the text asks for the tool with these values, and perhaps with others too."""

    values: Call
    holds: bool
    kind: str
    wrong: Call | None = None  # Its values that the nearest right call lacks, if there is one.


# With no form, each claim is that its one value, a clause of the text, is a request of its own.
Question = tuple[Form | None, list[Claim]]


def clauses_of(text: str) -> list[Span]:
    """Much as src/english/clauses.cpp has them, without the words and signs that join them."""
    joints = re.finditer(r"(?:[.?!;,]+(?= |$)|\b(?:and|then|also|but|plus)\b|$)\s*", text, re.I)
    edges = [0, *(edge for joint in joints for edge in joint.span())]
    return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=False) if " " in text[a : b - 1]]


def asides(example: Example, request: str, rng: random.Random) -> Question:
    """Of the clauses that hold no value, `request` asks for more, and the others do not."""
    places = [mark.span for use in example.uses for mark in use.marks if mark.span]
    clauses = [
        example.text[begin:end].strip()
        for begin, end in clauses_of(example.text)
        if not any(first < end and begin < last for first, last in places)
    ]
    own = [clause for clause in clauses if clause.lower() in request.lower()]
    # With no values, one of the others is the request itself.
    others = [clause for clause in clauses if clause not in own and places]
    chosen = own[:1] + rng.sample(others, min(2, len(others)))
    return None, [Claim([Value("", each)], each in own, "aside") for each in chosen]


def leaf_of(form: Form, values: Call, arranger: Arranger) -> tuple[list[int], dict[Value, int]]:
    """Its tokens, and where each value starts."""
    order = [slot.name for slot in form.slots]
    tokens: list[int] = []
    starts = {}
    last = None
    for value in sorted(values, key=lambda value: (value.item, order.index(value.slot))):
        is_same = last == (value.slot, value.item)
        tokens += arranger.ids("and" if is_same else words_of(value.slot) + ":")
        starts[value] = len(tokens)
        tokens += arranger.ids(value.words)[:MAX_VALUE_TOKENS]
        last = value.slot, value.item
    return tokens, starts


def branch_of(question: Question, arranger: Arranger) -> Branch:
    form, claims = question
    if form is None:
        leaves = [arranger.ids(claim.values[0].words)[:MAX_VALUE_TOKENS] for claim in claims]
        return Branch(arranger.ids("A further request:"), leaves)
    name, description = arranger.heading(form.name, form.description)
    asked = arranger.ids("The user wants to") + name + description
    return Branch(asked, [leaf_of(form, claim.values, arranger)[0] for claim in claims])


class Claims:
    """For one tool. A rival is a right call with one change, and may turn out to be right too."""

    def __init__(self, example: Example, use: Use, rng: random.Random) -> None:
        self.example, self.use, self.form, self.rng = example, use, use.form, rng
        self.shows_units = rng.random() < 0.7
        self.decoys = [v for mark in example.decoys_of(use.form) for v in self.values(mark)]
        self.calls = [self.call(number) for number in range(use.count)]

    def said(self, mark: Mark) -> str:
        begin, end = mark.span or (0, 0)
        words = self.example.text[begin:end]
        unit = words[-1:].isdigit() and self.shows_units and UNIT.match(self.example.text, end)
        return words + unit[0] if unit else words

    def values(self, mark: Mark) -> Call:
        slot = self.form.slot(mark.slot)
        item = mark.calls[0] if "[]" in mark.slot and mark.calls else -1
        if mark.option == UNFIT or not (mark.option or mark.span):
            return []
        if not mark.option:
            return [Value(mark.slot, self.said(mark), item)]
        options = slot.options if mark.option == EVERY else (mark.option,)
        return [Value(mark.slot, option_words(slot, option), item) for option in options]

    def call(self, number: int) -> Call:
        """It has each option that "every" allows, though a claim may have only one."""
        return [
            value
            for mark in self.use.marks
            if "[]" in mark.slot or not mark.calls or number in mark.calls
            for value in self.values(mark)
            if mark.option != EVERY or value not in self.decoys
        ]

    def claim(self, values: Call, kind: str) -> Claim:
        def lacked_by(call: Call) -> Call:
            facts = {(value.slot, value.words.lower()) for value in call}
            return [value for value in values if (value.slot, value.words.lower()) not in facts]

        lacked = sorted(map(lacked_by, self.calls), key=len)
        is_clear = len(lacked) == 1 or (lacked and len(lacked[0]) < len(lacked[1]))
        return Claim(values, [] in lacked, kind, lacked[0] if is_clear else None)

    def changed(self, call: Call, *values: Value) -> Call:
        for value in values:
            is_list = self.form.slot(value.slot).is_list or "[]" in value.slot
            call = [v for v in call if v != value and (is_list or v.slot != value.slot)] + [value]
        return call

    def takes(self, name: str, value: Value) -> bool:
        """Whether the pointer could give that slot this value of another."""
        slot, other = self.form.slot(name), self.form.slot(value.slot)
        if slot.options:
            return value.words in (option_words(slot, option) for option in slot.options)
        return slot.kind == other.kind

    def foreign(self) -> Iterator[Value]:
        """The values that the text gives other tools."""
        for use in self.example.uses:
            for mark in use.marks if use.form != self.form else ():
                kind = use.form.slot(mark.slot).kind
                for slot in self.form.slots:
                    if mark.option and mark.option in slot.options:
                        yield Value(slot.name, option_words(slot, mark.option))
                    elif mark.span and not mark.option and slot.kind == kind:
                        yield Value(slot.name, self.said(mark))

    def rivals(self, call: Call) -> Iterator[tuple[str, float, list[Call]]]:
        """Each kind of rival, with its weight."""
        rng, slots = self.rng, self.form.slots
        unfit = []
        for mark in self.use.marks:
            slot = self.form.slot(mark.slot)
            number = re.search(r"\d\S*( [a-z]+s\b)?|\w+$", self.said(mark))
            if mark.option == UNFIT and slot.options:
                unfit += [Value(slot.name, option_words(slot, each)) for each in slot.options]
            elif mark.option == UNFIT and number:
                unfit.append(Value(slot.name, number[0]))
        others = [value for other in self.calls for value in other]
        options = [Value(s.name, option_words(s, each)) for s in slots for each in s.options]
        for kind, weight, values in (
            ("decoy", 12, self.decoys),
            ("unfit", 12, unfit),
            ("mixed", 5, others),
            ("foreign", 5, list(self.foreign())),
            ("option", 1.5, options),
        ):
            yield kind, weight, [self.changed(call, value) for value in values]
        yield "decoy", 6, [self.changed(call, *rng.sample(self.decoys, len(self.decoys)))]

        moved = []
        for value in call:
            for name in (s.name for s in slots if s.name != value.slot):
                if self.takes(name, value):
                    back = [Value(value.slot, v.words) for v in call if v.slot == name]
                    rest = [v for v in call if v != value or rng.random() < 0.3]
                    back = [v for v in back if self.takes(value.slot, Value(name, v.words))]
                    moved.append(self.changed(rest, Value(name, value.words), *back[:1]))
        yield "twin", 2.5, moved

    def of_meant(self) -> Iterator[Claim]:
        rng = self.rng
        if rng.random() < 0.8:
            yield self.claim([], "tool")
        calls = [self.changed([], *rng.sample(call, len(call))) for call in self.calls]
        calls = rng.sample(calls, min(len(calls), 2))
        yield from (self.claim(call, "call") for call in calls if call)
        if len(calls[0]) > 1 and rng.random() < 0.2:
            yield self.claim(rng.sample(calls[0], len(calls[0]) - 1), "call")

        kinds = []
        for kind, weight, rivals in self.rivals(rng.choice(calls)):
            wrong = [claim for claim in (self.claim(r, kind) for r in rivals) if not claim.holds]
            if wrong and rng.random() < weight / 2:
                kinds.append((rng.random() ** (1 / weight), rng.choice(wrong)))
        kinds.sort(key=lambda each: -each[0])
        yield from {frozenset(claim.values): claim for _, claim in kinds[:MOST_WRONG]}.values()

    def of_unmeant(self) -> Iterator[Claim]:
        yield self.claim([], "no tool")
        foreign = list(self.foreign())
        values = self.decoys or self.rng.sample(foreign, min(2, len(foreign)))
        if values and (self.decoys or self.rng.random() < 0.3):
            yield self.claim(self.changed([], *values), "no call")

    def question(self) -> Question:
        return self.form, list(self.of_meant() if self.calls else self.of_unmeant())
