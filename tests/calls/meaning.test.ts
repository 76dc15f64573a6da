// What the pointer and its check make of awkward requests, on tools that training did not have.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { load } from "offhand";
import { readRows } from "../../scripts/accuracy/sets.ts";
import { root } from "../../scripts/setup/paths.ts";
import { gradeHeldOutCall } from "../../scripts/train/held-out.ts";
import { failure } from "../sdk/support.ts";
import { ensurePack } from "../support/packs.ts";
import { LIGHTS, made, object, TOOLS } from "./support.ts";

const loaded = async (name: string) =>
  load({ model: await ensurePack(name), tasks: ["call"], threads: 1 });
const models = { standard: await loaded("standard"), tiny: await loaded("tiny") };
after(() => Promise.all(Object.values(models).map((offhand) => offhand.dispose())));
const { standard } = models;

const SPRINKLERS = {
  name: "run_sprinklers",
  description: "Water a part of the garden",
  parameters: object({
    zone: { enum: ["lawn", "orchard", "rose bed"], description: "Where to water" },
    minutes: { type: "integer", maximum: 90, description: "For how long" },
  }),
};
const water = (query: string, more = {}) => standard.call({ query, tools: [SPRINKLERS], ...more });
const zones = ({ calls }) => calls.map((call) => call.arguments.zone);
const dim = (room: string, level: number) => [LIGHTS.name, { room, level }];

// Of 48 requests. Each floor is a few under what the preset gets.
for (const [name, floor, mostConfidentlyWrong] of [
  ["standard", 37, 4],
  ["tiny", 32, 4],
]) {
  test(`${name} keeps its accuracy on held-out requests`, async (t) => {
    let [right, confidentlyWrong] = [0, 0];
    for (const row of readRows(join(root, "tests/fixtures/held-out-calls.jsonl"))) {
      const { query, messages, tools } = row;
      const response = await models[name].call({ query, messages, tools });
      const verdict = gradeHeldOutCall(response, row);
      if (verdict.right) right++;
      else if (response.calls.length > 0 && verdict.confidence >= 0.6) confidentlyWrong++;
    }
    t.diagnostic(`${right} right, ${confidentlyWrong} confidently wrong`);
    assert.ok(right >= floor && confidentlyWrong <= mostConfidentlyWrong);
  });
}

test("`all` and `all except` give a call for each option", async () => {
  assert.deepEqual(zones(await water("water all the zones")), ["lawn", "orchard", "rose bed"]);
  assert.deepEqual(zones(await water("water every zone except the orchard")), ["lawn", "rose bed"]);
});

test("a value that does not fit an optional field is asked for, and no default stands in", async () => {
  const defaults = { zone: "lawn", minutes: 5 };
  for (const [query, pointer] of [
    ["water the vegetable patch for 10 minutes", "/zone"],
    ["water the orchard for 500 minutes", "/minutes"],
  ]) {
    const { calls, incomplete } = await water(query, { defaults });
    assert.deepEqual([calls, incomplete.map((call) => call.missing)], [[], [[pointer]]], query);
  }
});

test("a relative amount does not fill an absolute field", async () => {
  const { calls, incomplete } = await standard.call({
    query: "dim the hall lights by 20",
    tools: TOOLS,
  });
  assert.deepEqual([calls, incomplete[0].missing], [[], ["/level"]]);
});

test("a command that is worded as a prohibition is a call, and not a confident one", async () => {
  const limit = {
    name: "limit_volume",
    description: "Set the highest volume that the speaker may play at",
    parameters: object({ max: { type: "integer", description: "The highest volume" } }),
  };
  const response = await standard.call({ query: "never play louder than 60", tools: [limit] });
  assert.deepEqual(made(response), [[limit.name, { max: 60 }]]);
  assert.ok(response.confidence <= 0.5);
});

test("a follow-up may give several values", async () => {
  const lacking = (given: object, ...missing: string[]) => ({
    name: LIGHTS.name,
    arguments: given,
    missing,
  });
  const reply = async (query: string, ...pending) =>
    made(await standard.call({ query, tools: TOOLS, pending }));
  assert.deepEqual(await reply("the hall, 40 percent", lacking({}, "/room", "/level")), [
    dim("hall", 40),
  ]);
  const [low, high] = [10, 90].map((level) => lacking({ level }, "/room"));
  assert.deepEqual(await reply("the hall and the study", low), [dim("hall", 10), dim("study", 10)]);
  assert.deepEqual(await reply("the hall and the study", low, high), [
    dim("hall", 10),
    dim("study", 90),
  ]);
});

test("a reply that is just a listed option fills its field, though other tools list it too", async () => {
  const rooms = ["living room", "guest_room", "kitchen"];
  const tools = ["light", "heat", "air"].map((verb) => ({
    name: `${verb}_room`,
    description: `${verb} a room`,
    parameters: object({ room: { enum: rooms } }),
  }));
  for (const offhand of Object.values(models)) {
    for (const [index, query] of ["living room", "The guest room, please", "KITCHEN"].entries()) {
      const { name } = tools[index];
      const pending = [{ name, arguments: {}, missing: ["/room"] }];
      const response = await offhand.call({ query, tools, pending });
      assert.deepEqual(made(response), [[name, { room: rooms[index] }]]);
    }
  }
});

test("a reply to one pending call leaves another's optional field missing", async () => {
  const pending = [
    { name: LIGHTS.name, arguments: { room: "hall" }, missing: ["/level"] },
    { name: SPRINKLERS.name, arguments: { minutes: 10 }, missing: ["/zone"] },
  ];
  const response = await standard.call({ query: "40", tools: [LIGHTS, SPRINKLERS], pending });
  assert.deepEqual(made(response), [dim("hall", 40)]);
  assert.deepEqual(response.incomplete[0].missing, ["/zone"]);
});

const EARLIER = [
  { role: "user", content: "dim the hall lights to 30" },
  { role: "assistant", content: "Done." },
];

for (const [name, offhand] of Object.entries(models)) {
  test(`${name} takes earlier turns as context, and does not repeat their calls`, async () => {
    const next = (query: string) => offhand.call({ messages: EARLIER, query, tools: TOOLS });
    const query = "and the kitchen too";
    const response = await next(query);
    assert.deepEqual(made(response), [dim("kitchen", 30)]);
    const { fields } = response.calls[0];
    assert.deepEqual([fields["/room"].span, fields["/level"].span], [[8, 15], undefined]);
    const messages = [...EARLIER, { role: "user", content: query }];
    assert.deepEqual((await offhand.call({ messages, tools: TOOLS })).calls, response.calls);

    const thanked = await next("thanks");
    // `tiny` may repeat the call, but not so that an app would act on it.
    assert.ok(thanked.calls.length === 0 || (name === "tiny" && thanked.confidence < 0.6));
    assert.deepEqual(made(await next("turn off the wifi")), [["set_wifi", { enabled: false }]]);
  });
}

test("says when it did not read every turn, and names the turn that it cannot read", async () => {
  const abridged = async (messages) => (await water("water the lawn", { messages })).abridged;
  assert.equal(await abridged(EARLIER), undefined);
  assert.deepEqual(await abridged([...EARLIER, ...EARLIER, ...EARLIER]), ["/messages"]);
  const messages = [{ role: "user", content: "침실 조명을 어둡게 해 줘" }];
  const error = await failure(standard.call({ messages, tools: TOOLS }), "ineligible");
  assert.match(JSON.stringify(error.details.fields), /\/messages\/0\/content/);
});

test("a hundred commands give a hundred calls", async () => {
  const lengths = Array.from({ length: 100 }, (_, index) => index + 1);
  const query = lengths.map((minutes) => `start a timer for ${minutes} minutes`).join(", ");
  const { calls } = await standard.call({ query, tools: TOOLS });
  assert.deepEqual(
    calls.map((call) => call.arguments.minutes),
    lengths,
  );
});

test("a command that gives no call is named, and lowers the confidence", async () => {
  const response = await standard.call({
    query: "dim the hall lights to 20 and email the report to my accountant",
    tools: TOOLS,
  });
  assert.deepEqual(made(response), [dim("hall", 20)]);
  assert.deepEqual(response.unhandled, ["email the report to my accountant"]);
  assert.ok(response.confidence <= 0.5);
  const query = "I have a headache, so dim the hall lights to 20";
  assert.equal((await standard.call({ query, tools: TOOLS })).unhandled, undefined);
});
