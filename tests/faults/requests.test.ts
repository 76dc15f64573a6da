import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { readFaults, tryFault } from "../../scripts/accuracy/faults.ts";
import { ensurePack } from "../support/packs.ts";

/** The lines that `standard` gets wrong too. They run, and are reported without failing. */
const STILL_WRONG = { faults: [4, 5, 11, 17], documents: [27, 31] };

const model = await ensurePack("standard");
const standard = await load({ model, tasks: ["call", "extract"], threads: 1 });
after(() => standard.dispose());

for (const [set, wrong] of Object.entries(STILL_WRONG)) {
  for (const [index, fault] of readFaults(set).entries()) {
    test(`standard answers line ${index + 1} of ${set} (${fault.kind})`, {
      todo: wrong.includes(index + 1),
    }, async () => {
      const { right, response } = await tryFault(standard, fault);
      assert.ok(right, JSON.stringify(response.calls ?? response.value));
    });
  }
}
