import assert from "node:assert/strict";
import { test } from "node:test";
import {
  answerThresholds,
  DEFAULT_GRADING,
  describeDoubts,
  describeSuggestion,
  type GradeOptions,
  planPasses,
  probabilityOf,
  ratio,
  readExpected,
  reportBatch,
  suggestRoles,
} from "../../web/toolkit/batch/index.ts";
import { choice, noul, read, score, tags, templateOf } from "./support.ts";

const BY_PROBABILITY: GradeOptions = { measure: "probability", confident: 0.75, precision: 0.95 };

const yes = (noul: number) => ({ type: "noul" as const, noul, confidence: Math.abs(2 * noul - 1) });
const times = <Item>(count: number, item: Item): Item[] => new Array(count).fill(item);

/** Each row is its expected answer and the given one. With none given, it was refused. */
function reportOf(question: object, rows: [string, object?][], grading = DEFAULT_GRADING) {
  const template = templateOf(question);
  const table = read(["text,q", ...rows.map(([expected]) => `t,${expected}`)].join("\n"));
  const passes = planPasses([{ backend: "local", remote: false }], false);
  const batch = { table, template, passes, roles: suggestRoles(table, template) };
  const results = rows.map(([, q]) => [
    q ? { answers: { q }, provenance: {} } : { error: { code: "ineligible", details: {} } },
  ]);
  return reportBatch(batch, results, readExpected(batch), grading)[0].questions[0];
}

test("an answer's one figure is the probability of what is shown", () => {
  const answers = [
    yes(0.25),
    // A relay that rounds may choose a label just under the top.
    { type: "choice", choice: "b", probabilities: { a: 0.51, b: 0.49 } },
    { type: "score", score: 1.1, probabilities: { 0: 0.4, 1: 0.1, 2: 0.5 } },
    { type: "tags", tags: ["a"], probabilities: { a: 0.9, b: 0.375, c: 0.01 } },
  ];
  assert.deepEqual(answers.map(probabilityOf), [0.75, 0.49, 0.5, 0.625]);
});

test("one measure decides the mistakes, what is confident and the threshold", () => {
  const rows: [string, object?][] = [
    ...times<[string, object]>(5, ["yes", yes(0.875)]),
    ["yes", yes(0.25)],
    ["", yes(0.625)],
    ["", yes(0.8125)],
    [""],
  ];
  const grading = { ...BY_PROBABILITY, confident: 0.7 };
  const page = reportOf(noul("q"), rows, grading);
  assert.deepEqual([page.mistakes[0].confidence, page.confident_mistakes], [0.75, ratio(1, 6)]);
  assert.match(describeSuggestion(page, grading)[0], /with a probability of 87\.5% or more/);
  assert.equal(
    describeDoubts(page, grading)[0],
    "Of 3 rows with no expected answer, 1 got an answer with a probability under 70%, and 1 got a refusal.",
  );
  const command = reportOf(noul("q"), rows, { ...DEFAULT_GRADING, confident: 0.7 });
  assert.deepEqual(
    [command.mistakes[0].confidence, command.confident_mistakes, command.suggestion?.threshold],
    [0.5, ratio(0, 5), 0.75],
  );
});

const urgent = (found: number, wronglyFound = 0): [string, object][] => [
  ...times<[string, object]>(found, ["yes", yes(0.9)]),
  ...times<[string, object]>(8 - found, ["yes", yes(0.3)]),
  ...times<[string, object]>(wronglyFound, ["no", yes(0.9)]),
  ...times<[string, object]>(56 - wronglyFound, ["no", yes(0.1)]),
];

test("a high accuracy that misses a rare answer is no success", () => {
  const { accuracy, baseline, answers, warnings } = reportOf(noul("q"), urgent(2));
  assert.deepEqual([accuracy, baseline], [ratio(58, 64), { ...ratio(56, 64), answer: "no" }]);
  assert.deepEqual(answers, [
    { answer: "no", precision: ratio(56, 62), recall: ratio(56, 56) },
    { answer: "yes", precision: ratio(2, 2), recall: ratio(2, 8) },
  ]);
  assert.deepEqual(warnings, [
    'On 64 rows, the accuracy is no clear gain on always answering "no", which scores 87.5%.',
    'It misses most rows that expect "yes" (it found 2 of 8).',
  ]);
});

test("only a result that deserves one gets a warning", () => {
  const warned = (rows: [string, object?][]) => reportOf(noul("q"), rows).warnings?.join();
  assert.equal(warned(urgent(7)), "");
  assert.equal(warned(urgent(8).slice(7, 12)), "");
  assert.match(warned(urgent(4, 4)), /^The accuracy is no better than always[^,]*, [^,]*$/);
  assert.match(warned(urgent(8).slice(8)), /^Every labelled row expects "no"/);
  assert.equal(warned([["", yes(0.9)]]), undefined);
});

test("levels and tags have their figures too, and a refusal is a miss", () => {
  const low = { type: "score", confidence: 1, probabilities: { 0: 1, 1: 0 } };
  const levels = reportOf(score("q", "low", "high"), [["low", low], ["high", low], ["high"]]);
  assert.deepEqual(levels.answers, [
    { answer: "low", precision: ratio(1, 2), recall: ratio(1, 1) },
    { answer: "high", precision: ratio(0, 0), recall: ratio(0, 2) },
  ]);
  const a = { type: "tags", tags: ["a"], confidence: 1, probabilities: { a: 1, b: 0 } };
  const tagged = reportOf(tags("q", "a", "b"), [["a", a], ["a|b", a], ["b|a"]]);
  assert.deepEqual(tagged.baseline, { ...ratio(2, 3), answer: "a, b" });
  assert.deepEqual(tagged.answers?.[0], {
    answer: "a",
    precision: ratio(2, 2),
    recall: ratio(2, 3),
  });
  assert.deepEqual(tagged.tags?.[1], { tag: "b", precision: ratio(0, 0), recall: ratio(0, 2) });
});

test("of many missed answers, the warning names those with the most misses", () => {
  const labels = [..."abcdefg"];
  const rows = [...labels, "g"].map((label): [string] => [label]);
  const { warnings } = reportOf(choice("q", ...labels), rows);
  assert.match(warnings?.[1], /expect "g" \(it found 0 of 2\) or "a" .* or 2 other answers\.$/);
});

test("an answer's threshold is rounded down, so that it accepts the row that set it", () => {
  const threshold = { probability: 0.31289, precision: 0.6, recall: 0.75 };
  const answers = [
    { answer: "no", threshold: null },
    { answer: "yes", threshold },
  ];
  assert.deepEqual(answerThresholds({ answers }), [["yes", "31.2%", "60.0%", "75.0%"]]);
});
