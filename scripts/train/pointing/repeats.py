"""Rewrites a request for one call as a request for several, and gives requests new numbers."""

import random
import re
from collections import defaultdict
from dataclasses import replace

from .examples import Example, Mark, Span, Use, words_of

# Words, and the marks on them, whose spans count from the start of those words.
Piece = tuple[str, list[Mark]]

SEQUELS = (
    *("Do the same for _.", "Then repeat it with _.", "What about _?", "And for _?"),
    *("Also try _.", "Now again, but with _.", "I also need it for _.", "Same again with _."),
    *("How does that change with _?", "After that, use _ instead."),
)
LINKS = (" and ", ", and ", ", then ", " and then ", " and also ", " as well as ", "; ")
NAMINGS = ("{name} {value}", "a {name} of {value}", "{value} as the {name}", "{name} = {value}")
BEFORE = re.compile(r"(?:\b(?:an?|the) \w+ of |\b(?:from|to|in|at|on|for|with|between) )?[$'\"]?$")
UNIT = re.compile(
    r"['\"%]|[ -](?!(?:and|or|to|in|at|on|for|from|with|by|of|is|the|a|if|that)\b)[\w/]+\b|"
)
CLAUSE_BREAK = re.compile(r"[.?!;:] | (?:if|when|is|are|was|has|have|I|we) ")
NUMBER = re.compile(r"-?[\d,]*\.?\d+")


def plain(text: str) -> Piece:
    return text, []


def chained(pieces: list[Piece]) -> Piece:
    text, marks = "", []
    for words, own in pieces:
        for mark in own:
            span = mark.span and (mark.span[0] + len(text), mark.span[1] + len(text))
            marks.append(replace(mark, span=span))
        text += words
    return text, marks


def span_of(mark: Mark) -> Span:
    return mark.span or (0, 0)


def other_number(number: str, rng: random.Random) -> str:
    """One of the same shape. A year stays a year, and a round number round."""
    kept = 2 if re.fullmatch(r"(1[6-9]|20)\d\d", number) else 0
    return number[:kept] + re.sub(r"[1-9]", lambda _: str(rng.randint(1, 9)), number[kept:])


def renumbered(example: Example, rng: random.Random) -> Example:
    """Otherwise a field can be learnt from the number that it happened to have."""
    text = example.text
    for use in example.uses:
        numeric = {slot.name for slot in use.form.slots if slot.kind in ("integer", "number")}
        for begin, end in (span_of(mark) for mark in use.marks if mark.slot in numeric):
            if NUMBER.fullmatch(text[begin:end]):
                text = text[:begin] + other_number(text[begin:end], rng) + text[end:]
    return replace(example, text=text)


def pool_of(example: Example, use: Use, mark: Mark) -> tuple[str, str]:
    """Most of Seal-Tools' tools have one request, so its slots of one name share their values."""
    return "" if example.source == "seal" else use.form.name, mark.slot


class Repeater:
    def __init__(self, examples: list[Example], rng: random.Random) -> None:
        self.rng = rng
        self.values: dict[tuple[str, str], list[str]] = defaultdict(list)
        for example in examples:
            for use in example.uses:
                for mark in use.marks:
                    if mark.span and not mark.option:
                        words = example.text[slice(*mark.span)]
                        self.values[pool_of(example, use, mark)].append(words)

    def repeated(self, example: Example) -> Example | None:
        """None if the request has no value that can be varied."""
        if len(example.uses) != 1 or example.uses[0].count != 1 or example.decoys:
            return None
        use, rng = example.uses[0], self.rng
        marks = sorted(use.marks, key=span_of)
        spans = [span_of(mark) for mark in marks]
        overlaps = any(a[1] > b[0] for a, b in zip(spans, spans[1:], strict=False))
        if overlaps or any(not mark.span or "[]" in mark.slot for mark in marks):
            return None
        count = rng.choice((2, 2, 2, 2, 3, 3, 4, rng.randint(5, 20)))
        choices = {mark: self.alternatives(example, mark, count) for mark in marks}
        free = [mark for mark in marks if len(choices[mark]) == count]
        if not free:
            return None
        style = rng.choice(
            [self.listed] + [self.restated] * 2 * (count < 10) + [self.followed] * (count < 5)
        )
        size = rng.choice((1, 1, 2) if style == self.listed else (1, 2, 2, 3, 4))
        first = rng.randint(0, max(0, len(free) - size))
        varied = {mark: choices[mark] for mark in free[first : first + size]}
        request = Request(example.text, marks, varied)
        if CLAUSE_BREAK.search(example.text, *request.stretch()):
            return None
        text, placed = style(request, count)
        return replace(example, text=text, uses=(Use(use.form, tuple(placed), count),))

    def alternatives(self, example: Example, mark: Mark, count: int) -> list[str]:
        """Up to `count` different values for the mark's slot, its own first."""
        [use] = example.uses
        [slot] = (slot for slot in use.form.slots if slot.name == mark.slot)
        own = example.text[slice(*span_of(mark))]
        if slot.is_list or slot.options:
            return [own]
        if NUMBER.fullmatch(own):
            others = [other_number(own, self.rng) for _ in range(8 * count)]
        else:
            pool = self.values[pool_of(example, use, mark)]
            others = self.rng.sample(pool, min(2 * count + 4, len(pool)))
        return list(dict.fromkeys([own, *others]))[:count]

    def series(self, pieces: list[Piece], last_link: str) -> Piece:
        links = ["", *["; " if last_link == "; " else ", "] * (len(pieces) - 2), last_link]
        return chained([p for pair in zip(map(plain, links), pieces, strict=True) for p in pair])

    def listed(self, request: "Request", count: int) -> Piece:
        """As in "at 5, 10 and 20 volts"."""
        pieces, at = [], 0
        link = self.rng.choice((" and ", " and ", ", and " if count > 2 else " and then "))
        for mark in request.varied:
            begin, end = request.around(mark) if self.rng.random() < 0.4 else span_of(mark)
            values = [request.part(begin, end, call) for call in range(count)]
            if begin >= at:
                pieces += [request.part(at, begin, 0), self.series(values, link)]
                at = end
            else:
                return self.restated(request, count)
        if len(request.varied) > 1 and self.rng.random() < 0.6:
            end = max(at, len(request.text.rstrip(".?!")))
            pieces += [request.part(at, end, 0), plain(" respectively")]
            at = end
        return chained([*pieces, request.part(at, len(request.text), 0)])

    def restated(self, request: "Request", count: int) -> Piece:
        """As in "from Oslo to Bern and from Riga to Rome"."""
        begin, end = request.stretch()
        parts = [request.part(begin, end, call, is_own=True) for call in range(count)]
        middle = self.series(parts, self.rng.choice(LINKS))
        return chained([request.part(0, begin, 0), middle, request.part(end, len(request.text), 0)])

    def followed(self, request: "Request", count: int) -> Piece:
        """As in "Do the same for a width of 4"."""
        rng = self.rng
        begin, end = request.stretch()
        naming = rng.choice(NAMINGS) if rng.random() < 0.5 else None
        pieces = [request.part(0, len(request.text), 0), plain("." * request.text[-1].isalnum())]
        for call in range(1, count):
            if naming:
                named = []
                for mark in rng.sample(list(request.varied), len(request.varied)):
                    before, after = naming.replace("{name}", words_of(mark.slot)).split("{value}")
                    value = request.part(*span_of(mark), call)
                    named.append(chained([plain(before), value, plain(after)]))
                middle = self.series(named, " and ") if len(named) > 1 else named[0]
            else:
                middle = request.part(begin, end, call)
            before, after = rng.choice(SEQUELS).split("_")
            if re.match(r"(from|to|in|at|on|for|with|between) ", middle[0]):
                before = re.sub(r"(for|with|use) $", "", before)
            pieces += [plain(" " + before), middle, plain(after)]
        return chained(pieces)


class Request:
    """A request for one call, and for some of its marks the value in each of several calls."""

    def __init__(self, text: str, marks: list[Mark], varied: dict[Mark, list[str]]) -> None:
        self.text, self.marks, self.varied = text, marks, varied

    def around(self, mark: Mark) -> Span:
        """The value with the words that lead to it and its unit, short of any other value."""
        begin, end = span_of(mark)
        spans = [span_of(other) for other in self.marks]
        floor = max((span[1] for span in spans if span[1] <= begin), default=0)
        ceiling = min((span[0] for span in spans if span[0] >= end), default=len(self.text))
        leading, unit = BEFORE.search(self.text, floor, begin), UNIT.match(self.text, end, ceiling)
        has_unit = self.text[end - 1].isdigit() or self.text[end : end + 1] in "'\""
        return leading.start() if leading else begin, unit.end() if unit and has_unit else end

    def stretch(self) -> Span:
        marks = list(self.varied)
        return self.around(marks[0])[0], self.around(marks[-1])[1]

    def part(self, begin: int, end: int, call: int, is_own: bool = False) -> Piece:
        """Those characters as they would be for one call. With `is_own`, none is shared."""
        pieces, at = [], begin
        for mark in self.marks:
            first, last = span_of(mark)
            if begin <= first and last <= end:
                is_varied = mark in self.varied
                words = self.varied[mark][call] if is_varied else self.text[first:last]
                calls = (call,) if is_varied or is_own or call else ()
                own = Mark(mark.slot, (0, len(words)), mark.option, calls)
                pieces += [plain(self.text[at:first]), (words, [own])]
                at = last
        return chained([*pieces, plain(self.text[at:end])])
