// What trials of GPUs came to, kept beside the cached models so that a race is run only once.

import type { DotProduct } from "../engine/gpu.ts";
import { buildId } from "../local/build-id.ts";
import type { Storage } from "../store/storage.ts";

const FILE = "gpu-verdicts.json";
const MOST_KEPT = 16;
/** Drivers improve, and a race may have been lost to a busy or unplugged machine. */
const KEPT_MS = 30 * 24 * 3600 * 1000;
const SOFTWARE = /swiftshader|llvmpipe|lavapipe|softpipe|basic render|warp/i;

export interface Verdict {
  dot: DotProduct;
  /** Why it is not used unless it is asked for. */
  refusal?: string;
}

type Entry = Verdict & { key: string; build: string; at: number };

/** All that a browser tells of an adapter. Early ones had no `info`. */
export function describeGpu({ info }: GPUAdapter): string {
  return [info?.vendor, info?.architecture, info?.device, info?.description].join(" ");
}

export function isSoftware(adapter: GPUAdapter): boolean {
  return adapter.info?.isFallbackAdapter || SOFTWARE.test(describeGpu(adapter));
}

async function currentEntries(storage: Storage): Promise<Entry[]> {
  try {
    const entries: Entry[] = JSON.parse(new TextDecoder().decode(await storage.read(FILE)));
    return entries.filter(({ build, at }) => build === buildId() && Date.now() - at < KEPT_MS);
  } catch {
    return [];
  }
}

export async function recall(storage: Storage, key: string): Promise<Verdict | undefined> {
  return (await currentEntries(storage)).find((entry) => entry.key === key);
}

/** Where storage is refused, each load has its own race. */
export async function remember(storage: Storage, key: string, verdict: Verdict): Promise<void> {
  const others = (await currentEntries(storage)).filter((entry) => entry.key !== key);
  const entries = [{ ...verdict, key, build: buildId(), at: Date.now() }, ...others];
  const bytes = new TextEncoder().encode(JSON.stringify(entries.slice(0, MOST_KEPT)));
  await storage.write(FILE, bytes).catch(() => {});
}
