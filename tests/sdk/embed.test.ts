// Kinds of text, and long texts in passages.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { type EmbedRequest, load, type Offhand } from "offhand";
import { freshText, times } from "../../scripts/bench/texts.ts";
import { ensurePack } from "../support/packs.ts";
import { failure } from "./support.ts";

const english = await load({ model: await ensurePack("tiny"), tasks: ["embed"], threads: 1 });
const anyScript = await load({ model: await ensurePack("multilingual"), threads: 1 });
after(() => Promise.all([english.dispose(), anyScript.dispose()]));

const dot = (a: number[], b: number[]) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const paragraph = (index: number) =>
  `Parcel ${index} left the depot on Monday, and the driver 🚚 took it north along the coast. `.repeat(
    4,
  );
const FACT = "Refunds are paid to your card within five working days.";
const LONG = [...times(8, paragraph), `${FACT} Ask us if yours is late, and we will call the bank.`]
  .map((text) => text.trim())
  .join("\n\n");

/** The passages' texts, which must be in order and leave out nothing but white space. */
async function cut(offhand: Offhand, text: string, passage_tokens: number): Promise<string[]> {
  const { passages } = await offhand.embed({ texts: [text], passages: true, passage_tokens });
  let end = 0;
  const parts = passages[0].map(({ span }) => {
    assert.ok(end <= span[0] && span[0] < span[1], `${span} follows ${end}`);
    assert.equal(text.slice(end, span[0]).trim(), "");
    end = span[1];
    return text.slice(...span);
  });
  assert.equal(text.slice(end).trim(), "");
  return parts;
}

test("e5 reads a text of no kind as a query, and a passage differently", async () => {
  const vectorsOf = async (offhand: Offhand) => {
    const kinds = [undefined, "query", "passage"] as const;
    const all = await Promise.all(kinds.map((kind) => offhand.embed({ texts: [FACT], kind })));
    return all.map(({ embeddings }) => embeddings[0]);
  };
  const [plain, query, passage] = await vectorsOf(english);
  assert.deepEqual(query, plain);
  assert.notDeepEqual(passage, plain);
  const [first, ...others] = await vectorsOf(anyScript);
  assert.deepEqual(others, [first, first]);
});

test("a long text is read to its end, and its passages are what their spans give alone", async () => {
  const request = { kind: "passage", passages: true } as const;
  const { embeddings, passages, usage } = await english.embed({ ...request, texts: [LONG] });
  assert.ok(usage.input_tokens > 512, `${usage.input_tokens} tokens`);
  assert.ok(Math.abs(dot(embeddings[0], embeddings[0]) - 1) < 1e-4, "of unit length");
  const texts = passages[0].map(({ span }) => LONG.slice(...span));
  const alone = await english.embed({ texts, kind: "passage" });
  assert.deepEqual(
    passages[0].map(({ embedding }) => embedding),
    alone.embeddings,
  );
  assert.deepEqual(usage, alone.usage);

  const asked = await english.embed({ texts: ["When do I get my money back?"], kind: "query" });
  const scores = alone.embeddings.map((vector) => dot(vector, asked.embeddings[0]));
  assert.ok(texts[scores.indexOf(Math.max(...scores))].includes(FACT), "the best has the answer");

  const shorter = LONG.slice(0, LONG.indexOf(FACT));
  const mixed = await english.embed({ texts: [FACT, shorter, LONG], kind: "passage" });
  assert.equal(mixed.passages, undefined);
  assert.deepEqual(mixed.embeddings[2], embeddings[0]);
  const [, without, whole] = mixed.embeddings.map((vector) => dot(vector, asked.embeddings[0]));
  assert.ok(whole > without, "the last paragraph moves the whole text's vector");
});

test("asking for passages changes no vector, and reads a short text once", async () => {
  const texts = [` ${FACT}\n`, "", " \n ", paragraph(1) + paragraph(2)];
  const plain = await english.embed({ texts });
  const { embeddings, passages } = await english.embed({ texts, passages: true });
  assert.deepEqual(embeddings, plain.embeddings);
  assert.deepEqual(passages.slice(0, 3), [
    [{ span: [1, FACT.length + 1], embedding: embeddings[0] }],
    [{ span: [0, 0], embedding: embeddings[1] }],
    [{ span: [0, 3], embedding: embeddings[2] }],
  ]);
  assert.ok(passages[3].length > 1, "a text that fits the window still has passages");
  const usageOf = async (passages: boolean) =>
    (await english.embed({ texts: [FACT], passages })).usage;
  assert.deepEqual(await usageOf(true), await usageOf(false));
});

test("a cut falls between paragraphs, or else sentences, clauses or words", async () => {
  const sentence = "We sent the red box to the old house on the hill.";
  const two = `${sentence} ${sentence}`;
  assert.deepEqual(await cut(english, `${two}\r\n\r\n${two}`, 40), [two, two]);
  const section = `Returns\n\n${two}`;
  assert.deepEqual(await cut(english, `${two}\n\n${section}`, 40), [two, section]);
  assert.deepEqual(await cut(english, two, 16), [sentence, sentence]);
  const clause = sentence.replace(".", ",");
  assert.deepEqual(await cut(english, `${clause} ${sentence}`, 16), [clause, sentence]);
  for (const part of await cut(english, "unbelievableness ".repeat(30), 16)) {
    assert.match(part, /^unbelievableness( unbelievableness)*$/);
  }
});

test("text with no spaces is cut at its own marks, and never within a grapheme", async () => {
  for (const part of await cut(
    anyScript,
    "包裹星期一离开了仓库，司机把它送到了北方。".repeat(6),
    20,
  )) {
    assert.match(part, /^包裹.*。$/);
  }
  const graphemes = (text: string) =>
    [...new Intl.Segmenter().segment(text)].map(({ segment }) => segment);
  for (const unit of ["พัสดุออกจากคลังสินค้าเมื่อวันจันทร์", "家族👨‍👩‍👧🇯🇵", "क्षत्रिय", "𠮷野家a\u0301"]) {
    const text = unit.repeat(12);
    const parts = await cut(anyScript, text, 16);
    assert.ok(parts.length > 1, unit);
    assert.deepEqual(parts.flatMap(graphemes), graphemes(text));
    for (const part of parts) {
      const { usage } = await anyScript.embed({ texts: [part] });
      assert.ok(usage.input_tokens <= 16 + 2, `${part} takes ${usage.input_tokens} tokens`);
    }
  }
});

test("spans hold far into a text, past controls and half a surrogate pair", async () => {
  const text = `\u0000 \ud83d ${FACT}${" ".repeat(20_000)}${"é😀".repeat(3)} ${FACT} \u200b ${FACT}`;
  assert.ok((await cut(english, text, 16)).at(-1).endsWith(FACT), "it ends with the last sentence");
});

test("a long text is refused for its script only if most of it is unreadable", async () => {
  const russian = "Верните деньги за заказ, который так и не пришёл. ";
  const { embeddings } = await english.embed({ texts: [`${LONG}\n\n${russian.repeat(4)}`] });
  assert.equal(embeddings.length, 1);
  const texts = [FACT, `${FACT}\n\n${russian.repeat(40)}`];
  const { details } = await failure(english.embed({ texts }), "ineligible", "unreadable");
  assert.deepEqual(
    details.fields.map(({ pointer }) => pointer),
    ["/texts/1"],
  );
});

test("bad fields and requests past the limits are refused by name", async () => {
  const bad = { texts: ["a"], kind: "document", passages: 1, passage_tokens: 15 };
  const { details } = await failure(english.embed(bad as never), "invalid_request");
  assert.deepEqual(
    details.fields.map(({ pointer }) => pointer),
    ["/kind", "/passages", "/passage_tokens"],
  );
  const huge = "a ".repeat(2 ** 19 + 1);
  await failure(english.embed({ texts: ["a", huge] }), "ineligible", "too_long");

  const { limits } = (await english.capabilities()).backends[0];
  // The first has too many words. The second has few, and must be counted.
  for (const text of [freshText(100).repeat(30), "!?".repeat(1500)]) {
    const request: EmbedRequest = { texts: times(100, () => text), passage_tokens: 16 };
    const refusal = await failure(english.embed(request), "ineligible", "too_much_work");
    assert.equal(refusal.details.passage_limit, limits.passages);
  }
});
