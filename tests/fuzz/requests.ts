// Valid requests for the fuzzer to damage, and text for the readers of numbers and dates.

import type { Mutator } from "./mutate.ts";

export const NOW = "2026-03-04T10:30:00+01:00";

export const TEAM = {
  type: "choice",
  instructions: "Which team?",
  criteria: [{ label: "billing", description: "money" }, "post"],
};
const EXAMPLES = ["I paid twice", "late box", "refund", "lost parcel"].map((state, index) => ({
  state,
  answer: index % 2 ? "post" : "billing",
}));

const SCHEMA = {
  type: "object",
  properties: {
    room: { type: "string", enum: ["hall", "den"], description: "the room" },
    level: { type: "integer", minimum: 0, maximum: 100, default: 50 },
    seconds: { type: "number", description: "in seconds" },
    on: { type: "boolean" },
    at: { type: "string", format: "date-time" },
    day: { anyOf: [{ type: "string", format: "date" }, { type: "null" }] },
    notes: { type: "array", items: { $ref: "#/$defs/note" } },
  },
  required: ["room", "level"],
  $defs: { note: { type: "object", properties: { text: { type: "string", maxLength: 20 } } } },
};
const TOOLS = [
  { name: "set_lights", description: "Set the lights", parameters: SCHEMA },
  { type: "function", function: { name: "stop" } },
  { name: "note", inputSchema: { type: "object", properties: { text: { type: "string" } } } },
];
export const RECORD = { room: "den", level: 30, at: NOW, notes: [{ text: "dim" }] };

export const REQUESTS = {
  evaluate: [
    {
      id: 7,
      state: "I was charged twice.",
      questions: {
        team: TEAM,
        angry: { type: "noul", instructions: "Angry?", criteria: { true: "mad", false: "calm" } },
        rush: { type: "score", instructions: "How soon?", criteria: ["later", "now"] },
        about: { type: "tags", criteria: TEAM.criteria },
      },
      routing: { fallback: true, deadline_ms: 500, escalate_below: 0.5 },
    },
    {
      state: { subject: "é", lines: [1, null] },
      questions: { t: { ...TEAM, examples: EXAMPLES } },
    },
    {
      state: "Late, and paid twice.",
      questions: {
        t: {
          ...TEAM,
          type: "tags",
          examples: EXAMPLES.map((one) => ({ ...one, answer: [one.answer] })),
        },
      },
    },
    {
      state: [{ role: "user", text: "[MASK] <|box_end|> <|im_end|>", paid: [1.5, null, true] }],
      questions: {
        t: { type: "choice", instructions: { ask: "Who?" }, criteria: { a: ["é"], b: null } },
      },
    },
  ],
  teach: [{ ...TEAM, examples: EXAMPLES, cross_validate: true }],
  embed: [
    { texts: ["the lights", "Café 漢字 12"], kind: "query" },
    {
      texts: ["", "The den. 漢字、é😀\u0301,the lights\n\n".repeat(12), "the ".repeat(80)],
      kind: "passage",
      passages: true,
      passage_tokens: 16,
    },
  ],
  generate: [
    { prompt: "Once", max_tokens: 3, temperature: 0.7, top_k: 5, top_p: 0.9, min_p: 0.1, seed: 1 },
    { prompt: "a", regex: "[a-c]{2}", max_tokens: 4, stop: ["b"], repetition_penalty: 1.2 },
    { prompt: "a", max_tokens: 3, block_scripts: ["Han"], max_sentences: 1 },
    { messages: [{ role: "user", content: "Hi" }], schema: { enum: [1, "a"] }, max_tokens: 4 },
  ],
  call: [
    { query: "set the den to 30 and then stop", tools: TOOLS, now: NOW, defaults: { on: true } },
    {
      query: "the hall",
      tools: TOOLS,
      pending: [{ name: "set_lights", arguments: { level: 3 }, missing: ["/room"] }],
    },
  ],
  extract: [{ text: "The den is at 30% tomorrow at 7 pm.", schema: SCHEMA, now: NOW }],
};

export type Task = keyof typeof REQUESTS;

const SPOKEN = [
  "0 1 2 12 24 31 60 99 2026 1,250 1.250,5 19.99 -3 +4 1/2 3/0 1e9 99999999999999999999 ½ 7th 1st",
  "a an half quarter one twelve twenty-one hundred thousand million billion dozen point minus and",
  "$ € % ° k km kg mph degrees percent dollars seconds minutes hours days weeks months years",
  "today tomorrow yesterday tonight noon midnight next last this in ago from after before at on of",
  "the past to am pm o'clock morning Monday Fri weekend February Dec end UTC Z - : / . ,",
  "7:30 23:59:60 00:00 03/04/2026 31.12.99 2024-02-29 0000-00-00 9999-12-31T23:59:59-23:59",
].flatMap((line) => line.split(" "));

export function spokenText(random: Mutator): string {
  return random.some(12, () => random.pick(SPOKEN) + (random.oneIn(6) ? "" : " ")).join("");
}
