// Keeps this tab's file, and then its batch a row at a time, in IndexedDB, to outlive a reload.

import { type DBSchema, type IDBPDatabase, type IDBPTransaction, openDB } from "idb";
import type {
  Batch,
  ExpectedColumn,
  Outcome,
  ReadOptions,
  Results,
} from "../../toolkit/batch/index.ts";
import { tabSignal } from "../ui/tab-signal.ts";

const DATABASE = "offhand-batches";
/** Raise it when a stored shape changes. An older page then fails to open it, and harms nothing. */
const VERSION = 3;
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

/** What the user has chosen. The rest follows the questions, which may still change. */
export interface ColumnChoices {
  text?: number[];
  /** By question id. */
  expected?: ReadonlyMap<string, ExpectedColumn | null>;
  group?: number | null;
}

export interface Choices {
  /** By how the file was divided, so that they hold for as long as the columns stay in place. */
  columns: Record<string, ColumnChoices>;
  /** Asks the editor's questions, though the file has its own. */
  ignoreOwn?: boolean;
  backends?: string[];
  /** The backends after the first get only the rows that it leaves. */
  fallback?: boolean;
  reverse?: boolean;
}

/** A file that has not been run yet. */
export interface StoredDraft {
  id: string;
  source: Source;
  choices: Choices;
}

export type Saved = StoredDraft | (StoredBatch & { results: Results });

interface Schema extends DBSchema {
  batches: { key: string; value: StoredBatch; indexes: { name: string } };
  rows: { key: [string, number]; value: { id: string; row: number; outcomes: readonly Outcome[] } };
  /** A draft is in two parts, so that a choice does not write the file again. */
  files: { key: string; value: Omit<StoredDraft, "choices">; indexes: { name: string } };
  choices: { key: string; value: { id: string; options: ReadOptions; choices: Choices } };
}

let opening: Promise<IDBPDatabase<Schema>> | undefined;

async function database(): Promise<IDBPDatabase<Schema>> {
  opening ??= openDB<Schema>(DATABASE, VERSION, {
    upgrade(created, oldVersion, _, upgrading) {
      if (oldVersion === 0) {
        created.createObjectStore("batches", { keyPath: "id" });
        created.createObjectStore("rows", { keyPath: ["id", "row"] });
      }
      // The indexes give the names without reading the files.
      upgrading.objectStore("batches").createIndex("name", "source.name");
      created.createObjectStore("files", { keyPath: "id" }).createIndex("name", "source.name");
      created.createObjectStore("choices", { keyPath: "id" });
    },
    // A newer page in another tab is waiting to upgrade.
    blocking: () => void opening?.then((open) => open.close()),
  });
  return opening;
}

function rowsOf(id: string): IDBKeyRange {
  return IDBKeyRange.bound([id, 0], [id, Number.POSITIVE_INFINITY]);
}

/** What this tab has open, or "" for nothing. It is null until the tab has first shown the view. */
export const ownId = tabSignal<string | null>("batch", null);

/** A draft or a batch belongs to one tab at a time, so two never run or discard the same one. */
let held: { id: string; release: () => void } | undefined;

function lockName(id: string): string {
  return `${DATABASE}:${id}`;
}

/** Gives what releases the lock, or undefined if another tab has it. */
function lock(id: string, options: LockOptions): Promise<(() => void) | undefined> {
  // A page served over plain HTTP has no locks.
  if (!navigator.locks) return Promise.resolve(() => {});
  return new Promise((locked) => {
    const hold = (granted: Lock | null): Promise<void> | undefined =>
      granted ? new Promise((release) => locked(release)) : undefined;
    const refuse = (): void => locked(undefined);
    navigator.locks.request(lockName(id), options, hold).then(refuse, refuse);
  });
}

function own(next: typeof held): void {
  held?.release();
  held = next;
  ownId.value = next?.id ?? "";
}

let turns: Promise<unknown> = Promise.resolve();

/** What changes the tab's own draft or batch happens in the order in which it was asked for. */
function inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
  const result = turns.then(work);
  turns = result.catch(() => undefined);
  return result;
}

const STORES = ["batches", "rows", "files", "choices"] as const;
type Writing = IDBPTransaction<Schema, typeof STORES, "readwrite">;

function deleteDraft(writing: Writing, id: string): Promise<unknown> {
  return Promise.all([
    writing.objectStore("files").delete(id),
    writing.objectStore("choices").delete(id),
  ]);
}

/** Makes `id` the tab's own and writes it, in place of the draft that the tab had. */
function saveAsOwn(id: string, write: (writing: Writing) => Promise<unknown>): Promise<void> {
  return inTurn(async () => {
    const replaced = held?.id === id ? undefined : held?.id;
    const release = held?.id === id ? undefined : await lock(id, {});
    try {
      const writing = (await database()).transaction(STORES, "readwrite");
      await Promise.all([replaced && deleteDraft(writing, replaced), write(writing), writing.done]);
    } finally {
      if (release) own({ id, release });
    }
  });
}

export function newBatchId(): string {
  return `${new Date().toISOString()} ${Math.random()}`;
}

export function saveDraft({ id, source, choices }: StoredDraft): Promise<void> {
  return saveAsOwn(id, async (writing) => {
    const files = writing.objectStore("files");
    if (!(await files.getKey(id))) await files.put({ id, source });
    await writing.objectStore("choices").put({ id, options: source.options, choices });
  });
}

export function saveBatch(stored: StoredBatch): Promise<void> {
  return saveAsOwn(stored.id, (writing) => writing.objectStore("batches").put(stored));
}

export async function saveRow(
  id: string,
  row: number,
  outcomes: readonly Outcome[],
): Promise<void> {
  await (await database()).put("rows", { id, row, outcomes });
}

/** Deletes a batch, or the draft of one. */
export function deleteBatch(id: string): Promise<void> {
  return inTurn(async () => {
    const writing = (await database()).transaction(STORES, "readwrite");
    await Promise.all([
      deleteDraft(writing, id),
      writing.objectStore("batches").delete(id),
      writing.objectStore("rows").delete(rowsOf(id)),
      writing.done,
    ]);
    if (held?.id === id) own(undefined);
  });
}

async function read(open: IDBPDatabase<Schema>, id: string): Promise<Saved | undefined> {
  const [file, chosen] = await Promise.all([open.get("files", id), open.get("choices", id)]);
  if (file && chosen) {
    return { id, source: { ...file.source, options: chosen.options }, choices: chosen.choices };
  }
  const stored = await open.get("batches", id);
  const results: Results[number][] = [];
  for (const { row, outcomes } of await open.getAll("rows", rowsOf(id))) results[row] = outcomes;
  return stored && { ...stored, results };
}

async function take(id: string, options: LockOptions): Promise<Saved | undefined> {
  const open = await database();
  const release = await lock(id, options);
  if (!release) return undefined;
  const saved = await read(open, id);
  if (saved) own({ id, release });
  else release();
  return saved;
}

/** Makes it this tab's own, unless another tab has it or has discarded it. */
export function claim(id: string): Promise<Saved | undefined> {
  return inTurn(async () => {
    // On a slow device the wait can run out before the lock, though free, is asked for.
    const saved =
      (await take(id, { signal: AbortSignal.timeout(LOCK_WAIT_MS) })) ??
      (await take(id, { ifAvailable: true }));
    if (!saved && ownId.peek() === id) own(undefined);
    return saved;
  });
}

export interface Kept {
  id: string;
  name: string;
  opened: Date;
  /** How many of its rows have been run. */
  done: number;
}

/** The latest first. */
async function listAll(): Promise<Kept[]> {
  const reading = (await database()).transaction(STORES);
  const kept: Kept[] = [];
  for (const store of ["batches", "files"] as const) {
    const names = reading.objectStore(store).index("name");
    for (let at = await names.openKeyCursor(); at; at = await at.continue()) {
      const id = at.primaryKey;
      const done = await reading.objectStore("rows").count(rowsOf(id));
      kept.push({ id, name: at.key, opened: new Date(id.replace(/ .*/, "")), done });
    }
  }
  return kept.sort((a, b) => +b.opened - +a.opened);
}

/** What no tab has open. */
export function listKept(): Promise<Kept[]> {
  return inTurn(async () => {
    const kept = await listAll();
    const locked = (await navigator.locks?.query())?.held?.map(({ name }) => name) ?? [];
    return kept.filter(({ id }) => id !== ownId.peek() && !locked.includes(lockName(id)));
  });
}

/** For a new tab. It waits for no lock, since a tab that lets go of one may only be reloading. */
export function claimLatest(): Promise<Saved | undefined> {
  return inTurn(async () => {
    ownId.value ??= "";
    for (const { id } of await listAll()) {
      const saved = await take(id, { ifAvailable: true });
      if (saved) return saved;
    }
    return undefined;
  });
}
