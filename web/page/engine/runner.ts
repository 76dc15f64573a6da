import { computed, signal } from "@preact/signals";
import { isAbort } from "./loader.ts";

/** Runs one request at a time. `key` tells requests apart: it changes exactly when they do. */
export class Runner {
  readonly #key: () => string;
  readonly #running = signal<{ key: string; stop: AbortController } | undefined>(undefined);
  readonly #failed = signal<{ key: string; error: unknown } | undefined>(undefined);
  readonly busy = computed(() => this.#running.value !== undefined);
  /** A failure goes once the request has changed. */
  readonly failure = computed(() => {
    const failed = this.#failed.value;
    return failed?.key === this.#key() ? failed : undefined;
  });

  constructor(key: () => string) {
    this.#key = key;
  }

  /** Ends the run, so that nothing comes of it, and forgets any failure. */
  stop(): void {
    this.#running.value?.stop.abort();
    this.#running.value = undefined;
    this.#failed.value = undefined;
  }

  /** Takes the place of any other request that is still running. */
  async run(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const run = { key: this.#key(), stop: new AbortController() };
    if (this.#running.value?.key === run.key) return;
    this.stop();
    this.#running.value = run;
    try {
      await work(run.stop.signal);
    } catch (error) {
      if (this.#running.value === run && !isAbort(error))
        this.#failed.value = { key: run.key, error };
    } finally {
      if (this.#running.value === run) this.#running.value = undefined;
    }
  }
}
