"""A text and a form as one sequence of tokens. src/calls/pointer/layout.cpp does the same."""

import re
from dataclasses import dataclass
from functools import cache

from network import SEP
from tokenizers import Tokenizer

from .examples import BOOLEAN, TURN, Form, Span, option_words, words_of

TRAITS = (
    *("tool", "text", "integer", "number", "date", "time", "date_time"),
    *("option", "yes", "no", "list", "required"),
)
MAX_DESCRIPTION_TOKENS = 96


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
    tokens: list[int]  # The text's and the form's, without those that open and end the sequence.
    offsets: list[Span]  # In characters, for each token of the text.
    items: list[Item]  # The tool first.


class Arranger:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        self.tokenizer = tokenizer
        self.ids = cache(lambda text: tokenizer.encode(text, add_special_tokens=False).ids)

    def text(self, text: str) -> tuple[list[int], list[Span]]:
        """Its tokens and their offsets. Those that mark a turn or a line have no characters."""
        tokens: list[int] = []
        offsets: list[Span] = []
        turns = text.split(TURN)
        at = 0
        for index, turn in enumerate(turns):
            frame = self.ids("Assistant:" if index % 2 else "User:")
            if index == len(turns) - 1:
                frame = [SEP, *self.ids("Now:")] if index else []
            for line in turn.split("\n"):
                if line.strip():
                    encoded = self.tokenizer.encode(line, add_special_tokens=False)
                    tokens += frame + encoded.ids
                    offsets += [(at, at)] * len(frame)
                    offsets += [(at + begin, at + end) for begin, end in encoded.offsets]
                    frame = self.ids("|")
                at += len(line) + 1
        return tokens, offsets

    def heading(self, name: str, description: str) -> tuple[list[int], list[int]]:
        sentence = self.ids(description.strip().rstrip(".") + ".")
        return self.ids(words_of(name) + ":"), sentence[:MAX_DESCRIPTION_TOKENS]

    def arrange(self, text: str, form: Form) -> Layout:
        tokens, offsets = self.text(text)
        tokens.append(SEP)

        def add(ids: list[int]) -> Span:
            tokens.extend(ids)
            return len(tokens) - len(ids), len(tokens)

        def describe(name: str, description: str) -> tuple[Span, Span]:
            name_range, rest = map(add, self.heading(name, description))
            return name_range, (name_range[0], rest[1])

        if form.asked:
            add(self.ids(f"Asked for {', '.join(map(words_of, form.asked))}."))
        add(self.ids("Extract" if form.is_record else "Tool:"))
        items = [Item(*describe(form.name or "record", form.description), ("tool",))]
        for slot in form.slots:
            name, context = describe(slot.name, slot.description)
            required = slot.name in form.asked if form.asked else slot.required
            flags = ("list",) * (slot.is_list or "[]" in slot.name) + ("required",) * required
            if not slot.options:
                items.append(Item(name, context, (slot.kind, *flags), slot.name))
            for option in slot.options:
                words = option_words(slot, option)
                kind = words if slot.options == BOOLEAN else "option"
                label = add(self.ids(words + ","))
                items.append(Item(label, context, (kind, *flags), slot.name, option))
        return Layout(tokens, offsets, items)


def tokens_of(span: Span, offsets: list[Span]) -> Span | None:
    """The first and last token that hold part of a span of characters."""
    held = [i for i, (begin, end) in enumerate(offsets) if max(begin, span[0]) < min(end, span[1])]
    return (held[0], held[-1]) if held else None


def word_edges(text: str, offsets: list[Span]) -> tuple[set[int], set[int]]:
    """The tokens at which a value may start, and those at which it may end."""
    words = (tokens_of(word.span(), offsets) for word in re.finditer(r"[^\W\d_]+|\d+|\S", text))
    edges = [word for word in words if word]
    return {first for first, _ in edges}, {last for _, last in edges}
