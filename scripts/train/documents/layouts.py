"""Lays out one document of a kind: as a template, a form, prose, or a reply over its history."""

import random
import re
from dataclasses import dataclass, replace

from pointing.examples import BOOLEAN, Example, Mark, Use, words_of

from .kinds import SLOT_KINDS, Field, Kind
from .schemas import WHOLE, Schema
from .values import Parts, Values

# While a text is put together, labelled words stand between these, with the label's number.
LABELLED = re.compile("\x01([^\x02]*)\x02([0-9]+)\x03")
PLACEHOLDER = re.compile(r"\{(~?)([\w.\[\]]+)(?::(\w+))?\}|\{([^{}|]+)((?:\|[^{}|]+)+)\}")
SEPARATORS = (*[": "] * 10, ":\t", ":   ", "\t", " - ", " = ", " ", ":\n", "\n", " ...... ", ":")
BOXES = (
    *[("[x]", "[ ]")] * 3,
    ("[X]", "[ ]"),
    ("☑", "☐"),
    ("✅", "❌"),
    ("(x)", "( )"),
    ("[x]", "[]"),
)
ANSWERS = (("Yes", "No"), ("yes", "no"), ("Y", "N"), ("true", "false"), ("YES", "NO"), ("✓", "✗"))
BLANKS = ("", "", "N/A", "-", "n/a", "None", "TBC", "________")
NEGATIONS = ("no _", "no _", "without _", "not _", "_ (not available)", "_: no", "NO _")
CORRECTIONS = (
    *("Sorry, the @ should be _.", "Please change the @ to _.", "Correction: @ is _."),
    *("One update, the @ is now _.", "Make that _ for the @.", "New @: _", "Actually _ (@)."),
)
GREETINGS = ("", "", "Hi <first>,\n\n", "Thanks. ", "Hello,\n", "Sorry for the mix-up. ")
HISTORIES = (
    *("On <date>, <person> wrote:\n", "On <datetime>, <person> wrote:\n", "<first> wrote:\n", ""),
    "-----Original Message-----\nFrom: <person>\nSent: <datetime>\n\n",
)
# How often a source's documents are templates, forms, prose and replies.
MANNERS = {
    **{"lines": (16, 2, 1, 0), "addresses": (1, 0, 0, 0), "trade": (12, 4, 2, 0.5)},
    "passages": (0, 1, 0, 0),
}


@dataclass(frozen=True)
class Label:
    field: Field
    part: str = WHOLE
    option: str | None = None
    item: int | None = None
    is_decoy: bool = False


@dataclass(frozen=True)
class Value:
    parts: Parts
    option: str | None = None


class Document:
    def __init__(self, kind: Kind, schema: Schema, values: Values, rng: random.Random) -> None:
        self.kind, self.schema, self.values, self.rng = kind, schema, values, rng
        values.restyle()
        self.labels: list[Label] = []
        self.chosen: dict[tuple[str, int | None], list[Value]] = {}
        self.item: int | None = None
        self.item_count = rng.choice((1, 2, 2, 3, 3, 3, 4, 6))
        self.columns = [each for each in kind.fields.values() if each.array]
        self.box, self.answers = rng.choice(BOXES), rng.choice(ANSWERS)
        self.separator = rng.choice(SEPARATORS)

    def labelled(self, words: str, label: Label) -> str:
        self.labels.append(replace(label, item=self.item if label.field.array else None))
        return f"\x01{words}\x02{len(self.labels) - 1}\x03"

    def new_value(self, field: Field, on_lines: bool = False) -> Value:
        rng, values = self.rng, self.values
        if field.options:
            option = rng.choice(field.options)
            said = [v.partition("=")[2] for v in field.values if v.startswith(option + "=")]
            plain = self.answers[option != "true"] if field.options == BOOLEAN else words_of(option)
            return Value([("", values.fill(rng.choice(said)) if said else plain)], option)
        if field.type == "address":
            return Value(values.address(on_lines))
        if field.type == "person" or (field.type == "party" and rng.random() < 0.4):
            return Value(values.person())
        made = "<firm>" if field.type == "party" else f"<{field.type}>"
        return Value([("", values.fill(rng.choice(field.values or [made])))])

    def values_of(self, field: Field, on_lines: bool = False) -> list[Value]:
        key = field.name, self.item if field.array else None
        if key not in self.chosen:
            count = self.rng.choice((1, 2, 2, 3, 3, 4, 7)) if field.is_list else 1
            made = [self.new_value(field, on_lines) for _ in range(count)]
            self.chosen[key] = list({v.option or str(v.parts): v for v in made}.values())
        return self.chosen[key]

    def written(self, field: Field, value: Value, is_decoy: bool = False) -> str:
        """Neighbouring parts that fill one slot are one value, with what joins them."""
        label = Label(field, WHOLE, value.option, is_decoy=is_decoy)
        if self.schema.slot(field, WHOLE) or len(value.parts) == 1:
            return self.labelled("".join(words for _, words in value.parts), label)
        runs: Parts = []
        for part, words in value.parts:
            slot = self.schema.slot(field, part)
            if slot and len(runs) > 1 and slot == self.schema.slot(field, runs[-2][0]):
                words = runs[-2][1] + runs[-1][1] + words
                del runs[-2:]
            runs.append((part, words))
        return "".join(self.labelled(w, replace(label, part=p)) if p else w for p, w in runs)

    def decoy(self, field: Field) -> str:
        taken = [value.option or value.parts for value in self.values_of(field)]
        others = (self.new_value(field) for _ in range(8))
        other = next(
            (value for value in others if (value.option or value.parts) not in taken), None
        )
        return self.written(field, other, is_decoy=True) if other else "anything else"

    def series(self, words: list[str], on_lines: bool = False) -> str:
        if on_lines:
            bullet = self.rng.choice(("- ", "• ", "* ", "", "1. ", "1) "))
            return "\n".join(bullet.replace("1", str(n)) + each for n, each in enumerate(words, 1))
        joints = ((", ", ", "), (", ", " and "), (", ", ", and "), ("; ", "; "), (", ", " & "))
        joint, last = self.rng.choice(joints)
        return joint.join([*words[:-2], last.join(words[-2:])])

    def said(self, field: Field, on_lines: bool = False) -> str:
        words = [self.written(field, value) for value in self.values_of(field, on_lines)]
        return self.series(words, on_lines and field.is_list)

    def fixed(self, words: str, labels: str) -> str:
        name, _, option = labels.split("|")[1].partition("=")
        field = self.kind.fields[name.lstrip("~")]
        if field.options and option not in field.options:
            raise KeyError(labels)
        label = Label(field, WHOLE, option or None, is_decoy=name.startswith("~"))
        return self.labelled(words, label)

    def expand(self, template: str) -> str:
        def substitute(found: re.Match[str]) -> str:
            is_decoy, name, manner, words, labels = found.groups()
            if labels:
                return self.fixed(words, labels)
            if self.columns and name == self.columns[0].array:
                return self.items(manner == "inline")
            field = self.kind.fields[name]
            return self.decoy(field) if is_decoy else self.said(field, manner == "lines")

        return PLACEHOLDER.sub(substitute, self.values.fill(template))

    def shown(self, field: Field, layout: str) -> str:
        on_lines = not field.array and self.rng.random() < (0.3 if field.is_list else 0.6)
        words = self.said(field, on_lines)
        if field.is_list:
            return "\n" * (on_lines and "\n" not in self.separator) + words
        return self.values.fill(layout).replace("_", words, 1)

    def unit_layout(self, field: Field) -> str:
        return self.rng.choice(field.shown or ["_", *["<sign>_"] * 2 * (field.type == "money")])

    def key(self, field: Field) -> str:
        plain = words_of(field.name.partition("[].")[2] or field.name).capitalize()
        return self.rng.choice([*field.keys, *field.keys, plain])

    def items(self, is_inline: bool = False) -> str:
        """Rows with each cell after its header are how the engine shows a table to the model."""
        rng = self.rng
        manner = rng.choice(("lines", "lines", "lines", "headed", "headed", "raw", "bare"))
        template = rng.choice(self.kind.items or [""])
        columns = [each for n, each in enumerate(self.columns) if n == 0 or rng.random() < 0.85]
        if rng.random() < 0.4:
            rng.shuffle(columns)
        headers = [self.key(each) for each in columns]
        layouts = [self.unit_layout(each) for each in columns]
        gap = "\t" if manner in ("headed", "bare") else rng.choice((" ", " ", ", ", " / "))
        rows = []
        for item in range(self.item_count):
            self.item = item
            if template and (is_inline or manner == "lines"):
                rows.append(self.expand(template))
                continue
            cells = zip(headers, map(self.shown, columns, layouts), strict=True)
            keyed = [f"{header}: {cell}" if manner == "headed" else cell for header, cell in cells]
            rows.append(gap.join(keyed))
        self.item = None
        if is_inline or (manner == "lines" and rng.random() < 0.3):
            return self.series(rows, not is_inline)
        return "\n".join([gap.join(headers)] * (manner == "raw") + rows)

    def ticked(self, field: Field, key: str) -> str:
        rng = self.rng
        chosen = {value.option for value in self.values_of(field)}
        layout = rng.choice(("@ _", "@ _", "@ _", "- @ _", "_ @"))
        if field.options == BOOLEAN and rng.random() < 0.75:
            line = layout.replace("@", self.box["true" not in chosen]).replace("_", key)
            return self.labelled(line, Label(field, WHOLE, chosen.pop()))
        lines = []
        for option in field.options:
            said = [v.partition("=")[2] for v in field.values if v.startswith(option + "=")]
            words = self.values.fill(said[0]) if said else words_of(option)
            words = self.answers[option != "true"] if field.options == BOOLEAN else words
            line = layout.replace("@", self.box[option not in chosen]).replace("_", words)
            lines.append(
                self.labelled(line, Label(field, WHOLE, option, None, option not in chosen))
            )
        joint = "\n" if layout != "@ _" else rng.choice(("\n", "  ", " "))
        return (
            f"{key}:" * (field.options == BOOLEAN or rng.random() < 0.7) + joint + joint.join(lines)
        )

    def pair(self, field: Field) -> str:
        rng, key = self.rng, self.key(field)
        if rng.random() < 0.04 and not field.options:
            return key + self.separator + rng.choice(BLANKS)
        has_boxes = field.is_list or field.options == BOOLEAN
        if field.options and rng.random() < (0.5 if has_boxes else 0.12):
            return self.ticked(field, key)
        line = key + self.separator + self.shown(field, self.unit_layout(field))
        if field.options and field.is_list and "\n" not in line and rng.random() < 0.4:
            line += ", " + rng.choice(NEGATIONS).replace("_", self.decoy(field))
        return line

    def used(self) -> set[str]:
        return {label.field.name for label in self.labels}

    def prose(self, most: int) -> str:
        sentences = []
        for template in self.rng.sample(self.kind.sentences, min(most, len(self.kind.sentences))):
            before, count = self.used(), len(self.labels)
            sentence = self.expand(template)
            if any(label.field.name in before for label in self.labels[count:]):
                del self.labels[count:]
            else:
                sentences.append(sentence + self.rng.choice((" ", " ", " ", "\n", "\n\n")))
        return "".join(sentences)

    def form(self) -> str:
        rng = self.rng
        share = rng.choice((0.4, 0.7, 0.9))
        fields = [f for f in self.kind.fields.values() if not f.array and rng.random() < share]
        if rng.random() < 0.5:
            rng.shuffle(fields)
        joints = rng.choice([["\n"]] * 6 + [["\n", "\t"], ["\n", "\n\n"], ["; "], [" "], ["\n- "]])
        if self.separator.strip() == "":
            joints = ["\n\n" if self.separator == "\n" else "\n"]
        blocks = [self.kind.name.title() if rng.random() < 0.3 else ""]
        blocks.append(
            "".join(self.pair(each) + rng.choice(joints) for each in fields).rstrip("-; \n")
        )
        blocks.insert(
            rng.choice((1, 2, 2)), self.items() if self.columns and rng.random() < 0.7 else ""
        )
        blocks.append(self.prose(rng.choice((0, 0, 2, 4))))
        return "\n\n".join(filter(None, blocks))

    def reply(self) -> str:
        rng = self.rng
        history = self.prose(4) if rng.random() < 0.6 else self.form()
        fields = [self.kind.fields[name] for name in sorted(self.used())]
        fields = [f for f in fields if not (f.is_list or f.array or f.options == BOOLEAN)]
        text = self.values.fill(rng.choice(GREETINGS))
        for field in rng.sample(fields, min(len(fields), rng.choice((1, 1, 2)))):
            self.labels = [replace(e, is_decoy=e.is_decoy or e.field is field) for e in self.labels]
            self.chosen.pop((field.name, None), None)
            own = [s for s in self.kind.sentences if re.findall(r"\{(.*?)\}", s) == [field.name]]
            plain = rng.choice(CORRECTIONS).replace("_", f"{{{field.name}}}")
            plain = plain.replace("@", self.key(field).lower())
            text += self.expand(rng.choice([*own, plain])) + " "
        heading = self.values.fill(rng.choice(HISTORIES))
        if not heading.startswith("-"):
            history = "> " + history.strip().replace("\n", "\n> ")
        return f"{text}\n\n{heading}{history}"

    def example(self, marked: str) -> Example:
        text = ""
        marks: list[Mark] = []
        decoys: list[Mark] = []
        slots = self.schema.form.slots
        for index, piece in enumerate(pieces := LABELLED.split(marked.strip())):
            if index % 3 == 1 and piece.strip():
                label = self.labels[int(pieces[index + 1])]
                span = len(text), len(text + piece)
                kind = SLOT_KINDS.get(label.field.type)
                if slot := self.schema.slot(label.field, label.part):
                    calls = () if label.item is None else (label.item,)
                    mark = Mark(slot.name, span, label.option, calls)
                    (decoys if label.is_decoy else marks).append(mark)
                elif alike := [slot for slot in slots if slot.kind == kind]:
                    decoys.append(Mark(self.rng.choice(alike).name, span))
            text += piece if index % 3 < 2 else ""
        form = self.schema.form
        uses, unused = (Use(form, tuple(marks)),), (Use(form, tuple(decoys), 0),)
        return Example(self.kind.source, text, uses, (form,), self.kind.name, unused)

    def write(self) -> Example:
        rng = self.rng
        makers = (
            lambda: self.expand(rng.choice(self.kind.templates)),
            self.form,
            lambda: self.prose(rng.choice((2, 4, 7))),
            self.reply,
        )
        return self.example(rng.choices(makers, MANNERS.get(self.kind.source, (7, 7, 4, 2)))[0]())
