import { type Bench, type Case, onThreads, type Series, series } from "../bench.ts";
import { type Figure, figure, ratios, speedUp } from "../figures.ts";
import { ensureSmolLmGguf } from "../gguf.ts";
import { CONTEXT_LENGTH, decodeRate, prefillRate } from "../requests.ts";

const PEER = "wllama";

type Pair = { ours: Series; peer: Series };
interface Measures {
  threads: string;
  prefill: Pair;
  decode: Pair;
  read: Series;
  weightGigabytes: number;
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
