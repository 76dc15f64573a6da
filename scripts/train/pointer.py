"""Trains a pointer adapter (CONTRIBUTING.md), or tunes one on your tools (docs/guides/call.md)."""

import argparse
import json
import zlib
from pathlib import Path

import torch
from lora import MODELS, save_adapter
from pointing.examples import Example, Form
from pointing.held_out import write_held_out
from pointing.mixture import Mixture
from pointing.rows import read_catalogue, read_rows
from pointing.training import Pointer, assess, train
from pointing.written import read_written

# For each base: the adapter's rank, its first layer, and the steps of a whole training.
BASES = {"e5-small-v2": (32, 0, 1400), "flan-t5-base": (16, 2, 1200)}
PUBLIC = ("seal", "sgd", "snips", "hwu")
SHARES = {"spoken": 29, "functions": 31, "records": 11, "seal": 15, "sgd": 4, "snips": 4, "hwu": 6}
LICENCE = "CC-BY-SA-4.0"


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", choices=BASES, help="e5-small-v2 for tiny, both for standard")
    parser.add_argument("--out", type=Path, required=True, help="the adapter's folder")
    parser.add_argument("--public", type=Path, help="the folder of the public training sets")
    parser.add_argument("--examples", type=Path, help="your rows; tunes the shipped adapter")
    parser.add_argument("--tools", type=Path, help="tools, one a line, that your rows name")
    parser.add_argument("--start", type=Path, help="an adapter to go on from")
    parser.add_argument("--held-out", type=Path, help="writes the rows that it does not train on")
    parser.add_argument("--shares", type=json.loads, default={}, help='such as {"seal": 6}')
    parser.add_argument("--steps", type=int)
    parser.add_argument("--rate", type=float)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--float32", action="store_true", help="faster on a CPU without bfloat16")
    return parser.parse_args()


def is_held_out(example: Example) -> bool:
    return example.source != "own" and zlib.crc32(example.group.encode()) % 12 == 0


def read_examples(public: Path | None) -> tuple[list[Example], list[Form]]:
    """All examples, and tools that can be offered beside those that list no wrong one."""
    examples = list(read_written(Path(__file__).parent / "data"))
    if public is None:
        return examples, []
    catalogues = {name: read_catalogue(public / f"{name}_tools.jsonl") for name in PUBLIC}
    for name in PUBLIC:
        examples += read_rows(public / f"{name}_calls.jsonl", name, catalogues[name])
    return examples, list(catalogues["seal"].values())


def main() -> None:
    arguments = read_arguments()
    torch.manual_seed(arguments.seed)
    rank, first_tuned, steps = BASES[arguments.base]
    examples, spare = read_examples(arguments.public)
    weights: dict[str, float] = SHARES | arguments.shares
    start, rate = arguments.start, 6e-4
    if arguments.examples:
        catalogue = read_catalogue(arguments.tools) if arguments.tools else {}
        own = list(read_rows(arguments.examples, "own", catalogue))
        if not own:
            raise SystemExit(f"{arguments.examples} has no rows.")
        examples += own
        # Half of each batch stays general, so that other tools keep working.
        weights["own"] = sum(SHARES.values())
        start = start or MODELS / "adapters" / f"{arguments.base}-pointer"
        steps, rate = min(steps, 40 + len(own)), 1e-4

    held_out = [example for example in examples if is_held_out(example)]
    if arguments.held_out:
        write_held_out(arguments.held_out, held_out, spare)

    dtype = torch.float32 if arguments.float32 else torch.bfloat16
    pointer = Pointer(arguments.base, rank, first_tuned, dtype)
    kept = [example for example in examples if not is_held_out(example)]
    pairs = Mixture(kept, spare, arguments.seed).pairs(weights)
    settings = {}
    if start:
        pointer.load(start)
        settings = json.loads((start / "config.json").read_text())["settings"]
    else:
        pointer.standardize(pairs)

    def save() -> None:
        tensors = pointer.tensors()
        save_adapter(arguments.out, tensors, "pointer", arguments.base, LICENCE, settings)

    train(pointer, pairs, arguments.steps or steps, arguments.rate or rate, save)
    print(f"Held out: {assess(pointer, Mixture(held_out, spare, 0).pairs(SHARES), 240)}")


if __name__ == "__main__":
    main()
