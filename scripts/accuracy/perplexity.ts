import { readFileSync } from "node:fs";
import { join } from "node:path";
import { partFiles, readManifest } from "../../tests/support/packs.ts";
import { createMemory, Engine } from "../../web/sdk/engine/engine.ts";
import { type Figure, figure } from "../bench/figures.ts";
import { ensureSmolLmGguf, SMOLLM } from "../bench/gguf.ts";
import { readDecisions, textOf } from "./sets.ts";
import { packOf, remember, shippedWasm } from "./shipped.ts";

const STORIES = 64;
/** About 800 tokens, so that the KV cache's rounding shows. */
const STORIES_A_PASSAGE = 16;
const CONTEXT_LENGTH = 2048;

interface Surprisal {
  tokens: number;
  mean_surprisal: number;
}

/** News stories from the split that is not for reporting accuracy, so a format may be tuned on them. */
function readPassages(evalFolder: string, limit = STORIES): string[] {
  const rows = readDecisions(evalFolder, "ag_news", "fit").slice(0, Math.min(limit, STORIES));
  const stories = rows.map(({ state }) => textOf(state));
  const passages: string[] = [];
  while (stories.length > 0) passages.push(stories.splice(0, STORIES_A_PASSAGE).join("\n\n"));
  return passages;
}

/** `surprisal` is a diagnostic that the SDK does not offer, so this drives the engine itself. */
async function startEngine(pack: string): Promise<Engine> {
  const engine = await Engine.start(await WebAssembly.compile(shippedWasm()), createMemory(false));
  engine.run("load", { manifest: readManifest(pack), context_length: CONTEXT_LENGTH });
  for (const part of partFiles(pack)) engine.run("feed", {}, readFileSync(join(pack, part)));
  engine.run("ready");
  return engine;
}

async function measure(pack: string, passages: string[], args: object = {}): Promise<Surprisal> {
  const engine = await startEngine(pack);
  const results = passages.map((text) => engine.run<Surprisal>("surprisal", args, text));
  const tokens = results.reduce((sum, result) => sum + result.tokens, 0);
  const nats = results.reduce((sum, result) => sum + result.tokens * result.mean_surprisal, 0);
  return { tokens, mean_surprisal: nats / tokens };
}

export async function perplexities(evalFolder: string, limit?: number): Promise<Figure[]> {
  const passages = readPassages(evalFolder, limit);
  const floatPack = await packOf(SMOLLM, 32);
  const float = await remember(floatPack, passages, () =>
    measure(floatPack, passages, { exact_cache: true }),
  );
  const figures = [
    figure("Tokens", "", float.tokens),
    figure("Float, with an exact KV cache", "", Math.exp(float.mean_surprisal)),
  ];
  const packs = {
    safetensors: await packOf(SMOLLM),
    "the Q8_0 GGUF": await packOf(await ensureSmolLmGguf()),
  };
  for (const [name, pack] of Object.entries(packs)) {
    const { mean_surprisal } = await measure(pack, passages);
    const rise = 100 * Math.expm1(mean_surprisal - float.mean_surprisal);
    figures.push(
      figure(`Quantized from ${name}`, "", Math.exp(mean_surprisal)),
      figure(`Quantized from ${name}, over float`, "%", rise),
    );
  }
  return figures;
}
