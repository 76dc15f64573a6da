// One request can take several tasks, and several backends.

import { selectedBy } from "../../router/request.ts";
import type { Members } from "../../router/subschemas.ts";
import type { BaseResponse, Offhand, Routing, TaskName } from "../../types.ts";
import { HttpError } from "../replies.ts";
import { AUTO, type Described, notFound } from "./models.ts";
import { type ChatRequest, optional } from "./parameters.ts";

export interface ChatWork {
  service: Pick<Offhand, "call" | "evaluate" | "extract" | "generate">;
  crew: Crew;
  request: ChatRequest;
  signal: AbortSignal;
  onText?: (text: string, model: string) => void;
}

/** Says, as `call` does, that the model was not shown some of the messages. */
export function noteUnread<Response extends BaseResponse & { abridged?: string[] }>(
  hasUnread: boolean,
  response: Response,
): Response {
  if (!hasUnread) return response;
  return { ...response, abridged: [...new Set([...(response.abridged ?? []), "/messages"])] };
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
