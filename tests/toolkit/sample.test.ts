import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "offhand";
import { sampleFile } from "../../web/page/batch/sample.ts";
import {
  answerIn,
  BatchRun,
  planPasses,
  probabilityOf,
  readExpected,
  reportBatch,
  suggestRoles,
} from "../../web/toolkit/batch/index.ts";
import { STARTERS } from "../../web/toolkit/templates/index.ts";
import { ensurePack } from "../support/packs.ts";
import { read } from "./support.ts";

test("the standard model answers the page's sample tickets well", async (t) => {
  const offhand = await load({ model: await ensurePack("standard") });
  t.after(() => offhand.dispose());
  const [{ template }] = STARTERS;
  const table = read(await sampleFile().text());
  const passes = planPasses([{ backend: "local", remote: false }], false);
  const run = new BatchRun({ template, table, roles: suggestRoles(table, template), passes });
  await run.run(offhand, { signal: t.signal });

  const [team, refund] = reportBatch(run.batch, run.results, readExpected(run.batch))[0].questions;
  for (const { accuracy, mistakes, warnings } of [team, refund]) {
    assert.deepEqual([accuracy?.of, warnings], [18, []]);
    assert.ok(mistakes.length <= 1, JSON.stringify(mistakes));
  }
  for (const question of template.questions) {
    const shown = run.results.map((row) => probabilityOf(answerIn(row?.[0], question)));
    // Urgency is a matter of opinion, and so has no labels.
    const least = question.id === "urgency" ? 0.5 : 0.75;
    assert.ok(shown.filter((each) => each >= least).length >= 12, `${question.id}: ${shown}`);
  }
});
