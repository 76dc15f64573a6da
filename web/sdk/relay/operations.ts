// The relay's translations. They run in the validator's worker, so that neither their code nor
// their work on a large request is the main thread's.

import type { Engine } from "../engine/engine.ts";
import { engineJob, type Slices } from "../engine/slices.ts";
import { refuseCut } from "./chat-cuts.ts";
import { planGenerate } from "./chat-options.ts";
import { endChatStream, readChatEvents, readChatReply } from "./chat-reply.ts";
import { chatLesson, chatRequest } from "./chat-request.ts";
import { identify } from "./chat-servers.ts";
import { decisionReply, decisionRequest } from "./decisions.ts";
import { replay } from "./inquiry.ts";

const CHAT_OPERATIONS: Record<string, (args: never, payload: string) => unknown> = {
  chat_plan: (_, request) => planGenerate(JSON.parse(request)),
  chat_server: ({ url, answers }) => replay(identify(url), answers),
  chat_request: chatRequest,
  chat_reply: (_, text) => readChatReply(text),
  chat_events: ({ before }, lines) => readChatEvents(lines, before),
  chat_ending: ({ before }) => endChatStream(before),
  chat_lesson: ({ order, sign }, request) => chatLesson(order, request, sign),
  chat_cut: ({ order, reply, answers }, request) =>
    replay(refuseCut(order, request, reply), answers),
};

/** As `engineJob`, with these operations added. */
export function* runOperation(
  engine: Engine,
  name: string,
  args: object,
  request: string,
): Slices<unknown> {
  const chat = CHAT_OPERATIONS[name];
  if (chat) return chat(args as never, request);
  if (name === "decision_request") return yield* decisionRequest(args as never, request, engine);
  if (name === "decision_reply") return yield* decisionReply(args as never, request, engine);
  return yield* engineJob(engine, name, args, request);
}
