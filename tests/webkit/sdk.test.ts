import assert from "node:assert/strict";
import { test } from "node:test";
import { LONG_BATCH, TICKET } from "../sdk/support.ts";
import { knownAnswers, requestsFor } from "../support/known-answers.ts";
import { ensurePack, useEmptyCache } from "../support/packs.ts";
import { IN_WEBKIT, openWebKit, SHARED_MEMORY, until } from "./driver.ts";
import { answersIn, loadIn, openSdk } from "./sdk-support.ts";

useEmptyCache();

test("the SDK in an isolated page with shared memory, as in Safari", IN_WEBKIT, async (t) => {
  const model = await ensurePack("tiny");
  const tab = await openWebKit(t, SHARED_MEMORY);
  const server = await openSdk(t, tab, { isolated: true, mounts: { "/tiny/": model } });
  const requests = requestsFor("evaluate", "teach", "call", "extract", "embed");
  const cold = await loadIn(tab, { model: "/tiny/", threads: 2 });
  const known = await knownAnswers({ model, kernel: cold.kernel }, requests);
  t.diagnostic(`${cold.kernel}, ${cold.threads} threads`);

  await t.test("loads with progress and threads", () => {
    const { phase, loaded, total } = cold.progress.at(-1);
    assert.deepEqual([phase, loaded, cold.threads, cold.cached], ["download", total, 2, true]);
  });

  await t.test("gives Node's results for every task, bit for bit", async () => {
    assert.deepEqual(await answersIn(tab, requests), known);
  });

  await t.test("lets a short request overtake a batch, which is then aborted", async () => {
    const seen = await tab.run(
      async (batch, request) => {
        const controller = new AbortController();
        const long = errorOf(offhand.embed(batch, { signal: controller.signal }));
        const { answers } = await offhand.evaluate(request);
        controller.abort();
        return [await long, answers];
      },
      LONG_BATCH,
      TICKET,
    );
    assert.deepEqual(seen, ["AbortError", known.evaluate.answers]);
  });

  await t.test("ends its workers when disposed", async () => {
    // Each holds a lock for as long as it lives.
    const workers = () => tab.run(async () => (await navigator.locks.query()).held.length);
    assert.equal(await workers(), 2);
    await tab.run(() => offhand.dispose());
    await until("the workers' end", async () => (await workers()) === 0);
  });

  await t.test("loads again from the cache, and answers alike on one thread", async () => {
    server.requests.length = 0;
    const warm = await loadIn(tab, { model: "/tiny/", threads: 1, refresh: false });
    assert.deepEqual([warm.progress.at(-1).phase, warm.threads], ["cache", 1]);
    assert.deepEqual(
      server.requests.filter((path) => path.startsWith("/tiny/")),
      [],
    );
    assert.deepEqual(await answersIn(tab, requestsFor("evaluate")), { evaluate: known.evaluate });
  });
});
