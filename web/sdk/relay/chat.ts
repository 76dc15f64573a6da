// `call`, `extract` and `generate` on an OpenAI-compatible chat server. The validator checks every
// schema before anything is sent, and every reply against it.

import { OffhandError } from "../errors.ts";
import type { CallRequest, ExtractRequest, GenerateRequest } from "../types.ts";
import { type ChatReply, readChatReply, readChatStream } from "./chat-reply.ts";
import {
  callBody,
  extractBody,
  generateBody,
  type ListedTools,
  wireNames,
} from "./chat-request.ts";
import type { Exchange, TaskHandler } from "./exchange.ts";
import { failure } from "./failures.ts";

/** Options of `generate` that only our own decoder can honour. */
const LOCAL_OPTIONS = ["tools", "block_scripts", "max_sentences", "surprisal"] as const;

async function complete(exchange: Exchange, body: object, streams = false): Promise<ChatReply> {
  const { model, extraBody, onText } = exchange;
  const text = JSON.stringify({
    ...extraBody,
    model,
    ...body,
    stream: streams,
    stream_options: streams ? { include_usage: true } : undefined,
  });
  return exchange.send("/v1/chat/completions", text, async (reply) => {
    if (streams && reply.isEventStream) return readChatStream(reply, onText);
    const whole = readChatReply(await reply.text(), reply);
    // Some servers ignore `stream`.
    if (streams && whole.text) onText?.(whole.text);
    return whole;
  });
}

/** What a cut reply has lost cannot be told from what it kept. */
async function completeWhole(exchange: Exchange, body: object): Promise<ChatReply> {
  const reply = await complete(exchange, body);
  if (!reply.cut) return reply;
  const message = "The reply was cut short. Raise `max_tokens`, or the server's own limit.";
  throw failure("cut_short", message);
}

const call: TaskHandler = async (exchange) => {
  const { check, confidence, now, locale } = exchange;
  const listed = await check<ListedTools>("list_tools", {});
  const request: CallRequest = JSON.parse(exchange.request);
  const names = wireNames(listed.tools);
  const reply = await completeWhole(exchange, callBody(listed, names, request.now ?? now, locale));
  const calls = reply.calls.map((one) => ({
    name: listed.tools[names.indexOf(one.name)]?.name ?? one.name,
    arguments: one.arguments,
  }));
  return { ...(await check<object>("check_calls", { calls, confidence })), ...reply.about };
};

const extract: TaskHandler = async (exchange) => {
  const { check, confidence, now, locale } = exchange;
  await check("check_schema", { task: "extract" });
  const request: ExtractRequest = JSON.parse(exchange.request);
  const { text, about } = await completeWhole(exchange, extractBody(request, now, locale));
  const reply = text.trim().replace(/^```(?:json)?(.*)```$/s, "$1");
  return { ...(await check<object>("check_record", { reply, confidence })), ...about };
};

function refuseLocalOptions(request: GenerateRequest): void {
  const message = "A chat server cannot honour this. Leave it out, or use a local model.";
  const fields = LOCAL_OPTIONS.filter((name) => [request[name]].flat().some(Boolean)).map(
    (name) => ({ pointer: `/${name}`, message }),
  );
  if (!fields[0]) return;
  const details = { reason: "unsupported_option", fields };
  throw new OffhandError("ineligible", `${fields[0].pointer}: ${message}`, details);
}

const generate: TaskHandler = async (exchange) => {
  const { check, onText } = exchange;
  await check("check_schema", { task: "generate" });
  const request: GenerateRequest = JSON.parse(exchange.request);
  refuseLocalOptions(request);
  const body = generateBody(request, exchange.url);
  // Text that must match is held back until it is known to.
  const constrained = request.schema != null || request.regex != null;
  const { text, cut, about } = await (constrained
    ? completeWhole(exchange, body)
    : complete(exchange, body, onText !== undefined));
  const checked = constrained ? await check<object>("check_text", { reply: text }) : {};
  if (constrained && text) onText?.(text);
  return { text, ...checked, finish_reason: cut ? "length" : "stop", stats: null, ...about };
};

export const chatHandlers = { call, extract, generate };
