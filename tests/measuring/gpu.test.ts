// The GPU benchmark's judgement, on tabs that only pretend. The peers are too large for a test.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Rounds, series } from "../../scripts/bench/bench.ts";
import { hold, NOT_SPEED, runOnGpu } from "../../scripts/bench/gpu/run.ts";

function venue(open = (options) => options, software = false) {
  const newTab = async () => {
    const tab = { open: async (options) => Object.assign(tab, open(options)), close() {} };
    return tab;
  };
  return {
    tabs: { newTab, closeTabs() {} },
    rounds: new Rounds(1, async () => true),
    adapter: { name: "made up", software, features: [] },
  };
}

const opening = (options) => (tab) => tab.open(options);
const giving = (value: number) => series(async () => value);

function contest(unit: string) {
  return {
    name: "model",
    peers: {
      fp32: opening({ value: 40 }),
      fp16: opening({ value: 20 }),
      garbled: opening({ value: 1, isWrong: true }),
    },
    check: async ({ isWrong }) => assert.ok(!isWrong, "It is wrong."),
    rows: [
      {
        name: "Row",
        unit,
        ours: ({ kernel }) => giving(kernel === "webgpu" ? 10 : 50),
        peer: ({ value }) => giving(value),
      },
    ],
  };
}

test("the peer is compared in the fastest of the ways that answer rightly", async () => {
  for (const [unit, peer, values] of [
    ["ms", "fp16", [10, 50, 5, 20, 2]],
    ["tokens/s", "fp32", [10, 50, 0.2, 40, 0.25]],
  ]) {
    const { figures, notes } = await hold(contest(unit), venue());
    assert.deepEqual(
      figures.map(({ value }) => value),
      values,
    );
    assert.deepEqual(notes, [
      "model: garbled is left out. It is wrong.",
      `Row: the peer is ${peer}.`,
    ]);
  }
});

test("a wrong answer of Offhand's on the GPU gives no figure", async () => {
  const wrong = venue(({ kernel }) => ({ isWrong: kernel === "webgpu" }));
  await assert.rejects(hold(contest("ms"), wrong), /It is wrong/);
});

test("each model's failure is reported, and a software adapter is not taken for speed", async () => {
  const broken = venue(() => assert.fail("No device."), true);
  const { figures, notes, error } = await runOnGpu({}, broken);
  assert.deepEqual([figures, notes], [[], ["The adapter is made up.", NOT_SPEED]]);
  assert.equal(error.match(/^Failed on .*: No device\.$/gm)?.length, 3);
});
