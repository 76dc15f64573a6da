"""Trains an extractor adapter (CONTRIBUTING.md), or tunes one (docs/guides/extract.md)."""

import json
import random
import zlib
from collections import Counter
from itertools import islice
from pathlib import Path

import torch
from descent import Descent, one_core
from documents.kinds import read_kinds
from documents.stream import Stream
from documents.training import BATCH_TOKENS, Extractor
from documents.values import Values
from lora import MODELS, base_folder, load_adapter, save_adapter
from network import Lora
from pointer import read_examples, shared_parser
from pointing.examples import Example, Pair, Use
from pointing.held_out import row_of
from pointing.rows import read_rows
from pointing.training import optimizers_for
from pointing.written import read_written

DATA = Path(__file__).parent / "data"
SHARES: dict[str, float] = {
    # Generated from kinds.
    **{"trade": 11, "forms": 11, "office": 8, "lines": 11, "addresses": 3},
    **{"documents": 16, "records": 10},
    **{"functions": 5, "searches": 1.5, "spoken": 1, "orders": 1, "awkward": 1},
    **{"snips": 0.8, "hwu": 0.6, "star_records": 0.6, "customer_records": 1},
    **{"drug_reports_records": 0.8, "protocols_records": 0.4, "advisories_records": 1},
    **{"table_bookings_records": 0.3, "restaurant_chats_records": 0.3, "coffee_records": 0.2},
    "tickets_records": 0.1,
}
DOCUMENTS_SHARE = 1.8  # For each set in the public folder's documents/.
# The pack's size allows no more. The layers above the head serve only the check.
RANK, CHECK_RANK = 12, 4
HELD_OUT_LESSONS = 250


def is_held_out(group: str) -> bool:
    return zlib.crc32(group.encode()) % 12 == 0 and not group.startswith(("own/", "address"))


def first_weights(base: str, extractor: Extractor) -> Lora:
    """The pointer's, with each update cut to its largest singular values."""
    weights, _ = load_adapter(MODELS / "adapters" / f"{base}-pointer")
    read_by_head = tuple(extractor.network.layers[: extractor.layers])
    for name in [name.removesuffix("_a") for name in weights if name.endswith(".lora_a")]:
        rank = RANK if name.startswith(read_by_head) else CHECK_RANK
        left, values, right = torch.svd_lowrank(weights[f"{name}_b"] @ weights[f"{name}_a"], 16)
        length = weights[f"{name}_a"].norm(dim=1).mean()
        weights[f"{name}_a"] = (right[:, :rank].T * length).contiguous()
        weights[f"{name}_b"] = (left[:, :rank] * values[:rank] / length).contiguous()
    return {n: w for n, w in weights.items() if not n.startswith(("head.summary", "head.verdict"))}


def write_held_out(path: Path, lessons: list[list[Pair]]) -> None:
    rows = []
    for pair in (pair for lesson in lessons for pair in lesson):
        form = pair.use.form
        example = Example("", pair.text, (pair.use,), (form,), "", (Use(form, pair.decoys, 0),))
        rows.append(json.dumps({"source": "records", **row_of(example, [form])}) + "\n")
    path.write_text("".join(rows), "utf-8")


def main() -> None:
    arguments = shared_parser(__doc__).parse_args()
    one_core()
    torch.manual_seed(0)
    kinds = list(read_kinds(list(DATA.glob("kinds/*.txt"))))
    examples = read_examples(arguments.public)[0]
    public = list(read_written(arguments.public / "documents")) if arguments.public else []
    examples += public
    shares = SHARES | {example.source: DOCUMENTS_SHARE for example in public} | arguments.shares
    start, tokens, rate = arguments.start, 3_300_000, 5e-4
    if arguments.examples:
        own = list(read_rows(arguments.examples, "own", {}))
        if not own:
            raise SystemExit(f"{arguments.examples} has no rows.")
        examples += own
        # Half of each batch stays general, so that other schemas keep working.
        shares["own"] = sum(shares.values())
        start = start or MODELS / "adapters" / f"{arguments.base}-extractor"
        tokens, rate = min(tokens, (40 + len(own)) * BATCH_TOKENS), 1e-4

    sentences = [each.text for each in examples if each.source in ("functions", "funding")]

    def stream(held_out: bool, seed: int) -> Stream:
        rng = random.Random(seed)
        own_kinds = [kind for kind in kinds if is_held_out(kind.name) == held_out]
        own = [example for example in examples if is_held_out(example.group) == held_out]
        return Stream(own_kinds, own, Values(DATA / "places.txt", sentences, rng), rng)

    trial = list(islice(stream(True, 0).lessons(shares, Counter()), HELD_OUT_LESSONS))
    if arguments.held_out:
        write_held_out(arguments.held_out, trial)

    extractor = Extractor(arguments.weights or base_folder(arguments.base), arguments.float32)
    weights, settings = load_adapter(start) if start else ({}, {})
    weights = weights or first_weights(arguments.base, extractor)
    optimizers = optimizers_for(weights, arguments.rate or rate)
    descent = Descent(weights, optimizers, arguments.checkpoint)
    batches = extractor.batches(stream(False, descent.tokens).lessons(shares, descent.drawn))
    end = arguments.tokens or tokens
    descent.run(batches, extractor.loss, end, arguments.cores, extractor.tally.take)
    save_adapter(arguments.out, weights, "extractor", arguments.base, "Apache-2.0", settings)

    extractor.tally.clear()
    tried = islice(extractor.batches(iter(trial)), 20)
    losses = [extractor.loss(weights, batch).item() for batch, _ in tried]
    print(f"Held out: {sum(losses) / len(losses):.3f} {extractor.tally.take()}")


if __name__ == "__main__":
    main()
