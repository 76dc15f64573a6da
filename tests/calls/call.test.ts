import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { load } from "offhand";
import { z } from "zod";
import { valueAt } from "../../scripts/accuracy/grading.ts";
import { failure, TICKET } from "../sdk/support.ts";
import { ensurePack } from "../support/packs.ts";
import { isValid, LIGHTS, made, NOW, TOOLS } from "./support.ts";

const models = {
  tiny: await load({ model: await ensurePack("tiny"), threads: 1 }),
  standard: await load({ model: await ensurePack("standard"), tasks: ["call"], threads: 1 }),
};
after(() => Promise.all(Object.values(models).map((offhand) => offhand.dispose())));

for (const [name, offhand] of Object.entries(models)) {
  const call = (query, more = {}) => offhand.call({ query, tools: TOOLS, now: NOW, ...more });

  describe(name, () => {
    test("makes a typed call, with the span of each value in string indices", async () => {
      const query = "🙂 dim the Bedroom lights to 30";
      const response = await call(query);
      assert.equal(response.outcome, "calls");
      assert.deepEqual(made(response), [["set_brightness", { room: "Bedroom", level: 30 }]]);
      assert.equal(query.slice(...response.calls[0].fields["/room"].span), "Bedroom");
      assert.equal(query.slice(...response.calls[0].fields["/level"].span), "30");
      assert.ok(response.confidence > 0.5 && response.confidence <= 1);
    });

    test("reads numbers, units, dates, times, enums, booleans and arrays", async () => {
      const cases = {
        "start a timer for two hours": { minutes: 120 },
        "book an outdoor table for three people tomorrow at 7:30 pm": {
          guests: 3,
          day: "2026-06-16",
          at: "19:30",
          seating: "outdoor",
        },
        "turn off the wifi": { enabled: false },
        "turn on the wifi": { enabled: true },
        "add eggs, flour and olive oil to my shopping list": {
          items: ["eggs", "flour", "olive oil"],
        },
      };
      for (const [query, wanted] of Object.entries(cases)) {
        assert.deepEqual(
          (await call(query)).calls.map((each) => each.arguments),
          [wanted],
          query,
        );
      }
    });

    test("makes several calls in spoken order, to one tool too", async () => {
      const timer = ["start_timer", { minutes: 10 }];
      const hall = ["set_brightness", { room: "hall", level: 20 }];
      const [first, second] = ["start a 10 minute timer", "dim the hall lights to 20"];
      assert.deepEqual(made(await call(`${first} and ${second}`)), [timer, hall]);
      assert.deepEqual(made(await call(`${second}, then ${first}`)), [hall, timer]);
      assert.deepEqual(made(await call(`${second} and the kitchen lights to 80`)), [
        hall,
        ["set_brightness", { room: "kitchen", level: 80 }],
      ]);
    });

    test("pairs off repeated values of one type, and crosses two series", async () => {
      const number = (description) => ({ type: "number", description });
      const tool = (name, description, properties) => ({
        name,
        description,
        parameters: { type: "object", properties, required: Object.keys(properties) },
      });
      const rug = tool("price_rug", "Price a rug of a given size", {
        length: number("Length in metres"),
        width: number("Width in metres"),
      });
      const rain = tool("get_rainfall", "Get a city's rainfall in a year", {
        city: { type: "string", description: "The city" },
        year: { type: "integer", description: "The year" },
      });
      const values = async (query) =>
        (await call(query, { tools: [rug, rain] })).calls.map((each) => each.arguments);

      assert.deepEqual(await values("Price rugs of 3 by 2, 5 by 4 and 8 by 6 metres."), [
        { length: 3, width: 2 },
        { length: 5, width: 4 },
        { length: 8, width: 6 },
      ]);
      assert.deepEqual(await values("Get the rainfall for Oslo and Lima in both 2019 and 2021."), [
        { city: "Oslo", year: 2019 },
        { city: "Oslo", year: 2021 },
        { city: "Lima", year: 2019 },
        { city: "Lima", year: 2021 },
      ]);
    });

    test("makes no call for a request that no tool fits, or that says not to", async () => {
      const forbidding = [
        "don't turn off the wifi",
        "Please do not turn off the wifi",
        "don’t dim the hall lights to 20",
      ];
      for (const query of ["who painted the Mona Lisa?", ...forbidding]) {
        const response = await call(query);
        assert.deepEqual(
          [response.outcome, response.calls, response.incomplete],
          ["refused", [], []],
        );
      }
    });

    test("a prohibition stops only its own call", async () => {
      for (const prohibition of [
        " but do not turn off the wifi",
        ", and don't turn on the wifi",
        ", and don't start a timer for 20 minutes",
        ". Never dim the hall lights to 10.",
      ]) {
        const response = await call(`dim the bedroom lights to 30${prohibition}`);
        assert.deepEqual(made(response), [["set_brightness", { room: "bedroom", level: 30 }]]);
        assert.equal(response.unhandled, undefined);
      }
    });

    test("a hesitation is not the text that was asked for", async () => {
      const parameters = {
        type: "object",
        properties: { music: { type: "string" } },
        required: ["music"],
      };
      const tools = [{ name: "play_music", description: "Play music", parameters }];
      const pending = [{ name: "play_music", arguments: {}, missing: ["/music"] }];
      for (const reply of ["hmm", "Hmm...", "uh, let me think", "I don’t know", "not sure?"]) {
        const { outcome, confidence } = await call(reply, { tools, pending });
        assert.deepEqual([outcome, confidence < 1], ["refused", true], reply);
      }
      assert.deepEqual(made(await call("um, jazz", { tools, pending })), [
        ["play_music", { music: "jazz" }],
      ]);
    });

    test("a bare yes or no answers the first thing that is missing, if it is a boolean", async () => {
      const properties = { decaf: { type: "boolean" }, iced: { type: "boolean" } };
      const parameters = { type: "object", properties, required: ["decaf", "iced"] };
      const tools = [{ name: "order_coffee", description: "Order a coffee", parameters }];
      const asked = [{ name: "order_coffee", arguments: {}, missing: ["/decaf", "/iced"] }];
      for (const [no, yes] of [
        ["no", "yes"],
        ["No, thanks.", "Yeah, sure"],
      ]) {
        const { incomplete: pending } = await call(no, { tools, pending: asked });
        assert.deepEqual(made(await call(yes, { tools, pending })), [
          ["order_coffee", { decaf: false, iced: true }],
        ]);
      }
    });

    test("asks for a required value, and takes a reply, a dismissal or a new command", async () => {
      const { outcome, calls, incomplete: pending } = await call("dim the lights to 30");
      assert.deepEqual([outcome, calls], ["incomplete", []]);
      assert.deepEqual([pending[0].arguments, pending[0].missing], [{ level: 30 }, ["/room"]]);
      assert.deepEqual(made(await call("the bedroom", { pending })), [
        ["set_brightness", { room: "bedroom", level: 30 }],
      ]);
      assert.equal((await call("oh, never mind", { pending })).outcome, "refused");
      const other = await call("start a 5 minute timer", { pending });
      assert.deepEqual([made(other), other.incomplete], [[["start_timer", { minutes: 5 }]], []]);
      assert.deepEqual(made(await call("dim the hall lights to 70", { pending })), [
        ["set_brightness", { room: "hall", level: 70 }],
      ]);
    });
  });
}

const { tiny } = models;

test("defaults fill only what the request does not give", async () => {
  const call = (query) => tiny.call({ query, tools: TOOLS, defaults: { room: "study" } });
  assert.equal((await call("dim the lights to 30")).calls[0].arguments.room, "study");
  assert.equal((await call("dim the hall lights to 30")).calls[0].arguments.room, "hall");
});

test("an ambiguous date has low confidence", async () => {
  const confidence = async (day) => {
    const { calls } = await tiny.call({ query: `book a table for 2 on ${day}`, tools: TOOLS });
    return Math.max(calls[0].fields["/day"].confidence, calls[0].confidence);
  };
  assert.ok((await confidence("03/04/2026")) <= 0.5);
  assert.ok((await confidence("23/04/2026")) > 0.6);
});

test("takes tools in OpenAI's and MCP's shapes, and from Zod", async () => {
  const { parameters, ...heading } = LIGHTS;
  const fromZod = z.object({
    room: z.string().describe("The room that the lights are in"),
    level: z.int().min(0).max(100).describe("Brightness in percent"),
  });
  for (const tool of [
    { type: "function", function: LIGHTS },
    { ...heading, inputSchema: parameters },
    { ...heading, parameters: z.toJSONSchema(fromZod) },
  ]) {
    const response = await tiny.call({ query: "dim the hall lights to 5", tools: [tool] });
    assert.deepEqual(made(response), [["set_brightness", { room: "hall", level: 5 }]]);
  }
});

test("whatever is said, each call is valid and each free string is a copy", async () => {
  const words = `dim the hall lights to 30 250 -4 2.5 percent and then book a table for three on
    31/02/2026 tomorrow at 25:61 outdoor , " \\ </s> [SEP] café 💡 timer wifi off add eggs`.split(
    /\s+/,
  );
  let seed = 7;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  let checked = 0;
  for (let round = 0; round < 60; round++) {
    const start = below(words.length);
    const pick = (_, i) => words[below(5) ? (start + i) % words.length : below(words.length)];
    const query = `please ${Array.from({ length: 3 + below(14) }, pick).join(" ")}`;
    for (const call of (await tiny.call({ query, tools: TOOLS, now: NOW })).calls) {
      const { parameters } = TOOLS.find((tool) => tool.name === call.name);
      assert.ok(isValid(parameters, call.arguments), query);
      for (const [pointer, { span }] of Object.entries(call.fields)) {
        if (!/^\/(room|label|items\/)/.test(pointer)) continue;
        assert.equal(valueAt(call.arguments, pointer), query.slice(...span));
      }
      checked++;
    }
  }
  assert.ok(checked > 10);
});

test("a value outside its bounds is asked for again, not bent", async () => {
  const response = await tiny.call({ query: "dim the hall lights to 250", tools: TOOLS });
  assert.deepEqual([response.calls, response.incomplete[0].missing], [[], ["/level"]]);
});

test("finds its tool among hundreds, reading no more than among five", async () => {
  const others = Array.from({ length: 200 }, (_, i) => ({
    name: `export_ledger_${i}`,
    description: `Export ledger ${i}`,
  }));
  const query = "dim the hall lights to 20";
  const few = await tiny.call({ query, tools: TOOLS });
  const many = await tiny.call({ query, tools: [...others, ...TOOLS] });
  assert.deepEqual(many.calls, few.calls);
  assert.equal(many.usage.input_tokens, few.usage.input_tokens);
});

test("says when a description was too long to show the model whole", async () => {
  const wordy = {
    ...LIGHTS,
    description: `${LIGHTS.description}. ${"It has a dial. ".repeat(40)}`,
  };
  const query = "dim the hall lights to 20";
  assert.deepEqual((await tiny.call({ query, tools: [wordy] })).abridged, ["/tools/0"]);
  assert.equal((await tiny.call({ query, tools: [LIGHTS] })).abridged, undefined);
});

test("refuses an unreadable request, and a bad schema even in a tool that is not meant", async () => {
  await failure(
    tiny.call({ query: "침실 조명을 어둡게 해 줘", tools: TOOLS }),
    "ineligible",
    "unreadable",
  );
  const odd = { name: "odd", parameters: { type: "object", unevaluatedProperties: false } };
  const request = { query: "turn on the wifi", tools: [...TOOLS, odd] };
  assert.match(
    (await failure(tiny.call(request), "unsupported_schema")).message,
    /unevaluatedProperties/,
  );
});

test("calls that run beside other work change no answer, nor are changed", async () => {
  const call = () => tiny.call({ query: "dim the hall lights to 20", tools: TOOLS });
  const alone = [(await call()).calls, (await tiny.evaluate(TICKET)).answers];
  const [called, evaluated] = await Promise.all([call(), tiny.evaluate(TICKET), call()]);
  assert.deepEqual([called.calls, evaluated.answers], alone);
});
