import type { BaseRequest, LocalBackendOptions, RemoteBackendOptions } from "../../sdk/index.ts";
import type { PageTask } from "../engine/backends.ts";

export type SnippetBackend = (LocalBackendOptions & { model: string }) | RemoteBackendOptions;

const WIDTH = 88;

/** Source text that `literal` writes as it is. */
class Expression {
  constructor(readonly source: string) {}
}

function quote(text: string): string {
  // The escapes let the snippet stand inside a script element.
  return JSON.stringify(text).replace(/<(?=\/script|!--)/gi, "\\u003c");
}

function key(name: string): string {
  // Written plainly, even in quotes, this key would set the object's prototype.
  if (name === "__proto__") return `[${quote(name)}]`;
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : quote(name);
}

function literal(value: unknown, indent = ""): string {
  if (value instanceof Expression) return value.source;
  if (typeof value === "string") return quote(value);
  if (typeof value !== "object" || value === null) return String(value);
  const inner = `${indent}  `;
  const isArray = Array.isArray(value);
  const items = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([name, item]) => (isArray ? "" : `${key(name)}: `) + literal(item, inner));
  const line = isArray ? `[${items.join(", ")}]` : `{ ${items.join(", ")} }`;
  if (inner.length + line.length <= WIDTH && !line.includes("\n")) return line;
  const lines = items.map((item) => `${inner}${item},\n`).join("");
  return isArray ? `[\n${lines}${indent}]` : `{\n${lines}${indent}}`;
}

/** The pack's address, when the request involves one local model and nothing else. */
export function soleModel([first, ...rest]: readonly SnippetBackend[]): string | undefined {
  return first && rest.length === 0 && !("provider" in first) ? first.model : undefined;
}

/** A key is never written: the snippet reads it from the environment. */
function loadOptions(backends: readonly SnippetBackend[]): object {
  let keys = 0;
  const keyless = backends.map((backend) => {
    if (!("provider" in backend && backend.apiKey)) return backend;
    const variable = ++keys === 1 ? "RELAY_API_KEY" : `RELAY_API_KEY_${keys}`;
    return { ...backend, apiKey: new Expression(`process.env.${variable}`) };
  });
  const allowRemote = backends.filter((each) => "provider" in each).map(({ name }) => name);
  return { model: null, backends: keyless, ...(allowRemote.length > 0 && { allowRemote }) };
}

export interface Snippet {
  task: PageTask;
  request: BaseRequest;
  /** The fields of the response to take, and the code that then uses them. */
  takes: string;
  use: string;
  /** The backend whose answer the page shows. */
  answerer?: string;
}

export function javascriptSnippet(
  { task, request, takes, use }: Snippet,
  backends: readonly SnippetBackend[],
): string {
  const model = soleModel(backends);
  return `import { load } from "offhand";

const offhand = await load(${literal(model ? { model } : loadOptions(backends))});
const { ${takes} } = await offhand.${task}(${literal(model ? { ...request, routing: undefined } : request)});
${use}
await offhand.dispose();
`;
}

/** For a POSIX shell. The path is spelled out, since the name on npm is not ours. */
export function commandSnippet({ task, request }: Snippet, model: string): string {
  return `node_modules/.bin/offhand ${task} --model '${model.replaceAll("'", "%27")}' <<'REQUEST'
${JSON.stringify({ ...request, routing: undefined }, null, 2)}
REQUEST
`;
}
