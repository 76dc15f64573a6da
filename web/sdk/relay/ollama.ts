// Ollama's own chat route. Its OpenAI route cannot be told to keep a long prompt whole.

import type { ChatBody, WireMessage } from "./chat-body.ts";

const THINKING: Record<string, unknown> = { none: false, minimal: "low", xhigh: "high" };

/** Text that is not JSON goes as it is, for the server to refuse. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text || "{}");
  } catch {
    return text;
  }
}

function nativeMessages(messages: WireMessage[]): object[] {
  const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls);
  const names = new Map(calls.map((call) => [call.id, call.function.name]));
  return messages.map(({ name, content, tool_calls, ...rest }) => ({
    ...rest,
    content: content ?? "",
    tool_name: rest.tool_call_id && (name ?? names.get(rest.tool_call_id)),
    tool_calls: tool_calls?.map(({ id, function: { name, arguments: text } }) => ({
      id,
      function: { name, arguments: parsed(text) },
    })),
  }));
}

/** Translates a body in OpenAI's format, with its `extraBody`. What is not named is an option. */
export function nativeBody(body: ChatBody): object {
  const { model, messages, tools, stream, keep_alive, think, format, ...settings } = body;
  const { response_format, reasoning, reasoning_effort, stream_options: _, ...sampling } = settings;
  const { max_completion_tokens, max_tokens = max_completion_tokens, stop, ...options } = sampling;
  const effort = reasoning?.effort ?? reasoning_effort;
  const anyJson = response_format?.type === "json_object" ? "json" : format;
  return {
    model,
    messages: nativeMessages(messages),
    tools,
    stream,
    keep_alive,
    think: think ?? (effort && (THINKING[effort] ?? effort)),
    format: response_format?.json_schema?.schema ?? anyJson,
    options: {
      ...options,
      num_predict: max_tokens ?? options.num_predict,
      stop: stop && [stop].flat(),
    },
    truncate: false,
    // A reply that fills the context would otherwise push the prompt out of it.
    shift: false,
  };
}
