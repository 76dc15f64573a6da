import { OffhandError } from "../errors.ts";
import type { Engine } from "./engine.ts";

/** How long a job works before an abort is heard and the next job has its turn. */
const SLICE_MS = 15;
/** Copying a request of more characters into the engine is a slice of its own. */
const LARGE_REQUEST = 2 ** 20;

/**
 * Work that yields wherever other requests may have a turn, with a promise if it cannot go on before
 * that settles. To cancel it, throw into it.
 */
export type Slices<Result> = Generator<Promise<void> | undefined, Result, void>;

/** Text of a `generate`, which may be empty, and the tokens that were chosen for it. */
export type OnText = (text: string, chosen: number[]) => void;

/** Runs every slice at once. */
export function finish<Result>(slices: Slices<Result>): Result {
  for (;;) {
    const { done, value } = slices.next();
    if (done) return value;
  }
}

/** As in src/wasm/jobs.h. */
interface Step {
  done: boolean;
  waits?: boolean;
  text?: string;
  chosen?: number[];
  part?: { path: string[]; items: unknown[] };
  result: Container;
}
type Container = { [key: string]: Container };
type Part = NonNullable<Step["part"]>;

/** Assignment would take "__proto__" for the prototype. */
function define(object: object, [key, value]: [string, unknown]): void {
  Object.defineProperty(object, key, {
    value,
    enumerable: true,
    writable: true,
    configurable: true,
  });
}

/** Fills what was left empty, from the outside in. */
function* fill(result: Container, parts: Part[]): Slices<void> {
  const lists = new Map<string, Part[]>();
  for (const part of parts) {
    const key = JSON.stringify(part.path);
    lists.set(key, [...(lists.get(key) ?? []), part]);
  }
  for (const { path, items } of [...lists.values()].reverse().flat()) {
    const container = path.reduce((outer, key) => outer[key] as Container, result);
    for (const item of items) {
      if (Array.isArray(container)) container.push(item);
      else define(container, item as [string, unknown]);
    }
    yield;
  }
}

/** Runs an operation that reads a request, which the engine takes as a job. */
export function* engineJob<Result>(
  engine: Pick<Engine, "run" | "gpu">,
  name: string,
  args: object,
  request: Uint8Array | string,
  onText?: OnText,
): Slices<Result> {
  const isLarge = request.length > LARGE_REQUEST;
  if (isLarge) yield;
  const { job } = engine.run<{ job: number }>(name, args, request);
  const parts: Part[] = [];
  try {
    if (isLarge) yield;
    for (;;) {
      const step = engine.run<Step>("step", { job, budget_ms: SLICE_MS });
      const { done, waits, text = "", chosen = [], part, result } = step;
      onText?.(text, chosen);
      if (part) parts.push(part);
      if (done) {
        yield* fill(result, parts);
        return result as Result;
      }
      yield waits ? engine.gpu?.progress() : undefined;
    }
  } catch (error) {
    // A step that ran out of memory may have left its job behind. After a trap, nothing is safe.
    if (error instanceof OffhandError) engine.run("cancel", { job });
    throw error;
  }
}
