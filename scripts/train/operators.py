"""operators.cpp as differentiable functions. It is compiled on first use."""

import ctypes
import functools
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

BLOCK = 128
PANEL = 16
LARGEST_CODE = 63
CODE_RMS = 20
# Without these, the rotation would gather a row's mean into one outlier.
SIGNS = torch.randint(2, (BLOCK,), generator=torch.Generator().manual_seed(0)) * 2.0 - 1


@functools.cache
def library() -> ctypes.CDLL:
    flags = ["-O3", "-march=native", "-ffast-math", "-fPIC", "-shared", "-Wno-ignored-attributes"]
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder) / "operators.so"
        source = Path(__file__).with_suffix(".cpp")
        subprocess.run([os.environ.get("CXX", "g++"), *flags, source, "-o", built], check=True)
        return ctypes.CDLL(str(built))


def words(*arguments: Tensor | int) -> list[ctypes.c_int64]:
    return [ctypes.c_int64(a.data_ptr() if isinstance(a, Tensor) else a) for a in arguments]


class Packed:
    """A frozen matrix as 7-bit codes, rotated as `multiply` rotates its input."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self.outputs, self.inputs = weight.shape
        rotation = functools.reduce(torch.kron, [torch.tensor([[1.0, 1], [1, -1]])] * 7)
        rotated = (weight.reshape(-1, BLOCK) * SIGNS @ rotation / BLOCK).view(weight.shape)
        lanes = rotated.view(self.outputs, -1, BLOCK // 4, 2, 2).square().mean((2, 4)).flatten(1)
        self.scale = torch.maximum(
            rotated.abs().amax(1) / LARGEST_CODE, lanes.amax(1).sqrt() / CODE_RMS
        ).clamp(min=1e-20)
        codes = (rotated / self.scale[:, None]).round().to(torch.int8)
        panels = codes.view(-1, PANEL, self.inputs // BLOCK, BLOCK // 4, 4).permute(0, 2, 3, 1, 4)
        sums = panels.unflatten(4, (2, 2)).sum((2, 5), dtype=torch.int32)
        starts = (-128 * sums).to(torch.int16).contiguous().view(torch.int8)
        self.codes = torch.cat([starts[:, :, None], panels], 2).contiguous()
        self.bias = torch.zeros(self.outputs) if bias is None else bias.clone()

    def __call__(self, x: Tensor) -> Tensor:
        x = x.contiguous()
        out = torch.empty(len(x), self.outputs)
        matrix = SIGNS, self.codes, self.scale, self.bias
        library().multiply(*words(x, len(x), self.inputs, *matrix, self.outputs, out))
        return out


class LoraProduct(torch.autograd.Function):
    """x (W + BA)ᵀ, given W and its transpose packed."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, a: Tensor, b: Tensor, forth: Packed, back: Packed) -> Tensor:
        low = x @ a.T
        ctx.save_for_backward(x, a, b, low)
        ctx.back = back
        return forth(x).addmm_(low, b.T)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (d_out,) = gradients
        x, a, b, low = ctx.saved_tensors
        d_low = d_out @ b
        d_x = ctx.back(d_out).addmm_(d_low, a) if ctx.needs_input_grad[0] else None
        return d_x, d_low.T @ x, (low.T @ d_out).T, None, None


@dataclass(frozen=True)
class Pairs:
    """The keys that each query sees, and the row of the position table for each."""

    starts: Tensor
    keys: Tensor
    distances: Tensor


class RelativeAttention(torch.autograd.Function):
    """Takes queries, keys, values, position queries and position keys, all with heads first."""

    @staticmethod
    def forward(ctx: Any, pairs: Pairs, *inputs: Tensor) -> Tensor:
        query, key, _, positions, _ = inputs
        weights = torch.empty(len(query), len(pairs.keys))
        sizes = (*query.shape[:2], key.shape[1], positions.shape[1], len(pairs.keys))
        fields = words(*sizes, pairs.starts, pairs.keys, pairs.distances, *inputs, weights)
        ctx.fields = (ctypes.c_int64 * len(fields))(*fields)
        ctx.pairs = pairs
        out = torch.empty_like(query)
        library().attend(ctx.fields, *words(out))
        ctx.save_for_backward(out, weights, *inputs)
        return out

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        out, _, *inputs = ctx.saved_tensors
        d_out = gradients[0].contiguous()
        d_inputs = [torch.zeros_like(x) for x in inputs[:3]]
        library().attend_backward(ctx.fields, *words(out, d_out, *d_inputs))
        return None, *d_inputs, None, None


def plain_attention(pairs: Pairs, *inputs: Tensor) -> Tensor:
    """`RelativeAttention` in PyTorch's own operators."""
    query, key, value, position_query, position_key = inputs
    seen = torch.arange(query.shape[1]).repeat_interleave(pairs.starts.diff()), pairs.keys
    distances = torch.zeros(query.shape[1], key.shape[1], dtype=torch.long)
    distances[seen] = pairs.distances.long()
    mask = torch.full(distances.shape, -torch.inf)
    mask[seen] = 0
    distances = distances.expand(len(query), -1, -1)
    scores = query @ key.mT + (query @ position_key.mT).gather(2, distances)
    scores = scores + (position_query @ key.mT).gather(1, distances)
    return (scores / (3 * query.shape[2]) ** 0.5 + mask).softmax(2) @ value
