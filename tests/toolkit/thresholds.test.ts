import assert from "node:assert/strict";
import { test } from "node:test";
import {
  DEFAULT_GRADING,
  describeSuggestion,
  grade,
  interval,
  ratio,
  readExpected,
  suggestThreshold,
  type Verdict,
} from "../../web/toolkit/batch/index.ts";
import { choice, read, templateOf } from "./support.ts";

/** "+" is a right answer and "-" a wrong one, from the most confident down. */
const ranked = (marks: string) =>
  [...marks].map((mark, rank) => ({ right: mark === "+", confidence: (99 - rank) / 100 }));

test("the threshold handles the most rows that reach the precision, past any dip", () => {
  const found = suggestThreshold(ranked("++-+++++++--+").reverse(), 20, 0.9);
  assert.equal(found?.threshold, 0.9);
  assert.deepEqual(found?.precision, ratio(9, 10));
  assert.deepEqual(found?.handled, ratio(10, 20));
});

test("no threshold splits a tie, or rests on a handful of rows", () => {
  const tied = [..."++++++-"].map((mark) => ({ right: mark === "+", confidence: 0.7 }));
  assert.equal(suggestThreshold(tied, 7, 0.95), null);
  assert.equal(suggestThreshold(ranked("++++-+-"), 7, 0.95), null);
});

test("the threshold as it is shown accepts exactly the rows that are counted", () => {
  const answers = Array.from({ length: 400 }, (_, row) => ({
    confidence: ((row * 7919) % 4001) / 4001,
    right: (row * 7919) % 4001 > 1500 || row % 2 === 0,
  }));
  for (const target of [0.85, 0.9, 0.99]) {
    const found = suggestThreshold(answers, 400, target);
    assert.ok(found);
    const accepted = answers.filter(({ confidence }) => confidence >= found.threshold);
    const right = accepted.filter((each) => each.right).length;
    assert.deepEqual(found.precision, ratio(right, accepted.length));
    assert.ok(right / accepted.length >= target);
  }
});

test("Wilson's interval matches Newcombe's worked examples", () => {
  const rounded = (count: number, of: number) =>
    interval(ratio(count, of)).map((end) => end.toFixed(4));
  assert.deepEqual(rounded(81, 263), ["0.2553", "0.3662"]);
  assert.deepEqual(rounded(0, 20), ["0.0000", "0.1611"]);
});

function graded(csv: string, verdicts: object[], grading = DEFAULT_GRADING) {
  const template = templateOf(choice("team", "a", "b", "Unknown"));
  const roles = { text: [0], expected: [{ question: "team", column: 1 }], group: 2 };
  const dataset = { template, table: read(`text,team,group\n${csv}`), roles };
  const rows = verdicts.map((verdict, row) => ({ row, ...verdict }) as Verdict);
  const truths = readExpected(dataset).answers.get("team");
  return grade(dataset, template.questions[0], rows, truths, grading);
}

test("few rows are said not to prove a precision, and many are not", () => {
  const words = (rows: number) => {
    const verdicts = new Array(rows).fill({ pick: 0, confidence: 0.8 });
    return describeSuggestion(graded("t,a,x\n".repeat(rows), verdicts), DEFAULT_GRADING).join();
  };
  assert.match(words(10), /0\.8 or more.*10 of 10 right.*do not prove it.*as low as 72%/);
  assert.doesNotMatch(words(100), /do not prove/);
});

test("groups, confident mistakes and each kind of abstention are counted", () => {
  const csv =
    "t,a,Plain\nt,a,plain \nt,b,plain\nt,b,\nt,,odd\nt,,odd\nt,,odd\nt,,odd\nt,,odd\nt,c,odd";
  const verdicts = [
    { pick: 0, confidence: 0.9 },
    { pick: 1, confidence: 0.5 },
    { pick: 0, confidence: 0.2 },
    { lost: "refused" },
    { lost: "refused" },
    { pick: 2, confidence: 0.9 },
    { pick: 0, confidence: 0.1 },
    { pick: 0, confidence: 0.9 },
    { lost: "failed" },
    { pick: 0, confidence: 0.1 },
  ];
  const grades = graded(csv, verdicts);
  assert.deepEqual(grades.accuracy, ratio(1, 4));
  assert.deepEqual(grades.confident_mistakes, ratio(1, 2));
  // Neither the failed row nor the one with the mistyped label is among these.
  assert.deepEqual(grades.abstentions, { ...ratio(3, 4), refused: 1, declared: 1, unsure: 1 });
  assert.equal(grades.labelled_abstentions?.count, 2);
  assert.deepEqual(
    grades.groups?.map(({ group, rows, accuracy }) => [group, rows, accuracy?.count]),
    [
      ["Plain", 3, 1],
      ["(no group)", 1, 0],
      ["odd", 6, undefined],
    ],
  );
  const strict = graded(csv, verdicts, { ...DEFAULT_GRADING, confident: 0.95, abstain: ["b"] });
  assert.deepEqual(strict.abstentions, { ...ratio(4, 4), refused: 1, declared: 0, unsure: 3 });
});
