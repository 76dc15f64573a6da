import { type SpawnOptions, type SpawnSyncOptions, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setPriority } from "node:os";
import { delimiter, join } from "node:path";
import { root } from "./paths.ts";

export function announce(step: string): void {
  console.error(`\n==> ${step}`);
}

/** Announces a step, and says how long it took when it ends, since steps may overlap. */
export async function step<Result>(
  name: string,
  work: () => Result | Promise<Result>,
): Promise<Result> {
  announce(name);
  const start = performance.now();
  try {
    return await work();
  } finally {
    console.error(`<== ${name}: ${Math.round((performance.now() - start) / 1000)} s`);
  }
}

/** Waits for all, even after one has failed, so that no program or partial file is left behind. */
export async function together(...steps: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(steps);
  await Promise.all(steps);
}

export function findOnPath(names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** Runs a program to its end. Its output goes to standard error, which leaves ours for results. */
export function run(program: string, args: string[], options: SpawnSyncOptions = {}): void {
  const result = spawnSync(program, args, { cwd: root, stdio: ["ignore", 2, 2], ...options });
  if (result.error) throw new Error(`Could not start ${program}: ${result.error.message}`);
  if (result.status !== 0) {
    throw new Error(`${program} ended with ${result.signal ?? `status ${result.status}`}`);
  }
}

/** Like `run`, while this process goes on with other work. */
export async function runAside(
  program: string,
  args: string[],
  { priority, ...options }: SpawnOptions & { priority?: number } = {},
): Promise<void> {
  const child = spawn(program, args, { cwd: root, stdio: ["ignore", 2, 2], ...options });
  if (priority && child.pid) setPriority(child.pid, priority);
  const [status, signal] = await once(child, "exit");
  if (status !== 0) throw new Error(`${program} ended with ${signal ?? `status ${status}`}`);
}

/** Fills `folder` unless an earlier call filled it, to the end, for the same `recipe`. */
export function fillOnce(folder: string, recipe: string, fill: () => void): string {
  const stamp = join(folder, ".recipe");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === recipe) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  fill();
  writeFileSync(stamp, recipe);
  return folder;
}
