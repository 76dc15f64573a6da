// Chat bodies, built field by field, so that nothing else in a request can be sent.

import type {
  CallRequest,
  ChatMessage,
  ExtractRequest,
  GenerateRequest,
  JsonObject,
  PendingCall,
} from "../types.ts";
import { type ChatBody, type WireMessage, wireMessages } from "./chat-body.ts";
import { refuseUnread } from "./chat-options.ts";
import {
  asParameters,
  forGrammar,
  forOllama,
  inObject,
  isPlainObject,
  normalized,
  type Schema,
  withItems,
} from "./chat-schema.ts";
import { afterSign, type ChatServer, type Sign } from "./chat-servers.ts";
import { nativeBody } from "./ollama.ts";

/** From the `list_tools` operation: every shape of tool, and of conversation, in one. */
export interface ListedTools {
  query: string;
  earlier: WireMessage[];
  tools: { name: string; description: string; parameters: object }[];
  pending: PendingCall[];
}

/** The arguments of the `chat_request` operation, whose payload is a valid request. */
export interface ChatOrder {
  task: "call" | "extract" | "generate";
  server: ChatServer;
  model?: string;
  extraBody?: JsonObject;
  now: string;
  locale: string;
  listed?: ListedTools;
  stream?: boolean;
  /** How many of the user's oldest turns to leave out, with their answers. */
  forgotten?: number;
  /** Asks only for the length of the prompt, padded so. */
  padding?: Padding;
}

export interface Padding {
  /** Text before the first message. */
  start?: string;
  /** Tokens after the first turn, and after each later one. */
  first?: number;
  later?: number;
}

/** What an answer has shown of the server, and whether that changes the body. */
export interface Lesson {
  server: ChatServer;
  resend: boolean;
}

export interface ChatPost {
  path: string;
  body: string;
  /** The tools' names as they are sent. */
  names: string[];
  /** Whether the reply is asked for as `{"value": …}`. */
  wrapped: boolean;
}

interface JsonRule extends Pick<ChatBody, "response_format">, Pick<ChatPost, "wrapped"> {
  rule: string;
}

type Draft = Partial<Pick<ChatPost, "names" | "wrapped">> & { body: ChatBody };

const json = JSON.stringify;
const say = (role: ChatMessage["role"], content: string): WireMessage => ({ role, content });

const inventNothing = (now: string, locale: string): string =>
  "Copy text exactly. Leave out whatever is not given, and never guess it. " +
  `Read a date or number that could be taken two ways as in ${locale}. The time is ${now}.`;

/** OpenAI takes a name of up to 64 letters, digits, `_` and `-`. */
function wireNames(tools: ListedTools["tools"]): string[] {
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
export function turnsBefore(earlier: WireMessage[], pending: PendingCall[]): WireMessage[] {
  if (pending.length === 0) return earlier;
  return [
    ...earlier,
    say("user", `These calls are unfinished: ${json(pending)}`),
    say("assistant", "Give what is missing and I will make them, or ask for something else."),
  ];
}

function toolFor({ kind }: ChatServer, description: string, given: object): object {
  const parameters = asParameters(normalized(given as Schema, "/tools", true));
  if (kind === "ollama") return forOllama(description, parameters);
  return { description, parameters: (kind === "llamacpp" ? forGrammar : withItems)(parameters) };
}

function callDraft(request: CallRequest, { listed, server, now, locale }: ChatOrder): Draft {
  const { query, earlier, tools, pending } = listed as ListedTools;
  const names = wireNames(tools);
  const unfinished = pending.map((one) => ({
    ...one,
    name: names[tools.findIndex(({ name }) => name === one.name)] as string,
  }));
  const body = {
    messages: [
      say("system", `${callTask(earlier)} ${inventNothing(request.now ?? now, locale)}`),
      ...turnsBefore(earlier, unfinished),
      say("user", query),
    ],
    tools: tools.map(({ description, parameters }, index) => ({
      type: "function",
      function: { name: names[index], ...toolFor(server, description, parameters) },
    })),
  };
  return { body, names };
}

/** Servers enforce a schema without showing it to the model, or ignore it, so it is also said. */
function jsonOnly({ kind }: ChatServer, given: unknown, partial: boolean): JsonRule {
  const asked = normalized(given === true ? {} : (given as Schema), "/schema", partial);
  const hasGrammar = kind === "ollama" || kind === "llamacpp";
  const wrapped = !hasGrammar && !isPlainObject(asked);
  const shown = wrapped ? inObject(asked) : asked;
  const schema = hasGrammar ? forGrammar(shown) : withItems(shown);
  return {
    rule: `Reply only with JSON under this schema: ${json(shown)}`,
    response_format: { type: "json_schema", json_schema: { name: "result", schema } },
    wrapped,
  };
}

function extractDraft(request: ExtractRequest, { server, now, locale }: ChatOrder): Draft {
  const { rule, response_format, wrapped } = jsonOnly(server, request.schema, true);
  const task = `Read a record out of the user's text. ${inventNothing(request.now ?? now, locale)}`;
  const messages = [say("system", `${task} ${rule}`), say("user", request.text)];
  return { body: { messages, response_format }, wrapped };
}

function generateDraft(request: GenerateRequest, { server, forgotten = 0 }: ChatOrder): Draft {
  refuseUnread(request, server);
  const { prompt = "", regex, schema } = request;
  let turn = 0;
  const messages = wireMessages(request.messages ?? [say("user", prompt)]).filter(({ role }) => {
    if (role === "user") turn++;
    return role === "system" || forgotten === 0 || turn > forgotten;
  });
  const format = schema ? jsonOnly(server, schema, false) : undefined;
  const rule = format?.rule ?? (regex && `Reply only with text that matches /${regex}/`);
  // Many chat templates take one system message, and only first.
  const own = rule && messages[0]?.role === "system" ? `${messages.shift()?.content}\n\n` : "";
  const common = ["temperature", "top_p", "seed", "stop", "max_tokens"].map((name) => [name, name]);
  const settings = [...common, ...Object.entries(server.reads)]
    .map(([ours, theirs]) => [theirs, request[ours as keyof GenerateRequest]])
    .filter(([, value]) => value != null);
  const body = {
    messages: rule ? [say("system", own + rule), ...messages] : messages,
    ...Object.fromEntries(settings),
    ...(format && { response_format: format.response_format }),
  };
  return { body, wrapped: format?.wrapped };
}

/** Unless told, OpenRouter drops the middle of a long prompt, and settings that a host lacks. */
function openRouterFields(draft: ChatBody, extraBody: JsonObject): object {
  const { messages: _, tools, response_format, ...settings } = draft;
  const strict = Object.keys(settings).length > 0 && { require_parameters: true };
  const plugins = Array.isArray(extraBody.plugins) ? extraBody.plugins : [];
  const id = "context-compression";
  return {
    provider: { ...strict, ...(extraBody.provider as object) },
    plugins: plugins.some((one) => one?.id === id) ? plugins : [...plugins, { id, enabled: false }],
  };
}

const turnsIn = (messages: WireMessage[]): WireMessage[] =>
  messages.filter(({ role, content }) => role !== "system" && content);

export const laterTurns = (messages: WireMessage[]): WireMessage[] => turnsIn(messages).slice(1);

/** Some servers drop the first turn first, and others spare it and drop the next. */
function padded(messages: WireMessage[], padding: Padding): WireMessage[] {
  const { start = "", first = 0, later = 0 } = padding;
  const tokens = new Map(laterTurns(messages).map((one) => [one, later]));
  tokens.set(turnsIn(messages)[0] ?? (messages[0] as WireMessage), first);
  return messages.map((one, index) => {
    const [before, after] = [index ? "" : start, " x".repeat(tokens.get(one) ?? 0)];
    return before || after ? { ...one, content: before + (one.content ?? "") + after } : one;
  });
}

export function chatRequest(order: ChatOrder, request: string): ChatPost {
  const { task, server, model, extraBody = {}, stream = false, padding } = order;
  const drafter = { call: callDraft, extract: extractDraft, generate: generateDraft }[task];
  const { body: draft, names = [], wrapped = false } = drafter(JSON.parse(request), order);
  const { options, ...flat } = extraBody;
  const body: ChatBody = {
    // As a local model is, where servers would sample.
    temperature: server.fixedTemperature ? undefined : 0,
    ...(server.native ? { ...flat, ...(options as object) } : extraBody),
    ...(server.kind === "openrouter" && openRouterFields(draft, extraBody)),
    model,
    ...draft,
    ...(padding && { messages: padded(draft.messages, padding), max_tokens: 1 }),
    stream,
    stream_options: stream ? { include_usage: true } : undefined,
  };
  if (server.native) return { path: "/api/chat", body: json(nativeBody(body)), names, wrapped };
  if (server.needsCompletionTokens) {
    body.max_completion_tokens = body.max_tokens ?? body.max_completion_tokens;
    body.max_tokens = undefined;
  }
  return { path: "/v1/chat/completions", body: json(body), names, wrapped };
}

export function chatLesson(order: ChatOrder, request: string, sign: Sign): Lesson {
  const server = afterSign(order.server, sign);
  const resend =
    json(server) !== json(order.server) &&
    chatRequest({ ...order, server }, request).body !== chatRequest(order, request).body;
  return { server, resend };
}
