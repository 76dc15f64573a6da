"""Makes an adapter of a checkpoint, with weights and temperatures fitted on held-out tasks.

They are the held-out written groups and the `fit` rows of an evaluation folder, and no `dev` row.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import BertModel

sys.path.append(str(Path(__file__).resolve().parents[1]))
from cases import DATA, Case, Question, row_cases
from lora import base_folder, recipe, save_adapter
from mixture import is_held_out, written_tasks
from network import Lora, Network
from prompts import Prompter, option_text, raw_logits, render, spell_emoji

ENCODER = "e5-small-v2"
OLDER_SETS = ("ag_news", "clinc8", "sms_spam", "snli", "sst2", "sst5", "trec")
ROWS_A_SET = 40
CASES_A_BATCH = 6
# Few questions have many options, so the growth is held towards 0.
GROWTH_PENALTY = 0.05

Weights = dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    task: str
    question: Question
    logits: Tensor
    cosines: Tensor


def held_out(folder: Path, written: list[Path], public: list[Path]) -> dict[str, list[Case]]:
    paths = sorted(folder.glob("wide/*.fit.jsonl"))
    paths += [folder / "decisions" / f"{name}.fit.jsonl" for name in OLDER_SETS]
    tasks = {f"{p.parent.name}/{p.name.split('.')[0]}": row_cases(p)[:ROWS_A_SET] for p in paths}
    groups = written_tasks(written, public).values()
    return tasks | {"written": [case for cases in groups for case in cases if is_held_out(case)]}


def embed(texts: set[str]) -> dict[str, Tensor]:
    model = BertModel.from_pretrained(base_folder(ENCODER)).requires_grad_(False)
    prefix = recipe(ENCODER)["settings"]["text_prefix"]
    tokenizer = Prompter(base_folder(ENCODER)).tokenizer
    by_length: dict[int, dict[str, list[int]]] = defaultdict(dict)
    for text in sorted(texts):
        tokens = tokenizer.encode(prefix + spell_emoji(text)).ids
        by_length[len(tokens)][text] = tokens
    vectors: dict[str, Tensor] = {}
    for batch in by_length.values():
        means = model(torch.tensor(list(batch.values()))).last_hidden_state.mean(1)
        vectors.update(zip(batch, torch.nn.functional.normalize(means), strict=True))
    return vectors


def compared_texts(case: Case, question: Question) -> list[str]:
    if question.type in ("noul", "tags"):
        return []
    return [render(case.state), *(option_text(*option) for option in question.options)]


def gather(folder: Path, lora: Lora, tasks: dict[str, list[Case]]) -> list[Evidence]:
    network, prompter = Network(folder), Prompter(folder)
    every = [case for cases in tasks.values() for case in cases]
    vectors = embed({text for c in every for q in c.questions for text in compared_texts(c, q)})
    found = []
    for task, cases in tasks.items():
        left = iter(cases)
        while batch := list(islice(left, CASES_A_BATCH)):
            trees = list(map(prompter.tree, batch))
            asked = [(case, question) for case in batch for question in case.questions]
            logits = raw_logits([q for _, q in asked], trees, network.read(trees, lora)[0])
            for (case, question), raw in zip(asked, logits, strict=True):
                compared = [vectors[text] for text in compared_texts(case, question)]
                cosines = torch.stack(compared[1:]) @ compared[0] if compared else raw * 0
                found.append(Evidence(task, question, raw, cosines))
    return found


def judged(evidence: Evidence, weights: Weights) -> tuple[Tensor, Tensor]:
    """Log-probabilities, as src/decide/blend.cpp makes them, and the answers. A tag is a row."""
    logits, answer = evidence.logits, evidence.question.answer
    if evidence.question.type in ("choice", "score"):
        temperature = weights["temperature"] * (len(logits) / 2) ** weights["temperature_growth"]
        logits = (logits + weights["similarity"] * evidence.cosines) / temperature
        return logits.log_softmax(0)[None], torch.tensor(answer)
    if evidence.question.type == "tags":
        answer = tuple(int(tag in answer) for tag in range(len(logits)))
    logits = logits / weights["temperature"] + weights["bias"]
    return torch.stack([logits * 0, logits], 1).log_softmax(1), torch.tensor(answer)


def fit(found: list[Evidence], written_weight: float) -> Weights:
    """The weights under which the answers to one type of question are most likely."""
    free = torch.zeros(3, requires_grad=True)
    # A public set is one question with many rows, and must not drown the others.
    rows_of = Counter(evidence.question.instructions for evidence in found)
    shares = torch.tensor([rows_of[e.question.instructions] ** -0.25 for e in found])
    # Written groups resemble the training data, so a fit that they lead is too sure of other texts.
    shares[[e.task == "written" for e in found]] *= written_weight

    def weights() -> Weights:
        if found[0].question.type in ("noul", "tags"):
            return {"temperature": free[0].exp(), "bias": free[1]}
        growth = free[2]
        return {
            "similarity": 20 * free[1],
            "temperature": free[0].exp(),
            "temperature_growth": growth,
        }

    def loss() -> Tensor:
        free.grad = None
        tried = weights()
        surprises = torch.stack([torch.nn.functional.nll_loss(*judged(e, tried)) for e in found])
        total = surprises @ shares / shares.sum() + GROWTH_PENALTY * free[2] ** 2
        total.backward()
        return total

    torch.optim.LBFGS([free], max_iter=15, line_search_fn="strong_wolfe").step(loss)
    return {name: round(value.item(), 2) for name, value in weights().items()}


def report(found: list[Evidence], by_type: dict[str, Weights]) -> None:
    graded: dict[str, list[tuple[float, bool, float]]] = defaultdict(list)
    for evidence in found:
        kind = evidence.question.type
        for row, answer in zip(*judged(evidence, by_type[kind]), strict=True):
            outcome = row.max().exp().item(), bool(row.argmax() == answer), -row[answer].item()
            for name in (evidence.task, f"{evidence.task.split('/')[0]}, {kind}"):
                graded[name].append(outcome)
    print(json.dumps(by_type))
    for name, outcomes in sorted(graded.items()):
        sure, right, loss = torch.tensor(outcomes).mean(0)
        print(f"{name:24} {len(outcomes):4}, {right:.1%} right, {sure:.1%} sure, loss {loss:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", help="a recipe, such as deberta-v3-base")
    parser.add_argument("--checkpoint", type=Path, required=True)
    parser.add_argument("--eval", type=Path, required=True)
    parser.add_argument("--public", type=Path, nargs="+", required=True, help="as for training")
    parser.add_argument("--written", type=Path, nargs="+", default=[DATA])
    parser.add_argument("--weights", type=Path, help="as for training")
    parser.add_argument("--written-weight", type=float, default=0.1, help="in the fit")
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    lora = torch.load(args.checkpoint)["lora"]
    tasks = held_out(args.eval, args.written, args.public)
    found = gather(args.weights or base_folder(args.base), lora, tasks)
    kinds = ("choice", "score", "noul", "tags")
    by_type = {
        kind: fit([e for e in found if e.question.type == kind], args.written_weight)
        for kind in kinds
    }
    report(found, by_type)
    save_adapter(args.out, lora, "decisions", args.base, "Apache-2.0", {"decisions": by_type})


if __name__ == "__main__":
    main()
