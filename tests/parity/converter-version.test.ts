// Users' caches are kept by these versions. When a hash here changes, raise the version in
// web/sdk/sources/conversions.ts and add a row. Never edit a row that has been released.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { Converter } from "../../web/sdk/engine/converter.ts";
import { CONVERTER_VERSION, QUANTIZER_VERSION } from "../../web/sdk/sources/conversions.ts";
import { sentenceModel } from "../support/sentence-models.ts";
import { folderOf, smallBert, smallDeberta, smallT5 } from "../support/small-models.ts";
import { modelFiles, type Source, startEngine, tinyModel } from "./support.ts";

const QUANTIZED: Record<number, string> = {
  1: "ee09e1fa756fb3a228052a324cb646eb4d016d6858d24898a4131663f265f142",
};
const DESCRIBED: Record<number, string> = {
  2: "38cb1bc6638a6d09dbf32a38dbef404a4f88592bdcd34fdf1c49575a8f334bf4",
};

const ENCODINGS = [[], [{ bits: 5 }], [{ bits: 2 }], [{ bits: 4, block: 32 }], [{ bits: 32 }]];
const LIKE_RECIPES: Source[] = [
  ...[smallBert(), smallT5(), smallDeberta()].map((files) => ({ path: folderOf(files) })),
  tinyModel("tiny-llama"),
];
const OTHERS: Source[] = [
  ...["tiny-q4_k_m.gguf", "tiny-qwen35.gguf", "needle2/needle2.cact", "tiny-laya"].map(tinyModel),
  { ...tinyModel("tiny-kev-qwen3"), base: tinyModel("tiny-qwen3-base").path },
  { path: sentenceModel("cls") },
];

test("the converter's output changes only with its version", async () => {
  const engine = await startEngine("converter");
  const [quantized, described] = [createHash("sha256"), createHash("sha256")];
  for (const source of [...LIKE_RECIPES, ...OTHERS]) {
    for (const encodings of ENCODINGS) {
      const converter = await Converter.open(engine, modelFiles(source, encodings));
      const kept = LIKE_RECIPES.includes(source) ? quantized : described;
      kept.update(JSON.stringify(converter.description));
      for await (const chunk of converter.convert()) quantized.update(chunk);
    }
  }
  assert.equal(quantized.digest("hex"), QUANTIZED[QUANTIZER_VERSION], "Raise QUANTIZER_VERSION.");
  assert.equal(described.digest("hex"), DESCRIBED[CONVERTER_VERSION], "Raise CONVERTER_VERSION.");
  assert.ok(QUANTIZER_VERSION <= CONVERTER_VERSION);
});
