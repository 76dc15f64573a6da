import type { KernelTier } from "../../../web/sdk/types.ts";
import { ensurePack } from "../../setup/models.ts";
import {
  type Bench,
  type Case,
  onThreads,
  type Series,
  series,
  THREAD_COUNTS,
  timesAt,
} from "../bench.ts";
import type { Tab } from "../browser.ts";
import { type Figure, figure, median, ratios, speedUp } from "../figures.ts";
import { miniLmOnnx, openOnnx } from "../peers.ts";
import { ADDED_TOKENS, checkEmbedding } from "../requests.ts";
import { freshText, times } from "../texts.ts";

const PEER = "onnxruntime-web";
const LENGTHS = [32, 128];
const TOKENS_A_TURN = 640;

type Embedder = Tab<"offhand"> | Tab<"onnx">;
interface Contenders {
  threads: number;
  relaxed: Tab<"offhand">;
  plain: Tab<"offhand">;
  peer: Tab<"onnx">;
}

async function openContenders(bench: Bench, threads: number): Promise<Contenders> {
  const pack = bench.browser.folderUrl(await ensurePack("all-minilm-l6-v2"));
  const ours = (kernel: KernelTier): Promise<Tab<"offhand">> =>
    bench.offhand(pack, { threads, kernel });
  const relaxed = await ours("relaxed-simd");
  const peer = await openOnnx(bench.browser, await miniLmOnnx(), threads);
  await checkEmbedding(peer, relaxed);
  return { threads, relaxed, plain: await ours("simd128"), peer };
}

function latency(tab: Embedder, tokens: number): Series {
  return series(async () => {
    const texts = times(TOKENS_A_TURN / tokens, () => freshText(tokens - ADDED_TOKENS));
    return median(timesAt(tokens, await tab.timeEmbeddings(texts)));
  });
}

async function compare(bench: Bench, all: Contenders[], tokens: number): Promise<Figure[]> {
  const rows = all.map(({ threads, relaxed, plain, peer }) => ({
    name: `${tokens} tokens, ${onThreads(threads)}`,
    relaxed: latency(relaxed, tokens),
    plain: latency(plain, tokens),
    peer: latency(peer, tokens),
  }));
  await bench.interleave(
    rows.flatMap(({ relaxed, peer, plain }) => [relaxed, peer, plain]),
    5,
  );
  return rows.flatMap(({ name, relaxed, plain, peer }) => [
    figure(`${name}: ${PEER}`, "ms", peer.results),
    figure(`${name}: Offhand`, "ms", relaxed.results),
    speedUp(name, PEER, ratios(peer.results, relaxed.results)),
    figure(`${name}, SIMD128: Offhand`, "ms", plain.results),
    speedUp(`${name}, SIMD128`, PEER, ratios(peer.results, plain.results)),
  ]);
}

export const minilm: Case = {
  title: "all-MiniLM-L6-v2 embedding, against int8 in onnxruntime-web",
  async run(bench) {
    const all: Contenders[] = [];
    for (const threads of THREAD_COUNTS) all.push(await openContenders(bench, threads));
    const figures: Figure[] = [];
    for (const tokens of LENGTHS) figures.push(...(await compare(bench, all, tokens)));
    return figures;
  },
};

const BATCH_TEXTS = 64;
const FEWEST_WORDS = 5;
const MOST_WORDS = 20;

export const batch: Case = {
  title: `${BATCH_TEXTS} texts of ${FEWEST_WORDS} to ${MOST_WORDS} words by all-MiniLM-L6-v2, in one request and in one each`,
  async run(bench) {
    const pack = bench.browser.folderUrl(await ensurePack("all-minilm-l6-v2"));
    const words = times(BATCH_TEXTS, (i) => FEWEST_WORDS + (i % (MOST_WORDS - FEWEST_WORDS + 1)));
    const tokens = words.reduce((sum, count) => sum + count + ADDED_TOKENS, 0);
    const figures: Figure[] = [];
    for (const threads of THREAD_COUNTS) {
      const tab = await bench.offhand(pack, { threads });
      const apart = series(async () => {
        const samples = await tab.timeEmbeddings(words.map(freshText));
        return samples.reduce((sum, { ms }) => sum + ms, 0);
      });
      const together = series(async () =>
        median(timesAt(tokens, await tab.timeBatches([words.map(freshText)]))),
      );
      await bench.interleave([apart, together], 7);
      await tab.close();
      const name = onThreads(threads);
      figures.push(
        figure(`${name}: One at a time`, "ms", apart.results),
        figure(`${name}: Together`, "ms", together.results),
        figure(`${name}: Speed-up`, "×", ratios(apart.results, together.results)),
      );
    }
    return figures;
  },
};
