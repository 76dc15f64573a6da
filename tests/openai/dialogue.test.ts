// Tool calls as a conversation, on a preset with no chat model beside it.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { ensurePack } from "../support/packs.ts";
import { clientOn, faultOf, tool, user, WEATHER } from "./support.ts";

const offhand = await load({ model: await ensurePack("standard"), threads: 1 });
after(() => offhand.dispose());
const { completions } = clientOn(offhand).chat;

const LIGHTS = tool("dim_lights", "Dim the lights of a room", {
  room: { type: "string" },
  level: { type: "integer", minimum: 0, maximum: 100 },
});
const tools = [WEATHER, LIGHTS];
const LEVEL =
  "I need more for “dim lights”. What should “level” be? It takes a whole number, from 0 to 100.";

/** `say` runs a client's loop for one turn, and gives each step's calls or words. */
function chat(settings: object = {}, messages: object[] = []) {
  return async function say(text: string): Promise<string[]> {
    messages.push(user(text));
    const steps = [];
    for (;;) {
      const request = { model: "standard", tools, messages, ...settings };
      const [{ message }] = (await completions.create(request)).choices;
      messages.push(message);
      if (!message.tool_calls) return [...steps, message.content];
      const calls = message.tool_calls.map(({ id, function: { name, arguments: given } }) => {
        messages.push({ role: "tool", tool_call_id: id, content: "Done." });
        return `${name}(${Object.values(JSON.parse(given))})`;
      });
      steps.push(calls.join(" "));
    }
  };
}

test("calls come together or singly, and with no chat model their results are the reply", async () => {
  const request = "Dim the hall lights to 30 and get the weather in Oslo";
  const calls = ["dim_lights(hall,30)", "get_weather(Oslo)"];
  assert.deepEqual(await chat()(request), [calls.join(" "), "Done.\nDone."]);
  assert.deepEqual(await chat({ parallel_tool_calls: false })(request), [...calls, "Done.\nDone."]);
});

test("earlier turns are context, and are not called again", async () => {
  const say = chat();
  await say("Dim the hall lights to 30");
  assert.deepEqual(await say("and the kitchen too"), ["dim_lights(kitchen,30)", "Done."]);
  assert.deepEqual(await say("Thanks, that is all"), ["I have no tool for that."]);
});

test("an incomplete call is asked about until it is completed or dropped", async () => {
  const say = chat();
  assert.deepEqual(await say("Dim the bedroom lights"), [LEVEL]);
  assert.deepEqual(await say("hmm"), [LEVEL]);
  assert.deepEqual(await say("40"), ["dim_lights(bedroom,40)", "Done."]);

  const other = chat();
  const both = await other("Get the weather in Oslo and dim the bedroom lights");
  assert.deepEqual(both, ["get_weather(Oslo)", LEVEL]);
  assert.deepEqual(await other("25 please"), ["dim_lights(bedroom,25)", "Done."]);

  const dropped = chat();
  await dropped("Dim the bedroom lights");
  assert.deepEqual(await dropped("never mind"), ["All right, I will leave that."]);
});

test("an unsure call is made only after a yes to that very call", async () => {
  const request = "Dim the hall lights to 30 and order me a pizza";
  const call = ["dim_lights(hall,30)", "Done."];
  const agreed = chat();
  const [doubt] = await agreed(request);
  assert.match(
    doubt,
    /no tool for “.*pizza”\. Should I run “dim lights” with room "hall", level 30\?$/,
  );
  assert.deepEqual(await agreed("Yes, please."), call);

  const declined = chat();
  await declined(request);
  assert.deepEqual(await declined("No thanks"), ["All right, I will leave that."]);

  const otherDoubt = { role: "assistant", content: doubt.replace("30", "80") };
  assert.equal((await chat({}, [user(request), otherDoubt])("yes")).length, 1);
  assert.deepEqual(await chat({ confirm_below: 0 })(request), call);
});

test("tool_choice narrows the tools, forbids them or requires a call that is never invented", async () => {
  const request = "Dim the hall lights to 30 and get the weather in Oslo";
  const named = { type: "function", function: { name: "get_weather" } };
  const allowed = { type: "allowed_tools", allowed_tools: { mode: "required", tools: [named] } };
  for (const tool_choice of [named, allowed]) {
    assert.deepEqual(await chat({ tool_choice })(request), ["get_weather(Oslo)", "Done."]);
  }
  assert.equal(await faultOf(chat({ tool_choice: "none" })(request)), "400 unsupported_task model");
  for (const text of ["Tell me a joke", "Dim the bedroom lights"]) {
    assert.equal(await faultOf(chat({ tool_choice: "required" })(text)), "400 no_call tool_choice");
  }
  const person = tool("Person", "A person's details", {
    name: { type: "string" },
    age: { type: "integer" },
  });
  const forced = chat({ tools: [person], tool_choice: "required" });
  assert.deepEqual(await forced("My neighbour Jason is 25 years old."), [
    "Person(Jason,25)",
    "Done.",
  ]);
});

test("a record is read from the latest text, and not from worked examples before it", async () => {
  const schema = { type: "object", properties: { age: { type: "integer" } } };
  const settings = {
    tools: null,
    response_format: { type: "json_schema", json_schema: { name: "x", schema } },
  };
  const example = [user("Ann is 30 years old."), { role: "assistant", content: '{"age": 30}' }];
  assert.deepEqual(await chat(settings, example)("Bob likes fishing."), ["{}"]);
  const refused = [user("Bob is 41 years old."), { role: "assistant", refusal: "Say more." }];
  assert.deepEqual(await chat(settings, refused)("He likes fishing."), ['{"age":41}']);
});
