import type { Figure } from "./figures.ts";
import type { Machine } from "./machine.ts";
import type { Adapter } from "./page/adapter.ts";

export interface Findings {
  figures: Figure[];
  /** What a reader of the figures must know. */
  notes?: string[];
  adapter?: Adapter;
  /** Why the case has no figures. */
  skipped?: string;
  error?: string;
}

export interface CaseResult extends Findings {
  name: string;
  title: string;
}

/** What `npm run bench -- --json` prints. */
export interface Report {
  version: 2;
  machine: Machine;
  browser: string;
  peers: Record<string, string>;
  turns: number;
  /** A page cannot tell. */
  disturbed_turns?: number;
  cases: CaseResult[];
}

export function describeSetting({ machine, browser }: Pick<Report, "machine" | "browser">): string {
  const vnni = machine.vnni === null ? "VNNI unknown" : machine.vnni ? "with VNNI" : "no VNNI";
  return `${machine.cpu}, ${machine.cores} cores, ${vnni}; ${browser}`;
}
