"""Scores each token for each item of the form, as src/calls/pointer/span_head.cpp does."""

from dataclasses import dataclass

import torch
from network import Lora
from torch import Tensor, nn
from torch.nn import functional

from .examples import Span
from .layout import TRAITS, Layout

HIDDEN = 192
REACH = 7  # How many tokens to each side a word that matches the item counts for.
MAX_COUNT = 4  # This stands for "or more".
CHANNELS = START, END, INSIDE, SHARED, IS_UNFIT, IS_EVERY, IS_EXCEPTED, BOUNDARY = range(8)


@dataclass(frozen=True)
class Scores:
    tokens: Tensor  # [item, token, channel]. START is also the evidence for an option or the tool.
    called: Tensor
    counts: Tensor  # For 1 to MAX_COUNT calls.


def new_head(states: Tensor) -> Lora:
    """`states` are a sample, since a few huge dimensions would swamp the first steps."""
    width = states.shape[1]
    layers = nn.ModuleDict(
        {
            "token": nn.Linear(width, 2 * HIDDEN),
            "item": nn.Linear(2 * width, 2 * HIDDEN),
            "traits": nn.Linear(len(TRAITS), 2 * HIDDEN, bias=False),
            "importance": nn.Linear(width, 1),
            "matches": nn.Linear(2 * (2 * REACH + 1), HIDDEN, bias=False),
            "channels": nn.Linear(HIDDEN, len(CHANNELS)),
            "summary": nn.Linear(3 * HIDDEN, HIDDEN),
            "verdict": nn.Linear(HIDDEN, 1 + MAX_COUNT),
        }
    )
    head = layers.state_dict()
    head["mean"], head["scale"] = states.mean(0), 1 / (states.std(0) + 1e-3 * states.std())
    head["channels.bias"] = torch.tensor([-4.0, -2, 0, 0, -6, -6, -6, 0])
    head["matches.weight"].normal_(std=1.5)[:, REACH] += 1
    head["traits.weight"].normal_(std=0.3)
    # With the same gate on both sides, a token that is like the item stands out from the start.
    head["item.weight"][HIDDEN:] = head["token.weight"][HIDDEN:].repeat(1, 2) * 0.7
    head["channels.weight"][START] += 0.02
    return {f"head.{name}": tensor for name, tensor in head.items()}


def membership(ranges: list[Span], length: int) -> Tensor:
    positions = torch.arange(length)
    bounds = torch.tensor(ranges)
    return ((positions >= bounds[:, :1]) & (positions < bounds[:, 1:])).float()


def score(weights: Lora, states: Tensor, words: Tensor, layout: Layout) -> Scores:
    """`states` and `words` are the encoder's output and word vectors for `layout.tokens`."""

    def linear(name: str, x: Tensor) -> Tensor:
        return functional.linear(
            x, weights[f"head.{name}.weight"], weights.get(f"head.{name}.bias")
        )

    states = (states - weights["head.mean"].detach()) * weights["head.scale"].detach()
    text = slice(len(layout.offsets))
    names = membership([item.name for item in layout.items], len(states))
    contexts = membership([item.context for item in layout.items], len(states))
    means = [(mask / mask.sum(1, keepdim=True)) @ states for mask in (names, contexts)]
    traits = torch.tensor([[float(t in item.traits) for t in TRAITS] for item in layout.items])
    items = linear("item", torch.cat(means, 1)) + linear("traits", traits)
    item_sum, item_gate = items[:, None].chunk(2, -1)
    token_sum, token_gate = linear("token", states[text]).chunk(2, -1)

    # How well each token of the text matches a word of the item's name, and of its context.
    words = functional.normalize(words, dim=1)
    alike = (words[text] @ words.T).relu().square() * linear("importance", states).sigmoid().T
    best = torch.stack([(mask[:, None] * alike).max(-1)[0] for mask in (names, contexts)], 1)
    nearby = functional.pad(best, (REACH, REACH)).unfold(2, 2 * REACH + 1, 1)
    matches = linear("matches", nearby.transpose(1, 2).flatten(2))

    hidden = functional.gelu(token_sum + item_sum + token_gate * item_gate + matches)
    tokens = linear("channels", hidden)
    if "head.verdict.weight" not in weights:
        return Scores(tokens, torch.zeros(()), torch.zeros(MAX_COUNT))  # An extractor's.
    evidence = tokens[0, :, START]
    pooled = [hidden[0].mean(0), evidence.softmax(0) @ hidden[0], hidden.max(0)[0].mean(0)]
    verdict = linear("verdict", functional.gelu(linear("summary", torch.cat(pooled))))
    return Scores(tokens, verdict[0] + evidence.logsumexp(0), verdict[1:])
