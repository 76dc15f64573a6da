import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { distDir } from "../../scripts/setup/paths.ts";
import { isFirefox, launchBrowser, openPage, PLAIN_HOST, STRICT_CSP } from "../support/browser.ts";
import { misbehave, on } from "../support/faults.ts";
import { ensurePack, partFiles } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { fixture, LONG_BATCH, SHORT_PROMPT, TICKET } from "./support.ts";

const tiny = await ensurePack("tiny");
const browser = await launchBrowser();
after(() => browser.close());

/** A site under a sub-path. Its page keeps the SDK in `sdk`, and turns errors into plain data. */
async function openSite(t, { sdkUrl = "./sdk/index.js", host = "127.0.0.1", ...options } = {}) {
  const pages = {
    "/app/": '<!doctype html><script type="module" src="main.js"></script>',
    "/app/main.js": `import * as sdk from "${sdkUrl}";
      const errorOf = (call) => call.then(() => null, (error) => error.toJSON?.() ?? error.name);
      Object.assign(globalThis, { sdk, errorOf });`,
  };
  const mounts = {
    "/app/sdk/": join(distDir, "sdk"),
    "/app/tiny/": tiny,
    "/app/toys/": fixture(""),
  };
  const server = await serve({ pages, mounts, ...options });
  const context = await browser.newContext();
  t.after(() => Promise.all([context.close(), server.close()]));
  const newTab = () => openPage(context, `${server.url.replace("127.0.0.1", host)}/app/`);
  return { server, context, newTab, page: await newTab() };
}

const decide = (page, options = {}) =>
  page.evaluate(
    async ([request, more]) => {
      globalThis.offhand = await sdk.load({ model: "./tiny/", ...more });
      const { answers } = await offhand.evaluate(request);
      return { answers, local: (await offhand.capabilities()).backends[0] };
    },
    [TICKET, options],
  );

const modelRequests = (server) => server.requests.filter((path) => path.includes("/tiny/"));

test("runs with no special headers, then with `refresh: false` asks for no model", async (t) => {
  const { server, page } = await openSite(t);
  assert.deepEqual(
    server.requests.filter((path) => path.includes("/sdk/")),
    ["/app/sdk/index.js"],
  );
  const cold = await decide(page, { threads: 2 });
  assert.equal(cold.answers.team.choice, "billing");
  assert.deepEqual(
    [cold.local.kernel, cold.local.threads, cold.local.cached],
    ["relaxed-simd", 1, true],
  );
  assert.match(cold.local.threads_reason, /not cross-origin isolated/);

  await page.reload();
  server.requests.length = 0;
  assert.deepEqual((await decide(page, { refresh: false })).answers, cold.answers);
  assert.deepEqual(modelRequests(server), []);

  const stored = await page.evaluate(async () => [
    (await sdk.cache.list()).map(({ model, complete }) => [model, complete]),
    await sdk.cache.delete("./tiny"),
    (await sdk.inspect("./tiny/")).cached,
  ]);
  assert.deepEqual(stored, [[["tiny", true]], true, false]);
  assert.deepEqual(await page.evaluate(() => navigator.serviceWorker.getRegistrations()), []);
});

test("an isolated page under a strict CSP gets threads and the same answers", async (t) => {
  const { page } = await openSite(t, {
    isolated: true,
    headers: { "content-security-policy": STRICT_CSP },
  });
  const many = await decide(page, { threads: 3 });
  assert.deepEqual(
    [many.local.threads, many.local.threads_reason, page.workers().length],
    [3, undefined, 3],
  );
  const closed = page.workers().map((worker) => new Promise((gone) => worker.once("close", gone)));
  await page.evaluate(() => offhand.dispose());
  await Promise.all(closed);
  assert.deepEqual((await decide(page, { threads: 1 })).answers, many.answers);
});

test("loads from another origin, as from a CDN", async (t) => {
  const headers = { "access-control-allow-origin": "*" };
  const cdn = await serve({ mounts: { "/": join(distDir, "sdk"), "/tiny/": tiny }, headers });
  t.after(() => cdn.close());
  const { page } = await openSite(t, { sdkUrl: `${cdn.url}/index.js` });
  assert.equal((await decide(page, { model: `${cdn.url}/tiny/` })).answers.team.choice, "billing");
});

test("from a CDN it has threads too, under the policy that the docs give", async (t) => {
  const headers = { "access-control-allow-origin": "*" };
  const cdn = await serve({ mounts: { "/": join(distDir, "sdk") }, headers });
  t.after(() => cdn.close());
  const policy = STRICT_CSP.replace("worker-src", "worker-src blob:").replaceAll(
    "'self'",
    `'self' ${cdn.url}`,
  );
  const { page } = await openSite(t, {
    sdkUrl: `${cdn.url}/index.js`,
    isolated: true,
    headers: { "content-security-policy": policy },
  });
  const { answers, local } = await decide(page, { threads: 2 });
  assert.deepEqual([answers.team.choice, local.threads], ["billing", 2]);
});

test("works under Trusted Types, and gets threads from Document-Isolation-Policy", async (t) => {
  if (isFirefox) return t.skip("only Chromium has Document-Isolation-Policy");
  const trustedTypes = "require-trusted-types-for 'script'; trusted-types offhand";
  const headers = {
    "content-security-policy": `${STRICT_CSP}; ${trustedTypes}`,
    "document-isolation-policy": "isolate-and-require-corp",
  };
  const { page } = await openSite(t, { headers });
  const { answers, local } = await decide(page, { threads: 2 });
  assert.deepEqual([answers.team.choice, local.threads], ["billing", 2]);
});

const refusalOf = (page, options = {}) =>
  page.evaluate(
    async (more) => (await errorOf(sdk.load({ model: "./tiny/", ...more }))).message,
    options,
  );

test("a CSP that forbids the worker or the wasm is named", async (t) => {
  const other = await serve({ mounts: { "/": join(distDir, "sdk") } });
  t.after(() => other.close());
  for (const [policy, expected, workerUrl] of [
    ["script-src 'self' 'wasm-unsafe-eval'; worker-src 'none'", /Allow it in .*worker-src/],
    [STRICT_CSP, /Allow blob: in .*worker-src/, `${other.url}/worker.js`],
    ["script-src 'self'", /Add 'wasm-unsafe-eval'/],
  ]) {
    const { page } = await openSite(t, { headers: { "content-security-policy": policy } });
    assert.match(await refusalOf(page, { workerUrl }), expected);
  }
});

test("a CSP is not blamed for a file that is missing, or lacks the page's isolation", async (t) => {
  const headers = {
    "content-security-policy": STRICT_CSP,
    "content-security-policy-report-only": "worker-src 'none'",
  };
  const { server, page } = await openSite(t, { isolated: true, headers });
  const unisolated = ({ response, body }) =>
    response
      .setHeader("cross-origin-embedder-policy", "unsafe-none")
      .setHeader("content-type", "text/javascript")
      .end(body);
  for (const [fault, expected] of [
    [on("worker.js", misbehave.notFound), /worker\.js did not load/],
    [on("worker.js", unisolated), /headers that isolate/],
    [on(".wasm", misbehave.notFound), /HTTP 404/],
  ]) {
    server.fault = fault;
    const message = await refusalOf(page);
    assert.match(message, expected);
    assert.doesNotMatch(message, /Policy|-src|unsafe-eval/);
  }
});

test("two tabs download a model once", async (t) => {
  const { server, page, newTab } = await openSite(t);
  const tabs = [page, await newTab()];
  const [first, second] = await Promise.all(tabs.map((tab) => decide(tab)));
  assert.deepEqual(first.answers, second.answers);
  assert.equal(
    modelRequests(server).filter((path) => path.endsWith(".bin")).length,
    partFiles(tiny).length,
  );
});

test("abort works during download and during inference", async (t) => {
  const { server, page } = await openSite(t, { fault: on(".bin", misbehave.stall) });
  const duringDownload = await page.evaluate(() => {
    const controller = new AbortController();
    const { signal } = controller;
    return errorOf(sdk.load({ model: "./tiny/", signal, onProgress: () => controller.abort() }));
  });
  assert.equal(duringDownload, "AbortError");

  server.fault = undefined;
  const { answers } = await decide(page);
  const rounds = await page.evaluate(
    async ([batch, request]) => {
      const seen = [];
      for (let round = 0; round < 6; round++) {
        const controller = new AbortController();
        const long = errorOf(offhand.embed(batch, { signal: controller.signal }));
        const short = await offhand.evaluate(request);
        controller.abort();
        seen.push([await long, short.answers]);
      }
      return seen;
    },
    [LONG_BATCH, TICKET],
  );
  assert.deepEqual(rounds, Array(6).fill(["AbortError", answers]));
});

test("a worker that ends without a word still settles its calls", async (t) => {
  if (isFirefox) return t.skip("Playwright cannot run code in Firefox's workers");
  const { page } = await openSite(t);
  await decide(page);
  await page.evaluate((batch) => {
    globalThis.pending = errorOf(offhand.embed(batch));
  }, LONG_BATCH);
  await page.workers()[0].evaluate(() => void setTimeout(() => close()));
  assert.equal((await page.evaluate(() => pending)).details.reason, "worker_died");
});

test("full storage runs uncached and says so", async (t) => {
  if (isFirefox) return t.skip("only Chromium lets a test set the quota");
  const { server, context, page } = await openSite(t);
  const session = await context.newCDPSession(page);
  await session.send("Storage.overrideQuotaForOrigin", { origin: server.url, quotaSize: 1e6 });
  const { answers, local } = await decide(page);
  assert.deepEqual([answers.team.choice, local.cached], ["billing", false]);
  assert.match(local.cache_reason, /quota/i);
});

test("a page on plain HTTP, with no cache, locks or Web Crypto, still works", async (t) => {
  const { page } = await openSite(t, { host: PLAIN_HOST });
  const { answers, local } = await decide(page);
  assert.equal(answers.team.choice, "billing");
  assert.match(local.cache_reason, /HTTPS/);
});

test("an unpacked model needs `convert`, once", async (t) => {
  const { page } = await openSite(t);
  const result = await page.evaluate(async (request) => {
    const model = "./toys/tiny-llama/";
    const refusal = await errorOf(sdk.load({ model }));
    const pieces = [];
    const converted = await sdk.load({ model, convert: true });
    const { text } = await converted.generate(request, { onText: (piece) => pieces.push(piece) });
    const again = await (await sdk.load({ model })).generate(request);
    return { refusal, texts: [text, pieces.join(""), again.text] };
  }, SHORT_PROMPT);
  assert.match(result.refusal.message, /offhand pack http.*tiny-llama\/ --out/);
  assert.ok(result.texts[0].length > 0);
  assert.equal(new Set(result.texts).size, 1);
});
