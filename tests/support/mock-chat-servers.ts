// What each chat server refuses, and what of a request it passes to its model. The rules are written
// apart from the SDK's, from each server's source or documentation.

export interface ChatMock {
  server?: "ollama" | "llamacpp" | "vllm" | "openai" | "openrouter" | "lmstudio" | "koboldcpp";
  /** Ollama's version, or llama.cpp's build. */
  version?: string;
  /** In tokens, and a token is a word. */
  context?: number;
  /** Behind a proxy that passes only `/v1/chat/completions`. */
  proxied?: boolean;
  /** Behind a gateway, which also leaves out `system_fingerprint`. */
  anonymous?: boolean;
  /** In place of the usual counts, given the prompt's tokens and how many of them were cached. */
  usage?: (tokens: number, cached: number) => object | undefined;
  /** One of OpenAI's reasoning models. */
  reasons?: boolean;
}

// biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever JSON was sent.
type Loose = Record<string, any>;

export interface Seen {
  native: boolean;
  fingerprint?: string;
  messages: Loose[];
  tokens: number;
  usage?: { reported: object | undefined };
  settings: Loose;
  tools: Loose[];
  schema?: Loose;
}

const OWNERS = {
  llamacpp: "llamacpp",
  vllm: "vllm",
  koboldcpp: "koboldcpp",
  lmstudio: "organization_owner",
} as Loose;
const COMMON = ["temperature", "top_p", "seed", "stop", "max_tokens"];
const FILTERS = [...COMMON, "top_k", "min_p"];
const READS: Record<string, string[]> = {
  ollama: COMMON,
  llamacpp: [...FILTERS, "repeat_penalty"],
  vllm: [...FILTERS, "repetition_penalty"],
  koboldcpp: [...FILTERS, "repetition_penalty"],
  openrouter: [...FILTERS, "repetition_penalty"],
  lmstudio: [...COMMON, "top_k", "repeat_penalty"],
  openai: [...COMMON, "max_completion_tokens"],
};

const pick = (from: Loose, names: string[]): Loose =>
  Object.fromEntries(Object.entries(from).filter(([name]) => names.includes(name)));
const minorOf = ({ version = "0.33.0" }: ChatMock): number => Number(version.split(".")[1]);
const wordsIn = (messages: Loose[]): string[] =>
  messages.flatMap(({ content }) => content?.match(/\S+/g) ?? []);

export function describeServer(mock: ChatMock, path: string, body: string): object | undefined {
  const { server = "", version = "0.33.0", proxied } = mock;
  if (proxied) return undefined;
  if (server === "llamacpp" && path === "/tokenize") {
    return { tokens: wordsIn([JSON.parse(body)]).map(() => 1) };
  }
  if (server === "llamacpp" && path === "/apply-template" && Number(version) >= 4600) {
    return { prompt: wordsIn(JSON.parse(body).messages).join(" ") };
  }
  const id = server === "ollama" ? "chat-1:latest" : "chat-1";
  if (path.endsWith("/v1/models")) return { data: [{ id, owned_by: OWNERS[server] ?? "library" }] };
  return server === "ollama" && path === "/api/version" ? { version } : undefined;
}

function someNode(schema: unknown, test: (node: Loose) => boolean): boolean {
  if (typeof schema !== "object" || schema === null) return false;
  return test(schema) || Object.values(schema).some((child) => someNode(child, test));
}

function openAiObjection(body: Loose, schemas: Loose[], reasons = false): string | undefined {
  const stranger = Object.keys(pick(body, ["top_k", "min_p", "repetition_penalty"]))[0];
  if (stranger) return `Unrecognized request argument supplied: ${stranger}`;
  if (reasons && "max_tokens" in body) return "Unsupported parameter. Use 'max_completion_tokens'.";
  if (reasons && (body.temperature ?? 1) !== 1) return "Unsupported value for 'temperature'.";
  for (const schema of schemas) {
    const combined = ["oneOf", "anyOf", "allOf", "enum", "not"].some((name) => name in schema);
    if (schema.type !== "object" || combined) return "The root must be a plain object.";
    if (someNode(schema, ({ type, items }) => type === "array" && (!items || items.length))) {
      return "array schema missing items";
    }
  }
  const ids = body.messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  const isOrphan = ({ role, tool_call_id: id }: Loose) =>
    role === "tool" && !(id && ids.includes(id));
  return body.messages.some(isOrphan) ? "A tool message must answer a call." : undefined;
}

function objection(mock: ChatMock, body: Loose, seen: Seen): string | undefined {
  const { native, tools, schema } = seen;
  const names = tools.map(({ name }) => name);
  if (new Set(names).size < names.length || names.some((name) => !/^[\w-]{1,64}$/.test(name))) {
    return "Invalid tool name";
  }
  const calls: Loose[] = seen.messages.flatMap(({ tool_calls }) => tool_calls ?? []);
  if (calls.some((call) => typeof call.function?.arguments !== (native ? "object" : "string"))) {
    return "invalid tool call arguments";
  }
  const parameters = tools.map((tool) => tool.parameters);
  if (mock.server === "openai") {
    return openAiObjection(body, schema ? [schema] : parameters, mock.reasons);
  }
  const isBoolean = (property: unknown) => typeof property === "boolean";
  if (
    mock.server === "ollama" &&
    parameters.some((one) => Object.values(one.properties).some(isBoolean))
  ) {
    return "cannot unmarshal bool";
  }
  const grammars = { ollama: [schema], llamacpp: [schema, parameters] }[mock.server as string];
  const breaks = ({ pattern }: Loose) =>
    typeof pattern === "string" && /^[^^]|\\d|\(\?[!=]/.test(pattern);
  return someNode(grammars, breaks) ? "invalid JSON schema in format" : undefined;
}

function ollamaTool({ name, description, parameters }: Loose): Loose {
  const properties = Object.entries<Loose>(parameters.properties).map(([key, property]) => [
    key,
    pick(property, ["type", "items", "description", "enum"]),
  ]);
  const kept = { type: parameters.type, properties: Object.fromEntries(properties) };
  return { name, description, parameters: kept };
}

const lastWords = (messages: Loose[], count: number): Loose[] => [
  { role: "user", content: wordsIn(messages).slice(-count).join(" ") },
];

/** The oldest turns go first, but for `spared` of them, and then the start of what is left. */
function dropTurns(messages: Loose[], context: number, spared: number): Loose[] {
  const oldest = messages.findIndex(({ role }) => role !== "system") + spared;
  if (wordsIn(messages).length <= context) return messages;
  if (oldest < messages.length - 1) {
    const rest = messages.filter((_, index) => index !== oldest);
    return dropTurns(rest, context, spared);
  }
  return lastWords(messages, context);
}

function cutToFit({ server }: ChatMock, { messages, settings }: Seen, context: number): Loose[] {
  const { length } = wordsIn(messages);
  if (server === "llamacpp") {
    const block = Math.floor(context / 2);
    const erased = Math.floor((length - block) / block);
    return length < context ? messages : lastWords(messages, length - erased * block);
  }
  if (server === "koboldcpp") {
    const room = context - (settings.max_tokens ?? 20);
    return length <= room ? messages : lastWords(messages, room);
  }
  return dropTurns(messages, context, server === "lmstudio" ? 1 : 0);
}

const lastPrompts = new WeakMap<ChatMock, string[]>();

/** A server's cache holds its last prompt. */
function usageOf(mock: ChatMock, prompt: string[]): Seen["usage"] {
  const last = lastPrompts.get(mock) ?? [];
  lastPrompts.set(mock, prompt);
  const cached = prompt.findIndex((word, at) => word !== last[at] || at === prompt.length - 1);
  return mock.usage && { reported: mock.usage(prompt.length, cached) };
}

function cutsPrompts(mock: ChatMock, body: Loose, native: boolean): boolean {
  const { server, version = "9000" } = mock;
  if (server === "ollama") return !native || body.truncate !== false || minorOf(mock) < 12;
  if (server === "llamacpp") return Number(version) < 6000;
  const isOff = ({ id, enabled }: Loose) => id === "context-compression" && enabled === false;
  if (server === "openrouter") return !body.plugins?.some(isOff);
  return server === "lmstudio" || server === "koboldcpp";
}

/** What the model is given, or the message with which the request is refused. */
export function readChat(mock: ChatMock, body: Loose, native: boolean): Seen | string {
  const { server, version = "9000" } = mock;
  const penalty = minorOf(mock) >= 30 ? ["repeat_penalty"] : [];
  const options = [...FILTERS, ...penalty, "num_predict", "num_ctx"];
  const build = Number(version) >= 4400 ? `b${version}-abc` : undefined;
  const seen: Seen = {
    native,
    fingerprint: mock.anonymous
      ? undefined
      : { ollama: "fp_ollama", llamacpp: build }[server as string],
    messages: body.messages,
    tokens: 21,
    settings: native
      ? pick(body.options, options)
      : { temperature: 1, ...pick(body, READS[server ?? "vllm"]) },
    tools: body.tools?.map((tool: Loose) => tool.function) ?? [],
    schema: native ? body.format : body.response_format?.json_schema.schema,
  };
  const refusal = objection(mock, body, seen);
  if (refusal || !server) return refusal ?? seen;

  const context = seen.settings.num_ctx ?? mock.context ?? 4096;
  const messages = cutToFit(mock, seen, context);
  if (messages !== seen.messages && !cutsPrompts(mock, body, native)) {
    return "the input length exceeds the context length";
  }
  const tools = server === "ollama" ? seen.tools.map(ollamaTool) : seen.tools;
  const prompt = wordsIn(messages);
  return { ...seen, messages, tools, tokens: prompt.length, usage: usageOf(mock, prompt) };
}
