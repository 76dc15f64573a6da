"""DeBERTa-v3 over trees of a text, its questions and their leaves, with a LoRA beside it."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import torch
from operators import LoraProduct, Packed, Pairs, RelativeAttention, plain_attention
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

CLS, SEP = 1, 2
HEAD_SIZE = 64
LINEARS = (
    "attention.self.query_proj",
    "attention.self.key_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)

Lora = dict[str, Tensor]


@dataclass(frozen=True)
class Branch:
    question: list[int]
    leaves: list[list[int]]


@dataclass(frozen=True)
class Tree:
    text: list[int]
    branches: list[Branch]

    def __len__(self) -> int:
        branches = (
            len(b.question) + sum(len(leaf) + 2 for leaf in b.leaves) for b in self.branches
        )
        return len(self.text) + 2 + sum(branches)


class Layout:
    """Trees laid end to end. `marks` are the rows of the leaves' [CLS] tokens."""

    def __init__(self, trees: list[Tree]) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.seen: list[Tensor] = []
        self.marks: list[int] = []
        for tree in trees:
            start = len(tree.text) + 2
            trunk = self.add([CLS, *tree.text, SEP], list(range(start)), torch.arange(0))
            for branch in tree.branches:
                end = start + len(branch.question)
                path = self.add(branch.question, list(range(start, end)), trunk)
                for leaf in branch.leaves:
                    self.marks.append(len(self.tokens))
                    self.add([CLS, *leaf, SEP], [0, *range(end, end + len(leaf) + 1)], path)

    def add(self, tokens: list[int], positions: list[int], path: Tensor) -> Tensor:
        path = torch.cat([path, torch.arange(len(tokens)) + len(self.tokens)])
        self.tokens += tokens
        self.positions += positions
        self.seen += [path] * len(tokens)
        return path

    def pairs(self, rows: list[int], buckets: int, longest: int) -> Pairs:
        counts = torch.tensor([len(self.seen[row]) for row in rows])
        keys = torch.cat([self.seen[row] for row in rows])
        positions = torch.tensor(self.positions)
        apart = positions[rows].repeat_interleave(counts) - positions[keys]
        exact = buckets // 2
        logs = (apart.abs().clamp(min=exact) / exact).log() / math.log((longest - 1) / exact)
        far = ((logs * (exact - 1)).ceil() + exact) * apart.sign()
        distances = (torch.where(apart.abs() <= exact, apart, far) + buckets).clamp(
            0, 2 * buckets - 1
        )
        return Pairs(functional.pad(counts.cumsum(0), (1, 0)).int(), keys.int(), distances.int())


def by_head(x: Tensor) -> Tensor:
    return x.unflatten(1, (-1, HEAD_SIZE)).transpose(0, 1).contiguous()


class Network:
    """The products are in 8 bits both ways, so it is trained under noise like the engine's.

    With `float32` it is plain PyTorch, which is slower and needs no compiler.
    """

    def __init__(self, folder: Path, float32: bool = False) -> None:
        self.float32 = float32
        self.config = json.loads((folder / "config.json").read_text())
        self.weights = {n: w.float() for n, w in load_file(folder / "model.safetensors").items()}
        self.layers = [
            f"deberta.encoder.layer.{n}." for n in range(self.config["num_hidden_layers"])
        ]
        table = self.weights["deberta.encoder.rel_embeddings.weight"]
        table = self.norm("deberta.encoder.LayerNorm", table)
        self.positions = {
            layer: [by_head(functional.linear(table, *self.pair(layer + n))) for n in LINEARS[:2]]
            for layer in self.layers
        }
        self.names = [layer + name for layer in self.layers for name in LINEARS] + ["pooler.dense"]
        packed = [] if float32 else self.names
        self.forth = {name: Packed(*self.pair(name)) for name in packed}
        self.back = {name: Packed(self.pair(name)[0].T.contiguous()) for name in packed}
        self.words = self.weights["deberta.embeddings.word_embeddings.weight"]
        self.reach = self.config["position_buckets"], self.config["max_position_embeddings"]

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def new_lora(self, rank: int, frozen_layers: int) -> Lora:
        lora = {}
        for name in self.names:
            if not name.startswith(tuple(self.layers[:frozen_layers])):
                outputs, inputs = self.pair(name)[0].shape
                lora[f"{name}.lora_a"] = torch.randn(rank, inputs) / math.sqrt(inputs)
                lora[f"{name}.lora_b"] = torch.zeros(outputs, rank)
        return lora

    def norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(
            x, x.shape[1:], *self.pair(name), self.config["layer_norm_eps"]
        )

    def linear(self, name: str, x: Tensor, lora: Lora) -> Tensor:
        update = [lora[key] for key in (f"{name}.lora_a", f"{name}.lora_b") if key in lora]
        if self.float32:
            plain = functional.linear(x, *self.pair(name))
            return plain + x @ update[0].T @ update[1].T if update else plain
        if not update:
            return self.forth[name](x)
        out: Tensor = LoraProduct.apply(x, *update, self.forth[name], self.back[name])
        return out

    def layer(self, layer: str, x: Tensor, asking: Tensor, pairs: Pairs, lora: Lora) -> Tensor:
        query, key, value, mix, up, down = (layer + name for name in LINEARS)
        inputs = [self.linear(n, rows, lora) for n, rows in ((query, asking), (key, x), (value, x))]
        attend = plain_attention if self.float32 else RelativeAttention.apply
        mixed = attend(pairs, *map(by_head, inputs), *self.positions[layer])
        x = asking + self.linear(mix, mixed.transpose(0, 1).flatten(1), lora)
        x = self.norm(layer + "attention.output.LayerNorm", x)
        x = x + self.linear(down, functional.gelu(self.linear(up, x, lora)), lora)
        return self.norm(layer + "output.LayerNorm", x)

    def encode(self, layout: Layout, layers: int, lora: Lora) -> Tensor:
        """Every token's state after that many layers."""
        x = self.norm("deberta.embeddings.LayerNorm", self.words[layout.tokens])
        pairs = layout.pairs(list(range(len(x))), *self.reach)
        for layer in self.layers[:layers]:
            x = self.layer(layer, x, x, pairs, lora)
        return x

    def read(
        self, trees: list[Tree], lora: Lora, inner: Iterable[tuple[int, int]] = ()
    ) -> tuple[Tensor, Tensor]:
        """Each leaf's log-odds of entailment, and its pooled state.

        After those come the same for `inner` tokens, each a leaf's number and a place within it.
        """
        layout = Layout(trees)
        rows = layout.marks + [layout.marks[leaf] + 1 + place for leaf, place in inner]
        below = len(self.layers) - 1
        return self.judge(layout, self.encode(layout, below, lora), below, rows, lora)

    def judge(
        self, layout: Layout, x: Tensor, done: int, rows: list[int], lora: Lora
    ) -> tuple[Tensor, Tensor]:
        """The same for some rows, given every token's state after `done` layers."""
        for layer in self.layers[done:-1]:
            x = self.layer(layer, x, x, layout.pairs(list(range(len(x))), *self.reach), lora)
        pairs = layout.pairs(rows, *self.reach)
        x = self.layer(self.layers[-1], x, x[rows], pairs, lora)
        states = functional.gelu(self.linear("pooler.dense", x, lora))
        logits = functional.linear(states, *self.pair("classifier"))
        entails = torch.arange(logits.shape[1]) == self.config["label2id"]["entailment"]
        return logits[:, entails][:, 0] - logits[:, ~entails].logsumexp(1), states
