import { computed } from "@preact/signals";
import type { GenerateRequest } from "../../sdk/index.ts";
import { readJson } from "../ui/json.ts";
import { lastingSignal } from "../ui/tab-signal.ts";

/** Named as in the request. A blank one is left to the engine. */
export const NUMBERS = {
  max_tokens: "Token limit",
  temperature: "Temperature",
  top_k: "Top-k",
  top_p: "Top-p",
  min_p: "Min-p",
  repetition_penalty: "Repeat penalty",
  seed: "Seed",
  max_sentences: "Sentence limit",
} as const;

export type NumberName = keyof typeof NUMBERS;

/** As typed. */
export interface Form extends Record<NumberName, string> {
  system: string;
  prompt: string;
  shape: "text" | "schema" | "regex";
  schema: string;
  regex: string;
  /** One a line. */
  stop: string;
  block_scripts: string;
  surprisal: boolean;
}

const EXAMPLE_SCHEMA = `{
  "type": "object",
  "properties": {
    "city": { "type": "string", "maxLength": 30 },
    "season": { "enum": ["spring", "summer", "autumn"] },
    "days": { "type": "integer", "minimum": 1, "maximum": 7 },
    "must_see": { "type": "string", "maxLength": 60 }
  },
  "required": ["city", "season", "days", "must_see"],
  "additionalProperties": false
}`;

const EXAMPLE: Form = {
  system: "",
  prompt: "Suggest a city in Europe for a short trip, and one sight to see there.",
  shape: "text",
  schema: EXAMPLE_SCHEMA,
  regex: "[A-Z][a-z]+, because [a-z ]{10,80}\\.",
  max_tokens: "160",
  temperature: "0.7",
  top_k: "",
  top_p: "",
  min_p: "",
  repetition_penalty: "",
  seed: "",
  max_sentences: "",
  stop: "",
  block_scripts: "",
  surprisal: false,
};

export const form = lastingSignal("generate", EXAMPLE, ["schema", "regex"]);

const schemaText = computed(() => form.value.schema);
export const schemaReading = computed(() => readJson(schemaText.value));
export const schemaBlocksRequest = computed(
  () => form.value.shape === "schema" && schemaReading.value.problem !== undefined,
);

/** What is not a number goes on as text, for the validator to refuse by name. */
function numberOrText(typed: string): number | string {
  return Number.isFinite(Number(typed)) ? Number(typed) : typed;
}

function listOf(name: string, items: readonly string[]): object {
  const given = items.filter(Boolean);
  return given.length > 0 ? { [name]: given } : {};
}

/** Undefined while the schema is in use and is not JSON. */
export function buildRequest(): GenerateRequest | undefined {
  const typed = form.value;
  const { shape, system, prompt, regex } = typed;
  const schema = schemaReading.value;
  if (schemaBlocksRequest.value) return undefined;
  const numbers = (Object.keys(NUMBERS) as NumberName[])
    .filter((name) => typed[name].trim() && (shape === "text" || name !== "max_sentences"))
    .map((name) => [name, numberOrText(typed[name])]);
  return {
    messages: [
      ...(system.trim() ? [{ role: "system", content: system }] : []),
      { role: "user", content: prompt },
    ],
    ...Object.fromEntries(numbers),
    ...(shape === "text" && listOf("stop", typed.stop.split("\n"))),
    // A null would read as no schema at all.
    ...(shape === "schema" && !schema.problem && { schema: schema.value ?? "null" }),
    ...(shape === "regex" && { regex }),
    ...listOf("block_scripts", typed.block_scripts.split(/[\s,]+/)),
    ...(typed.surprisal && { surprisal: true }),
  };
}
