import assert from "node:assert/strict";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { OffhandError } from "offhand";
import { distDir, root } from "../../scripts/setup/paths.ts";
import { ensurePack, partFiles, readManifest, scratchFolder } from "../support/packs.ts";

/** A small model with random weights. */
export const fixture = (name: string) => join(root, "tests/fixtures/models", name);

export const TICKET = {
  state: "I was charged twice for March. Please send the money back.",
  questions: {
    team: {
      type: "choice",
      instructions: "Which team should get this?",
      criteria: ["shipping", "billing", "careers"],
    },
  },
} as const;

export const SHORT_PROMPT = { prompt: "Once upon", max_tokens: 6, temperature: 0 };

/** Enough work to still be running when a test does something else. */
export const LONG_BATCH = {
  texts: Array.from({ length: 2000 }, (_, i) =>
    `Ticket ${i} says that a parcel is late again. `.repeat(10),
  ),
};

export async function failure(call: Promise<unknown>, code: string, reason?: string) {
  const error = await call.then(
    () => assert.fail(`expected ${code}`),
    (thrown) => thrown,
  );
  assert.ok(error instanceof OffhandError, String(error));
  assert.equal(error.code, code, error.message);
  if (reason) assert.equal(error.details.reason, reason, error.message);
  return error;
}

/** `standard-1` in small: the same two kinds of component, with flan-t5-small. */
export async function smallStandard() {
  const packs = [await ensurePack("flan-t5-small"), await ensurePack("tiny-1")];
  const folder = scratchFolder();
  for (const pack of packs) {
    for (const file of partFiles(pack)) symlinkSync(join(pack, file), join(folder, file));
  }
  const components = packs.flatMap((pack) => readManifest(pack).components);
  const manifest = { ...readManifest(packs[0]), name: "small-standard", components };
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
  return folder;
}

/** A `workerUrl` for the real worker, with `sabotage` run inside it first. */
export function sabotagedWorker(sabotage: string) {
  const file = join(scratchFolder(), "worker.mjs");
  const real = pathToFileURL(join(distDir, "sdk/node-worker.js"));
  writeFileSync(file, `${sabotage};\nawait import(${JSON.stringify(real)});`);
  return file;
}

/** A `workerUrl` whose worker traps on any text with "spring the trap" in it. */
export function trappedWorker() {
  return sabotagedWorker(`
    const { encode } = TextEncoder.prototype;
    TextEncoder.prototype.encode = function (text) {
      if (text.includes("spring the trap")) throw new WebAssembly.RuntimeError("unreachable");
      return encode.call(this, text);
    }`);
}
