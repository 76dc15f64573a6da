// Finds an authorization server's signing keys. jose caches them, and fetches them again.

import { createRemoteJWKSet, customFetch, errors, type JWTVerifyGetKey } from "jose";
import { HttpError } from "../sdk/http/replies.ts";
import { isSecure } from "./guards.ts";

const RETRY_MS = 5000;
/** Anyone can send a token, and so must not be able to fill the log. */
const LOG_INTERVAL_MS = 60_000;

/** The issuer answered, and what it says cannot be used. Waiting will not help. */
class UnusableIssuer extends Error {}

/** RFC 8414's address, then OpenID's two, in the order of MCP's specification. */
function metadataUrls(issuer: string): Set<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, "");
  return new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
}

function findFault(issuer: string, named: string, keys: unknown): string | undefined {
  if (named !== issuer)
    return `is for the issuer ${JSON.stringify(named)}, which must match exactly`;
  if (typeof keys !== "string" || !URL.canParse(keys)) return "has no jwks_uri";
  const url = new URL(keys);
  // Only an issuer on this machine may send us to plain HTTP.
  const isAllowed = url.protocol === "https:" || (isSecure(url) && /^http:/i.test(issuer));
  return isAllowed ? undefined : "has a jwks_uri that is not https";
}

async function discoverKeys(issuer: string, signal: AbortSignal): Promise<string> {
  const answers: string[] = [];
  let unusable: UnusableIssuer | undefined;
  let isFailing = false;
  for (const url of metadataUrls(issuer)) {
    const response = await fetch(url, { signal, redirect: "manual" });
    const metadata = await response.json().catch(() => signal.throwIfAborted());
    if (response.status === 200 && typeof metadata?.issuer === "string") {
      const fault = findFault(issuer, metadata.issuer, metadata.jwks_uri);
      if (!fault) return metadata.jwks_uri;
      unusable ??= new UnusableIssuer(`${url} ${fault}`);
    }
    isFailing ||= response.status >= 500;
    answers.push(`${url} (HTTP ${response.status})`);
  }
  if (unusable && !isFailing) throw unusable;
  throw new Error(`there is no usable metadata at ${answers.join(" or ")}`);
}

function causeOf(error: Error): string {
  if (error instanceof errors.JOSEError) return error.message;
  if (error.cause instanceof Error) return causeOf(error.cause);
  return error.message || String((error as NodeJS.ErrnoException).code);
}

/**
 * Rejects only with `UnusableIssuer`, because one that is down may just be starting too. While its
 * keys cannot be had, the result rejects with a 503: a 401 would make clients drop good tokens.
 */
export async function issuerKeys(issuer: string): Promise<JWTVerifyGetKey> {
  let loggedAt = -Infinity;
  const keys = createRemoteJWKSet(new URL(issuer), {
    // Discovery is part of each fetch, so it shares jose's cache, timeout and single flight.
    [customFetch]: async (_, init) => fetch(await discoverKeys(issuer, init.signal), init),
  });
  function log(error: Error): void {
    if (performance.now() - loggedAt < LOG_INTERVAL_MS) return;
    loggedAt = performance.now();
    console.error(`offhand: Cannot get the keys of ${issuer}: ${causeOf(error)}.`);
  }
  await keys.reload().catch((error) => {
    if (error instanceof UnusableIssuer) throw error;
    log(error);
  });
  return (header, token) =>
    keys(header, token).catch((error) => {
      if (error instanceof errors.JWKSNoMatchingKey) throw error;
      if (error instanceof errors.JWKSMultipleMatchingKeys) throw error;
      log(error);
      const message = `The token cannot be checked, because the keys of ${issuer} cannot be had. The server's log has the cause.`;
      throw new HttpError(503, "issuer_unavailable", message, { retry_after_ms: RETRY_MS });
    });
}
