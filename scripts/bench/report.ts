import type { Figure } from "./figures.ts";
import type { Machine } from "./machine.ts";

export interface CaseResult {
  name: string;
  title: string;
  figures: Figure[];
  /** Why the case has no figures. */
  skipped?: string;
  error?: string;
}

/** What `npm run bench -- --json` prints. */
export interface Report {
  version: 2;
  machine: Machine;
  browser: string;
  peers: Record<string, string>;
  turns: number;
  disturbed_turns: number;
  cases: CaseResult[];
}

export function describeSetting({ machine, browser }: Pick<Report, "machine" | "browser">): string {
  const vnni = machine.vnni === null ? "VNNI unknown" : machine.vnni ? "with VNNI" : "no VNNI";
  return `${machine.cpu}, ${machine.cores} cores, ${vnni}; ${browser}`;
}
