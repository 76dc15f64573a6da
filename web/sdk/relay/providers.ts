import type { ProviderName, TaskName } from "../types.ts";

/** What a server is known to take. Where one is absent, the contract's own limit is the lower. */
export type ProviderLimits = {
  questions?: number;
  min_labels?: number;
  labels?: number;
  levels?: number;
  /** Labels and levels over all questions. */
  total_options?: number;
  state_characters?: number;
  /** A word is at least a token, so past these the model's own limits are certain to cut it. */
  option_words?: number;
  /** In the instructions and the descriptions of one question. */
  question_words?: number;
  body_bytes?: number;
  /** Only the server can count its tokens, so only its reply shows that this was passed. */
  tokens?: number;
};

export interface ProviderInfo {
  label: string;
  tasks: readonly TaskName[];
  /** The usual address, to suggest. It is never used unless it is given as a backend's `url`. */
  url: string;
  /** The model to ask for when the backend names none. */
  model?: string;
  needsKey: boolean;
  /** Whether a page needs a proxy because the server refuses cross-origin requests. */
  proxy: "needed" | "no" | "unknown";
  note: string;
  needsInstructions?: boolean;
  limits: ProviderLimits;
}

const KIB = 1024;
const JEV_LIMITS = { levels: 10, body_bytes: 32 * KIB * KIB, tokens: 32768 };
const LAYA_WORDS = { option_words: 48, question_words: 256 };

export const providers: Readonly<Record<ProviderName, ProviderInfo>> = {
  systemone: {
    label: "Any System One server",
    tasks: ["evaluate"],
    url: "",
    model: "jev-latest",
    needsKey: false,
    proxy: "unknown",
    note: "The server judges its own limits.",
    limits: {},
  },
  typesafe: {
    label: "TypeSafe Jev",
    tasks: ["evaluate"],
    url: "https://api.typesafe.ai",
    model: "jev-latest",
    needsKey: true,
    proxy: "needed",
    note: "TypeSafe refuses calls from a page: give your proxy's address, or use OpenRouter.",
    limits: JEV_LIMITS,
  },
  openrouter: {
    label: "OpenRouter",
    tasks: ["evaluate"],
    url: "https://openrouter.ai/api",
    model: "jev-latest",
    needsKey: true,
    proxy: "no",
    note: "Serves Jev to any page.",
    limits: JEV_LIMITS,
  },
  ollama: {
    label: "Ollama",
    tasks: ["evaluate"],
    url: "http://localhost:11434",
    model: "nimble",
    needsKey: false,
    proxy: "no",
    note: "Unless the page is on localhost, add its origin to OLLAMA_ORIGINS.",
    needsInstructions: true,
    limits: { questions: 64, min_labels: 2, labels: 26, levels: 10, body_bytes: 64 * KIB },
  },
  llamacpp: {
    label: "llama.cpp",
    tasks: ["evaluate"],
    url: "http://localhost:8080",
    needsKey: false,
    proxy: "no",
    note: "Start llama-server with a decision model.",
    needsInstructions: true,
    limits: { levels: 10 },
  },
  kev: {
    label: "Kev",
    tasks: ["evaluate"],
    url: "http://localhost:8008",
    needsKey: false,
    proxy: "no",
    note: "With KEV_API_KEY set, a page needs a proxy.",
    limits: { tokens: 65536 },
  },
  laya: {
    label: "Laya",
    tasks: ["evaluate"],
    url: "http://localhost:8000",
    needsKey: false,
    proxy: "needed",
    note: "laya-serve refuses calls from a page: give your proxy's address. Leave LAYA_JEV_STRICT off.",
    needsInstructions: true,
    limits: {
      questions: 64,
      labels: 100,
      levels: 32,
      total_options: 512,
      state_characters: 50000,
      body_bytes: 2 * KIB * KIB,
      ...LAYA_WORDS,
    },
  },
  openai: {
    label: "OpenAI Decisions",
    tasks: ["evaluate"],
    url: "https://api.openai.com",
    model: "gpt-6-luna",
    needsKey: true,
    proxy: "unknown",
    note: "Questions are translated to OpenAI's format.",
    needsInstructions: true,
    limits: { questions: 400, min_labels: 2 },
  },
  "openai-chat": {
    label: "An OpenAI-compatible chat server",
    tasks: ["call", "extract", "generate"],
    url: "",
    needsKey: false,
    proxy: "unknown",
    note: "For calls, extraction and generation. Most servers need a model's name.",
    limits: {},
  },
};

/** Some models take fewer labels than their server does. */
export function limitsOf(provider: ProviderName, model = ""): ProviderLimits {
  const limits = { ...providers[provider].limits };
  if (provider === "ollama" && /tev1/i.test(model)) limits.labels = 24;
  if (provider === "llamacpp" && /openjev/i.test(model)) limits.labels = 52;
  if (provider === "llamacpp" && /laya/i.test(model)) Object.assign(limits, LAYA_WORDS);
  return limits;
}
