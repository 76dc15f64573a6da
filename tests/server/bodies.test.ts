// The cap on the bytes of bodies in flight.

import assert from "node:assert/strict";
import { request } from "node:http";
import { type TestContext, test } from "node:test";
import { gzipSync } from "node:zlib";
import { runCommand } from "../cli/support.ts";
import { TICKET } from "../sdk/support.ts";
import { startMock } from "../support/mock-backends.ts";
import { useEmptyCache } from "../support/packs.ts";
import { configFile, startServer, until, verdictOf } from "./support.ts";

useEmptyCache();
const MIB = 2 ** 20;
const FULL = "503 bodies_in_flight";
const REMOTE = { ...TICKET, routing: { primary: "far", allow_remote: true } };
const padded = (body: object, bytes: number) => JSON.stringify(body).padEnd(bytes);
const toolCall = (id: number) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name: "evaluate", arguments: REMOTE },
});

async function withRelay(t: TestContext, timeoutMs?: number) {
  const mock = await startMock({ fault: "hang" });
  t.after(mock.close);
  const backends = [{ name: "far", provider: "systemone", url: mock.url, timeoutMs }];
  return { mock, args: ["--config", configFile({ model: null, backends, allowRemote: true })] };
}

async function setUp(t: TestContext) {
  const { mock, args } = await withRelay(t);
  const server = await startServer(args);
  t.after(server.close);
  await server.ready();
  const large = () => verdictOf(server.post("/v1/preflight", padded(TICKET, MIB)));
  return { ...server, mock, large };
}

test("every route counts until its work ends, and small requests are still served", async (t) => {
  const { mock, post, large } = await setUp(t);
  const stop = new AbortController();
  t.after(() => stop.abort());
  const { signal } = stop;
  const gzip = { "content-encoding": "gzip" };
  const mcp = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const size = 7.9 * MIB;
  const held = Promise.allSettled([
    post("/v1/evaluate", padded(REMOTE, size), { signal }),
    post("/v1/evaluate", gzipSync(padded(REMOTE, size)), { signal, headers: gzip }),
    post("/remote/far/v1/systemone", padded(TICKET, size), { signal }),
    post("/mcp", padded(toolCall(1), size), { signal, headers: mcp }).then((reply) => reply.text()),
  ]);
  await until(() => mock.requests.length === 4);

  const body = padded(TICKET, MIB);
  const chunked = { body: new Blob([body]).stream(), duplex: "half" } as RequestInit;
  assert.equal(await large(), FULL);
  assert.equal(await verdictOf(post("/v1/preflight", "", chunked)), FULL);
  assert.equal(await verdictOf(post("/v1/preflight", gzipSync(body), { headers: gzip })), FULL);
  const refused = await post("/mcp", body, { headers: mcp });
  assert.deepEqual([refused.status, refused.headers.get("retry-after")], [503, "1"]);
  assert.equal((await refused.json()).error.data.reason, "bodies_in_flight");
  const small = Array.from({ length: 20 }, () => post("/v1/preflight", padded(TICKET, 60_000)));
  assert.deepEqual(new Set(await Promise.all(small.map(verdictOf))), new Set(["200"]));

  stop.abort();
  await held;
  await Promise.all(mock.requests.map(({ closed }) => closed));
  mock.requests.length = 0;
  const again = [1, 2, 3, 4].map(() => verdictOf(post("/v1/evaluate", padded(REMOTE, size))));
  await Promise.race([until(() => mock.requests.length === 4), ...again]);
  await mock.close();
  assert.ok(!(await Promise.all(again)).includes(FULL), "Some room was never given back.");
});

test("a declared length takes no room, and a sender that stalls gives way", async (t) => {
  const { url, large } = await setUp(t);
  const statuses: unknown[] = [];
  const begin = () => {
    const headers = { "content-length": 8 * MIB };
    const upload = request(`${url}/v1/evaluate`, { method: "POST", headers });
    upload.on("response", ({ statusCode }) => statuses.push(statusCode));
    upload.on("error", () => {}).flushHeaders();
    return upload;
  };
  const uploads = Array.from({ length: 8 }, begin);
  try {
    assert.equal(await large(), "200");
    do {
      const stalled = begin();
      uploads.push(stalled);
      await new Promise((sent) => stalled.write(Buffer.alloc(7.9 * MIB, " "), sent));
    } while ((await large()) !== FULL);
    await until(async () => (await large()) === "200");
    await until(() => statuses.includes(503));
  } finally {
    for (const upload of uploads) upload.destroy();
  }
});

test("on stdio, MCP reads on only as calls end, and answers every one", async (t) => {
  const { mock, args } = await withRelay(t, 2500);
  const lines = [1, 2, 3, 4, 5, 6].map((id) => `${padded(toolCall(id), 7.9 * MIB)}\n`);
  const running = runCommand(["mcp", ...args], lines.join(""));
  await until(() => mock.requests.length > 0);
  const [{ closed }] = mock.requests;
  let mostAtOnce = 0;
  const counting = setInterval(() => (mostAtOnce = mock.requests.length), 10);
  await closed.finally(() => clearInterval(counting));
  const ids = (await running).lines().map(({ id }) => id);
  assert.deepEqual(ids.sort(), [1, 2, 3, 4, 5, 6]);
  assert.ok(mostAtOnce <= 5, `${mostAtOnce} calls were held at once.`);
});
