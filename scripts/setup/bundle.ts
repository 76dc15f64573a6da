import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { type BuildOptions, build, type Metafile, type Plugin } from "esbuild";
import type { WasmName } from "../../web/sdk/local/protocol.ts";
import { hashBuild, stampWasm } from "./build-id.ts";
import { licences } from "./licences.ts";
import { buildDir, distDir, root } from "./paths.ts";
import { readRecipes } from "./recipes.ts";

/** Listed, because the build folder keeps whatever an earlier build made. */
const WASM_NAMES: WasmName[] = [
  "offhand-converter.wasm",
  "offhand-relaxed-simd-threads.wasm",
  "offhand-relaxed-simd.wasm",
  "offhand-simd128-threads.wasm",
  "offhand-simd128.wasm",
];

const published = new Set<string>();

/** A reader never sees half a file, and a file that has not changed keeps its date. */
function publish(path: string, contents: Uint8Array, mode = 0o644): void {
  published.add(path);
  if (existsSync(path) && readFileSync(path).equals(contents)) return;
  mkdirSync(dirname(path), { recursive: true });
  const partial = `${path}.${process.pid}.partial`;
  writeFileSync(partial, contents, { mode });
  renameSync(partial, path);
}

function filesIn(folder: string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names.filter((name) => statSync(join(folder, name)).isFile());
}

function publishFolder(from: string, to: string): void {
  for (const name of filesIn(from)) publish(join(to, name), readFileSync(join(from, name)));
}

/** What an earlier build left would otherwise go into the tarball. */
function removeUnpublished(folder: string): void {
  const paths = filesIn(folder).map((name) => join(folder, name));
  for (const path of paths) if (!published.has(path)) rmSync(path);
}

async function bundle(entry: string, output: string, options: BuildOptions): Promise<Metafile> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: { [basename(output, ".js")]: entry },
    outdir: join(distDir, dirname(output)),
    bundle: true,
    format: "esm",
    target: "es2022",
    ...options,
    write: false,
    metafile: true,
  });
  for (const file of outputFiles) {
    publish(file.path, file.contents, file.text.startsWith("#!") ? 0o755 : 0o644);
  }
  return metafile;
}

/** The command uses the built SDK, like any other program, instead of holding a second copy. */
const builtSdk: Plugin = {
  name: "built-sdk",
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/sdk\/(index|node)\.ts$/ }, () => ({
      path: "../sdk/node.js",
      external: true,
    })),
};

/** By name, so that the hooks get the very entry that the app imports, and its `OffhandError`. */
const ownPackage: Plugin = {
  name: "own-package",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/index\.ts$/ }, () => ({ path: "offhand", external: true })),
};

/** Read only when a proxy is set, so that no other start pays for its size. */
const builtProxy: Plugin = {
  name: "built-proxy",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/node-proxy\.ts$/ }, () => ({
      path: "./node-proxy.js",
      external: true,
    })),
};

/** A page may load this entry as it is. Minifying it would lose the annotations that bundlers read. */
const withoutComments: Plugin = {
  name: "without-comments",
  setup: (bundler) =>
    bundler.onEnd(({ outputFiles = [] }) => {
      for (const file of outputFiles) {
        file.contents = Buffer.from(file.text.replace(/^ *(\/\/ .*|\/\*\* .* \*\/)\n/gm, ""));
      }
    }),
};

const shaderText: Plugin = {
  name: "shader-text",
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.wgsl$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/(\s|\/\/.*)+/g, " "),
      loader: "text",
    })),
};

/** Bundled CommonJS packages call `require` for Node's own modules. */
const banner = {
  js: 'import { createRequire as requireFrom } from "node:module";\nconst require = requireFrom(import.meta.url);',
};

function emitDeclarations(): void {
  mkdirSync(buildDir, { recursive: true });
  const folder = mkdtempSync(join(buildDir, "types-"));
  const compiler = join(root, "node_modules/typescript/bin/tsc");
  const args = [compiler, "-p", join(root, "web/sdk/tsconfig.json"), "--outDir", folder];
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: "utf8" });
  if (status === 0) publishFolder(folder, join(distDir, "types/sdk"));
  rmSync(folder, { recursive: true });
  if (status !== 0) throw new Error(`The SDK's declarations could not be written:\n${stdout}`);
}

/** Writes the package: dist/sdk with the wasm of build/wasm, dist/cli and dist/types. */
export async function bundleSdk(): Promise<void> {
  const wasm = join(buildDir, "wasm");
  const binaries = new Map(WASM_NAMES.map((name) => [name, readFileSync(join(wasm, name))]));
  const buildId = hashBuild([...binaries.values()]);
  for (const [name, bytes] of binaries) {
    publish(join(distDir, "sdk", name), stampWasm(bytes, buildId));
  }

  const define = { OFFHAND_BUILD: JSON.stringify(buildId) };
  const recipes = JSON.stringify(readRecipes());
  const worker = { minify: true, define: { ...define, OFFHAND_RECIPES: recipes } };
  const node = { platform: "node" } as const;
  const [cli, ...sdk] = await Promise.all([
    bundle("web/cli/main.ts", "cli/main.js", {
      ...node,
      plugins: [builtSdk],
      // The server's libraries are read only by the commands that need them.
      splitting: true,
      banner,
    }),
    bundle("web/sdk/index.ts", "sdk/index.js", { define, plugins: [withoutComments] }),
    bundle("web/sdk/fetch.ts", "sdk/fetch.js", {}),
    bundle("web/sdk/react.ts", "sdk/react.js", { external: ["react"], plugins: [ownPackage] }),
    bundle("web/sdk/worker/browser.ts", "sdk/worker.js", worker),
    bundle("web/sdk/gpu/device.ts", "sdk/offhand-webgpu.js", {
      minify: true,
      define,
      plugins: [shaderText],
    }),
    bundle("web/sdk/node.ts", "sdk/node.js", { define, ...node }),
    bundle("web/sdk/worker/node.ts", "sdk/node-worker.js", {
      ...worker,
      ...node,
      external: ["webgpu"],
      plugins: [builtProxy],
    }),
    bundle("web/sdk/sources/node-proxy.ts", "sdk/node-proxy.js", { ...node, minify: true, banner }),
  ]);
  publish(join(distDir, "cli/licences.txt"), Buffer.from(licences(cli)));
  publish(join(distDir, "sdk/licences.txt"), Buffer.from(licences(...sdk)));
  emitDeclarations();
  for (const folder of ["cli", "sdk", "types"]) removeUnpublished(join(distDir, folder));
}
