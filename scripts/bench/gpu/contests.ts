// What is timed on a GPU, and against whom. It runs in Node and in a page alike.
import type { ModelOptions, Question } from "../../../web/sdk/types.ts";
import { plural } from "../../../web/toolkit/words.ts";
import { type Series, series } from "../bench.ts";
import { median } from "../figures.ts";
import type { Adapter } from "../page/adapter.ts";
import type { Sample } from "../page/sample.ts";
import type { DataType, TransformersOptions } from "../page/transformers.ts";
import * as requests from "../requests.ts";
import type { Modules, Tab } from "../tabs.ts";
import { freshText, times } from "../texts.ts";

/** Addresses on the benchmark's site. */
export interface Models {
  standard: string;
  debertaOnnx: string;
  miniLm: string;
  miniLmOnnx: string;
  smolLm: string;
}

export type Ours = Tab<"offhand">;

export interface Row<Peer extends keyof Modules> {
  name: string;
  unit: "ms" | "tokens/s";
  ours(tab: Ours): Series;
  peer(tab: Tab<Peer>): Series;
}

export interface Contest<Peer extends keyof Modules> {
  name: string;
  options: ModelOptions & { model: string };
  peerModule: Peer;
  /** By name, each way in which the peer might run. The fastest that is right is compared. */
  peers: Record<string, (tab: Tab<Peer>) => Promise<void>>;
  /** Throws if the tab's answer is wrong. `cpu` is Offhand on the CPU. */
  check(tab: Ours | Tab<Peer>, cpu: Ours): Promise<void>;
  rows: Row<Peer>[];
}

const USUAL = {
  /** In a turn, since a GPU that has been idle is slow at first. */
  requests: 5,
  nouls: 5,
  labels: 4,
  longWords: 200,
  shortWords: 14,
  embeddedTokens: 128,
  batch: 64,
  promptTokens: requests.PROMPT_TOKENS,
  decodedTokens: requests.DECODED_TOKENS,
};
/** A software adapter would take hours over the usual ones. */
const SMALLEST: typeof USUAL = {
  requests: 1,
  nouls: 1,
  labels: 2,
  longWords: 4,
  shortWords: 2,
  embeddedTokens: 8,
  batch: 2,
  promptTokens: 4,
  decodedTokens: 6,
};

const sizesFor = ({ software }: Adapter): typeof USUAL => (software ? SMALLEST : USUAL);

function latency(adapter: Adapter, time: () => Promise<Sample[]>): Series {
  return series(async () => {
    const samples: Sample[] = [];
    while (samples.length < sizesFor(adapter).requests) samples.push(...(await time()));
    return median(samples.map(({ ms }) => ms));
  });
}

/** In float types alone: onnxruntime-web runs the products of an int8 graph on the CPU. */
function transformers(
  adapter: Adapter,
  task: TransformersOptions["task"],
  folder: string,
): Contest<"transformers">["peers"] {
  const types: DataType[] = adapter.features.includes("shader-f16") ? ["fp16", "fp32"] : ["fp32"];
  return Object.fromEntries(
    types.map((dtype) => [
      `Transformers.js in ${dtype}`,
      (tab) => tab.open({ task, folder, device: "webgpu", dtype, threads: 1 }),
    ]),
  );
}

export function decisions(models: Models, adapter: Adapter): Contest<"transformers"> {
  const { longWords, shortWords, ...count } = sizesFor(adapter);
  const nouls = requests.NOULS.slice(0, count.nouls);
  const statements = requests.STATEMENTS.slice(0, count.nouls);
  const labels = requests.LABELS.slice(0, count.labels);
  const asking = (words: number, questions: Question[]) => (tab: Ours) =>
    latency(adapter, () => requests.ask(tab, freshText(words), questions));
  return {
    name: "standard",
    options: { model: models.standard, tasks: ["evaluate"] },
    peerModule: "transformers",
    peers: transformers(adapter, "zero-shot-classification", models.debertaOnnx),
    check: (tab) => requests.checkChoice("It", tab, labels),
    rows: [
      {
        name: `standard, ${plural(nouls.length, "noul")} on ${longWords} words`,
        unit: "ms",
        ours: asking(longWords, nouls),
        peer: (tab) =>
          latency(adapter, () => tab.timeStatements([freshText(longWords)], statements)),
      },
      {
        name: `standard, a choice of ${labels.length} on ${shortWords} words`,
        unit: "ms",
        ours: asking(shortWords, [requests.choiceOf(labels)]),
        peer: (tab) => latency(adapter, () => tab.timeChoices([freshText(shortWords)], labels)),
      },
    ],
  };
}

export function embeddings(models: Models, adapter: Adapter): Contest<"transformers"> {
  const { embeddedTokens, batch, shortWords } = sizesFor(adapter);
  const row = (name: string, texts: number, words: number): Row<"transformers"> => {
    const time = (tab: Ours | Tab<"transformers">): Series =>
      latency(adapter, () => tab.timeBatches([times(texts, () => freshText(words))]));
    return { name, unit: "ms", ours: time, peer: time };
  };
  return {
    name: "all-MiniLM-L6-v2",
    options: { model: models.miniLm },
    peerModule: "transformers",
    peers: transformers(adapter, "feature-extraction", models.miniLmOnnx),
    check: requests.checkEmbedding,
    rows: [
      row(`MiniLM, ${embeddedTokens} tokens`, 1, embeddedTokens - requests.ADDED_TOKENS),
      row(`MiniLM, ${batch} texts of ${shortWords} words`, batch, shortWords),
    ],
  };
}

export function generation(models: Models, adapter: Adapter): Contest<"wllama"> {
  const { promptTokens, decodedTokens } = sizesFor(adapter);
  const options = { model: models.smolLm, contextLength: requests.CONTEXT_LENGTH };
  const prefill = (tab: requests.Generator): Series => requests.prefillRate(tab, promptTokens);
  const decode = (tab: requests.Generator): Series => requests.decodeRate(tab, decodedTokens);
  return {
    name: "SmolLM2-135M",
    options: { ...options, convert: true },
    peerModule: "wllama",
    peers: { wllama: (tab) => tab.open({ ...options, threads: 1, onGpu: true }) },
    async check(tab) {
      const text = await tab.completion("1, 2, 3,", 2);
      if (text.trim() !== "4") throw new Error(`It counted on from 3 with "${text}".`);
    },
    rows: [
      { name: "SmolLM2, prefill", unit: "tokens/s", ours: prefill, peer: prefill },
      { name: "SmolLM2, decode", unit: "tokens/s", ours: decode, peer: decode },
    ],
  };
}
