import { ensurePack } from "../../setup/models.ts";
import { type Case, type Series, series } from "../bench.ts";
import type { Tab } from "../browser.ts";
import { figure, ratios } from "../figures.ts";
import { freshText } from "../texts.ts";

const TOKENS = 128;
/** The encoder's linear layers and the cross-attention keys and values. Scores are left out. */
const GIGA_MULTIPLY_ADDS_A_TOKEN = 0.0991;

function encoderRate(tab: Tab<"offhand">): Series {
  return series(async () => {
    const { tokens, perSecond } = await tab.prefillRate(freshText(TOKENS - 1));
    if (tokens !== TOKENS) throw new Error(`The prompt had ${tokens} tokens, not ${TOKENS}.`);
    return perSecond * GIGA_MULTIPLY_ADDS_A_TOKEN;
  });
}

export const encoder: Case = {
  title: `A whole Flan-T5-base encoder pass, ${TOKENS} tokens`,
  async run(bench) {
    const pack = bench.browser.folderUrl(await ensurePack("flan-t5-base"));
    const loops = await bench.loops("relaxed-simd", 1);
    const bare = series(() => loops.rate("bench_bare_dot"));
    const one = encoderRate(await bench.offhand(pack, { threads: 1 }));
    const two = encoderRate(await bench.offhand(pack, { threads: 2 }));
    await bench.interleave([bare, one, two], 7);
    const share = ratios(one.results, bare.results, 100);
    return [
      figure("Bare dot loop, 1 thread", "G multiply-adds/s", bare.results),
      figure("Encoder, 1 thread", "G multiply-adds/s", one.results),
      figure("Encoder, 2 threads", "G multiply-adds/s", two.results),
      figure("Share of the bare loop", "%", share),
      figure("2 threads against 1", "×", ratios(two.results, one.results)),
    ];
  },
};
