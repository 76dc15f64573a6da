import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { load, pack } from "offhand";
import { failure, TICKET } from "../sdk/support.ts";
import { readManifest, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { edited, sentenceModel } from "../support/sentence-models.ts";
import { serve } from "../support/server.ts";
import { folderOf, smallAdapter, smallBert, smallDeberta } from "../support/small-models.ts";

useEmptyCache();
const { team } = TICKET.questions;
const examples = [
  { state: "Where is my parcel?", answer: "shipping" },
  { state: "The invoice is wrong.", answer: "billing" },
];

async function taughtOn(model: string) {
  const offhand = await load({ model, threads: 1 });
  return (await offhand.teach({ ...team, examples }).finally(() => offhand.dispose())).head;
}

async function answerOn(model: string, head: object) {
  const offhand = await load({ model, threads: 1 });
  const request = { state: examples[1].state, questions: { team: { ...team, head } } };
  return (await offhand.evaluate(request).finally(() => offhand.dispose())).answers.team.choice;
}

const assertRefused = (model: string, head: object) =>
  failure(answerOn(model, head), "ineligible", "head_mismatch");
const packed = async (model: string, options = {}) =>
  (await pack(model, { out: scratchFolder(), ...options })).out;

/** A copy of a pack with another component. */
function withComponent(original: string, changes: object): string {
  const [folder, manifest] = [scratchFolder(), readManifest(original)];
  cpSync(original, folder, { recursive: true });
  Object.assign(manifest.components[0], changes);
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
  return folder;
}

test("a head fits its source in any bits, however that is loaded", async (t) => {
  const folder = folderOf(smallBert());
  const host = await serve({ mounts: { "/": folder } });
  t.after(() => host.close());
  const head = await taughtOn(await packed(folder));
  const others = [await packed(folder, { bits: 6 }), await packed(folder, { bits: 32 })];
  // The second load of each source is from the cache.
  const sources = [folder, folder, host.url, host.url, join(folder, "model.safetensors")];
  for (const model of [...others, ...sources]) assert.equal(await answerOn(model, head), "billing");
  await assertRefused(sentenceModel("base"), head);
});

test("a head is tied to the pooling, the Dense modules and the prompt", async () => {
  const head = await taughtOn(sentenceModel("base"));
  for (const name of ["cls", "dense", "prompt", "truncated-max"]) {
    await assertRefused(sentenceModel(name), head);
  }
  const limited = edited(sentenceModel("base"), "tokenizer_config.json", { model_max_length: 40 });
  assert.equal(await answerOn(limited, head), "billing");
});

test("a head is tied to the decisions adapter, in any bits", async () => {
  const base = smallDeberta();
  const withAdapter = (seed: number, bits?: number) =>
    packed(folderOf(base), {
      bits,
      adapters: [folderOf(smallAdapter(base, "decisions", { seed }))],
    });
  const head = await taughtOn(await withAdapter(1));
  assert.equal(await answerOn(await withAdapter(1, 6), head), "billing");
  await assertRefused(await withAdapter(2), head);
});

test("a head from a pack that names no files fits only the same bytes, read in the same way", async () => {
  const unpinned = { source: { licence: "unknown" } };
  const bert = folderOf(smallBert());
  const head = await taughtOn(withComponent(await packed(bert), unpinned));
  assert.equal(await answerOn(bert, head), "billing");
  await assertRefused(await packed(bert, { bits: 6 }), head);
  const settings = { text_prefix: "query: ", recognised_as: "some/e5" };
  await assertRefused(withComponent(await packed(bert), { settings }), head);

  const ofMean = await taughtOn(withComponent(await packed(sentenceModel("base")), unpinned));
  assert.equal(await answerOn(sentenceModel("base"), ofMean), "billing");
  for (const name of ["cls", "prompt"]) await assertRefused(sentenceModel(name), ofMean);
});
