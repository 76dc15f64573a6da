// Who may talk to the server. Any web page can reach loopback through its visitor's browser.

import { createHash, timingSafeEqual } from "node:crypto";
import { isIP, isIPv4 } from "node:net";
import { errorReply, HttpError } from "../sdk/http/replies.ts";

export interface Access {
  /** The address that the server listens on. */
  host: string;
  token?: string;
  /** Host names, in lower case, besides the ones that are always allowed. */
  allowedHosts: readonly string[];
  /** Origins as a browser writes them, or `*`. */
  allowedOrigins: readonly string[];
}

export const bareHost = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."));
}

/** Whether a token or a key can travel to this address unseen. */
export function isSecure({ protocol, hostname }: URL): boolean {
  return protocol === "https:" || (protocol === "http:" && isLoopback(bareHost(hostname)));
}

/** A page whose own name was made to resolve to this machine still sends that name. */
export function refuseHost({ headers }: Request, access: Access): Response | undefined {
  const [, bracketed, plain] =
    /^(?:\[(.+)\]|([^:]+))(?::\d+)?$/.exec(headers.get("host") ?? "") ?? [];
  const name = (bracketed ?? plain ?? "").toLowerCase();
  const known = [access.host.toLowerCase(), ...access.allowedHosts].includes(name);
  if (known || isLoopback(name) || (isIP(name) && !isLoopback(access.host))) return undefined;
  const message = "The server does not answer to this Host. Start it with --allow-host NAME.";
  return errorReply(new HttpError(403, "host_not_allowed", message));
}

export function refuseOrigin({ headers }: Request, access: Access): Response | undefined {
  const origin = headers.get("origin");
  if (origin === null || access.allowedOrigins.some((one) => one === origin || one === "*")) {
    return undefined;
  }
  const message = "Pages of this Origin may not call the server. Start it with --allow-origin URL.";
  return errorReply(new HttpError(403, "origin_not_allowed", message));
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export const bearerToken = ({ headers }: Request): string =>
  /^Bearer +(.*)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? "";

export const hasServerToken = (request: Request, { token }: Access): boolean =>
  token !== undefined && timingSafeEqual(digest(bearerToken(request)), digest(token));

export function refuseToken(request: Request, access: Access): Response | undefined {
  if (access.token === undefined || hasServerToken(request, access)) return undefined;
  const message = "Send the server's OFFHAND_TOKEN as `Authorization: Bearer TOKEN`.";
  const error = new HttpError(401, "unauthorized", message);
  return errorReply(error, undefined, { "www-authenticate": "Bearer" });
}
