// Real models on a software adapter. Each test prints how far the GPU is from one tier of the CPU, and
// how far the other tier is.

import assert from "node:assert/strict";
import { test } from "node:test";
import { readCases } from "../parity/support.ts";
import { REQUESTS } from "../support/known-answers.ts";
import { ensurePack, useEmptyCache } from "../support/packs.ts";
import { loadOnEach, skip } from "./lavapipe.ts";
import { answerOf, distance } from "./support.ts";

useEmptyCache();

const [{ answered }] = readCases("decisions-standard");
const decisions = answered.map(({ request }) => ["evaluate", request]);
const embed = ["embed", { texts: answered.map(({ request }) => JSON.stringify(request.state)) }];
const forms = ["call", "extract"].map((task) => [task, REQUESTS[task]]);
const ending = "The capital of France is Paris, which lies on the Seine";
const reply = { messages: REQUESTS.generate.messages, regex: ending, surprisal: true };

for (const [name, requests] of [
  ["standard", [...decisions, ...forms, embed]],
  ["tiny", [...decisions, ...forms, embed]],
  ["multilingual", [["evaluate", REQUESTS.evaluate], embed]],
  [
    "smollm2-135m-instruct",
    [
      ["generate", REQUESTS.generate],
      ["generate", reply],
    ],
  ],
]) {
  test(`${name} is about as near the CPU on a GPU as on another tier`, { skip }, async (t) => {
    const all = await loadOnEach(t, await ensurePack(name), ["simd128"]);
    let [fromGpu, fromTier] = [0, 0];
    for (const [task, request] of requests) {
      const responses = await Promise.all(all.map((offhand) => offhand[task](request)));
      assert.equal(responses[0].provenance.kernel, "webgpu");
      const [gpu, cpu, tier] = responses.map(answerOf);
      fromGpu = Math.max(fromGpu, distance(gpu, cpu));
      fromTier = Math.max(fromTier, distance(tier, cpu));
    }
    t.diagnostic(`${name}: GPU ${fromGpu.toFixed(4)}, SIMD128 ${fromTier.toFixed(4)}`);
    assert.ok(fromGpu <= 0.1, `they are ${fromGpu} apart`);
  });
}
