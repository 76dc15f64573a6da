// Finds test files and runs them with Node's own runner.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type Plugin, transform } from "esbuild";
import { buildDir, root } from "./setup/paths.ts";

/** These start first, so that no long file is left to run alone at the end. */
const LONGEST = ["engine/", "package/", "page/standard", "faults/", "calls/", "teaching/", "page/"];

/** A file may take a gigabyte of memory. */
const MOST_AT_ONCE = 4;

function rankOf(file: string): number {
  const rank = LONGEST.findIndex((start) => file.startsWith(start));
  return rank < 0 ? LONGEST.length : rank;
}

/** Paths under tests/ that start with one of `areas`, or all of them if there is no area. */
export function findTests(areas: string[], kind: "test" | "slow"): string[] {
  const files = readdirSync(join(root, "tests"), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(`.${kind}.ts`))
    .filter((file) => areas.length === 0 || areas.some((area) => file.startsWith(area)));
  if (files.length === 0) throw new Error(`No test's path under tests/ starts with ${areas}.`);
  return files.sort().sort((a, b) => rankOf(a) - rankOf(b));
}

/** A bundled module still finds files from its source's folder. */
const sourceUrls: Plugin = {
  name: "source-urls",
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const source = readFileSync(path, "utf8");
      if (!source.includes("import.meta.url")) return undefined;
      const { code } = await transform(source, {
        loader: "ts",
        define: { "import.meta.url": JSON.stringify(pathToFileURL(path)) },
        sourcefile: path,
        sourcemap: "inline",
      });
      return { contents: code };
    }),
};

/** Loading TypeScript module by module would cost each file's process about a second. */
async function bundleTests(files: string[], outdir: string): Promise<string[]> {
  // Node runs files in the order of their names.
  const entryPoints = files.map((file, index) => ({
    in: join(root, "tests", file),
    out: `${String(index).padStart(3, "0")}-${file.replace(/\.ts$/, "").replaceAll("/", "-")}`,
  }));
  await build({
    absWorkingDir: root,
    entryPoints,
    outdir,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
    // The package's `sideEffects: false` is not meant for tests.
    ignoreAnnotations: true,
    sourcemap: true,
    sourcesContent: false,
    plugins: [sourceUrls],
  });
  return entryPoints.map(({ out }) => join(outdir, `${out}.js`));
}

/** Resolves to whether all passed. The output ends with Node's summary. */
export async function runTests(files: string[], env: NodeJS.ProcessEnv): Promise<boolean> {
  mkdirSync(buildDir, { recursive: true });
  const folder = mkdtempSync(join(buildDir, "tests-"));
  // One more than the cores, since a file often waits for a browser or a server.
  const atOnce = Math.min(availableParallelism() + 1, MOST_AT_ONCE);
  const flags = ["--enable-source-maps", "--test", `--test-concurrency=${atOnce}`];
  try {
    const args = [...flags, "--test-reporter=spec", ...(await bundleTests(files, folder))];
    return spawnSync(process.execPath, args, { cwd: root, env, stdio: "inherit" }).status === 0;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
