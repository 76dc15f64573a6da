import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { AdapterConfig } from "../../web/sdk/sources/adapters.ts";
import type { Recipes } from "../../web/sdk/sources/recipes.ts";
import { root } from "./paths.ts";

export const adaptersDir: string = join(root, "models/adapters");

/** Everything in models/, as the workers are given it when they are bundled. */
export function readRecipes(): Recipes {
  const read = <Value>(...path: string[]): Value =>
    JSON.parse(readFileSync(join(root, "models", ...path), "utf8"));
  const files = readdirSync(join(root, "models/sources")).sort();
  const adapters = (existsSync(adaptersDir) ? readdirSync(adaptersDir) : [])
    .filter((name) => existsSync(join(adaptersDir, name, "config.json")))
    .sort();
  const roleOf = (name: string): AdapterConfig["role"] =>
    read<AdapterConfig>("adapters", name, "config.json").role;
  return {
    presets: read("presets.json"),
    sources: Object.fromEntries(files.map((f) => [basename(f, ".json"), read("sources", f)])),
    adapters: Object.fromEntries(adapters.map((name) => [name, roleOf(name)])),
  };
}
