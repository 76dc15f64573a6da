"""Ways to make a new example of an old one, so that one pass differs from the next."""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from .examples import (
    BOOLEAN,
    EVERY,
    TURN,
    UNFIT,
    Example,
    Form,
    Mark,
    Pair,
    Slot,
    Span,
    Use,
    option_words,
)
from .repeats import Piece, chained, plain

JOINS = (" and ", " and ", ", and ", ", then ", " and then ", ". ", ". Also ", ", ", " and also ")
SENTENCE_JOINS = (" ", " Also, ", " Then ", " After that, ", " And ", " Next, ")
RETRACTIONS = (
    *(", actually no, ", " - sorry, I mean ", ", forget that, ", ", no, ", ". Wait, no. "),
    *(", or rather ", " oops I meant ", ", ignore that, ", ". On second thought, ", " no no "),
)
REFUSALS = (
    *(
        "don't _",
        "do not _",
        "please don't _",
        "no need to _",
        "never _",
        "I'd rather you didn't _",
    ),
    *("I never asked you to _", "did you _", "why did you _", "what if I _", "is it safe to _"),
    *("she told him to _", "I was going to _ but I changed my mind", "_, actually don't"),
)
OPENERS = (
    *("please _", "hey, _", "ok _", "could you _", "can you _", "I'd like you to _", "_ thanks"),
    *("don't forget to _", "why don't you _", "I need to _", "can I _", "let's _", "_ for me"),
)
REPLIES = ("_", "_", "_", "_.", "_ please", "it's _", "make it _", "um, _", "oh, _, thanks")
EVASIONS = ("never mind", "forget it", "I don't know", "what?", "hello", "hold on", "cancel that")
ACKNOWLEDGEMENTS = ("", "", "Done.", "OK.", "All set. Anything else?", "Here you are.")
COURTESIES = ("thanks", "thank you", "great", "ok", "perfect, cheers", "that is all", "nice one")
LONGEST_CHAIN = 700  # In characters.
LEADING = re.compile(r"\b(?:(?:to|in|at|on|for|from|the|my|a) ){1,2}\$?$")
COMMAND = re.compile(
    r"(turn|set|play|open|close|start|stop|send|add|switch|lock|unlock|call|book|order|move|"
    r"delete|make|put|dim|text|remind|show|create|cancel|run|mute|schedule|change|remove) ",
    re.IGNORECASE,
)


def is_command(example: Example) -> bool:
    return bool(example.uses and COMMAND.match(example.text) and not example.decoys)


def moved(use: Use, offset: int) -> Use:
    def shift(span: Span | None) -> Span | None:
        return span and (span[0] + offset, span[1] + offset)

    marks = tuple(replace(mark, span=shift(mark.span)) for mark in use.marks)
    return replace(use, marks=marks, stretch=shift(use.stretch))


def framed(example: Example, frame: str) -> Example:
    """The example's text in place of the frame's last underscore."""
    before, _, after = frame.rpartition("_")
    text = example.text
    if re.search(r"[\w,] $", before) and text[1:2].islower():
        text = text[0].lower() + text[1:]
    return replace(
        example,
        text=before + (text.rstrip(".?!") if after else text) + after,
        uses=tuple(moved(use, len(before)) for use in example.uses),
        decoys=tuple(moved(use, len(before)) for use in example.decoys),
    )


def withdrawn(example: Example) -> Example:
    return replace(example, uses=(), decoys=example.decoys + example.uses)


def numbered(use: Use, first: int) -> tuple[Mark, ...]:
    return tuple(
        replace(mark, calls=tuple(first + call for call in mark.calls or range(use.count)))
        for mark in use.marks
    )


def joined(first: Example, second: Example, rng: random.Random, join: str = "") -> Example:
    """Two requests said in one breath."""
    join = join or rng.choice(SENTENCE_JOINS if first.text[-1] in ".?!" else JOINS)
    cut = len(first.text + join)
    second = framed(second, first.text + join + "_")
    uses = {u.form: replace(u, stretch=u.stretch or (0, len(first.text))) for u in first.uses}
    for use in second.uses:
        use = replace(use, stretch=use.stretch or (cut, len(second.text)))
        if before := uses.get(use.form):
            marks = numbered(before, 0) + numbered(use, before.count)
            use = Use(use.form, marks, before.count + use.count)
        uses[use.form] = use
    decoys = first.decoys + second.decoys
    return replace(first, text=second.text, uses=tuple(uses.values()), decoys=decoys)


def reworded(example: Example, neighbour: Callable[[], Example], rng: random.Random) -> Example:
    def is_plain(each: Example) -> bool:
        has_items = any("[]" in slot.name for form in each.offered for slot in form.slots)
        return bool(each.uses) and not each.decoys and not has_items

    other, chance = neighbour(), rng.random()
    if is_plain(example) and is_plain(other) and other.text != example.text:
        if chance < 0.13:
            if is_command(other) and rng.random() < 0.15:
                other = withdrawn(framed(other, rng.choice(REFUSALS[:4])))
            first, second = rng.sample([example, other], 2)
            example = joined(first, second, rng)
            for _ in range(rng.choices((0, 1, 3, 20), (64, 20, 8, 8))[0]):
                is_new = is_plain(other := neighbour()) and other.text[1:] not in example.text
                if is_new and len(example.text + other.text) < LONGEST_CHAIN:
                    example = joined(example, other, rng)
            return example
        # What the new request leaves out might be meant to carry over.
        slots = [{mark.slot for use in e.uses for mark in use.marks} for e in (other, example)]
        if chance < 0.23 and slots[0] <= slots[1]:
            if chance < 0.18 and is_command(other) and is_command(example):
                return joined(withdrawn(other), example, rng, rng.choice(RETRACTIONS))
            if chance >= 0.19:
                between = TURN + rng.choice(ACKNOWLEDGEMENTS) + TURN
                return joined(withdrawn(other), example, rng, between)
    if is_plain(example) and rng.random() < 0.012:
        turns = "_", rng.choice(ACKNOWLEDGEMENTS), rng.choice(COURTESIES)
        return withdrawn(framed(example, TURN.join(turns)))
    if is_command(example) and rng.random() < 0.12:
        return withdrawn(framed(example, rng.choice(REFUSALS)))
    if is_command(example) and rng.random() < 0.14:
        return framed(example, rng.choice(OPENERS))
    return example


def retyped(example: Example, rng: random.Random) -> Example:
    """In another case, or as speech is transcribed. Every character keeps its place."""
    text = example.text
    if rng.random() < 0.1 and len(text.lower()) == len(text):
        text = text.lower()
        if not example.offered[0].is_record and rng.random() < 0.6:
            marks = (mark.span for use in example.uses for mark in use.marks if mark.span)
            ends = {end - 1 for _, end in marks}
            text = re.sub(r"[,.?!](?= |$)", lambda m: m[0] if m.start() in ends else " ", text)
    elif rng.random() < 0.3:
        text = text[0].upper()[0] + text[1:]
    return replace(example, text=text)


def other_form(form: Form, marks: list[Mark], rng: random.Random) -> Form:
    """With its slots and options reordered, and some of them or their words left out."""
    given = {mark.slot for mark in marks}
    absent = [slot for slot in form.slots if slot.name not in given and not slot.required]
    dropped = {slot.name for slot in rng.sample(absent, max(0, len(absent) - rng.randint(2, 5)))}
    # A value whose slot is gone teaches the others not to take it.
    if len(given) > 1 and not any(mark.calls for mark in marks) and rng.random() < 0.1:
        dropped.add(rng.choice(sorted(given)))
    is_bare = rng.random() < 0.12

    def vary(slot: Slot) -> Slot:
        options = slot.options
        if options != BOOLEAN:
            named = sorted({m.option for m in marks if m.slot == slot.name and m.option in options})
            others = [option for option in options if option not in named]
            kept = rng.sample(others, min(len(others), rng.randint(4, 10)))
            # Words that name an option which is gone are unfit.
            is_unlisted = len(options) > 3 and not form.is_record and rng.random() < 0.06
            kept += rng.sample(named, max(0, len(named) - is_unlisted))
            options = tuple(rng.sample(kept, len(kept)))
        description = "" if is_bare or rng.random() < 0.05 else slot.description
        return replace(slot, options=options, description=description)

    slots = [vary(slot) for slot in form.slots if slot.name not in dropped]
    if rng.random() < 0.5:
        rng.shuffle(slots)
    if form.is_record and rng.random() < 0.6:
        form = replace(form, name="", description="")
    elif rng.random() < 0.04:
        form = replace(form, description="")
    return replace(form, slots=tuple(slots))


def with_other_forms(example: Example, rng: random.Random) -> Example:
    marks: dict[Form, list[Mark]] = {}
    for use in example.uses + example.decoys:
        marks.setdefault(use.form, []).extend(use.marks)
    forms = {form: other_form(form, own, rng) for form, own in marks.items()}

    def refitted(use: Use) -> Use:
        options = {slot.name: (*slot.options, None, EVERY) for slot in forms[use.form].slots}
        kept = (mark for mark in use.marks if mark.slot in options)
        own = (m if m.option in options[m.slot] else replace(m, option=UNFIT) for m in kept)
        return replace(use, form=forms[use.form], marks=tuple(own))

    return replace(
        example,
        uses=tuple(map(refitted, example.uses)),
        decoys=tuple(map(refitted, example.decoys)),
        offered=tuple(forms.get(form, form) for form in example.offered),
    )


def said_alone(example: Example, mark: Mark, is_bare: bool, rng: random.Random) -> Piece:
    begin, end = mark.span or (0, 0)
    before, value, after = "", example.text[begin:end], ""
    slot = example.uses[0].form.slot(mark.slot)
    if mark.option in slot.options and (is_bare or slot.options != BOOLEAN) and rng.random() < 0.6:
        value = option_words(slot, mark.option or "")
    if not is_bare:
        leading = LEADING.search(example.text[:begin])
        unit = re.match(r"%| ?[a-z]+", example.text[end:])
        before, after = (
            leading[0] if leading else "",
            unit[0] if unit and value[-1].isdigit() else "",
        )
    return chained([plain(before), (value, [replace(mark, span=(0, len(value)))]), plain(after)])


def reply(example: Example, other: Example, rng: random.Random) -> Pair:
    """What someone says when asked for a call's missing values: some of them, or something else."""
    use = example.uses[0]
    slots = list(dict.fromkeys(mark.slot for mark in use.marks))
    given = rng.sample(slots, min(len(slots), rng.choice((1, 1, 2, 3))))
    # Some values are given unasked, and some are asked for in vain.
    asked = [
        slot.name
        for slot in use.form.slots
        if slot.name == given[0] or rng.random() < (0.6 if slot.name in given else 0.08)
    ]
    form = replace(use.form, asked=tuple(asked))
    marks = [mark for mark in use.marks if mark.slot in given]
    if not all(mark.span for mark in marks) or rng.random() < 0.3:
        return Pair(rng.choice([other.text, other.text, rng.choice(EVASIONS)]), Use(form, (), 0))

    before, after = rng.choice(REPLIES).split("_")
    pieces = [plain(before)]
    for index, mark in enumerate(marks):
        is_bare = len(given) == len(asked) == 1 and rng.random() < 0.6
        link = " and " if mark.slot == marks[index - 1].slot else rng.choice((" ", ", ", " and "))
        pieces += [plain(link * (index > 0)), said_alone(example, mark, is_bare, rng)]
    text, placed = chained([*pieces, plain(after)])
    numbers = sorted({call for mark in placed for call in mark.calls if "[]" not in mark.slot})
    is_several = len({mark.calls for mark in placed if mark.calls}) > 1 and numbers
    return Pair(text, Use(form, tuple(placed), len(numbers) if is_several else 1))
