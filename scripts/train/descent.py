"""Gradient descent over several cores, which resumes from its checkpoint."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import torch
from network import Lora
from torch import Tensor

WARM_UP_TOKENS = 60_000
DECAYING_SHARE = 0.7
STEPS_A_CHECKPOINT = 50

Batch = TypeVar("Batch")
Gradients = tuple[float, tuple[Tensor, ...]]


def one_core() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


class Descent:
    """Each group of an optimizer has its highest learning rate as `rate`."""

    def __init__(
        self, weights: Lora, optimizers: list[torch.optim.Optimizer], checkpoint: Path | None
    ) -> None:
        self.weights, self.optimizers, self.checkpoint = weights, optimizers, checkpoint
        self.tokens = 0
        self.drawn = Counter[str]()  # From each source, which its mixture counts.
        if checkpoint and checkpoint.exists():
            saved = torch.load(checkpoint)
            for name, weight in weights.items():
                weight.copy_(saved["lora"][name])
            for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
                optimizer.load_state_dict(state)
            self.tokens, self.drawn = saved["tokens"], Counter(saved["drawn"])

    def save(self) -> None:
        if self.checkpoint:
            states = [optimizer.state_dict() for optimizer in self.optimizers]
            saved = {"lora": self.weights, "optimizers": states, "drawn": dict(self.drawn)}
            partial = self.checkpoint.with_suffix(".partial")
            torch.save({**saved, "tokens": self.tokens}, partial)
            partial.replace(self.checkpoint)

    def step(self, gradients: tuple[Tensor, ...], end: int) -> None:
        for weight, gradient in zip(self.weights.values(), gradients, strict=True):
            weight.grad = gradient.contiguous()
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1)
        warmth = self.tokens / min(WARM_UP_TOKENS, end / 10)
        share = max(0, min(warmth, 1, (1 - self.tokens / end) / DECAYING_SHARE))
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["rate"] * share
            optimizer.step()

    def run(
        self,
        batches: Iterator[tuple[Batch, int]],
        loss_of: Callable[[Lora, Batch], Tensor],
        end: int,
        cores: int,
        report: Callable[[], str] = str,
    ) -> None:
        """`batches` come with their tokens, and it stops when it has seen `end` of those."""

        def gradients(weights: Lora, batch: Batch) -> Gradients:
            loss = loss_of(weights, batch)
            found = torch.autograd.grad(loss, list(weights.values()), materialize_grads=True)
            return loss.item(), found

        # Each core takes a whole batch, so a gradient is a step or so late, and no core waits.
        pending: deque[Future[Gradients]] = deque()
        losses: list[float] = []
        with ThreadPoolExecutor(cores, initializer=one_core) as pool:
            for batch, tokens in batches:
                if len(pending) == cores:
                    loss, found = pending.popleft().result()
                    self.step(found, end)
                    losses.append(loss)
                if len(losses) == STEPS_A_CHECKPOINT:
                    self.save()
                    mean = sum(losses) / len(losses)
                    print(f"{time.strftime('%X')} {self.tokens} {mean:.3f}", report(), flush=True)
                    losses.clear()
                self.tokens += tokens
                if self.tokens >= end:
                    break
                copy = {name: each.clone().requires_grad_() for name, each in self.weights.items()}
                pending.append(pool.submit(gradients, copy, batch))
        self.save()
