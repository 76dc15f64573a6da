// Requests at or near each limit, for the time that they keep others waiting.

import { freshLabels, freshText, times } from "./texts.ts";

export interface HeavyRequest {
  model: "tiny" | "smollm2-135m-instruct";
  method: "evaluate" | "preflight" | "teach" | "call" | "extract" | "embed" | "generate";
  make(): object;
}

const SENTENCE = "Please send 3 boxes of paper to the office on 4 March, for 25 euros.";
const MILLION = 1e6;

const byName = <Value>(count: number, make: (index: number) => Value): Record<string, Value> =>
  Object.fromEntries(times(count, (index) => [`field_${index}`, make(index)]));

const sentences = (bytes: number): string =>
  times(Math.floor(bytes / 70), () => `The ${freshText(10)}.`).join(" ");

function objectOf(properties: Record<string, object>): object {
  return { type: "object", properties, required: Object.keys(properties) };
}

const TYPES = ["number", "string", "integer", "boolean"];
const fields = (count: number): object =>
  objectOf(byName(count, (index) => ({ type: TYPES[index % TYPES.length] })));
const patterns = (count: number): object =>
  objectOf(byName(count, (index) => ({ type: "string", pattern: `^[A-Z]{2}${index}-\\d{4}$` })));
const oneEnum = (count: number): object =>
  objectOf({ item: { enum: times(count, (index) => `${freshText(1)} ${index}`) } });
const union = (count: number): object => ({
  oneOf: times(count, (index) =>
    objectOf({ kind: { const: `kind ${index}` }, [`size_${index}`]: { type: "number" } }),
  ),
});
const rowsOf = (column: Record<string, object>): object =>
  objectOf({ items: { type: "array", items: objectOf({ item: { type: "string" }, ...column }) } });
const ROWS = rowsOf({ price: { type: "number" } });
const table = (rows: number): string =>
  `item,price\n${times(rows, (index) => `${freshText(2)},${index}.50`).join("\n")}`;

const tools = (count: number, schema: () => object): object[] =>
  times(count, (index) => ({
    name: `send_${index}`,
    description: "Send boxes of paper to an office",
    parameters: schema(),
  }));
const turns = (count: number): object[] =>
  times(count, (index) => ({ role: index % 2 ? "assistant" : "user", content: freshText(100) }));

const noul = (words: number): object => ({ type: "noul", instructions: freshText(words) });
const choices = (count: number, labels: number): object =>
  byName(count, () => ({ type: "choice", criteria: freshLabels(labels) }));
const taught = (examples: number, bytes: number): object => ({
  ...noul(6),
  examples: times(examples, (index) => ({ state: sentences(bytes), answer: index % 2 === 0 })),
});

const onTiny =
  (method: HeavyRequest["method"]) =>
  (make: () => object): HeavyRequest => ({ model: "tiny", method, make });
const [evaluate, call, extract] = [onTiny("evaluate"), onTiny("call"), onTiny("extract")];
const generate = (make: () => object): HeavyRequest => ({
  model: "smollm2-135m-instruct",
  method: "generate",
  make: () => ({ max_tokens: 8, ...make() }),
});

export const HEAVY_REQUESTS: Record<string, HeavyRequest> = {
  "A record of 200 fields": extract(() => ({ text: SENTENCE, schema: fields(200) })),
  "A record of 1,000 fields": extract(() => ({ text: SENTENCE, schema: fields(1000) })),
  "A record of 1,990 fields": extract(() => ({ text: SENTENCE, schema: fields(1990) })),
  "A record of 5,000 fields": extract(() => ({ text: SENTENCE, schema: fields(5000) })),
  "A record of 1,000 patterns": extract(() => ({ text: SENTENCE, schema: patterns(1000) })),
  "1,500 long descriptions": extract(() => ({
    text: SENTENCE,
    schema: objectOf(byName(1500, () => ({ type: "number", description: freshText(700) }))),
  })),
  "A record of 300 alternatives": extract(() => ({ text: SENTENCE, schema: union(300) })),
  "An enum of 5,000": extract(() => ({ text: SENTENCE, schema: oneEnum(5000) })),
  "An enum of 99,000": extract(() => ({ text: SENTENCE, schema: oneEnum(99_000) })),
  "A record from 100 kB": extract(() => ({ text: sentences(100_000), schema: fields(8) })),
  "A record from 1 MB": extract(() => ({ text: sentences(MILLION), schema: fields(8) })),
  "A table of 45,000 rows": extract(() => ({ text: table(45_000), schema: ROWS })),
  "A table of 30,000 dates": extract(() => ({
    text: `item,due\n${times(30_000, (index) => `${freshText(1)},${(index % 28) + 1} May 2026`).join("\n")}`,
    schema: rowsOf({ due: { type: "string", format: "date" } }),
  })),
  "A line of 450,000 cells": extract(() => ({
    text: times(450_000, (index) => index % 10).join(),
    schema: ROWS,
  })),
  "5 tools of 1,990 fields": call(() => ({ query: SENTENCE, tools: tools(5, () => fields(1990)) })),
  "10,000 tools": call(() => ({ query: SENTENCE, tools: tools(10_000, () => fields(10)) })),
  "10,000 defaults": call(() => ({
    query: SENTENCE,
    tools: tools(10, () => fields(10)),
    defaults: byName(10_000, (index) => ({ size: index })),
  })),
  "49,000 pending values": call(() => ({
    query: "25",
    tools: tools(1, () => objectOf({ size: { type: "number" }, ids: { type: "array" } })),
    pending: { name: "send_0", missing: ["/size"], arguments: { ids: times(49_000, Number) } },
  })),
  "A call after 10,000 turns": call(() => ({
    query: SENTENCE,
    messages: turns(10_000),
    tools: tools(1, () => fields(4)),
  })),
  "A call from 20 kB": call(() => ({ query: sentences(20_000), tools: tools(1, () => fields(4)) })),
  "A call from 1 MB": call(() => ({ query: sentences(MILLION), tools: tools(1, () => fields(4)) })),
  "1,000 questions of 255 labels": evaluate(() => ({
    state: SENTENCE,
    questions: choices(1000, 255),
  })),
  "Their preflight": onTiny("preflight")(() => ({
    state: SENTENCE,
    questions: choices(1000, 255),
  })),
  "1,000 questions of 1,200 words": evaluate(() => ({
    state: SENTENCE,
    questions: byName(1000, () => noul(1200)),
  })),
  "1,000 questions of 800 words": evaluate(() => ({
    state: SENTENCE,
    questions: byName(1000, () => noul(800)),
  })),
  "Questions just past the work": evaluate(() => ({
    state: SENTENCE,
    questions: byName(1000, () => noul(520)),
  })),
  "255 options of 400 words": evaluate(() => ({
    state: SENTENCE,
    questions: { a: { type: "choice", criteria: byName(255, () => freshText(400)) } },
  })),
  "A question of 1 MB": evaluate(() => ({ state: SENTENCE, questions: { a: noul(170_000) } })),
  "100 questions on 60 kB": evaluate(() => ({
    state: sentences(60_000),
    questions: choices(100, 4),
  })),
  "A state of 1 MB": evaluate(() => ({ state: sentences(MILLION), questions: { a: noul(6) } })),
  "A state of 8 MB": evaluate(() => ({ state: sentences(8 * MILLION), questions: { a: noul(6) } })),
  "A state of 2 million numbers": evaluate(() => ({
    state: times(2 * MILLION, (index) => index % 1000),
    questions: { a: noul(6) },
  })),
  "A state of 450,000 keys": evaluate(() => ({
    state: byName(450_000, () => 0),
    questions: { a: noul(6) },
  })),
  "A state of 600,000 objects": evaluate(() => ({
    state: times(600_000, (index) => ({ a: [index % 1000] })),
    questions: { a: noul(6) },
  })),
  "1,000 examples of 8 kB": onTiny("teach")(() => taught(1000, 8000)),
  "1,000 examples by spelling": onTiny("teach")(() => ({
    ...taught(1000, 8000),
    spelling_only: true,
  })),
  "4,096 texts to embed": onTiny("embed")(() => ({ texts: times(4096, () => freshText(2)) })),
  "Texts of 1 MB to embed": onTiny("embed")(() => ({ texts: times(8, () => sentences(MILLION)) })),
  "A text of 1 MB, in passages": onTiny("embed")(() => ({
    texts: [sentences(MILLION)],
    kind: "passage",
    passages: true,
  })),
  "Too many passages, with no spaces": onTiny("embed")(() => ({
    texts: times(8, () => "a,".repeat(MILLION / 2)),
  })),
  "A chat of 10,000 turns": generate(() => ({ messages: turns(9999) })),
  "That chat, in a window": generate(() => ({ messages: turns(9999), sliding_window: true })),
  "Writing 5,000 fields": generate(() => ({ prompt: SENTENCE, schema: fields(5000) })),
  "Writing one of 99,000": generate(() => ({
    prompt: SENTENCE,
    schema: oneEnum(99_000),
    max_tokens: 30,
  })),
  "Writing one of 500 alternatives": generate(() => ({
    prompt: SENTENCE,
    schema: union(500),
    max_tokens: 40,
  })),
  "A regex of 100 kB": generate(() => ({
    prompt: SENTENCE,
    regex: times(8000, () => freshText(2)).join("|"),
  })),
};
