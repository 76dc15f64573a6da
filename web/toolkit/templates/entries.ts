/** The part of the browser's `Storage` that the store needs. */
export type StorageLike = Pick<Storage, "length" | "key" | "getItem" | "setItem" | "removeItem">;

export type StorageProblem = "full" | "blocked";

interface Held {
  text: string;
  problem: StorageProblem;
  /** What storage had for this id when the write failed. */
  stored: string | undefined;
}

export function newId(): string {
  // Not randomUUID, which a page served over plain HTTP lacks.
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}

/** Text entries under a key prefix. What storage refuses is held in memory instead. */
export class Entries {
  readonly #open: () => StorageLike;
  readonly #prefix: string;
  readonly #held = new Map<string, Held>();

  constructor(open: () => StorageLike, prefix: string) {
    this.#open = open;
    this.#prefix = prefix;
  }

  ids(): string[] {
    const keys = this.#read((storage) =>
      Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? ""),
    );
    const stored = (keys ?? [])
      .filter((key) => key.startsWith(this.#prefix))
      .map((key) => key.slice(this.#prefix.length));
    return [...new Set([...stored, ...this.#held.keys()])];
  }

  get(id: string): string | undefined {
    return this.#held.get(id)?.text ?? this.#stored(id);
  }

  /** Whether another tab has stored something under an id that is held in memory here. */
  overtaken(id: string): boolean {
    const held = this.#held.get(id);
    const stored = this.#stored(id);
    return held !== undefined && stored !== undefined && stored !== held.stored;
  }

  problem(id: string): StorageProblem | undefined {
    return this.#held.get(id)?.problem;
  }

  set(id: string, text: string): void {
    try {
      this.#open().setItem(this.#prefix + id, text);
      this.#held.delete(id);
    } catch (error) {
      const problem = (error as Error).name === "QuotaExceededError" ? "full" : "blocked";
      this.#held.set(id, { text, problem, stored: this.#stored(id) });
    }
  }

  /** Forgets what is held in memory for this id, which uncovers what is stored. */
  release(id: string): void {
    this.#held.delete(id);
  }

  remove(id: string): void {
    this.release(id);
    this.#read((storage) => storage.removeItem(this.#prefix + id));
  }

  #stored(id: string): string | undefined {
    return this.#read((storage) => storage.getItem(this.#prefix + id)) ?? undefined;
  }

  /** Blocked storage throws on any use, and then holds nothing. */
  #read<Value>(use: (storage: StorageLike) => Value): Value | undefined {
    try {
      return use(this.#open());
    } catch {
      return undefined;
    }
  }
}
