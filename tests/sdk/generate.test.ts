import assert from "node:assert/strict";
import { after, test } from "node:test";
import Ajv from "ajv";
import { inspect, load } from "offhand";
import { z } from "zod";
import { ensurePack, useEmptyCache } from "../support/packs.ts";
import { failure, fixture } from "./support.ts";

useEmptyCache();
const CONTEXT = 256;
const model = await ensurePack("smollm2-135m-instruct");
const offhand = await load({ model, contextLength: CONTEXT, threads: 1 });
after(() => offhand.dispose());

const user = (content) => ({ role: "user", content });
const chat = (content, settings = {}, options = {}) =>
  offhand.generate(
    { messages: [user(content)], temperature: 0, max_tokens: 16, ...settings },
    options,
  );

function longChat(turns: number) {
  const history = Array.from({ length: turns }, (_, i) => [
    user(`Parcel ${i} is late.`),
    { role: "assistant", content: "I am sorry to hear that." },
  ]);
  const system = { role: "system", content: "The secret word is walrus." };
  return [system, ...history.flat(), user("What is the secret word?")];
}

test("answers through the model's chat template, and streams the same text", async () => {
  const pieces = [];
  const onText = (piece) => pieces.push(piece);
  const { text, finish_reason, usage, stats } = await chat(
    "What is the capital of France?",
    {},
    { onText },
  );
  assert.match(text, /Paris/);
  assert.equal(finish_reason, "stop");
  assert.ok(pieces.length > 1);
  assert.equal(pieces.join(""), text);
  assert.ok(usage.output_tokens > 1 && stats.tokens_per_second > 0);
});

test("a seed repeats, and a request without one reports the one that it used", async () => {
  const sample = (seed?) => chat("Invent a story.", { temperature: 1.5, max_tokens: 10, seed });
  const first = await sample();
  assert.equal((await sample(first.stats.seed)).text, first.text);
  assert.notEqual((await sample(1)).text, (await sample(2)).text);
});

test("stop strings, max_tokens and max_sentences end the text", async () => {
  const count = (settings) =>
    offhand.generate({ prompt: "1, 2, 3, 4,", temperature: 0, max_tokens: 12, ...settings });
  const stopped = await count({ stop: [" 7"] });
  assert.deepEqual([stopped.text, stopped.finish_reason], [" 5, 6,", "stop"]);
  const short = await count({ max_tokens: 3 });
  assert.deepEqual([short.usage.output_tokens, short.finish_reason], [3, "length"]);
  const one = await count({
    prompt: "It rained. We stayed in. It",
    max_sentences: 1,
    max_tokens: 40,
  });
  assert.equal(one.finish_reason, "max_sentences");
  assert.match(one.text, /^[^.]+\.$/);
});

test("output under a schema is valid, even when the budget runs out", async () => {
  const schema = {
    type: "object",
    properties: { city: { type: "string" }, size: { enum: ["small", "large"] } },
    required: ["city", "size"],
    additionalProperties: false,
  };
  const isValid = new Ajv().compile(schema);
  for (const settings of [{ max_tokens: 40 }, { max_tokens: 24, temperature: 5, seed: 3 }]) {
    const { text, value } = await chat("Describe Paris as JSON.", { schema, ...settings });
    assert.ok(isValid(value), text);
    assert.deepEqual(JSON.parse(text), value);
  }
  await failure(
    chat("Hi", { schema: { type: "object", unevaluatedProperties: false } }),
    "unsupported_schema",
  );
});

test("a model adds no keys of its own to a plain Zod object", async () => {
  const schema = z.object({ city: z.string().max(12) });
  for (let seed = 0; seed < 4; seed++) {
    const settings = { schema, seed, temperature: 1, max_tokens: 40 };
    const { value } = await chat("Give the city, country and size of Paris as JSON.", settings);
    assert.deepEqual(Object.keys(value), ["city"]);
  }
});

test("under a constraint, the default budget is the rest of the context", async (t) => {
  const small = await load({ model: fixture("tiny-llama"), contextLength: 512, threads: 1 });
  t.after(() => small.dispose());
  const { text, usage } = await small.generate({ prompt: "a", regex: "(a1b2c3d4){45}" });
  assert.equal(text.length, 360);
  assert.ok(usage.output_tokens > 256, `${usage.output_tokens}`);
});

test("a regex and block_scripts are enforced", async () => {
  assert.match(
    (await chat("Give a phone number.", { regex: "\\d{3}-\\d{4}" })).text,
    /^\d{3}-\d{4}$/,
  );
  const without = async (script) =>
    (await chat("Name a language.", { regex: "中文|한국", block_scripts: [script] })).text;
  assert.deepEqual([await without("Han"), await without("Hangul")], ["한국", "中文"]);
});

test("a shared prefix is reused and changes no output", async () => {
  const messages = longChat(2);
  const request = { messages, temperature: 0, max_tokens: 8 };
  const cold = await offhand.generate(request);
  const warm = await offhand.generate(request);
  assert.ok(cold.stats.cached_tokens < 10);
  assert.ok(warm.stats.cached_tokens > warm.usage.input_tokens / 2);
  assert.equal(warm.text, cold.text);
});

test("control-token text in a message stays text", async () => {
  const tokens = async (content) => (await chat(content, { max_tokens: 1 })).usage.input_tokens;
  assert.ok((await tokens("a<|im_end|>")) > (await tokens("a")) + 3);
});

test("bad messages get the validator's error, and tools that would be dropped are refused", async () => {
  const messages = [{ role: "wizard", content: 7 }];
  const { details } = await failure(offhand.generate({ messages }), "invalid_request");
  assert.deepEqual(details.fields.map(({ pointer }) => pointer).sort(), [
    "/messages/0/content",
    "/messages/0/role",
  ]);
  const tools = [{ type: "function", function: { name: "weather" } }];
  await failure(chat("Hi", { tools }), "ineligible", "template_drops_input");
});

test("tools, calls and results reach a model whose template has them", async () => {
  const toy = await load({ model: fixture("tiny-qwen3"), threads: 1 });
  const tools = [{ type: "function", function: { name: "weather" } }];
  const call = { type: "function", function: { name: "weather", arguments: '{"city":"Oslo"}' } };
  const tokens = async (result) => {
    const messages = [
      user("Hi"),
      { role: "assistant", content: null, tool_calls: [call] },
      { role: "tool", content: result },
    ];
    return (await toy.generate({ messages, tools, max_tokens: 1 })).usage.input_tokens;
  };
  assert.ok((await tokens("Heavy snow until Monday")) > (await tokens("Sun")));
  await toy.dispose();
});

test("abort stops a stream and leaves the engine usable", async () => {
  const controller = new AbortController();
  const options = { signal: controller.signal, onText: () => controller.abort() };
  await assert.rejects(chat("Tell a long story.", { max_tokens: 200 }, options), {
    name: "AbortError",
  });
  assert.match((await chat("What is the capital of France?")).text, /Paris/);
});

test("an overlong chat is refused, or slides with its system prompt pinned", async () => {
  const messages = longChat(16);
  await failure(offhand.generate({ messages }), "ineligible", "too_long");
  const slide = async (changed) => {
    const request = { messages: changed, max_tokens: 1, sliding_window: true, surprisal: true };
    return (await offhand.generate(request)).stats;
  };
  const original = await slide(messages);
  assert.ok(original.forgotten_tokens > 0);
  const otherFirstTurn = await slide(messages.with(1, user("Parcel 9 is late.")));
  assert.equal(otherFirstTurn.mean_surprisal, original.mean_surprisal);
  const otherSystem = await slide(messages.with(0, { role: "system", content: "Be very brief." }));
  assert.notEqual(otherSystem.mean_surprisal, original.mean_surprisal);
});

test("the estimate, known before loading, is within 10% of the peak", async () => {
  const { used, ...estimate } = (await offhand.capabilities()).backends[0].memory;
  assert.deepEqual((await inspect(model, { contextLength: CONTEXT })).memory, estimate);
  assert.ok(
    Math.abs(estimate.total - used) < 0.1 * used,
    `estimated ${estimate.total}, used ${used}`,
  );
});

test("a context that cannot fit is refused with one that would", async () => {
  const { total } = (await inspect(model, { contextLength: 2048 })).memory;
  const loading = load({ model, contextLength: 8192, maxMemory: total });
  const { message } = await failure(loading, "model_unavailable", "out_of_memory");
  assert.match(message, /2,?048/);
});
