import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import type { KernelTier } from "offhand";
import { fixture, SHORT_PROMPT } from "../sdk/support.ts";
import { misbehave, on } from "../support/faults.ts";
import { answerAll, knownAnswers, REQUESTS, requestsFor } from "../support/known-answers.ts";
import { ensurePack, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { IN_WEBKIT, openWebKit, openWindow, SHARED_MEMORY, until } from "./driver.ts";
import { answersIn, loadIn, openSdk, SDK_FOLDER } from "./sdk-support.ts";

useEmptyCache();
const STORY = { prompt: "Once upon a time", max_tokens: 1500, temperature: 2, seed: 1 };
const TOYS = { "/toys/": fixture("") };

test("`standard` with no special headers gives Node's results", IN_WEBKIT, async (t) => {
  const model = await ensurePack("standard");
  const tab = await openWebKit(t);
  await openSdk(t, tab, { mounts: { "/standard/": model } });
  const { kernel, threads, threads_reason } = await loadIn(tab, { model: "/standard/" });
  assert.equal(threads, 1);
  assert.match(threads_reason, /not cross-origin isolated/);
  const requests = requestsFor("evaluate", "teach", "call", "extract", "embed");
  assert.deepEqual(await answersIn(tab, requests), await knownAnswers({ model, kernel }, requests));
});

test("a chat model, with threads", IN_WEBKIT, async (t) => {
  const model = await ensurePack("smollm2-135m-instruct");
  const tab = await openWebKit(t, SHARED_MEMORY);
  await openSdk(t, tab, { isolated: true, mounts: { "/chat/": model } });
  const { kernel, threads } = await loadIn(tab, { model: "/chat/" });
  t.diagnostic(`${kernel}, ${threads} threads by default`);
  assert.ok(threads > 1, "it has threads");
  const requests = requestsFor("generate");
  const known = await knownAnswers({ model, kernel }, requests);

  await t.test("stops in the middle of a stream", async () => {
    const error = await tab.run((request) => {
      const controller = new AbortController();
      const options = { signal: controller.signal, onText: () => controller.abort() };
      return errorOf(offhand.generate(request, options));
    }, STORY);
    assert.equal(error, "AbortError");
  });

  await t.test("streams Node's text under a schema", async () => {
    assert.deepEqual(await answersIn(tab, requests), known);
    const pieces = await tab.run(async (request) => {
      const seen = [];
      await offhand.generate(request, { onText: (text) => seen.push(text) });
      return seen;
    }, REQUESTS.generate);
    assert.ok(pieces.length > 1, "it came in pieces");
    assert.equal(pieces.join(""), known.generate.text);
  });

  await t.test("streams through `offhand/fetch`, and stops when the reader leaves", async () => {
    const events = await tab.run(
      async (story, request) => {
        const post = (body) =>
          createFetch(offhand)("/v1/generate", {
            method: "POST",
            headers: { "content-type": "application/json", accept: "text/event-stream" },
            body: JSON.stringify(body),
          });
        const reader = (await post(story)).body.getReader();
        const first = new TextDecoder().decode((await reader.read()).value);
        await reader.cancel();
        return { first, whole: await (await post(request)).text() };
      },
      STORY,
      REQUESTS.generate,
    );
    assert.match(events.first, /^event: text\n/);
    const [, result] = /event: result\ndata: (.*)\n\n$/.exec(events.whole) ?? [];
    assert.deepEqual(JSON.parse(result).value, known.generate.value);
  });
});

test("hosts and workers", IN_WEBKIT, async (t) => {
  const model = await ensurePack("tiny");
  const tab = await openWebKit(t, SHARED_MEMORY);
  const requests = requestsFor("evaluate");

  await t.test("the SDK and the model come from another origin, with threads", async (t) => {
    const headers = { "access-control-allow-origin": "*" };
    const cdn = await serve({ mounts: { "/": SDK_FOLDER, "/tiny/": model }, headers });
    t.after(() => cdn.close());
    const policy = `script-src 'self' 'wasm-unsafe-eval' ${cdn.url}; worker-src 'self' blob: ${cdn.url}; connect-src 'self' ${cdn.url}`;
    await openSdk(t, tab, {
      sdkUrl: cdn.url,
      isolated: true,
      headers: { "content-security-policy": policy },
    });
    const { kernel, threads } = await loadIn(tab, { model: `${cdn.url}/tiny/`, threads: 2 });
    assert.equal(threads, 2);
    assert.deepEqual(
      await answersIn(tab, requests),
      await knownAnswers({ model, kernel }, requests),
    );
  });

  await t.test("a worker that is missing from another origin is named", async (t) => {
    const headers = { "access-control-allow-origin": "*" };
    const fault = on("worker.js", misbehave.notFound);
    const cdn = await serve({ mounts: { "/": SDK_FOLDER }, headers, fault });
    t.after(() => cdn.close());
    await openSdk(t, tab, { sdkUrl: cdn.url, isolated: true, headers: {} });
    const { message } = await tab.run(() => errorOf(sdk.load()));
    assert.match(message, /worker\.js did not load/);
  });

  await t.test("a download is aborted, and a host that is gone is named", async (t) => {
    const fault = on(".bin", misbehave.stall);
    const server = await openSdk(t, tab, { mounts: { "/tiny/": model }, fault });
    const aborted = await tab.run(() => {
      const controller = new AbortController();
      const options = { signal: controller.signal, onProgress: () => controller.abort() };
      return errorOf(sdk.load({ model: "/tiny/", ...options }));
    });
    assert.equal(aborted, "AbortError");
    server.fault = on(".bin", ({ response }) => void response.destroy());
    const { details } = await tab.run(() => errorOf(sdk.load({ model: "/tiny/" })));
    assert.equal(details.reason, "offline");
    server.fault = undefined;
    assert.equal((await loadIn(tab, { model: "/tiny/" })).cached, true);
  });

  await t.test("a policy that forbids the worker or the wasm is named", async (t) => {
    for (const [policy, expected] of [
      ["script-src 'self' 'wasm-unsafe-eval'; worker-src 'none'", /worker-src/],
      ["script-src 'self'", /wasm-unsafe-eval/],
    ]) {
      const headers = { "content-security-policy": policy };
      await openSdk(t, tab, { mounts: { "/tiny/": model }, headers });
      const error = await tab.run(() => errorOf(sdk.load({ model: "/tiny/" })));
      assert.match(error?.message, expected);
    }
  });

  await t.test(
    "a model is converted, and 20 more loads keep threads and leave no worker",
    async (t) => {
      await openSdk(t, tab, { isolated: true, mounts: TOYS });
      const toy = { generate: SHORT_PROMPT };
      const options = { model: "/toys/tiny-llama/", threads: 3 };
      const { kernel } = await loadIn(tab, { ...options, convert: true });
      const known = await knownAnswers({ model: fixture("tiny-llama"), kernel }, toy);
      for (let round = 0; round < 20; round++) {
        await tab.run(() => offhand.dispose());
        assert.equal((await loadIn(tab, options)).threads, 3, `round ${round}`);
        assert.deepEqual(await answersIn(tab, toy), known);
      }
      await tab.run(() => offhand.dispose());
      await until("the workers' end", () =>
        tab.run(async () => (await navigator.locks.query()).held.length === 0),
      );
    },
  );
});

test("an ordinary window keeps a model on disk, over a restart", IN_WEBKIT, async (t) => {
  const model = await ensurePack("tiny");
  const requests = requestsFor("evaluate");
  const script = `import { load } from "/sdk/index.js";
    const offhand = await load({ model: "/tiny/" });
    const results = await (${answerAll})(offhand, ${JSON.stringify(requests)});
    const [{ kernel, cached }] = (await offhand.capabilities()).backends;
    await fetch("/report", { method: "POST", body: JSON.stringify({ kernel, cached, results }) });`;
  const server = await serve({
    pages: { "/": `<!doctype html><script type="module">${script}</script>` },
    mounts: { "/sdk/": SDK_FOLDER, "/tiny/": model },
  });
  t.after(() => server.close());
  const home = scratchFolder();
  async function visit(hasModel: boolean) {
    let report: { kernel: KernelTier };
    server.fault = async (exchange) => {
      if (exchange.path === "/report") report = await json(exchange.request);
      return !hasModel && exchange.path.startsWith("/tiny/") && !!exchange.response.destroy();
    };
    const close = await openWindow(t, home, server.url);
    return until("the page's report", async () => report).finally(close);
  }
  const first = await visit(true);
  const { kernel } = first;
  const results = await knownAnswers({ model, kernel }, requests);
  assert.deepEqual(first, { kernel, cached: true, results });
  assert.deepEqual(await visit(false), first);
});
