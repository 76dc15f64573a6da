import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { scratchFolder } from "../../tests/support/packs.ts";
import { chooseKernel } from "../../web/sdk/local/kernel.ts";
import { nodeHost } from "../../web/sdk/local/node-host.ts";
import { callersPath, UsageError } from "../bench/command.ts";
import { ensurePack } from "../setup/models.ts";
import { cacheDir, distDir } from "../setup/paths.ts";
import { readRecipes } from "../setup/recipes.ts";

export function shippedSdk(): Promise<typeof import("../../web/sdk/node.ts")> {
  return import(pathToFileURL(join(distDir, "sdk/node.js")).href);
}

/** The one-thread binary that the SDK picks here. Threads change no result. */
export function shippedWasm(): Buffer<ArrayBuffer> {
  return readFileSync(join(distDir, "sdk", `offhand-${chooseKernel(nodeHost)}.wasm`));
}

async function packAnew(model: string, bits?: number): Promise<string> {
  return (await (await shippedSdk()).pack(model, { out: scratchFolder(), bits })).out;
}

/** The folder of a pack of a preset, of a name in models/sources, or of any other model. */
export async function packOf(model: string, bits?: number): Promise<string> {
  const { presets, sources } = readRecipes();
  if (model in presets || model in sources) return ensurePack(model, { bits });
  if (/^(hf|https?):/.test(model)) return packAnew(model, bits);
  const path = callersPath(model);
  if (!existsSync(path)) throw new UsageError(`"${model}" is not a preset, a recipe or a path.`);
  if (!existsSync(join(path, "manifest.json"))) return packAnew(path, bits);
  if (bits === undefined) return path;
  throw new UsageError(
    `${model} is already packed: leave out --bits, and give --sets without float.`,
  );
}

function shippedScripts(): Buffer {
  const folder = join(distDir, "sdk");
  const scripts = readdirSync(folder).filter((file) => file.endsWith(".js"));
  return Buffer.concat(scripts.sort().map((file) => readFileSync(join(folder, file))));
}

/** Keeps a slow result for as long as the pack, the engine, the SDK and the input stay the same. */
export async function remember<Result>(
  pack: string,
  input: unknown,
  compute: () => Promise<Result>,
): Promise<Result> {
  const key = createHash("sha256")
    .update(readFileSync(join(pack, "manifest.json")))
    .update(shippedWasm())
    .update(shippedScripts())
    .update(JSON.stringify(input))
    .digest("hex");
  const file = join(cacheDir, "accuracy-1", `${key}.json`);
  if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8"));
  const result = await compute();
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.partial`, JSON.stringify(result));
  renameSync(`${file}.partial`, file);
  return result;
}
