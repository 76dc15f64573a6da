// The names that `model` takes.

import { selectedBy } from "../../router/request.ts";
import type { BackendCapabilities } from "../../types.ts";
import { HttpError } from "../replies.ts";

export type Described = BackendCapabilities & { name: string };

/** It is a preset, or runs as one. The others write their calls and records. */
export const points = ({ limits }: Described): boolean => "pointer_work" in limits;

/** Leaves the choice to the router, for clients that must send a name. */
export const AUTO = "auto";

export const named = (backends: readonly BackendCapabilities[]): Described[] =>
  backends.map((one) => ({ ...one, name: one.backend }));

function namesOf(backends: readonly Described[]): string[] {
  const names = backends.flatMap(({ name, remote, model }) => (remote ? [name] : [model, name]));
  return [...new Set(names)];
}

export function notFound(model: string, backends: readonly Described[]): HttpError {
  const names = [...namesOf(backends), AUTO].join(", ");
  const message = `No model is named ${JSON.stringify(model.slice(0, 80))}. There are: ${names}.`;
  return new HttpError(404, "model_not_found", message, { param: "model" });
}

/** Both shapes want a date that we do not have. */
const entryFor = (id: string): object => ({ id, object: "model", created: 0, owned_by: "offhand" });

/** OpenAI's clients read `data`, and System One's read `models`. */
export function listModels(backends: readonly Described[]): object {
  const models = backends.map(({ name, model, remote, tasks }) => ({
    name: model,
    description: `The ${remote ? "remote" : "local"} backend "${name}": ${tasks.join(", ")}`,
    release_date: "",
  }));
  return { object: "list", data: namesOf(backends).map(entryFor), models };
}

export function describeModel(id: string, backends: readonly Described[]): object {
  if (id !== AUTO && !selectedBy(id, backends)) throw notFound(id, backends);
  return entryFor(id);
}
