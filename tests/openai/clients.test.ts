// OpenAI's client and the AI SDK, unchanged, against a server with a preset and a chat model.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { TypeSafeClient } from "@typesafe-ai/sdk";
import { embedMany, generateText, Output, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { z } from "zod";
import { configFile, startServer } from "../server/support.ts";
import { ensurePack } from "../support/packs.ts";
import { faultOf, user, WEATHER } from "./support.ts";

const apiKey = "open-sesame";
const config = configFile({
  model: await ensurePack("standard"),
  backends: [{ name: "chat", model: await ensurePack("smollm2-135m-instruct") }],
});
const server = await startServer(["--config", config], { OFFHAND_TOKEN: apiKey });
await server.ready();
after(() => server.close());

const CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
const baseURL = `${server.url}/v1`;
const client = new OpenAI({ baseURL, apiKey, maxRetries: 0 });
const { completions } = client.chat;
const provider = createOpenAI({ baseURL, apiKey });
const compatible = createOpenAICompatible({
  name: "offhand",
  baseURL,
  apiKey,
  includeUsage: true,
  supportsStructuredOutputs: true,
});
const question = { model: "chat", messages: [user("What is the capital of France?")] };
const post = (path: string, body: unknown) =>
  server.post(path, body, { headers: { authorization: `Bearer ${apiKey}` } });

test("both clients list the models, and each id can be retrieved", async () => {
  const ids = (await client.models.list()).data.map(({ id }) => id);
  assert.deepEqual(ids, ["standard", "local", CHAT_MODEL, "chat"]);
  for (const id of ids) assert.equal((await client.models.retrieve(id)).id, id);
  assert.equal(await faultOf(client.models.retrieve("gpt-4o")), "404 model_not_found model");
  const cards = await new TypeSafeClient({ baseURL: server.url, apiKey }).models.list();
  assert.deepEqual(
    cards.map(({ name }) => name),
    ["standard", CHAT_MODEL],
  );
});

test("a chat is answered whole or as a stream, with its usage and its reason for stopping", async () => {
  const whole = await completions.create({ ...question, stop: ["."] });
  const [{ message, finish_reason }] = whole.choices;
  assert.match(message.content, /Paris$/);
  assert.deepEqual(
    [whole.object, whole.model, finish_reason],
    ["chat.completion", CHAT_MODEL, "stop"],
  );
  assert.equal(whole.usage.total_tokens, whole.usage.prompt_tokens + whole.usage.completion_tokens);

  const short = { ...question, max_completion_tokens: 3, stream_options: { include_usage: true } };
  const chunks = [];
  for await (const chunk of await completions.create({ ...short, stream: true }))
    chunks.push(chunk);
  const { usage, choices: none } = chunks.pop();
  const choices = chunks.map(({ choices: [choice] }) => choice);
  assert.deepEqual(
    [usage.prompt_tokens, usage.completion_tokens, none],
    [whole.usage.prompt_tokens, 3, []],
  );
  // How many tokens share a chunk depends on the machine's speed.
  const reasons = choices.map((choice) => String(choice.finish_reason));
  assert.match(reasons.join(), /^(null,)+length$/);
  assert.equal(choices[0].delta.role, "assistant");
  const text = choices.map(({ delta }) => delta.content ?? "").join("");
  assert.equal(text, message.content.split(" ").slice(0, 3).join(" "));
  assert.equal(new Set(chunks.map(({ id, model }) => id + model)).size, 1);
  const raw = await (await post("/v1/chat/completions", { ...short, stream: true })).text();
  assert.match(raw, /^(data: \{.*\}\n\n)+data: \[DONE\]\n\n$/);
});

test("a schema is enforced by the grammar on a chat model, and by extract on a preset", async () => {
  const Invoice = z.object({ supplier: z.string().max(30), total: z.int().max(9999) });
  const ask = (model: string, text: string) =>
    completions.parse({
      model,
      messages: [{ role: "developer", content: "Read the invoice." }, user(text)],
      response_format: zodResponseFormat(Invoice, "invoice"),
    });
  const text = "Invoice from Harbour Supplies. The total is 1,250 euros.";
  const [pointed, written] = [await ask("standard", text), await ask("chat", text)];
  assert.deepEqual(pointed.choices[0].message.parsed, {
    supplier: "Harbour Supplies",
    total: 1250,
  });
  assert.deepEqual(pointed.offhand.fields["/supplier"].span, [13, 29]);
  assert.deepEqual(Object.keys(written.choices[0].message.parsed), ["supplier", "total"]);
  assert.deepEqual([pointed.model, written.model], ["standard", CHAT_MODEL]);

  const [{ message }] = (await ask("standard", "An invoice from Harbour Supplies.")).choices;
  assert.deepEqual(
    [message.content, message.refusal],
    [null, "I did not find “total” in the text."],
  );
  const anyObject = { ...question, response_format: { type: "json_object" }, max_tokens: 16 };
  const { content } = (await completions.create(anyObject)).choices[0].message;
  assert.equal(JSON.parse(content).constructor, Object);
});

test("the client's own tool loop runs to its end, whichever model it names", async () => {
  for (const [model, stream] of [
    ["standard", false],
    ["chat", true],
  ] as const) {
    const asked = [];
    const run = (given: { city: string }) => {
      asked.push(given);
      return `It is 17 degrees in ${given.city}.`;
    };
    const runner = completions.runTools({
      model,
      stream,
      max_tokens: 40,
      messages: [user("What is the weather in Lisbon?")],
      tools: [
        { type: "function", function: { ...WEATHER.function, function: run, parse: JSON.parse } },
      ],
    });
    assert.match(await runner.finalContent(), /17/);
    assert.deepEqual(asked, [{ city: "Lisbon" }]);
    assert.deepEqual(
      runner
        .allChatCompletions()
        .map((one) => [one.model, one.choices[0].finish_reason === "tool_calls"]),
      [
        ["standard", true],
        [CHAT_MODEL, false],
      ],
    );
  }
});

test("where no tool fits, the model that was named replies", async () => {
  const reply = async (model: string) => {
    const completion = await completions.create({
      ...question,
      model,
      tools: [WEATHER],
      stop: ".",
    });
    return completion.choices[0].message.content;
  };
  assert.equal(await reply("standard"), "I have no tool for that.");
  assert.match(await reply("chat"), /Paris/);
  assert.match(await reply("auto"), /Paris/);
});

test("the AI SDK calls tools, streams, reads objects and embeds, through either provider", async () => {
  const weather = tool({
    description: WEATHER.function.description,
    inputSchema: z.object({ city: z.string() }),
    execute: async ({ city }) => `It is 17 degrees in ${city}.`,
  });
  const loop = {
    prompt: "What is the weather in Lisbon?",
    tools: { weather },
    stopWhen: stepCountIs(5),
    maxOutputTokens: 40,
  };
  const whole = await generateText({ ...loop, model: provider.chat("standard") });
  assert.deepEqual(whole.steps[0].toolCalls[0].input, { city: "Lisbon" });
  assert.equal(whole.steps.length, 2);
  assert.match(whole.text, /17/);
  const streamed = streamText({ ...loop, model: compatible("auto") });
  assert.equal(await streamed.text, whole.text);
  assert.equal((await streamed.totalUsage).totalTokens, whole.totalUsage.totalTokens);

  const output = Output.object({ schema: z.object({ degrees: z.int() }) });
  const read = await generateText({ ...loop, model: compatible("standard"), output });
  assert.deepEqual(read.output, { degrees: 17 });

  const values = ["a kitten", "a young cat"];
  const { embeddings } = await embedMany({ model: provider.embedding("standard"), values });
  assert.deepEqual(
    embeddings,
    (await (await post("/v1/embed", { texts: values })).json()).embeddings,
  );
  await assert.rejects(
    generateText({ model: provider("chat"), prompt: "Hi" }),
    /openai\.chat\(MODEL\)/,
  );
});

test("embeddings come as floats or in base64", async () => {
  const request = { model: "standard", input: "a kitten" };
  const packed = await client.embeddings.create({ ...request, dimensions: 384 });
  const plain = await client.embeddings.create({ ...request, encoding_format: "float" });
  assert.deepEqual([...packed.data[0].embedding], plain.data[0].embedding.map(Math.fround));
  assert.deepEqual([plain.model, plain.data[0].embedding.length], ["standard", 384]);
  assert.equal(
    plain.usage.total_tokens,
    (await (await post("/v1/embed", { texts: [request.input] })).json()).usage.input_tokens,
  );
});

test("a long text is embedded with its batch, and `kind` is passed on", async () => {
  const input = ["a kitten", "The cat sat on the mat. ".repeat(100)];
  const { data } = await client.embeddings.create({
    model: "standard",
    input,
    kind: "passage",
    encoding_format: "float",
  });
  const { embeddings } = await (await post("/v1/embed", { texts: input, kind: "passage" })).json();
  assert.deepEqual(
    data.map(({ embedding }) => embedding),
    embeddings,
  );
});

test("on our own routes too, `model` selects a backend, which alone answers", async () => {
  const record = {
    text: "Ann is 30.",
    schema: { type: "object", properties: { age: { type: "integer" } } },
  };
  const { provenance } = await (await post("/v1/extract", { ...record, model: "chat" })).json();
  assert.equal(provenance.backend, "chat");
  const { error } = await (await post("/v1/generate", { model: "standard", prompt: "Hi" })).json();
  assert.equal(error.details.reason, "unsupported_task");
});

test("what cannot be honoured is refused by name, and a default value is not", async () => {
  const image = { role: "user", content: [{ type: "image_url", image_url: { url: "data:," } }] };
  const format = (schema: object) => ({ type: "json_schema", json_schema: { name: "x", schema } });
  const unsupported = {
    n: 2,
    logprobs: true,
    frequency_penalty: 0.5,
    logit_bias: { 1: 5 },
    store: true,
    functions: [],
    web_search_options: {},
    temprature: 1,
  };
  const cases: [object, string][] = [
    ...Object.entries(unsupported).map(([name, value]) => [
      { [name]: value },
      `400 unsupported_parameter ${name}`,
    ]),
    [{ messages: [image] }, "400 unsupported_parameter messages[0].content[0]"],
    [{ tools: [{ type: "custom", custom: {} }] }, "400 unsupported_parameter tools[0].type"],
    [{ messages: [] }, "400 invalid_value messages"],
    [
      { messages: [{ role: "tool", content: "", tool_call_id: "x" }] },
      "400 invalid_value messages[0].tool_call_id",
    ],
    [{ tool_choice: WEATHER }, "400 invalid_value tool_choice"],
    [{ temperature: "hot" }, "400 invalid_value temperature"],
    [{ top_p: 2, stream: true }, "400 bad_fields top_p"],
    [{ response_format: format({ name: { type: "string" } }) }, "400 bad_fields response_format"],
    [{ messages: [user("word ".repeat(3000))] }, "400 context_length_exceeded messages"],
    [{ model: "gpt-4o" }, "404 model_not_found model"],
    [{ model: "standard" }, "400 unsupported_task model"],
    [{ model: "standard", response_format: { type: "json_object" } }, "400 unsupported_task model"],
    [{ routing: { deadline_ms: 0 } }, "504 deadline null"],
  ];
  for (const [given, expected] of cases) {
    assert.equal(await faultOf(completions.create({ ...question, ...given })), expected);
  }
  const embed = (given: object) =>
    faultOf(client.embeddings.create({ model: "standard", input: "x", ...given }));
  assert.equal(await embed({ dimensions: 256 }), "400 unsupported_parameter dimensions");
  assert.equal(await embed({ input: [[1, 2]] }), "400 invalid_value input");
  assert.equal(await embed({ input: [] }), "400 bad_fields input");
  assert.equal(await embed({ model: "chat" }), "400 unsupported_task model");
  assert.equal(
    await faultOf(client.withOptions({ apiKey: "wrong" }).models.list()),
    "401 invalid_request null",
  );

  const idle = {
    n: 1,
    presence_penalty: 0,
    logit_bias: {},
    logprobs: null,
    user: "u",
    seed: -1,
    tools: [],
  };
  const { usage } = await completions.create({ ...question, ...idle, max_tokens: 1 });
  assert.equal(usage.completion_tokens, 1);
});
