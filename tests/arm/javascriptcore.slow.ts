// JavaScriptCore's arm64 compilers are those that Safari has on a phone, and share no code with V8's.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { distDir, root } from "../../scripts/setup/paths.ts";
import { reasonToSkip } from "../../scripts/setup/platforms.ts";
import { knownAnswers, requestsFor } from "../support/known-answers.ts";
import { ensurePack, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { emulate, WITH_SDOT } from "./support.ts";

useEmptyCache();

for (const [compilers, flags] of [
  ["its first compiler alone", ["--useOMGJIT=false"]],
  // Busy functions then wait for the second, so that it cannot come too late.
  ["both compilers", ["--useConcurrentJIT=false"]],
] as const) {
  test(`JavaScriptCore gives x86 Node's results with ${compilers}`, {
    skip: reasonToSkip("jsc"),
  }, async () => {
    const pack = await ensurePack("tiny");
    const requests = requestsFor("evaluate", "call", "extract", "embed");
    const job = { wasm: join(distDir, "sdk/offhand-simd128.wasm"), pack, requests };
    const outfile = join(scratchFolder(), "script.mjs");
    await build({
      entryPoints: [join(root, "tests/arm/javascriptcore-script.ts")],
      outfile,
      bundle: true,
      format: "esm",
      define: { JOB: JSON.stringify(job) },
    });
    const output = await emulate(
      { program: "jsc", cpu: WITH_SDOT, flags: [...flags] },
      "-m",
      outfile,
    );
    const known = await knownAnswers({ model: pack, kernel: "simd128" }, requests);
    // The SDK adds this, outside the engine.
    for (const result of Object.values(known)) delete result.model;
    assert.deepEqual(JSON.parse(output), known);
  });
}
