"""The extractor and its check as one model. A schema is the trunk, and each text a branch of it."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import torch
from network import SEP, Branch, Lora, Network, Tree
from network import Layout as Rows
from pointing.claims import MAX_VALUE_TOKENS
from pointing.examples import Mark, Pair, Slot, Span, option_words, words_of
from pointing.head import Scores, score
from pointing.layout import Arranger, Layout
from pointing.loss import PairLoss, Tally
from pointing.training import CHECK_ONLY_LAYERS, LABEL_NOISE
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

BATCH_TOKENS = 1000
MAX_TEXT_TOKENS = 300
CHECKED_BATCHES = 0.3
CHECKED_SLOTS = 2  # Of each text.
TICKED, UNTICKED = "☑☒✅✓✔", "☐□⬜❌✗✘✖"
# A ticked box, an unticked one, a gap between columns, or words.
PIECE = re.compile(
    rf"([{TICKED}]\ufe0f?)|([{UNTICKED}]\ufe0f?)|([ \t]*\t[ \t]*| {{2,}})"
    rf"|((?:[^ \t{TICKED}{UNTICKED}]| (?![ \t]))+)"
)
SHOUTED = re.compile(r"(?<![A-Za-z0-9])[A-Z]{4,}(?![A-Za-z0-9])")


class DocumentArranger(Arranger):
    def text(self, text: str) -> tuple[list[int], list[Span]]:
        """With marks for lines, blocks, gaps and boxes, as in src/calls/pointer/document.cpp."""
        tokens: list[int] = []
        offsets: list[Span] = []
        mark, at = "", 0
        for line in SHOUTED.sub(lambda word: word[0].capitalize(), text).split("\n"):
            content = line.strip(" \t\r")
            start = at + line.index(content)
            for piece in PIECE.finditer(content):
                begin, end = start + piece.start(), start + piece.end()
                if piece[3]:
                    mark = "·"
                    continue
                tokens += self.ids(mark)
                offsets += [(begin, begin)] * len(self.ids(mark))
                mark = ""
                if piece[4]:
                    encoded = self.tokenizer.encode(piece[4], add_special_tokens=False)
                    tokens += encoded.ids
                    offsets += [(begin + first, begin + last) for first, last in encoded.offsets]
                else:
                    box = self.ids("[x]" if piece[1] else "[ ]")
                    tokens += box
                    offsets += [(begin, end)] * len(box)
            mark = "" if not tokens else "|" if content else "¶"
            at += len(line) + 1
        return tokens, offsets


@dataclass
class Batch:
    is_checked: bool
    lessons: list[list[tuple[Pair, Layout]]] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)
    claims: list[list[bool]] = field(default_factory=list)  # Whether each holds, slot by slot.

    def tokens(self) -> int:
        return sum(map(len, self.trees))


def claims_of(pair: Pair, slot: Slot, rng: random.Random) -> list[tuple[str, bool]]:
    """A right value of the slot, if it has one, and the likeliest wrong one."""

    def said(mark: Mark) -> str:
        begin, end = mark.span or (0, 0)
        return option_words(slot, mark.option) if mark.option else pair.text[begin:end]

    def others(marks: tuple[Mark, ...]) -> list[str]:
        alike = (m for m in marks if pair.use.form.slot(m.slot).kind == slot.kind)
        return [said(mark) for mark in alike if mark.slot == slot.name or not slot.options]

    right = [said(mark) for mark in pair.use.marks if mark.slot == slot.name]
    decoys = others(tuple(mark for mark in pair.decoys if mark.slot == slot.name))
    rest = [option_words(slot, each) for each in slot.options] + others(pair.use.marks)
    taken = {words.lower() for words in right}
    wrong = [[each for each in own if each.lower() not in taken] for own in (decoys, rest)]
    choices = ((right, True), (wrong[0] or wrong[1], False))
    claims = [(rng.choice(own), holds) for own, holds in choices if own]
    return claims if all(right) and all(words for words, _ in claims) else []


class Extractor:
    def __init__(self, folder: Path, float32: bool) -> None:
        self.arranger = DocumentArranger(Tokenizer.from_file(str(folder / "tokenizer.json")))
        self.network = Network(folder, float32)
        self.layers = max(1, len(self.network.layers) - CHECK_ONLY_LAYERS)
        self.tally = Tally()
        self.rng = random.Random(0)

    def leaf_of(self, slot: Slot, words: str) -> list[int]:
        value = self.arranger.ids(words)[:MAX_VALUE_TOKENS]
        return [*self.arranger.ids(words_of(slot.name) + ":"), *value]

    def leaves_of(self, pair: Pair, batch: Batch) -> list[list[int]]:
        def priority(slot: Slot) -> float:
            has_decoy = any(mark.slot == slot.name for mark in pair.decoys)
            is_given = any(mark.slot == slot.name for mark in pair.use.marks)
            return self.rng.random() * (1 + 2 * has_decoy + is_given + 1.5 * bool(slot.options))

        slots = [slot for slot in pair.use.form.slots if "[]" not in slot.name]
        leaves = []
        for slot in sorted(slots, key=priority)[-CHECKED_SLOTS:]:
            claims = claims_of(pair, slot, self.rng)
            leaves += [self.leaf_of(slot, words) for words, _ in claims]
            batch.claims.append([holds for _, holds in claims])
        return leaves

    def add(self, batch: Batch, pairs: list[Pair]) -> None:
        laid = ((pair, self.arranger.arrange(pair.text, pair.use.form)) for pair in pairs)
        lesson = [each for each in laid if 0 < len(each[1].offsets) <= MAX_TEXT_TOKENS]
        branches = []
        for pair, layout in lesson:
            text, form = layout.tokens[: len(layout.offsets)], layout.tokens[len(layout.offsets) :]
            leaves = self.leaves_of(pair, batch) if batch.is_checked else []
            branches.append(Branch([*text, SEP], leaves))
        if lesson:
            batch.lessons.append(lesson)
            batch.trees.append(Tree(form[1:], branches))

    def batches(self, lessons: Iterator[list[Pair]]) -> Iterator[tuple[Batch, int]]:
        while True:
            batch = Batch(self.rng.random() < CHECKED_BATCHES)
            while batch.tokens() < BATCH_TOKENS:
                self.add(batch, next(lessons))
            yield batch, batch.tokens()

    def scores(self, weights: Lora, batch: Batch, states: Tensor) -> Iterator[Scores]:
        """The head takes each text's states, and then its schema's."""
        by_tree = states.split(list(map(len, batch.trees)))
        for lesson, tree, own in zip(batch.lessons, batch.trees, by_tree, strict=True):
            at = len(tree.text) + 2
            for (_, layout), branch in zip(lesson, tree.branches, strict=True):
                both = torch.cat([own[at : at + len(branch.question)], own[1 : len(tree.text) + 1]])
                yield score(weights, both, self.network.words[layout.tokens], layout)
                at += len(branch.question) + sum(len(leaf) + 2 for leaf in branch.leaves)

    def check_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        total = torch.zeros(())
        for holds, own in zip(batch.claims, logits.split([*map(len, batch.claims)]), strict=True):
            target = torch.tensor(holds) * (1 - LABEL_NOISE) + LABEL_NOISE / 2
            total += functional.binary_cross_entropy_with_logits(own, target, reduction="sum")
            if len(holds) == 2:
                total += functional.softplus(own[1] - own[0])
            for is_true, logit in zip(holds, own.tolist(), strict=True):
                self.tally.note(f"check {'good' if is_true else 'bad'}", (logit > 0) == is_true)
        return total

    def loss(self, weights: Lora, batch: Batch) -> Tensor:
        rows = Rows(batch.trees)
        states = self.network.encode(rows, self.layers, weights)
        total = torch.zeros(())
        if rows.marks:
            logits = self.network.judge(rows, states, self.layers, rows.marks, weights)[0]
            total = self.check_loss(logits, batch)
        laid = (each for lesson in batch.lessons for each in lesson)
        for (pair, layout), scores in zip(laid, self.scores(weights, batch, states), strict=True):
            total = total + PairLoss(pair, layout, scores, self.tally).total()
        return total * 100 / batch.tokens()
