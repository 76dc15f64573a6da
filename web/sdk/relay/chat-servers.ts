// Which server is behind a chat backend's address. They share OpenAI's route, but each reads other
// settings and drops the rest without a word, and some cut a prompt that does not fit.

import type { ErrorData } from "../errors.ts";
import { askFor, type Inquiry } from "./inquiry.ts";

/** The settings that OpenAI's format lacks, and the value at which each does nothing. */
export const EXTRA_SETTINGS = { top_k: 0, min_p: 0, repetition_penalty: 1 };
export type ExtraSetting = keyof typeof EXTRA_SETTINGS;

export interface ChatServer {
  kind?: "ollama" | "llamacpp" | "openrouter";
  /** Its name for each of the extra settings that it reads. */
  reads: Partial<Record<ExtraSetting, string>>;
  /** Whether Ollama's own route can be reached. */
  native?: boolean;
  /**
   * How it may cut a prompt, if it cannot be told not to: by dropping turns or tokens until it fits,
   * until `max_tokens` fit too, or by erasing blocks of half a context.
   */
  cuts?: "fitting" | "reserving" | "blocks";
  /** What its refusals have shown of the model. */
  fixedTemperature?: boolean;
  needsCompletionTokens?: boolean;
}

const FILTERS = { top_k: "top_k", min_p: "min_p" };
const AS_OURS = { ...FILTERS, repetition_penalty: "repetition_penalty" };
const AS_LLAMACPP = { ...FILTERS, repetition_penalty: "repeat_penalty" };

/** By the `owned_by` of its models. */
const OWNERS = new Map<unknown, ChatServer>([
  ["llamacpp", { kind: "llamacpp", reads: AS_LLAMACPP }],
  ["vllm", { reads: AS_OURS }],
  ["sglang", { reads: AS_OURS }],
  ["koboldcpp", { reads: AS_OURS, cuts: "reserving" }],
  // LM Studio.
  [
    "organization_owner",
    { reads: { top_k: "top_k", repetition_penalty: "repeat_penalty" }, cuts: "fitting" },
  ],
]);

function ollama(version: string): ChatServer {
  const since = (first: string): boolean =>
    version.localeCompare(first, "en", { numeric: true }) >= 0;
  // Until 0.30, one of its two engines had no penalty, and the model decided which of them ran.
  const reads = since("0.30.0") ? AS_LLAMACPP : FILTERS;
  return { kind: "ollama", native: true, reads, cuts: since("0.12.6") ? undefined : "fitting" };
}

/** Sends nothing of the request. A server that does not say is taken to read what OpenAI does. */
export function* identify(url: string): Inquiry<ChatServer> {
  if (/(^|\.)openrouter\.ai$/.test(new URL(url).hostname)) {
    return { kind: "openrouter", reads: AS_OURS };
  }
  const listed = yield* askFor("data", "/v1/models");
  const models = Array.isArray(listed) ? listed : [];
  const known = OWNERS.get(models[0]?.owned_by);
  if (known) return known;
  // Other servers imitate Ollama's routes, but not the tags in its models' names.
  const tagged = models.some((model) => typeof model?.id === "string" && model.id.includes(":"));
  const version = tagged && (yield* askFor("version", "/api/version"));
  return typeof version === "string" ? ollama(version) : { reads: {} };
}

/** A reply's `system_fingerprint` shows what a proxy hid, and llama.cpp's build. */
function afterReply(server: ChatServer, fingerprint: string): ChatServer {
  if (fingerprint === "fp_ollama") return { ...server, kind: "ollama", cuts: "fitting" };
  // Builds up to late 2025 shift their context by default, and the oldest have no fingerprint.
  const build = Number(/^b(\d+)-/.exec(fingerprint)?.[1]);
  const isOld = build < 7000 || (server.kind === "llamacpp" && !fingerprint);
  return isOld ? { ...server, cuts: "blocks" } : server;
}

/** OpenAI's reasoning models refuse two fields, under whatever address they are served. */
function afterRefusal(server: ChatServer, { message, details }: ErrorData): ChatServer {
  if (details.reason !== "rejected" && details.reason !== "not_found") return server;
  if (message.includes("max_completion_tokens")) return { ...server, needsCompletionTokens: true };
  // OpenRouter does not say which parameter.
  return /temperature|requested parameters/.test(message)
    ? { ...server, fixedTemperature: true }
    : server;
}

/** A reply's fingerprint, or a refusal. */
export type Sign = string | ErrorData;

export const afterSign = (server: ChatServer, sign: Sign): ChatServer =>
  typeof sign === "string" ? afterReply(server, sign) : afterRefusal(server, sign);
