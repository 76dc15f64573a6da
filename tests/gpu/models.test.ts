// Whole networks in Node, on an adapter that has 16-bit floats.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { load } from "offhand";
import { root } from "../../scripts/setup/paths.ts";
import { fixture, sabotagedWorker, TICKET } from "../sdk/support.ts";
import { useEmptyCache } from "../support/packs.ts";
import { folderOf, smallBert } from "../support/small-models.ts";
import { loadOnEach, skip } from "./lavapipe.ts";
import { answerOf, assertClose, packed, packedReader } from "./support.ts";

useEmptyCache();

const words = (count: number, seed = 0) =>
  Array.from(
    { length: count },
    (_, i) => "the a to is of in and yes no".split(" ")[(i * i + seed) % 9],
  ).join(" ");

/** Floats show any slip. Quantized, one code that rounds the other way spreads through the rest. */
const PRECISIONS = [
  { name: "floats", bits: 32, tolerance: 0.0001 },
  { name: "7 bits", bits: 7, tolerance: 0.05 },
];

for (const { name, bits, tolerance } of PRECISIONS) {
  test(`BERT in ${name} embeds as the CPU does, alone or in a batch`, { skip }, async (t) => {
    const [gpu, cpu] = await loadOnEach(t, await packed(folderOf(smallBert()), { bits }));
    const texts = [1, 2, 61, 62, 63, 130, 510, 7].map(words);
    const batch = await gpu.embed({ texts });
    assertClose(batch, await cpu.embed({ texts }), tolerance);
    for (const [index, text] of texts.entries()) {
      assert.deepEqual((await gpu.embed({ texts: [text] })).embeddings[0], batch.embeddings[index]);
    }
  });

  test(`DeBERTa in ${name} judges as the CPU does, whatever else is asked`, { skip }, async (t) => {
    const [gpu, cpu] = await loadOnEach(t, await packedReader({ bits }));
    // More than one pass of branches.
    const many = Array.from({ length: 40 }, (_, i) => [
      `q${i}`,
      { type: "noul", instructions: words(5 + i, i) },
    ]);
    const questions = { ...TICKET.questions, ...Object.fromEntries(many) };
    for (const state of [words(3), words(400)]) {
      const alone = await gpu.evaluate({ state, questions: { q7: questions.q7 } });
      const all = await gpu.evaluate({ state, questions });
      assertClose(all, await cpu.evaluate({ state, questions }), tolerance);
      assert.deepEqual(all.answers.q7, alone.answers.q7);
    }
  });

  for (const model of ["tiny-llama", "tiny-qwen2", "tiny-qwen3"]) {
    test(`${model} in ${name} scores a text as the CPU does`, { skip }, async (t) => {
      const [gpu, cpu] = await loadOnEach(t, await packed(fixture(model), { bits }));
      for (const prompt of ["a", words(200)]) {
        const request = { prompt, regex: "once upon a time", surprisal: true };
        const first = await gpu.generate(request);
        assertClose(first, await cpu.generate(request), tolerance);
        // Now from its cache, and so by the shader for single rows.
        assert.deepEqual(answerOf(await gpu.generate(request)), answerOf(first));
      }
    });
  }
}

test("Node takes no GPU unasked, and says what a model lacks for one", { skip }, async (t) => {
  for (const [options, reason] of [
    [{ model: fixture("tiny-llama") }, /webgpu package/],
    [{ model: fixture("tiny-q4_k_m.gguf"), kernel: "webgpu" }, /rotated and float/],
  ]) {
    const offhand = await load(options);
    t.after(() => offhand.dispose());
    const [{ kernel, kernel_reason }] = (await offhand.capabilities()).backends;
    assert.equal(kernel, "relaxed-simd");
    assert.match(kernel_reason, reason);
  }
});

test("a layer that is too wide for the GPU is named", { skip }, async (t) => {
  const model = await packed(folderOf(smallBert(8960)));
  const offhand = await load({ model, kernel: "webgpu" });
  t.after(() => offhand.dispose());
  const [{ kernel_reason }] = (await offhand.capabilities()).backends;
  assert.match(kernel_reason, /rows of up to 8192 values, and this model has 8960/);
  assert.equal((await offhand.embed({ texts: ["yes"] })).provenance.kernel, "relaxed-simd");
});

test("a program may dispose or exit while a pass is out", { skip }, async () => {
  // The worker tells of each pass from within it, and then stays there for a moment.
  const workerUrl = sabotagedWorker(`
    const { globals } = await import(${JSON.stringify(pathToFileURL(join(root, "node_modules/webgpu/index.js")))});
    const { mapAsync } = globals.GPUBuffer.prototype;
    const passes = new BroadcastChannel("passes");
    globals.GPUBuffer.prototype.mapAsync = function (mode) {
      const mapping = mapAsync.call(this, mode);
      passes.postMessage(null);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
      return mapping;
    }`);
  const options = JSON.stringify({ model: fixture("tiny-llama"), kernel: "webgpu", workerUrl });
  for (const [ending, output] of [
    ["void offhand.dispose()", /disposed/],
    ["process.exit(0)", /^$/],
  ]) {
    const program = `import { load } from "offhand";
      const offhand = await load(${options});
      const passes = new BroadcastChannel("passes");
      passes.onmessage = () => (passes.close(), ${ending});
      await offhand.generate({ prompt: "a", regex: "[a-z]{900}" }).catch(({ message }) => console.log(message));`;
    const args = ["--input-type=module", "-e", program];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: root });
    assert.match(stdout, output);
  }
});
