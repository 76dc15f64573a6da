import { MAX_BODY_BYTES } from "../../sdk/http/body.ts";
import type { AppOptions } from "../../server/app.ts";
import { bareHost, isLoopback, isSecure } from "../../server/guards.ts";
import type { OAuth } from "../../server/oauth.ts";
import { Supervisor } from "../../server/supervisor.ts";
import { type Command, text, UsageError, type Values, wholeNumber } from "../command.ts";
import {
  loadOptions,
  MODEL_HELP,
  MODEL_OPTIONS,
  open,
  serverBase,
  serverToken,
} from "../config.ts";
import { printJson } from "../output.ts";
import { onStopSignal } from "../signals.ts";

const DEFAULT_PORT = 8770;
/** Under the 10 seconds after which System One's clients give up on an attempt. */
const LOAD_WAIT_MS = 8000;
const DEFAULT_SCOPE = "offhand";
/** Printable ASCII that needs no escape in a challenge, which is also what a scope may hold. */
const QUOTABLE = /^[!#-[\]-~]+$/;

type OAuthSettings = Omit<OAuth, "keys">;
type Settings = Omit<AppOptions, "oauth"> & { port: number; oauth?: OAuthSettings };

const list = (values: Values, name: string): string[] => (values[name] ?? []) as string[];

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

/** The address is not repeated in the error, since it may hold a password. */
function readSecureUrl(option: string, given: string): URL {
  const url = QUOTABLE.test(given) && URL.canParse(given) ? new URL(given) : undefined;
  if (url && isSecure(url) && !url.username && !url.password && !/[?#]/.test(given)) return url;
  throw new UsageError(
    `--${option} takes an https address, or http on loopback, with no user, query or fragment.`,
  );
}

function readOAuth(values: Values): OAuthSettings | undefined {
  const issuer = text(values, "oauth-issuer");
  if (issuer === undefined) {
    const unused = ["oauth-resource", "oauth-scope"].find((name) => name in values);
    if (unused) throw new UsageError(`--${unused} needs --oauth-issuer.`);
    return undefined;
  }
  readSecureUrl("oauth-issuer", issuer);
  const resources = list(values, "oauth-resource")
    .map((given) => readSecureUrl("oauth-resource", given))
    .map(serverBase);
  const scopes = list(values, "oauth-scope").flatMap((given) => given.split(" "));
  if (!scopes.every((scope) => QUOTABLE.test(scope))) {
    throw new UsageError("--oauth-scope takes a name in ASCII, with no quote or backslash.");
  }
  return { issuer, resources, scopes: scopes.length > 0 ? scopes : [DEFAULT_SCOPE] };
}

async function withKeys(oauth: OAuthSettings): Promise<OAuth> {
  const { issuerKeys } = await import("../../server/issuer.ts");
  const keys = await issuerKeys(oauth.issuer).catch((error: Error) => {
    throw new UsageError(`Cannot use --oauth-issuer ${oauth.issuer}: ${error.message}.`);
  });
  return { ...oauth, keys };
}

function readSettings(values: Values): Settings {
  const host = bareHost(text(values, "host") ?? "127.0.0.1");
  const port = values.port === "0" ? 0 : (wholeNumber(values, "port") ?? DEFAULT_PORT);
  const maxBodyBytes = wholeNumber(values, "max-body") ?? MAX_BODY_BYTES;
  const allowedOrigins = list(values, "allow-origin").map(readOrigin);
  const allowedHosts = list(values, "allow-host").map(readHostName);
  const token = serverToken();
  const oauth = readOAuth(values);
  if (port > 65535) throw new UsageError("--port must be from 0 to 65535.");
  if (maxBodyBytes > MAX_BODY_BYTES) {
    throw new UsageError(`--max-body can be ${MAX_BODY_BYTES} at most, the limit of any request.`);
  }
  const remedy = "set a token in OFFHAND_TOKEN, or give --oauth-issuer";
  if (!token && !oauth && !isLoopback(host)) {
    throw new UsageError(`Other machines could reach "${host}", so ${remedy}.`);
  }
  if (!token && !oauth && allowedOrigins.includes("*")) {
    throw new UsageError(`Any site could call the server, so ${remedy}.`);
  }
  if (oauth?.resources.length === 0 && (!isLoopback(host) || allowedHosts.length > 0)) {
    throw new UsageError(
      "A token names the address that its client uses, so give that address in --oauth-resource.",
    );
  }
  allowedHosts.push(...(oauth?.resources ?? []).map((url) => bareHost(new URL(url).hostname)));
  return { host, port, token, oauth, allowedHosts, allowedOrigins, maxBodyBytes };
}

export const serve: Command = {
  summary: "Answer requests over HTTP, System One's and MCP's included",
  help: `Usage: offhand serve [options]

Serves POST /v1/evaluate, /v1/systemone, /v1/preflight, /v1/teach, /v1/call, /v1/extract,
/v1/generate and /v1/embed; GET /v1/capabilities, /v1/models, /healthz and /readyz; and MCP at /mcp.
For OpenAI's clients it serves /v1/chat/completions and /v1/embeddings.
It prints its address as one JSON line. With OFFHAND_TOKEN set, requests need it as a Bearer token.

Options:
  --host ADDRESS        127.0.0.1 by default. Any but loopback needs OFFHAND_TOKEN or OAuth
  -p, --port N          ${DEFAULT_PORT} by default. 0 takes a free one
  --allow-origin URL    Let this site's pages call the server. May be repeated
  --allow-host NAME     Also answer to this name. May be repeated
  --max-body BYTES      ${MAX_BODY_BYTES} by default, and at most
  --oauth-issuer URL    Require access tokens from this authorization server. OFFHAND_TOKEN, if
                        it is set, is taken as well
  --oauth-resource URL  The server's address as clients know it, which is a token's audience.
                        Needed off loopback and behind a proxy. May be repeated
  --oauth-scope NAME    The scope that a token needs, ${DEFAULT_SCOPE} by default. May be repeated
${MODEL_HELP}`,
  options: {
    ...MODEL_OPTIONS,
    host: { type: "string" },
    port: { type: "string", short: "p" },
    "allow-origin": { type: "string", multiple: true },
    "allow-host": { type: "string", multiple: true },
    "max-body": { type: "string" },
    "oauth-issuer": { type: "string" },
    "oauth-resource": { type: "string", multiple: true },
    "oauth-scope": { type: "string", multiple: true },
  },
  maxArguments: 0,
  run: async (_, values) => {
    const settings = readSettings(values);
    const options = await loadOptions(values);
    const oauth = settings.oauth && (await withKeys(settings.oauth));
    const supervisor = new Supervisor(open, options, LOAD_WAIT_MS);
    const { listen } = await import("../../server/listen.ts");
    const server = await listen(supervisor, { ...settings, oauth }).catch((error: Error) => {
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
