"""What the pointer learns from: a text, a form, and the places in the text that fill it."""

import re
from dataclasses import dataclass
from typing import Literal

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


@dataclass(frozen=True)
class Form:
    """A tool, or the schema of a record."""

    name: str
    description: str
    slots: tuple[Slot, ...]
    # A "reply" is a tool with only the slots that the app has just asked for.
    purpose: Literal["tool", "record", "reply"] = "tool"

    @property
    def is_record(self) -> bool:
        return self.purpose == "record"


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


def words_of(name: str) -> str:
    """`getHTTPStatus.v2` as `get http status v2`, as src/english/words.cpp has it."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.sub(r"[A-Z]", lambda letter: letter[0].lower(), " ".join(split_name(spaced)))


def split_name(name: str) -> list[str]:
    return [word for word in re.split(r"[_. ]", name.replace("[]", "")) if word]
