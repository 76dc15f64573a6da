// A file that is replaced as it downloads, proxies, and the faults of a connection from Node.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { after, beforeEach, test } from "node:test";
import { promisify } from "node:util";
import { inspect, pack } from "offhand";
import { distDir, root } from "../../scripts/setup/paths.ts";
import { failure, fixture, sabotagedWorker } from "../sdk/support.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import {
  CORS,
  etagOf,
  mockHub,
  mockProxy,
  onLoopback,
  sendVersioned,
  TOKEN,
} from "../support/mock-hub.ts";
import { readManifest, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { type Exchange, serve } from "../support/server.ts";

const first = readFileSync(fixture("tiny-q4_k_m.gguf"));
const half = first.length >> 1;
/** As valid as the first, with another weight on each side of the cut. */
const second = Buffer.from(first);
for (const at of [half - 64, half + 64]) second[at] ^= 1;

const COMMIT = "a".repeat(40);
const repo = { commits: { [COMMIT]: { "toy.gguf": first } }, refs: { main: COMMIT } };
const hub = await mockHub({ "maker/toy": repo, "maker/private": { ...repo, access: "private" } });
const host = await serve({ headers: CORS });
const model = `${host.url}/toy.gguf`;
after(() => Promise.all([hub.close(), host.close()]));

beforeEach(() => {
  for (const name of Object.keys(process.env)) {
    if (/^HF_|_proxy$/i.test(name)) delete process.env[name];
  }
  Object.assign(process.env, { HF_ENDPOINT: hub.url, HF_HOME: scratchFolder() });
  useEmptyCache();
  hub.visits.length = 0;
});

async function partsOf(name: string) {
  return readManifest((await pack(name, { out: scratchFolder() })).out).components[0].parts;
}
useEmptyCache();
const expected = await partsOf(fixture("tiny-q4_k_m.gguf"));

type Send = (exchange: Exchange, body: Buffer) => true;

const ignoringIfRange: Send = (exchange, body) => {
  delete exchange.request.headers["if-range"];
  return sendVersioned(exchange, body);
};

const withoutValidators: Send = ({ request, response }, body) => {
  const from = Number(/\d+/.exec(request.headers.range ?? "0"));
  const range = { "content-range": `bytes ${from}-${body.length - 1}/${body.length}` };
  response.writeHead(from ? 206 : 200, from ? range : {}).end(body.subarray(from));
  return true;
};

/** The header's read leaves by itself. The next is cut halfway, and `later` is served from then on. */
function cutThenServe(send: Send, later: Buffer) {
  const resumed = [];
  let reads = 0;
  host.fault = (exchange) => {
    const { request, response } = exchange;
    if (request.headers.range === "bytes=0-0") return send(exchange, first);
    if (++reads > 2) {
      resumed.push({ ...request.headers });
      return send(exchange, later);
    }
    response.writeHead(200, send === withoutValidators ? {} : { etag: etagOf(first) });
    response.write(first.subarray(0, half));
    if (reads === 2) setTimeout(() => response.destroy(), 500);
    return true;
  };
  return resumed;
}

for (const send of [sendVersioned, ignoringIfRange, withoutValidators]) {
  test(`after a cut, ${send.name} gives the same file whole, or an error for another`, async () => {
    const resumed = cutThenServe(send, first);
    assert.deepEqual(await partsOf(model), expected);
    assert.equal(resumed[0]["if-range"], send === withoutValidators ? undefined : etagOf(first));

    for (const later of [second, first.subarray(0, 64)]) {
      useEmptyCache();
      cutThenServe(send, later);
      await failure(partsOf(model), "model_unavailable", "changed");
    }
  });
}

test("a new version that is cut before it differs is not resumed in place of the old", async () => {
  let cuts = 1;
  cutThenServe((exchange, body) => {
    if (body === first || cuts-- <= 0) return sendVersioned(exchange, body);
    const { response } = exchange;
    response.writeHead(200, { etag: etagOf(body) });
    response.write(body.subarray(0, 64), () => response.destroy());
    return true;
  }, second);
  await failure(partsOf(model), "model_unavailable", "changed");
});

test("one version's header is never put before another's weights", async () => {
  const renamed = Buffer.from(first);
  renamed[first.indexOf("blk.0.") + 4]++;
  let reads = 0;
  host.fault = (exchange) =>
    sendVersioned(exchange, !exchange.request.headers.range && reads++ ? renamed : first);
  await failure(partsOf(model), "model_unavailable", "changed");
});

test("a browser pins a hub file, resumes with no preflight, and refuses another version", async (t) => {
  // The worker's requests for the hub go to the mock.
  const worker = readFileSync(join(distDir, "sdk/worker.js"), "utf8");
  const site = await serve({
    pages: {
      "/": "<!doctype html>",
      "/sdk/worker.js": worker.replaceAll("https://huggingface.co", hub.url),
    },
    mounts: { "/sdk/": join(distDir, "sdk") },
  });
  const browser = await launchBrowser();
  t.after(() => Promise.all([site.close(), browser.close()]));
  const page = await openPage(await browser.newContext(), `${site.url}/`);
  const attempt = (name: string) =>
    page.evaluate(
      async ([entry, given]) => {
        const { load } = await import(entry);
        return load({ model: given, convert: true }).then(
          (offhand) => offhand.dispose().then(() => "loaded"),
          (error) => error.details.reason,
        );
      },
      ["/sdk/index.js", name],
    );

  assert.equal(await attempt("hf:maker/toy/toy.gguf"), "loaded");
  assert.deepEqual(
    hub.visits.map(({ url }) => url).filter((url) => url.includes("main")),
    ["/maker/toy/resolve/main/toy.gguf", "/api/models/maker/toy/revision/main?expand=sha"],
  );
  cutThenServe(sendVersioned, second);
  assert.equal(await attempt(model), "changed");
  const resumed = cutThenServe(sendVersioned, first);
  assert.equal(await attempt(model), "loaded");
  assert.deepEqual(
    resumed.map(({ range }) => /^bytes=[1-9]/.test(range)),
    [true],
  );
});

async function startProxy(t, login?: string) {
  const proxy = await mockProxy(login);
  t.after(() => proxy.close());
  return proxy;
}

async function startTlsHost(t) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratchFolder(), name));
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key];
  execFileSync("openssl", ["req", "-x509", ...subject, ...newKey, "-out", cert], { stdio: "pipe" });
  const pems = { key: readFileSync(key), cert: readFileSync(cert) };
  const server = createServer(pems, (_, response) => response.end(first));
  const { host: address, close } = await onLoopback(server);
  t.after(close);
  return { address, cert };
}

test("HTTP_PROXY carries the hub's and the CDN's requests, unless NO_PROXY lists them", async (t) => {
  const proxy = await startProxy(t);
  Object.assign(process.env, { HTTP_PROXY: proxy.host, HF_TOKEN: TOKEN });
  assert.deepEqual(await partsOf("hf:maker/private/toy.gguf"), expected);
  assert.equal(proxy.requests.length, hub.visits.length);
  assert.ok(hub.visits.every(({ server, headers }) => server === "hub" || !headers.authorization));

  proxy.requests.length = 0;
  process.env.NO_PROXY = "127.0.0.1";
  await inspect("hf:maker/toy/toy.gguf");
  assert.deepEqual(proxy.requests, []);
});

test("HTTPS_PROXY tunnels with its password, in silence, and leaves the program's fetch alone", async (t) => {
  const [proxy, { address, cert }] = [await startProxy(t, "me:secret"), await startTlsHost(t)];
  const program = `
    await (await import("offhand")).inspect("https://${address}/toy.gguf");
    console.log(Object.getOwnPropertySymbols(globalThis).map(String).filter((s) => /undici/.test(s)));`;
  const HTTPS_PROXY = `http://me:secret@${proxy.host}`;
  const env = { ...process.env, HTTPS_PROXY, NODE_EXTRA_CA_CERTS: cert };
  const args = ["--input-type=module", "-e", program];
  const output = await promisify(execFile)(process.execPath, args, { env, cwd: root });
  assert.deepEqual(output, { stdout: "[]\n", stderr: "" });
  assert.deepEqual([...new Set(proxy.requests)], [`CONNECT ${address}`]);
});

async function assertNamed(name: string, cause: RegExp, options = {}) {
  const { message } = await failure(inspect(name, options), "model_unavailable", "offline");
  assert.match(message, cause);
  assert.doesNotMatch(message, /CORS|CSP|secret/);
}

test("a proxy that refuses, or is no address, is named without its password", async (t) => {
  const proxy = await startProxy(t, "me:other");
  process.env.HTTPS_PROXY = `http://me:secret@${proxy.host}`;
  await assertNamed(model.replace("http:", "https:"), /HTTPS_PROXY.*407/);
  process.env.HTTPS_PROXY = "http://me:secret@[";
  await assertNamed(model.replace("http:", "https:"), /HTTPS_PROXY.*Invalid URL/);
});

test("faults of DNS, of the connection and of a certificate are named", async (t) => {
  const workerUrl = sabotagedWorker(`(await import("node:dns")).default.lookup = (name, _, done) =>
    done(Object.assign(new Error("getaddrinfo ENOTFOUND " + name), { code: "ENOTFOUND" }))`);
  const closed = await serve({});
  const { address } = await startTlsHost(t);
  await closed.close();
  await Promise.all([
    assertNamed("http://models.invalid/toy.gguf", /DNS.*models\.invalid/, { workerUrl }),
    assertNamed(`${closed.url}/toy.gguf`, /refused/),
    assertNamed(`https://${address}/toy.gguf`, /certificate is not trusted.*NODE_EXTRA_CA_CERTS/),
  ]);
});
