import assert from "node:assert/strict";
import { test } from "node:test";
import { agreement, scoreDecisions } from "../../scripts/accuracy/metrics.ts";
import { figure, formatFigures, ratios, speedUp } from "../../scripts/bench/figures.ts";

const noul = (yes) => ({ type: "noul", noul: yes, confidence: Math.abs(2 * yes - 1) });
const score = (rows) => scoreDecisions(rows.map((row) => ({ question: { type: "noul" }, ...row })));
const near = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-9, `${actual}`);

test("a refusal is wrong, the least confident, and outside the calibration error", () => {
  const { ece, ...counts } = score([
    { label: true, outcome: null },
    { label: true, outcome: noul(0.35) },
    { label: true, outcome: noul(0.95) },
    { label: false, outcome: noul(0.05) },
  ]);
  assert.deepEqual(counts, {
    rows: 4,
    refused: 1,
    accuracy: 0.5,
    with_guesses: 0.625,
    surer_half: 1,
    confident: 2,
    confident_wrong: 0,
  });
  near(ece, (0.65 + 2 * 0.05) / 3);
});

test("a wrong decision is counted as confident from 0.8", () => {
  const scores = score([0.05, 0.15, 0.95].map((yes) => ({ label: true, outcome: noul(yes) })));
  assert.deepEqual([scores.confident_wrong, scores.confident], [1, 2]);
});

test("the calibration error has five bins of equal count", () => {
  // In order of confidence, each pair is one right and one wrong answer.
  const rows = Array.from({ length: 10 }, (_, row) => ({
    label: row % 2 === 0,
    outcome: noul(0.51 + 0.04 * row),
  }));
  near(score(rows).ece, 0.19);
});

test("a score is graded by its likeliest level, not its mean", () => {
  const probabilities = { 0: 0.4, 1: 0.15, 2: 0.45 };
  const outcome = { type: "score", score: 1.05, confidence: 0.1, probabilities };
  assert.equal(score([{ label: 2, outcome }]).accuracy, 1);
  assert.equal(score([{ label: 1, outcome }]).accuracy, 0);
});

test("agreement counts a refusal on one side as a different answer", () => {
  const result = agreement(
    [noul(0.9), noul(0.45), null, null],
    [noul(0.8), noul(0.75), noul(0.1), null],
  );
  assert.equal(result.same_answer, 0.5);
  near(result.mean_change, 0.2);
  near(result.largest_change, 0.3);
});

test("figures make a Markdown table, with the median and range of the rounds' ratios", () => {
  const table = formatFigures([
    figure("Short: Ours", "ms", 1234.5),
    speedUp("Short", "peer", ratios([10, 40, 90], [10, 20, 10])),
    figure("Long: Ours", "ms", [2, 4]),
  ]);
  assert.deepEqual(table.split("\n"), [
    "|       |          Ours |    Speed-up |",
    "| ----- | ------------: | ----------: |",
    "| Short |      1,235 ms | 2× (1 to 9) |",
    "| Long  | 3 ms (2 to 4) |             |",
  ]);
});
