// Planning takes turns like any other work, and what is too large is refused with its cause.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { freshLabels, times } from "../../scripts/bench/texts.ts";
import { object } from "../calls/support.ts";
import { ensurePack } from "../support/packs.ts";
import { failure, TICKET } from "./support.ts";

const offhand = await load({ model: await ensurePack("tiny"), threads: 1 });
after(() => offhand.dispose());

const byName = (count: number, make: (index: number) => object) =>
  Object.fromEntries(times(count, (index) => [`field_${index}`, make(index)]));
const numbers = (count: number) => object(byName(count, () => ({ type: "number" })));
const CHOICES = {
  state: TICKET.state,
  questions: byName(1000, () => ({ type: "choice", criteria: freshLabels(255) })),
};
const UNION = {
  oneOf: times(300, (index) => object({ kind: { const: index }, [`f${index}`]: {} }, ["kind"])),
};

const LARGE: Record<string, (options: { signal: AbortSignal }) => Promise<unknown>> = {
  questions: (options) => offhand.evaluate(CHOICES as never, options),
  preflight: (options) => offhand.preflight(CHOICES as never, options),
  tools: (options) =>
    offhand.call(
      { query: "Add 5", tools: times(5, (i) => ({ name: `t${i}`, parameters: numbers(1990) })) },
      options,
    ),
  alternatives: (options) => offhand.extract({ text: "Add 5", schema: UNION }, options),
  enum: (options) =>
    offhand.extract(
      { text: "Add 5", schema: object({ item: { enum: times(99_000, String) } }) },
      options,
    ),
};

for (const [name, ask] of Object.entries(LARGE)) {
  test(`a short request overtakes the planning of large ${name}, which can be aborted`, async () => {
    const stop = new AbortController();
    const large = ask({ signal: stop.signal }).catch((error) => error);
    assert.equal((await offhand.preflight(TICKET)).backends[0].eligible, true);
    stop.abort();
    assert.equal(await large, stop.signal.reason);
  });
}

test("a schema that would be filled only in part is refused", async () => {
  let deep: object = { type: "number" };
  for (let depth = 0; depth < 33; depth++) deep = object({ inner: deep });
  const options = object({ item: { enum: times(20_001, String) } });
  for (const schema of [numbers(2001), options, deep]) {
    const extraction = offhand.extract({ text: "Add 5", schema });
    const { message, details } = await failure(extraction, "ineligible", "too_much_work");
    assert.match(message, /fills up to 2000 fields/);
    assert.equal(details.fields[0].pointer, "/schema");
  }
});

test("a field ten objects deep is filled", async () => {
  let schema: object = object({ total: { type: "number", description: "Amount due" } }, ["total"]);
  for (const key of "abcdefghi") schema = object({ [key]: schema }, [key]);
  const { value } = await offhand.extract({ text: "Total due: 125 euros", schema });
  assert.match(JSON.stringify(value), /"total":125/);
});

test("a text far past its limit is refused by its words, and a near one by its tokens", async () => {
  const ask = (words: number) => offhand.evaluate({ ...TICKET, state: "late ".repeat(words) });
  const far = await failure(ask(100_000), "ineligible", "too_long");
  assert.match(far.message, /at least 100000 tokens/);
  assert.match((await failure(ask(13_000), "ineligible", "too_long")).message, /takes 13000 tok/);
  const list = offhand.extract({ text: "1\n".repeat(100_001), schema: numbers(1) });
  assert.match((await failure(list, "ineligible", "too_long")).message, /100001 lines/);
});

test("a large result arrives whole and in order", async () => {
  const texts = times(120, (index) => `Parcel ${index}`);
  const { embeddings } = await offhand.embed({ texts });
  assert.equal(embeddings.length, texts.length);
  const ends = await offhand.embed({ texts: [texts[0], texts[119]] });
  assert.deepEqual([embeddings[0], embeddings[119]], ends.embeddings);

  const rows = times(8000, (index) => `${["bolt", "nut"][index % 2]},${index}.50`);
  const item = object({ item: { type: "string" }, price: { type: "number" } });
  const schema = object({ items: { type: "array", items: item } });
  const { value, fields } = await offhand.extract({
    text: `item,price\n${rows.join("\n")}`,
    schema,
  });
  const pointers = rows.flatMap((_, index) => [`/items/${index}/item`, `/items/${index}/price`]);
  assert.deepEqual(Object.keys(fields), pointers);
  const items = rows.map((row) => ({ item: row.split(",")[0], price: Number(row.split(",")[1]) }));
  assert.deepEqual(value, { items });
});

test("an overlong word is named as the cause, by a model that cannot read it", async () => {
  const word = "ab".repeat(2500);
  const refusal = await failure(offhand.embed({ texts: [word] }), "ineligible", "unreadable");
  assert.match(refusal.message, /a word of 5000 characters/);
  assert.doesNotMatch(refusal.message, /script|Translate/);
  const joined = await failure(offhand.embed({ texts: ["thanks🙂"] }), "ineligible", "unreadable");
  assert.match(joined.message, /no token for parts such as "thanks🙂"/);

  const tools = [{ name: "save_key", parameters: object({ key: { type: "string" } }) }];
  const { outcome } = await offhand.call({ query: `Save the key ${word.slice(0, 150)}`, tools });
  assert.equal(outcome, "calls");
});

test("markup does not make up for a text that the model cannot read", async () => {
  const text = `<div class="${"wide ".repeat(20)}"><p>Верните деньги за заказ</p></div>`;
  await failure(offhand.extract({ text, schema: numbers(1) }), "ineligible", "unreadable");
});
