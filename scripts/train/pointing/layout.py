"""A text and a form as one sequence of tokens. src/calls/pointer/layout.cpp does the same."""

import re
import string
from dataclasses import dataclass
from functools import cache

from tokenizers import Tokenizer

from .examples import BOOLEAN, Form, Span, words_of

TRAITS = (
    *("tool", "text", "integer", "number", "date", "time", "date_time"),
    *("option", "yes", "no", "list", "required"),
)
OPENINGS = {"tool": "Tool:", "record": "Extract", "reply": "Answer for"}
MAX_DESCRIPTION_TOKENS = 96
SHAPES = 5


@dataclass(frozen=True)
class Item:
    """The tool, a slot that takes a span, or one option of a slot. Ranges count tokens."""

    name: Span
    context: Span  # The slot's name and description, or the tool's.
    traits: tuple[str, ...]
    slot: str | None = None
    option: str | None = None


@dataclass(frozen=True)
class Layout:
    tokens: list[int]
    text: Span
    offsets: list[Span]  # In characters, for each token of the text.
    shapes: list[list[bool]]  # Likewise.
    items: list[Item]  # The tool first.


def shape_of(text: str, at: int) -> list[bool]:
    """What a tokenizer that lowers case and drops spaces hides of the token that starts here."""
    word = text[:at].rstrip(string.ascii_letters)
    before = text[at - 1 : at] if at else "\n"
    return [
        "A" <= text[len(word) : len(word) + 1] <= "Z",
        "A" <= text[len(word) + 1 : len(word) + 2] <= "Z",
        "0" <= text[at : at + 1] <= "9",
        before in " \n",
        before == "\n",
    ]


class Arranger:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        self.tokenizer = tokenizer
        *self.opening, self.end = tokenizer.encode("").ids
        self.ids = cache(lambda text: tokenizer.encode(text, add_special_tokens=False).ids)
        # BERT has a token that parts two texts. T5 was taught with words.
        self.divider = [self.end] if self.opening else []

    def arrange(self, text: str, form: Form) -> Layout:
        encoded = self.tokenizer.encode(text, add_special_tokens=False)
        tokens = [*self.opening, *encoded.ids]
        text_range = (len(self.opening), len(tokens))
        tokens += self.divider

        def add(words: str) -> Span:
            start = len(tokens)
            tokens.extend(self.ids(words)[:MAX_DESCRIPTION_TOKENS])
            return start, len(tokens)

        def describe(name: str, description: str) -> tuple[Span, Span]:
            name_range = add(words_of(name) + ":")
            return name_range, (name_range[0], add(description.strip().rstrip(".") + ".")[1])

        add(OPENINGS[form.purpose])
        items = [Item(*describe(form.name or "record", form.description), ("tool",))]
        for slot in form.slots:
            name, context = describe(slot.name, slot.description)
            flags = ("list",) * (slot.is_list or "[]" in slot.name) + ("required",) * slot.required
            if not slot.options:
                items.append(Item(name, context, (slot.kind, *flags), slot.name))
            for option in slot.options:
                word = {"true": "yes", "false": "no"}[option] if slot.options == BOOLEAN else None
                label = add((word or words_of(option)) + ",")
                items.append(Item(label, context, (word or "option", *flags), slot.name, option))
        shapes = [shape_of(text, begin) for begin, _ in encoded.offsets]
        return Layout([*tokens, self.end], text_range, encoded.offsets, shapes, items)


def tokens_of(span: Span, offsets: list[Span]) -> Span | None:
    """The first and last token that hold part of a span of characters."""
    held = [i for i, (begin, end) in enumerate(offsets) if begin < span[1] and end > span[0]]
    return (held[0], held[-1]) if held else None


def word_edges(text: str, offsets: list[Span]) -> tuple[set[int], set[int]]:
    """The tokens at which a value may start, and those at which it may end."""
    words = (tokens_of(word.span(), offsets) for word in re.finditer(r"[^\W\d_]+|\d+|\S", text))
    edges = [word for word in words if word]
    return {first for first, _ in edges}, {last for _, last in edges}
