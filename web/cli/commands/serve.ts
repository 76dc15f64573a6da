import { MAX_BODY_BYTES } from "../../sdk/http/body.ts";
import type { AppOptions } from "../../server/app.ts";
import { isLoopback } from "../../server/guards.ts";
import { Supervisor } from "../../server/supervisor.ts";
import { type Command, text, UsageError, type Values, wholeNumber } from "../command.ts";
import { loadOptions, MODEL_HELP, MODEL_OPTIONS, open, serverToken } from "../config.ts";
import { printJson } from "../output.ts";
import { onStopSignal } from "../signals.ts";

const DEFAULT_PORT = 8770;
/** Under the 10 seconds after which System One's clients give up on an attempt. */
const LOAD_WAIT_MS = 8000;

function readOrigin(given: string): string {
  if (given === "*") return given;
  const url = URL.canParse(given) ? new URL(given) : undefined;
  // `origin` is "null" for a browser extension's scheme.
  if (url?.host) return `${url.protocol}//${url.host}`;
  throw new UsageError(
    `--allow-origin takes an origin such as https://example.com, not "${given}".`,
  );
}

function readHostName(given: string): string {
  const [, name] = /^([\w.-]+)(:\d+)?$/.exec(given) ?? [];
  if (name) return name.toLowerCase();
  throw new UsageError(`--allow-host takes a name such as offhand.example.com, not "${given}".`);
}

function readSettings(values: Values): AppOptions & { port: number } {
  const list = (name: string): string[] => (values[name] ?? []) as string[];
  const host = text(values, "host")?.replace(/^\[(.*)\]$/, "$1") ?? "127.0.0.1";
  const port = values.port === "0" ? 0 : (wholeNumber(values, "port") ?? DEFAULT_PORT);
  const maxBodyBytes = wholeNumber(values, "max-body") ?? MAX_BODY_BYTES;
  const allowedOrigins = list("allow-origin").map(readOrigin);
  const allowedHosts = list("allow-host").map(readHostName);
  const token = serverToken();
  if (port > 65535) throw new UsageError("--port must be from 0 to 65535.");
  if (maxBodyBytes > MAX_BODY_BYTES) {
    throw new UsageError(`--max-body can be ${MAX_BODY_BYTES} at most, the limit of any request.`);
  }
  if (!token && !isLoopback(host)) {
    throw new UsageError(`Other machines could reach "${host}", so set a token in OFFHAND_TOKEN.`);
  }
  if (!token && allowedOrigins.includes("*")) {
    throw new UsageError("Any site could call the server, so set a token in OFFHAND_TOKEN.");
  }
  return { host, port, token, allowedHosts, allowedOrigins, maxBodyBytes };
}

export const serve: Command = {
  summary: "Answer requests over HTTP, System One's and MCP's included",
  help: `Usage: offhand serve [options]

Serves POST /v1/evaluate, /v1/systemone, /v1/preflight, /v1/teach, /v1/call, /v1/extract,
/v1/generate and /v1/embed; GET /v1/capabilities, /v1/models, /healthz and /readyz; and MCP at /mcp.
It prints its address as one JSON line. With OFFHAND_TOKEN set, requests need it as a Bearer token.

Options:
  --host ADDRESS        127.0.0.1 by default. Any but loopback needs OFFHAND_TOKEN
  -p, --port N          ${DEFAULT_PORT} by default. 0 takes a free one
  --allow-origin URL    Let this site's pages call the server. May be repeated
  --allow-host NAME     Also answer to this name. May be repeated
  --max-body BYTES      ${MAX_BODY_BYTES} by default, and at most
${MODEL_HELP}`,
  options: {
    ...MODEL_OPTIONS,
    host: { type: "string" },
    port: { type: "string", short: "p" },
    "allow-origin": { type: "string", multiple: true },
    "allow-host": { type: "string", multiple: true },
    "max-body": { type: "string" },
  },
  maxArguments: 0,
  run: async (_, values) => {
    const settings = readSettings(values);
    const options = await loadOptions(values);
    const supervisor = new Supervisor(open, options, LOAD_WAIT_MS);
    const { listen } = await import("../../server/listen.ts");
    const server = await listen(supervisor, settings).catch((error: Error) => {
      throw new UsageError(`Cannot listen: ${error.message}. Change --port or --host.`);
    });
    const stopped = new Promise(onStopSignal);
    await printJson({ url: server.url });
    try {
      const loaded = supervisor.load().then(() => console.error(`Ready at ${server.url}`));
      await Promise.race([stopped, loaded]);
      await stopped;
    } finally {
      await server.close();
      await supervisor.close();
    }
    return 0;
  },
};
