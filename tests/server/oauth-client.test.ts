// The official MCP client signs in at a real authorization server, and then uses the built command.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { after, type TestContext, test } from "node:test";
import {
  Client,
  type OAuthClientProvider,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { decodeJwt, exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { TICKET } from "../sdk/support.ts";
import { ensurePack, useEmptyCache } from "../support/packs.ts";
import { startServer, verdictOf } from "./support.ts";

const TOKEN_SECONDS = 600;

const host = createServer();
await once(host.listen(0, "127.0.0.1"), "listening");
const issuer = `http://127.0.0.1:${(host.address() as AddressInfo).port}`;
/** Never asked for: the sign-in stops at the redirect to it. */
const redirectUrl = `${issuer}/client/callback`;
const clientMetadata = {
  redirect_uris: [redirectUrl],
  grant_types: ["authorization_code", "refresh_token"],
  token_endpoint_auth_method: "none",
};
const { privateKey } = await generateKeyPair("RS256", { extractable: true });
const provider = new Provider(issuer, {
  jwks: { keys: [await exportJWK(privateKey)] },
  cookies: { keys: ["test"] },
  scopes: ["openid", "offline_access", "offhand"],
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  rotateRefreshToken: true,
  ttl: { Interaction: 3600, Session: 86400, Grant: 86400, RefreshToken: 86400, IdToken: 3600 },
  features: {
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: () => ({
        scope: "offhand",
        accessTokenFormat: "jwt",
        accessTokenTTL: TOKEN_SECONDS,
      }),
    },
  },
});
host.on("request", provider.callback());

useEmptyCache();
const server = await startServer(["--model", await ensurePack("tiny"), "--oauth-issuer", issuer]);
await server.ready();
after(async () => {
  await server.close();
  host.close().closeAllConnections();
});

/** Stands in for the user's browser: it signs in, consents, and gives the callback's parameters. */
async function consent(start: URL): Promise<URLSearchParams> {
  const cookies = new Map<string, string>();
  let url = start;
  let body: URLSearchParams | undefined;
  while (!url.href.startsWith(redirectUrl)) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const method = body ? "POST" : "GET";
    const response = await fetch(url, { method, headers, body, redirect: "manual" });
    for (const line of response.headers.getSetCookie()) {
      cookies.set(line.split("=")[0], line.split(";")[0]);
    }
    const page = await response.text();
    assert.ok(response.status < 400, page);
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    body = prompt ? new URLSearchParams({ prompt, login: "user", password: "any" }) : undefined;
    if (!prompt) url = new URL(response.headers.get("location") ?? assert.fail(page), url);
  }
  return url.searchParams;
}

/** An app that knows only the server's address, and keeps what it learns in `saved`. */
function createApp(t: TestContext, mode: "legacy" | "auto", base = server.url) {
  const saved = { client: undefined, tokens: undefined, verifier: "", discovery: undefined };
  const redirects: URL[] = [];
  const save = (key: keyof typeof saved) => (value) => void Object.assign(saved, { [key]: value });
  const authProvider: OAuthClientProvider = {
    redirectUrl,
    clientMetadata,
    clientInformation: () => saved.client,
    saveClientInformation: save("client"),
    tokens: () => saved.tokens,
    saveTokens: save("tokens"),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: save("verifier"),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: save("discovery"),
    invalidateCredentials: (what) => save(what as keyof typeof saved)(undefined),
    redirectToAuthorization: (url) => void redirects.push(url),
  };
  const transport = () =>
    new StreamableHTTPClientTransport(new URL("/mcp", base), { authProvider });

  async function decide(): Promise<string> {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    t.after(() => client.close());
    await client.connect(transport());
    const { structuredContent } = await client.callTool({ name: "evaluate", arguments: TICKET });
    return structuredContent.answers.team.choice;
  }
  async function signIn(): Promise<void> {
    await assert.rejects(decide(), UnauthorizedError);
    await transport().finishAuth(await consent(redirects.at(-1)));
  }
  /** The issuer's clock is set back meanwhile, so the access token has expired for the server. */
  async function signInLongAgo(): Promise<void> {
    const then = Date.now() - 2 * TOKEN_SECONDS * 1000;
    const clock = t.mock.method(Date, "now", () => then);
    await signIn().finally(() => clock.mock.restore());
  }
  const askIssuer = (path: string, fields: object) => {
    const body = new URLSearchParams({ client_id: saved.client.client_id, ...fields });
    return fetch(issuer + path, { method: "POST", body });
  };
  return { saved, redirects, transport, decide, signIn, signInLongAgo, askIssuer };
}

for (const [mode, name] of [
  ["legacy", "127.0.0.1"],
  ["auto", "localhost"],
] as const) {
  test(`the client discovers, registers and signs in with PKCE: ${mode}, at ${name}`, async (t) => {
    const base = server.url.replace("127.0.0.1", name);
    const { saved, redirects, signIn, decide } = createApp(t, mode, base);
    await signIn();
    assert.equal(await decide(), "billing");
    assert.ok(await provider.Client.find(saved.client.client_id), "The client is not registered.");
    assert.deepEqual(
      redirects.map(({ searchParams }) => searchParams.get("code_challenge_method")),
      ["S256"],
    );
    const { aud, scope } = decodeJwt(saved.tokens.access_token);
    assert.deepEqual([aud, scope], [`${base}/mcp`, "offhand"]);
  });
}

test("an expired token is refreshed unasked, and the refresh token is rotated", async (t) => {
  const { saved, redirects, signInLongAgo, decide, askIssuer } = createApp(t, "legacy");
  await signInLongAgo();
  const original = saved.tokens;
  const refreshTokens = new Set([original.refresh_token]);
  for (const _ of [1, 2]) {
    saved.tokens = { ...saved.tokens, access_token: original.access_token };
    assert.equal(await decide(), "billing");
    refreshTokens.add(saved.tokens.refresh_token);
  }
  assert.deepEqual([refreshTokens.size, redirects.length], [3, 1]);
  const replay = { grant_type: "refresh_token", refresh_token: original.refresh_token };
  assert.equal((await (await askIssuer("/token", replay)).json()).error, "invalid_grant");
});

test("after a revocation the access token lasts, and then the user must sign in", async (t) => {
  const { saved, redirects, signIn, signInLongAgo, decide, askIssuer } = createApp(t, "auto");
  await signInLongAgo();
  const expired = saved.tokens.access_token;
  assert.equal(await decide(), "billing");
  const revoked = await askIssuer("/token/revocation", { token: saved.tokens.refresh_token });
  assert.equal(revoked.status, 200);
  assert.equal(await decide(), "billing");

  saved.tokens = { ...saved.tokens, access_token: expired };
  await signIn();
  assert.equal(redirects.length, 2);
  assert.equal(await decide(), "billing");
});

test("the issuer's ID token and refresh token open nothing", async (t) => {
  const { saved, redirects, transport, decide } = createApp(t, "legacy");
  const scope = "openid offhand offline_access";
  // The client would register for the server's scope alone, which gives no ID token.
  const registration = await fetch(`${issuer}/reg`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(clientMetadata),
  });
  saved.client = { ...(await registration.json()), issuer };
  await assert.rejects(decide(), UnauthorizedError);
  redirects[0].searchParams.set("scope", scope);
  await transport().finishAuth(await consent(redirects[0]));
  assert.equal(decodeJwt(saved.tokens.id_token).sub, "user");
  for (const token of [saved.tokens.id_token, saved.tokens.refresh_token]) {
    const headers = { authorization: `Bearer ${token}` };
    assert.equal(await verdictOf(server.post("/mcp", {}, { headers })), "401 invalid_token");
  }
});
