// Schemas in other shapes than JSON Schema's are converted or refused, and never read as empty.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Ajv2020 } from "ajv/dist/2020.js";
import { z } from "zod";
import { takeSnapshot } from "../../web/sdk/router/request.ts";
import { failureOf, pointers, routerOver, scripted } from "./support.ts";

const sent = (schema: object) => JSON.parse(takeSnapshot({ schema } as object).text).schema;
const validator = (schema: object) => new Ajv2020({ strict: false }).compile(sent(schema));

test("a raw Zod shape is an object of those fields", () => {
  const shape = { room: z.string(), type: z.int().optional(), items: z.boolean().default(true) };
  const request = takeSnapshot({ tools: [{ name: "a", inputSchema: shape }] } as object);
  const { type, properties, required } = JSON.parse(request.text).tools[0].inputSchema;
  assert.deepEqual([type, required], ["object", ["room"]]);
  assert.deepEqual(
    Object.values<{ type: string }>(properties).map((each) => each.type),
    ["string", "integer", "boolean"],
  );
});

test("names of types are required fields", () => {
  assert.deepEqual(sent({ title: "string", age: "integer" }), {
    type: "object",
    properties: { title: { type: "string" }, age: { type: "integer" } },
    required: ["title", "age"],
  });
});

test("Zod inside JSON Schema is converted where it stands, with its references", () => {
  const tree = z.object({
    name: z.string(),
    get parts() {
      return z.array(tree).optional();
    },
  });
  const accepts = validator({
    type: "object",
    properties: { "a/b c": { type: "array", items: tree }, at: { city: z.string() } },
  });
  assert.equal(accepts({ "a/b c": [{ name: "x", parts: [{ name: "y" }] }] }), true);
  assert.equal(accepts({ "a/b c": [{ name: "x", parts: [{}] }] }), false);
  assert.equal(accepts({ at: { city: 1 } }), false);
});

test("JSON Schema that only resembles a shape is sent as it is", () => {
  for (const schema of [
    {},
    { const: "string" },
    { type: "string", default: "number" },
    { minProperties: 1 },
    { type: "array", items: { type: "string" }, errorMessage: { type: "must be a list" } },
    { type: "object", additionalProperties: { type: "string" }, tags: ["a"] },
    { type: "object", properties: {}, propertyOrdering: [] },
    { type: "object", "x-form": { type: "wizard" }, strict: true },
    { properties: { a: { title: "string" }, b: { anyOf: [{ const: "number" }] } }, ui: { a: {} } },
  ]) {
    assert.deepEqual(sent(schema), schema);
  }
});

test("a shape with more than one meaning is refused, by its key and its place", async () => {
  const offhand = routerOver([scripted("local")]);
  const name = { type: "string" };
  const cases: [object, RegExp, string][] = [
    [{ name, age: { type: "integer" } }, /"name"/, ""],
    [{ description: name }, /"description"/, ""],
    [{ type: name }, /"type"/, ""],
    [{ type: "object", name }, /"name"/, ""],
    [{ type: "object", properties: {}, name }, /"name"/, ""],
    [{ items: { type: "array", items: name } }, /"items"/, ""],
    [{ properties: { a: { type: "object", fields: [name] } } }, /"fields"/, "/properties/a"],
    [{ name: "string", type: "string" }, /"name"/, ""],
    [{ name: "Ada", age: 36 }, /"name"/, ""],
    [{ name: String }, /"name"/, ""],
    [{ type: "object", fields: [{ name: "a" }] }, /"fields"/, ""],
    [{ name: "person", strict: true, schema: { properties: { name } } }, /"name"/, ""],
    [{ properties: { home: { city: name } } }, /"city"/, "/properties/home"],
    [{ properties: { home: { type: "object", props: { name } } } }, /"props"/, "/properties/home"],
    [{ properties: { name: String } }, /function/, "/properties/name"],
    [{ type: "object", properties: z.object({}) }, /whole schema/, ""],
    [z.object({ code: z.string().regex(/^a$/m) }), /"m" flag/, ""],
  ];
  for (const [schema, cause, place] of cases) {
    const error = await failureOf(offhand.extract({ text: "x", schema }));
    assert.deepEqual([error.code, pointers(error)], ["invalid_request", [`/schema${place}`]]);
    assert.match(error.message, cause);
  }
});

test("a tool's schema under another name is refused", async () => {
  const offhand = routerOver([scripted("local")]);
  const schema = z.object({ room: z.string() });
  const cases: [object, string][] = [
    [{ function: { name: "a", schema } }, "function/schema"],
    [{ function: { name: "a" }, parameters: schema }, "parameters"],
    [{ name: "a", outputSchema: {}, parameter_definitions: {} }, "parameter_definitions"],
  ];
  for (const [tool, place] of cases) {
    const error = await failureOf(offhand.call({ query: "x", tools: [tool as never] }));
    assert.deepEqual(pointers(error), [`/tools/0/${place}`]);
  }
});

test("a schema that holds itself is refused, however often it does", async () => {
  const schema = { type: "object", properties: {} };
  schema.properties = { left: schema, right: schema };
  const error = await failureOf(routerOver([scripted("local")]).extract({ text: "x", schema }));
  assert.equal(error.code, "invalid_request");
});

test("a Zod regex keeps its flags", () => {
  const regexes = [
    /^ab-\d{2}$/i,
    /^[a-c][^d-f][-x]$/i,
    /^(?<word>\x61|\u00e9)(?:b)\w$/i,
    /^\p{Lu}.$/isu,
    /^a.[.]$/s,
  ];
  const texts = "AB-12 ab-12 ac-12 AGX aDx Bg- bg. ÉBz Abz cb_ é\n a\n. a\nx A\n.".split(" ");
  for (const regex of regexes) {
    const accepts = validator({ a: z.string().min(1).regex(regex).regex(/./s).describe("A") });
    const alone = validator(z.string().regex(regex).nullable());
    const expected = texts.filter((text) => regex.test(text));
    assert.notEqual(expected.length, 0, `${regex}`);
    assert.deepEqual(
      texts.filter((a) => accepts({ a })),
      expected,
    );
    assert.deepEqual(
      texts.filter((text) => alone(text)),
      expected,
    );
  }
  const record = validator(z.looseRecord(z.string().regex(/^a/i), z.int()));
  assert.deepEqual([record({ Ab: 1 }), record({ Ab: "x" })], [true, false]);
});
