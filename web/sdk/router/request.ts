import type { BaseRequest } from "../types.ts";
import type { Backend } from "./backend.ts";
import { withJsonSchemas } from "./schemas.ts";
import { serialize } from "./serialize.ts";

export const MAX_DEADLINE_MS = 24 * 60 * 60 * 1000;

/** A request, copied when the call is made, so that changing it afterwards changes nothing. */
export interface Snapshot {
  text: string;
  now: string;
  locale: string;
  echo: Pick<BaseRequest, "id">;
  primary: string | undefined;
  fallback: boolean | readonly unknown[];
  allowRemote: boolean | readonly unknown[];
  deadlineMs: number | undefined;
  escalateBelow: number;
}

/** ISO 8601 in the device's own offset, so that "tomorrow" means the user's tomorrow. */
export function localTime(date: Date): string {
  const ahead = -date.getTimezoneOffset();
  const clock = (milliseconds: number): string => new Date(milliseconds).toISOString();
  const offset = clock(Math.abs(ahead) * 60_000).slice(11, 16);
  return clock(date.getTime() + ahead * 60_000).slice(0, 19) + (ahead < 0 ? "-" : "+") + offset;
}

/** In a browser, `Intl` has only the language of its menus. Node 20 has no `navigator`. */
export function deviceLocale(): string {
  const tag = globalThis.navigator?.language ?? "";
  // WebKitGTK passes on the system's "C", which is no language tag.
  return /^[a-z]{2,3}(-[a-z\d]{1,8})*$/i.test(tag)
    ? tag
    : new Intl.NumberFormat().resolvedOptions().locale;
}

/**
 * The backend that a request's `model` selects. A remote model's name does not, because clients send
 * theirs, such as `jev-latest`, to whatever answers.
 */
export function selectedBy<One extends Pick<Backend, "name" | "remote" | "model">>(
  model: unknown,
  backends: readonly One[],
): One | undefined {
  if (typeof model !== "string") return undefined;
  return (
    backends.find(({ name }) => name === model) ??
    backends.find((one) => !one.remote && one.model === model)
  );
}

/**
 * Reads `routing` without judging it: a malformed value counts as absent here, and the validator
 * refuses the request before any backend works on it or anything is sent.
 */
export function takeSnapshot(
  request: (BaseRequest & { locale?: unknown }) | undefined,
  backends: readonly Backend[] = [],
): Snapshot {
  const { primary, fallback, allow_remote, deadline_ms, escalate_below } = request?.routing ?? {};
  const selected = primary == null ? selectedBy(request?.model, backends)?.name : undefined;
  const timed =
    typeof deadline_ms === "number" && deadline_ms >= 0 && deadline_ms <= MAX_DEADLINE_MS;
  return {
    text: serialize(withJsonSchemas(request)),
    now: localTime(new Date()),
    locale: typeof request?.locale === "string" ? request.locale : deviceLocale(),
    echo: request?.id == null ? {} : { id: request.id },
    primary: typeof primary === "string" ? primary : selected,
    fallback: Array.isArray(fallback) ? [...fallback] : (fallback ?? !selected) !== false,
    allowRemote: Array.isArray(allow_remote) ? [...allow_remote] : allow_remote === true,
    deadlineMs: timed ? deadline_ms : undefined,
    escalateBelow: typeof escalate_below === "number" ? escalate_below : 0,
  };
}
