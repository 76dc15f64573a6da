// A short, seeded run of `npm run fuzz`'s engine targets, on the shipped wasm.

import assert from "node:assert/strict";
import { test } from "node:test";
import { EngineFuzzer, runJob, TARGETS } from "../fuzz/engine-round.ts";
import { convert, FIXTURE_NAMES, fixture, loadPack } from "../fuzz/models.ts";
import { REQUESTS } from "../fuzz/requests.ts";
import { startEngine } from "../parity/support.ts";

const CASES = Number(process.env.OFFHAND_FUZZ_CASES ?? 300);

test("undamaged, each fixture loads and runs its tasks, so damage has something to reach", async () => {
  const converter = await startEngine("converter");
  const engine = await startEngine("relaxed-simd");
  const refusals: string[] = [];
  for (const name of FIXTURE_NAMES) {
    const loaded = loadPack(engine, [await convert(converter, fixture(name))]);
    for (const task of loaded.tasks) {
      try {
        runJob(loaded, task, JSON.stringify(REQUESTS[task][0]));
      } catch (error) {
        refusals.push(`${name}, ${task}: ${error}`);
      }
    }
  }
  assert.deepEqual(refusals, []);
});

for (const target of TARGETS) {
  test(`damaged ${target} are answered or refused by name, and never trap`, async (t) => {
    const fuzzer = new EngineFuzzer({
      engine: await startEngine("relaxed-simd"),
      converter: await startEngine("converter"),
    });
    for (let seed = 0; seed < CASES; seed++) await fuzzer.attempt(target, seed);
    t.diagnostic(JSON.stringify(fuzzer.outcomes));
    assert.deepEqual(fuzzer.failures, []);
    assert.ok(fuzzer.outcomes.answered > CASES / 20, "too few cases got past the first checks");
  });
}
