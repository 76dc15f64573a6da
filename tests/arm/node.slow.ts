import assert from "node:assert/strict";
import { test } from "node:test";
import { reasonToSkip } from "../../scripts/setup/platforms.ts";
import { TIERS } from "../parity/support.ts";
import { fixture, SHORT_PROMPT } from "../sdk/support.ts";
import { requestsFor } from "../support/known-answers.ts";
import { ensurePack, useEmptyCache } from "../support/packs.ts";
import {
  assertKernels,
  assertKnownAnswers,
  emulate,
  relaxedFlags,
  WITH_SDOT,
  WITHOUT_SDOT,
} from "./support.ts";

useEmptyCache();

/** V8 starts on its first compiler, and moves only busy functions to its second. */
const FIRST_COMPILER = ["--no-wasm-tier-up", "--no-wasm-dynamic-tiering"];
const SECOND_COMPILER = ["--no-liftoff"];

/** Four products of -128 and -128. `sdot` sums them exactly, and what stands in for it wraps. */
function overflowingDot() {
  const splat = [0x20, 0, 0xfd, 0x0f];
  const [zeros, dot, firstLane] = [
    [0x41, 0, 0xfd, 0x11],
    [0xfd, 0x93, 0x02],
    [0xfd, 0x1b, 0],
  ];
  const body = [0, ...splat, ...splat, ...zeros, ...dot, ...firstLane, 0x0b];
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const exported = [1, 6, 1, 0x60, 1, 0x7f, 1, 0x7f, 3, 2, 1, 0, 7, 5, 1, 1, 0x66, 0, 0];
  const bytes = [...header, ...exported, 10, body.length + 2, 1, body.length, ...body];
  return new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes))).exports.f(-128);
}

for (const program of ["node-20", "node-newest"] as const) {
  for (const cpu of [WITH_SDOT, WITHOUT_SDOT]) {
    test(`${program} on a ${cpu}`, { skip: reasonToSkip(program) }, async (t) => {
      t.diagnostic((await emulate({ program, cpu }, "--version")).trim());

      await t.test("uses `sdot` only if the CPU has it", async () => {
        const machine = { program, cpu, flags: [...SECOND_COMPILER, ...relaxedFlags(program)] };
        const sum = await emulate(machine, "--print", `(${overflowingDot})()`);
        assert.equal(Number(sum), cpu === WITH_SDOT ? 65536 : -65536);
      });

      // Only the relaxed tier has a use for `sdot`, and node.test.ts runs the other without it.
      for (const kernel of cpu === WITH_SDOT ? TIERS : (["relaxed-simd"] as const)) {
        // Only the second compiler looks at which CPU it has.
        for (const flags of cpu === WITH_SDOT
          ? [FIRST_COMPILER, SECOND_COMPILER]
          : [SECOND_COMPILER]) {
          await t.test(`${kernel} passes the kernels' tests with ${flags[0]}`, () =>
            assertKernels({ program, cpu, flags }, kernel),
          );
        }
        await t.test(`${kernel} does every task as on x86, on two threads`, async () => {
          const options = { kernel, threads: 2 };
          const requests = requestsFor("evaluate", "teach", "call", "extract", "embed");
          await assertKnownAnswers(
            { program, cpu },
            { ...options, model: await ensurePack("tiny") },
            requests,
          );
          const toy = { ...options, model: fixture("tiny-llama") };
          await assertKnownAnswers({ program, cpu }, toy, { generate: SHORT_PROMPT });
        });
      }
    });
  }
}
