// What `call` and `extract` guarantee holds for seeded schemas on models with random weights.

import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "offhand";
import { valueAt } from "../../scripts/accuracy/grading.ts";
import { validatorOf } from "../../scripts/conformance/validator.ts";
import { Generator } from "../fuzz/generate.ts";
import { fixture } from "../sdk/support.ts";
import { useEmptyCache } from "../support/packs.ts";
import { scriptedModel, TEMPLATES } from "./scripted-model.ts";
import { NOW } from "./support.ts";

useEmptyCache();

const CASES = 40;
const TEXT = "a b ab é 0 1 2 3 5 7 10 12 99, -1 or 0.5 on 2024-02-29";
const REFUSALS = [
  "too_long",
  "reply_too_long",
  "unsupported_keyword",
  "unsatisfiable",
  "too_complex",
];
const MODELS = {
  "Needle 3": () => fixture("needle3/needle3.cact"),
  "a chat model that lists its calls": () => scriptedModel([], TEMPLATES.list, true, 3),
  "a chat model that tags its calls": () => scriptedModel([], TEMPLATES.hermes, true, 2),
};

function schemaOf(random: Generator) {
  const small = () =>
    random.pick([
      { type: "boolean" },
      { enum: ["a", "b", 3] },
      { type: "integer", minimum: 1, maximum: 9 },
      { type: "string", minLength: 1, maxLength: 1, pattern: "[abxyAB]" },
      { type: "array", items: { enum: ["x", "y"] }, minItems: 2, uniqueItems: true },
    ]);
  return {
    type: "object",
    properties: { p: small(), q: small(), r: random.schema(1, true) },
    required: ["p", "q", "r"].filter(() => random.below(3) === 0),
  };
}

/** Whether it is complete and holds a value. */
function check(schema, value, { missing = [], fields, confidence }): boolean {
  const context = JSON.stringify({ schema, value, missing });
  assert.ok(confidence >= 0 && confidence <= 1, context);
  if (missing.length === 0) {
    assert.equal(validatorOf(schema)(JSON.stringify(value)), undefined, context);
  }
  for (const key of ["p", "q"].filter((key) => key in value)) {
    if (schema.properties[key].type !== "string") continue;
    assert.equal(TEXT.slice(...fields[`/${key}`].span), value[key], context);
  }
  for (const pointer of Object.keys(fields)) assert.notEqual(valueAt(value, pointer), undefined);
  return missing.length === 0 && Object.keys(value).length > 0;
}

function refused(error): undefined {
  assert.ok(REFUSALS.includes(error.details?.reason), error);
}

for (const [name, model] of Object.entries(MODELS)) {
  test(`calls and records are valid on ${name}`, async (t) => {
    const offhand = await load({ model: model(), threads: 1, contextLength: 2048 });
    t.after(() => offhand.dispose());
    const filled = { calls: 0, records: 0 };
    for (let seed = 0; seed < CASES; seed++) {
      const random = new Generator(seed * 7919);
      const tools = ["f", "g"].map((name) => ({ name, parameters: schemaOf(random) }));
      const response = await offhand.call({ query: TEXT, tools, now: NOW }).catch(refused);
      for (const call of response ? [...response.calls, ...response.incomplete] : []) {
        const { parameters } = tools.find(({ name }) => name === call.name);
        filled.calls += Number(check(parameters, call.arguments, call));
      }
      const schema = tools[0].parameters;
      const record = await offhand.extract({ text: TEXT, schema, now: NOW }).catch(refused);
      if (record) filled.records += Number(check(schema, record.value, record));
    }
    t.diagnostic(JSON.stringify(filled));
    assert.ok(filled.calls >= 3 && filled.records >= 3, JSON.stringify(filled));
  });
}
