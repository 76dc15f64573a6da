// The server as an OAuth resource server: its metadata (RFC 9728), its challenges (RFC 6750) and
// the check of an access token.

import { getOAuthProtectedResourceMetadataUrl } from "@modelcontextprotocol/server";
import {
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
  type JWTVerifyResult,
  jwtVerify,
} from "jose";
import { errorReply, HttpError, jsonReply } from "../sdk/http/replies.ts";
import { refuseMethod } from "../sdk/http/routes.ts";
import { bearerToken } from "./guards.ts";

export interface OAuth {
  /** Exactly as its metadata and its tokens spell it. */
  issuer: string;
  keys: JWTVerifyGetKey;
  /** The addresses under which clients reach the server, with no slash at the end. */
  resources: readonly string[];
  /** A token needs all of them. */
  scopes: readonly string[];
}

export const MCP_PATH = "/mcp";
/** With a symmetric one, whoever can check a token could also make one. */
const ALGORITHMS = [
  ...["RS", "PS", "ES"].flatMap((family) => [256, 384, 512].map((bits) => family + bits)),
  "EdDSA",
  "Ed25519",
];
const CLOCK_TOLERANCE_SECONDS = 30;
const ID_TOKEN_CLAIMS = ["nonce", "at_hash", "c_hash"];

const metadataUrl = (resource: string): string =>
  getOAuthProtectedResourceMetadataUrl(new URL(resource));

/** `Host` only orders the addresses that the server was given. It never adds one. */
function resourcesFor({ headers }: Request, { resources }: OAuth): string[] {
  const host = headers.get("host")?.toLowerCase();
  const isAsked = (resource: string): boolean => {
    const url = new URL(resource);
    return host === url.host || host === `${url.host}:${url.protocol === "https:" ? 443 : 80}`;
  };
  return [...resources.filter(isAsked), ...resources];
}

/** Answers under `/.well-known/`. The server and its MCP route each have a document. */
export function wellKnown(request: Request, oauth: OAuth | undefined): Response {
  if (!oauth) {
    const message = "The server does not use OAuth. For that, start it with --oauth-issuer URL.";
    return errorReply(new HttpError(404, "not_found", message));
  }
  const path = new URL(request.url).pathname.replace(/\/$/, "");
  const resources = resourcesFor(request, oauth).flatMap((base) => [base, base + MCP_PATH]);
  const resource = resources.find((one) => new URL(metadataUrl(one)).pathname === path);
  if (!resource) {
    const message = `There is no such address. The server's OAuth metadata is at ${metadataUrl(resources[0] as string)}.`;
    return errorReply(new HttpError(404, "not_found", message));
  }
  return (
    refuseMethod(request, "GET, HEAD") ??
    jsonReply({
      resource,
      resource_name: "Offhand",
      authorization_servers: [oauth.issuer],
      scopes_supported: oauth.scopes,
      bearer_methods_supported: ["header"],
    })
  );
}

/** A token need not name its key, and an issuer has several while it changes them. */
async function verify(
  token: string,
  keys: JWTVerifyGetKey,
  options: JWTVerifyOptions,
): Promise<JWTVerifyResult> {
  try {
    return await jwtVerify(token, keys, options);
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    for await (const key of error) {
      try {
        return await jwtVerify(token, key, options);
      } catch (next) {
        if (!(next instanceof errors.JWSSignatureVerificationFailed)) throw next;
      }
    }
    throw new errors.JWSSignatureVerificationFailed();
  }
}

/** Our own words, since jose's may quote the token, and these go into a header. */
function describe(error: errors.JOSEError, resource: string): string {
  if (error instanceof errors.JWTExpired) return "has expired";
  if (error instanceof errors.JWTClaimValidationFailed) {
    if (error.reason === "missing") return `has no ${error.claim} claim`;
    if (error.claim === "iss") return "is from another issuer";
    if (error.claim === "aud") return `is for another audience than ${resource}`;
    return error.reason === "invalid" ? `has a malformed ${error.claim} claim` : "is not valid yet";
  }
  if (error instanceof errors.JOSEAlgNotAllowed) return "is not signed with RSA, ECDSA or Ed25519";
  if (error instanceof errors.JWKSNoMatchingKey) return "names no key that the issuer publishes";
  if (error instanceof errors.JWSSignatureVerificationFailed) return "has a wrong signature";
  return "is not a signed JWT";
}

/** RFC 9068 has `scope`. Some issuers write `scp`, as a string or a list. */
function scopesOf({ scope, scp }: JWTPayload): unknown[] | undefined {
  const granted = scope ?? scp;
  if (Array.isArray(granted)) return granted;
  return typeof granted === "string" ? granted.split(" ") : undefined;
}

/** Many issuers do not give RFC 9068's type, so a plain JWT is told from an ID token by its claims. */
function isAccessToken({ protectedHeader: { typ = "jwt" }, payload }: JWTVerifyResult): boolean {
  if (typeof typ !== "string") return false;
  const type = typ.toLowerCase().replace(/^application\//, "");
  if (type !== "jwt") return type === "at+jwt";
  return scopesOf(payload) !== undefined && !ID_TOKEN_CLAIMS.some((claim) => claim in payload);
}

/** A token for the server opens every route, and one for its MCP route only that. */
export async function refuseAccessToken(
  request: Request,
  isMcp: boolean,
  oauth: OAuth,
): Promise<Response | undefined> {
  const { issuer, keys, resources, scopes } = oauth;
  const resource = resourcesFor(request, oauth)[0] + (isMcp ? MCP_PATH : "");
  const scope = scopes.join(" ");
  const challenge = (status: number, reason: string, message: string): Response => {
    // A request that has no token gets no error code.
    const error = reason === "unauthorized" ? {} : { error: reason, error_description: message };
    const fields = Object.entries({ ...error, resource_metadata: metadataUrl(resource), scope });
    const header = `Bearer ${fields.map(([name, value]) => `${name}="${value}"`).join(", ")}`;
    const refusal = new HttpError(status, reason, message);
    return errorReply(refusal, undefined, { "www-authenticate": header });
  };
  const invalid = (fault: string): Response =>
    challenge(401, "invalid_token", `The token ${fault}.`);

  const token = bearerToken(request);
  if (!token) {
    const message = `Send an access token from ${issuer} as \`Authorization: Bearer TOKEN\`.`;
    return challenge(401, "unauthorized", message);
  }
  const paths = isMcp ? ["", "/", MCP_PATH] : ["", "/"];
  let verified: JWTVerifyResult;
  try {
    verified = await verify(token, keys, {
      algorithms: ALGORITHMS,
      issuer,
      audience: resources.flatMap((base) => paths.map((path) => base + path)),
      requiredClaims: ["exp"],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    });
  } catch (error) {
    return error instanceof errors.JOSEError
      ? invalid(describe(error, resource))
      : errorReply(error);
  }
  if (!isAccessToken(verified)) return invalid("is not an access token with a scope");
  // Taking it with no proof would undo the binding.
  if ("cnf" in verified.payload) return invalid("is bound to a key, and is not a bearer token");
  const granted = scopesOf(verified.payload) ?? [];
  if (scopes.every((needed) => granted.includes(needed))) return undefined;
  return challenge(403, "insufficient_scope", `The token's scope must include ${scope}.`);
}
