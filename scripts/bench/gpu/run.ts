// Holds the GPU's contests, in a driven browser's tabs or in a page's frames.
import type { Rounds, Series } from "../bench.ts";
import { type Figure, figure, median, ratios, speedUp } from "../figures.ts";
import type { Adapter } from "../page/adapter.ts";
import type { Findings } from "../report.ts";
import type { Modules, Tab, Tabs } from "../tabs.ts";
import {
  type Contest,
  decisions,
  embeddings,
  generation,
  type Models,
  type Ours,
  type Row,
} from "./contests.ts";

export const TITLE = "WebGPU, against one CPU thread and against other runtimes on WebGPU";
export const NO_ADAPTER = "This browser offers no WebGPU adapter.";
export const NOT_SPEED =
  "This is a software adapter, given the smallest requests. The figures say nothing of speed.";

export interface Venue {
  tabs: Tabs;
  rounds: Rounds;
  adapter: Adapter;
  /** `share` is how much of the whole run is done, from 0 to 1. */
  onProgress?(doing: string, share: number): void;
}

type Result = { figures: Figure[]; notes: string[] };

/** Playwright wraps an error of the page in its own words and a stack. */
function causeOf(error: unknown): string {
  const [line = ""] = String((error as Error)?.message ?? error).split("\n");
  return line.replace(/^page\.evaluate: (\w*Error: )?/, "");
}

function compare<Peer extends keyof Modules>(
  { name, unit }: Row<Peer>,
  gpu: number[],
  cpu: number[],
  peers: [string, Series][],
): Result {
  const gainOver = (other: number[]): number[] =>
    unit === "ms" ? ratios(other, gpu) : ratios(gpu, other);
  const figures = [
    figure(`${name}: GPU`, unit, gpu),
    figure(`${name}: CPU`, unit, cpu),
    figure(`${name}: Against the CPU`, "×", gainOver(cpu)),
  ];
  const [fastest] = peers
    .map(([peer, { results }]) => ({ peer, results, gain: gainOver(results) }))
    .sort((a, b) => median(a.gain) - median(b.gain));
  if (!fastest) return { figures, notes: [] };
  const { peer, results, gain } = fastest;
  figures.push(
    figure(`${name}: Peer`, unit, results),
    speedUp(`${name}: Against the peer`, peer, gain),
  );
  return { figures, notes: [`${name}: the peer is ${peer}.`] };
}

/** A fault of Offhand's is thrown. A peer that fails its check is left out, with a note. */
export async function hold<Peer extends keyof Modules>(
  contest: Contest<Peer>,
  { tabs, rounds, adapter, onProgress }: Venue,
): Promise<Result> {
  const ours = async (kernel: "webgpu" | "cpu"): Promise<Ours> => {
    const tab = await tabs.newTab("offhand");
    await tab.open({ ...contest.options, threads: 1, kernel });
    return tab;
  };
  onProgress?.(`Loading ${contest.name} in Offhand`, 0);
  const [gpu, cpu] = [await ours("webgpu"), await ours("cpu")];
  await contest.check(gpu, cpu);

  const notes: string[] = [];
  const peers: [string, Tab<Peer>][] = [];
  for (const [name, open] of Object.entries(contest.peers)) {
    onProgress?.(`Loading ${contest.name} in ${name}`, 0);
    const tab = await tabs.newTab(contest.peerModule);
    try {
      await open(tab);
      await contest.check(tab, cpu);
      peers.push([name, tab]);
    } catch (error) {
      notes.push(`${contest.name}: ${name} is left out. ${causeOf(error)}`);
      await tab.close();
    }
  }

  const figures: Figure[] = [];
  for (const [index, row] of contest.rows.entries()) {
    onProgress?.(`Timing ${row.name}`, (index + 1) / (contest.rows.length + 1));
    const [onGpu, onCpu] = [row.ours(gpu), row.ours(cpu)];
    const others = peers.map(([name, tab]): [string, Series] => [name, row.peer(tab)]);
    const all = [onGpu, ...others.map(([, each]) => each), onCpu];
    await (adapter.software ? rounds.repeat(all, 1) : rounds.interleave(all, 5));
    const result = compare(row, onGpu.results, onCpu.results, others);
    figures.push(...result.figures);
    notes.push(...result.notes);
  }
  return { figures, notes };
}

/** A contest that fails leaves the others' figures standing. */
export async function runOnGpu(models: Models, venue: Venue): Promise<Findings> {
  const { adapter, tabs, onProgress } = venue;
  const contests = [decisions, embeddings, generation].map(
    (make) => make(models, adapter) as Contest<keyof Modules>,
  );
  const figures: Figure[] = [];
  const notes = [`The adapter is ${adapter.name}.`, ...(adapter.software ? [NOT_SPEED] : [])];
  const errors: string[] = [];
  for (const [index, contest] of contests.entries()) {
    try {
      const result = await hold(contest, {
        ...venue,
        onProgress: (doing, share) => onProgress?.(doing, (index + share) / contests.length),
      });
      figures.push(...result.figures);
      notes.push(...result.notes);
    } catch (error) {
      errors.push(`Failed on ${contest.name}: ${causeOf(error)}`);
    } finally {
      await tabs.closeTabs();
    }
  }
  return { adapter, figures, notes, error: errors.join("\n") || undefined };
}
