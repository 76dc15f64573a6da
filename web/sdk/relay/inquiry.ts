// The worker decides what to ask a server, and the main thread asks. The worker keeps nothing in
// between, so an abort or its replacement leaves nothing behind: each step replays the answers.

import { type ErrorData, OffhandError } from "../errors.ts";
import type { Exchange } from "./exchange.ts";

/** Without a body, it is a GET. */
export interface Ask {
  path: string;
  body?: string;
}

export type Answer = string | ErrorData;
export type Inquiry<Result> = Generator<Ask, Result, Answer>;

export function replay<Result>(
  inquiry: Inquiry<Result>,
  answers: Answer[],
): IteratorResult<Ask, Result> {
  return answers.reduce((_, answer) => inquiry.next(answer), inquiry.next());
}

/** A field of the reply, or nothing from a server that lacks the route. */
export function* askFor(field: string, path: string, body?: string): Inquiry<unknown> {
  const answer = yield { path, body };
  try {
    return typeof answer === "string" ? JSON.parse(answer)[field] : undefined;
  } catch {
    return undefined;
  }
}

export async function inquire<Result>(
  { check, send }: Exchange,
  operation: string,
  args: object,
): Promise<Result> {
  const asAnswer = (error: unknown): Answer => {
    if (error instanceof OffhandError && error.code !== "timeout") return error.toJSON();
    throw error;
  };
  for (const answers: Answer[] = []; ; ) {
    const step = await check<IteratorResult<Ask, Result>>(operation, { ...args, answers });
    if (step.done) return step.value;
    const { path, body } = step.value;
    answers.push(await send(path, body, (reply) => reply.text()).catch(asAnswer));
  }
}
