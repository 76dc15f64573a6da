import type { Offhand } from "../../sdk/types.ts";

/** The tasks that share the page's one client. Generating has a model of its own. */
export const TASKS = ["evaluate", "call", "extract"] as const;
export type PageTask = (typeof TASKS)[number];

export interface BackendChoice {
  /** The name for `routing.primary` and `routing.allow_remote`. */
  name: string;
  remote: boolean;
  /** What a relay was called before it was edited. */
  formerNames?: readonly string[];
  /** A remote backend's address. */
  url?: string;
  /** What a local backend has still to download for the task. Tell the user before calling `prepare`. */
  downloadBytes: number;
}

/** The present name of a backend that was chosen earlier. */
export function presentName(choices: readonly BackendChoice[], name: string): string {
  if (choices.some((each) => each.name === name)) return name;
  return choices.find(({ formerNames }) => formerNames?.includes(name))?.name ?? name;
}

/** The site's models that can evaluate, and the relays that the user has turned on. */
export interface Backends {
  choices: readonly BackendChoice[];
  /** The name of the one that this tab has chosen, if there is any. */
  chosen: string | undefined;
  /** Loads these backends. The shell shows the progress, with a button that rejects this call. */
  prepare(names: readonly string[], signal?: AbortSignal): Promise<void>;
  /** Reaches every backend that needs no download. The object never changes. */
  client: Pick<Offhand, PageTask | "preflight" | "teach">;
}
