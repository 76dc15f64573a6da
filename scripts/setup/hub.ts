// The files that recipes pin, kept in the development cache.

import { createHash } from "node:crypto";
import {
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { hubSnapshot, hubUrl } from "../../web/sdk/sources/node-hub.ts";
import { nodeNetwork } from "../../web/sdk/sources/node-network.ts";
import type { Recipe } from "../../web/sdk/sources/recipes.ts";
import { download } from "../../web/sdk/store/download.ts";
import { cacheDir } from "./paths.ts";
import { readRecipes } from "./recipes.ts";
import { announce } from "./shell.ts";

/** Laid out as Hugging Face's own cache is, so that `offhand pack` can be pointed at it. */
export const hubCache: string = join(cacheDir, "hub");

export function recipeNamed(name: string): Recipe {
  const recipe = readRecipes().sources[name];
  if (!recipe) throw new Error(`models/sources has no ${name}.json.`);
  return recipe;
}

/** A recipe's name, or pinned files that no recipe lists. */
type Pinned = string | Pick<Recipe, "repo" | "commit" | "files">;

export async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex");
}

/** The path of a file that a recipe pins. It gets this name only once its hash has been checked. */
export async function ensureHubFile(source: Pinned, file: string): Promise<string> {
  const { repo, commit, files } = typeof source === "string" ? recipeNamed(source) : source;
  const pin = files[file];
  if (!pin) throw new Error(`The recipe for ${repo} does not pin ${file}.`);
  const path = fileURLToPath(new URL(file, hubSnapshot(repo, commit, hubCache)));
  if (existsSync(path)) return path;

  const partial = `${path}.${process.pid}.partial`;
  const usersCopy = fileURLToPath(new URL(file, hubSnapshot(repo, commit)));
  mkdirSync(dirname(path), { recursive: true });
  try {
    if (existsSync(usersCopy) && (await hashFile(usersCopy)) === pin.sha256) {
      symlinkSync(usersCopy, partial);
    } else {
      announce(`Downloading ${repo}/${file} (${Math.ceil(pin.bytes / 1e6)} MB)`);
      const url = new URL(`${hubUrl()}/${repo}/resolve/${commit}/${file}`);
      const chunks = download(nodeNetwork, url, pin.bytes);
      await pipeline(withProgress(chunks, pin.bytes), createWriteStream(partial));
      if ((await hashFile(partial)) !== pin.sha256) throw new Error(`${url} has the wrong hash.`);
    }
    renameSync(partial, path);
  } finally {
    rmSync(partial, { force: true });
  }
  return path;
}

async function* withProgress(
  chunks: AsyncIterable<Uint8Array>,
  total: number,
): AsyncGenerator<Uint8Array> {
  const step = 100e6;
  let received = 0;
  for await (const chunk of chunks) {
    const before = received;
    received += chunk.length;
    if (Math.floor(received / step) > Math.floor(before / step)) {
      console.error(`  ${Math.round((100 * received) / total)}%`);
    }
    yield chunk;
  }
}

/** A model folder with every file that the recipe pins. */
export async function ensureHubFolder(source: Pinned): Promise<string> {
  const { repo, commit, files } = typeof source === "string" ? recipeNamed(source) : source;
  for (const file of Object.keys(files)) await ensureHubFile(source, file);
  return fileURLToPath(hubSnapshot(repo, commit, hubCache));
}
