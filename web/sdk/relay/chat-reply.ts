// Reads a chat completion, whole or streamed. Nothing in it is trusted to have its type.

import type { RemoteResponse } from "./exchange.ts";
import { failure } from "./failures.ts";
import type { Reply } from "./http.ts";

interface WireMessage {
  content?: unknown;
  refusal?: unknown;
  tool_calls?: ({ function?: { name?: unknown; arguments?: unknown } } | null)[];
}

interface Completion {
  model?: unknown;
  error?: unknown;
  usage?: { prompt_tokens?: unknown; completion_tokens?: unknown };
  choices?: ({ message?: WireMessage; delta?: WireMessage; finish_reason?: unknown } | null)[];
}

export interface ChatReply {
  text: string;
  calls: { name: string; arguments: string }[];
  /** Whether a token limit ended it. */
  cut: boolean;
  about: RemoteResponse;
}

const badReply = (problem: string): Error => failure("bad_reply", `The reply ${problem}.`);

const count = (value: unknown): number | null =>
  Number.isSafeInteger(value) && Number(value) >= 0 ? Number(value) : null;

const about = ({ model, usage }: Completion): RemoteResponse => ({
  model: typeof model === "string" ? model : undefined,
  usage: {
    input_tokens: count(usage?.prompt_tokens),
    output_tokens: count(usage?.completion_tokens),
  },
});

/** A gateway reports a failure after its status line in the body. */
function parse(text: string, reply: Reply): Completion {
  let completion: Completion;
  try {
    completion = JSON.parse(text) ?? {};
  } catch {
    throw badReply("is not valid JSON");
  }
  const choice = completion.choices?.[0];
  if (completion.error || choice?.finish_reason === "error") {
    throw failure("server_error", `The server failed. ${reply.quote(text)}`);
  }
  if ((choice?.message ?? choice?.delta)?.refusal || choice?.finish_reason === "content_filter") {
    throw failure("refused", "The model refused to answer.");
  }
  return completion;
}

function textOf(message: WireMessage | undefined): string {
  const text = message?.content ?? "";
  if (typeof text !== "string") throw badReply("has content that is not text");
  return text;
}

/** The engine reads JSON strictly, and half a surrogate pair is not text. */
const wellFormed = (text: string): string => text.replace(/\p{Cs}/gu, "\ufffd");

/** Some servers send the object in place of its text. */
function argumentsText(given: unknown): string {
  try {
    return typeof given === "string" ? wellFormed(given) : JSON.stringify(given ?? {});
  } catch {
    throw badReply("is nested too deep");
  }
}

export function readChatReply(text: string, reply: Reply): ChatReply {
  const completion = parse(text, reply);
  const { message, finish_reason } = completion.choices?.[0] ?? {};
  const cut = finish_reason === "length";
  const listed = message?.tool_calls ?? [];
  if (!Array.isArray(listed) || (message?.content == null && listed.length === 0 && !cut)) {
    throw badReply("holds no message");
  }
  const calls = listed.map((call) => {
    const { name, arguments: given } = call?.function ?? {};
    if (typeof name !== "string") throw badReply("has a tool call with no name");
    return { name: wellFormed(name), arguments: argumentsText(given) };
  });
  return { text: wellFormed(textOf(message)), calls, cut, about: about(completion) };
}

async function* eventData(reply: Reply): AsyncGenerator<string> {
  let line = "";
  for await (const piece of reply.pieces()) {
    for (const [index, part] of piece.split(/[\r\n]/).entries()) {
      if (index > 0) {
        if (line.startsWith("data:")) yield line.slice(5).trim();
        line = "";
      }
      line += part;
    }
  }
}

export async function readChatStream(
  reply: Reply,
  onText?: (text: string) => void,
): Promise<ChatReply> {
  const seen: Completion = {};
  let text = "";
  let held = "";
  let ending: unknown;
  for await (const data of eventData(reply)) {
    if (data === "[DONE]") {
      ending ||= "stop";
      break;
    }
    if (!data) continue;
    const { model, usage, choices } = parse(data, reply);
    reply.restartTimer();
    seen.model ??= model;
    seen.usage = usage ?? seen.usage;
    ending ||= choices?.[0]?.finish_reason;
    // A character may be split between two events.
    const arrived = held + textOf(choices?.[0]?.delta);
    held = /[\ud800-\udbff]$/.exec(arrived)?.[0] ?? "";
    const piece = wellFormed(arrived.slice(0, arrived.length - held.length));
    text += piece;
    if (piece) onText?.(piece);
  }
  if (!ending) throw failure("cut_short", "The stream ended before the reply did.");
  return { text, calls: [], cut: ending === "length", about: about(seen) };
}
