// What becomes of a request before any backend sees it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { z } from "zod";
import * as mini from "zod/mini";
import { takeSnapshot } from "../../web/sdk/router/request.ts";
import { conventionsOf } from "../../web/sdk/worker/conventions.ts";
import { failureOf, pointers, request, routerOver, scripted, verdict } from "./support.ts";

const written = (given: object) => JSON.parse(takeSnapshot(given).text);

test("a Zod schema becomes the JSON Schema of its input, wherever a schema belongs", () => {
  const schema = z.object({ room: z.string().describe("Where"), level: z.number().default(5) });
  const expected = JSON.parse(JSON.stringify(z.toJSONSchema(schema, { io: "input" })));
  const tools = Object.freeze([
    Object.freeze({ name: "a", parameters: schema }),
    { type: "function", function: { name: "b", parameters: schema } },
    { name: "c", inputSchema: schema },
    { name: "d", input_schema: { toJSONSchema: () => expected } },
  ]);
  const [a, b, c, d] = written({ tools }).tools;
  const found = [a.parameters, b.function.parameters, c.inputSchema, d.input_schema];
  for (const one of [...found, written({ schema }).schema]) assert.deepEqual(one, expected);
  assert.deepEqual(expected.required, ["room"]);
});

test("JSON Schema that Zod has already written is left as it is", () => {
  const schema = z.toJSONSchema(z.object({ room: z.string() }));
  assert.equal(written({ schema }).schema.additionalProperties, false);
});

test("a schema that cannot become JSON Schema is named", async () => {
  const offhand = routerOver([scripted("local")]);
  for (const parameters of [z.object({ when: z.date() }), mini.object({})]) {
    const error = await failureOf(offhand.call({ query: "x", tools: [{ name: "a", parameters }] }));
    assert.deepEqual([error.code, pointers(error)], ["invalid_request", ["/tools/0/parameters"]]);
  }
});

test("now is the device's time, in its own offset", (t) => {
  const { TZ } = process.env;
  t.after(() => (TZ ? Object.assign(process.env, { TZ }) : delete process.env.TZ));
  t.mock.timers.enable({ apis: ["Date"], now: Date.UTC(2026, 0, 1, 2, 0, 0) });
  const zones = {
    UTC: "2026-01-01T02:00:00+00:00",
    "Asia/Kathmandu": "2026-01-01T07:45:00+05:45",
    "America/St_Johns": "2025-12-31T22:30:00-03:30",
  };
  for (const [zone, expected] of Object.entries(zones)) {
    process.env.TZ = zone;
    assert.equal(takeSnapshot({}).now, expected);
  }
});

test("locale is the request's, or else the device's", () => {
  assert.equal(takeSnapshot({ locale: "de-DE" }).locale, "de-DE");
  assert.equal(takeSnapshot({}).locale, new Intl.NumberFormat().resolvedOptions().locale);
});

test("a browser's language that is no tag gives way to that of Intl", (t) => {
  const usual = Object.getOwnPropertyDescriptor(globalThis, "navigator");
  t.after(() => Object.defineProperty(globalThis, "navigator", usual ?? { value: undefined }));
  const fallback = new Intl.NumberFormat().resolvedOptions().locale;
  for (const language of ["zh-Hant-TW", "C", "c", "posix", "en-US@posix", ""]) {
    Object.defineProperty(globalThis, "navigator", { value: { language }, configurable: true });
    assert.equal(takeSnapshot({}).locale, language.startsWith("zh") ? language : fallback);
  }
});

test("a locale gives the order of dates and the decimal mark", () => {
  const expected = {
    "en-US": "month_first .",
    "en-GB": "day_first .",
    "en-IN": "day_first .",
    "de-DE": "day_first ,",
    "de-CH": "day_first .",
    "ar-EG": "day_first .",
    ja: "year_first .",
    sv: "year_first ,",
    qqq: "month_first .",
    en_GB: "month_first .",
  };
  for (const [tag, both] of Object.entries(expected)) {
    assert.equal(Object.values(conventionsOf(tag)).join(" "), both, tag);
  }
});

test("a huge or deep request is refused without being read to its end", async () => {
  const local = scripted("local");
  const offhand = routerOver([local]);
  const unread = {
    get rest() {
      return assert.fail("It was read past the limit.");
    },
  };
  let deep: object = unread;
  for (let level = 0; level < 10_000; level++) deep = [deep];
  let doubling: object = [];
  for (let level = 0; level < 30; level++) doubling = ["x".repeat(99), doubling, doubling];
  const cases: [object, string][] = [
    [["x".repeat(100e6), unread], "too_large"],
    [new Uint8Array(100e6), "too_large"],
    [doubling, "too_large"],
    [deep, "too_deep"],
  ];
  for (const [state, reason] of cases) {
    const error = await failureOf(offhand.evaluate({ ...request, state }));
    assert.equal(verdict(error), `invalid_request ${reason}`);
  }
  assert.equal(local.runs, 0);
});
