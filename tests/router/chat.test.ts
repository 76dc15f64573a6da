// The provider openai-chat.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { inspect } from "node:util";
import { z } from "zod";
import { checkRouterOptions } from "../../web/sdk/options.ts";
import type { RemoteBackendOptions } from "../../web/sdk/types.ts";
import type { MockFault } from "../support/mock-backends.ts";
import type { ChatScript } from "../support/mock-chat.ts";
import {
  failureOf,
  optedIn,
  pointers,
  remote,
  routerOver,
  scripted,
  trail,
  verdict,
} from "./support.ts";

const apiKey = "sk-chat-9f8e7d6c5b4a39281706";
const routing = { allow_remote: true };
const light = z.object({ room: z.string(), level: z.int().min(0).max(100) });
const tools = [
  { name: "lights.dim", description: "Dims the lights", parameters: light },
  { type: "function", function: { name: "lights_dim" } },
] as const;
const dim = { query: "Dim the bedroom to 30", tools, routing };
const record = { text: "The hall is at 5.", schema: light, routing };
const story = { messages: [{ role: "user", content: "Hello" }], routing } as const;

async function chat(
  t: TestContext,
  script: ChatScript,
  options: Partial<RemoteBackendOptions> = {},
) {
  const server = await remote(t, { provider: "openai-chat", apiKey, script }, options);
  return { ...server, sent: () => JSON.parse(server.mock.requests.at(-1)?.text ?? "") };
}

test("a call comes back under the tool's own name, with spans and no confidence", async (t) => {
  const calls: ChatScript["calls"] = [
    ["lights_dim_0", '{"room": "bedroom", "level": 30}'],
    ["lights_dim", ""],
  ];
  const { offhand, sent } = await chat(t, { calls }, { model: "m", extraBody: { temperature: 0 } });
  const response = await offhand.call({ ...dim, now: "2026-03-01T09:00:00+01:00" });
  assert.deepEqual(
    response.calls.map((call) => [call.name, call.arguments]),
    [
      ["lights.dim", { room: "bedroom", level: 30 }],
      ["lights_dim", {}],
    ],
  );
  assert.deepEqual(response.calls[0].fields["/room"], { confidence: 0, span: [8, 15] });
  assert.deepEqual([response.outcome, response.confidence, response.model], ["calls", 0, "chat-1"]);
  assert.deepEqual(response.usage, { input_tokens: 21, output_tokens: 4 });
  const { model, temperature, messages } = sent();
  assert.deepEqual([model, temperature], ["m", 0]);
  assert.match(messages[0].content, /2026-03-01T09:00:00\+01:00/);
  assert.deepEqual(messages.slice(1), [{ role: "user", content: dim.query }]);
});

test("what the model leaves out is missing, and defaults and pending fill it in here", async (t) => {
  const { offhand, mock, sent } = await chat(t, { calls: [["lights_dim_0", { level: 30 }]] });
  const { outcome, incomplete } = await offhand.call(dim);
  assert.deepEqual([outcome, incomplete[0].missing], ["incomplete", ["/room"]]);
  assert.equal(sent().tools[0].function.parameters.required, undefined);

  const defaulted = await offhand.call({ ...dim, id: "PRIVATE", defaults: { room: "PRIVATE" } });
  assert.deepEqual(defaulted.calls[0].arguments, { room: "PRIVATE", level: 30 });
  assert.doesNotMatch(JSON.stringify(sent()), /PRIVATE|allow_remote/);

  mock.script = { calls: [["lights_dim_0", '{"room": "den"}']] };
  const completed = await offhand.call({ ...dim, query: "the den", pending: incomplete });
  assert.deepEqual(completed.calls[0].arguments, { room: "den", level: 30 });

  mock.script = { content: "I cannot do that." };
  assert.equal((await offhand.call(dim)).outcome, "refused");
});

test("a call's earlier turns are sent as turns, without the app's own", async (t) => {
  const { offhand, sent } = await chat(t, { calls: [["lights_dim_0", { room: "den", level: 3 }]] });
  const said = [
    { role: "user", content: "dim the hall to 3" },
    { role: "assistant", content: "Done." },
    { role: "user", content: "and the den" },
  ];
  const messages = [{ role: "system", content: "PRIVATE" }, ...said];
  const { calls } = await offhand.call({ ...dim, query: undefined, messages });
  assert.deepEqual(calls[0].fields["/room"].span, [8, 11]);
  assert.deepEqual(sent().messages.slice(1), said);
  assert.doesNotMatch(JSON.stringify(sent()), /PRIVATE/);
});

test("a record is checked, and may lack fields", async (t) => {
  const { offhand, mock, sent } = await chat(
    t,
    { content: '```json\n{"room": "hall", "level": 5}\n```' },
    { confidence: 0.8 },
  );
  const whole = await offhand.extract(record);
  assert.deepEqual(
    [whole.value, whole.missing, whole.confidence],
    [{ room: "hall", level: 5 }, [], 0.8],
  );
  assert.equal(sent().response_format.json_schema.schema.properties.level.maximum, 100);
  assert.match(sent().messages[0].content, /two ways as in [a-z]{2}/);
  assert.match(sent().messages[0].content, /The time is \d{4}-\d\d-\d\dT[\d:]{8}[+-]\d\d:\d\d\./);
  mock.script = { content: '{"room": "hall", "level": null}' };
  assert.deepEqual((await offhand.extract(record)).missing, ["/level"]);
});

test("a reply outside the schema is never returned, and the next backend is asked", async (t) => {
  const { offhand, backend, mock } = await chat(t, {});
  const withSpare = routerOver([backend, scripted("spare")]);
  const calling = (name: string, text: unknown): ChatScript => ({ calls: [[name, text]] });
  const cases: [ChatScript, "call" | "extract", string][] = [
    [calling("lights_dim_0", '{"room": "a", "level": 101}'), "call", "bad_reply"],
    [calling("lights_dim_0", '{"room": 1, "level": 1}'), "call", "bad_reply"],
    [calling("lights_dim_0", '{"room": '), "call", "bad_reply"],
    [calling("lights_dim_0", 7), "call", "bad_reply"],
    [calling(apiKey, "{}"), "call", "bad_reply"],
    [{ ...calling("lights_dim", "{}"), finish: "length" }, "call", "cut_short"],
    [{ ...calling("lights_dim", "{}"), finish: "model_length" }, "call", "cut_short"],
    [{ ...calling("lights_dim", "{}"), finish: "abort" }, "call", "cut_short"],
    [{}, "call", "bad_reply"],
    [{ refusal: "No." }, "call", "refused"],
    [{ content: "", finish: "content_filter" }, "extract", "refused"],
    [{ content: "Sure! The room is the hall." }, "extract", "bad_reply"],
    [{ content: "[".repeat(10_000) }, "extract", "bad_reply"],
    [{ content: '{"level": 1.5}' }, "extract", "bad_reply"],
  ];
  for (const [script, task, reason] of cases) {
    mock.script = script;
    const ask = (client: typeof offhand) =>
      task === "call" ? client.call(dim) : client.extract(record);
    const error = await failureOf(ask(offhand));
    assert.equal(verdict(error), `backend_failed ${reason}`, inspect(script));
    assert.doesNotMatch(inspect(error, { depth: null }), /9f8e7d/);
    assert.deepEqual(trail((await ask(withSpare)).provenance), [
      "far backend_failed",
      "spare answered",
    ]);
  }
});

test("a server's faults are named as a decision server's are", async (t) => {
  const { offhand, mock } = await chat(t, {}, { timeoutMs: 1000 });
  const saying = (status: number, body: unknown) => ({ status, body: JSON.stringify(body) });
  const deep = `{"choices":[{"message":{"tool_calls":[{"function":{"name":"a","arguments":${"[".repeat(1e5)}${"]".repeat(1e5)}}}]}}]}`;
  const faults: [MockFault, string][] = [
    [401, "backend_failed unauthorized"],
    [429, "backend_failed rate_limited"],
    [saying(400, { error: { message: "maximum context length is 8192" } }), "ineligible too_long"],
    [
      saying(200, { error: { message: `Upstream failed for ${apiKey}` } }),
      "backend_failed server_error",
    ],
    [saying(200, null), "backend_failed bad_reply"],
    [
      saying(200, { choices: [{ message: { content: 5, tool_calls: [null] } }] }),
      "backend_failed bad_reply",
    ],
    [{ status: 200, body: deep }, "backend_failed bad_reply"],
    [{ redirect: `${mock.url}/elsewhere` }, "backend_failed redirect"],
    ["html", "backend_failed bad_reply"],
    ["oversized", "backend_failed reply_too_large"],
    ["cut", "backend_failed unreachable"],
    ["stall", "timeout no_reply"],
  ];
  for (const [fault, expected] of faults) {
    mock.fault = fault;
    mock.requests.length = 0;
    const error = await failureOf(offhand.call(dim));
    const posts = mock.requests.filter(({ method }) => method === "POST");
    assert.deepEqual([verdict(error), posts.length], [expected, 1], inspect(fault));
    assert.doesNotMatch(inspect(error, { depth: null }), /9f8e7d/);
  }
});

test("nothing is sent without both opt-ins, or when the reply could not be checked", async (t) => {
  const { offhand, backend, mock } = await chat(t, {});
  const unenforceable = { type: "object", properties: { a: { $ref: "other.json" } } };
  const examples = [
    { state: "a", answer: "billing" },
    { state: "b", answer: "shipping" },
  ];
  const teaching = { ...optedIn.questions.team, examples, routing };
  const refusals: [Promise<unknown>, RegExp][] = [
    [offhand.call({ ...dim, routing: {} }), /^remote_not_allowed/],
    [routerOver([backend], { allowRemote: false }).extract(record), /^remote_not_allowed/],
    [
      offhand.call({ ...dim, tools: [{ name: "a", parameters: unenforceable }] }),
      /^unsupported_schema/,
    ],
    [offhand.extract({ ...record, schema: unenforceable }), /^unsupported_schema/],
    [offhand.generate({ ...story, schema: unenforceable }), /^unsupported_schema/],
    [offhand.generate({ ...story, block_scripts: ["Han"] }), /^ineligible unsupported_option/],
    [offhand.call({ ...dim, query: 5 as never }), /^invalid_request/],
    [offhand.evaluate(optedIn), /^ineligible unsupported_task/],
    [offhand.teach(teaching), /^ineligible unsupported_task/],
  ];
  const errors = await Promise.all(refusals.map(([call]) => failureOf(call)));
  for (const [index, error] of errors.entries()) assert.match(verdict(error), refusals[index][1]);
  assert.equal((await offhand.preflight(optedIn)).backends[0].reason, "unsupported_task");
  assert.deepEqual(mock.requests, []);
});

test("escalate_below compares a call's own confidence", async (t) => {
  const unrated = await chat(t, { content: "No." });
  const rated = await chat(t, { content: "No." }, { confidence: 0.9 });
  const request = { ...dim, routing: { ...routing, escalate_below: 0.5 } };
  const trailOf = async ({ backend }: typeof rated) =>
    trail((await routerOver([backend, scripted("spare")]).call(request)).provenance);
  assert.deepEqual(await trailOf(unrated), ["far escalated", "spare answered"]);
  assert.deepEqual(await trailOf(rated), ["far answered"]);
});

test("text streams in whole characters, greedily, with the settings that were given", async (t) => {
  const { offhand, mock, sent } = await chat(t, {
    content: ["Héllo ", "\ud83d", "\ude00", " 世界"],
    finish: "length",
  });
  const pieces: string[] = [];
  const onText = (piece: string) => void pieces.push(piece);
  const messages = [{ role: "user", content: "Hi", note: "PRIVATE" }] as const;
  const response = await offhand.generate(
    { messages, routing, max_tokens: 4, seed: 0 },
    { onText },
  );
  assert.deepEqual(pieces, ["Héllo ", "😀", " 世界"]);
  assert.deepEqual(
    [response.text, response.finish_reason, response.stats],
    ["Héllo 😀 世界", "length", null],
  );
  assert.equal(response.usage.output_tokens, 4);
  assert.deepEqual(sent(), {
    messages: [{ role: "user", content: "Hi" }],
    temperature: 0,
    seed: 0,
    max_tokens: 4,
    stream: true,
    stream_options: { include_usage: true },
  });

  mock.script = { content: ["All ", "at once"], ignoresStream: true };
  await offhand.generate({ prompt: "Hi", routing }, { onText });
  assert.equal(pieces.at(-1), "All at once");
});

test("a stream that breaks down is an error, and no other backend continues it", async (t) => {
  const { backend, mock } = await chat(t, {}, { timeoutMs: 1000 });
  const offhand = routerOver([backend, scripted("spare")]);
  const cases: [ChatScript["breakdown"], string][] = [
    ["cut", "backend_failed unreachable"],
    ["end", "backend_failed cut_short"],
    ["stall", "timeout no_reply"],
    [{ error: { message: "overloaded" } }, "backend_failed server_error"],
  ];
  for (const [breakdown, expected] of cases) {
    mock.script = { content: ["Once"], breakdown };
    const pieces: string[] = [];
    const error = await failureOf(
      offhand.generate(story, { onText: (piece) => pieces.push(piece) }),
    );
    assert.deepEqual([verdict(error), pieces], [expected, ["Once"]]);
  }

  mock.script = { content: ["Once"], breakdown: "stall" };
  const stop = new AbortController();
  const stopped = offhand.generate(story, {
    signal: stop.signal,
    onText: () => stop.abort("enough"),
  });
  await assert.rejects(stopped, (reason) => reason === "enough");
  await mock.requests.at(-1)?.closed;
});

test("text under a schema or a regex reaches onText only once it matches", async (t) => {
  const { offhand, mock } = await chat(t, { content: ['{"room": "a",', ' "level": 1}'] });
  const pieces: string[] = [];
  const options = { onText: (piece: string) => void pieces.push(piece) };
  const { value, text } = await offhand.generate({ ...story, schema: light }, options);
  assert.deepEqual([value, pieces.splice(0)], [{ room: "a", level: 1 }, [text]]);

  mock.script = { content: '{"room": "a"}' };
  for (const constraint of [{ schema: light }, { regex: "[0-9]+" }]) {
    const error = await failureOf(offhand.generate({ ...story, ...constraint }, options));
    assert.deepEqual([verdict(error), pieces], ["backend_failed bad_reply", []]);
  }
  mock.script = { content: "42" };
  assert.equal((await offhand.generate({ ...story, regex: "[0-9]+" })).text, "42");
});

test("the chat options are checked at load", async () => {
  const backend = { name: "far", provider: "openai-chat", url: "http://localhost" } as const;
  const backends = [
    { ...backend, confidence: 2, extraBody: [] as never },
    { ...backend, name: "other", provider: "kev", confidence: 1 } as const,
  ];
  const error = await failureOf((async () => checkRouterOptions({ backends }))());
  assert.deepEqual(pointers(error), [
    "/backends/0/confidence",
    "/backends/0/extraBody",
    "/backends/1/confidence",
  ]);
});
