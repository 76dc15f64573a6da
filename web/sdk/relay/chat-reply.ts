// Reads a chat completion or Ollama's own reply, whole or streamed. Nothing in it is trusted to
// have its type.

import { type ErrorData, OffhandError } from "../errors.ts";
import type { RemoteResponse } from "./exchange.ts";
import { failure } from "./failures.ts";

interface WireMessage {
  content?: unknown;
  refusal?: unknown;
  tool_calls?: ({ function?: { name?: unknown; arguments?: unknown } } | null)[];
}

interface Usage {
  prompt_tokens?: unknown;
  completion_tokens?: unknown;
  prompt_tokens_details?: { cached_tokens?: unknown };
  cache_read_input_tokens?: unknown;
  cache_creation_input_tokens?: unknown;
}

interface Completion {
  model?: unknown;
  error?: unknown;
  system_fingerprint?: unknown;
  usage?: Usage;
  choices?: ({ message?: WireMessage; delta?: WireMessage; finish_reason?: unknown } | null)[];
}

interface OllamaReply extends Completion {
  message?: WireMessage;
  done?: unknown;
  done_reason?: unknown;
  prompt_eval_count?: unknown;
  eval_count?: unknown;
}

export interface ChatReply {
  text: string;
  calls: { name: string; arguments: string }[];
  /** Whether a token limit ended it. */
  cut: boolean;
  fingerprint: string;
  /** With the cached ones, and 0 if the server gives no count. */
  promptTokens: number;
  about: RemoteResponse;
}

type Description = Pick<ChatReply, "fingerprint" | "promptTokens" | "about">;

interface StreamState extends Description {
  /** Half of a character. */
  held: string;
  /** Set once the stream has said why it ends. */
  cut?: boolean;
  done?: boolean;
}

/** What some of a reply held. The text before a failure still reaches `onText`. */
export interface Reading {
  /** One for each event, even if it had no text. */
  pieces: string[];
  state?: StreamState;
  reply?: Omit<ChatReply, "text">;
  error?: ErrorData;
  /** The server's own report of a failure. Only the main thread has the key to hide in it. */
  failed?: string;
}

const badReply = (problem: string): Error => failure("bad_reply", `The reply ${problem}.`);

const count = (value: unknown): number | null =>
  Number.isSafeInteger(value) && Number(value) >= 0 ? Number(value) : null;

const stoppedEarly = (): Error =>
  failure("cut_short", "The server stopped before the reply ended.");

const isLimit = (ending: unknown): boolean =>
  ending === "length" || ending === "model_length" || ending === "max_tokens";

/** Most servers count cached tokens in `prompt_tokens`. More of them than that were counted apart. */
function promptTokensIn(usage: Usage | undefined): number {
  const counted = count(usage?.prompt_tokens) ?? 0;
  const reused = count(
    usage?.cache_read_input_tokens ?? usage?.prompt_tokens_details?.cached_tokens,
  );
  const cached = (reused ?? 0) + (count(usage?.cache_creation_input_tokens) ?? 0);
  return cached > counted ? counted + cached : counted;
}

const described = ({ model, usage, system_fingerprint }: Completion): Description => ({
  promptTokens: promptTokensIn(usage),
  fingerprint: typeof system_fingerprint === "string" ? system_fingerprint : "",
  about: {
    model: typeof model === "string" ? model : undefined,
    usage: {
      input_tokens: count(usage?.prompt_tokens),
      output_tokens: count(usage?.completion_tokens),
    },
  },
});

function asCompletion(reply: OllamaReply): Completion {
  const { message, done, done_reason, prompt_eval_count, eval_count } = reply;
  if (done === undefined || reply.choices) return reply;
  return {
    ...reply,
    usage: { prompt_tokens: prompt_eval_count, completion_tokens: eval_count },
    choices: [{ message, delta: message, finish_reason: done ? done_reason || "stop" : null }],
  };
}

/** Gives nothing for a failure, which a gateway reports after its status line in the body. */
function parse(text: string): Completion | undefined {
  let completion: Completion;
  try {
    completion = asCompletion(Object(JSON.parse(text)));
  } catch {
    throw badReply("is not valid JSON");
  }
  const choice = completion.choices?.[0];
  if (completion.error || choice?.finish_reason === "error") return undefined;
  if (choice?.finish_reason === "abort") throw stoppedEarly();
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

export function readChatReply(text: string): Reading {
  const completion = parse(text);
  if (!completion) return { pieces: [], failed: text };
  const { message, finish_reason } = completion.choices?.[0] ?? {};
  // Ollama gives up on a model that repeats itself, and sends what it has.
  const isOllama = "done" in completion || completion.system_fingerprint === "fp_ollama";
  if (isOllama && !finish_reason) throw stoppedEarly();
  const cut = isLimit(finish_reason);
  const listed = message?.tool_calls ?? [];
  if (!Array.isArray(listed) || (message?.content == null && listed.length === 0 && !cut)) {
    throw badReply("holds no message");
  }
  const calls = listed.map((call) => {
    const { name, arguments: given } = call?.function ?? {};
    if (typeof name !== "string") throw badReply("has a tool call with no name");
    return { name: wellFormed(name), arguments: argumentsText(given) };
  });
  return { pieces: [wellFormed(textOf(message))], reply: { calls, cut, ...described(completion) } };
}

/** Of server-sent events, or of lines of JSON. */
function eventData(line: string): string {
  if (line.startsWith("data:")) return line.slice(5).trim();
  return line.startsWith("{") ? line : "";
}

/** Adds an event to `state`, and gives its text. */
function advance(state: StreamState, event: Completion): string {
  const { fingerprint, promptTokens, about } = described(event);
  const { delta, finish_reason } = event.choices?.[0] ?? {};
  state.fingerprint ||= fingerprint;
  state.about.model ??= about.model;
  if (event.usage) [state.promptTokens, state.about.usage] = [promptTokens, about.usage];
  if (finish_reason) state.cut ??= isLimit(finish_reason);
  // A character may be split between two events.
  const arrived = state.held + textOf(delta);
  state.held = /[\ud800-\udbff]$/.exec(arrived)?.[0] ?? "";
  return wellFormed(arrived.slice(0, arrived.length - state.held.length));
}

export function readChatEvents(lines: string, before?: StreamState): Reading {
  const state = before ?? { ...described({}), held: "" };
  const pieces: string[] = [];
  try {
    for (const data of lines
      .split(/[\r\n]/)
      .map(eventData)
      .filter(Boolean)) {
      if (data === "[DONE]") return { pieces, state: { cut: false, ...state, done: true } };
      const event = parse(data);
      if (!event) return { pieces, failed: data };
      pieces.push(advance(state, event));
    }
  } catch (error) {
    if (!(error instanceof OffhandError)) throw error;
    return { pieces, error: error.toJSON() };
  }
  return { pieces, state };
}

export function endChatStream(state?: StreamState): Reading {
  if (state?.cut === undefined) throw stoppedEarly();
  const { cut, fingerprint, promptTokens, about } = state;
  return { pieces: [], reply: { calls: [], cut, fingerprint, promptTokens, about } };
}
