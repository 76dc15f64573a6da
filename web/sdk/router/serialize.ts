import { OffhandError } from "../errors.ts";

/** As in src/contract/limits.h and src/base/json.h. Wasm memory never shrinks, so more is kept out. */
const MAX_REQUEST_BYTES = 8 * 2 ** 20;
export const MAX_DEPTH = 128;

const refusal = (reason: string, problem: string, limit?: number): OffhandError =>
  new OffhandError("invalid_request", `The request ${problem}`, {
    reason,
    ...(limit && { limit }),
  });

const tooLarge = (): OffhandError =>
  refusal("too_large", "is over 8 MiB of JSON. Split it into several.", MAX_REQUEST_BYTES);

/** Keeps what JSON would silently empty, or turn to a null that reads as "not given". */
export function keepValue(value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  const unwritable =
    typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  return unwritable ? String(value) : value;
}

/** A replacer that gives up as soon as a limit is passed, however much of the request is left. */
function withinLimits(): (this: unknown, key: string, value: unknown) => unknown {
  const ancestors: unknown[] = [];
  let leastLength = 0;
  return function (key, given) {
    const value = keepValue(given);
    while (ancestors.length > 0 && ancestors.at(-1) !== this) ancestors.pop();
    leastLength += Array.isArray(this) ? 2 : key.length;
    if (typeof value === "string") leastLength += value.length;
    // JSON would list every index of a typed array before the first could be counted.
    if (ArrayBuffer.isView(value)) leastLength += value.byteLength / 2;
    if (leastLength > MAX_REQUEST_BYTES) throw tooLarge();
    if (typeof value === "object" && value !== null && ancestors.push(value) > MAX_DEPTH) {
      throw refusal("too_deep", `is nested over ${MAX_DEPTH} levels deep. Flatten it.`, MAX_DEPTH);
    }
    return value;
  };
}

export function serialize(request: unknown): string {
  let text: string;
  try {
    text = JSON.stringify(request, withinLimits()) ?? "null";
  } catch (error) {
    if (error instanceof OffhandError) throw error;
    throw refusal("bad_json", `cannot be written as JSON. ${error}`);
  }
  if (text.length > MAX_REQUEST_BYTES) throw tooLarge();
  // Half a surrogate pair, as `slice` leaves of an emoji, becomes U+FFFD as in `TextEncoder`.
  return text.replace(/(\\\\)|\\ud[89a-f]../g, (_escape, backslash) => backslash ?? "\ufffd");
}
