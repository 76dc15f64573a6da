// Reads the parameters of OpenAI's requests. One that cannot be honoured is refused, never ignored.

import { isObject, type Members, words } from "../../router/subschemas.ts";
import type { GenerateRequest, ToolDefinition } from "../../types.ts";
import { HttpError } from "../replies.ts";
import { badParameter, unsupported } from "./errors.ts";
import { type Message, readMessages } from "./messages.ts";

export interface FunctionTool {
  type: "function";
  function: ToolDefinition;
}

export interface ChatRequest {
  messages: Message[];
  /** Those that `tool_choice` allows. */
  tools: FunctionTool[];
  /** `named` forces the one tool, whatever the text asks for. */
  toolChoice: "auto" | "required" | "named";
  parallelCalls: boolean;
  minConfidence?: number;
  /** `free` is any JSON object. */
  format?: { schema: Members; description?: string; free?: boolean };
  /** For `generate`, whose validator judges their values. */
  writing: GenerateRequest;
  /** For `call` and `extract`. */
  reading: { now?: string; locale?: string };
  stream: boolean;
  includeUsage: boolean;
}

const SAMPLING = words("temperature top_p top_k min_p repetition_penalty");
const CHAT_PARAMETERS = [
  ...SAMPLING,
  ...words("messages tools tool_choice parallel_tool_calls response_format stream stream_options"),
  ...words("max_tokens max_completion_tokens stop seed sliding_window now locale min_confidence"),
  // These label a request or hint at speed, and change no answer.
  ...words("metadata safety_identifier prediction"),
  ...words("prompt_cache_key prompt_cache_options prompt_cache_retention"),
];

/** Clients send these by default, with values that ask for nothing. */
const IDLE_VALUES = new Map<string, unknown[]>(
  Object.entries({
    n: [1],
    frequency_penalty: [0],
    presence_penalty: [0],
    logit_bias: [{}],
    logprobs: [false],
    top_logprobs: [0],
    modalities: [["text"]],
    reasoning_effort: ["none"],
    verbosity: ["medium"],
    service_tier: ["auto", "default"],
    store: [false],
  }),
);

const ADVICE = new Map([
  ["frequency_penalty", "Use `repetition_penalty`."],
  ["presence_penalty", "Use `repetition_penalty`."],
  ["functions", "Use `tools`."],
  ["function_call", "Use `tool_choice`."],
]);

/** The parameters that were given, since null means that one was not. */
export function readParameters(body: unknown, known: readonly string[]): Members {
  if (!isObject(body)) throw new HttpError(400, "bad_fields", "A request must be a JSON object.");
  const given = Object.entries(body).filter(([, value]) => value !== null);
  for (const [name, value] of given) {
    if (known.includes(name) || ["model", "routing", "user"].includes(name)) continue;
    const idle = IDLE_VALUES.get(name)?.map((each) => JSON.stringify(each));
    if (idle?.includes(JSON.stringify(value))) continue;
    const problem = idle ? `can only be ${idle.join(" or ")}.` : "is not supported.";
    throw unsupported(name.slice(0, 80), `${problem} ${ADVICE.get(name) ?? "Leave it out."}`);
  }
  return Object.fromEntries(given);
}

interface Types {
  boolean: boolean;
  number: number;
  string: string;
  object: Members;
}

export function optional<Type extends keyof Types>(
  value: unknown,
  type: Type,
  param: string,
): Types[Type] | undefined {
  if (value == null) return undefined;
  if (type === "object" ? isObject(value) : typeof value === type) return value as Types[Type];
  throw badParameter(param, `must be ${type === "object" ? "an" : "a"} ${type}.`);
}

function readFunctions(list: unknown, param: string): FunctionTool[] {
  if (!Array.isArray(list)) throw badParameter(param, "must be an array.");
  return list.map((tool, index) => readFunction(tool, `${param}[${index}]`));
}

function readFunction(tool: unknown, param: string): FunctionTool {
  if (isObject(tool) && typeof tool.type === "string" && tool.type !== "function") {
    throw unsupported(`${param}.type`, 'can only be "function".');
  }
  if (!isObject(tool) || !isObject(tool.function) || typeof tool.function.name !== "string") {
    throw badParameter(param, 'must be {"type": "function", "function": {"name": …}}.');
  }
  return tool as unknown as FunctionTool;
}

function readTools(given: Members): Pick<ChatRequest, "tools" | "toolChoice"> {
  const tools = readFunctions(given.tools ?? [], "tools");
  const { tool_choice: choice = "auto" } = given;
  const isNamed = isObject(choice) && choice.type !== "allowed_tools";
  let mode = choice;
  let named = tools;
  if (isNamed) {
    mode = "required";
    named = [readFunction(choice, "tool_choice")];
  } else if (isObject(choice)) {
    const allowed = optional(choice.allowed_tools, "object", "tool_choice.allowed_tools");
    mode = allowed?.mode;
    named = readFunctions(allowed?.tools, "tool_choice.allowed_tools.tools");
  }
  if (mode === "none") return { tools: [], toolChoice: "auto" };
  if (mode !== "auto" && mode !== "required") {
    throw badParameter("tool_choice", 'must be "none", "auto", "required" or a function.');
  }
  const namesOf = (list: FunctionTool[]): Set<string> =>
    new Set(list.map((tool) => tool.function.name));
  const [offered, wanted] = [namesOf(tools), namesOf(named)];
  if (
    [...wanted].some((name) => !offered.has(name)) ||
    (mode === "required" && wanted.size === 0)
  ) {
    throw badParameter("tool_choice", "asks for a function that is not in `tools`.");
  }
  return {
    tools: tools.filter((tool) => wanted.has(tool.function.name)),
    toolChoice: isNamed ? "named" : mode,
  };
}

function readFormat(given: unknown): ChatRequest["format"] {
  const format = optional(given, "object", "response_format");
  if (!format || format.type === "text") return undefined;
  if (format.type === "json_object") return { schema: { type: "object" }, free: true };
  if (format.type !== "json_schema") {
    throw unsupported(
      "response_format.type",
      'can only be "text", "json_object" or "json_schema".',
    );
  }
  const param = "response_format.json_schema";
  const named = optional(format.json_schema, "object", param);
  const schema = optional(named?.schema, "object", `${param}.schema`);
  if (!schema) throw badParameter(`${param}.schema`, "is missing.");
  return { schema, description: optional(named?.description, "string", `${param}.description`) };
}

function readWriting(given: Members): GenerateRequest {
  const number = (name: string): number | undefined => optional(given[name], "number", name);
  const seed = number("seed");
  return {
    ...Object.fromEntries(SAMPLING.map((name) => [name, number(name)])),
    max_tokens: number("max_completion_tokens") ?? number("max_tokens"),
    // OpenAI's seeds have 64 bits and a sign.
    seed: seed !== undefined && Number.isInteger(seed) ? seed >>> 0 : seed,
    stop: given.stop as GenerateRequest["stop"],
    sliding_window: optional(given.sliding_window, "boolean", "sliding_window"),
  };
}

export function readChatRequest(body: unknown): ChatRequest {
  const given = readParameters(body, CHAT_PARAMETERS);
  const minConfidence = optional(given.min_confidence, "number", "min_confidence");
  if (minConfidence && (minConfidence < 0 || minConfidence > 1)) {
    throw badParameter("min_confidence", "is from 0 to 1.");
  }
  const streaming = optional(given.stream_options, "object", "stream_options") ?? {};
  const { include_usage: usage, include_obfuscation: _, ...others } = streaming;
  const [other] = Object.keys(others);
  if (other) throw unsupported(`stream_options.${other.slice(0, 80)}`, "is not supported.");
  return {
    messages: readMessages(given.messages),
    ...readTools(given),
    parallelCalls: optional(given.parallel_tool_calls, "boolean", "parallel_tool_calls") ?? true,
    minConfidence,
    format: readFormat(given.response_format),
    writing: readWriting(given),
    reading: {
      now: optional(given.now, "string", "now"),
      locale: optional(given.locale, "string", "locale"),
    },
    stream: optional(given.stream, "boolean", "stream") ?? false,
    includeUsage: optional(usage, "boolean", "stream_options.include_usage") ?? false,
  };
}
