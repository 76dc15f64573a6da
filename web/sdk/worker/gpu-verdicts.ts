// What trials of GPUs came to, kept beside the cached models so that a race is run only once.

import type { DotProduct } from "../engine/gpu.ts";
import { buildId } from "../local/build-id.ts";
import type { Storage } from "../store/storage.ts";

const FILE = "gpu-verdicts.json";
const MOST_KEPT = 16;
const DAY_MS = 24 * 3600 * 1000;

export interface Verdict {
  /** The faster, if a race was finished. */
  dot?: DotProduct;
  /** Why it is not used unless it is asked for. */
  refusal?: string;
}

type Entry = Verdict & { key: string; build: string; until: number };

/** All that a browser tells of an adapter. Early ones had no `info`. */
export function describeGpu({ info }: GPUAdapter): string {
  return [info?.vendor, info?.architecture, info?.device, info?.description].join(" ");
}

async function currentEntries(storage: Storage): Promise<Entry[]> {
  try {
    const entries: Entry[] = JSON.parse(new TextDecoder().decode(await storage.read(FILE)));
    return entries.filter(({ build, until }) => build === buildId() && Date.now() < until);
  } catch {
    return [];
  }
}

export async function recall(storage: Storage, key: string): Promise<Verdict | undefined> {
  return (await currentEntries(storage)).find((entry) => entry.key === key);
}

/** None is for ever, since drivers change. Where storage is refused, each load has its own race. */
export async function remember(
  storage: Storage,
  key: string,
  verdict: Verdict,
  days: number,
): Promise<void> {
  const others = (await currentEntries(storage)).filter((entry) => entry.key !== key);
  const entries = [
    { ...verdict, key, build: buildId(), until: Date.now() + days * DAY_MS },
    ...others,
  ];
  const bytes = new TextEncoder().encode(JSON.stringify(entries.slice(0, MOST_KEPT)));
  await storage.write(FILE, bytes).catch(() => {});
}
