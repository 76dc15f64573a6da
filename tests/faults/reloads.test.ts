// After a crash, the next request loads the model again from the cache.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { after, beforeEach, test } from "node:test";
import type { Worker } from "node:worker_threads";
import { cache, load, pack } from "offhand";
import { failure, fixture, SHORT_PROMPT, TICKET, trappedWorker } from "../sdk/support.ts";
import { scratchFolder, useEmptyCache } from "../support/packs.ts";
import { edited } from "../support/sentence-models.ts";
import { serve } from "../support/server.ts";

useEmptyCache();
const toy = (await pack(fixture("tiny-qwen2"), { out: scratchFolder() })).out;
const server = await serve({ mounts: { "/": toy } });
after(() => server.close());

const POISON = { ...SHORT_PROMPT, prompt: "spring the trap" };
const workerUrl = trappedWorker();

let workers: Worker[] = [];
process.on("worker", (worker) => workers.push(worker));
const living = () => workers.filter((worker) => worker.threadId !== -1);
beforeEach(() => {
  useEmptyCache();
  workers = [];
});

async function crashed(t, options = {}) {
  const offhand = await load({ model: server.url, threads: 1, workerUrl, ...options });
  t.after(() => offhand.dispose());
  const { text } = await offhand.generate(SHORT_PROMPT);
  await failure(offhand.generate(POISON), "backend_failed", "crashed");
  server.requests.length = 0;
  return { offhand, text };
}

const isReady = async (offhand) => (await offhand.capabilities()).backends[0].ready;

test("waiting requests share one reload, which uses no network and reports no progress", async (t) => {
  const onProgress = t.mock.fn();
  const { offhand, text } = await crashed(t, { threads: 2, onProgress });
  const reports = onProgress.mock.callCount();
  assert.deepEqual([await isReady(offhand), workers.length], [false, 2]);

  const answers = await Promise.all(
    Array.from({ length: 6 }, () => offhand.generate(SHORT_PROMPT)),
  );
  assert.deepEqual(
    answers.map((answer) => [answer.text, answer.provenance.threads]),
    Array(6).fill([text, 2]),
  );
  assert.deepEqual([await isReady(offhand), workers.length, living().length], [true, 4, 2]);
  assert.deepEqual([server.requests, onProgress.mock.callCount()], [[], reports]);
});

test("there are three reloads in ten minutes, whatever is answered between them", async (t) => {
  const { offhand, text } = await crashed(t);
  for (let reload = 0; reload < 3; reload++) {
    assert.equal((await offhand.generate(SHORT_PROMPT)).text, text);
    await failure(offhand.generate(POISON), "backend_failed", "crashed");
  }
  const { message } = await failure(offhand.generate(SHORT_PROMPT), "backend_failed", "crashed");
  assert.match(message, /unreachable.*3 reloads in 10 minutes.*Call load/);
  assert.equal(workers.length, 4);
  assert.match((await offhand.capabilities()).backends[0].reload_reason, /3 reloads/);

  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 600_000 });
  assert.equal((await offhand.generate(SHORT_PROMPT)).text, text);
  assert.equal((await offhand.capabilities()).backends[0].reload_reason, undefined);
});

test("a reload downloads nothing when the model has left the cache", async (t) => {
  const { offhand } = await crashed(t);
  await cache.delete();
  const { message } = await failure(offhand.generate(SHORT_PROMPT), "backend_failed", "crashed");
  assert.match(message, /not in the cache.*Call load/);
  assert.ok(!server.requests.some((path) => path.endsWith(".bin")));
  assert.equal(living().length, 0);
});

async function assertRefusedAsChanged(offhand) {
  const { message } = await failure(offhand.generate(SHORT_PROMPT), "backend_failed", "crashed");
  assert.match(message, /has changed since it was loaded.*Call load/);
}

test("a reload refuses another pack that has taken the model's place in the cache", async (t) => {
  const folder = scratchFolder();
  cpSync(toy, folder, { recursive: true });
  const host = await serve({ mounts: { "/": folder } });
  t.after(() => host.close());
  const { offhand } = await crashed(t, { model: host.url });
  await pack(fixture("tiny-qwen2"), { out: folder, bits: 4 });
  await (await load({ model: host.url, threads: 1, refresh: true })).dispose();
  await assertRefusedAsChanged(offhand);
});

test("a reload refuses a folder whose configuration has changed", async (t) => {
  const model = scratchFolder();
  cpSync(fixture("tiny-qwen2"), model, { recursive: true });
  const { offhand } = await crashed(t, { model });
  edited(model, "config.json", { rms_norm_eps: 0.01 });
  await assertRefusedAsChanged(offhand);
});

test("dispose during a reload rejects the request and leaves no worker", async (t) => {
  const { offhand } = await crashed(t, { threads: 2 });
  const spawned = new Promise((resolve) => process.once("worker", resolve));
  const waiting = failure(offhand.generate(SHORT_PROMPT), "backend_failed", "disposed");
  await spawned;
  await offhand.dispose();
  await waiting;
  assert.equal(living().length, 0);
});

test("the validator comes back with the model", async (t) => {
  const { offhand } = await crashed(t);
  const request = { ...TICKET, routing: { primary: "nobody" } };
  await failure(offhand.evaluate(request), "invalid_request", "bad_fields");
});
