import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { startCommand } from "../cli/support.ts";
import { scratchFolder } from "../support/packs.ts";
import { serve } from "../support/server.ts";

export const DEEP_JSON = `{"state":${"[".repeat(10_000)}${"]".repeat(10_000)}}`;

export function configFile(config: object): string {
  const file = join(scratchFolder(), "config.json");
  writeFileSync(file, JSON.stringify(config));
  return file;
}

export async function until(condition: () => unknown): Promise<void> {
  while (!(await condition())) await setTimeout(20);
}

/** A host for a pack that sends nothing until `release` is called. */
export async function heldPack(pack: string) {
  let release = () => {};
  const released = new Promise<undefined>((resolve) => {
    release = () => resolve(undefined);
  });
  const host = await serve({ mounts: { "/": pack }, fault: () => released });
  return { model: `${host.url}/`, release, close: host.close };
}

/** The built `offhand serve` on a free port. It is listening, and may still be loading. */
export async function startServer(args: string[], env: Record<string, string> = {}) {
  const child = startCommand(["serve", "--port", "0", "--threads", "1", ...args], env);
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const ended = once(child, "close").then(([status]) => status);
  const [line] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    ended.then(() => []),
  ]);
  const url: string = JSON.parse(line ?? assert.fail(stderr)).url;
  return {
    url,
    ended,
    stderr: () => stderr,
    ready: () => until(async () => (await fetch(`${url}/readyz`)).ok),
    post: (path: string, body: unknown, init: RequestInit = {}) =>
      fetch(url + path, {
        method: "POST",
        body: typeof body === "string" || body instanceof Buffer ? body : JSON.stringify(body),
        ...init,
      }),
    close: () => {
      child.kill("SIGTERM");
      return ended;
    },
  };
}

/** The status and the reason, such as "403 host_not_allowed". */
export async function verdictOf(pending: Response | Promise<Response>): Promise<string> {
  const response = await pending;
  const { error } = await response.json();
  if (error) assert.equal(error.status, response.status);
  return error ? `${response.status} ${error.details.reason}` : String(response.status);
}

/** `fetch` does not let a caller set this header. */
export async function getWithHost(url: string, host: string, more = {}): Promise<Response> {
  const [incoming] = await once(httpRequest(url, { headers: { host, ...more } }).end(), "response");
  const { statusCode: status, headers } = incoming as IncomingMessage;
  return Response.json(await json(incoming), { status, headers: headers as HeadersInit });
}
