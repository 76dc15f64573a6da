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
  'I need more for “dim lights” with room "bedroom". What should “level” be? It takes a whole number, from 0 to 100.';
const LEFT = "All right, I will leave that.";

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
  assert.deepEqual(await say("40"), ["dim_lights(bedroom,40)", "Done."]);

  const unclear = chat();
  await unclear("Dim the bedroom lights");
  assert.match((await unclear("hmm"))[0], /What should “level” be.*I did not understand that/);
  assert.match((await unclear("40"))[0], /Should I run “dim lights” with room "bedroom", level 40/);
  assert.deepEqual(await unclear("yes"), ["dim_lights(bedroom,40)", "Done."]);

  const other = chat();
  const both = await other("Get the weather in Oslo and dim the bedroom lights");
  assert.deepEqual(both, ["get_weather(Oslo)", `Done.\n\n${LEVEL}`]);
  assert.deepEqual(await other("25 please"), ["dim_lights(bedroom,25)", "Done."]);

  const dropped = chat();
  await dropped("Dim the bedroom lights");
  assert.deepEqual(await dropped("never mind"), [LEFT]);
  assert.doesNotMatch((await dropped("40")).join(), /bedroom/);
});

test("an unsure call is made only after a yes to that very call", async () => {
  const request = "Dim the hall lights to 30 and order me a pizza";
  const call = ["dim_lights(hall,30)", "Done."];
  const agreed = chat();
  const [doubt] = await agreed(request);
  assert.match(
    doubt,
    /Should I run “dim lights” with room "hall", level 30\? I have no tool for “.*pizza”/,
  );
  assert.deepEqual(await agreed("Yes, please."), call);

  const declined = chat();
  await declined(request);
  assert.deepEqual(await declined("No thanks"), [LEFT]);

  const otherDoubt = { role: "assistant", content: doubt.replace("30", "80") };
  assert.equal((await chat({}, [user(request), otherDoubt])("yes")).length, 1);
  assert.deepEqual(await chat({ min_confidence: 0 })(request), call);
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
  const forced = chat({ tools: [person], tool_choice: person });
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
});

test("a call that was made is not made again unless the user asks for it", async () => {
  const say = chat();
  const call = ["dim_lights(hall,30)", "Done."];
  assert.deepEqual(await say("Dim the hall lights to 30"), call);
  assert.deepEqual(await say("Dim the hall lights to 30"), call);
  assert.match((await say("right, 30"))[0], /^I want to be sure.* I have done that before/);

  // A client may narrow the tools for one step, so the first call that is made can be the second.
  const made = {
    id: "call_1_more",
    type: "function",
    function: { name: "get_weather", arguments: '{ "city": "Oslo" }' },
  };
  const messages = [
    user("Dim the hall lights to 30 and get the weather in Oslo"),
    { role: "assistant", tool_calls: [made] },
    { role: "tool", tool_call_id: made.id, content: "Rain" },
  ];
  const { choices } = await completions.create({ model: "standard", tools, messages });
  assert.deepEqual(
    choices[0].message.tool_calls.map((one) => one.function.name),
    ["dim_lights"],
  );
  const unanswered = { model: "standard", tools, messages: messages.slice(0, 2) };
  assert.equal(await faultOf(completions.create(unanswered)), "400 invalid_value messages");
});

test("a condition is asked about, and two messages in a row are both read", async () => {
  const [question] = await chat()("If it is dark, dim the hall lights to 30");
  assert.match(question, /Should I run “dim lights”.* I cannot check a condition/);
  assert.deepEqual(await chat()("Check if it is raining in Oslo"), ["get_weather(Oslo)", "Done."]);
  const [calls] = await chat({}, [user("Dim the hall lights to 30")])("Get the weather in Oslo");
  assert.equal(calls, "dim_lights(hall,30) get_weather(Oslo)");
});

test("the date that runs is the one that the question showed, however late the reply", async () => {
  const booking = tool("book_table", "Book a table at the restaurant", {
    date: { type: "string", format: "date" },
    outdoor: { type: "boolean" },
  });
  const settings = { tools: [booking], now: "2027-01-01T23:59:00+01:00" };
  const say = chat(settings);
  assert.match((await say("Book a table for tomorrow"))[0], /"2027-01-02"\. Should “outdoor” be/);
  settings.now = "2027-01-02T00:01:00+01:00";
  assert.deepEqual(await say("no"), ["book_table(2027-01-02,false)", "Done."]);
});

test("a schema of labels classifies the text, and a value in doubt is not given", async () => {
  const ask = async (properties: object, messages: object[], settings = {}) => {
    const { parameters: schema } = tool("x", "", properties).function;
    const response_format = { type: "json_schema", json_schema: { name: "x", schema } };
    const request = { model: "standard", response_format, messages, ...settings };
    const { choices, offhand } = await completions.create(request);
    return [choices[0].message.content ?? choices[0].message.refusal, offhand.abridged];
  };
  const labels = {
    team: { enum: ["billing", "shipping", "technical"] },
    is_spam: { type: "boolean" },
  };
  assert.deepEqual(
    await ask(labels, [{ role: "system", content: "Sort it." }, user("My parcel never came")]),
    ['{"team":"shipping","is_spam":false}', ["/messages"]],
  );
  const riddle = [
    { answer: { type: "string" } },
    [user("What is the capital of France?")],
  ] as const;
  assert.equal((await ask(...riddle))[0], "I am not sure of “answer”.");
  assert.match((await ask(...riddle, { min_confidence: 0 }))[0], /^\{"answer":/);
  const names = { names: { type: "array", items: { type: "string" }, maxItems: 2 } };
  assert.match(
    (await ask(names, [user("Guests: Alice, Bob, Carol and Dave.")]))[0],
    /“names” does not fit/,
  );
  const prefilled = [user("My parcel never came"), { role: "assistant", content: "Here it is:" }];
  assert.equal(await faultOf(ask(labels, prefilled)), "400 invalid_value messages");
});

test("a call that waits for a yes does not run on any other reply, then or later", async () => {
  const request = "If it is dark, dim the hall lights to 30";
  const say = chat();
  await say(request);
  assert.match((await say("30?")).join(), /^I want to be sure/);
  assert.match((await say("no, make it 20")).join(), /^I want to be sure.*"hall", level 20/);
  assert.deepEqual(await say("yes"), ["dim_lights(hall,20)", "Done."]);

  for (const reply of ["no, it is still light", "Tell me a joke"]) {
    const other = chat();
    await other(request);
    assert.doesNotMatch((await other(reply)).join(), /hall/);
    assert.doesNotMatch((await other("30")).join(), /hall/);
  }
});

test("two dates that come out alike when they are read again stay as they were shown", async () => {
  const booking = tool("book_table", "Book a table", {
    people: { type: "integer" },
    date: { type: "string", format: "date" },
  });
  const settings = { tools: [booking], min_confidence: 1, now: "2027-01-01T23:59:00Z" };
  const say = chat(settings);
  await say("Book a table for 4 people tomorrow and for 2 people on 3 January");
  settings.now = "2027-01-02T00:01:00Z";
  assert.equal((await say("yes"))[0], "book_table(4,2027-01-02) book_table(2,2027-01-03)");
});
