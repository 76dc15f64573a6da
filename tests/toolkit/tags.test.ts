import assert from "node:assert/strict";
import { test } from "node:test";
import {
  exportCsv,
  labelledRows,
  planPasses,
  readExpected,
  readRequests,
  reportBatch,
  suggestRoles,
} from "../../web/toolkit/batch/index.ts";
import { writeCsv } from "../../web/toolkit/tables/write.ts";
import {
  ExampleStore,
  readShareLink,
  serializeTemplates,
  shareLink,
  toExamples,
  toLabelledRows,
  toQuestions,
} from "../../web/toolkit/templates/index.ts";
import { MemoryStorage } from "./memory-storage.ts";
import { grid, read, tags, templateOf } from "./support.ts";

const TOPICS = tags("q", "billing", "late_delivery", "10");

function datasetOf(question: object, table) {
  const template = templateOf(question);
  return { table, template, roles: suggestRoles(table, template) };
}

const tableOf = (cells: string[]) =>
  read(writeCsv([["text", "q"], ...cells.map((cell) => ["words", cell])], ","));

function expectedOf(question: object, table) {
  const { answers, notes } = readExpected(datasetOf(question, table));
  return { answers: answers.get("q"), notes };
}

test("a list of tags is read as people and programs write it", () => {
  for (const cell of [
    "billing,late_delivery",
    "Late Delivery, BILLING",
    "billing; late delivery;",
    "billing | late_delivery | billing",
    "billing\nlate delivery",
    '["billing", "Late delivery"]',
    "['billing', 'late_delivery']",
    "{billing,late_delivery}",
    "“billing”，“late delivery”",
  ]) {
    assert.deepEqual(expectedOf(TOPICS, tableOf([cell])), { answers: [[0, 1]], notes: [] }, cell);
  }
  assert.deepEqual(expectedOf(TOPICS, tableOf(["[10]", "10.0"])).answers, [[2], [2]]);
});

test("an empty cell is no tags, unless nothing was labelled", () => {
  const { answers, notes } = expectedOf(TOPICS, tableOf(["", "[]", "None", "billing"]));
  assert.deepEqual(answers, [[], [], [], [0]]);
  assert.deepEqual(notes, ['An empty cell means that no tag of "q" applies: 1 row.']);
  assert.deepEqual(expectedOf(TOPICS, read("text,q\na,billing\nb\n")).answers, [[0], []]);
  assert.deepEqual(expectedOf(TOPICS, tableOf(["", ""])).answers, [undefined, undefined]);
  assert.deepEqual(expectedOf(tags("q", "some", "none"), tableOf(["none"])).answers, [[1]]);
  const lines = read('{"text":"a","q":[]}\n{"text":"b"}', {}, "rows.jsonl");
  assert.deepEqual(expectedOf(TOPICS, lines).answers, [[], undefined]);
});

test("a list with a stray tag, or with two readings, is named and left out", () => {
  const question = tags("q", "terms", "fees", "terms, fees", "law; tax");
  const cells = ["terms, fees", '["terms, fees"]', "fees, Law; tax", "terms, typo", "n/a"];
  const { answers, notes } = expectedOf(question, tableOf(cells));
  assert.deepEqual(answers, [undefined, [2], [1, 3], undefined, undefined]);
  assert.match(notes[0], /^Line 5 expects "terms, typo", which is not a list .* 2 such rows/);
  assert.match(notes[1], /^Line 2 expects "terms, fees", which can be read .* JSON list/);
});

test("System One lines bring their tags, and one with no label is unlabelled", () => {
  const lines = [["b", "a"], [], undefined].map((label) =>
    JSON.stringify({ state: "t", questions: { q: { type: "tags", criteria: ["a", "b"], label } } }),
  );
  const dataset = readRequests("rows", read(lines.join("\n"), {}, "rows.jsonl"));
  assert.deepEqual(readExpected(dataset).answers.get("q"), [[0, 1], [], undefined]);
});

test("copies of a text agree when they list the same tags in any order", () => {
  const table = read("text,q\nsame,billing|10\nSame,10|billing\nodd,billing\nodd,billing|10");
  const dataset = datasetOf(TOPICS, table);
  const { rows } = labelledRows(dataset, readExpected(dataset).answers.get("q"));
  assert.deepEqual(rows, [{ row: 0, line: 2, state: "same", truth: [0, 2] }]);
});

function run(labels: string[], cells: string[], given: (string[] | undefined)[]) {
  const passes = planPasses([{ backend: "local", remote: false }], false);
  const batch = { ...datasetOf(tags("q", ...labels), tableOf(cells)), passes };
  const results = given.map((found) => {
    if (!found) return [{ error: { code: "ineligible", message: "", details: {} } }];
    const shares = labels.map((label) => [label, found.includes(label) ? 0.9 : 0.1]);
    const q = {
      type: "tags",
      tags: found,
      probabilities: Object.fromEntries(shares),
      confidence: 0.8,
    };
    return [{ answers: { q }, provenance: { elapsed_ms: 1 } }];
  });
  return [batch, results, readExpected(batch)] as const;
}

test("each tag has its precision and recall, and a refusal misses its tags", () => {
  const cells = ["b, a", "a", "", "", "a", "typo"];
  const given = [["a", "b"], ["a", "b"], ["b"], [], undefined, ["c"]];
  const [report] = reportBatch(...run(["a", "b", "c"], cells, given))[0].questions;
  const shown = ({ precision: p, recall: r }) => `${p.count}/${p.of} ${r.count}/${r.of}`;
  assert.deepEqual(report.tags.map(shown), ["2/2 2/3", "1/3 1/1", "0/0 0/0"]);
  assert.equal(shown(report), "3/5 3/4");
  assert.deepEqual(report.accuracy, { count: 2, of: 5, share: 0.4 });
  assert.deepEqual([report.counts, report.answered], [[2, 3, 1], 5]);
  assert.deepEqual([report.abstentions, report.confusion], [undefined, undefined]);
  assert.deepEqual(
    report.mistakes.map(({ answer, expected }) => `${answer} for ${expected}`),
    ["a, b for a", "b for no tags"],
  );
});

test("the export has each tag's probability, runs no formula and reads back", () => {
  assert.deepEqual(
    grid(read(exportCsv(...run(["=1+1", "b"], ["b", ""], [["=1+1", "b"], []])))).map((row) =>
      row.slice(2, 7),
    ),
    [
      ["q answer", "q probability =1+1", "q probability b", "q confidence", "q correct"],
      ["'=1+1, b", "0.9000", "0.9000", "0.8000", "no"],
      ["", "0.1000", "0.1000", "0.8000", "yes"],
    ],
  );
  const labels = ["a", "b", "a, b"];
  const [, ...rows] = grid(read(exportCsv(...run(labels, ["", ""], [["a", "b"], ["a, b"]]))));
  const again = expectedOf(tags("q", ...labels), tableOf(rows.map((row) => row[2])));
  assert.deepEqual(again.answers, [[0, 1], [2]]);
});

test("a template with tags is version 3, and asks the options that are on", async () => {
  const template = templateOf({
    ...TOPICS,
    options: [{ label: "a" }, { label: "b", enabled: false }],
  });
  assert.equal(JSON.parse(serializeTemplates([template])).version, 3);
  assert.deepEqual(
    await readShareLink(await shareLink(template, "https://example.com/")),
    template,
  );
  assert.deepEqual(toQuestions(template).q, {
    type: "tags",
    instructions: TOPICS.instructions,
    criteria: ["a"],
  });
});

test("stored examples keep their lists, and one with a tag that is gone is not used", () => {
  const [question] = templateOf(TOPICS).questions;
  const storage = new MemoryStorage();
  const added = [["billing", "10"], [], ["billing", "gone"]].map((label, i) => ({
    state: `t${i}`,
    label,
  }));
  new ExampleStore(() => storage).add(question, added);
  assert.equal(JSON.parse(storage.getItem(storage.key(0))).version, 2);
  const [{ examples }] = new ExampleStore(() => storage).list();
  assert.deepEqual(toExamples(question, examples), [
    { state: "t0", answer: ["billing", "10"] },
    { state: "t1", answer: [] },
  ]);
  const exported = read(toLabelledRows("q", examples), {}, "examples.jsonl");
  assert.deepEqual(expectedOf(TOPICS, exported).answers, [[0, 2], [], undefined]);
});
