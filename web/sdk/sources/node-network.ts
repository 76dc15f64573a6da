// Requests from Node: through the user's proxy, with the hub's token, and with their faults named.

import { createHash } from "node:crypto";
import { shown } from "../store/download.ts";
import { unavailable } from "../store/manifest.ts";
import type { Network } from "../store/system.ts";
import { hubIsOff, hubToken, hubUrl } from "./node-hub.ts";

type Fetch = (url: URL, init: RequestInit) => Promise<Response>;

/** By the code of Node's error. The first that matches applies. */
const FAULTS: [code: RegExp, advice: string][] = [
  [/^(ENOTFOUND|EAI_)/, "DNS did not find the name. Check the address and the connection."],
  [/^ECONNREFUSED$/, "The connection was refused. Check the address, and that the server is up."],
  [/CERT_(HAS_EXPIRED|NOT_YET_VALID)/, "The certificate is out of date, or this clock is wrong."],
  [/ALTNAME/, "The certificate is for another name. Check the address."],
  [/CERT|SIGNATURE/, "The certificate is not trusted. NODE_EXTRA_CA_CERTS can name its authority."],
  [/^ERR_SSL/, "TLS failed. Check that the server speaks HTTPS."],
];

/** As curl reads it: the lower-case name comes first, and the scheme may be left out. */
function proxyIn(variable: string): string {
  const address = process.env[variable.toLowerCase()] || process.env[variable] || "";
  return !address || address.includes("://") ? address : `http://${address}`;
}

const proxies = (): [http: string, https: string] => [
  proxyIn("HTTP_PROXY"),
  proxyIn("HTTPS_PROXY"),
];

async function chooseFetch(): Promise<Fetch> {
  if (!proxies().some(Boolean)) return fetch;
  return (await import("./node-proxy.ts")).proxiedFetch(...proxies());
}

let chosen: Promise<Fetch> | undefined;

function unreachable(url: URL, why: string, figures: object = {}): Error {
  const message = `${shown(url)} could not be reached, and is not cached. ${why}`;
  return unavailable("offline", message, { url: shown(url), ...figures });
}

function named(url: URL, error: Error): Error {
  if (error.cause instanceof Error) return named(url, error.cause);
  const { code } = error as { code?: string };
  const advice = FAULTS.find(([pattern]) => pattern.test(`${code}`))?.[1];
  // An address that Node quotes may hold a password or a signature.
  const said = error.message.replace(/\w+:\/\/\S+/g, "the address").trim() || code;
  const proxy = proxies().some(Boolean)
    ? " A proxy is set: check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
    : "";
  const why = `${advice ?? "The connection failed."}${proxy} (${said})`;
  return unreachable(url, why, code ? { system_error: code } : {});
}

function send(url: URL, init: RequestInit): Promise<Response> {
  chosen ??= chooseFetch();
  return chosen.then((via) => via(url, init)).catch((error) => Promise.reject(named(url, error)));
}

/** Fetch itself drops the token, for good, at a redirect that leaves the hub's origin. */
async function askHub(url: URL, init: RequestInit): Promise<Response> {
  if (hubIsOff()) throw unreachable(url, "HF_HUB_OFFLINE is set.");
  const token = await hubToken();
  if (!token) return send(url, init);
  const headers = new Headers(init.headers);
  // Escaping changes no real token. One that no header can hold would be quoted in Node's error.
  headers.set("authorization", `Bearer ${encodeURI(token)}`);
  const signedIn = await send(url, { ...init, headers });
  if (signedIn.status !== 401) return signedIn;
  await signedIn.body?.cancel();
  // A token that has expired must not lock its owner out of public models.
  const anonymous = await send(url, init);
  if (anonymous.status !== 401) return anonymous;
  throw unavailable(
    "unauthorized",
    `${shown(url)} is private or does not exist, and the hub did not accept the token. Renew ` +
      "HF_TOKEN, or run `hf auth login`.",
    { url: shown(url), http_status: 401, hub_error: "InvalidToken" },
  );
}

export function nodeFetch(url: URL, init: RequestInit = {}): Promise<Response> {
  const hub = `${hubUrl()}/`;
  const isHub = URL.canParse(hub) && url.href.startsWith(new URL(hub).href);
  return isHub ? askHub(url, init) : send(url, init);
}

export const nodeNetwork: Network = {
  fetch: nodeFetch,
  hasher: () => {
    const hash = createHash("sha256");
    return { update: (bytes) => hash.update(bytes), hex: () => hash.digest("hex") };
  },
};
