// Each check of a token and of the settings, against an issuer whose keys the test holds.

import assert from "node:assert/strict";
import { after, type TestContext, test } from "node:test";
import { extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { exportJWK, generateKeyPair, jwtVerify, SignJWT, UnsecuredJWT } from "jose";
import { issuerKeys } from "../../web/server/issuer.ts";
import { runCommand } from "../cli/support.ts";
import { TICKET } from "../sdk/support.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { startMock } from "../support/mock-backends.ts";
import { useEmptyCache } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { configFile, getWithHost, startServer, verdictOf } from "./support.ts";

const METADATA = "/.well-known/oauth-protected-resource";
const RFC_8414 = "/.well-known/oauth-authorization-server";
const OPENID = "/.well-known/openid-configuration";
/** The server does not count it as loopback, and no other machine can reach it. */
const OFF_LOOPBACK = "127.1";
const OFFHAND_TOKEN = "the-server's-own";

async function makeKey(kid: string, alg = "ES256") {
  const { privateKey, publicKey } = await generateKeyPair(alg);
  return { kid, alg, privateKey, jwk: { ...(await exportJWK(publicKey)), kid } };
}
const [first, second, rsa, edwards, stranger] = await Promise.all([
  makeKey("first"),
  makeKey("second"),
  makeKey("rsa", "RS256"),
  makeKey("edwards", "EdDSA"),
  makeKey("stranger"),
]);

async function startIssuer(path = "", metadataAt = RFC_8414, changes = {}) {
  const pages: Record<string, string> = { "/": "<title>Client</title>" };
  const host = await serve({ pages });
  const issuer = host.url + path;
  const publish = (...keys: (typeof first)[]) => {
    pages["/keys"] = JSON.stringify({ keys: keys.map(({ jwk }) => jwk) });
  };
  pages[metadataAt] = JSON.stringify({ issuer, jwks_uri: `${host.url}/keys`, ...changes });
  publish(first, second, rsa, edwards);
  return Object.assign(host, { issuer, pages, publish });
}

useEmptyCache();
const noModel = ["--config", configFile({ model: null })];
const authority = await startIssuer();
const { issuer } = authority;
const far = await startMock({});
const backends = [{ name: "far", provider: "systemone", url: far.url }];
const config = configFile({ backends, allowRemote: true });
const server = await startServer(
  ["--config", config, "--oauth-issuer", issuer, "--allow-origin", authority.url],
  { OFFHAND_TOKEN },
);
const { url } = server;
after(() => Promise.all([server, authority, far].map((one) => one.close())));

const inSeconds = (seconds: number) => Math.floor(Date.now() / 1000) + seconds;
const goodClaims = () => ({ iss: issuer, aud: url, exp: inSeconds(600), scope: "other offhand" });
const sign = (claims = {}, header = {}, { kid, alg, privateKey } = first) =>
  new SignJWT({ ...goodClaims(), ...claims })
    .setProtectedHeader({ typ: "at+jwt", kid, alg, ...header })
    .sign(privateKey);
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const models = async (token: string | Promise<string>, base = url) =>
  fetch(`${base}/v1/models`, { headers: bearer(await token) });
const listTools = async (token: string | Promise<string>) =>
  server.post(
    "/mcp",
    { jsonrpc: "2.0", id: 1, method: "tools/list" },
    {
      headers: {
        ...bearer(await token),
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      },
    },
  );

function challengeOf(response: Response) {
  const { resourceMetadataUrl, scope, error } = extractWWWAuthenticateParams(response);
  return [resourceMetadataUrl?.href, scope, error];
}

async function startWith(t: TestContext, args: string[], env = {}) {
  const started = await startServer([...noModel, ...args], env);
  t.after(started.close);
  return started;
}

test("the server and its MCP route each have metadata, under each of loopback's names", async () => {
  for (const path of ["", "/mcp"]) {
    assert.deepEqual(await (await fetch(url + METADATA + path)).json(), {
      resource: url + path,
      resource_name: "Offhand",
      authorization_servers: [issuer],
      scopes_supported: ["offhand"],
      bearer_methods_supported: ["header"],
    });
  }
  const local = `localhost:${new URL(url).port}`;
  const { resource } = await (await getWithHost(url + METADATA, local)).json();
  assert.equal(resource, `http://${local}`);
  assert.equal(await verdictOf(models(sign({ aud: resource }))), "200");
  for (const path of [`${METADATA}/other`, RFC_8414, OPENID]) {
    assert.equal(await verdictOf(fetch(url + path)), "404 not_found", path);
  }
  assert.equal(await verdictOf(server.post(METADATA, {})), "405 method_not_allowed");
});

test("every route but the probes challenges a request with no token in its header", async () => {
  const token = await sign();
  for (const path of ["/mcp", "/v1/models", "/v1/evaluate", "/remote/far/v1/systemone", "/other"]) {
    for (const headers of [{}, { authorization: `Basic ${token}` }]) {
      const response = await server.post(`${path}?access_token=${token}`, TICKET, { headers });
      const metadata = url + METADATA + (path === "/mcp" ? path : "");
      assert.deepEqual(challengeOf(response), [metadata, "offhand", undefined]);
      assert.equal(await verdictOf(response), "401 unauthorized");
    }
  }
  assert.deepEqual(far.requests, []);
  assert.equal(await verdictOf(fetch(`${url}/healthz`)), "200");
});

test("access tokens are taken as issuers write them, and so is OFFHAND_TOKEN", async () => {
  const tokens = {
    plain: sign(),
    RSA: sign({}, {}, rsa),
    Ed25519: sign({}, {}, edwards),
    "no key's name": sign({}, { kid: undefined }, second),
    "the type JWT": sign({}, { typ: "JWT" }),
    "no type, and scp": sign({ scope: undefined, scp: ["offhand"] }, { typ: undefined }),
    "two audiences": sign({ aud: ["urn:example:other", `${url}/`] }),
    "a clock that is ahead": sign({ nbf: inSeconds(20) }),
    OFFHAND_TOKEN,
  };
  for (const [name, token] of Object.entries(tokens)) {
    assert.equal(await verdictOf(models(token)), "200", name);
    assert.match(await (await listTools(token)).text(), /"name":"evaluate"/, name);
  }
});

test("each check fails alone, with 401 and its cause", async () => {
  const symmetric = new SignJWT(goodClaims()).setProtectedHeader({ alg: "HS256", typ: "at+jwt" });
  const cases: [string | Promise<string>, RegExp][] = [
    [sign({}, { kid: "first" }, stranger), /wrong signature/],
    [sign({}, { kid: undefined }, stranger), /wrong signature/],
    [sign({}, {}, stranger), /no key that the issuer publishes/],
    [symmetric.sign(Buffer.from(JSON.stringify(first.jwk))), /not signed with/],
    [new UnsecuredJWT(goodClaims()).encode(), /not signed with/],
    [sign({ iss: `${issuer}/` }), /another issuer/],
    [sign({ aud: `${url}/other` }), /another audience/],
    [sign({ aud: undefined }), /no aud claim/],
    [sign({ exp: inSeconds(-31) }), /expired/],
    [sign({ exp: undefined }), /no exp claim/],
    [sign({ exp: "never" }), /malformed exp/],
    [sign({ nbf: inSeconds(600) }), /not valid yet/],
    [sign({ scope: undefined }, { typ: "JWT" }), /not an access token/],
    [sign({ nonce: "n" }, { typ: "JWT" }), /not an access token/],
    [sign({ at_hash: "h" }, { typ: undefined }), /not an access token/],
    [sign({}, { typ: "logout+jwt" }), /not an access token/],
    [sign({}, { typ: 7 }), /not an access token/],
    [sign({ cnf: { jkt: "thumbprint" } }), /bound to a key/],
    [`${OFFHAND_TOKEN}!`, /not a signed JWT/],
    ['a"b.c.d', /not a signed JWT/],
  ];
  for (const [token, cause] of cases) {
    const response = await listTools(token);
    assert.deepEqual(challengeOf(response), [`${url}${METADATA}/mcp`, "offhand", "invalid_token"]);
    assert.match(extractWWWAuthenticateParams(response).errorDescription, cause);
    assert.equal(await verdictOf(response), "401 invalid_token");
    assert.equal(await verdictOf(models(token)), "401 invalid_token", String(cause));
    assert.ok(!server.stderr().includes(await token), "A token is in the log.");
  }
});

test("a good token without the scope gets 403", async () => {
  for (const scope of ["other", "offhand:read", "Offhand", undefined]) {
    const response = await models(sign({ scope }));
    assert.deepEqual(challengeOf(response), [url + METADATA, "offhand", "insufficient_scope"]);
    assert.equal(await verdictOf(response), "403 insufficient_scope");
  }
});

test("a token for the MCP route opens no other", async () => {
  const token = sign({ aud: `${url}/mcp` });
  assert.match(await (await listTools(token)).text(), /"name":"evaluate"/);
  assert.equal(await verdictOf(models(token)), "401 invalid_token");
});

test("a token reaches neither a remote backend nor the log, also from `mcp --url`", async () => {
  const token = await sign();
  const sent = server.post("/remote/far/v1/systemone", TICKET, { headers: bearer(token) });
  assert.equal(await verdictOf(sent), "200");
  const request = { ...TICKET, routing: { allow_remote: true } };
  const params = { name: "evaluate", arguments: request };
  const line = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`;
  const { lines } = await runCommand(["mcp", "--url", url], line, { OFFHAND_TOKEN: token });
  assert.equal(lines()[0].result.structuredContent.provenance.backend, "far");
  assert.equal(far.requests.length, 2);
  assert.ok(!(JSON.stringify(far.requests) + server.stderr()).includes(token), "The token leaked.");
});

test("an allowed page reads the challenge and the metadata, and then sends its token", async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await openPage(await browser.newContext(), `${authority.url}/`);
  const seen = await page.evaluate(
    async ([base, token]) => {
      const challenge = (await fetch(`${base}/v1/models`)).headers.get("www-authenticate");
      const address = /resource_metadata="(.*?)"/.exec(challenge)[1];
      const metadata = await fetch(address, { headers: { "mcp-protocol-version": "2025-11-25" } });
      const headers = { authorization: `Bearer ${token}` };
      const { status } = await fetch(`${base}/v1/models`, { headers });
      return [(await metadata.json()).resource, status];
    },
    [url, await sign()],
  );
  assert.deepEqual(seen, [url, 200]);
  const other = fetch(url + METADATA, { headers: { origin: "https://other.example" } });
  assert.equal(await verdictOf(other), "403 origin_not_allowed");
});

test("behind a proxy, only the given addresses are audiences, whatever the headers say", async (t) => {
  const [one, two] = ["https://one.example", "https://two.example/ai"];
  const proxied = await startWith(t, [
    ...["--oauth-issuer", issuer, "--oauth-scope", "read", "--oauth-scope", "write"],
    ...["--oauth-resource", "https://One.example:443/", "--oauth-resource", `${two}/mcp`],
    ...["--allow-host", "inner.example", "--allow-origin", "*", "--host", OFF_LOOPBACK],
  ]);
  const get = (path: string, host: string, more = {}) =>
    getWithHost(proxied.url + path, host, { "x-forwarded-host": "forged.example", ...more });
  for (const [host, address, resource] of [
    ["one.example", `${one}${METADATA}/mcp`, `${one}/mcp`],
    ["Two.example:443", `https://two.example${METADATA}/ai/mcp`, `${two}/mcp`],
    ["inner.example", `${one}${METADATA}/mcp`, `${one}/mcp`],
  ]) {
    assert.deepEqual(challengeOf(await get("/mcp", host)), [address, "read write", undefined]);
    assert.equal((await (await get(new URL(address).pathname, host)).json()).resource, resource);
  }
  const ask = async (aud: string, scope = "write read") =>
    verdictOf(get("/v1/models", "inner.example", bearer(await sign({ aud, scope }))));
  assert.deepEqual([await ask(one), await ask(two)], ["200", "200"]);
  assert.equal(await ask(one, "read offhand"), "403 insufficient_scope");
  const others = ["inner", "forged", "two"].map((name) => `https://${name}.example`);
  for (const aud of [...others, "http://inner.example", proxied.url]) {
    assert.equal(await ask(aud), "401 invalid_token", aud);
  }
  assert.equal(await verdictOf(get(METADATA, "forged.example")), "403 host_not_allowed");
});

test("an issuer that is down gives 503 and one line in the log, until it is back", async (t) => {
  const flaky = await startIssuer();
  t.after(flaky.close);
  flaky.fault = ({ response }) => Boolean(response.writeHead(502).end());
  const waiting = await startWith(t, ["--oauth-issuer", flaky.issuer], { OFFHAND_TOKEN });
  const token = await sign({ iss: flaky.issuer, aud: waiting.url });
  const response = await models(token, waiting.url);
  assert.deepEqual(
    ["retry-after", "www-authenticate"].map((name) => response.headers.get(name)),
    ["5", null],
  );
  assert.equal(await verdictOf(response), "503 issuer_unavailable");
  assert.equal(await verdictOf(models(OFFHAND_TOKEN, waiting.url)), "200");
  flaky.fault = undefined;
  assert.equal(await verdictOf(models(token, waiting.url)), "200");
  await flaky.close();
  assert.equal(await verdictOf(models(token, waiting.url)), "200");
  await waiting.close();
  assert.equal(waiting.stderr().match(/Cannot get the keys .*HTTP 502/g)?.length, 1);
});

test("an issuer with a path is found at each of its three addresses", async (t) => {
  for (const address of [`${RFC_8414}/realm`, `${OPENID}/realm`, `/realm${OPENID}`]) {
    const tenant = await startIssuer("/realm/", address);
    t.after(tenant.close);
    // As a host that answers for its default tenant at any address.
    tenant.pages[`${RFC_8414}/realm`] ??= JSON.stringify({ issuer: tenant.url });
    await jwtVerify(await sign(), await issuerKeys(tenant.issuer));
    assert.deepEqual(tenant.requests.slice(-2), [address, "/keys"]);
  }
});

test("keys are cached, a new one is fetched, and a withdrawn one stops working", async (t) => {
  const rotating = await startIssuer("", OPENID);
  t.after(rotating.close);
  let now = Date.now();
  t.mock.method(Date, "now", () => now);
  const log = t.mock.method(console, "error", () => {});
  rotating.publish(first);
  const keys = await issuerKeys(rotating.issuer);
  const [old, fresh] = [await sign(), await sign({}, {}, second)];
  const fetches = () => rotating.requests.filter((path) => path === "/keys").length;
  const unknown = { code: "ERR_JWKS_NO_MATCHING_KEY" };

  rotating.publish(first, second);
  await jwtVerify(old, keys);
  await assert.rejects(jwtVerify(fresh, keys), unknown);
  assert.equal(fetches(), 1);
  now += 30_000;
  await Promise.all([jwtVerify(fresh, keys), jwtVerify(fresh, keys)]);
  assert.equal(fetches(), 2);

  rotating.publish(second);
  await jwtVerify(old, keys);
  now += 600_000;
  await assert.rejects(jwtVerify(old, keys), unknown);

  now += 600_000;
  rotating.pages["/keys"] = "<html>";
  for (const _ of [1, 2]) await assert.rejects(jwtVerify(fresh, keys), { status: 503 });
  assert.equal(log.mock.callCount(), 1);
});

test("settings that are unsafe or cannot work are refused at the start", async (t) => {
  const keyless = await startIssuer("", RFC_8414, { jwks_uri: undefined });
  // The server does not count this spelling as loopback, and it still leads to our own issuer.
  const outside = issuer.replace("127.0.0.1", "[::ffff:127.0.0.1]");
  const plain = await startIssuer("", RFC_8414, { jwks_uri: `${outside}/keys` });
  t.after(() => Promise.all([keyless.close(), plain.close()]));
  const oauth = ["--oauth-issuer", issuer];
  const cases: [string[], RegExp][] = [
    [["--oauth-issuer", outside], /--oauth-issuer takes an https/],
    [["--oauth-issuer", ""], /--oauth-issuer takes an https/],
    [["--oauth-issuer", `${issuer}?tenant=1`], /query/],
    [["--oauth-issuer", `${issuer}/`], /is for the issuer "http:[^"]+\d"/],
    [["--oauth-issuer", keyless.issuer], /no jwks_uri/],
    [["--oauth-issuer", plain.issuer], /jwks_uri that is not https/],
    [[...oauth, "--host", OFF_LOOPBACK], /give that address in --oauth-resource/],
    [[...oauth, "--allow-host", "one.example"], /give that address in --oauth-resource/],
    [[...oauth, "--oauth-resource", "http://one.example"], /--oauth-resource takes an https/],
    [[...oauth, "--oauth-scope", 'a"b'], /--oauth-scope takes/],
    [["--oauth-scope", "read"], /needs --oauth-issuer/],
  ];
  for (const [args, expected] of cases) {
    const { status, stdout, stderr } = await runCommand(["serve", ...noModel, ...args]);
    assert.deepEqual([status, stdout], [2, ""], stderr);
    assert.match(stderr, expected);
  }
});

test("without an issuer /.well-known/ is 404, with OFFHAND_TOKEN too", async (t) => {
  for (const env of [{}, { OFFHAND_TOKEN }]) {
    const plain = await startWith(t, [], env);
    for (const path of ["/.well-known/", METADATA, `${METADATA}/mcp`, RFC_8414, OPENID]) {
      assert.equal(await verdictOf(fetch(plain.url + path)), "404 not_found", path);
    }
  }
});
