// The pointer and its check against the PyTorch code that trains them, from the words onward.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { adaptersDir } from "../../scripts/setup/recipes.ts";
import { assertClose, FLOAT, hubModel, loadModel, readCases, TIERS } from "./support.ts";

type Scores = { pointer: number[]; check: number[] };

const CASES = readCases<Scores & { request: object }>("pointer");

for (const tier of TIERS) {
  test(`${tier}: tiny's pointer and check equal PyTorch's`, async (t) => {
    const adapter = { path: join(adaptersDir, "deberta-v3-xsmall-pointer") };
    const sources = [await hubModel("deberta-v3-xsmall"), await hubModel("e5-small-v2"), adapter];
    const { engine } = await loadModel(tier, sources, FLOAT);
    const actual = CASES.map(({ request }) =>
      engine.run<Scores>("point", {}, JSON.stringify(request)),
    );
    assert.equal(actual.length, 5);
    for (const part of ["pointer", "check"] as const) {
      const [ours, theirs] = [actual, CASES].map((all) => all.flatMap((each) => each[part]));
      assertClose(t, ours, theirs, 0.001);
    }
  });
}
