// Requests whose results another engine or CPU must give bit for bit as this machine's Node does.

import assert from "node:assert/strict";
import { type LoadOptions, load, type Offhand } from "offhand";
import { TICKET } from "../sdk/support.ts";

const CLOCK = { now: "2026-03-04T09:30:00+01:00", locale: "en-GB" };

export const REQUESTS = {
  evaluate: TICKET,
  teach: {
    type: "choice",
    instructions: "Is it about money?",
    criteria: ["money", "other"],
    examples: [
      { state: "Refund my payment", answer: "money" },
      { state: "The invoice is wrong", answer: "money" },
      { state: "My parcel is late", answer: "other" },
      { state: "I forgot my password", answer: "other" },
    ],
  },
  call: {
    ...CLOCK,
    query: "Set a timer for 10 minutes",
    tools: [
      {
        name: "set_timer",
        description: "Set a timer",
        parameters: {
          type: "object",
          properties: { minutes: { type: "integer" } },
          required: ["minutes"],
        },
      },
    ],
  },
  extract: {
    ...CLOCK,
    text: "👩‍👩‍👧 We arrive on 05/06/2026 and stay for three nights.",
    schema: {
      type: "object",
      properties: {
        arrival: { type: "string", format: "date", description: "The day of arrival" },
        nights: { type: "integer", description: "The number of nights" },
      },
    },
  },
  embed: { texts: [TICKET.state] },
  generate: {
    messages: [{ role: "user", content: "What is the capital of France?" }],
    schema: {
      type: "object",
      properties: { capital: { type: "string", maxLength: 12 } },
      required: ["capital"],
      additionalProperties: false,
    },
    max_tokens: 16,
  },
};

export type Requests = Partial<typeof REQUESTS>;

export function requestsFor(...tasks: (keyof Requests)[]): Requests {
  return Object.fromEntries(tasks.map((task) => [task, REQUESTS[task]]));
}

/** Each result without its timings. It is sent to other engines as text, so it uses no other name. */
export async function answerAll(offhand: Offhand, requests: Requests) {
  const results = {};
  for (const [task, request] of Object.entries(requests)) {
    const { provenance: _, stats: __, ...result } = await offhand[task](request);
    results[task] = result;
  }
  return JSON.parse(JSON.stringify(results));
}

/** This machine's results on one thread, which are themselves checked for sense. */
export async function knownAnswers(options: LoadOptions, requests: Requests) {
  const offhand = await load({ ...options, threads: 1 });
  const results = await answerAll(offhand, requests).finally(() => offhand.dispose());
  const { evaluate, call, extract, generate } = results;
  if (evaluate) assert.equal(evaluate.answers.team.choice, "billing");
  if (call) assert.deepEqual(call.calls[0].arguments, { minutes: 10 });
  if (extract) assert.deepEqual(extract.value, { arrival: "2026-06-05", nights: 3 });
  if (generate && requests.generate?.schema) assert.deepEqual(generate.value, { capital: "Paris" });
  return results;
}
