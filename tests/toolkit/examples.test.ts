import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  EXAMPLES_KEY_PREFIX,
  ExampleStore,
  exampleKey,
  MAX_EXAMPLES,
  setsFor,
  type TemplateScore,
  taughtAs,
  toExamples,
  toLabelled,
} from "../../web/toolkit/templates/index.ts";
import { MemoryStorage } from "./memory-storage.ts";

const urgency: TemplateScore = {
  id: "urgency",
  type: "score",
  instructions: "How urgent is it?",
  levels: ["low", "high"],
};
const KEY = EXAMPLES_KEY_PREFIX + exampleKey(urgency);
const FIRE = { state: "The server is on fire 🔥", label: "high" };
const TYPO = { state: { subject: "A typo" }, label: "low" };

function stores() {
  const storage = new MemoryStorage();
  return { storage, one: new ExampleStore(() => storage), other: new ExampleStore(() => storage) };
}

test("examples stored by version 1 open, and follow their levels when those move", () => {
  const { storage, one } = stores();
  const fixture = new URL("../fixtures/templates/examples-version-1.json", import.meta.url);
  storage.setItem("offhand:examples:score:How urgent is it?", readFileSync(fixture, "utf8"));
  const [{ key, examples }] = one.list();
  assert.equal(key, exampleKey(urgency));
  assert.deepEqual(toLabelled(urgency, toExamples(urgency, examples)), [FIRE, TYPO]);
  assert.deepEqual(toExamples({ ...urgency, levels: ["high", "higher"] }, examples), [
    { state: FIRE.state, answer: 0 },
  ]);
});

test("two tabs add to one set, and a text has one answer", () => {
  const { storage, one, other } = stores();
  one.add(urgency, [FIRE]);
  other.add(urgency, [TYPO]);
  one.add(urgency, [{ ...FIRE, label: "low" }]);
  assert.deepEqual(other.list()[0].examples, [{ ...FIRE, label: "low" }, TYPO]);
  other.remove(urgency, [FIRE, TYPO]);
  assert.equal(storage.length, 0);
});

test("questions of one wording keep their own answers, and share examples while most options agree", () => {
  const { one } = stores();
  const withLevels = (...levels: string[]): TemplateScore => ({ ...urgency, levels });
  const of = (question) => setsFor(one.list(), question).flatMap(({ examples }) => examples);
  const [three, other] = [withLevels("low", "high", "dire"), withLevels("low", "soon", "now")];
  one.add(taughtAs(urgency), [FIRE, TYPO]);
  assert.deepEqual(of(three), [FIRE, TYPO]);
  assert.deepEqual(of(other), []);

  one.add(taughtAs(three), [{ ...FIRE, label: "dire" }]);
  one.add(taughtAs(other), [{ ...FIRE, label: "low" }]);
  assert.deepEqual(of(urgency), [FIRE, TYPO]);
  assert.deepEqual(of(withLevels("high", "low")), [FIRE, TYPO]);
  assert.deepEqual(of(three), [TYPO, { ...FIRE, label: "dire" }]);
  assert.deepEqual(of(other), [{ ...FIRE, label: "low" }]);
});

test("examples that were stored with no options suit any, until a question has its own answer", () => {
  const { one } = stores();
  one.add(urgency, [FIRE]);
  const other = { ...urgency, levels: ["high", "higher", "highest"] };
  assert.deepEqual(setsFor(one.list(), other)[0].examples, [FIRE]);
  one.add(taughtAs(other), [{ ...FIRE, label: "highest" }]);
  assert.equal(setsFor(one.list(), other)[0].examples[0].label, "highest");
  assert.deepEqual(setsFor(one.list(), urgency)[0].examples, [FIRE]);
});

test("too many examples are refused whole", () => {
  const { one } = stores();
  one.add(urgency, [FIRE]);
  const many = Array.from({ length: MAX_EXAMPLES }, (_, n) => ({ state: `${n}`, label: "low" }));
  assert.throws(() => one.add(urgency, many), /would make 1,001/);
  assert.deepEqual(one.list()[0].examples, [FIRE]);
});

test("a damaged or newer entry is listed apart and never overwritten", () => {
  for (const [reason, entry] of [
    ["damaged", '{"format":"offhand-exam'],
    ["newer", '{"format":"offhand-examples","version":3}'],
  ]) {
    const { storage, one } = stores();
    storage.setItem(KEY, entry);
    assert.throws(() => one.add(urgency, [FIRE]), /cannot be changed/);
    assert.equal(one.unreadable()[0].reason, reason);
    assert.equal(storage.getItem(KEY), entry);
  }
});
