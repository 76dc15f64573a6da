import { type Case, MEGABYTE, onThreads, type Series, series, timesAt } from "../bench.ts";
import type { Tab } from "../browser.ts";
import { type Figure, figure, ratios, speedUp } from "../figures.ts";
import { writeRandomNeedle } from "../random-needle.ts";
import { freshText } from "../texts.ts";

const PEER = "needle-rs";
/** A whole window, so that both decode with a full one. */
const PROMPT_TOKENS = 256;
const DECODED_TOKENS = 128;
/** What the peer's prompt has around the query: the first token, markers, roles and `[]`. */
const TEMPLATE_TOKENS = 15;

interface Rates {
  prefill: Series;
  decode: Series;
}

function ourRates(tab: Tab<"offhand">): Rates {
  const time = async (maxTokens: number): Promise<number> => {
    const samples = await tab.timeCompletions([freshText(PROMPT_TOKENS - 1)], maxTokens);
    const [ms = NaN] = timesAt(PROMPT_TOKENS, samples);
    if (samples[0]?.outputTokens === maxTokens) return ms;
    throw new Error(`The model wrote ${samples[0]?.outputTokens} tokens, not ${maxTokens}.`);
  };
  return {
    prefill: series(async () => (1000 * PROMPT_TOKENS) / (await time(1))),
    decode: series(async () => {
      const promptMs = await time(1);
      return (1000 * DECODED_TOKENS) / ((await time(1 + DECODED_TOKENS)) - promptMs);
    }),
  };
}

/** The peer reports each token as it comes. */
function peerRates(tab: Tab<"needle-rs">): Rates {
  const reply = async (): Promise<number[]> => {
    const arrivals = await tab.timeTokens(` ${freshText(PROMPT_TOKENS - TEMPLATE_TOKENS)}`);
    if (arrivals.length >= DECODED_TOKENS / 2) return arrivals;
    throw new Error(`${PEER} wrote only ${arrivals.length} tokens.`);
  };
  return {
    prefill: series(async () => (1000 * PROMPT_TOKENS) / Math.min(...(await reply()))),
    decode: series(async () => {
      const [first = NaN, ...later] = await reply();
      return (1000 * later.length) / (Math.max(...later) - first);
    }),
  };
}

export const needle: Case = {
  title: "Needle 2 with random weights, against needle-rs",
  async run(bench) {
    const model = bench.browser.fileUrl(writeRandomNeedle());
    const peerTab = await bench.browser.newTab("needle-rs");
    await peerTab.open(model);
    const oneThread = await bench.offhand(model);
    const [peer, one] = [peerRates(peerTab), ourRates(oneThread)];
    const two = ourRates(await bench.offhand(model, { threads: 2 }));
    await bench.interleave(
      [peer, one, two].flatMap(({ prefill, decode }) => [prefill, decode]),
      3,
    );
    const compare = (name: string, key: keyof Rates): Figure[] => {
      const alone = `${name}, ${onThreads(1)}`;
      return [
        figure(`${alone}: ${PEER}`, "tokens/s", peer[key].results),
        figure(`${alone}: Offhand`, "tokens/s", one[key].results),
        speedUp(alone, PEER, ratios(one[key].results, peer[key].results)),
        figure(`${name}, ${onThreads(2)}: Offhand`, "tokens/s", two[key].results),
      ];
    };
    const { used } = (await oneThread.describe()).memory;
    return [
      ...compare("Prefill", "prefill"),
      ...compare("Decode", "decode"),
      figure("Peak wasm memory: Offhand", "MB", used / MEGABYTE),
    ];
  },
};
