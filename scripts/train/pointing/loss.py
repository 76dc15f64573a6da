"""The loss of one pair. A score of 0 stands for "the text does not say", so a slot may take any
number of values, and a softmax with 0 among its scores gives a probability."""

from collections import Counter
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from .examples import BOOLEAN, EVERY, UNFIT, Mark, Pair, Slot, Span
from .head import (
    BOUNDARY,
    END,
    INSIDE,
    IS_EVERY,
    IS_EXCEPTED,
    IS_UNFIT,
    MAX_COUNT,
    SHARED,
    START,
    Scores,
)
from .layout import Layout, tokens_of, word_edges

NEVER = -1e4


class Tally(Counter[str]):
    """How many decisions of each kind were right."""

    def note(self, kind: str, is_right: Tensor | bool) -> None:
        self.update({kind: 1, f"{kind} right": int(is_right)})

    def take(self) -> str:
        kinds = sorted(kind for kind in list(self) if not kind.endswith(" right"))
        shares = [f"{kind} {100 * self[kind + ' right'] / (self[kind] or 1):.0f}" for kind in kinds]
        self.clear()
        return ", ".join(shares)


def span_scores(tokens: Tensor, text: str, layout: Layout) -> Tensor:
    """[item, first token, last token]"""
    inside = functional.logsigmoid(tokens[..., INSIDE])
    running = inside.cumsum(1)
    opening, closing = tokens[..., START] - running + inside, tokens[..., END] + running
    starts, ends = (
        torch.tensor([index in edges for index in range(len(layout.offsets))])
        for edges in word_edges(text, layout.offsets)
    )
    allowed = (starts[:, None] & ends[None]).triu()
    return opening[:, :, None] + closing[:, None] + NEVER * ~allowed


def choice_loss(right: Tensor, wrong: Tensor) -> Tensor:
    """Each right score should beat 0 and the wrong ones, and 0 should beat the wrong ones."""
    rivals = functional.softplus(wrong.logsumexp(0))
    if not len(right):
        return rivals
    return functional.softplus(rivals - right).sum() / len(right) ** 0.5 + 0.4 * rivals


def binary_loss(logit: Tensor, is_true: bool) -> Tensor:
    return functional.softplus(-logit if is_true else logit)


class PairLoss:
    def __init__(self, pair: Pair, layout: Layout, scores: Scores, tally: Tally) -> None:
        self.pair, self.use, self.layout, self.scores = pair, pair.use, layout, scores
        self.note = tally.note
        # Options take no span, and are most of the items of some forms.
        self.takers = [r for r, item in enumerate(layout.items) if item.slot and not item.option]

    def total(self) -> Tensor:
        use, scores = self.use, self.scores
        loss = torch.zeros(())
        if not use.form.is_record:
            loss = loss + binary_loss(scores.called, use.count > 0)
            self.note("called" if use.count else "refused", (scores.called > 0) == (use.count > 0))
        if use.count == 0:
            return loss
        if not use.form.is_record:
            count = min(use.count, MAX_COUNT) - 1
            loss = loss - scores.counts.log_softmax(0)[count]
            self.note("several" if count else "one", scores.counts.argmax() == count)

        if stretch := use.stretch and tokens_of(use.stretch, self.layout.offsets):
            attention = scores.tokens[0, :, START].log_softmax(0)
            loss = loss - 0.7 * attention[stretch[0] : stretch[1] + 1].logsumexp(0)

        spans = span_scores(scores.tokens[self.takers], self.pair.text, self.layout)
        all_right = True
        for slot in use.form.slots:
            marks = [mark for mark in use.marks if mark.slot == slot.name]
            if not slot.options and not all(self.place(mark) for mark in marks):
                continue
            right, wrong = self.evidence(slot, marks)
            if not slot.options:
                own = self.spans(marks, spans[self.takers.index(self.rows(slot.name)[0])])
                right, wrong = torch.cat([right, own[0]]), torch.cat([wrong, own[1]])
            loss = loss + choice_loss(right, wrong) + self.exceptions(slot, marks)
            bar = right.min() if len(right) else torch.zeros(())
            is_right = bool(bar > wrong.max() and (slot.required or bar >= 0))
            kinds = {UNFIT: "unfit", EVERY: "every", None: "span"}
            self.note(kinds.get(marks[0].option, "option") if marks else "absent", is_right)
            all_right &= is_right
        self.note("record" if use.form.is_record else "form", all_right)
        return loss + self.rivalry(spans) + self.sharing() + self.boundaries()

    def place(self, mark: Mark) -> Span | None:
        return mark.span and tokens_of(mark.span, self.layout.offsets)

    def rows(self, slot: str) -> list[int]:
        return [row for row, item in enumerate(self.layout.items) if item.slot == slot]

    def spans(self, marks: list[Mark], scores: Tensor) -> tuple[Tensor, Tensor]:
        is_right = torch.zeros_like(scores, dtype=torch.bool)
        for mark in marks:
            is_right[self.place(mark)] |= mark.option is None
        # A mark that starts or ends within a word cannot be pointed at.
        return scores[is_right & (scores > NEVER / 2)], (scores + NEVER * is_right).flatten()

    def parted(
        self, evidence: Tensor, options: list[str], marks: list[Mark]
    ) -> tuple[Tensor, Tensor]:
        """Of `evidence`, which is [option, token]: each mark's, and the rest of each option's."""
        marks = [mark for mark in marks if mark.option in options]
        own = torch.zeros(len(marks), *evidence.shape, dtype=torch.bool)
        excused = torch.zeros_like(evidence, dtype=torch.bool)
        for index, mark in enumerate(marks):
            row = options.index(mark.option or "")
            first, last = self.place(mark) or (0, evidence.shape[1])
            own[index, row, first : last + 1] = excused[row, max(0, first - 1) : last + 2] = True
            # Only written rows mark each place that says an option.
            excused[row] |= mark.value is not None
        right = (evidence + NEVER * ~own).logsumexp((1, 2))
        return right, (evidence + NEVER * excused).logsumexp(1)

    def evidence(self, slot: Slot, marks: list[Mark]) -> tuple[Tensor, Tensor]:
        """Of the options, and of words that are unfit or mean them all, on which its items vote."""
        tokens = self.scores.tokens[self.rows(slot.name)]
        votes = tokens.mean(0).T[[IS_UNFIT, IS_EVERY]]
        if not slot.options:
            return self.parted(votes[:1], [UNFIT], marks)
        evidence = torch.cat([tokens[..., START], votes])
        return self.parted(evidence, [*slot.options, UNFIT, EVERY], marks)

    def exceptions(self, slot: Slot, marks: list[Mark]) -> Tensor:
        """The options that the text rules out, which matter where it asks for the rest."""
        decoys = [mark for mark in self.pair.decoys if mark.slot == slot.name]
        is_asked = decoys or any(mark.option == EVERY for mark in marks)
        if slot.options in ((), BOOLEAN) or not is_asked:
            return torch.zeros(())
        evidence = self.scores.tokens[self.rows(slot.name), :, IS_EXCEPTED]
        return choice_loss(*self.parted(evidence, list(slot.options), decoys))

    def rivalry(self, spans: Tensor) -> Tensor:
        """A value should suit its own slot better than any other."""
        marks = [mark for mark in self.use.marks if mark.option is None]
        places = [(self.takers.index(self.rows(m.slot)[0]), self.place(m)) for m in marks]
        loss = torch.zeros(())
        for row, place in places:
            rivals = [other for other in range(len(spans)) if (other, place) not in places]
            if place and rivals and (scores := spans[:, place[0], place[1]])[row] > NEVER / 2:
                loss = loss + 0.5 * functional.softplus(scores[rivals].logsumexp(0) - scores[row])
        return loss

    def sharing(self) -> Tensor:
        """With several calls, whether a value serves more than one of them."""
        losses = []
        for mark in self.use.marks if self.use.count > 1 else ():
            if place := self.place(mark):
                rows = self.rows(mark.slot)
                own = [row for row in rows if self.layout.items[row].option == mark.option]
                logit = self.scores.tokens[own or rows, place[0] : place[1] + 1, SHARED].mean()
                losses.append(binary_loss(logit, len(mark.calls) != 1))
                self.note("shared", (logit > 0) == (len(mark.calls) != 1))
        return sum(losses, torch.zeros(())) / max(len(losses), 1) ** 0.5

    def boundaries(self) -> Tensor:
        """Where one call's or item's own values end and the next one's start."""
        places: dict[int, list[Span]] = {}
        for mark in self.use.marks:
            if len(mark.calls) == 1 and (place := self.place(mark)):
                places.setdefault(mark.calls[0], []).append(place)
        logits = self.scores.tokens[0, :, BOUNDARY]
        losses = []
        for before, after in pairwise(sorted(map(sorted, places.values()))):
            gap = logits[max(last for _, last in before) + 1 : after[0][0] + 1]
            if len(gap):
                around = logits[before[0][1] + 1 : after[-1][0] + 1]
                losses.append(around.logsumexp(0) - gap.logsumexp(0))
        return sum(losses, torch.zeros(())) / max(len(losses), 1) ** 0.5
