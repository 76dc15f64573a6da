// Keeps a batch in IndexedDB, a row at a time, so that it outlives a reload.

import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import type { Batch, Outcome, ReadOptions, Results } from "../../toolkit/batch/index.ts";

const DATABASE = "offhand-batches";
/** Raise it when a stored shape changes. An older page then fails to open it, and harms nothing. */
const VERSION = 2;
/** Long enough for the page that is being reloaded to let go of its lock. */
const LOCK_WAIT_MS = 2000;

/** A file as it was given, so that it can be read again in another way. */
export interface Source {
  name: string;
  bytes: Uint8Array;
  options: ReadOptions;
}

export interface StoredBatch {
  /** Sorts by time. */
  id: string;
  source: Source;
  batch: Batch;
}

interface Schema extends DBSchema {
  batches: { key: string; value: StoredBatch };
  rows: { key: [string, number]; value: { id: string; row: number; outcomes: readonly Outcome[] } };
}

let opening: Promise<IDBPDatabase<Schema>> | undefined;

async function database(): Promise<IDBPDatabase<Schema>> {
  opening ??= openDB<Schema>(DATABASE, VERSION, {
    upgrade(created, oldVersion) {
      // Version 2 has the same stores. Its batches may ask for tags.
      if (oldVersion > 0) return;
      created.createObjectStore("batches", { keyPath: "id" });
      created.createObjectStore("rows", { keyPath: ["id", "row"] });
    },
    // A newer page in another tab is waiting to upgrade.
    blocking: () => void opening?.then((open) => open.close()),
  });
  return opening;
}

function rowsOf(id: string): IDBKeyRange {
  return IDBKeyRange.bound([id, 0], [id, Number.POSITIVE_INFINITY]);
}

/** A batch belongs to one tab at a time, so two tabs never run or discard the same one. */
const releases = new Map<string, () => void>();

function claim(id: string): Promise<boolean> {
  // A page served over plain HTTP has no locks.
  if (!navigator.locks || releases.has(id)) return Promise.resolve(true);
  return new Promise((claimed) => {
    const hold = (): Promise<void> =>
      new Promise((release) => {
        releases.set(id, release);
        claimed(true);
      });
    const signal = AbortSignal.timeout(LOCK_WAIT_MS);
    navigator.locks.request(`${DATABASE}:${id}`, { signal }, hold).catch(() => claimed(false));
  });
}

export function newBatchId(): string {
  return `${new Date().toISOString()} ${Math.random()}`;
}

export async function saveBatch(stored: StoredBatch): Promise<void> {
  await claim(stored.id);
  await (await database()).put("batches", stored);
}

export async function saveRow(
  id: string,
  row: number,
  outcomes: readonly Outcome[],
): Promise<void> {
  await (await database()).put("rows", { id, row, outcomes });
}

export async function deleteBatch(id: string): Promise<void> {
  const deletion = (await database()).transaction(["batches", "rows"], "readwrite");
  await Promise.all([
    deletion.objectStore("batches").delete(id),
    deletion.objectStore("rows").delete(rowsOf(id)),
    deletion.done,
  ]);
  releases.get(id)?.();
  releases.delete(id);
}

/** The latest batch that no other tab has open. */
export async function claimSavedBatch(): Promise<(StoredBatch & { results: Results }) | undefined> {
  const open = await database();
  for (const id of (await open.getAllKeys("batches")).reverse()) {
    const stored = (await claim(id)) && (await open.get("batches", id));
    if (!stored) continue;
    const results: Results[number][] = [];
    for (const { row, outcomes } of await open.getAll("rows", rowsOf(id))) results[row] = outcomes;
    return { ...stored, results };
  }
  return undefined;
}
