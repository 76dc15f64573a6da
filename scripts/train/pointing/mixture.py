"""An endless, varied stream of what the pointer reads and what the check judges."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from . import variants
from .claims import Claims, Question, asides, clauses_of
from .examples import TURN, Example, Form, Pair, Use, words_of
from .repeats import Repeater, renumbered

# How often a request is rewritten to call its tool several times, and how often it is checked.
REPEATED = {"functions": 0.25, "seal": 0.5}
CHECKED = {"awkward": 1, "turns": 0.9, "searches": 0.7, "functions": 0.45, "orders": 0.6}


@dataclass(frozen=True)
class Lesson:
    text: str
    pairs: list[Pair]
    questions: list[Question]


def terms(form: Form) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", f"{words_of(form.name)} {form.description.lower()}"))


class Mixture:
    """Draws sources by weight, and each source's examples in shuffled passes."""

    def __init__(self, examples: list[Example], spare: list[Form], seed: int) -> None:
        self.rng = random.Random(seed)
        self.sources: dict[str, list[Example]] = defaultdict(list)
        self.groups: dict[str, list[Example]] = defaultdict(list)
        for example in examples:
            self.sources[example.source].append(example)
            self.groups[example.group].append(example)
        for name, own in self.sources.items():
            random.Random(name).shuffle(own)
        self.forms = [form for each in examples for form in each.offered if not form.is_record]
        self.commands = [
            replace(each, uses=())
            for each in examples
            if each.source in ("spoken", "awkward", "searches", "hwu")
            and each.uses
            and len(clauses_of(each.text)) == 1
            and not each.decoys
        ]
        self.repeater = Repeater(examples, self.rng)
        self.spare: dict[str, list[Form]] = defaultdict(list)
        for form in spare:
            for term in sorted(terms(form)):
                self.spare[term].append(form)

    def lessons(self, weights: Mapping[str, float], drawn: Counter[str]) -> Iterator[Lesson]:
        names = [name for name in weights if name in self.sources]
        while True:
            [name] = self.rng.choices(names, [weights[name] for name in names])
            example = self.sources[name][drawn[name] % len(self.sources[name])]
            drawn[name] += 1
            yield from self.lessons_of(self.reworded(example))

    def neighbour(self, example: Example) -> Example:
        return self.rng.choice(self.groups[example.group])

    def reworded(self, example: Example) -> Example:
        rng = self.rng
        if example.offered[0].is_record or TURN in example.text:
            return example
        if rng.random() < 0.6:
            example = renumbered(example, rng)
        is_repeated = rng.random() < REPEATED.get(example.source, 0.06)
        if is_repeated and (repeated := self.repeater.repeated(example)):
            return repeated
        return variants.reworded(example, lambda: self.neighbour(example), rng)

    def lessons_of(self, example: Example) -> Iterator[Lesson]:
        rng = self.rng
        has_one_call = [(use.count, use.form.is_record) for use in example.uses] == [(1, False)]
        has_one_call &= TURN not in example.text
        further = ""
        if has_one_call and self.commands and rng.random() < 0.05:
            # A command that none of the tools is for.
            other = rng.choice(self.commands)
            if other.group != example.group:
                further = other.text
                first, second = rng.sample([example, other], 2)
                both = variants.joined(first, second, rng)
                example = replace(both, source=example.source, offered=example.offered)
        example = variants.retyped(variants.with_other_forms(example, rng), rng)
        text, uses = example.text, list(example.uses)
        if example.offered[0].is_record:
            yield Lesson(text, [Pair(text, use, example.decoys_of(use.form)) for use in uses], [])
            return

        tempting = [use.form for use in example.decoys] + [example.offered[0]] * (not uses)
        others = [*tempting, self.distractor(example)]
        names = {use.form.name for use in uses}
        unused = [Use(form, (), 0) for form in dict.fromkeys(others) if form.name not in names]
        # A tool that is not meant teaches the pointer little for its cost, and the check much.
        pointed = rng.sample(uses, min(len(uses), 2))
        pointed += unused[: rng.random() < (0.1 if uses else 0.45)]
        is_checked = not uses or rng.random() < CHECKED.get(example.source, 0.5)
        questions = [Claims(example, use, rng).question() for use in uses + unused if is_checked]
        if further or (has_one_call and is_checked and rng.random() < 0.6):
            questions.append(asides(example, further, rng))
        pairs = [Pair(text, use, example.decoys_of(use.form)) for use in pointed]
        yield Lesson(text, pairs, [question for question in questions if question[1]])
        if uses and uses[0].marks and TURN not in text and rng.random() < 0.08:
            is_near = rng.random() < 0.6
            other = self.neighbour(example) if is_near else rng.choice(self.sources[example.source])
            pair = variants.reply(example, replace(other, text=other.text.split(TURN)[0]), rng)
            yield Lesson(pair.text, [pair], [])

    def distractor(self, example: Example) -> Form:
        used = [use.form for use in example.uses] or [example.offered[0]]
        others = [form for form in example.offered if form not in used]
        if not others:
            cues = sorted(terms(self.rng.choice(used)))
            related = [self.spare[cue] for cue in cues if 1 < len(self.spare[cue]) < 200]
            others = self.rng.choice(related) if related else []
        return self.rng.choice(others if others and self.rng.random() < 0.92 else self.forms)
