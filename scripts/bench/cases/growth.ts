import type { ChoiceQuestion, EvaluateRequest } from "../../../web/sdk/types.ts";
import { ensurePack } from "../../setup/models.ts";
import { type Bench, type Case, MEGABYTE, type Series, series } from "../bench.ts";
import { type Figure, figure, ratios } from "../figures.ts";
import { freshLabels, freshText, times } from "../texts.ts";

const GROWTH = 10;
const USUAL_WORDS = 40;
const USUAL_OPTIONS = 4;

function freshQuestion(options: number): ChoiceQuestion {
  return { type: "choice", instructions: freshText(6), criteria: freshLabels(options) };
}

const known = freshQuestion(USUAL_OPTIONS);

function ask(words: number, questions: ChoiceQuestion[]): EvaluateRequest {
  return {
    state: freshText(words),
    questions: Object.fromEntries(questions.map((question, index) => [`q${index}`, question])),
  };
}

interface Dimension {
  name: string;
  usual: number;
  requests(size: number): EvaluateRequest[];
}

// Options and questions are new each time, so the work that is cached for a question counts too.
const DIMENSIONS: Dimension[] = [
  { name: "words", usual: USUAL_WORDS, requests: (size) => [ask(size, [known])] },
  {
    name: "options",
    usual: USUAL_OPTIONS,
    requests: (size) => [ask(USUAL_WORDS, [freshQuestion(size)])],
  },
  {
    name: "questions",
    usual: 1,
    requests: (size) => [
      ask(
        USUAL_WORDS,
        times(size, () => freshQuestion(USUAL_OPTIONS)),
      ),
    ],
  },
  { name: "rows", usual: 2, requests: (size) => times(size, () => ask(USUAL_WORDS, [known])) },
];

async function grow(bench: Bench, pack: string, dimension: Dimension): Promise<Figure[]> {
  const { name, usual, requests } = dimension;
  // Wasm memory never shrinks, so each dimension needs an engine of its own.
  const tab = await bench.offhand(pack);
  const duration = (size: number): Series =>
    series(async () =>
      (await tab.timeEvaluations(requests(size))).reduce((sum, { ms }) => sum + ms, 0),
    );
  const peakOverWeights = async (): Promise<number> => {
    const { used, weights } = (await tab.describe()).memory;
    return (used - weights) / MEGABYTE;
  };

  const [small, large] = [duration(usual), duration(GROWTH * usual)];
  await small.turn();
  const smallPeak = await peakOverWeights();
  await bench.interleave([small, large], 3);
  const largePeak = await peakOverWeights();
  await tab.close();

  const change = `${usual} to ${GROWTH * usual} ${name}`;
  return [
    figure(`${change}: Time before`, "ms", small.results),
    figure(`${change}: Time grows`, "×", ratios(large.results, small.results)),
    figure(`${change}: Memory before`, "MB", smallPeak),
    figure(`${change}: Memory grows`, "×", largePeak / smallPeak),
  ];
}

export const growth: Case = {
  title: "Ten times the usual input on standard, 1 thread. Memory is the peak over the weights",
  async run(bench) {
    const pack = bench.browser.folderUrl(await ensurePack("standard"));
    const figures: Figure[] = [];
    for (const dimension of DIMENSIONS) figures.push(...(await grow(bench, pack, dimension)));
    return figures;
  },
};
