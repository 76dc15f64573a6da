// A chat server that says what a test tells it to, in OpenAI's format or in Ollama's.

import type { ServerResponse } from "node:http";
import { setImmediate } from "node:timers/promises";
import type { Seen } from "./mock-chat-servers.ts";

export interface ChatScript {
  /** A list is streamed piece by piece. */
  content?: string | string[];
  calls?: [name: string, argumentsText: unknown][];
  refusal?: string;
  finish?: string | null;
  /** In place of the rest of a stream. */
  breakdown?: "cut" | "end" | "stall" | { error: object };
  ignoresStream?: boolean;
}

interface ChatRequest {
  model?: string;
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
}

const REPLY_TOKENS = 4;
const about = ({ tokens, fingerprint, usage }: Seen) => ({
  model: "chat-1",
  system_fingerprint: fingerprint,
  usage: usage ? usage.reported : { prompt_tokens: tokens, completion_tokens: REPLY_TOKENS },
});
/** So that lines and characters are split between reads. */
const WRITE_BYTES = 7;

async function stream(
  request: ChatRequest,
  seen: Seen,
  script: ChatScript,
  response: ServerResponse,
) {
  const { content = [], finish = "stop", breakdown } = script;
  const event = (data: object) => `data: ${JSON.stringify(data)}\r\n\r\n`;
  const delta = (delta: object, finish_reason: string | null = null) =>
    event({ ...about(seen), usage: undefined, choices: [{ delta, finish_reason }] });
  const ending = [
    delta({}, finish),
    request.stream_options?.include_usage ? event({ ...about(seen), choices: [] }) : "",
    "data: [DONE]\n\n",
  ];
  const events = [
    ": keep-alive\n\n",
    delta({ role: "assistant", content: null }),
    ...[content].flat().map((piece) => delta({ content: piece })),
    ...(typeof breakdown === "object" ? [event(breakdown)] : breakdown ? [] : ending),
  ];
  response.writeHead(200, { "content-type": "text/event-stream; charset=utf-8" });
  const bytes = Buffer.from(events.join(""));
  for (let at = 0; at < bytes.length; at += WRITE_BYTES) {
    response.write(bytes.subarray(at, at + WRITE_BYTES));
    await setImmediate();
  }
  if (breakdown === "cut") response.socket?.end();
  else if (breakdown !== "stall") response.end();
}

/** It streams unless it is told not to. A `finish` of null is Ollama giving up. */
function answerNatively(
  request: ChatRequest,
  seen: Seen,
  script: ChatScript,
  response: ServerResponse,
): void {
  const { content = [], calls, finish = "stop" } = script;
  const pieces = [content].flat();
  const line = (content: string, more: object = {}, tool_calls?: object[]) =>
    `${JSON.stringify({ model: "chat-1", message: { role: "assistant", content, tool_calls }, done: false, ...more })}\n`;
  const counts = { prompt_eval_count: seen.tokens, eval_count: REPLY_TOKENS };
  const ending = finish ? { done: true, done_reason: finish, ...counts } : {};
  const made = calls?.map(([name, given]) => ({ function: { name, arguments: given } }));
  if (request.stream === false) {
    response.writeHead(200, { "content-type": "application/json" });
    response.end(line(pieces.join(""), ending, made));
  } else {
    response.writeHead(200, { "content-type": "application/x-ndjson" });
    response.end(pieces.map((piece) => line(piece)).join("") + line("", ending, made));
  }
}

export async function answerChat(
  request: ChatRequest,
  seen: Seen,
  script: ChatScript,
  response: ServerResponse,
): Promise<void> {
  const json = { "content-type": "application/json" };
  if (seen.native) return answerNatively(request, seen, script, response);
  if (request.stream && !script.ignoresStream) return stream(request, seen, script, response);
  const { content, calls, refusal = null, finish = calls ? "tool_calls" : "stop" } = script;
  const message = {
    role: "assistant",
    content: content === undefined ? null : [content].flat().join(""),
    refusal,
    tool_calls: calls?.map(([name, text], index) => ({
      id: `call_${index}`,
      type: "function",
      function: { name, arguments: text },
    })),
  };
  const body = { ...about(seen), choices: [{ index: 0, message, finish_reason: finish }] };
  response.writeHead(200, json).end(JSON.stringify(body));
}
