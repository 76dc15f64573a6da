"""Trains a reader's decisions adapter. Run again with the same --checkpoint, it resumes."""

import argparse
import sys
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

sys.path.append(str(Path(__file__).resolve().parents[1]))
from cases import DATA, Question
from descent import Descent, one_core
from lora import base_folder
from mixture import Batch, Mixture
from network import Lora, Network
from prompts import Prompter, raw_logits

RANK = 16
BATCH_TOKENS = 720
LABEL_NOISE = 0.02
NEIGHBOUR_SHARE = 0.05


def question_loss(question: Question, logits: Tensor) -> Tensor:
    if question.type == "noul":
        target = torch.tensor(question.answer, dtype=torch.float)
    else:
        target = torch.zeros(len(logits))
        target[list(question.answer)] = 1
    if question.type in ("noul", "tags"):
        target = target * (1 - LABEL_NOISE) + LABEL_NOISE / 2
        loss = functional.binary_cross_entropy_with_logits(logits, target, reduction="sum")
        return loss / torch.tensor(len(logits)).sqrt()
    if question.type == "choice":
        return functional.cross_entropy(logits, target, label_smoothing=LABEL_NOISE)
    # Levels are ordered: a neighbour is nearly right, and each cut of the scale is a question too.
    apart = (torch.arange(len(logits)) - question.answer[0]).abs()
    soft = functional.normalize(NEIGHBOUR_SHARE**apart, p=1, dim=0)
    cuts = (logits.softmax(0).cumsum(0) - target.cumsum(0)).square().sum()
    return functional.cross_entropy(logits, soft) + cuts


def batch_loss(network: Network, lora: Lora, batch: Batch) -> Tensor:
    questions = [question for case, _ in batch for question in case.questions]
    trees = [tree for _, tree in batch]
    logits = raw_logits(questions, trees, network.read(trees, lora)[0])
    return torch.stack(list(map(question_loss, questions, logits))).mean()


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", help="a recipe, such as deberta-v3-base")
    parser.add_argument("--public", type=Path, nargs="+", required=True, help="folders of tasks")
    parser.add_argument("--written", type=Path, nargs="+", default=[DATA])
    parser.add_argument("--weights", type=Path, help="a folder to read in place of the base's")
    parser.add_argument("--checkpoint", type=Path, required=True)
    parser.add_argument("--tokens", type=int, required=True, help="where the run ends")
    parser.add_argument("--task-tokens", type=int, default=80_000)
    parser.add_argument("--written-passes", type=float, default=2)
    parser.add_argument("--frozen-layers", type=int, default=3)
    parser.add_argument("--rate", type=float, default=6e-4)
    parser.add_argument("--cores", type=int, default=2)
    return parser.parse_args()


def main() -> None:
    args = arguments()
    one_core()
    torch.manual_seed(0)
    folder = args.weights or base_folder(args.base)
    network = Network(folder)
    lora = network.new_lora(RANK, args.frozen_layers)
    # B starts from nothing, and learns best at a higher rate than A (Hayou et al. 2024).
    groups = [
        {"params": [w for name, w in lora.items() if name.endswith(end)], "rate": rate}
        for end, rate in (("a", 0.7 * args.rate), ("b", args.rate))
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.02, fused=True)
    descent = Descent(lora, [optimizer], args.checkpoint)
    data = args.public, args.written, args.task_tokens, args.written_passes
    mixture = Mixture(Prompter(folder), *data, descent.drawn)
    if descent.tokens + mixture.tokens_left < args.tokens:
        sys.exit(f"Only {mixture.tokens_left} tokens are left to draw. Raise --task-tokens.")
    print(f"{descent.tokens} tokens seen, and {mixture.tokens_left} more to draw from", flush=True)
    batches = ((b, sum(len(tree) for _, tree in b)) for b in mixture.batches(BATCH_TOKENS))
    descent.run(batches, partial(batch_loss, network), args.tokens, args.cores)


if __name__ == "__main__":
    main()
