import { ensurePack } from "../../setup/models.ts";
import { type Bench, type Case, series } from "../bench.ts";
import { type Figure, figure } from "../figures.ts";
import { HEAVY_REQUESTS } from "../heavy-requests.ts";

/** Enough for every refusal, and for most answers. Some would take the model hours. */
const MOST_MS = 15_000;

async function waitsBeside(bench: Bench, name: string, model: string): Promise<Figure[]> {
  const pack = bench.browser.folderUrl(await ensurePack(model));
  const refusals: number[] = [];
  // A new engine each time, so that no cache spares it the planning.
  const waits = series(async () => {
    const tab = await bench.browser.newTab("waiting");
    await tab.open(pack);
    const { longestMs, refusalMs } = await tab.measure(name, MOST_MS);
    await tab.close();
    if (refusalMs !== undefined) refusals.push(refusalMs);
    return longestMs;
  });
  await bench.repeat([waits], 3);
  return [
    figure(`${name}: Longest wait`, "ms", waits.results),
    ...(refusals.length > 0 ? [figure(`${name}: Refused after`, "ms", refusals)] : []),
  ];
}

export const waiting: Case = {
  title: "How long a request at its limits keeps another waiting, on a new engine with 1 thread",
  async run(bench) {
    const figures: Figure[] = [];
    for (const [name, { model }] of Object.entries(HEAVY_REQUESTS)) {
      figures.push(...(await waitsBeside(bench, name, model)));
    }
    return figures;
  },
};
