import { useEffect, useState } from "preact/hooks";
import { type Eligibility, type EvaluateRequest, OffhandError } from "../../sdk/index.ts";
import type { Template } from "../../toolkit/templates/index.ts";
import { client, connected } from "../engine/session.ts";
import { fieldsOf } from "../ui/errors.ts";
import { messageOf } from "../ui/format.ts";
import { template } from "./draft.ts";
import { type Problem, placeFields, repeatedNames } from "./problems.ts";
import { request } from "./request.ts";
import { route } from "./routing.ts";

const PAUSE_MS = 200;

export interface Preflight {
  problems: readonly Problem[];
  /** From the backend that would read the text, once it is loaded. */
  verdict?: Eligibility;
}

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
    const verdict = await judge(asked);
    if (!verdict || verdict.eligible) return { problems: [], verdict };
    const { fields = [], message = "" } = verdict;
    const invalid = fields.length > 0 ? fields : [{ pointer: "", message }];
    return { problems: placeFields(invalid, source, verdict), verdict };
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
  const [latest, setLatest] = useState<Preflight>({ problems: [] });
  const asked = request.value;
  const source = template.value;
  const loaded = connected.value;
  useEffect(() => {
    if (!asked) return undefined;
    let current = true;
    const timer = setTimeout(async () => {
      const result = await check(asked, source);
      if (current) setLatest(result);
    }, PAUSE_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [asked, source, loaded]);
  return asked ? latest : { problems: repeatedNames(source) };
}
