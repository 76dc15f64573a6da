// Transformers ties a stored lm_head to the embedding only if the two are equal.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { load, pack } from "offhand";
import { scriptedModel, TEMPLATES } from "../calls/scripted-model.ts";
import { readManifest, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { edited } from "../support/sentence-models.ts";
import { serve } from "../support/server.ts";
import { folderOf, splitSafetensors } from "../support/small-models.ts";

useEmptyCache();
const tiedModel = () =>
  edited(scriptedModel(["Hello"], TEMPLATES.plain, false), "config.json", {
    tie_word_embeddings: true,
  });

test("a stored head that differs from its tied embedding is used", async (t) => {
  const folder = tiedModel();
  const host = await serve({ mounts: { "/": folder } });
  t.after(() => host.close());
  const { out } = await pack(folder, { out: scratchFolder() });
  for (const model of [folder, folder, host.url, out]) {
    const offhand = await load({ model, threads: 1 });
    const request = { prompt: "Hi", temperature: 0, max_tokens: 4 };
    const { text } = await offhand.generate(request).finally(() => offhand.dispose());
    assert.equal(text, "Hello");
  }
});

test("a stored head that equals it is dropped", async () => {
  const folder = tiedModel();
  const names = ["config.json", "tokenizer.json", "model.safetensors"];
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name))]));
  const { header, data } = splitSafetensors(files["model.safetensors"]);
  const [start] = header["lm_head.weight"].data_offsets;
  data.copy(data, start, ...header["model.embed_tokens.weight"].data_offsets);
  const { out } = await pack(folderOf(files), { out: scratchFolder() });
  const { tensors } = readManifest(out).components[0].model;
  assert.ok(!tensors.some(({ name }) => name === "lm_head.weight"));
});
