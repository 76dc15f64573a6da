// A chat in OpenAI's format, and what each kind of model is shown of it.

import { isObject } from "../../router/subschemas.ts";
import type { ChatMessage } from "../../types.ts";
import { badParameter, unsupported } from "./errors.ts";

export interface WireCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

export interface Message {
  role: ChatMessage["role"];
  content: string;
  /** An assistant's. */
  calls: WireCall[];
  /** A tool's. */
  resultOf?: WireCall;
}

/** `kMaxMessages` in src/contract/limits.h. */
const MAX_MESSAGES = 10_000;

/** With less said, a small model repeats the request, even when the tool has failed. */
const REPORT = "Answer me in a sentence or two, using only that result.";

const ROLES = new Map<unknown, Message["role"]>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["assistant", "assistant"],
  ["tool", "tool"],
]);

function readContent(content: unknown, param: string): string {
  if (typeof content === "string") return content;
  if (!Array.isArray(content)) throw badParameter(param, "must be a string or an array of parts.");
  const texts = content.map((part, index) => {
    const at = `${param}[${index}]`;
    if (!["text", "refusal"].includes(part?.type)) throw unsupported(at, "can only be text.");
    if (typeof part[part.type] !== "string") throw badParameter(at, `needs its \`${part.type}\`.`);
    return part[part.type];
  });
  return texts.join("\n");
}

function readCalls(calls: unknown, param: string): WireCall[] {
  const isCall = (call: Partial<WireCall> | null): boolean =>
    [call?.id, call?.function?.name, call?.function?.arguments].every((x) => typeof x === "string");
  if (Array.isArray(calls) && calls.every(isCall)) return calls;
  throw badParameter(param, "must be an array of calls, each with an id, a name and arguments.");
}

export function readMessages(given: unknown): Message[] {
  if (!Array.isArray(given) || given.length === 0 || given.length > MAX_MESSAGES) {
    throw badParameter("messages", `must be an array of 1 to ${MAX_MESSAGES} messages.`);
  }
  const waiting = new Map<unknown, WireCall>();
  const messages = given.map((message: unknown, index): Message => {
    const at = `messages[${index}]`;
    if (!isObject(message)) throw badParameter(at, "must be an object.");
    const role = ROLES.get(message.role);
    if (!role) throw badParameter(`${at}.role`, `must be one of ${[...ROLES.keys()].join(", ")}.`);
    for (const name of ["audio", "function_call"]) {
      if (message[name] != null) throw unsupported(`${at}.${name}`, "is not supported.");
    }
    const isAssistant = role === "assistant";
    const said = isAssistant ? message.content || message.refusal || "" : message.content;
    const calls = isAssistant ? readCalls(message.tool_calls ?? [], `${at}.tool_calls`) : [];
    for (const call of calls) waiting.set(call.id, call);
    const resultOf = role === "tool" ? waiting.get(message.tool_call_id) : undefined;
    if (role === "tool" && !resultOf) {
      throw badParameter(`${at}.tool_call_id`, "must be the id of a call that has no result yet.");
    }
    waiting.delete(resultOf?.id);
    return { role, content: readContent(said, `${at}.content`), calls, resultOf };
  });
  // A call that may or may not have run could only be repeated or lost.
  if (waiting.size > 0) {
    throw badParameter("messages", "has a call in `tool_calls` that no `tool` message answers.");
  }
  return messages;
}

export const isAnswer = ({ role, calls }: Message): boolean =>
  role === "assistant" && calls.length === 0;

/** What the assistant has yet to answer: the user's latest words, and what tools have returned. */
export function unanswered(messages: readonly Message[]): Message[] {
  const reply = messages.map(isAnswer).lastIndexOf(true);
  return messages.slice(reply + 1).filter(({ role }) => role === "user" || role === "tool");
}

/**
 * Most small models' templates have no place for calls, so a result joins the user's turn as text.
 * `rule` joins the system message, of which many templates take one, and only first.
 */
export function forWriter(messages: readonly Message[], rule = ""): ChatMessage[] {
  const system = messages.filter(({ role }) => role === "system").map(({ content }) => content);
  const turns: { role: Message["role"]; parts: string[] }[] = [];
  const add = (role: Message["role"], text: string): void => {
    if (turns.at(-1)?.role !== role) turns.push({ role, parts: [] });
    turns.at(-1)?.parts.push(text);
  };
  for (const text of [...system, rule].filter(Boolean)) add("system", text);
  const said = messages.filter(({ role }) => role !== "system");
  for (const { role, content, calls, resultOf } of said) {
    if (resultOf) {
      const { name, arguments: given } = resultOf.function;
      add("user", `The tool ${name}(${given}) was called, and returned: ${content}`);
    } else if (content || calls.length === 0) add(role, content);
  }
  if (said.at(-1)?.resultOf && !rule) add("user", REPORT);
  return turns.map(({ role, parts }) => ({ role, content: parts.join("\n\n") }));
}
