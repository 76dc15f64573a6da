// `npm test [AREA...]`, where an area is a folder of tests/. `npm run test:slow` takes the same, and
// runs the files named *.slow.ts.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildAll } from "./setup/all.ts";
import { buildEngine, grammarProbe } from "./setup/engine.ts";
import { downloadSources, ensureHubFile, packAside } from "./setup/models.ts";
import { buildDir } from "./setup/paths.ts";
import { installAside, type Platform } from "./setup/platforms.ts";
import { readRecipes } from "./setup/recipes.ts";
import { step, together } from "./setup/shell.ts";
import { findTests, runTests } from "./test-runner.ts";

const PACKS = [
  "tiny",
  "standard",
  "tiny-1",
  "standard-1",
  "multilingual",
  "all-minilm-l6-v2",
  "flan-t5-small",
  "smollm2-135m-instruct",
];

/** What tests need besides Chromium, by the start of their paths. */
const PLATFORMS: [string, Platform][] = [
  ["gpu/", "lavapipe"],
  ["webkit/", "webkit"],
  ["arm/node.", "node-20"],
  ["arm/node.slow", "node-newest"],
  ["arm/javascriptcore", "jsc"],
];

function platformsOf(files: string[]): Platform[] {
  const needed = PLATFORMS.filter(([start]) => files.some((file) => file.startsWith(start)));
  return needed.map(([, platform]) => platform);
}

/** The C++ tests read each recipe's tokenizer from one folder, by the recipe's name. */
async function gatherTokenizers(): Promise<string> {
  const folder = join(buildDir, "tokenizers");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const name of Object.keys(readRecipes().sources)) {
    symlinkSync(await ensureHubFile(name, "tokenizer.json"), join(folder, `${name}.json`));
  }
  return folder;
}

const { values, positionals } = parseArgs({
  options: { slow: { type: "boolean" } },
  allowPositionals: true,
});
const tests = findTests(positionals, values.slow ? "slow" : "test");
await together(
  buildAll(),
  step("Downloading the models", () => downloadSources(PACKS)),
  step("Setting up browsers and emulators", () => installAside(platformsOf(tests))),
);
await together(
  buildEngine("engine_tests", "grammar_probe"),
  step("Packing the models", () => packAside(PACKS)),
);
const env = {
  OFFHAND_TEST_TOKENIZERS: await gatherTokenizers(),
  // So that files which run side by side do not each start the build.
  OFFHAND_GRAMMAR_PROBE: grammarProbe,
};
if (!(await step("Testing", () => runTests(tests, env)))) process.exitCode = 1;
