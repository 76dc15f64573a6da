import assert from "node:assert/strict";
import { pack } from "offhand";
import { scratchFolder } from "../support/packs.ts";
import { folderOf, smallAdapter, smallDeberta } from "../support/small-models.ts";

export async function packed(folder: string, options = {}): Promise<string> {
  return (await pack(folder, { out: scratchFolder(), ...options })).out;
}

export function packedReader(options = {}): Promise<string> {
  const base = smallDeberta();
  const adapters = [folderOf(smallAdapter(base, "decisions"))];
  return packed(folderOf(base), { adapters, ...options });
}

/** A response without its times, its counts of work and the kernel's name. */
export function answerOf({ id: _id, provenance: _provenance, usage: _usage, stats, ...answer }) {
  return stats?.mean_surprisal ? { ...answer, surprisal: stats.mean_surprisal } : answer;
}

/** The largest difference between two results' numbers. All else in them must be equal. */
export function distance(actual, expected, path = ""): number {
  if (typeof expected === "number") {
    assert.ok(Number.isFinite(actual), `${path} is ${actual}`);
    return Math.abs(actual - expected);
  }
  if (typeof expected !== "object" || expected === null) {
    assert.equal(actual, expected, path);
    return 0;
  }
  assert.deepEqual(Object.keys(actual), Object.keys(expected), path);
  const each = Object.keys(expected).map((key) =>
    distance(actual[key], expected[key], `${path}/${key}`),
  );
  return Math.max(0, ...each);
}

/** Between kernel tiers: of a probability, and of one component of a real model's vector. */
export const toleranceOf = (task: string): number => (task === "embed" ? 0.015 : 0.1);

export function assertClose(actual, expected, tolerance: number): void {
  const apart = distance(answerOf(actual), answerOf(expected));
  assert.ok(apart <= tolerance, `they are ${apart} apart`);
}
