"use client";

// The entry `offhand/react`. All work starts in effects, so rendering on a server starts nothing.

import { useCallback, useEffect, useMemo, useState } from "react";
import { load } from "./index.ts";
import { isLibrarySchema, isOptional, toJsonSchema } from "./router/library-schemas.ts";
import { keepValue } from "./router/serialize.ts";
import type {
  CallOptions,
  CallRequest,
  CallResponse,
  CheckedRequest,
  EmbedRequest,
  EmbedResponse,
  EvaluateResponse,
  ExtractRequest,
  ExtractResponse,
  JsonQuestions,
  LoadOptions,
  Offhand,
  Progress,
  Schema,
  Tool,
} from "./types.ts";

const DEFAULT_DEBOUNCE_MS = 200;

/** Switches a hook off, as `text.trim() && request` does for an empty text. */
type Off = null | undefined | false | "";

export type UseOffhandOptions = Omit<LoadOptions, "onProgress" | "signal">;

/** In bytes, over all the models that have begun to load. */
export type LoadProgress = Omit<Progress, "backend">;

type LoadState =
  | { status: "idle"; offhand?: undefined; progress?: undefined; error?: undefined }
  | { status: "loading"; offhand?: undefined; progress?: LoadProgress; error?: undefined }
  | { status: "ready"; offhand: Offhand; progress?: undefined; error?: undefined }
  | { status: "error"; offhand?: undefined; progress?: undefined; error: Error };

export type UseOffhandResult = LoadState & {
  /** Loads again. */
  retry(): void;
};

export interface UseAnswerOptions {
  /** How long the request must stay the same before it is asked. 200 by default. */
  debounceMs?: number;
}

export interface UseAnswerResult<Response> {
  /** The response to the request of this very render, and never to an earlier one. */
  response?: Response;
  /** Why the request of this render failed. */
  error?: Error;
  /** From a change of the request until it is answered or has failed. */
  pending: boolean;
  /** While pending: the last response, which is to another request. */
  previous?: Response;
}

/** A library's schema counts by its meaning, since one that is written inline is new each time. */
function byContent(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const given = this[key];
  return isLibrarySchema(given) ? [toJsonSchema(given), isOptional(given)] : keepValue(value);
}

/** The same for equal values, so that an object which is written inline starts nothing again. */
function useKey(value: object | Off): string | undefined {
  return useMemo(() => {
    try {
      return value ? JSON.stringify(value, byContent) : undefined;
    } catch (error) {
      // The SDK will refuse it, with an error that says why.
      return String(error);
    }
  }, [value]);
}

async function loadUntilAborted(
  options: UseOffhandOptions,
  signal: AbortSignal,
  report: (state: LoadState) => void,
): Promise<void> {
  const byBackend = new Map<string, Progress>();
  const onProgress = (latest: Progress): void => {
    const progress = { phase: latest.phase, loaded: 0, total: 0 };
    for (const { loaded, total } of byBackend.set(latest.backend, latest).values()) {
      progress.loaded += loaded;
      progress.total += total;
    }
    report({ status: "loading", progress });
  };
  try {
    // Anything else would spread into no options, and so load the default model.
    const isObject = typeof options === "object" && !(options instanceof URL);
    const offhand = await load(isObject ? { ...options, onProgress, signal } : options);
    if (signal.aborted) return await offhand.dispose();
    signal.addEventListener("abort", () => void offhand.dispose());
    report({ status: "ready", offhand });
  } catch (error) {
    report({ status: "error", error: error as Error });
  }
}

/**
 * Loads as `load` does, and disposes when the component unmounts or the options' values change.
 * Each use has its own copy of the model, so call it once and hand `offhand` down.
 */
export function useOffhand(options: UseOffhandOptions | Off): UseOffhandResult {
  const key = useKey(options);
  const [attempt, setAttempt] = useState(0);
  const [last, setLast] = useState<{ key?: string; attempt: number; state: LoadState }>();
  const retry = useCallback(() => setAttempt((count) => count + 1), []);

  useEffect(() => {
    if (!options) return;
    const life = new AbortController();
    const { signal } = life;
    const report = (state: LoadState): void => {
      if (!signal.aborted) setLast({ key, attempt, state });
    };
    // StrictMode undoes its first effect before this runs, so that one starts no worker.
    queueMicrotask(() => signal.aborted || loadUntilAborted(options, signal, report));
    return () => {
      life.abort();
      // State outlives its effect in a hidden Activity, and must not keep what was disposed.
      setLast(undefined);
    };
  }, [key, attempt]);

  if (!options) return { status: "idle", retry };
  const isCurrent = last && last.key === key && last.attempt === attempt;
  return isCurrent ? { ...last.state, retry } : { status: "loading", retry };
}

type Task = "evaluate" | "call" | "extract" | "embed";
type Asker = Record<Task, (request: object, options: CallOptions) => Promise<object>>;

interface Settled {
  offhand: unknown;
  task: Task;
  key?: string;
  outcome: { response?: object; error?: Error };
}

/**
 * Asks whenever the request's values change and then stay the same for a moment, and aborts the
 * request before it. It asks nothing while there is no `offhand` or no request.
 */
export function useAnswer<const Q extends JsonQuestions>(
  offhand: Offhand | Off,
  task: "evaluate",
  request: CheckedRequest<Q> | Off,
  options?: UseAnswerOptions,
): UseAnswerResult<EvaluateResponse<Q>>;
export function useAnswer<const T extends Tool = Tool>(
  offhand: Offhand | Off,
  task: "call",
  request: CallRequest<T> | Off,
  options?: UseAnswerOptions,
): UseAnswerResult<CallResponse<T>>;
export function useAnswer<const S extends Schema = Schema>(
  offhand: Offhand | Off,
  task: "extract",
  request: ExtractRequest<S> | Off,
  options?: UseAnswerOptions,
): UseAnswerResult<ExtractResponse<S>>;
export function useAnswer(
  offhand: Offhand | Off,
  task: "embed",
  request: EmbedRequest | Off,
  options?: UseAnswerOptions,
): UseAnswerResult<EmbedResponse>;
export function useAnswer(
  offhand: Offhand | Off,
  task: Task,
  request: object | Off,
  { debounceMs = DEFAULT_DEBOUNCE_MS }: UseAnswerOptions = {},
): UseAnswerResult<object> {
  const key = useKey(request);
  const [last, setLast] = useState<Settled>();

  useEffect(() => {
    if (!offhand || !request) return setLast(undefined);
    const life = new AbortController();
    const { signal } = life;
    const timer = setTimeout(async () => {
      let outcome: Settled["outcome"];
      try {
        outcome = { response: await (offhand as Asker)[task](request, { signal }) };
      } catch (error) {
        outcome = { error: error as Error };
      }
      if (!signal.aborted) setLast({ offhand, task, key, outcome });
    }, debounceMs);
    return () => {
      clearTimeout(timer);
      life.abort();
    };
  }, [offhand, task, key, debounceMs]);

  // Judged while rendering, since an effect would let the old answer through for one render.
  if (!offhand || !request) return { pending: false };
  if (last?.offhand !== offhand || last.task !== task) return { pending: true };
  if (last.key !== key) return { pending: true, previous: last.outcome.response };
  return { pending: false, ...last.outcome };
}
