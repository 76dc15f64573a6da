// `call` and `extract` on chat models whose replies are known beforehand.

import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "offhand";
import { failure } from "../sdk/support.ts";
import { useEmptyCache } from "../support/packs.ts";
import { scriptedModel, TEMPLATES } from "./scripted-model.ts";
import { LIGHTS, NOW, TOOLS } from "./support.ts";

useEmptyCache();

async function saying(t, script, template = TEMPLATES.hermes, calls = true) {
  const offhand = await load({ model: scriptedModel(script, template, calls), threads: 1 });
  t.after(() => offhand.dispose());
  return offhand;
}

const opening = (name: string) => `{"name": "${name}", "arguments": {`;
const DIM = opening(LIGHTS.name);
const made = (calls) => calls.map((call) => [call.name, call.arguments]);
const spansIn = (text: string, fields) =>
  Object.fromEntries(
    Object.entries(fields).map(([pointer, { span }]) => [pointer, span && text.slice(...span)]),
  );

test("calls come with the input's own spelling, spans, and keys in any order", async (t) => {
  const offhand = await saying(t, [
    DIM,
    '"level": 30',
    ', "room": "élise\'s living_room"}}\n',
    opening("book_table"),
    '"day": "2026-06-16", "guests": 4, "at": "19:30"',
    [', "seating": "outdoor"', ', "seating": "indoor"'],
    "}}",
  ]);
  const query = "💡 Dim Élise’s Living  Room to thirty, and book for four tomorrow at 7:30 pm";
  const { outcome, calls, confidence } = await offhand.call({
    query,
    tools: TOOLS.slice(0, 3),
    now: NOW,
  });
  assert.equal(outcome, "calls");
  assert.deepEqual(made(calls), [
    [LIGHTS.name, { level: 30, room: "Élise’s Living  Room" }],
    ["book_table", { day: "2026-06-16", guests: 4, at: "19:30", seating: "outdoor" }],
  ]);
  assert.deepEqual(spansIn(query, calls[0].fields), {
    "/level": "thirty",
    "/room": "Élise’s Living  Room",
  });
  assert.deepEqual(spansIn(query, calls[1].fields), {
    "/day": "tomorrow",
    "/guests": "four",
    "/at": "7:30 pm",
    "/seating": undefined,
  });
  assert.equal(calls[0].fields["/room"].confidence, 1);
  assert.equal(calls[1].fields["/seating"].confidence, 0.5);
  assert.ok(calls[0].confidence > 0.9 && calls[1].confidence <= 0.5 && confidence <= 0.5);
});

test("what the input does not say is missing, or comes from the defaults", async (t) => {
  const offhand = await saying(t, [DIM, '"room": "bed", "level": 50}}']);
  const request = { query: "Dim the bedroom to 150", tools: [LIGHTS] };
  const { outcome, incomplete } = await offhand.call(request);
  assert.equal(outcome, "incomplete");
  assert.deepEqual(incomplete[0].arguments, {});
  assert.deepEqual(incomplete[0].missing, ["/room", "/level"]);

  const defaults = { room: "bedroom", other: 1, [LIGHTS.name]: { level: 5 } };
  const { calls } = await offhand.call({ ...request, defaults });
  assert.deepEqual(calls[0].arguments, { room: "bedroom", level: 5 });
  assert.deepEqual(calls[0].fields["/room"], { confidence: 1 });
});

test("a reply completes one pending call, and anything else drops or keeps them", async (t) => {
  const offhand = await saying(t, [DIM, '"room": "hall", "level": 30}}']);
  const timer = { name: "start_timer", arguments: {}, missing: ["/minutes"] };
  const dim = { name: LIGHTS.name, arguments: { level: 30 }, missing: ["/room"], confidence: 0.5 };
  const ask = (query: string, ...pending) =>
    offhand.call({ query, tools: TOOLS.slice(0, 2), pending });

  const answered = await ask("the hall", timer, dim);
  assert.deepEqual(made(answered.calls), [[LIGHTS.name, { room: "hall", level: 30 }]]);
  assert.deepEqual(spansIn("the hall", answered.calls[0].fields), {
    "/room": "hall",
    "/level": undefined,
  });
  assert.equal(answered.calls[0].confidence, 0.5);
  assert.deepEqual(answered.incomplete[0].missing, ["/minutes"]);

  const replaced = await ask("the hall to 30", timer, { ...dim, arguments: { level: 80 } });
  assert.deepEqual([replaced.calls[0].arguments.level, replaced.incomplete], [30, []]);
  assert.equal((await ask("what a day", dim)).outcome, "refused");
  const dropped = await ask("never mind", dim);
  assert.deepEqual([dropped.outcome, dropped.usage.input_tokens], ["refused", 0]);
});

test("a value may come from an earlier turn, and then has no span", async (t) => {
  const offhand = await saying(t, [DIM, '"room": "hall", "level": 30}}']);
  const messages = [{ role: "user", content: "dim the den to 30" }];
  const { calls } = await offhand.call({ messages, query: "the hall too", tools: [LIGHTS] });
  assert.deepEqual(made(calls), [[LIGHTS.name, { room: "hall", level: 30 }]]);
  assert.deepEqual(spansIn("the hall too", calls[0].fields), {
    "/room": "hall",
    "/level": undefined,
  });
});

test("to answer in words is to refuse", async (t) => {
  const offhand = await saying(t, ["Sorry"], TEMPLATES.hermes, false);
  const { outcome, confidence } = await offhand.call({ query: "Sing", tools: [LIGHTS] });
  assert.deepEqual([outcome, confidence], ["refused", 1]);
});

test("each kind of template gets calls in its own syntax", async (t) => {
  const hall = '"room": "hall", "level": 30}}';
  const scripts = {
    llama: [`{"name": "${LIGHTS.name}", "parameters": {`, hall],
    list: [`[${DIM}`, hall, `, ${DIM}"room": "Hall", "level": 5}}]`],
    xml: [DIM, hall],
  };
  const query = "hall to 30, then hall to 5";
  for (const [kind, script] of Object.entries(scripts)) {
    const offhand = await saying(t, script, TEMPLATES[kind], kind !== "llama");
    const { calls } = await offhand.call({ query, tools: [LIGHTS] });
    assert.deepEqual(
      calls.map(({ arguments: { level }, fields }) => [level, fields["/room"].span[0]]),
      [
        [30, 0],
        [5, 17],
      ].slice(0, kind === "list" ? 2 : 1),
      kind,
    );
  }
});

test("a loop of one call gives it once, with no confidence", async (t) => {
  // The last piece is never legal, so the model never stops opening calls.
  const offhand = await saying(t, ["\0\0"]);
  const { calls, confidence } = await offhand.call({ query: "Ring", tools: [{ name: "ring" }] });
  assert.deepEqual([made(calls), confidence], [[["ring", {}]], 0]);
});

test("any chat model extracts, and items that the text lacks are left out", async (t) => {
  const offhand = await saying(
    t,
    [
      '{"total": 1250.5, "due": "2026-06-16", "buyer": {"name": "John Doe"}',
      ', "pair": ["ghost", "tea"]',
      ', "lines": [{"item": "ghost"}, {"count": 2, "item": "TEA"}, {"item": "rye"}]}',
    ],
    TEMPLATES.plain,
    false,
  );
  const string = { type: "string" };
  const line = { properties: { item: string, count: { type: "integer" } }, required: ["count"] };
  const schema = {
    type: "object",
    properties: {
      id: string,
      buyer: { type: "object", properties: { name: string }, required: ["name"] },
      lines: { type: "array", items: { $ref: "#/$defs/line" } },
      pair: { type: "array", prefixItems: [string, string], items: false },
      total: { type: "number" },
      due: string,
    },
    required: ["id"],
    $defs: { line: { type: "object", ...line } },
  };
  const text = "Two tea and some rye, $1,250.50, due tomorrow.";
  const { value, missing, fields } = await offhand.extract({ text, schema, now: NOW });
  assert.deepEqual(value, {
    lines: [{ item: "tea", count: 2 }, { item: "rye" }],
    total: 1250.5,
    due: "tomorrow",
  });
  assert.deepEqual(missing, ["/id", "/lines/1/count"]);
  assert.equal(spansIn(text, fields)["/lines/0/count"], "Two");

  await failure(offhand.call({ query: "Dim", tools: [LIGHTS] }), "ineligible", "unsupported_task");
  await failure(offhand.extract({ text: "a ".repeat(2000), schema }), "ineligible", "too_long");
  await failure(offhand.extract({ text, schema: { contains: {} } }), "unsupported_schema");
});

test("a reply that does not end is refused, never cut", async (t) => {
  const offhand = await saying(t, ["\0\0"], TEMPLATES.plain, false);
  const schema = { type: "string", minLength: 900 };
  await failure(offhand.extract({ text: "Hi", schema }), "ineligible", "reply_too_long");
});

test("a template that names its tools and drops them is refused", async (t) => {
  const template = TEMPLATES.hermes.replace("if tools", "if tools and false");
  const offhand = await saying(t, [DIM], template);
  const request = { query: "Dim", tools: [LIGHTS] };
  await failure(offhand.call(request), "ineligible", "template_drops_input");
});
