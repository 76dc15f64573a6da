// Finds test files and runs them with Node's own runner.

import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { SourceMap } from "node:module";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { run } from "node:test";
import { spec, type TestEvent } from "node:test/reporters";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build, type Plugin, transform } from "esbuild";
import { buildDir, root } from "./setup/paths.ts";

/**
 * These start first, so that no long file is left to run alone at the end. The package's files are
 * apart, so that the first has packed the tarball before the others want it.
 */
const LONGEST = [
  "engine/",
  "gpu/",
  "arm/",
  "webkit/",
  "package/tarball",
  "page/offline",
  "parity/decisions",
  "parity/real-models",
  "grammar/",
  "page/",
  "calls/",
  "package/",
  "teaching/",
  "faults/",
  "sdk/",
];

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

/** A function that a test runs in a page imports from that page's host. */
const pageImports: Plugin = {
  name: "page-imports",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\// }, ({ kind }) =>
      kind === "dynamic-import" ? { external: true } : undefined,
    ),
};

/**
 * Loading TypeScript module by module would cost each file's process about a second. Resolves to
 * each bundle's path, with its source's.
 */
async function bundleTests(files: string[], outdir: string): Promise<Map<string, string>> {
  await build({
    absWorkingDir: root,
    entryPoints: files.map((file) => join("tests", file)),
    outbase: "tests",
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
    plugins: [sourceUrls, pageImports],
  });
  return new Map(files.map((file) => [join(outdir, file.replace(/ts$/, "js")), `tests/${file}`]));
}

type Place = { file?: string; line?: number; column?: number };

function placeInSource({ file, line = 1, column = 1 }: Place): Place {
  if (!file || !existsSync(`${file}.map`)) return {};
  const map = new SourceMap(JSON.parse(readFileSync(`${file}.map`, "utf8")));
  const entry = map.findEntry(line - 1, column - 1);
  if (!("originalSource" in entry)) return {};
  const source = fileURLToPath(new URL(entry.originalSource, pathToFileURL(file)));
  return { file: source, line: entry.originalLine + 1, column: entry.originalColumn + 1 };
}

/** Places failures in their sources, and lists the files' times ahead of the summary. */
async function* annotated(
  events: AsyncIterable<TestEvent>,
  sources: Map<string, string>,
): AsyncGenerator<TestEvent> {
  const times: string[] = [];
  for await (const event of events) {
    if (event.type === "test:complete" && sources.has(event.data.name)) {
      const { duration_ms, passed } = event.data.details;
      const seconds = (duration_ms / 1000).toFixed(1).padStart(6);
      times.push(`${seconds} s  ${sources.get(event.data.name)}${passed ? "" : "  FAILED"}`);
    } else if (event.type === "test:plan" && event.data.nesting === 0) {
      const message = ["Each file's time:", ...times.sort().reverse()].join("\n");
      yield { type: "test:diagnostic", data: { nesting: 0, message } };
    }
    yield event.type === "test:fail"
      ? { ...event, data: { ...event.data, ...placeInSource(event.data) } }
      : event;
  }
}

/**
 * `env` adds to the variables. Resolves to whether all passed.
 * The output ends with Node's summary, and then any failures.
 */
export async function runTests(files: string[], env: NodeJS.ProcessEnv): Promise<boolean> {
  mkdirSync(buildDir, { recursive: true });
  const folder = mkdtempSync(join(buildDir, "tests-"));
  // Outside the checkout, whose packages must not be in reach of what is installed there.
  const shared = mkdtempSync(join(tmpdir(), "offhand-tests-"));
  process.once("exit", () => {
    for (const each of [folder, shared]) rmSync(each, { recursive: true, force: true });
  });
  const sources = await bundleTests(files, folder);

  // Node starts each file with this process's variables and flags.
  Object.assign(process.env, env, { OFFHAND_TEST_SHARED: shared });
  process.execArgv = ["--enable-source-maps"];
  // One more than the cores, since a file often waits for a browser or a server.
  const concurrency = Math.min(availableParallelism() + 1, MOST_AT_ONCE);
  const events = run({ files: [...sources.keys()], concurrency });
  let passed = true;
  events.on("test:fail", ({ todo }) => {
    // A test that is marked as todo records a known fault.
    if (!todo) passed = false;
  });
  await pipeline(annotated(events, sources), new spec(), process.stdout, { end: false });
  return passed;
}
