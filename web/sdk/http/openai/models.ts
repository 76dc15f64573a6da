// The names that `model` takes, and the backends that then do a request's work.

import { selectedBy } from "../../router/request.ts";
import type { Members } from "../../router/subschemas.ts";
import type { BackendCapabilities, BaseResponse, Routing, TaskName } from "../../types.ts";
import { HttpError } from "../replies.ts";
import { optional } from "./parameters.ts";

export type Described = BackendCapabilities & { name: string };

/** Leaves the choice to the router, for clients that must send a name. */
const AUTO = "auto";

export const named = (backends: readonly BackendCapabilities[]): Described[] =>
  backends.map((one) => ({ ...one, name: one.backend }));

function namesOf(backends: readonly Described[]): string[] {
  const names = backends.flatMap(({ name, remote, model }) => (remote ? [name] : [model, name]));
  return [...new Set(names)];
}

function notFound(model: string, backends: readonly Described[]): HttpError {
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
  if (!selectedBy(id, backends)) throw notFound(id, backends);
  return entryFor(id);
}

/** The backends that one request may use, under one deadline, and what they have answered. */
export class Crew {
  readonly selected: Described | undefined;
  readonly responses: BaseResponse[] = [];
  private readonly routing: Routing;
  private readonly startedAt = performance.now();

  constructor(
    private readonly backends: readonly Described[],
    body: Members,
  ) {
    this.routing = optional(body.routing, "object", "routing") ?? {};
    const model = optional(body.model, "string", "model") ?? AUTO;
    const wanted = optional(this.routing.primary, "string", "routing.primary") ?? model;
    this.selected = selectedBy(wanted, backends);
    if (!this.selected && wanted !== AUTO) throw notFound(wanted, backends);
  }

  /** The selected backend or, if there is none, the first that may do one of these. */
  first(...tasks: TaskName[]): Described | undefined {
    const able = this.selected ? [this.selected] : this.allowed();
    return able.find((one) => tasks.some((task) => one.tasks.includes(task)));
  }

  /** A tool loop needs a model that calls and one that writes, and a client names only one. */
  firstOrOther(...tasks: TaskName[]): Described | undefined {
    if (this.routing.fallback === false) return this.first(...tasks);
    const others = this.allowed().filter((one) => tasks.some((task) => one.tasks.includes(task)));
    return this.first(...tasks) ?? others[0];
  }

  async ask<Response extends BaseResponse>(
    backend: Described,
    task: TaskName,
    run: (routing: Routing) => Promise<Response>,
  ): Promise<Response> {
    const { fallback, deadline_ms: deadline } = this.routing;
    const able = this.allowed().filter(({ tasks }) => tasks.includes(task));
    const elapsed = performance.now() - this.startedAt;
    const response = await run({
      ...this.routing,
      primary: backend.name,
      fallback: fallback ?? (this.selected ? false : able.map(({ name }) => name)),
      deadline_ms:
        typeof deadline === "number" && deadline > 0
          ? Math.max(0, Math.ceil(deadline - elapsed))
          : deadline,
    });
    this.responses.push(response);
    return response;
  }

  /** `lack` continues "The model". */
  refusal(lack: string): HttpError {
    const subject = this.selected ? `The model "${this.selected.model}"` : "What is loaded";
    return new HttpError(400, "unsupported_task", `${subject} ${lack}`, { param: "model" });
  }

  /** The router also asks for the opt-in of `load`, before it sends anything. */
  private allowed(): Described[] {
    const { allow_remote: optIn, fallback } = this.routing;
    const covers = (name: string): boolean =>
      Array.isArray(optIn) ? optIn.includes(name) : optIn === true;
    const listed = (name: string): boolean =>
      !this.selected || !Array.isArray(fallback) || fallback.includes(name);
    return this.backends.filter(({ name, remote }) => (!remote || covers(name)) && listed(name));
  }
}
