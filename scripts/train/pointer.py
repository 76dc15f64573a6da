"""Trains a pointer adapter (CONTRIBUTING.md), or tunes one on your tools (docs/guides/call.md)."""

import argparse
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import torch
from descent import Descent, one_core
from lora import MODELS, base_folder, load_adapter, save_adapter
from network import Lora
from pointing.examples import Example, Form
from pointing.head import new_head
from pointing.held_out import write_held_out
from pointing.mixture import Mixture
from pointing.rows import read_catalogue, read_rows
from pointing.training import BATCH_TOKENS, Batch, Pointer, optimizers_for
from pointing.written import read_written

BASES = ("deberta-v3-base", "deberta-v3-xsmall")
WRITTEN: dict[str, float] = {
    **{"awkward": 24, "functions": 28, "spoken": 8, "records": 8},
    **{"searches": 5, "orders": 6, "turns": 4},
}
# These name their tools, which a second file defines.
CATALOGUED: dict[str, float] = {"hwu": 3, "snips": 3, "seal": 3}
FIELD: dict[str, float] = {
    **{"star_calls": 2, "coffee_calls": 2, "customer_calls": 1, "web_apis_calls": 0.4},
    **{"star_records": 0.6, "customer_records": 0.8, "table_bookings_records": 0.5},
    **{"drug_reports_records": 0.8, "protocols_records": 0.5, "advisories_records": 0.8},
    **{"restaurant_chats_records": 0.4, "coffee_records": 0.3, "tickets_records": 0.1},
}
SHARES = WRITTEN | CATALOGUED | FIELD
# Their tools have many requests each, so a tool is held out with all of them.
BY_TOOL = ("hwu", "snips", "star_calls", "customer_calls")


def shared_parser(description: str | None) -> argparse.ArgumentParser:
    """With the options that extractor.py has too."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("base", choices=BASES, help="standard's, or tiny's")
    parser.add_argument("--out", type=Path, required=True, help="the adapter's folder")
    parser.add_argument("--public", type=Path, help="the folder of the public training sets")
    parser.add_argument("--examples", type=Path, help="your rows; tunes the shipped adapter")
    parser.add_argument("--start", type=Path, help="an adapter to go on from")
    parser.add_argument("--weights", type=Path, help="a folder to read in place of the base's")
    parser.add_argument("--checkpoint", type=Path, help="a file to save to, and to resume from")
    parser.add_argument("--held-out", type=Path, help="writes the rows that it does not train on")
    parser.add_argument("--shares", type=json.loads, default={}, help='such as {"snips": 6}')
    parser.add_argument("--tokens", type=int, help="where the run ends")
    parser.add_argument("--rate", type=float)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--float32", action="store_true", help="needs neither g++ nor AVX2")
    return parser


def is_held_out(example: Example) -> bool:
    return example.source != "own" and zlib.crc32(example.group.encode()) % 12 == 0


def read_examples(public: Path | None) -> tuple[list[Example], list[Form]]:
    """All examples, and tools that can be offered beside those that list no wrong one."""
    examples = list(read_written(Path(__file__).parent / "data"))
    if public is None:
        return examples, []
    catalogues = {name: read_catalogue(public / f"{name}_tools.jsonl") for name in CATALOGUED}
    paths = {name: public / f"{name}_calls.jsonl" for name in CATALOGUED}
    for name, path in (paths | {n: public / "field" / f"{n}.jsonl.gz" for n in FIELD}).items():
        for example in read_rows(path, name, catalogues.get(name, {})):
            if name in BY_TOOL and example.uses:
                example = replace(example, group=f"{name}/{example.uses[0].form.name}")
            examples.append(example)
    return examples, list(catalogues["seal"].values())


def first_weights(base: str, pointer: Pointer, batches: Iterator[tuple[Batch, int]]) -> Lora:
    """The decisions adapter has learnt to read a text once, which the check needs too."""
    lora, _ = load_adapter(MODELS / "adapters" / f"{base}-decisions")
    layouts = [layout for batch, _ in islice(batches, 4) for _, layout in batch.pairs]
    return lora | new_head(torch.cat(pointer.states(lora, layouts)))


def main() -> None:
    parser = shared_parser(__doc__)
    parser.add_argument("--tools", type=Path, help="tools, one a line, that your rows name")
    arguments = parser.parse_args()
    one_core()
    torch.manual_seed(0)
    examples, spare = read_examples(arguments.public)
    shares: dict[str, float] = SHARES | arguments.shares
    start, tokens, rate = arguments.start, 4_200_000, 3.6e-4
    if arguments.examples:
        catalogue = read_catalogue(arguments.tools) if arguments.tools else {}
        own = list(read_rows(arguments.examples, "own", catalogue))
        if not own:
            raise SystemExit(f"{arguments.examples} has no rows.")
        if any(example.offered[0].is_record for example in own):
            raise SystemExit(f"{arguments.examples} has records. Give those to extractor.py.")
        examples += own
        # Half of each batch stays general, so that other tools keep working.
        shares["own"] = sum((SHARES if arguments.public else WRITTEN).values())
        start = start or MODELS / "adapters" / f"{arguments.base}-pointer"
        tokens, rate = min(tokens, (40 + len(own)) * BATCH_TOKENS), 1e-4

    held_out = [example for example in examples if is_held_out(example)]
    kept = [example for example in examples if not is_held_out(example)]
    if arguments.held_out:
        requests = [example for example in held_out if not example.offered[0].is_record]
        write_held_out(arguments.held_out, requests, spare)

    pointer = Pointer(arguments.weights or base_folder(arguments.base), arguments.float32)
    trial = pointer.batches(Mixture(held_out, spare, 0).lessons(SHARES, Counter()))
    weights, settings = load_adapter(start) if start else ({}, {})
    weights = weights or first_weights(arguments.base, pointer, trial)
    optimizers = optimizers_for(weights, arguments.rate or rate)
    descent = Descent(weights, optimizers, arguments.checkpoint)
    batches = pointer.batches(Mixture(kept, spare, descent.tokens).lessons(shares, descent.drawn))
    end = arguments.tokens or tokens
    descent.run(batches, pointer.loss, end, arguments.cores, pointer.tally.take)
    save_adapter(arguments.out, weights, "pointer", arguments.base, "Apache-2.0", settings)

    pointer.tally.clear()
    losses = [pointer.loss(weights, batch).item() for batch, _ in islice(trial, 20)]
    print(f"Held out: {sum(losses) / len(losses):.3f} {pointer.tally.take()}")


if __name__ == "__main__":
    main()
