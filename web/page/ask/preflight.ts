import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { type Eligibility, type EvaluateRequest, OffhandError } from "../../sdk/index.ts";
import type { Template } from "../../toolkit/templates/index.ts";
import { client, connected } from "../engine/session.ts";
import { fieldsOf } from "../ui/errors.ts";
import { messageOf } from "../ui/format.ts";
import { questionEditor, template } from "./draft.ts";
import { type Problem, placeFields, repeatedNames } from "./problems.ts";
import { request, requestAbout, requestText } from "./request.ts";
import { route } from "./routing.ts";

const PAUSE_MS = 200;

export interface Preflight {
  problems: readonly Problem[];
  /** From the backend that would read the text, once it is loaded. */
  verdict?: Eligibility;
  /** The `requestText` of a request that was found valid. */
  valid?: string;
}

const latest = signal<Preflight>({ problems: [] });

questionEditor.onOpen(() => {
  latest.value = { problems: [] };
});

/** The chosen backend's verdict, or the second's where the request would fall to it. */
export async function judge(asked: EvaluateRequest): Promise<Eligibility | undefined> {
  const { backends } = await client.preflight(asked);
  const [first, second] = [asked.routing?.primary, route.second.value?.name].map((name) =>
    backends.find(({ backend }) => backend === name),
  );
  return second && (first?.reason === "unreadable" || (!first?.eligible && second.eligible))
    ? second
    : first;
}

async function check(asked: EvaluateRequest, source: Template): Promise<Preflight> {
  try {
    const valid = JSON.stringify(asked);
    const verdict = await judge(asked);
    // The second model is asked without a head that is the first's.
    const isSpared =
      verdict?.reason === "head_mismatch" && verdict.backend === route.second.value?.name;
    if (!verdict || verdict.eligible || isSpared) return { problems: [], verdict, valid };
    const { fields = [], message = "" } = verdict;
    const invalid = fields.length > 0 ? fields : [{ pointer: "", message }];
    return { problems: placeFields(invalid, source, verdict), verdict, valid };
  } catch (error) {
    const details = error instanceof OffhandError ? error.details : undefined;
    const invalid = details?.fields
      ? fieldsOf(error)
      : [{ pointer: "", message: messageOf(error) }];
    return { problems: placeFields(invalid, source, details) };
  }
}

/** Checks the request whenever typing pauses. It runs no model and sends nothing. */
export function usePreflight(): Preflight {
  const asked = request.value;
  const source = template.value;
  const repeated = repeatedNames(source);
  useEffect(() => {
    if (repeated.length > 0) return undefined;
    let current = true;
    const timer = setTimeout(async () => {
      // Without a text, the questions can still be checked.
      const result = await check(asked ?? requestAbout("A short text."), source);
      if (current) latest.value = asked ? result : { problems: result.problems };
    }, PAUSE_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [requestText.value, source, connected.value]);
  return repeated.length > 0 ? { problems: repeated } : latest.value;
}
