import { ensurePack } from "../../setup/models.ts";
import { type Case, meanTime, onThreads, series, THREAD_COUNTS, timesAt } from "../bench.ts";
import { type Figure, figure, ratios, speedUp } from "../figures.ts";
import { debertaOnnxFolder } from "../peers.ts";
import { ask, checkChoice, choiceOf, LABELS, NOULS } from "../requests.ts";
import { freshText } from "../texts.ts";

const PEER = "Transformers.js";

export const nouls: Case = {
  title: "Several nouls about one new text of 200 words, on one thread",
  async run(bench) {
    const timesOf = async (preset: string) => {
      const pack = bench.browser.folderUrl(await ensurePack(preset));
      const tab = await bench.offhand(pack, { tasks: ["evaluate"] });
      return {
        one: meanTime(() => ask(tab, freshText(200), NOULS.slice(0, 1))),
        five: meanTime(() => ask(tab, freshText(200), NOULS)),
        further: series(async () => {
          const text = freshText(200);
          await ask(tab, text, NOULS.slice(0, 1));
          return (await ask(tab, text, NOULS.slice(1, 2)))[0]?.ms ?? NaN;
        }),
      };
    };
    const all = { standard: await timesOf("standard"), "standard-1": await timesOf("standard-1") };
    await bench.interleave(Object.values(all).flatMap(Object.values), 5);
    return [
      ...Object.entries(all).flatMap(([preset, { one, five, further }]) => [
        figure(`One noul: ${preset}`, "ms", one.results),
        figure(`Five nouls: ${preset}`, "ms", five.results),
        figure(`Five against one: ${preset}`, "×", ratios(five.results, one.results)),
        figure(`A further noul about the last text: ${preset}`, "ms", further.results),
      ]),
      figure(
        "Five nouls: Speed-up",
        "×",
        ratios(all["standard-1"].five.results, all.standard.five.results),
      ),
    ];
  },
};

const PASS_TOKENS = 256;
const WIDTH = 768;
/** Eleven layers, and the keys and values of the last. The adapter and attention are left out. */
const GIGA_MULTIPLY_ADDS_A_TOKEN = ((11 * 12 + 2) * WIDTH * WIDTH) / 1e9;

export const reader: Case = {
  title: `One noul on standard, with a new text that makes ${PASS_TOKENS} tokens, on one thread`,
  async run(bench) {
    const pack = bench.browser.folderUrl(await ensurePack("standard"));
    const tab = await bench.offhand(pack, { tasks: ["evaluate"] });
    const pass = (words: number) => ask(tab, freshText(words), NOULS.slice(0, 1));
    const added = ((await pass(PASS_TOKENS))[0]?.inputTokens ?? NaN) - PASS_TOKENS;
    const loops = await bench.loops("relaxed-simd", 1);
    const bare = series(() => loops.rate("bench_bare_dot"));
    const whole = series(async () => {
      const [ms = NaN] = timesAt(PASS_TOKENS, await pass(PASS_TOKENS - added));
      return (1000 * PASS_TOKENS * GIGA_MULTIPLY_ADDS_A_TOKEN) / ms;
    });
    await bench.interleave([bare, whole], 7);
    return [
      figure("Bare dot loop", "G multiply-adds/s", bare.results),
      figure("Reader", "G multiply-adds/s", whole.results),
      figure("Share of the bare loop", "%", ratios(whole.results, bare.results, 100)),
    ];
  },
};

export const zeroShot: Case = {
  title: `A choice of four on 100 words, against ${PEER}'s pipeline on the same base in int8`,
  async run(bench) {
    const pack = bench.browser.folderUrl(await ensurePack("standard"));
    const folder = bench.browser.folderUrl(await debertaOnnxFolder("int8"));
    const figures: Figure[] = [];
    for (const threads of THREAD_COUNTS) {
      const ourTab = await bench.offhand(pack, { threads, tasks: ["evaluate"] });
      const peerTab = await bench.browser.newTab("transformers");
      const task = "zero-shot-classification";
      await peerTab.open({ task, folder, device: "wasm", dtype: "q8", threads });
      await checkChoice(PEER, peerTab);
      const ours = meanTime(() => ask(ourTab, freshText(100), [choiceOf(LABELS)]));
      const peer = meanTime(() => peerTab.timeChoices([freshText(100)], LABELS));
      await bench.interleave([ours, peer], 5);
      await bench.browser.closeTabs();
      const name = `A choice of four, ${onThreads(threads)}`;
      figures.push(
        figure(`${name}: ${PEER}`, "ms", peer.results),
        figure(`${name}: Offhand`, "ms", ours.results),
        speedUp(name, PEER, ratios(peer.results, ours.results)),
      );
    }
    return figures;
  },
};
