// Ranking and its scores, for the search measurement.

import { mean } from "../bench/figures.ts";

const DEPTH = 10;
// The usual values, as in Lucene.
const K1 = 1.2;
const B = 0.75;

/** The indices of `scores`, from the highest down. */
export function ranked(scores: number[]): number[] {
  return scores.map((_, i) => i).sort((a, b) => (scores[b] as number) - (scores[a] as number));
}

/** nDCG@10 with linear gains, as trec_eval has it. `gains` are by document, and not all zero. */
export function ndcg(ranking: number[], gains: Map<number, number>): number {
  const discounted = (list: number[]): number =>
    list.slice(0, DEPTH).reduce((sum, gain, rank) => sum + gain / Math.log2(rank + 2), 0);
  const ideal = [...gains.values()].sort((a, b) => b - a);
  return discounted(ranking.map((document) => gains.get(document) ?? 0)) / discounted(ideal);
}

const segmenter = new Intl.Segmenter("en", { granularity: "word" });

/** Line by line, because the segmenter's time is quadratic in a text's length. */
function wordsOf(text: string): string[] {
  return text
    .toLowerCase()
    .split("\n")
    .flatMap((line) => [...segmenter.segment(line)])
    .flatMap(({ segment, isWordLike }) => (isWordLike ? [segment] : []));
}

/** A query's score for each document, on whole words with no stemming. */
export function bm25(documents: string[]): (query: string) => number[] {
  const postings = new Map<string, Map<number, number>>();
  const lengths = documents.map((text, document) => {
    const words = wordsOf(text);
    for (const word of words) {
      const counts = postings.get(word) ?? new Map<number, number>();
      postings.set(word, counts.set(document, (counts.get(document) ?? 0) + 1));
    }
    return words.length;
  });
  const usual = mean(lengths);
  return (query) => {
    const terms = wordsOf(query).flatMap((word) => postings.get(word) ?? []);
    return lengths.map((length, document) =>
      terms.reduce((score, counts) => {
        const count = counts.get(document) ?? 0;
        const rarity = Math.log(1 + (documents.length - counts.size + 0.5) / (counts.size + 0.5));
        return score + (rarity * count * (K1 + 1)) / (count + K1 * (1 - B + (B * length) / usual));
      }, 0),
    );
  };
}
