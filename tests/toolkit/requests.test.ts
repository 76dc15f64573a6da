import assert from "node:assert/strict";
import { test } from "node:test";
import { labelsFor, readExpected, readRequests } from "../../web/toolkit/batch/index.ts";
import { toQuestions } from "../../web/toolkit/templates/index.ts";
import { choice, read, templateOf } from "./support.ts";

function requests(...lines: (object | string)[]) {
  const text = lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line)));
  return readRequests("rows.jsonl", read(text.join("\n"), {}, "rows.jsonl"));
}

const team = { type: "choice", criteria: { billing: "money", shipping: null } };
const stars = { type: "score", instructions: "How good?", criteria: ["1", "2", "3"] };

test("a file's own questions are asked without their labels, each of its own rows", () => {
  const dataset = requests(
    { state: "a", group: "x", questions: { q: { ...team, label: "shipping" } } },
    {
      state: { body: "b" },
      questions: { q: { ...stars, label: 1 }, n: { type: "noul", label: false } },
    },
    { state: "c", questions: { q: { ...team, criteria: { shipping: null, billing: "money" } } } },
    { state: "d", questions: { q: { ...stars, label: 3, head: {} } } },
    { state: "e", questions: { q: { type: "essay" } } },
    { state: "f" },
    '{"state": "cut',
  );
  assert.ok(dataset);
  assert.deepEqual(toQuestions(dataset.template), {
    q: { type: "choice", criteria: [{ label: "billing", description: "money" }, "shipping"] },
    "q (2)": stars,
    n: { type: "noul" },
  });
  assert.deepEqual(dataset.asked, [["q"], ["q (2)", "n"], ["q"], ["q (2)"], [], [], []]);
  assert.equal(dataset.table.columns[dataset.roles.group ?? -1], "group");
  const { answers, notes } = readExpected(dataset);
  assert.deepEqual(answers.get("q")?.slice(0, 3), [1, undefined, undefined]);
  // A level counts from 0 even where the levels are named by other numbers.
  assert.deepEqual(answers.get("q (2)")?.slice(1, 4), [1, undefined, undefined]);
  assert.equal(answers.get("n")?.[1], 0);
  assert.match(notes.join(), /Line 4 expects "level 3"/);
  assert.match(dataset.table.notes.join(), /^Line 4 has a head/);
  const problems = dataset.table.rows.flatMap(({ problem }) => problem ?? []);
  assert.match(problems.join("|"), /^Line 5 has a question, "q".*\|Line 6 has no.*\|Line 7 is not/);
});

test("another template takes the labels by id, or as the only question", () => {
  const dataset = requests({ state: "a", questions: { q: { ...team, label: "billing" } } });
  assert.ok(dataset);
  const mine = choice("team", "billing", "shipping");
  assert.deepEqual(labelsFor(templateOf(mine), dataset), [{ question: "team", column: 2 }]);
  assert.deepEqual(labelsFor(templateOf(mine, choice("q", "a", "b")), dataset), [
    { question: "q", column: 2 },
  ]);
});

test("other tables are left alone, and a question for each row is refused", () => {
  assert.equal(requests({ state: "Ohio", questions: "How big is it?" }), undefined);
  const own = (row: number) => ({
    state: "a",
    questions: { q: { ...team, instructions: `${row}` } },
  });
  const rows = Array.from({ length: 101 }, (_, row) => own(row));
  assert.throws(() => requests(...rows), /over 100 different questions/);
});
