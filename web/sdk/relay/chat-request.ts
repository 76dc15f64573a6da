// Chat bodies, built field by field, so that nothing else in a request can be sent.

import type { ChatMessage, ExtractRequest, GenerateRequest, PendingCall } from "../types.ts";

/** From the `list_tools` operation: every shape of tool, and of conversation, in one. */
export interface ListedTools {
  query: string;
  earlier: ChatMessage[];
  tools: { name: string; description: string; parameters: object }[];
  pending: PendingCall[];
}

const SAMPLING = [
  "temperature",
  "top_k",
  "top_p",
  "min_p",
  "repetition_penalty",
  "seed",
  "stop",
] as const;

const json = JSON.stringify;
const say = (role: ChatMessage["role"], content: string): ChatMessage => ({ role, content });

const inventNothing = (now: string, locale: string): string =>
  "Copy text exactly. Leave out whatever is not given, and never guess it. " +
  `Read a date or number that could be taken two ways as in ${locale}. The time is ${now}.`;

/** A model that must give a field makes one up. Left free, it omits it, and it is `missing`. */
function withNothingRequired(schema: object): object {
  const relax = (key: string, value: unknown): unknown =>
    key === "required" && Array.isArray(value) ? undefined : value;
  return JSON.parse(json(schema, relax));
}

/** OpenAI takes a name of up to 64 letters, digits, `_` and `-`. */
export function wireNames(tools: ListedTools["tools"]): string[] {
  const taken = new Set(tools.map(({ name }) => name));
  return tools.map(({ name }, index) => {
    if (/^[\w-]{1,64}$/.test(name)) return name;
    const stem = name.replace(/[^\w-]/g, "_").slice(0, 56);
    let free = stem;
    for (let number = index; taken.has(free); number++) free = `${stem}_${number}`;
    taken.add(free);
    return free;
  });
}

export function callTask(earlier: ChatMessage[]): string {
  const task = "Call the tools that the user asks for, in order. If no tool fits, call none.";
  return earlier.length > 0 ? `${task} Act on the last message alone: the rest is done.` : task;
}

/** What comes before the query. */
export function turnsBefore(earlier: ChatMessage[], pending: PendingCall[]): ChatMessage[] {
  if (pending.length === 0) return earlier;
  return [
    ...earlier,
    say("user", `These calls are unfinished: ${json(pending)}`),
    say("assistant", "Give what is missing and I will make them, or ask for something else."),
  ];
}

export function callBody(
  { query, earlier, tools, pending }: ListedTools,
  names: string[],
  now: string,
  locale: string,
): object {
  const unfinished = pending.map((one) => ({
    ...one,
    name: names[tools.findIndex(({ name }) => name === one.name)] as string,
  }));
  return {
    messages: [
      say("system", `${callTask(earlier)} ${inventNothing(now, locale)}`),
      ...turnsBefore(earlier, unfinished),
      say("user", query),
    ],
    tools: tools.map(({ description, parameters }, index) => ({
      type: "function",
      function: {
        name: names[index],
        description,
        parameters: { type: "object", properties: {}, ...withNothingRequired(parameters) },
      },
    })),
  };
}

const jsonFormat = (schema: object): object => ({
  type: "json_schema",
  json_schema: { name: "result", schema },
});

// Servers enforce a schema without showing it to the model, or ignore it, so it is also said.
const jsonOnly = (schema: object): string =>
  `Reply only with JSON under this schema: ${json(schema)}`;

export function extractBody(request: ExtractRequest, now: string, locale: string): object {
  const schema = withNothingRequired(request.schema);
  const task = `Read a record out of the user's text. ${inventNothing(request.now ?? now, locale)}`;
  return {
    messages: [say("system", `${task} ${jsonOnly(schema)}`), say("user", request.text)],
    response_format: jsonFormat(schema),
  };
}

export function generateBody(request: GenerateRequest, url: string): object {
  const { prompt = "", regex, max_tokens } = request;
  const schema = request.schema === true ? {} : request.schema || undefined;
  const messages = (request.messages ?? [{ role: "user", content: prompt }]).map(
    ({ role, content, name, tool_calls, tool_call_id }) => ({
      role,
      content,
      name: name ?? undefined,
      tool_calls: tool_calls?.length ? tool_calls : undefined,
      tool_call_id: tool_call_id ?? undefined,
    }),
  );
  const rule = schema ? jsonOnly(schema) : regex && `Reply only with text that matches /${regex}/`;
  // Many chat templates take one system message, and only first.
  const own = rule && messages[0]?.role === "system" ? `${messages.shift()?.content}\n\n` : "";
  // OpenAI's newer models refuse the old name, which is the only one that some servers know.
  const limit = url === "https://api.openai.com" ? "max_completion_tokens" : "max_tokens";
  const settings = [
    ...SAMPLING.map((name) => [name, request[name]]),
    [limit, max_tokens],
    ["response_format", schema && jsonFormat(schema)],
  ];
  return {
    messages: rule ? [say("system", own + rule), ...messages] : messages,
    ...Object.fromEntries(settings.filter(([, value]) => value != null)),
  };
}
