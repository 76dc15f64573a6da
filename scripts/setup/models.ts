// Packs for the page, the tests and the benchmarks, kept in the development cache.

import { createHash } from "node:crypto";
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { WEIGHTS_FILE } from "../../web/sdk/sources/adapters.ts";
import {
  type Component,
  type Manifest,
  PACK_FORMAT,
  PACK_VERSION,
  PART_BYTES,
  partFile,
} from "../../web/sdk/store/manifest.ts";
import { ensureHubFolder, hubCache, recipeNamed } from "./hub.ts";
import { cacheDir, distDir, root } from "./paths.ts";
import { adaptersDir, readRecipes } from "./recipes.ts";
import { announce, run, runAside } from "./shell.ts";

export { ensureHubFile, ensureHubFolder } from "./hub.ts";

function versionOf(description: unknown, paths: string[]): string {
  const hash = createHash("sha256").update(JSON.stringify(description));
  for (const path of paths) hash.update(readFileSync(path));
  return hash.digest("hex").slice(0, 12);
}

/** The code that decides the bytes of a component made from safetensors. */
function quantizerFiles(): string[] {
  const weights = ["src/convert", "src/weights"].flatMap((folder) =>
    readdirSync(join(root, folder))
      .filter((name) => !/^(gguf|tensor_store|source_file|safetensors)/.test(name))
      .map((name) => join(folder, name)),
  );
  const paths = [...weights.sort(), "kernels/encoding.h", "kernels/rotation.cpp"];
  return paths.map((path) => join(root, path));
}

const named = (name: string, bits?: number): string => (bits ? `${name}-${bits}-bit` : name);

/** Holds one source alone. Settings and adapters are no part of it, so they change for free. */
function componentFolder(source: string, bits?: number): string {
  const { settings: _settings, ...recipe } = recipeNamed(source);
  const version = versionOf([PACK_VERSION, PART_BYTES, recipe], quantizerFiles());
  return join(cacheDir, "components", named(source, bits), version);
}

export function contentsOf(name: string): { sources: string[]; adapters: string[] } {
  const recipes = readRecipes();
  const entries = recipes.presets[name]?.components ?? [name];
  const adapters = entries.filter((entry) => entry in recipes.adapters);
  return {
    sources: entries.filter((entry) => !adapters.includes(entry)),
    adapters: adapters.map((entry) => join(adaptersDir, entry)),
  };
}

/** Where `ensurePack` keeps a pack, whether or not it has been made. */
export function packFolder(name: string, bits?: number): string {
  const { sources, adapters } = contentsOf(name);
  const version = versionOf(
    [
      ...sources.map((source) => [componentFolder(source, bits), recipeNamed(source)]),
      ...(readRecipes().presets[name]?.tasks ?? []),
    ],
    adapters.flatMap((folder) => [join(folder, "config.json"), join(folder, WEIGHTS_FILE)]),
  );
  return join(cacheDir, "packs", named(name, bits), version);
}

/** `fill` works in a folder of its own, which gets its name only once it is whole. */
function makeFolder(folder: string, fill: (partial: string) => void): void {
  const partial = `${folder}.${process.pid}.partial`;
  try {
    fill(partial);
    if (!existsSync(folder)) renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  removeOldVersions(dirname(folder));
}

function runPack(model: string, out: string, options: string[]): void {
  // An empty model cache, so that an older quantizer's work is not reused.
  const env = { ...process.env, HF_HUB_CACHE: hubCache, OFFHAND_CACHE: join(out, "cache") };
  const args = [join(distDir, "cli/main.js"), "pack", model, "--out", out, ...options];
  run(process.execPath, args, { env });
}

const readManifest = (pack: string): Manifest =>
  JSON.parse(readFileSync(join(pack, "manifest.json"), "utf8"));

function linkParts({ parts }: Component, from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const file of parts.map(partFile)) {
    if (!existsSync(join(to, file))) linkSync(join(from, file), join(to, file));
  }
}

async function ensureComponent(source: string, bits?: number): Promise<string> {
  const folder = componentFolder(source, bits);
  if (existsSync(folder)) return folder;
  await ensureHubFolder(source);
  announce(`Packing ${source}`);
  const model = `recipe:${source}`;
  makeFolder(folder, (partial) => runPack(model, partial, bits ? ["--bits", `${bits}`] : []));
  return folder;
}

/** Downloads what `ensurePack` will need for these packs. It needs no engine. */
export async function downloadSources(packs: string[]): Promise<void> {
  for (const source of packs.flatMap((pack) => contentsOf(pack).sources)) {
    if (!existsSync(componentFolder(source))) await ensureHubFolder(source);
  }
}

/**
 * The folder of a pack of a preset or of one file of models/sources. It runs the built command, so
 * `bundleSdk` must have run. Packs share their parts' files, so copy one before you damage it.
 */
export async function ensurePack(name: string, { bits }: { bits?: number } = {}): Promise<string> {
  const folder = packFolder(name, bits);
  if (existsSync(folder)) return folder;

  const { sources, adapters } = contentsOf(name);
  for (const source of sources) await ensureComponent(source, bits);
  makeFolder(folder, (partial) => {
    const components = sources.map((source) => {
      const from = componentFolder(source, bits);
      const [component] = readManifest(from).components as [Component];
      linkParts(component, from, partial);
      return { ...component, settings: recipeNamed(source).settings };
    });
    const preset = readRecipes().presets[name];
    const manifest = {
      format: PACK_FORMAT,
      version: PACK_VERSION,
      name: preset ? name : recipeNamed(name).repo,
      tasks: preset?.tasks,
      components,
    };
    writeFileSync(join(partial, "manifest.json"), `${JSON.stringify(manifest)}\n`);
    if (adapters.length === 0) return;

    const adapted = join(partial, "adapted");
    runPack(
      partial,
      adapted,
      adapters.flatMap((adapter) => ["--adapter", adapter]),
    );
    for (const component of readManifest(adapted).components)
      linkParts(component, adapted, partial);
    renameSync(join(adapted, "manifest.json"), join(partial, "manifest.json"));
    rmSync(adapted, { recursive: true });
  });
  return folder;
}

/** What `offhand pack` makes of a preset's sources, with nothing taken from earlier packs. */
export async function packAfresh(preset: string, out: string): Promise<void> {
  for (const source of contentsOf(preset).sources) await ensureHubFolder(source);
  runPack(preset, out, []);
}

/** `ensurePack` for each, in a process of its own, so that this one is not blocked. */
export function packAside(packs: string[], priority?: number): Promise<void> {
  const args = ["--import", "tsx", "scripts/setup/make-pack.ts", ...packs];
  return runAside(process.execPath, args, { priority });
}

const DAY_MS = 86_400_000;

/** The newest two and today's are kept, for other checkouts and runs that are still reading. */
function removeOldVersions(versions: string): void {
  const newestFirst = readdirSync(versions)
    .filter((name) => !name.endsWith(".partial"))
    .map((name) => join(versions, name))
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  for (const old of newestFirst.slice(2)) {
    if (Date.now() - statSync(old).mtimeMs > DAY_MS) rmSync(old, { recursive: true, force: true });
  }
}
