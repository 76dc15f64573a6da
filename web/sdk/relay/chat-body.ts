// The body of a chat request in OpenAI's format.

import type { ChatMessage } from "../types.ts";
import type { Schema } from "./chat-schema.ts";

interface WireCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

export interface WireMessage extends Omit<ChatMessage, "tool_calls"> {
  tool_calls?: WireCall[];
}

export interface ChatBody {
  [field: string]: unknown;
  messages: WireMessage[];
  response_format?: { type: string; json_schema?: { name: string; schema: Schema } };
  reasoning?: { effort?: string };
  reasoning_effort?: string;
}

/** Templates take a call in several shapes. Servers take one, and pair its result by id. */
export function wireMessages(messages: readonly ChatMessage[]): WireMessage[] {
  let count = 0;
  let unanswered: string[] = [];
  const wireCall = (call: { id?: string; function?: object }): WireCall => {
    const { name, arguments: given } = (call.function ?? call) as WireCall["function"];
    const text = typeof given === "string" ? given : JSON.stringify(given ?? {});
    // Mistral's templates want nine letters and digits.
    const id = call.id ?? `call${String(++count).padStart(5, "0")}`;
    return { id, type: "function", function: { name, arguments: text } };
  };
  return messages.map(({ role, content, name, tool_calls, tool_call_id }) => {
    const calls = tool_calls?.length ? tool_calls.map(wireCall) : undefined;
    const answers = tool_call_id ?? (role === "tool" ? unanswered[0] : undefined);
    unanswered = calls?.map(({ id }) => id) ?? unanswered.filter((id) => id !== answers);
    return { role, content, name: name ?? undefined, tool_calls: calls, tool_call_id: answers };
  });
}
