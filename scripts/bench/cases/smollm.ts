import { type Bench, type Case, onThreads, type Series, series, timesAt } from "../bench.ts";
import type { Tab } from "../browser.ts";
import { type Figure, figure, ratios, speedUp } from "../figures.ts";
import { ensureSmolLmGguf } from "../gguf.ts";
import { freshText } from "../texts.ts";

const PEER = "wllama";
const CONTEXT_LENGTH = 512;
const PROMPT_TOKENS = 128;
const DECODED_TOKENS = 32;

type Generator = Tab<"offhand"> | Tab<"wllama">;
type Pair = { ours: Series; peer: Series };
interface Measures {
  threads: string;
  prefill: Pair;
  decode: Pair;
  read: Series;
  weightGigabytes: number;
}

function prefillRate(tab: Generator): Series {
  return series(async () => {
    const samples = await tab.timeCompletions([` ${freshText(PROMPT_TOKENS)}`], 1);
    const [ms = NaN] = timesAt(PROMPT_TOKENS, samples);
    return (1000 * PROMPT_TOKENS) / ms;
  });
}

/** The difference between a long completion and one of a single token leaves the prompt out. */
function decodeRate(tab: Generator): Series {
  const time = async (maxTokens: number): Promise<number> => {
    // Asked to count, the model does not stop early.
    const [sample] = await tab.timeCompletions([` ${freshText(2)} 1, 2, 3,`], maxTokens);
    if (sample?.outputTokens === maxTokens) return sample.ms;
    throw new Error(`The model wrote ${sample?.outputTokens} tokens, not ${maxTokens}.`);
  };
  return series(async () => {
    const promptMs = await time(1);
    return (1000 * DECODED_TOKENS) / ((await time(1 + DECODED_TOKENS)) - promptMs);
  });
}

async function prepare(bench: Bench, model: string, threads: number): Promise<Measures> {
  const options = { threads, contextLength: CONTEXT_LENGTH };
  const ours = await bench.offhand(model, { ...options, convert: true });
  const peer = await bench.browser.newTab("wllama");
  await peer.open({ model, ...options });
  const loops = await bench.loops("simd128", threads);
  return {
    threads: onThreads(threads),
    prefill: { ours: prefillRate(ours), peer: prefillRate(peer) },
    decode: { ours: decodeRate(ours), peer: decodeRate(peer) },
    read: series(() => loops.rate("bench_read")),
    // The head shares the embedding's rows, so a decoded token reads every weight once.
    weightGigabytes: (await ours.describe()).memory.weights / 1e9,
  };
}

function compare(name: string, { ours, peer }: Pair): Figure[] {
  return [
    figure(`${name}: ${PEER}`, "tokens/s", peer.results),
    figure(`${name}: Offhand`, "tokens/s", ours.results),
    speedUp(name, PEER, ratios(ours.results, peer.results)),
  ];
}

function report({ threads, prefill, decode, read, weightGigabytes }: Measures): Figure[] {
  const share = ratios(decode.ours.results, read.results, 100 * weightGigabytes);
  return [
    ...compare(`Prefill, ${threads}`, prefill),
    ...compare(`Decode, ${threads}`, decode),
    figure(`Decode, ${threads}: Share of the read rate`, "%", share),
  ];
}

export const smollm: Case = {
  title: "SmolLM2-135M from one Q8_0 file, against wllama",
  async run(bench) {
    const model = bench.browser.fileUrl(await ensureSmolLmGguf());
    const one = await prepare(bench, model, 1);
    const two = await prepare(bench, model, 2);
    await bench.interleave(
      [one, two].flatMap(({ prefill, decode, read }) => [
        prefill.peer,
        prefill.ours,
        decode.peer,
        decode.ours,
        read,
      ]),
      3,
    );
    return [...report(one), ...report(two)];
  },
};
