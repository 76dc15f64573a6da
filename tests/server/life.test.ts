// Starting, loading, crashing and stopping.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pack } from "offhand";
import { runCommand } from "../cli/support.ts";
import {
  fixture,
  LONG_BATCH,
  SHORT_PROMPT,
  sabotagedWorker,
  TICKET,
  trappedWorker,
} from "../sdk/support.ts";
import { startMock } from "../support/mock-backends.ts";
import { ensurePack, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { configFile, getWithHost, heldPack, startServer, until, verdictOf } from "./support.ts";

useEmptyCache();
const tiny = await ensurePack("tiny");
const noModel = ["--config", configFile({ model: null })];

test("while the model loads the server is alive, and a request waits for it", async (t) => {
  const pack = await heldPack(tiny);
  const server = await startServer(["--model", pack.model]);
  t.after(() => Promise.all([server.close(), pack.close()]));
  const early = verdictOf(server.post("/v1/evaluate", TICKET));
  assert.equal(await verdictOf(fetch(`${server.url}/healthz`)), "200");
  const unready = await fetch(`${server.url}/readyz`);
  assert.equal(unready.headers.get("retry-after"), "2");
  assert.equal(await verdictOf(unready), "503 loading");
  assert.equal(await early, "503 loading");

  const later = verdictOf(server.post("/v1/evaluate", TICKET));
  pack.release();
  assert.equal(await later, "200");
  assert.equal(await verdictOf(fetch(`${server.url}/readyz`)), "200");
});

test("a signal during the load ends the server cleanly", async (t) => {
  const pack = await heldPack(tiny);
  t.after(pack.close);
  const server = await startServer(["--model", pack.model]);
  assert.equal(await server.close(), 0);
  assert.equal(server.stderr(), "");
});

test("a signal lets the requests in flight finish", async (t) => {
  const mock = await startMock({ fault: "hang" });
  t.after(mock.close);
  const backends = [{ name: "far", provider: "systemone", url: mock.url, timeoutMs: 500 }];
  const server = await startServer([
    "--config",
    configFile({ model: tiny, backends, allowRemote: true }),
  ]);
  await server.ready();
  const routing = { primary: "far", allow_remote: true };
  const inFlight = verdictOf(server.post("/v1/evaluate", { ...TICKET, routing }));
  await until(() => mock.requests.length);
  assert.deepEqual(await Promise.all([server.close(), inFlight]), [0, "200"]);
});

test("a client that hangs up gives its place back", async (t) => {
  const server = await startServer(["--config", configFile({ model: tiny, maxQueue: 0 })]);
  t.after(server.close);
  await server.ready();
  const stop = new AbortController();
  const hogs = [1, 2, 3, 4, 5].map(() =>
    server.post("/v1/embed", LONG_BATCH, { signal: stop.signal }),
  );
  const fifth = await Promise.race(hogs);
  assert.match(fifth.headers.get("retry-after") ?? "", /^[1-9]\d*$/);
  assert.equal(await verdictOf(fifth), "503 queue_full");
  stop.abort();
  await Promise.allSettled(hogs);
  // Left running, the four batches would take minutes.
  const signal = AbortSignal.timeout(20_000);
  await until(async () => (await server.post("/v1/evaluate", TICKET, { signal })).ok);
  assert.match(server.stderr(), /^Ready at \S+\n$/);
});

test("after its worker dies, the model is loaded again", async (t) => {
  const workerUrl = sabotagedWorker(`
    const { encode } = TextEncoder.prototype;
    TextEncoder.prototype.encode = function (text) {
      if (text.includes("end the worker")) process.exit(1);
      return encode.call(this, text);
    }`);
  const server = await startServer(["--config", configFile({ model: tiny, workerUrl })]);
  t.after(server.close);
  await server.ready();
  const inFlight = verdictOf(server.post("/v1/embed", { texts: ["end the worker"] }));
  assert.equal(await inFlight, "502 worker_died");
  await server.ready();
  assert.equal(await verdictOf(server.post("/v1/evaluate", TICKET)), "200");
});

test("crashes never change the model, and it is loaded afresh only when the SDK gives up", async (t) => {
  const { out } = await pack(fixture("tiny-qwen2"), { out: scratchFolder() });
  const host = await serve({ mounts: { "/": out } });
  const config = configFile({ model: host.url, workerUrl: trappedWorker() });
  const server = await startServer(["--config", config, "--refresh"]);
  t.after(() => Promise.all([server.close(), host.close()]));
  const revision = async () =>
    (await (await server.post("/v1/generate", SHORT_PROMPT)).json()).provenance.revision;
  await server.ready();
  const first = await revision();
  await pack(fixture("tiny-qwen2"), { out, bits: 4 });
  host.requests.length = 0;
  for (const crash of [1, 2, 3, 4, 5]) {
    const poison = server.post("/v1/generate", { prompt: "spring the trap" });
    assert.equal(await verdictOf(poison), "502 crashed");
    // It gets ready with no request, and a request need not wait for that.
    if (crash % 2) await server.ready();
    assert.equal(await revision(), first);
    assert.equal(server.stderr().split("afresh").length - 1, crash < 4 ? 0 : 1);
  }
  assert.deepEqual(host.requests, []);
});

test("a model that cannot load ends the server with its cause", async () => {
  const server = await startServer(["--model", join(scratchFolder(), "nothing")]);
  assert.equal(await server.ended, 1);
  assert.match(server.stderr(), /^offhand: .*nothing/);
});

test("a token guards everything but the probes and preflights", async (t) => {
  const args = [
    ...noModel,
    "--allow-origin",
    "*",
    "--allow-host",
    "Offhand.example",
    "--max-body",
    "64",
  ];
  const server = await startServer(args, { OFFHAND_TOKEN: "open-sesame" });
  t.after(server.close);
  await server.ready();
  const { url, post } = server;
  for (const authorization of ["", "Bearer", "Bearer open", "open-sesame", "Basic open-sesame"]) {
    for (const path of ["/v1/evaluate", "/mcp", "/remote/far/v1/systemone"]) {
      const response = await post(path, {}, { headers: { authorization } });
      assert.equal(response.headers.get("www-authenticate"), "Bearer");
      assert.equal(await verdictOf(response), "401 unauthorized");
    }
  }
  const headers = { authorization: "bearer open-sesame" };
  assert.equal(await verdictOf(fetch(`${url}/v1/models`, { headers })), "200");
  assert.equal(await verdictOf(post("/v1/evaluate", TICKET, { headers })), "413 too_large");
  assert.equal(await verdictOf(getWithHost(`${url}/healthz`, "offhand.example:443")), "200");
  const preflight = { method: "OPTIONS", headers: { origin: "https://any.example" } };
  assert.equal((await fetch(`${url}/v1/evaluate`, preflight)).status, 204);
});

test("settings that are unsafe or cannot work are refused at the start", async (t) => {
  const running = await startServer(noModel);
  t.after(running.close);
  const cases: [string[], RegExp, object?][] = [
    [["--host", "0.0.0.0"], /OFFHAND_TOKEN/],
    [["--host", ""], /OFFHAND_TOKEN/],
    [["--allow-origin", "*"], /OFFHAND_TOKEN/],
    [[], /OFFHAND_TOKEN/, { OFFHAND_TOKEN: "" }],
    [["--allow-origin", "example.com"], /such as https/],
    [["--port", "70000"], /65535/],
    [["--port", new URL(running.url).port], /already in use/],
  ];
  for (const [args, expected, env] of cases) {
    const { status, stdout, stderr } = await runCommand(["serve", ...noModel, ...args], "", env);
    assert.deepEqual([status, stdout], [2, ""], stderr);
    assert.match(stderr, expected);
  }
});
