import assert from "node:assert/strict";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inspect, load, pack } from "offhand";
import { readRecipes } from "../../scripts/setup/recipes.ts";
import { failure, fixture } from "../sdk/support.ts";
import { readManifest, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { edited, sentenceModel, vectorsOf } from "../support/sentence-models.ts";
import { serve } from "../support/server.ts";
import { folderOf, splitSafetensors } from "../support/small-models.ts";
import { assertClose, readCases } from "./support.ts";

useEmptyCache();
process.env.HF_HUB_CACHE = scratchFolder();
const cases = readCases<{ model: string; texts: string[]; vectors: number[][] }>("sentence-models");
const { texts } = cases[0];
const expected = (name: string) => cases.find(({ model }) => model === name).vectors.flat();
// Their rows are too short to be quantized.
const LIMIT = 0.00005;
const LIBRARY = "config_sentence_transformers.json";

for (const { model } of cases) {
  test(`${model} gives the vectors of sentence-transformers`, async (t) => {
    assertClose(t, await vectorsOf(sentenceModel(model), texts), expected(model), LIMIT);
  });
}

test("the modules are followed from a host, from the hub, from the cache and in a pack", async (t) => {
  const [folder, commit] = [sentenceModel("dense"), "5e".repeat(20)];
  const places = ["/files/", "/someone/dense/resolve/main/", `/someone/dense/resolve/${commit}/`];
  const mounts = Object.fromEntries(places.map((place) => [place, folder]));
  const host = await serve({ mounts, headers: { "x-repo-commit": commit } });
  t.after(() => host.close());
  process.env.HF_ENDPOINT = host.url;
  const { out } = await pack(folder, { out: scratchFolder() });
  for (const model of [`${host.url}/files/`, "hf:someone/dense", "hf:someone/dense", out]) {
    assertClose(t, await vectorsOf(model, texts), expected("dense"), LIMIT);
  }
});

test("an edit to a module's config is noticed", async (t) => {
  const folder = sentenceModel("base");
  await vectorsOf(folder, texts);
  edited(folder, "1_Pooling/config.json", { pooling_mode: "cls" });
  assertClose(t, await vectorsOf(folder, texts), expected("cls"), LIMIT);
});

test("a pack keeps the prompts for queries and for passages", async () => {
  const { out } = await pack(sentenceModel("cls"), { out: scratchFolder() });
  assert.deepEqual(readManifest(out).components[0].model.config.embedding_input, {
    prompts: { query: "ask: ", passage: "this is the text: " },
  });
});

test("each kind of text takes its own prompt", async (t) => {
  const prompted = (prompts: object, default_prompt_name?: string) =>
    edited(sentenceModel("prompt-left-out"), LIBRARY, { prompts, default_prompt_name });
  const [query, document, other] = ["ask: ", "this is the text: ", "the parcel: "];
  const expectations: [string, Record<"query" | "passage", string>][] = [
    [prompted({ query, document, other }, "other"), { query, passage: document }],
    [prompted({ query }, "query"), { query, passage: "" }],
    [prompted({ other }, "other"), { query: other, passage: other }],
    [prompted({ other: "query: " }, "other"), { query: "query: ", passage: "passage: " }],
    [prompted({ query: "query: " }), { query: "query: ", passage: "" }],
  ];
  for (const [model, prompts] of expectations) {
    const offhand = await load({ model, threads: 1 });
    t.after(() => offhand.dispose());
    for (const kind of ["query", "passage"] as const) {
      const { embeddings } = await offhand.embed({ texts, kind });
      const always = prompted({ other: prompts[kind] }, "other");
      assert.deepEqual(embeddings.flat(), await vectorsOf(always, texts), prompts[kind]);
    }
  }
});

test("a text that the library would cut is read in passages", async (t) => {
  const newer = edited(sentenceModel("base"), "tokenizer_config.json", { model_max_length: 40 });
  for (const model of [sentenceModel("old-spelling"), newer]) {
    const offhand = await load({ model, threads: 1 });
    t.after(() => offhand.dispose());
    assert.equal((await offhand.capabilities()).backends[0].limits.embed_tokens, 40);
    assert.equal((await offhand.embed({ texts: ["the ".repeat(38)] })).usage.input_tokens, 40);
    // Each of its two passages has the template's two tokens.
    assert.equal((await offhand.embed({ texts: ["the ".repeat(39)] })).usage.input_tokens, 43);
  }
});

test("a prompt that leaves no room for a text is named", async () => {
  const prompts = { default_prompt_name: "query", prompts: { query: "the ".repeat(38) } };
  const model = edited(sentenceModel("prompt"), LIBRARY, prompts);
  edited(model, "tokenizer_config.json", { model_max_length: 40 });
  const { message } = await failure(vectorsOf(model, ["the the"]), "ineligible", "too_long");
  assert.match(message, /prompt/);
});

test("an encoder is recognised by its weights, and takes its recipe's settings", async () => {
  const { signature, settings, repo } = readRecipes().sources["e5-small-v2"];
  const folder = sentenceModel("base");
  const file = readFileSync(join(folder, "model.safetensors"));
  const { header, data } = splitSafetensors(file);
  data.write(signature, header["embeddings.LayerNorm.bias"].data_offsets[0], "hex");
  writeFileSync(join(folder, "model.safetensors"), file);

  const { out } = await pack(folder, { out: scratchFolder() });
  const manifest = readManifest(out);
  assert.deepEqual(manifest.components[0].settings, { ...settings, recognised_as: repo });
  manifest.components[0].settings = {};
  writeFileSync(join(out, "manifest.json"), JSON.stringify(manifest));
  const prefixed = await vectorsOf(out, ["query: a parcel"]);
  for (const _ of ["converted", "cached"]) {
    assert.deepEqual(await vectorsOf(folder, ["a parcel"]), prefixed);
  }
  const offhand = await load({ model: folder, threads: 1 });
  const asked = offhand.embed({ texts: ["a parcel"], kind: "passage" });
  const { embeddings } = await asked.finally(() => offhand.dispose());
  assert.deepEqual(embeddings[0], await vectorsOf(out, ["passage: a parcel"]));
});

test("what is not implemented, or is no embedder, is refused by name", async () => {
  const change = (file: string, changes: object) => edited(sentenceModel("dense"), file, changes);
  const without = (file: string, folder = sentenceModel("dense")) => {
    rmSync(join(folder, file));
    return folder;
  };
  const module = (type: string, path = "2_Dense") => ({ 2: { type, path } });
  const classifier = { architectures: ["BertForSequenceClassification"] };
  const qwen = ["config.json", "tokenizer.json", "model.safetensors"].map((name) => [
    name,
    readFileSync(fixture(`tiny-qwen3/${name}`)),
  ]);
  const modules = ["modules.json", readFileSync(join(sentenceModel("base"), "modules.json"))];
  const refused: [string, RegExp][] = [
    [without("modules.json", change("config.json", classifier)), /BertForSequenceClassification/],
    [change(LIBRARY, { model_type: "SparseEncoder" }), /SparseEncoder/],
    [change(LIBRARY, { default_prompt_name: "absent" }), /default_prompt_name/],
    [change("sentence_bert_config.json", { transformer_task: "fill-mask" }), /fill-mask/],
    [
      change("sentence_bert_config.json", { tokenizer_args: { do_lower_case: 1 } }),
      /tokenizer_args/,
    ],
    [change("1_Pooling/config.json", { pooling_mode: ["cls", "median"] }), /median/],
    [change("2_Dense/config.json", { activation_function: "torch.nn.Mish" }), /Mish/],
    [change("2_Dense/config.json", { use_residual: true }), /use_residual/],
    [change("modules.json", module("sentence_transformers.models.LayerNorm")), /LayerNorm/],
    [change("modules.json", module("pylate.models.Dense")), /pylate\.models\.Dense/],
    [change("modules.json", module("sentence_transformers.models.Dense", "..")), /is missing/],
    [change("modules.json", { 0: 7 }), /modules\.json/],
    [without("1_Pooling/config.json"), /1_Pooling\/config\.json is missing/],
    [without("2_Dense/model.safetensors"), /2_Dense\/model\.safetensors is missing/],
    [folderOf(Object.fromEntries([...qwen, modules])), /"qwen3" and not BERT/],
  ];
  for (const [model, name] of refused) {
    assert.match((await failure(inspect(model), "model_unavailable", "bad_format")).message, name);
  }
  assert.ok((await inspect(change("config.json", classifier))).tasks.includes("embed"));
});

test("an edit is noticed in a module's folder of any name", async () => {
  const folder = sentenceModel("cls");
  renameSync(join(folder, "1_Pooling"), join(folder, "pool"));
  edited(folder, "modules.json", {
    1: { path: "pool", type: "sentence_transformers.models.Pooling" },
  });
  const before = await vectorsOf(folder, ["Where is the parcel?"]);
  writeFileSync(join(folder, "pool/config.json"), JSON.stringify({ pooling_mode: "mean" }));
  assert.notDeepEqual(await vectorsOf(folder, ["Where is the parcel?"]), before);
});
