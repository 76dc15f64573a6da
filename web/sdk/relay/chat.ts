// `call`, `extract` and `generate` on an OpenAI-compatible chat server. The validator checks every
// schema before anything is sent, and every reply against it.

import { OffhandError } from "../errors.ts";
import { type Completed, complete, type Order } from "./chat-client.ts";
import type { GeneratePlan } from "./chat-options.ts";
import type { ListedTools } from "./chat-request.ts";
import type { ChatServer } from "./chat-servers.ts";
import type { Exchange, RemoteResponse, TaskHandler } from "./exchange.ts";
import { failure } from "./failures.ts";
import { inquire } from "./inquiry.ts";

/** Runs `work` with what is known of the backend's server. */
type WithServer = (work: (server: ChatServer) => Promise<Completed>) => Promise<Completed>;
type ChatHandler = (exchange: Exchange, withServer: WithServer) => Promise<RemoteResponse>;

/** What a cut reply has lost cannot be told from what it kept. */
function whole(reply: Completed): Completed {
  if (!reply.cut) return reply;
  const message = "The reply was cut short. Raise `max_tokens`, or the server's limit or context.";
  throw failure("cut_short", message);
}

/** The text is sliced and not parsed, which would round long numbers. */
function jsonIn({ text, wrapped }: Completed): string {
  const bare = text.trim().replace(/^```(?:json)?(.*)```$/s, "$1");
  return wrapped ? bare.replace(/^\s*\{\s*"value"\s*:(.*)\}\s*$/s, "$1").trim() : bare;
}

const call: ChatHandler = async (exchange, withServer) => {
  const { check, confidence } = exchange;
  const listed = await check<ListedTools>("list_tools", {});
  const reply = await withServer((server) => complete(exchange, { task: "call", server, listed }));
  const calls = whole(reply).calls.map((one) => ({
    name: listed.tools[reply.names.indexOf(one.name)]?.name ?? one.name,
    arguments: one.arguments,
  }));
  return { ...(await check<object>("check_calls", { calls, confidence })), ...reply.about };
};

const extract: ChatHandler = async (exchange, withServer) => {
  const { check, confidence } = exchange;
  await check("check_schema", { task: "extract" });
  const reply = await withServer((server) => complete(exchange, { task: "extract", server }));
  const record = await check<object>("check_record", { reply: jsonIn(whole(reply)), confidence });
  return { ...record, ...reply.about };
};

/** With `sliding_window`, a chat that is too long loses its older half, until it fits. */
async function completeChat(exchange: Exchange, turns: number, order: Order): Promise<Completed> {
  let streamed = false;
  const onText = (text: string): void => {
    streamed = true;
    exchange.onText?.(text);
  };
  for (let kept = turns; ; kept = Math.floor(kept / 2)) {
    try {
      return await complete({ ...exchange, onText }, { ...order, forgotten: turns - kept });
    } catch (error) {
      const reason = error instanceof OffhandError && error.details.reason;
      const isTooLong = reason === "too_long" || reason === "truncated";
      if (!isTooLong || streamed || kept < 2) throw error;
    }
  }
}

const generate: ChatHandler = async (exchange, withServer) => {
  const { check, onText } = exchange;
  await check("check_schema", { task: "generate" });
  const { isJson, constrained, turns } = await check<GeneratePlan>("chat_plan", {});
  // Text that must match is held back until it is known to.
  const stream = !constrained && onText !== undefined;
  const reply = await withServer((server) =>
    completeChat(exchange, turns, { task: "generate", server, stream }),
  );
  if (constrained) whole(reply);
  const text = isJson ? jsonIn(reply) : reply.text;
  const checked = constrained ? await check<object>("check_text", { reply: text }) : {};
  if (constrained && text) onText?.(text);
  const finish_reason = reply.cut ? "length" : "stop";
  return { text, ...checked, finish_reason, stats: null, ...reply.about };
};

/** For one backend. What it learns of its server holds until a request fails. */
export function chatHandlers(): Record<Order["task"], TaskHandler> {
  let known: ChatServer | undefined;
  const bound =
    (handler: ChatHandler): TaskHandler =>
    (exchange) =>
      handler(exchange, async (work) => {
        try {
          const { url } = exchange;
          const reply = await work(known ?? (await inquire(exchange, "chat_server", { url })));
          known = reply.server;
          return reply;
        } catch (error) {
          known = undefined;
          throw error;
        }
      });
  return { call: bound(call), extract: bound(extract), generate: bound(generate) };
}
