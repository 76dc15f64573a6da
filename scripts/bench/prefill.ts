// How near a decision model's pass over a text comes to the bare dot loop.

import { type Case, type Series, series, timesAt } from "./bench.ts";
import type { Tab } from "./browser.ts";
import { type Figure, figure, ratios } from "./figures.ts";
import { freshText } from "./texts.ts";

const LENGTHS = [128, 512];

export interface Reader {
  name: string;
  /** Returns its folder. */
  writePack(): string;
  multiplyAddsAToken: number;
}

async function tokensASecond(tab: Tab<"offhand">, tokens: number): Promise<Series> {
  const criteria = ["bank", "hotel", "school"];
  const questions = { place: { type: "choice", instructions: "place", criteria } } as const;
  const [empty] = await tab.timeEvaluations([{ state: "", questions }]);
  return series(async () => {
    const state = freshText(tokens - (empty?.inputTokens ?? 0));
    const [ms = NaN] = timesAt(tokens, await tab.timeEvaluations([{ state, questions }]));
    return (1000 * tokens) / ms;
  });
}

export function prefillCase(model: string, readers: Reader[]): Case {
  return {
    title: `One question to ${model}, with random weights of full size, 1 thread`,
    async run(bench) {
      const loops = await bench.loops("relaxed-simd", 1);
      const figures: Figure[] = [];
      for (const reader of readers) {
        const tab = await bench.offhand(bench.browser.folderUrl(reader.writePack()));
        const bare = series(() => loops.rate("bench_bare_dot"));
        const passes: Series[] = [];
        for (const tokens of LENGTHS) passes.push(await tokensASecond(tab, tokens));
        await bench.interleave([bare, ...passes], 5);
        await tab.close();
        for (const [index, { results }] of passes.entries()) {
          const name = `${reader.name}, ${LENGTHS[index]} tokens`;
          const rates = results.map((perSecond) => (perSecond * reader.multiplyAddsAToken) / 1e9);
          const share = ratios(rates, bare.results, 100);
          figures.push(
            figure(`${name}: Rate`, "tokens/s", results),
            figure(`${name}: Share of the bare loop`, "%", share),
          );
        }
      }
      return figures;
    },
  };
}
