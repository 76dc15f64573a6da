// `npm run release -- [--out DIR] [--preset NAME]... [--allow-dirty]`: builds what is published.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import manifest from "../../package.json" with { type: "json" };
import { buildAll } from "../setup/all.ts";
import { buildDir, root } from "../setup/paths.ts";
import { readRecipes } from "../setup/recipes.ts";
import { checkReplaceable, readSource, writeRelease } from "./folder.ts";

function readPresets(given: string[] | undefined): string[] {
  const known = Object.keys(readRecipes().presets);
  const unknown = given?.find((name) => !known.includes(name));
  if (unknown === undefined) return known.filter((name) => !given || given.includes(name));
  throw new Error(`There is no preset "${unknown}". Choose from ${known.join(", ")}.`);
}

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      out: { type: "string" },
      preset: { type: "string", multiple: true },
      "allow-dirty": { type: "boolean", default: false },
    },
  });
  // npm runs a script in the package's root, wherever it was started.
  const out = resolve(process.env.INIT_CWD ?? ".", values.out ?? join(buildDir, "release"));
  const presets = readPresets(values.preset);
  await checkReplaceable(out);
  const source = readSource(root, values["allow-dirty"]);

  await buildAll();
  const release = await writeRelease(out, source, presets);
  console.log(JSON.stringify({ out, ...release }));
  if (source.dirty) console.error("Do not publish this: it holds changes that are not committed.");
  const heading = /^## (\S+)/m.exec(readFileSync(join(root, "CHANGELOG.md"), "utf8"))?.[1];
  if (heading !== manifest.version) {
    console.error(
      `Do not publish this: its version is ${manifest.version}, and CHANGELOG.md starts with ${heading}.`,
    );
  }
}

await main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
