import assert from "node:assert/strict";
import { test } from "node:test";
import { bm25, ndcg, ranked } from "../../scripts/accuracy/retrieval.ts";

test("nDCG discounts by rank, against the best order, and stops at ten", () => {
  const order = Array.from({ length: 11 }, (_, i) => i);
  assert.equal(ndcg(order, new Map([[0, 1]])), 1);
  assert.equal(ndcg(order, new Map([[2, 1]])), 0.5);
  assert.equal(ndcg(order, new Map([[10, 1]])), 0);
  const gains = new Map([
    [0, 1],
    [2, 2],
  ]);
  assert.equal(ndcg(order, gains), 2 / (2 + 1 / Math.log2(3)));
});

test("BM25 prefers a rare word, and then a short document", () => {
  const score = bm25(["red bike", "a red bike with a bell", "blue bike", "red car"]);
  assert.deepEqual(ranked(score("Red? Blue!")), [2, 0, 3, 1]);
});
