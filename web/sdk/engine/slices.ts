import { OffhandError } from "../errors.ts";
import type { Engine } from "./engine.ts";

/** How long a job works before an abort is heard and the next job has its turn. */
const SLICE_MS = 15;
/** Copying a request of more characters into the engine is a slice of its own. */
const LARGE_REQUEST = 2 ** 20;

/** Work that yields wherever other requests may have a turn. To cancel it, throw into it. */
export type Slices<Result> = Generator<void, Result, void>;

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
  text?: string;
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
  engine: Pick<Engine, "run">,
  name: string,
  args: object,
  request: Uint8Array | string,
  onText?: (text: string) => void,
): Slices<Result> {
  const isLarge = request.length > LARGE_REQUEST;
  if (isLarge) yield;
  const { job } = engine.run<{ job: number }>(name, args, request);
  const parts: Part[] = [];
  try {
    if (isLarge) yield;
    for (;;) {
      const { done, text, part, result } = engine.run<Step>("step", { job, budget_ms: SLICE_MS });
      if (text) onText?.(text);
      if (part) parts.push(part);
      if (done) {
        yield* fill(result, parts);
        return result as Result;
      }
      yield;
    }
  } catch (error) {
    // A step that ran out of memory may have left its job behind. After a trap, nothing is safe.
    if (error instanceof OffhandError) engine.run("cancel", { job });
    throw error;
  }
}
