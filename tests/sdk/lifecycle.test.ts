import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Worker } from "node:worker_threads";
import { load } from "offhand";
import { root } from "../../scripts/setup/paths.ts";
import { LIGHTS } from "../calls/support.ts";
import { ensurePack, scratchFolder } from "../support/packs.ts";
import { DESK, DESK_EXAMPLES } from "../teaching/support.ts";
import { failure, LONG_BATCH, sabotagedWorker, TICKET, trappedWorker } from "./support.ts";

const model = await ensurePack("tiny");

let workers: Worker[] = [];
process.on("worker", (worker) => workers.push(worker));
const living = () => workers.filter((worker) => worker.threadId !== -1);

async function start(t, options = {}) {
  workers = [];
  const offhand = await load({ model, threads: 1, ...options });
  t.after(() => offhand.dispose());
  return offhand;
}

const localOf = async (offhand) => (await offhand.capabilities()).backends[0];
const TEXTS = { texts: ["A short text.", "A much longer text about a late parcel. ".repeat(20)] };

test("a short request overtakes a batch, and aborting the batch leaves the engine usable", async (t) => {
  const offhand = await start(t);
  const before = await offhand.evaluate(TICKET);
  // More rounds than the backend has slots: each batch must really stop.
  for (let round = 0; round < 6; round++) {
    const controller = new AbortController();
    const batch = offhand.embed(LONG_BATCH, { signal: controller.signal });
    assert.deepEqual((await offhand.evaluate(TICKET)).answers, before.answers);
    const reason = new Error("no longer needed");
    controller.abort(reason);
    await assert.rejects(batch, (error) => error === reason);
  }
  assert.deepEqual((await offhand.evaluate(TICKET)).answers, before.answers);
});

test("answers do not depend on the number of threads", async (t) => {
  const results = [];
  for (const threads of [1, 2, 3]) {
    const offhand = await start(t, { threads });
    const { embeddings, provenance } = await offhand.embed(TEXTS);
    assert.deepEqual([provenance.threads, living().length], [threads, threads]);
    const { calls } = await offhand.call({ query: "dim the hall lights to 20", tools: [LIGHTS] });
    const { head } = await offhand.teach({ ...DESK, examples: DESK_EXAMPLES.slice(3, 9) });
    results.push([embeddings, (await offhand.evaluate(TICKET)).answers, calls, head]);
    await offhand.dispose();
    assert.equal(living().length, 0);
  }
  assert.deepEqual(results[1], results[0]);
  assert.deepEqual(results[2], results[0]);
});

test("the plain SIMD tier gives nearly the same vectors", async (t) => {
  const plain = await (await start(t, { kernel: "simd128", threads: 2 })).embed(TEXTS);
  const relaxed = await (await start(t)).embed(TEXTS);
  assert.deepEqual(
    [plain.provenance.kernel, relaxed.provenance.kernel],
    ["simd128", "relaxed-simd"],
  );
  const cosine = plain.embeddings[1].reduce((sum, x, i) => sum + x * relaxed.embeddings[1][i], 0);
  assert.ok(cosine > 0.999, `${cosine}`);
});

test("a browser without relaxed SIMD gets the plain tier by itself", async (t) => {
  const { validate } = WebAssembly;
  // The probe for it holds the relaxed dot product's opcode.
  const relaxed = Buffer.from([0xfd, 0x93, 0x02]);
  t.mock.method(
    WebAssembly,
    "validate",
    (probe) => validate(probe) && !Buffer.from(probe).includes(relaxed),
  );
  assert.equal((await localOf(await start(t))).kernel, "simd128");
  await failure(load({ model, kernel: "relaxed-simd" }), "backend_failed", "unsupported_runtime");
});

test("an idle engine uses no CPU", async (t) => {
  const offhand = await start(t, { threads: 3 });
  await offhand.embed(TEXTS);
  // The optimizing compiler may still be at work, so wait for one quiet interval.
  let busyMs = Infinity;
  for (let tries = 0; tries < 50 && busyMs > 5; tries++) {
    const before = process.cpuUsage();
    await sleep(300);
    const { user, system } = process.cpuUsage(before);
    busyMs = (user + system) / 1000;
  }
  assert.ok(busyMs <= 5, `${busyMs} ms of CPU in 300 ms`);
});

test("an idle engine does not keep the process alive", async () => {
  const script = `
    import { load } from "offhand";
    const offhand = await load({ model: ${JSON.stringify(model)}, threads: 2 });
    console.log((await offhand.evaluate(${JSON.stringify(TICKET)})).answers.team.choice);`;
  const args = ["--input-type=module", "--eval", script];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    cwd: root,
    timeout: 120_000,
  });
  assert.equal(stdout, "billing\n");
});

for (const [victim, index] of [
  ["engine's", 0],
  ["helper", 1],
] as const) {
  test(`when the ${victim} worker dies its calls reject, and the next request is answered`, async (t) => {
    const offhand = await start(t, { threads: 2 });
    const calls = Array.from({ length: 4 }, () =>
      failure(offhand.embed(LONG_BATCH), "backend_failed", "worker_died"),
    );
    await workers[index].terminate();
    await Promise.all(calls);
    assert.equal((await localOf(offhand)).ready, false);
    assert.equal((await offhand.evaluate(TICKET)).answers.team.choice, "billing");
    assert.equal(living().length, 2);
    await offhand.dispose();
    assert.equal(living().length, 0);
  });
}

test("a trap rejects every pending call with its cause", async (t) => {
  const offhand = await start(t, { workerUrl: trappedWorker() });
  const calls = [offhand.embed(LONG_BATCH), offhand.embed({ texts: ["spring the trap"] })];
  const errors = await Promise.all(calls.map((call) => failure(call, "backend_failed", "crashed")));
  for (const { message } of errors) assert.match(message, /unreachable/);
});

test("dispose rejects pending and later calls", async (t) => {
  const offhand = await start(t);
  const pending = failure(offhand.embed(LONG_BATCH), "backend_failed", "disposed");
  await offhand.dispose();
  await pending;
  await failure(offhand.evaluate(TICKET), "backend_failed", "disposed");
});

for (const [when, pages] of [
  ["all", 0],
  ["a model's worth of", 2048],
] as const) {
  test(`when ${when} shared memory is refused it runs on one thread and says why`, async (t) => {
    const workerUrl = sabotagedWorker(`
      WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
        construct(Memory, [limits]) {
          if (limits.shared && limits.maximum > ${pages}) throw new RangeError("refused");
          return new Memory(limits);
        },
      })`);
    const offhand = await start(t, { workerUrl, threads: 2 });
    const { threads, threads_reason } = await localOf(offhand);
    assert.deepEqual([threads, living().length], [1, 1]);
    assert.match(threads_reason, /refused shared memory/);
    assert.equal((await offhand.evaluate(TICKET)).answers.team.choice, "billing");
  });
}

test("a failed load names the cause and leaves no worker", async () => {
  workers = [];
  await failure(load({ model, wasmUrl: scratchFolder() }), "backend_failed", "wasm_unavailable");
  await failure(
    load({ model, workerUrl: `${scratchFolder()}/none.js` }),
    "backend_failed",
    "worker_died",
  );
  const backends = [{ name: "second", model: scratchFolder() }];
  await failure(load({ model, backends }), "model_unavailable", "not_found");
  await assert.rejects(load({ model, signal: AbortSignal.abort() }), { name: "AbortError" });
  assert.equal(living().length, 0);
});

test("bad options are all named", async () => {
  const options = { model, threads: 0, tasks: ["dream"], backends: [{ name: "b", model: 7 }] };
  const { details } = await failure(load(options), "invalid_request", "invalid_options");
  assert.deepEqual(
    details.fields.map(({ pointer }) => pointer),
    ["/tasks", "/threads", "/backends/0/model"],
  );
});
