import { signal } from "@preact/signals";
import {
  type LoadOptions,
  load,
  type Offhand,
  OffhandError,
  type Progress,
} from "../../sdk/index.ts";
import { refreshSiteModels } from "./site-models.ts";

export interface Loading {
  /** The models, as the user knows them. */
  label: string;
  progress?: Progress;
}

export function isAbort(error: unknown): boolean {
  return error instanceof DOMException && error.name === "AbortError";
}

/** The page downloads only what a control that was pressed has given the size of. */
export function notDownloaded(label: string): OffhandError {
  const message = `This browser does not hold what ${label} needs for this task.`;
  return new OffhandError("model_unavailable", message, { reason: "not_cached" });
}

/** Loads models where the user can see it and cancel it. */
export class Loader {
  readonly loading = signal<Loading | undefined>(undefined);
  #cancelling = new AbortController();

  /** Fires at the next `cancel`. */
  get cancelled(): AbortSignal {
    return this.#cancelling.signal;
  }

  cancel(): void {
    this.#cancelling.abort();
    this.#cancelling = new AbortController();
  }

  /** `downloads` names the backends whose download the user has agreed to. */
  async load(
    label: string,
    options: LoadOptions & { signal: AbortSignal },
    downloads: readonly string[],
  ): Promise<Offhand> {
    const unasked = new AbortController();
    this.loading.value = { label };
    try {
      return await load({
        ...options,
        signal: AbortSignal.any([options.signal, this.cancelled, unasked.signal]),
        onProgress: (progress) => {
          // A stored part may turn out to be damaged, or be deleted as the model is read.
          const isAgreed = progress.phase === "cache" || downloads.includes(progress.backend);
          if (isAgreed) this.loading.value = { label, progress };
          else unasked.abort(notDownloaded(label));
        },
      });
    } finally {
      this.loading.value = undefined;
      void refreshSiteModels();
    }
  }
}
