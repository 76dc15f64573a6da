// The pointer, the extractor and their checks against the PyTorch code that trains them.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { adaptersDir } from "../../scripts/setup/recipes.ts";
import { assertClose, FLOAT, hubModel, loadModel, readCases, TIERS } from "./support.ts";

type Scores = { pointer: number[]; check: number[] };

for (const [role, count] of Object.entries({ pointer: 5, extractor: 2 })) {
  const cases = readCases<Scores & { request: object }>(role);
  for (const tier of TIERS) {
    test(`${tier}: tiny's ${role} and its check equal PyTorch's`, async (t) => {
      const adapter = { path: join(adaptersDir, `deberta-v3-xsmall-${role}`) };
      const sources = [await hubModel("deberta-v3-xsmall"), await hubModel("e5-small-v2"), adapter];
      const { engine } = await loadModel(tier, sources, FLOAT);
      const actual = cases.map(({ request }) =>
        engine.run<Scores>("point", { extract: role === "extractor" }, JSON.stringify(request)),
      );
      assert.equal(actual.length, count);
      for (const part of ["pointer", "check"] as const) {
        const [ours, theirs] = [actual, cases].map((all) => all.flatMap((each) => each[part]));
        assertClose(t, ours, theirs, 0.001);
      }
    });
  }
}
