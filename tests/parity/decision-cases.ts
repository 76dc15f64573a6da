// The references are made by scripts/fixtures/decisions.py.

import { test } from "node:test";
import type { EvaluateRequest } from "offhand";
import { assertClose, FLOAT, hubModel, loadModel, readCases, runTask, TIERS } from "./support.ts";

export interface Answered {
  request: EvaluateRequest;
  /** Each question's probabilities, in the order of its options. */
  expected: Record<string, number[]>;
}

export type Answer = { noul: number } | { probabilities: Record<string, number> };

export const probabilitiesOf = (answer: Answer) =>
  "noul" in answer ? [1 - answer.noul, answer.noul] : Object.values(answer.probabilities);

interface Case {
  /** By the name of each component's recipe. */
  settings: Record<string, object>;
  answered: Answered[];
}

/** The large cases are those with flan-t5-base, which takes 1.2 GB of memory in float. */
export function testFloatDecisions(size: "small" | "large") {
  for (const { settings, answered } of readCases<Case>("decisions")) {
    const names = Object.keys(settings);
    if (names.includes("flan-t5-base") !== (size === "large")) continue;
    const style = JSON.stringify(settings).includes("label_starts")
      ? ", set as an adapter is,"
      : "";

    for (const tier of TIERS) {
      const title = `${names.join(" with ")}${style} in float has PyTorch's probabilities on ${tier}`;
      test(title, async (t) => {
        const sources = [];
        for (const name of names)
          sources.push({ ...(await hubModel(name)), settings: settings[name] });
        const { engine } = await loadModel(tier, sources, FLOAT);
        const actual = answered.flatMap(({ request, expected }) => {
          const { answers } = runTask<{ answers: Record<string, Answer> }>(
            engine,
            "evaluate",
            request,
          );
          return Object.keys(expected).flatMap((id) => probabilitiesOf(answers[id]));
        });
        const expected = answered.flatMap((each) => Object.values(each.expected).flat());
        assertClose(t, actual, expected, 0.001);
      });
    }
  }
}
