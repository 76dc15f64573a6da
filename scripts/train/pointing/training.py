"""The pointer and its check as one model, and what training it takes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from network import Layout as Rows
from network import Lora, Network, Tree
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from .claims import Claim, Question, branch_of, leaf_of
from .examples import Pair
from .head import Scores, score
from .layout import Arranger, Layout
from .loss import PairLoss, Tally
from .mixture import Lesson

BATCH_TOKENS = 900
MAX_TOKENS = 400
CHECK_ONLY_LAYERS = 2  # The head reads the states below these, as in src/arch/deberta.cpp.
LABEL_NOISE = 0.01
RIGHT_VALUE_WEIGHT = 0.3  # Most values of a wrong claim are right.


@dataclass
class Batch:
    pairs: list[tuple[Pair, Layout]] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)
    claims: list[list[Claim]] = field(default_factory=list)  # Of each tree.
    # For single values of claims: the leaf, the value's place in it, and whether it is right.
    values: list[tuple[int, int, bool]] = field(default_factory=list)

    def tokens(self) -> int:
        return sum(len(layout.tokens) + 2 for _, layout in self.pairs) + sum(map(len, self.trees))


class Pointer:
    def __init__(self, folder: Path, float32: bool) -> None:
        self.arranger = Arranger(Tokenizer.from_file(str(folder / "tokenizer.json")))
        self.network = Network(folder, float32)
        self.layers = max(1, len(self.network.layers) - CHECK_ONLY_LAYERS)
        self.tally = Tally()

    def add_tree(self, batch: Batch, text: str, questions: list[Question]) -> None:
        branches = [branch_of(question, self.arranger) for question in questions]
        batch.trees.append(Tree(self.arranger.text(text)[0], branches))
        claims = [(form, claim) for form, own in questions for claim in own]
        for leaf, (form, claim) in enumerate(claims, sum(map(len, batch.claims))):
            if form and claim.wrong is not None:
                starts = leaf_of(form, claim.values, self.arranger)[1]
                batch.values += [(leaf, at, each not in claim.wrong) for each, at in starts.items()]
        batch.claims.append([claim for _, claim in claims])

    def batches(self, lessons: Iterator[Lesson]) -> Iterator[tuple[Batch, int]]:
        batch = Batch()
        for lesson in lessons:
            for pair in lesson.pairs:
                layout = self.arranger.arrange(pair.text, pair.use.form)
                if layout.offsets and len(layout.tokens) <= MAX_TOKENS:
                    batch.pairs.append((pair, layout))
            if lesson.questions:
                self.add_tree(batch, lesson.text, lesson.questions)
            if batch.pairs and batch.tokens() >= BATCH_TOKENS:
                yield batch, batch.tokens()
                batch = Batch()

    def states(self, weights: Lora, layouts: list[Layout]) -> list[Tensor]:
        trees = [Tree(layout.tokens, []) for layout in layouts]
        states = self.network.encode(Rows(trees), self.layers, weights)
        return [own[1:-1] for own in states.split(list(map(len, trees)))]

    def scores(self, weights: Lora, layouts: list[Layout]) -> list[Scores]:
        return [
            score(weights, states, self.network.words[layout.tokens], layout)
            for states, layout in zip(self.states(weights, layouts), layouts, strict=True)
        ]

    def check_loss(self, weights: Lora, batch: Batch) -> Tensor:
        """Each claim is right or wrong alone, and about one text a right one beats a wrong one.

        Each value is judged too, which shows the reader why a claim is wrong.
        """
        scores = self.network.read(batch.trees, weights, (each[:2] for each in batch.values))[0]
        *by_tree, of_values = scores.split([*map(len, batch.claims), len(batch.values)])
        is_right = torch.tensor([each[2] for each in batch.values], dtype=torch.bool)
        total = functional.softplus(of_values[~is_right]).sum()
        total += RIGHT_VALUE_WEIGHT * functional.softplus(-of_values[is_right]).sum()
        for (_, _, right), logit in zip(batch.values, of_values.tolist(), strict=True):
            self.tally.note(f"check {'good' if right else 'bad'} value", (logit > 0) == right)
        for claims, logits in zip(batch.claims, by_tree, strict=True):
            for claim, logit in zip(claims, logits.tolist(), strict=True):
                self.tally.note(f"check {claim.kind}", (logit > 0) == claim.holds)
            holds = torch.tensor([claim.holds for claim in claims])
            target = holds * (1 - LABEL_NOISE) + LABEL_NOISE / 2
            total += functional.binary_cross_entropy_with_logits(logits, target, reduction="sum")
            is_bare = torch.tensor([not claim.values for claim in claims])
            rivals = holds[:, None] & ~holds & (is_bare[:, None] == is_bare)
            margins = (logits[:, None] - logits)[rivals]
            total += functional.softplus(-margins).sum() / max(len(margins), 1) ** 0.5
        return total

    def loss(self, weights: Lora, batch: Batch) -> Tensor:
        total = self.check_loss(weights, batch) if batch.claims else 0
        all_scores = self.scores(weights, [layout for _, layout in batch.pairs])
        for (pair, layout), scores in zip(batch.pairs, all_scores, strict=True):
            total = total + PairLoss(pair, layout, scores, self.tally).total()
        return total * 100 / batch.tokens()


class Muon(torch.optim.Optimizer):
    """Jordan et al. 2024. PyTorch's own works in bfloat16, which most CPUs only emulate."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {})

    def step(self, closure: None = None) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                x = weight.grad.lerp(momentum.lerp_(weight.grad, 0.05), 0.95)
                is_tall = x.shape[0] > x.shape[1]
                x = functional.normalize(x.T if is_tall else x, dim=(0, 1))
                for _ in range(5):
                    gram = x @ x.T
                    x = x.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
                weight.mul_(1 - 0.02 * group["lr"])
                weight.sub_(x.T if is_tall else x, alpha=0.3 * group["lr"] * x.shape[1] ** 0.5)


def optimizers_for(weights: Lora, rate: float) -> list[torch.optim.Optimizer]:
    """The head's small layers have far to go, and few weights to go wrong with."""
    wide = [f"head.{name}.weight" for name in ("token", "item", "summary", "importance")]
    wide = [name for name in wide if name in weights]
    fixed = ["head.mean", "head.scale"]
    lora = [name for name in weights if not name.startswith("head.")]
    small = [name for name in weights if name not in wide + fixed + lora]

    def group(names: list[str], factor: float) -> dict[str, Any]:
        return {"params": [weights[name] for name in names], "rate": factor * rate}

    head = [group(small, 6), group(wide, 0.4)]
    adam = torch.optim.AdamW(head, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    return [adam, Muon([group(lora, 1)])]
