"""What the models say about held-out rows, before any weight or temperature is applied."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from labelled_rows import Row, public_rows, written_cases
from scoring import prompt_of, score_all, spoken
from tokenizers import Tokenizer
from torch import Tensor

from models import embed

# As in src/decide/shortlist.h.
MOST_PROMPTED = 16
SHORTLIST = 10
EMPTY_STATES = ("", "N/A")
NOT_ENGLISH = ("language_id", "nsmc_ko")


@dataclass
class Evidence:
    row: Row
    cosines: Tensor | None  # None for a noul that lacks a criterion.
    likelihoods: Tensor | None = None
    prior: Tensor | None = None
    is_shortlist: bool = False


def held_out_rows(eval_folder: Path, rows_a_set: int) -> list[Row]:
    rows = [row for case in written_cases(held_out=True) for row in case]
    for path in sorted((eval_folder / "decisions").glob("*.fit.jsonl")):
        if not path.name.startswith(NOT_ENGLISH):
            rows += public_rows(path)[:rows_a_set]
    return rows


def option_texts(row: Row) -> list[str]:
    if row.type == "noul":
        return [about for _, about in row.options]
    return [spoken(label) + (f": {about}" if about else "") for label, about in row.options]


def encoder_evidence(rows: list[Row]) -> list[Evidence]:
    compared = [row for row in rows if all(option_texts(row))]
    vectors = embed({text for row in compared for text in (row.state, *option_texts(row))})
    cosines = {
        row: torch.stack([vectors[text] for text in option_texts(row)]) @ vectors[row.state]
        for row in compared
    }
    return [Evidence(row, cosines.get(row)) for row in rows]


def shortlisted(evidence: Evidence) -> Evidence:
    """The row as the prompt shows it. Its answer is -1 if the shortlist missed it."""
    row, cosines = evidence.row, evidence.cosines
    if cosines is None or len(row.options) <= MOST_PROMPTED:
        return evidence
    kept = cosines.topk(SHORTLIST).indices.tolist()
    answer = kept.index(row.answer) if row.answer in kept else -1
    options = tuple(row.options[index] for index in kept)
    return Evidence(replace(row, options=options, answer=answer), cosines[kept], is_shortlist=True)


def with_prompts(found: list[Evidence], model: Any, tokenizer: Tokenizer) -> list[Evidence]:
    found = [shortlisted(evidence) for evidence in found]
    scores = score_all(model, [prompt_of(tokenizer, evidence.row) for evidence in found])
    return [replace(e, likelihoods=each) for e, each in zip(found, scores, strict=True)]


def with_priors(found: list[Evidence], model: Any, tokenizer: Tokenizer) -> list[Evidence]:
    def blanks(evidence: Evidence) -> list[Row]:
        states = () if evidence.is_shortlist else EMPTY_STATES
        return [replace(evidence.row, state=state, answer=0) for state in states]

    rows = list(dict.fromkeys(row for evidence in found for row in blanks(evidence)))
    scores = score_all(model, [prompt_of(tokenizer, row) for row in rows])
    known = dict(zip(rows, scores, strict=True))
    return [
        e
        if e.is_shortlist
        else replace(e, prior=torch.stack([known[r] for r in blanks(e)]).mean(0))
        for e in found
    ]
