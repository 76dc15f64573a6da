import type { KernelTier, ModelOptions } from "../../web/sdk/types.ts";
import type { Browser } from "./browser.ts";
import { type Figure, mean } from "./figures.ts";
import type { Sample } from "./page/sample.ts";
import type { Findings } from "./report.ts";
import type { Tab } from "./tabs.ts";

export const TIERS: KernelTier[] = ["relaxed-simd", "simd128"];
export const THREAD_COUNTS: number[] = [1, 2];
export const MEGABYTE = 1e6;

export interface Case {
  title: string;
  needsEvalFolder?: boolean;
  run(bench: Bench): Promise<Figure[] | Findings>;
}

/** Something to measure. Each turn adds a number to `results`. */
export interface Series {
  turn(): Promise<number>;
  results: number[];
}

export function series(turn: () => Promise<number>): Series {
  return { turn, results: [] };
}

/** Each turn gives the mean time of its requests. */
export function meanTime(time: () => Promise<Sample[]>): Series {
  return series(async () => mean((await time()).map(({ ms }) => ms)));
}

export function onThreads(count: number): string {
  return count === 1 ? "1 thread" : `${count} threads`;
}

/** The samples' times, once it is certain that they did the work that was meant. */
export function timesAt(inputTokens: number, samples: Sample[]): number[] {
  const odd = samples.find((sample) => sample.inputTokens !== inputTokens);
  if (odd) throw new Error(`A request had ${odd.inputTokens} tokens, not ${inputTokens}.`);
  return samples.map(({ ms }) => ms);
}

/** Gives series their turns. */
export class Rounds {
  turns = 0;
  /** Turns that began while something else was using the CPU. */
  disturbedTurns = 0;

  constructor(
    private readonly rounds: number | undefined,
    private readonly waitUntilIdle: () => Promise<boolean>,
  ) {}

  /**
   * Gives each series one turn a round, after a round of warm-up. Every other round runs backwards,
   * so that none always follows the same neighbour.
   */
  async interleave(all: Series[], usualRounds: number): Promise<void> {
    for (const { turn } of all) await turn();
    await this.repeat(all, usualRounds);
  }

  /** The same, with no warm-up. */
  async repeat(all: Series[], usualRounds: number): Promise<void> {
    for (let round = 0; round < (this.rounds ?? usualRounds); round++) {
      for (const { turn, results } of round % 2 ? all.toReversed() : all) {
        this.turns++;
        if (!(await this.waitUntilIdle())) this.disturbedTurns++;
        results.push(await turn());
      }
    }
  }
}

/** What a case runs in. */
export class Bench extends Rounds {
  constructor(
    readonly browser: Browser,
    readonly evalFolder: string | undefined,
    readonly softwareGpu: boolean,
    ...pace: ConstructorParameters<typeof Rounds>
  ) {
    super(...pace);
  }

  /** `model` is the address of a pack or of a model file. */
  async offhand(model: string, options: ModelOptions = {}): Promise<Tab<"offhand">> {
    const tab = await this.browser.newTab("offhand");
    await tab.open({ model, threads: 1, ...options });
    return tab;
  }

  async loops(tier: KernelTier, threads: number): Promise<Tab<"loops">> {
    const tab = await this.browser.newTab("loops");
    await tab.open(`/wasm/bench-${tier}.wasm`, threads);
    return tab;
  }
}
