// Turns --model, --config and their companions into the options of `load`.

import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { type LoadOptions, load, type Offhand, type TaskName } from "../sdk/node.ts";
import { type OptionSpecs, text, UsageError, type Values, wholeNumber } from "./command.ts";
import { progressReporter } from "./output.ts";

export const MODEL_OPTIONS: OptionSpecs = {
  model: { type: "string", short: "m" },
  base: { type: "string" },
  config: { type: "string", short: "c" },
  threads: { type: "string" },
  "context-length": { type: "string" },
  refresh: { type: "boolean" },
};

export const MODEL_HELP = `  -m, --model M         A preset (standard, the default; tiny; multilingual; chat; standard-1;
                        tiny-1), hf:owner/name, or the URL or path of a pack, a model folder, or
                        a .gguf, .cact or .safetensors file
  --base M              For a LoRA such as Kev, a copy of its base model that you already have
  -c, --config FILE     JSON with the options of load(). A backend names the environment
                        variable that holds its key in "apiKeyEnv"
  --threads N           By default, one a core, up to 4
  --context-length N    The most tokens that a request may use
  --refresh             Ask the host first whether a cached model has changed`;

const CONFIG_KEYS: readonly string[] = [
  "model",
  "base",
  "backends",
  "priority",
  "allowRemote",
  "maxQueue",
  "tasks",
  "threads",
  "contextLength",
  "maxMemory",
  "kernel",
  "convert",
  "refresh",
  "wasmUrl",
  "workerUrl",
] satisfies (keyof LoadOptions)[];

type Settings = Record<string, unknown>;

const isSettings = (value: unknown): value is Settings =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function withKey({ apiKeyEnv, ...backend }: Settings): Settings {
  if (apiKeyEnv === undefined) return backend;
  const apiKey = process.env[String(apiKeyEnv)];
  // The name is not repeated here, in case the key itself was put in its place.
  if (!apiKey) {
    throw new UsageError(`The variable that "apiKeyEnv" names for ${backend.name} is not set.`);
  }
  return { ...backend, apiKey };
}

/** A relative path in a file means the same from any working directory. */
function withModelBeside(file: string, settings: Settings): Settings {
  const resolved = { ...settings };
  for (const key of settings.provider ? [] : ["model", "base"]) {
    const place = settings[key];
    const isRelative = typeof place === "string" && /^\.\.?([/\\]|$)/.test(place);
    if (isRelative) resolved[key] = resolve(dirname(file), place);
  }
  return resolved;
}

async function readConfig(file: string): Promise<LoadOptions> {
  let config: unknown;
  try {
    config = JSON.parse(new TextDecoder().decode(await readFile(file)));
  } catch (error) {
    // The parser's own message quotes the file, which may hold a key.
    const cause = error instanceof SyntaxError ? "it is not valid JSON" : (error as Error).message;
    throw new UsageError(`Cannot read the configuration ${file}: ${cause}.`);
  }
  if (!isSettings(config)) throw new UsageError(`${file} must hold one JSON object.`);
  const unknown = Object.keys(config).filter((key) => ![...CONFIG_KEYS, "$schema"].includes(key));
  if (unknown.length > 0) {
    throw new UsageError(
      `${file} has unknown options: ${unknown.join(", ")}. Known: ${CONFIG_KEYS.join(", ")}.`,
    );
  }
  if (Array.isArray(config.backends)) {
    config.backends = config.backends.map((backend) =>
      isSettings(backend) ? withModelBeside(file, withKey(backend)) : backend,
    );
  }
  return withModelBeside(file, config);
}

/** The command line wins over the configuration. `load` checks the values. */
export async function loadOptions(values: Values): Promise<LoadOptions> {
  const file = text(values, "config");
  const given = Object.entries({
    model: text(values, "model"),
    base: text(values, "base"),
    threads: wholeNumber(values, "threads"),
    contextLength: wholeNumber(values, "context-length"),
    refresh: values.refresh,
  }).filter(([, value]) => value !== undefined);
  return { ...(file === undefined ? {} : await readConfig(file)), ...Object.fromEntries(given) };
}

/** Each task of `standard` needs only some of its networks, and the first use downloads them. */
export function narrowed(options: LoadOptions, task: TaskName): LoadOptions {
  const { backends, model = "standard" } = options;
  const isStandard = !backends && (model === "standard" || model === "standard-1");
  return isStandard ? { tasks: [task], ...options } : options;
}

export async function open(options: LoadOptions): Promise<Offhand> {
  const offhand = await load({ ...options, onProgress: progressReporter() });
  const asksForGpu = [options, ...(options.backends ?? [])].some(
    (each) => "kernel" in each && each.kernel === "webgpu",
  );
  for (const { cache_reason, kernel_reason } of (await offhand.capabilities()).backends) {
    if (cache_reason) console.error(`offhand: ${cache_reason}`);
    if (asksForGpu && kernel_reason) console.error(`offhand: ${kernel_reason}`);
  }
  return offhand;
}

/** A server's base, also when the address of its MCP route or of `/v1` was given. */
export function serverBase({ origin, pathname }: URL): string {
  return origin + pathname.replace(/(\/mcp|\/v1)?\/*$/, "");
}

/** From the environment, because every user of a machine can read a command line. */
export function serverToken(): string | undefined {
  const token = process.env.OFFHAND_TOKEN?.trim();
  // An empty one is most likely a secret that failed to load, so it does not mean "none".
  if (token !== undefined && !/^[\x21-\x7e]+$/.test(token)) {
    throw new UsageError("OFFHAND_TOKEN must be one word of plain ASCII, or not be set at all.");
  }
  return token;
}
