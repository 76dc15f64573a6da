// The hooks in React's development build, under StrictMode, with the real `tiny` model.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { Page } from "playwright-core";
import * as vite from "vite";
import { LONG_BATCH, TICKET } from "../sdk/support.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { misbehave, on } from "../support/faults.ts";
import { ensurePack } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { emptyProject, installTarball, shareInstall, writeFiles } from "./support.ts";

/** `show` renders with other props. Options and requests are new objects in every render. */
const APP = `import { OffhandError } from "offhand";
  import { useAnswer, useOffhand } from "offhand/react";
  import * as React from "react";
  import { flushSync } from "react-dom";
  import { createRoot } from "react-dom/client";
  import { z } from "zod";

  const seen = { renders: [], started: 0, ended: 0, asked: [], cancelled: 0, mounts: 0 };
  globalThis.Worker = class extends Worker {
    number = seen.started++;
    postMessage(message) {
      if (message.method === "run") seen.asked.push(JSON.parse(message.args.request));
      if (message.kind === "cancel") seen.cancelled++;
      super.postMessage(message);
    }
    terminate() {
      seen.ended++;
      super.terminate();
    }
  };

  const REQUESTS = {
    evaluate: (state) => ({ ...${JSON.stringify(TICKET)}, state }),
    embed: (texts) => ({ texts: [...texts] }),
    extract: ([text, field]) => ({ text, schema: z.object({ [field]: z.string() }) }),
    call: (query) => ({ query, tools: [{ name: "pause", description: "Pause the music" }] }),
  };

  function Probe({ options, task = "evaluate", input }) {
    const loading = useOffhand(structuredClone(options));
    const answer = useAnswer(loading.offhand, task, input && REQUESTS[task](input));
    React.useEffect(() => void seen.mounts++, []);
    seen.renders.push((seen.last = { input, loading, answer }));
    return null;
  }

  const root = createRoot(document.body.appendChild(document.createElement("div")));
  const h = React.createElement;
  let props = {};
  function show(changes) {
    props = { ...props, ...changes };
    const probe = props.mode !== "gone" && h(Probe, props);
    const tree = React.Activity ? h(React.Activity, { mode: props.mode }, probe) : probe;
    flushSync(() => root.render(h(React.StrictMode, null, tree)));
  }
  Object.assign(globalThis, { seen, show, OffhandError });`;

const { project } = await installTarball();
const root = writeFiles(shareInstall(project, emptyProject(), "react", "react-dom", "zod"), {
  "index.html": '<!doctype html><body><script type="module" src="./main.js"></script>',
  "main.js": APP,
});
const site = await vite.createServer({
  root,
  configFile: false,
  logLevel: "error",
  server: { host: "127.0.0.1", port: 0 },
});
await site.listen();
const host = await serve({
  mounts: { "/": await ensurePack("tiny") },
  headers: { "access-control-allow-origin": "*" },
});
const browser = await launchBrowser();
const context = await browser.newContext();
after(() => Promise.all([browser.close(), site.close(), host.close()]));

const options = { model: `${host.url}/` };
const PARCEL = "Where is my parcel? It was due on Monday.";

async function open(t): Promise<Page> {
  const page = await openPage(context, site.resolvedUrls.local[0]);
  t.after(() => page.close());
  await page.waitForFunction(() => globalThis.show);
  return page;
}

const render = (page: Page, props: object) => page.evaluate((changes) => show(changes), props);
const workers = (page: Page) => page.evaluate(() => [seen.started, seen.ended]);
const untilStatus = (page: Page, status: string) =>
  page.waitForFunction((wanted) => seen.last.loading.status === wanted, status);

async function answerTo(page: Page, props: object) {
  await render(page, props);
  await page.waitForFunction(() => seen.last.answer.response ?? seen.last.answer.error);
  return page.evaluate(() => seen.last.answer.response ?? seen.last.answer.error.toJSON());
}

test("an unmount during the download ends the worker", async (t) => {
  const page = await open(t);
  await new Promise((stalled) => {
    host.fault = on(".bin", (exchange) => stalled(misbehave.stall(exchange)));
    void render(page, { options });
  });
  host.fault = undefined;
  await render(page, { mode: "gone" });
  assert.deepEqual(await workers(page), [1, 1]);
});

test("a failed load gives the SDK's own error, and a retry reports its progress", async (t) => {
  const page = await open(t);
  host.fault = on("manifest.json", misbehave.notFound);
  await render(page, { options });
  await untilStatus(page, "error");
  const failure = await page.evaluate(() => {
    const { error } = seen.last.loading;
    return [error instanceof OffhandError, error.details.reason];
  });
  assert.deepEqual(failure, [true, "not_found"]);

  host.fault = undefined;
  await page.evaluate(() => seen.last.loading.retry());
  await untilStatus(page, "ready");
  const steps = await page.evaluate(() => seen.renders.flatMap((r) => r.loading.progress ?? []));
  assert.ok(steps[0].loaded < steps.at(-1).loaded, "the progress grows");
  assert.deepEqual(await workers(page), [2, 1]);
});

test("it loads once for equal options, and never hands out what it has disposed", async (t) => {
  const page = await open(t);
  await render(page, { options: null });
  await untilStatus(page, "idle");
  assert.equal(await page.evaluate(() => seen.mounts), 2, "StrictMode runs each effect twice");
  await render(page, { mode: "gone" });
  await render(page, { mode: "visible", options });
  await untilStatus(page, "ready");
  await render(page, { options });
  assert.deepEqual(await workers(page), [1, 0]);

  const embedding = { ...options, tasks: ["embed"] };
  for (const changes of [[{ options: embedding }], [{ mode: "hidden" }, { mode: "visible" }]]) {
    await page.evaluate(() => {
      globalThis.old = seen.last.loading.offhand;
    });
    for (const props of changes) await render(page, props);
    assert.equal(await page.evaluate(() => seen.last.loading.offhand === old), false);
    await untilStatus(page, "ready");
  }
  await render(page, { mode: "gone" });
  assert.deepEqual(await workers(page), [3, 3]);
});

test("it asks after a pause, and no render has the answer to another text", async (t) => {
  const page = await open(t);
  const first = await answerTo(page, { options, input: TICKET.state });
  assert.equal(first.answers.team.choice, "billing");

  // Keys are pressed on a clock of the test's own, each before the pause is over.
  const typed = await page.evaluate((text) => {
    const { setTimeout, clearTimeout } = globalThis;
    const timers = new Map();
    globalThis.setTimeout = (run, delay) => timers.set(run, delay) && run;
    globalThis.clearTimeout = (run) => timers.delete(run);
    for (let length = 1; length <= text.length; length++) show({ input: text.slice(0, length) });
    Object.assign(globalThis, { setTimeout, clearTimeout });
    for (const run of timers.keys()) run();
    return { delays: [...timers.values()], answer: seen.last.answer };
  }, PARCEL);
  assert.deepEqual(typed, { delays: [200], answer: { pending: true, previous: first } });
  assert.equal((await answerTo(page, {})).answers.team.choice, "shipping");

  const [asked, shown] = await page.evaluate(() => [
    seen.asked.map(({ state }) => state),
    seen.renders
      .filter(({ answer }) => answer.response)
      .map(({ input, answer }) => `${answer.response.answers.team.choice}: ${input}`),
  ]);
  assert.deepEqual(asked, [TICKET.state, PARCEL]);
  assert.deepEqual([...new Set(shown)], [`billing: ${TICKET.state}`, `shipping: ${PARCEL}`]);

  await render(page, { input: "" });
  assert.deepEqual(await page.evaluate(() => seen.last.answer), { pending: false });
  const korean = await answerTo(page, { input: "주문한 물건이 아직 도착하지 않았어요." });
  assert.equal(korean.details.reason, "unreadable");
  const kept = await page.evaluate(() =>
    seen.renders.some(({ input, answer }) => input.startsWith("주") && answer.previous),
  );
  assert.equal(kept, false, "switching off forgets the last answer");
});

test("a change aborts the request in flight, and each task can be asked", async (t) => {
  const page = await open(t);
  await render(page, { options, task: "embed", input: LONG_BATCH.texts });
  await page.waitForFunction(() => seen.asked.length === 1);
  assert.equal((await answerTo(page, { input: ["Hello"] })).embeddings.length, 1);
  assert.equal(await page.evaluate(() => seen.cancelled), 1);

  const called = await answerTo(page, { task: "call", input: "pause the music" });
  assert.equal(called.calls[0].name, "pause");
  // Only the inline Zod schema differs.
  const text = "Name: Ada Lovelace\nCity: London";
  for (const [field, value] of Object.entries({ name: "Ada Lovelace", city: "London" })) {
    const read = await answerTo(page, { task: "extract", input: [text, field] });
    assert.deepEqual(read.value, { [field]: value });
  }
  const [asked, failed] = await page.evaluate(() => [
    seen.asked.length,
    seen.renders.some(({ answer }) => answer.error),
  ]);
  assert.deepEqual([asked, failed], [5, false]);
});
