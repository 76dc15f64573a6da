// Runs the shipped wasm straight from a model's own files, with no worker and no cache.

import assert from "node:assert/strict";
import { createReadStream, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { buildDir, root } from "../../scripts/setup/paths.ts";
import { readRecipes } from "../../scripts/setup/recipes.ts";
import {
  Converter,
  type EncodingRule,
  KEV_HEAD,
  LAYA_LAYOUT,
  LORA_CONFIG,
  type ModelFiles,
  SENTENCE_FILES,
  USUAL_LAYOUT,
} from "../../web/sdk/engine/converter.ts";
import { createMemory, Engine } from "../../web/sdk/engine/engine.ts";
import { engineJob, finish } from "../../web/sdk/engine/slices.ts";
import { chooseKernel } from "../../web/sdk/local/kernel.ts";
import { nodeHost } from "../../web/sdk/local/node-host.ts";
import { PACK_FORMAT, PACK_VERSION } from "../../web/sdk/store/manifest.ts";
import type { KernelTier } from "../../web/sdk/types.ts";
import type { ChatPrompt, ChatSettings } from "../../web/sdk/worker/chat.ts";
import { withDecisionFrame } from "../../web/sdk/worker/frame.ts";
import { ensureHubFolder } from "../support/packs.ts";

export const TIERS: KernelTier[] = ["simd128", "relaxed-simd"];
export const FLOAT: EncodingRule[] = [{ bits: 32 }];

export interface Source {
  /** A model's folder, or a GGUF or .cact file. */
  path: string;
  /** For a LoRA, the folder of its base. */
  base?: string;
  settings?: object;
  /** What an adapter is pinned to. */
  files?: object;
}

export function readCases<Case>(name: string): Case[] {
  const lines = readFileSync(join(root, "tests/fixtures/parity", `${name}.jsonl`), "utf8");
  return lines
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export const tinyModel = (name: string): Source => ({
  path: join(root, "tests/fixtures/models", name),
});

export async function hubModel(name: string): Promise<Source> {
  const { settings, files } = readRecipes().sources[name];
  return { path: await ensureHubFolder(name), settings, files };
}

const modules = new Map<string, WebAssembly.Module>();

export function startEngine(
  kind: KernelTier | "converter",
  { maximumBytes }: { maximumBytes?: number } = {},
): Promise<Engine> {
  const name = kind === "converter" ? kind : chooseKernel(nodeHost, kind);
  const file = join(buildDir, "wasm", `offhand-${name}.wasm`);
  const module = modules.get(name) ?? new WebAssembly.Module(readFileSync(file));
  modules.set(name, module);
  return Engine.start(module, createMemory(false, maximumBytes));
}

export function modelFiles({ path, base }: Source, encodings: EncodingRule[]): ModelFiles {
  const weightsFile = (name: string) => ({
    name,
    bytes: statSync(name).size,
    read: () => createReadStream(name, { highWaterMark: 1 << 20 }),
  });
  if (/\.(gguf|cact)$/.test(path)) return { weights: [weightsFile(path)], encodings };
  const texts = [USUAL_LAYOUT, LAYA_LAYOUT]
    .flatMap(({ required, optional }) => [...required, ...optional])
    .concat(LORA_CONFIG, KEV_HEAD, SENTENCE_FILES, "1_Pooling/config.json")
    .filter((name) => existsSync(join(path, name)))
    .map((name) => [name, readFileSync(join(path, name))]);
  const shards = readdirSync(path).filter((name) => name.endsWith(".safetensors"));
  const weights = shards.map((name) => weightsFile(join(path, name)));
  const beneath = base ? modelFiles({ path: base }, encodings) : { weights: [] };
  return {
    texts: { ...Object.fromEntries(texts), ...beneath.texts },
    weights: [...weights, ...beneath.weights],
    encodings,
  };
}

export async function loadModel(
  tier: KernelTier,
  sources: Source[],
  encodings: EncodingRule[],
): Promise<{ engine: Engine; chat?: ChatSettings }> {
  const converting = await startEngine("converter");
  const converters = [];
  for (const source of sources) {
    converters.push(await Converter.open(converting, modelFiles(source, encodings)));
  }
  const components = converters.map(({ description }, index) => ({
    source: { licence: "unknown", files: sources[index].files },
    settings: sources[index].settings ?? {},
    model: withDecisionFrame(description),
  }));
  const engine = await startEngine(tier);
  const manifest = { format: PACK_FORMAT, version: PACK_VERSION, name: "parity", components };
  for (const index of engine.run<{ components: number[] }>("load", { manifest }).components) {
    for await (const chunk of converters[index].convert()) engine.run("feed", {}, chunk);
  }
  return { engine, chat: engine.run<{ chat?: ChatSettings }>("ready").chat };
}

export function runTask<Result>(
  engine: Engine,
  task: string,
  request: object,
  chat?: ChatPrompt,
): Result {
  return finish(engineJob(engine, "start", { task, seed: 0, chat }, JSON.stringify(request)));
}

/** The logits after the last token. An exact cache keeps keys and values in float. */
export function logitsAfter(engine: Engine, tokens: number[], exactCache: boolean): number[] {
  const args = { tokens, exact_cache: exactCache };
  return [...new Float32Array(engine.exchange("logits", args, "").bytes.buffer)];
}

/** Also reports the largest difference, which the docs quote. A NaN fails. */
export function assertClose(t: TestContext, actual: number[], expected: number[], limit: number) {
  assert.equal(actual.length, expected.length);
  const largest = Math.max(...actual.map((value, index) => Math.abs(value - expected[index])));
  t.diagnostic(`largest difference ${largest.toExponential(1)}`);
  assert.ok(largest <= limit, `differs by ${largest}, over the limit of ${limit}`);
}

/** The length of the difference between two vectors, as a share of the expected one's. */
export function relativeError(actual: number[], expected: number[]): number {
  assert.equal(actual.length, expected.length);
  const differences = actual.map((value, index) => value - expected[index]);
  return Math.hypot(...differences) / Math.hypot(...expected);
}
