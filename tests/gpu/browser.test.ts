import assert from "node:assert/strict";
import { after, test as anyTest } from "node:test";
import { isFirefox, launchBrowser, PLAIN_HOST, SOFTWARE_GPU } from "../support/browser.ts";
import { REQUESTS } from "../support/known-answers.ts";
import { miscompiles, openSite, POSES_AS_HARDWARE, passesTake, WINS } from "./site.ts";
import { answerOf, assertClose, toleranceOf } from "./support.ts";

const test = isFirefox ? anyTest.skip : anyTest;
const browser = await launchBrowser(SOFTWARE_GPU);
after(() => browser.close());

const ASKED = { kernel: "webgpu" };
const CPU = "relaxed-simd";
const TEXTS = { texts: ["the lights in this", "what is set at a yes"] };
const BATCH = { texts: Array.from({ length: 60 }, (_, i) => `${i} is the what of `.repeat(8)) };
const STORY = { prompt: "Once upon", max_tokens: 24, temperature: 1, seed: 5 };
const ASKS = {
  bert: ["embed", TEXTS],
  llama: ["generate", STORY],
  reader: ["evaluate", REQUESTS.evaluate],
};

test("`tiny` answers on the GPU as on the CPU, and its layers are not in memory twice", async (t) => {
  const site = await openSite(t, browser);
  const tasks = ["evaluate", "embed"];
  const cpu = await site.start("tiny", { kernel: "cpu" });
  const expected = [];
  for (const task of tasks) expected.push(await site.ask(task, REQUESTS[task]));
  assert.deepEqual([cpu.kernel, cpu.kernel_reason], [CPU, undefined]);
  assert.equal(site.driverDownloads(), 0);

  const gpu = await site.start("tiny", ASKED);
  assert.deepEqual([gpu.kernel, gpu.kernel_reason], ["webgpu", undefined]);
  const layers = 2 * 12 * 12 * 384 * 384;
  assert.ok(cpu.memory.used - gpu.memory.used > layers, `${gpu.memory.used} bytes of wasm`);
  assert.ok(gpu.memory.gpu > layers && gpu.memory.gpu < 2 * layers, `${gpu.memory.gpu} bytes`);
  for (const [index, task] of tasks.entries()) {
    const before = await site.tell("passes");
    const response = await site.ask(task, REQUESTS[task]);
    assert.equal(response.provenance.kernel, "webgpu");
    assertClose(response, expected[index], toleranceOf(task));
    if (task === "embed") assert.equal((await site.tell("passes")) - before, 1);
  }
});

test("unasked, a GPU that cannot serve is named, and nothing is downloaded for it", async (t) => {
  const plain = await launchBrowser();
  t.after(() => plain.close());
  for (const [own, options, model, reason] of [
    [browser, {}, "bert", /software/],
    [browser, { host: PLAIN_HOST }, "bert", /HTTPS/],
    [browser, { tamper: POSES_AS_HARDWARE }, "qwen35", /another kind/],
    [
      browser,
      { tamper: "GPU.prototype.requestAdapter = () => new Promise(() => {})" },
      "bert",
      /not ready/,
    ],
    [plain, {}, "bert", /no adapter/],
  ]) {
    const site = await openSite(t, own, options);
    const { kernel, kernel_reason } = await site.start(model);
    assert.equal(kernel, CPU);
    assert.match(kernel_reason, reason);
    assert.equal(site.driverDownloads(), 0);
  }
});

test("hardware that wins its race is used, and does not race again", async (t) => {
  const site = await openSite(t, browser, { tamper: POSES_AS_HARDWARE + WINS });
  assert.equal((await site.start("bert")).kernel, "webgpu");
  const withRace = await site.tell("passes");
  assert.equal((await site.ask("embed", TEXTS)).provenance.kernel, "webgpu");
  assert.equal((await site.start("bert")).kernel, "webgpu");
  assert.deepEqual([withRace > 1, await site.tell("passes")], [true, 1]);
});

test("hardware that loses its race is left alone from then on, unless it is asked for", async (t) => {
  const site = await openSite(t, browser, { tamper: POSES_AS_HARDWARE + passesTake(500) });
  await site.start("bert", { kernel: "cpu" });
  assert.equal(site.driverDownloads(), 0);
  const first = await site.start("bert");
  assert.equal(first.kernel, CPU);
  assert.match(first.kernel_reason, /race: 5\d\d ms against \d+ ms/);
  assert.equal((await site.ask("embed", TEXTS)).provenance.kernel, CPU);

  site.server.requests.length = 0;
  assert.equal((await site.start("bert")).kernel_reason, first.kernel_reason);
  assert.deepEqual([site.driverDownloads(), await site.tell("passes")], [0, 0]);
  assert.equal((await site.start("bert", ASKED)).kernel, "webgpu");
});

test("hardware that hangs or fails in its trial holds up one load, and not the next", async (t) => {
  const hurried = (then: string) => `wrap(GPUAdapter, "requestDevice", (real, options) => {
    hurry(20_000);
    return ${then};
  });`;
  for (const [fault, reason] of [
    [hurried("new Promise(() => {})"), /not ready within 20 s/],
    [`orders.hold(); ${hurried("real(options)")}`, /not ready within 20 s/],
    ["orders.spoilResults();", /no number/],
  ]) {
    const site = await openSite(t, browser, { tamper: POSES_AS_HARDWARE + fault });
    assert.match((await site.start("bert")).kernel_reason, reason);
    assert.equal((await site.ask("embed", TEXTS)).provenance.kernel, CPU);
    site.server.requests.length = 0;
    assert.match((await site.start("bert")).kernel_reason, reason);
    assert.equal(site.driverDownloads(), 0);
  }
});

test("hardware that stops answering a request gives way to the CPU, at the next load too", async (t) => {
  const site = await openSite(t, browser, { tamper: POSES_AS_HARDWARE + WINS });
  assert.equal((await site.start("bert")).kernel, "webgpu");
  await site.tell("hold");
  await site.tell("hurry", 60_000);
  assert.equal((await site.ask("embed", TEXTS)).provenance.kernel, CPU);
  assert.match((await site.start("bert")).kernel_reason, /stopped answering/);
});

test("a GPU that computes wrongly gives no answer, even when it is asked for", async (t) => {
  for (const [model, tamper, reason] of [
    ["bert", miscompiles("value += bias[", "value -= bias["), /known problem/],
    ["bert", miscompiles("0x85EBCA6Bu", "0x85EBCA6Cu"), /known problem/],
    ["llama", miscompiles("exp2(", "exp("), /known problem/],
    ["reader", miscompiles("start < all_keys", "start < min(all_keys, 256)"), /known problem/],
    ["bert", 'wrap(GPUComputePassEncoder, "dispatchWorkgroups", () => {});', /known problem/],
    ["bert", miscompiles("fn main", "fn"), /The GPU failed/],
    ["bert", "orders.spoilResults();", /no number/],
  ]) {
    const site = await openSite(t, browser, { tamper });
    const { kernel, kernel_reason, memory } = await site.start(model, ASKED);
    assert.deepEqual([kernel, memory.gpu], [CPU, undefined], tamper);
    assert.match(kernel_reason, reason);
    const response = await site.ask(...ASKS[model]);
    assert.equal(response.provenance.kernel, CPU);
  }
});

test("a missing or stale offhand-webgpu.js leaves the CPU to answer", async (t) => {
  for (const [status, body, reason] of [
    [404, "", /could not be loaded/],
    [200, 'export const buildId = () => "other";', /another build/],
  ]) {
    const fault = ({ path, response }) =>
      path.includes("webgpu") &&
      Boolean(response.writeHead(status, { "content-type": "text/javascript" }).end(body));
    const site = await openSite(t, browser, { fault });
    assert.match((await site.start("bert", ASKED)).kernel_reason, reason);
  }
});

test("requests that a failing GPU interrupts get the CPU's own answers", async (t) => {
  const site = await openSite(t, browser, { isolated: true });
  await site.start("bert", { kernel: CPU });
  const expected = [await site.ask("embed", BATCH), await site.ask("embed", TEXTS)].map(answerOf);
  for (const [order, reason] of [
    [["lose"], /lost/],
    [["loseAtPass", 1], /lost|failed/],
    [["refuseBuffers"], /failed/],
    [["spoilResults"], /no number/],
  ]) {
    assert.equal((await site.start("bert", { ...ASKED, threads: 2 })).kernel, "webgpu");
    await site.tell(...order);
    site.server.requests.length = 0;
    const responses = await Promise.all([site.ask("embed", BATCH), site.ask("embed", TEXTS)]);
    assert.deepEqual(responses.map(answerOf), expected);
    const { kernel, threads } = responses[0].provenance;
    assert.deepEqual([kernel, threads], [CPU, 2]);
    const local = await site.local();
    assert.deepEqual([local.kernel, local.memory.gpu], [CPU, undefined]);
    assert.match(local.kernel_reason, reason);
    assert.deepEqual(
      site.server.requests.filter((path) => path.endsWith(".bin")),
      [],
    );
  }
});

test("weights that do not fit on the GPU go to the CPU, with no cache too", async (t) => {
  // The rehearsal passes, and every buffer after it is refused.
  const tamper = `let passed = false;
    wrap(GPUBuffer, "getMappedRange", (real) => ((passed = true), real()));
    beforeBuffer = (options) => (passed ? { ...options, size: 2 ** 40 } : options);
    CacheStorage.prototype.open = () => Promise.reject(new Error("refused"));`;
  const site = await openSite(t, browser, { tamper });
  const { kernel, kernel_reason, cached } = await site.start("bert", ASKED);
  assert.deepEqual([kernel, cached], [CPU, false]);
  assert.match(kernel_reason, /The GPU failed/);
  const response = await site.ask("embed", TEXTS);
  await site.start("bert", { kernel: CPU });
  assert.deepEqual(answerOf(response), answerOf(await site.ask("embed", TEXTS)));
});

test("a model that was deleted from the cache is fetched for the CPU, and stays deleted", async (t) => {
  const site = await openSite(t, browser);
  await site.start("bert", ASKED);
  await site.page.evaluate(() => sdk.cache.delete());
  await site.tell("lose");
  assert.equal((await site.ask("embed", TEXTS)).provenance.kernel, CPU);
  assert.deepEqual(await site.page.evaluate(() => sdk.cache.list()), []);
});

test("a stream goes on from where its GPU was lost", async (t) => {
  const site = await openSite(t, browser);
  // With no seed, a second try would draw other tokens from the start.
  for (const regex of ["[a-z]{120}", "[a-z]{2} and so on [0-9]{100}"]) {
    await site.start("llama", ASKED);
    await site.tell("loseAtPass", 8);
    const { pieces, text, provenance } = await site.page.evaluate(
      async (request) => {
        const pieces = [];
        const response = await offhand.generate(request, { onText: (piece) => pieces.push(piece) });
        return { ...response, pieces };
      },
      { prompt: "Once upon", temperature: 1, regex },
    );
    assert.equal(provenance.kernel, CPU);
    assert.equal(pieces.join(""), text);
    assert.match(text, new RegExp(`^${regex}$`));
  }
});

test("an abort is heard while its pass is out, and frees what the request held", async (t) => {
  const site = await openSite(t, browser);
  await site.start("reader", ASKED);
  const { before, during, outcome, after } = await site.page.evaluate(async (request) => {
    const onGpu = async () => (await local()).memory.gpu;
    await offhand.evaluate(request);
    const before = await onGpu();
    await tell("hold");
    const passes = await tell("passes");
    const stop = new AbortController();
    const answer = offhand.evaluate({ ...request, state: "yes" }, { signal: stop.signal });
    while ((await tell("passes")) === passes);
    const during = await onGpu();
    stop.abort();
    const outcome = await answer.catch(({ name }) => name);
    await tell("release");
    await offhand.evaluate(request);
    return { before, during, outcome, after: await onGpu() };
  }, REQUESTS.evaluate);
  assert.ok(during > before, "the request held no memory");
  assert.deepEqual([outcome, after], ["AbortError", before]);
});
