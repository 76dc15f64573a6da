// Refuses the options of `generate` that a chat server would drop without a word.

import { OffhandError } from "../errors.ts";
import type { GenerateRequest } from "../types.ts";
import { type ChatServer, EXTRA_SETTINGS, type ExtraSetting } from "./chat-servers.ts";

/** Options that only our own decoder can honour. */
const LOCAL_OPTIONS = ["tools", "block_scripts", "max_sentences", "surprisal"] as const;

/** What the main thread needs to know of a request. */
export interface GeneratePlan {
  isJson: boolean;
  constrained: boolean;
  /** How many turns `sliding_window` starts from, or 0 without it. */
  turns: number;
}

function refuseOptions(names: string[], message: string): void {
  const fields = names.map((name) => ({ pointer: `/${name}`, message }));
  if (!fields[0]) return;
  const details = { reason: "unsupported_option", fields };
  throw new OffhandError("ineligible", `${fields[0].pointer}: ${message}`, details);
}

export function planGenerate(request: GenerateRequest): GeneratePlan {
  refuseOptions(
    LOCAL_OPTIONS.filter((name) => [request[name]].flat().some(Boolean)),
    "A chat server cannot honour this. Leave it out, or use a local model.",
  );
  const { schema, regex, messages, sliding_window } = request;
  const turns = (sliding_window && messages?.filter(({ role }) => role === "user").length) || 0;
  return { isJson: Boolean(schema), constrained: schema != null || regex != null, turns };
}

export function refuseUnread(request: GenerateRequest, { reads }: ChatServer): void {
  refuseOptions(
    (Object.keys(EXTRA_SETTINGS) as ExtraSetting[]).filter(
      (name) => request[name] != null && request[name] !== EXTRA_SETTINGS[name] && !reads[name],
    ),
    "This server is not known to read this. Leave it out, or give it in `extraBody` if it does.",
  );
}
