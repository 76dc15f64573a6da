"""Scores each token for each item of the form, as src/calls/pointer/span_head.cpp does."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from .examples import Span
from .layout import SHAPES, TRAITS, Layout

HIDDEN = 192
REACH = 7  # How many tokens to each side a word that matches the item counts for.
MAX_COUNT = 4  # This stands for "or more".
START, END, INSIDE, SHARED = range(4)


@dataclass(frozen=True)
class Scores:
    tokens: Tensor  # [item, token, channel]. START is also the evidence for an option or the tool.
    called: Tensor
    counts: Tensor  # For 1 to MAX_COUNT calls.


def membership(ranges: list[Span], length: int) -> Tensor:
    positions = torch.arange(length)
    bounds = torch.tensor(ranges)
    return ((positions >= bounds[:, :1]) & (positions < bounds[:, 1:])).float()


class Head(nn.Module):
    def __init__(self, width: int, is_uncased: bool) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.token = nn.Linear(width, 2 * HIDDEN)
        self.item = nn.Linear(2 * width, 2 * HIDDEN)
        self.traits = nn.Linear(len(TRAITS), 2 * HIDDEN, bias=False)
        self.shapes = nn.Linear(3 * SHAPES, 2 * HIDDEN, bias=False) if is_uncased else None
        self.importance = nn.Linear(width, 1)
        self.matches = nn.Linear(2 * (2 * REACH + 1), HIDDEN, bias=False)
        self.channels = nn.Linear(HIDDEN, 4)
        self.summary = nn.Linear(3 * HIDDEN, HIDDEN)
        self.verdict = nn.Linear(HIDDEN, 1 + MAX_COUNT)
        self.channels.bias.data = torch.tensor([-4.0, -2.0, 0.0, 0.0])
        nn.init.normal_(self.matches.weight, std=1.5)
        nn.init.normal_(self.traits.weight, std=0.3)
        # With the same gate on both sides, a token that is like the item stands out from the start.
        self.item.weight.data[HIDDEN:] = self.token.weight.data[HIDDEN:].repeat(1, 2) * 0.7
        self.channels.weight.data[START] += 0.02
        self.matches.weight.data[:, REACH] += 1

    def standardize(self, states: Tensor) -> None:
        """Encoders have a few huge dimensions, which would swamp the first steps."""
        self.mean, self.scale = states.mean(0), 1 / (states.std(0) + 1e-3 * states.std())

    def forward(self, states: Tensor, words: Tensor, layout: Layout) -> Scores:
        states = (states - self.mean) * self.scale
        text = slice(*layout.text)
        names = membership([item.name for item in layout.items], len(states))
        contexts = membership([item.context for item in layout.items], len(states))
        means = [(mask / mask.sum(1, keepdim=True)) @ states for mask in (names, contexts)]
        traits = torch.tensor([[float(t in item.traits) for t in TRAITS] for item in layout.items])
        items = self.item(torch.cat(means, 1)) + self.traits(traits)
        item_sum, item_gate = items[:, None].chunk(2, -1)
        vectors = self.token(states[text])
        if self.shapes:
            shapes = functional.pad(torch.tensor(layout.shapes).float(), (0, 0, 1, 1))
            vectors = vectors + self.shapes(torch.cat([shapes[:-2], shapes[1:-1], shapes[2:]], 1))
        token_sum, token_gate = vectors.chunk(2, -1)

        # How well each token of the text matches a word of the item's name, and of its context.
        words = functional.normalize(words, dim=1)
        alike = (words[text] @ words.T).relu().square() * self.importance(states).sigmoid().T
        best = torch.stack([(mask[:, None] * alike).amax(-1) for mask in (names, contexts)], 1)
        nearby = functional.pad(best, (REACH, REACH)).unfold(2, 2 * REACH + 1, 1)
        matches = self.matches(nearby.transpose(1, 2).flatten(2))

        hidden = functional.gelu(token_sum + item_sum + token_gate * item_gate + matches)
        tokens = self.channels(hidden)
        evidence = tokens[0, :, START]
        pooled = [hidden[0].mean(0), evidence.softmax(0) @ hidden[0], hidden.amax(0).mean(0)]
        verdict = self.verdict(functional.gelu(self.summary(torch.cat(pooled))))
        return Scores(tokens, verdict[0] + evidence.logsumexp(0), verdict[1:])

    def tensors(self) -> dict[str, Tensor]:
        return {f"head.{name}": tensor for name, tensor in self.state_dict().items()}
