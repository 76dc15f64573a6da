import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { callFaults, isMended } from "../../scripts/accuracy/faults.ts";
import { ensurePack } from "../support/packs.ts";

/** The lines that `standard` gets wrong too. They run, and are reported without failing. */
const STILL_WRONG = [4, 5, 11, 17];

const standard = await load({ model: await ensurePack("standard"), tasks: ["call"], threads: 1 });
after(() => standard.dispose());

for (const [index, fault] of callFaults().entries()) {
  test(`standard answers line ${index + 1} (${fault.kind})`, {
    todo: STILL_WRONG.includes(index + 1),
  }, async () => {
    const response = await standard.call(fault.request);
    assert.ok(isMended(fault, response), JSON.stringify(response.calls));
  });
}
