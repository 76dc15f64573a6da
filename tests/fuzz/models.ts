// Small models in memory, on their way through an engine's converter and loader.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { root } from "../../scripts/setup/paths.ts";
import { Converter, type EncodingRule, LORA_CONFIG } from "../../web/sdk/engine/converter.ts";
import type { Engine } from "../../web/sdk/engine/engine.ts";
import { isWeightsFile } from "../../web/sdk/store/catalog.ts";
import { PACK_FORMAT, PACK_VERSION } from "../../web/sdk/store/manifest.ts";
import { type ChatSettings, ChatTemplate } from "../../web/sdk/worker/chat.ts";
import { withDecisionFrame } from "../../web/sdk/worker/frame.ts";
import {
  type Files,
  hashOf,
  smallAdapter,
  smallBert,
  smallDeberta,
  smallPointer,
  smallT5,
} from "../support/small-models.ts";
import type { Task } from "./requests.ts";

export type Runner = Pick<Engine, "run" | "exchange">;

export type Engines<Kind = Runner> = Record<"engine" | "converter", Kind>;

/** A model in an engine. */
export interface Loaded {
  engine: Runner;
  tasks: Task[];
  chat?: ChatTemplate;
}

export interface Packed {
  entry: { source: object; settings: object; model: object };
  bytes: Buffer;
}

/** Decoders' prompts spell out their questions and tools, nearly letter by letter. */
const CONTEXT_LENGTH = 1024;
const MAX_MEMORY = 200e6;
const SETTINGS = { text_prefix: "a: ", scripts: ["Latin"], similarity_weight: 40 };

const FOLDER = join(root, "tests/fixtures/models");

/** A file or a folder of tests/fixtures/models. A LoRA comes with its base's files, after its own. */
export function fixture(name: string): Files {
  const path = join(FOLDER, name);
  if (statSync(path).isFile()) return { [name]: readFileSync(path) };
  const files: Files = {};
  for (const inner of readdirSync(path, { recursive: true, encoding: "utf8" })) {
    if (statSync(join(path, inner)).isFile()) files[inner] = readFileSync(join(path, inner));
  }
  const lora = files[LORA_CONFIG] && JSON.parse(files[LORA_CONFIG].toString());
  return lora ? { ...files, ...fixture(basename(lora.base_model_name_or_path)) } : files;
}

const [t5, bert, deberta] = [smallT5(), smallBert(), smallDeberta()];
/** Each model is a list of components' folders. */
export const TINY: Files[] = [bert, smallPointer(bert)];
export const STANDARD: Files[] = [t5, ...TINY, smallPointer(t5), smallAdapter(t5, "decisions")];
export const READER: Files[] = [deberta, ...TINY, smallAdapter(deberta, "decisions")];
/** Every format and every architecture but BERT, T5 and DeBERTa. */
export const FIXTURE_NAMES = readdirSync(FOLDER);
const sentenceModel = (name: string): Files => fixture(`../parity/sentence-models/${name}`);
export const FIXTURES: Files[][] = [
  ...FIXTURE_NAMES.map((name) => [fixture(name)]),
  ...["dense", "old-spelling"].map((name) => [
    { ...sentenceModel("base"), ...sentenceModel(name) },
  ]),
];

/** `pinned` is the file whose hash the component claims, so that damage still finds its adapters. */
export async function convert(
  engine: Runner,
  files: Files,
  encodings: EncodingRule[] = [],
  pinned: Buffer | undefined = files["model.safetensors"],
): Promise<Packed> {
  const entries = Object.entries(files);
  const converter = await Converter.open(engine as Engine, {
    texts: Object.fromEntries(entries.filter(([name]) => !isWeightsFile(name))),
    weights: entries
      .filter(([name]) => isWeightsFile(name))
      .map(([name, bytes]) => ({ name, bytes: bytes.length, read: () => [bytes] })),
    encodings,
  });
  const chunks: Uint8Array[] = [];
  for await (const chunk of converter.convert()) chunks.push(chunk);
  const pins = pinned && { "model.safetensors": { sha256: hashOf(pinned) } };
  const source = { licence: "unknown", files: pins };
  return {
    entry: { source, settings: SETTINGS, model: withDecisionFrame(converter.description) },
    bytes: Buffer.concat(chunks),
  };
}

export function manifestOf(pack: Packed[]) {
  const components = pack.map(({ entry }) => entry);
  return { format: PACK_FORMAT, version: PACK_VERSION, name: "small", components };
}

export function loadPack(
  engine: Runner,
  pack: Packed[],
  manifest: unknown = manifestOf(pack),
): Loaded {
  const args = { manifest, context_length: CONTEXT_LENGTH, max_memory: MAX_MEMORY };
  for (const index of engine.run<{ components: number[] }>("load", args).components) {
    engine.run("feed", {}, pack[index]?.bytes ?? "");
  }
  const { tasks, chat } = engine.run<{ tasks: Task[]; chat?: ChatSettings }>("ready");
  return { engine, tasks, chat: chat && new ChatTemplate(chat) };
}
