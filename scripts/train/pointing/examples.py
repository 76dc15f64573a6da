"""What the pointer learns from: a text, a form, and the places in the text that fill it."""

import re
from dataclasses import dataclass

Span = tuple[int, int]


@dataclass(frozen=True)
class Slot:
    name: str  # A dotted path.
    description: str
    kind: str  # text, integer, number, date, time, date_time or options
    options: tuple[str, ...] = ()
    is_list: bool = False
    required: bool = False


BOOLEAN = ("true", "false")
# In place of an option: words that cannot fill their slot, and words that mean all its options.
UNFIT, EVERY = "?", "*"
TURN = "\x1e"  # Parts the turns of a conversation, which are the user's and the assistant's.


@dataclass(frozen=True)
class Form:
    """A tool, or the schema of a record."""

    name: str
    description: str
    slots: tuple[Slot, ...]
    is_record: bool = False
    asked: tuple[str, ...] = ()  # The slots that the app has just asked for, if any.

    def slot(self, name: str) -> Slot:
        return next(slot for slot in self.slots if slot.name == name)


@dataclass(frozen=True)
class Mark:
    slot: str
    span: Span | None  # None if the text gives the value, but nobody knows where.
    option: str | None = None
    calls: tuple[int, ...] = ()  # The calls or items that it belongs to. Empty for all.
    value: object = None  # As a row gave it.


@dataclass(frozen=True)
class Use:
    """A form that a text fills, once or several times."""

    form: Form
    marks: tuple[Mark, ...]
    count: int = 1
    stretch: Span | None = None  # The part of the text that asks for it, if others ask for more.


@dataclass(frozen=True)
class Example:
    source: str
    text: str
    uses: tuple[Use, ...]
    offered: tuple[Form, ...]  # Includes the used ones.
    group: str = ""  # Examples of one group are all trained on, or all held out.
    decoys: tuple[Use, ...] = ()  # Words that look like values, and must not be used.

    def decoys_of(self, form: Form) -> tuple[Mark, ...]:
        return tuple(m for use in self.decoys if use.form == form for m in use.marks)


@dataclass(frozen=True)
class Pair:
    """What the pointer reads in one pass."""

    text: str
    use: Use  # With a count of 0 if the text does not call for the form.
    decoys: tuple[Mark, ...] = ()


def option_words(slot: Slot, option: str) -> str:
    return {"true": "yes", "false": "no"}[option] if slot.options == BOOLEAN else words_of(option)


def words_of(name: str) -> str:
    """`getHTTPStatus.v2` as `get http status v2`, as src/english/words.cpp has it."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.sub(r"[A-Z]", lambda letter: letter[0].lower(), " ".join(split_name(spaced)))


def split_name(name: str) -> list[str]:
    return [word for word in re.split(r"[_. ]", name.replace("[]", "")) if word]
