// What the provider openai-chat does about each server's own ways.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { inspect } from "node:util";
import { Ajv2020 } from "ajv/dist/2020.js";
import { z } from "zod";
import type { ChatMessage, RemoteBackendOptions } from "../../web/sdk/types.ts";
import type { ChatScript } from "../support/mock-chat.ts";
import type { ChatMock } from "../support/mock-chat-servers.ts";
import { failureOf, pointers, remote, verdict } from "./support.ts";

const routing = { allow_remote: true };
const words = (count: number) => "word ".repeat(count);
const string = { type: "string" };
const named = { type: "object", properties: { name: string }, required: ["name"] };
const OLLAMA: ChatMock = { server: "ollama" };
const OLD_OLLAMA: ChatMock = { server: "ollama", version: "0.9.6" };
const HIDDEN_OLLAMA: ChatMock = { server: "ollama", proxied: true };

async function serving(
  t: TestContext,
  chat: ChatMock,
  script: ChatScript = { content: '{"name": "Ann"}' },
  options: Partial<RemoteBackendOptions> = {},
) {
  const server = await remote(t, { provider: "openai-chat", chat, script }, options);
  return { ...server, seen: () => server.mock.seen.at(-1) ?? assert.fail("Nothing was asked.") };
}

const accepts = (schema: object | undefined, value: unknown) =>
  new Ajv2020({ strict: false, validateFormats: false }).validate(schema ?? false, value);

const longChat = (turns: number): ChatMessage[] =>
  Array.from({ length: 2 * turns - 1 }, (_, index) => ({
    role: index % 2 ? "assistant" : "user",
    content: `${index} ${words(39)}`,
  }));

const CUTTERS: [ChatMock, string][] = [
  [OLLAMA, "ineligible too_long"],
  [OLD_OLLAMA, "backend_failed truncated"],
  [HIDDEN_OLLAMA, "backend_failed truncated"],
  [{ server: "llamacpp" }, "ineligible too_long"],
  [{ server: "llamacpp", version: "5000" }, "backend_failed truncated"],
  [{ server: "lmstudio" }, "backend_failed truncated"],
  [{ server: "koboldcpp" }, "backend_failed truncated"],
];

for (const [chat, refusal] of CUTTERS) {
  test(`${inspect(chat)} never answers part of a prompt`, async (t) => {
    const { offhand } = await serving(t, { ...chat, context: 200 });
    const extract = (text: string) => offhand.extract({ text, schema: named, routing });
    const tools = [{ name: "greet", parameters: named }];
    const tooLong = [
      () => extract(`Ann ${words(200)}`),
      () => offhand.call({ query: words(200), tools, routing }),
      () => offhand.generate({ messages: longChat(4), routing }),
    ];
    for (const ask of tooLong) assert.equal(verdict(await failureOf(ask())), refusal);
    assert.deepEqual((await extract(`Ann ${words(100)}`)).value, { name: "Ann" });
  });

  test(`${inspect(chat)} forgets old turns only with sliding_window`, async (t) => {
    const { offhand, seen } = await serving(t, { ...chat, context: 200 });
    const system = { role: "system", content: "Be brief." } as const;
    const request = { messages: [system, ...longChat(4)], sliding_window: true, routing };
    await offhand.generate(request);
    const starts = seen().messages.map(({ content }) => content.split(" ")[0]);
    assert.deepEqual(starts, ["Be", "4", "5", "6"]);
    const single = offhand.generate({
      ...request,
      messages: [{ role: "user", content: words(201) }],
    });
    assert.equal(verdict(await failureOf(single)), refusal);
  });
}

const TRUNCATED = "backend_failed truncated";
const GATEWAY = { proxied: true, anonymous: true };
/** Tokens to the mock, and no words to the SDK, so that only a measurement can show a cut. */
const marks = (count: number) => "# ".repeat(count);

async function extracting(t: TestContext, chat: ChatMock) {
  const { offhand, mock } = await serving(t, chat);
  // The prompt gives the time, so a tick of the clock would miss the server's cache.
  const now = "2026-03-04T09:30:00+01:00";
  const outcome = (text: string) =>
    offhand.extract({ text, schema: named, now, routing }).then(() => "answered", verdict);
  const posts = () => mock.requests.splice(0).filter(({ method }) => method === "POST").length;
  const overhead = async () => {
    await outcome("Ann");
    return mock.seen[0].tokens - 1;
  };
  return { outcome, posts, overhead };
}

test("an older llama.cpp's erased blocks are found, and its whole context can be used", async (t) => {
  for (const version of ["3000", "4500", "5000"]) {
    const { outcome } = await extracting(t, { server: "llamacpp", version });
    for (const text of [words(9000), marks(9000), marks(4100)]) {
      assert.equal(await outcome(text), TRUNCATED, version);
    }
    assert.equal(await outcome(marks(4000)), "answered", version);
  }
});

test("without its tokenizer, an older llama.cpp is trusted with half its context", async (t) => {
  const { outcome } = await extracting(t, { server: "llamacpp", version: "5000", proxied: true });
  assert.deepEqual(
    [await outcome(marks(9000)), await outcome(marks(1900))],
    [TRUNCATED, "answered"],
  );
  const refuses = await extracting(t, { server: "llamacpp", version: "6500", proxied: true });
  assert.equal(await refuses.outcome(marks(4000)), "answered");
});

test("LM Studio's loss of a turn in the middle is found", async (t) => {
  const { offhand } = await serving(t, { server: "lmstudio", context: 200 });
  const chat = (middle: number): ChatMessage[] => [
    { role: "user", content: "Write" },
    { role: "assistant", content: marks(middle) },
    { role: "user", content: "Shorten it" },
  ];
  assert.equal(
    verdict(await failureOf(offhand.generate({ messages: chat(300), routing }))),
    TRUNCATED,
  );
  await offhand.generate({ messages: chat(150), routing });
});

test("KoboldCpp's cut to make room for max_tokens is found", async (t) => {
  for (const max_tokens of [5, 6, 7, 100]) {
    const { offhand } = await serving(t, { server: "koboldcpp", context: 200 });
    for (const length of [201 - max_tokens, 300]) {
      const asked = offhand.generate({ prompt: marks(length), max_tokens, routing });
      assert.equal(verdict(await failureOf(asked)), TRUNCATED);
    }
  }
});

test("an unknown server's count gives its cut away, by being low or round", async (t) => {
  const cases: [ChatMock, string][] = [
    [OLLAMA, words(9000)],
    [OLLAMA, marks(9000)],
    [{ ...OLLAMA, context: 2051 }, marks(9000)],
    [{ ...OLLAMA, context: 3333 }, words(5000)],
    [{ ...OLLAMA, context: 333 }, "文字文字 ".repeat(500)],
    [{ server: "llamacpp", version: "5000" }, words(9000)],
  ];
  for (const [chat, text] of cases) {
    const { outcome } = await extracting(t, { ...chat, ...GATEWAY });
    assert.equal(await outcome(text), TRUNCATED, inspect(chat));
  }
  const { offhand } = await serving(t, { ...OLLAMA, ...GATEWAY });
  const messages = [{ role: "user", content: words(5000) } as const, ...longChat(2).slice(1)];
  const streamed = offhand.generate({ messages, routing }, { onText: () => {} });
  assert.equal(verdict(await failureOf(streamed)), TRUNCATED);
});

test("a whole prompt costs one request, or two if its count is round by chance", async (t) => {
  const { outcome, posts, overhead } = await extracting(t, { server: "openai" });
  const round = 2048 - (await overhead());
  posts();
  assert.deepEqual([await outcome(words(3000)), posts()], ["answered", 1]);
  assert.deepEqual([await outcome(words(round)), posts()], ["answered", 2]);
});

test("cached tokens that are counted apart, or no counts, are not taken for a cut", async (t) => {
  const cases: [ChatMock["usage"], number][] = [
    [() => undefined, 1],
    [() => ({ prompt_tokens: 0 }), 1],
    [
      (all, cached) => ({ prompt_tokens: all, prompt_tokens_details: { cached_tokens: cached } }),
      1,
    ],
    [
      (all, cached) => ({
        prompt_tokens: all - cached,
        prompt_tokens_details: { cached_tokens: cached },
      }),
      1,
    ],
    [(all, cached) => ({ prompt_tokens: all - cached, cache_read_input_tokens: cached }), 1],
    [(all) => ({ prompt_tokens: 3, cache_creation_input_tokens: all - 3 }), 1],
    [(all, cached) => ({ prompt_tokens: all - cached }), 2],
  ];
  for (const [usage, requests] of cases) {
    const { outcome, posts } = await extracting(t, { server: "openai", usage });
    assert.deepEqual([await outcome(words(3000)), posts()], ["answered", 1], String(usage));
    assert.deepEqual([await outcome(words(3000)), posts()], ["answered", requests], String(usage));
  }
  for (const [usage] of cases.slice(2)) {
    const { outcome } = await extracting(t, { ...OLLAMA, ...GATEWAY, usage });
    const outcomes = [await outcome(words(4200)), await outcome(words(4200))];
    assert.deepEqual(outcomes, [TRUNCATED, TRUNCATED], String(usage));
  }
});

test("a reply that is a bare JSON value is a bad reply", async (t) => {
  const { offhand, mock } = await serving(t, {});
  mock.fault = { status: 200, body: "5" };
  const error = await failureOf(offhand.generate({ prompt: "Hi", routing }));
  assert.equal(verdict(error), "backend_failed bad_reply");
});

test("an older Ollama's reply may not push the prompt out, and a cut prompt is not streamed", async (t) => {
  const { offhand } = await serving(t, { ...OLD_OLLAMA, context: 200 });
  const pieces: string[] = [];
  const onText = (piece: string) => void pieces.push(piece);
  const streaming = offhand.generate({ prompt: words(300), routing }, { onText });
  assert.deepEqual([verdict(await failureOf(streaming)), pieces], ["backend_failed truncated", []]);
  const crowded = offhand.generate({ prompt: words(197), routing });
  assert.equal(verdict(await failureOf(crowded)), "backend_failed truncated");
  await offhand.generate({ prompt: words(196), routing });
});

test("Ollama is found once, at any address, and its own route is used", async (t) => {
  const { mock } = await serving(t, OLLAMA, { content: ["Hé", "llo"] });
  const { offhand } = await serving(t, {}, {}, { url: `${mock.url}/v1/`, model: "m" });
  const pieces: string[] = [];
  const request = { prompt: "PRIVATE", routing };
  const streamed = await offhand.generate(request, { onText: (piece) => pieces.push(piece) });
  assert.deepEqual(
    [pieces, streamed.usage],
    [["Hé", "llo"], { input_tokens: 1, output_tokens: 4 }],
  );
  assert.equal((await offhand.generate(request)).text, "Héllo");
  assert.deepEqual(
    mock.requests.map(({ method, path, text }) => [method, path, text.includes("PRIVATE")]),
    [
      ["GET", "/v1/models", false],
      ["GET", "/api/version", false],
      ["POST", "/api/chat", true],
      ["POST", "/api/chat", true],
    ],
  );
  assert.equal(JSON.parse(mock.requests[3].text).shift, false);
});

test("a reply that Ollama gave up on, or had no room for, is not whole", async (t) => {
  for (const chat of [OLLAMA, HIDDEN_OLLAMA]) {
    const { offhand, mock } = await serving(t, chat, { content: "la la", finish: null });
    const abandoned = offhand.generate({ prompt: "Sing", routing });
    assert.equal(verdict(await failureOf(abandoned)), "backend_failed cut_short");
    mock.script = { content: "{}", finish: "length" };
    const cut = offhand.extract({ text: "Ann", schema: named, routing });
    assert.equal(verdict(await failureOf(cut)), "backend_failed cut_short");
  }
});

test("extraBody keeps its meaning on Ollama's route, and can lengthen the context", async (t) => {
  const extraBody = {
    temperature: 0.3,
    max_tokens: 9,
    stop: "END",
    reasoning_effort: "none",
    options: { num_ctx: 9000 },
    truncate: true,
  };
  const { offhand, mock, seen } = await serving(t, OLLAMA, undefined, { extraBody });
  await offhand.extract({ text: words(5000), schema: named, routing });
  assert.deepEqual(seen().settings, {
    temperature: 0.3,
    num_predict: 9,
    stop: ["END"],
    num_ctx: 9000,
  });
  const { think, truncate } = JSON.parse(mock.requests.at(-1)?.text ?? "");
  assert.deepEqual([think, truncate], [false, false]);
});

test("OpenRouter is told not to cut the prompt, nor to drop a setting", async (t) => {
  const { mock } = await serving(t, { server: "openrouter", context: 200 });
  const real = fetch;
  const url = "https://openrouter.ai/api";
  t.mock.method(globalThis, "fetch", (to: string, init: RequestInit) =>
    real(mock.url + new URL(to).pathname, init),
  );
  const { offhand } = await serving(t, {}, {}, { url, extraBody: { provider: { sort: "price" } } });
  const long = offhand.extract({ text: words(300), schema: named, routing });
  assert.equal(verdict(await failureOf(long)), "ineligible too_long");
  await offhand.generate({ prompt: "Hi", top_k: 5, routing });
  const { provider } = JSON.parse(mock.requests.at(-1)?.text ?? "");
  assert.deepEqual(provider, { require_parameters: true, sort: "price" });
});

test("each setting goes under the name that the server reads, or is refused", async (t) => {
  const settings = { top_k: 5, min_p: 0.1, repetition_penalty: 1.2 };
  const filters = { temperature: 0, top_k: 5, min_p: 0.1 };
  const cases: [ChatMock, object | string[]][] = [
    [OLLAMA, { ...filters, repeat_penalty: 1.2 }],
    [{ server: "llamacpp" }, { ...filters, repeat_penalty: 1.2 }],
    [{ server: "vllm" }, { ...filters, repetition_penalty: 1.2 }],
    [{ server: "ollama", version: "0.24.0" }, ["/repetition_penalty"]],
    [{ server: "lmstudio" }, ["/min_p"]],
    [HIDDEN_OLLAMA, ["/top_k", "/min_p", "/repetition_penalty"]],
    [{ server: "openai" }, ["/top_k", "/min_p", "/repetition_penalty"]],
  ];
  for (const [chat, expected] of cases) {
    const { offhand, mock, seen } = await serving(t, chat);
    const asked = offhand.generate({ prompt: "Hi", ...settings, routing });
    if (Array.isArray(expected)) {
      const error = await failureOf(asked);
      assert.deepEqual(
        [verdict(error), pointers(error)],
        ["ineligible unsupported_option", expected],
      );
      assert.deepEqual(mock.seen, []);
      await offhand.generate({ prompt: "Hi", top_k: 0, min_p: 0, repetition_penalty: 1, routing });
    } else {
      await asked;
      assert.deepEqual(seen().settings, expected);
    }
    await offhand.extract({ text: "Ann", schema: named, routing });
    assert.equal(seen().settings.temperature, 0);
  }
});

test("a reasoning model's two refusals are learnt at any address", async (t) => {
  const { offhand, mock, seen } = await serving(t, { server: "openai", reasons: true });
  const request = { prompt: "Hi", max_tokens: 7, routing };
  await offhand.generate(request);
  mock.requests.length = 0;
  await offhand.generate(request);
  assert.deepEqual([seen().settings.max_completion_tokens, mock.requests.length], [7, 1]);
  const chosen = offhand.generate({ ...request, temperature: 0.5 });
  assert.equal(verdict(await failureOf(chosen)), "backend_failed rejected");
});

test("earlier tool calls go in the shape that the route takes", async (t) => {
  const call = { name: "weather", arguments: { city: "Oslo" } };
  const asText = { id: "a", function: { ...call, arguments: '{"city":"Oslo"}' } };
  const messages: ChatMessage[] = [
    { role: "user", content: "Weather?" },
    { role: "assistant", content: null, tool_calls: [call, { function: call }, asText] },
    ...["1", "2", "3"].map((content) => ({ role: "tool", content }) as const),
  ];
  for (const chat of [OLLAMA, HIDDEN_OLLAMA, { server: "openai" } as const]) {
    const { offhand, mock } = await serving(t, chat);
    await offhand.generate({ messages, routing });
    const [, { tool_calls }, ...results] = mock.seen[0].messages;
    const expected = chat === OLLAMA ? call : asText.function;
    for (const [index, { id, function: made }] of tool_calls.entries()) {
      assert.deepEqual([made, results[index].tool_call_id], [expected, id]);
    }
    if (chat === OLLAMA) assert.equal(results[0].tool_name, "weather");
  }
});

const either = {
  type: "object",
  properties: { email: string, phone: string },
  oneOf: [{ required: ["email"] }, { required: ["phone"] }],
};
const shape = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("dot"), size: z.int() }),
  z.object({ kind: z.literal("line"), length: z.int() }),
]);
const tree = {
  type: "array",
  items: {
    type: "object",
    properties: { name: string, children: { $ref: "#" } },
    required: ["name"],
  },
};
const holding = (property: object, more: object = {}) => ({
  type: "object",
  properties: { a: property },
  ...more,
});

/** Schemas, each with a value that it allows. */
const SCHEMAS: [object, unknown][] = [
  [either, { phone: "1" }],
  [
    holding({ oneOf: [named, { ...named, properties: { id: string }, required: ["id"] }] }),
    { a: { id: "1" } },
  ],
  [{ ...named, not: { required: ["banned"] } }, { name: "Ann" }],
  [{ ...named, not: { $ref: "#/$defs/b" }, $defs: { b: { required: ["b"] } } }, { name: "Ann" }],
  [holding(string, { if: { required: ["b"] }, else: { properties: { c: string } } }), { a: "x" }],
  [holding({ const: { required: ["x"] } }), { a: { required: ["x"] } }],
  [holding({ type: "array" }), { a: [1] }],
  [
    holding({ $ref: "#city" }, { definitions: { c: { $anchor: "city", ...string } } }),
    { a: "Oslo" },
  ],
  [{ $ref: "#/definitions/a~1b", definitions: { "a/b": named } }, { name: "Ann" }],
  [{ allOf: [named, holding({ allOf: [{ $ref: "#" }] })] }, { name: "Ann", a: { name: "Bo" } }],
  [z.object({ mail: z.email(), code: z.string().regex(/^\d+$/) }), { mail: "a@b.no", code: "12" }],
  [shape, { kind: "line", length: 3 }],
];

for (const server of ["openai", "ollama", "llamacpp"] as const) {
  test(`${server} is sent schemas that it takes, and that allow the right value`, async (t) => {
    const { offhand, mock, seen } = await serving(t, { server });
    const roots: typeof SCHEMAS = [
      [tree, [{ name: "a", children: [{ name: "b" }] }]],
      [{ enum: ["red", "blue"] }, "red"],
    ];
    for (const [schema, value] of [...SCHEMAS, ...roots]) {
      const asks = [
        () => offhand.extract({ text: "Some text", schema, routing }),
        () => offhand.generate({ prompt: "Write", schema, routing }),
      ];
      for (const ask of asks) {
        // The first answer shows how the reply was asked for.
        await ask().catch(() => {});
        const written = seen().schema?.properties?.value ? { value } : value;
        assert.ok(accepts(seen().schema, written), JSON.stringify(seen().schema));
        mock.script = { content: JSON.stringify(written) };
        assert.deepEqual((await ask()).value, value);
      }
    }
    for (const [parameters, value] of SCHEMAS) {
      mock.script = { calls: [["act", value]] };
      const { calls } = await offhand.call({
        query: "Go",
        tools: [{ name: "act", parameters }],
        routing,
      });
      assert.deepEqual(calls[0].arguments, value);
      const [sent] = seen().tools;
      assert.ok(accepts(sent.parameters, value), JSON.stringify(sent));
      for (const name of Object.keys(value as object))
        assert.ok(sent.parameters.properties[name], name);
    }
  });
}

test("a rule that is not sent as a keyword is still said, and still checked", async (t) => {
  const { offhand, mock, seen } = await serving(t, OLLAMA, { content: "{}" });
  const extract = () => offhand.extract({ text: "Call 1", schema: either, routing });
  assert.notDeepEqual((await extract()).missing, []);
  assert.match(seen().messages[0].content, /oneOf.*required.*email/);
  mock.script = { content: '{"email": "a", "phone": "1"}' };
  assert.equal(verdict(await failureOf(extract())), "backend_failed bad_reply");
});

test("a grammar keeps the properties beside a union, and does not multiply definitions", async (t) => {
  const { offhand, seen } = await serving(t, { server: "llamacpp" });
  const beside = { ...named, anyOf: [holding(string), { properties: { b: {} } }] };
  await offhand.extract({ text: "Ann", schema: beside, routing });
  const { properties, anyOf } = seen().schema ?? {};
  assert.deepEqual([Object.keys(properties), anyOf], [["name", "a", "b"], undefined]);
  assert.match(String(properties.b.type), /string/);

  const next = (index: number) => ({ allOf: [{ $ref: `#/$defs/${index + 1}` }] });
  const levels = Array.from({ length: 16 }, (_, index) => ({
    properties: { left: next(index), right: next(index) },
  }));
  const schema = { ...next(-1), $defs: { ...levels, 16: string } };
  await offhand.generate({ prompt: "Write", schema, routing });
  const { length } = JSON.stringify(seen().schema);
  assert.ok(length < 10_000, `${length} characters`);
});

test("Ollama's model learns all that a tool's schema says", async (t) => {
  const parameters = {
    type: "object",
    properties: {
      to: { $ref: "#/$defs/place" },
      mode: { const: "fast" },
      day: { type: "string", format: "date", description: "When" },
      seats: { type: "integer", minimum: 1, maximum: 9 },
      meal: { oneOf: [{ const: "fish" }, { const: "none" }] },
      note: true,
    },
    $defs: { place: { type: "object", properties: { postcode: string } } },
  };
  for (const chat of [OLLAMA, HIDDEN_OLLAMA]) {
    const { offhand, seen } = await serving(t, chat, { calls: [["book", { seats: 2 }]] });
    await offhand.call({ query: "Book", tools: [{ name: "book", parameters }], routing });
    const [{ description, parameters: read }] = seen().tools;
    const { to, mode, day, seats, meal } = read.properties;
    assert.deepEqual([to.type, mode.enum, meal.enum], ["object", ["fast"], ["fish", "none"]]);
    assert.match(description, /place.*postcode/);
    assert.match(day.description, /^When.*"format":"date"/);
    assert.match(seats.description, /"minimum":1,"maximum":9/);
  }
});

test("a wrapped value is unwrapped as it was written", async (t) => {
  const content = '{"value": [12345678901234567890]}';
  const { offhand } = await serving(t, { server: "openai" }, { content });
  const { text } = await offhand.generate({ prompt: "Count", schema: { type: "array" }, routing });
  assert.equal(text, "[12345678901234567890]");
});
