import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { checkPackage, createPackageFromTarballData } from "@arethetypeswrong/core";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { root } from "../../scripts/setup/paths.ts";
import { ensurePack, scratchFolder } from "../support/packs.ts";
import {
  checkReadmeExample,
  emptyProject,
  installTarball,
  runIn,
  shareInstall,
  writeFiles,
} from "./support.ts";

const { project: original, tarball, devCache, files } = await installTarball();
const project = shareInstall(original, emptyProject());
const installed = join(project, "node_modules/offhand");

test("the tarball installs with no toolchain and no other package", () => {
  assert.deepEqual(readdirSync(devCache), []);
  const packages = readdirSync(join(project, "node_modules")).filter((name) => name[0] !== ".");
  assert.deepEqual(packages, ["offhand"]);
  const expected = /^(dist\/|models\/adapters\/|package\.json$|README\.md$|LICENSE$)/;
  assert.deepEqual(
    files.filter((file) => !expected.test(file)),
    [],
  );
  assert.match(readFileSync(join(installed, "dist/sdk/licences.txt"), "utf8"), /@noble\/hashes/);
});

test("its package.json has no script, and npm sees nothing to run at an install", () => {
  const read = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));
  const { scripts, devDependencies, exports } = read(installed, "package.json");
  assert.deepEqual([scripts, devDependencies], [undefined, undefined]);
  assert.deepEqual(exports, read(root, "package.json").exports);
  const locked = read(original, "package-lock.json").packages["node_modules/offhand"];
  assert.equal(locked.hasInstallScript, undefined);
});

test("the README's example runs in Node", () => checkReadmeExample(project));

test("the command writes a site", async () => {
  const args = ["site", "--out", "site", "--model", await ensurePack("tiny")];
  await runIn(project, ["node_modules/.bin/offhand", ...args], { OFFHAND_CACHE: scratchFolder() });
  assert.ok(existsSync(join(project, "site/models/tiny/manifest.json")));
});

test("importing an entry on a server starts nothing and reads no browser global", async () => {
  const script = `
    const touched = [];
    process.on("worker", () => touched.push("worker"));
    const watched = ["window", "self", "document", "location", "navigator", "caches", "Worker"];
    for (const name of [...watched, "fetch", "WebAssembly", "setTimeout", "setInterval"]) {
      Object.defineProperty(globalThis, name, { get: () => void touched.push(name) });
    }
    const globals = Reflect.ownKeys(globalThis).length;
    // Edge runtimes get the browser's entry.
    const entries = ["offhand", "offhand/fetch", "./node_modules/offhand/dist/sdk/index.js"];
    const exported = [];
    for (const entry of entries) exported.push(Object.keys(await import(entry)).join(" "));
    await new Promise(setImmediate);
    const added = Reflect.ownKeys(globalThis).length - globals;
    console.log(JSON.stringify({ touched, added, exported }));`;
  writeFiles(project, { "server.js": script });
  const cache = scratchFolder();
  const output = await runIn(project, ["node", "server.js"], { OFFHAND_CACHE: cache });
  assert.deepEqual(JSON.parse(output), {
    touched: [],
    added: 0,
    exported: [
      "OffhandError cache inspect load pack providers",
      "createFetch",
      "OffhandError cache inspect load providers",
    ],
  });
  assert.deepEqual(readdirSync(cache), []);
});

test("the main thread's code is under 25 kB gzipped, before any minifier", () => {
  const { length } = gzipSync(readFileSync(join(installed, "dist/sdk/index.js")));
  assert.ok(length < 25_000, `${length} bytes`);
});

test("publint has nothing to say", async () => {
  const { messages, pkg } = await publint({ pkgDir: installed, pack: false, strict: true });
  assert.deepEqual(
    messages.map((message) => formatMessage(message, pkg)),
    [],
  );
});

test("arethetypeswrong finds no problem for ES modules, in Node or a bundler", async () => {
  const result = await checkPackage(createPackageFromTarballData(readFileSync(tarball)));
  assert.ok(result.types);
  // As its `esm-only` profile does.
  const problems = result.problems.filter(
    ({ resolutionKind }) => !["node10", "node16-cjs"].includes(resolutionKind),
  );
  assert.deepEqual(problems, []);
});

test("`npm install` builds the package for another project, and not in its own folder", async () => {
  const { prepare } = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).scripts;
  const checkout = writeFiles(scratchFolder(), {
    "package.json": JSON.stringify({ name: "offhand", version: "0.0.0", scripts: { prepare } }),
    "scripts/run.mjs": '(await import("node:fs")).writeFileSync("ran", process.argv[2]);',
  });
  cpSync(join(root, "scripts/prepare.mjs"), join(checkout, "scripts/prepare.mjs"));
  await runIn(checkout, ["npm", "install", "--offline"]);
  assert.equal(existsSync(join(checkout, "ran")), false);

  const other = writeFiles(scratchFolder(), { "package.json": "{}" });
  await runIn(other, ["npm", "install", "--offline", "--install-links", checkout]);
  assert.equal(readFileSync(join(checkout, "ran"), "utf8"), "build");
});

test("no lockfile records a registry's address", async () => {
  const lockfiles = (await runIn(root, ["git", "ls-files", "*package-lock.json"])).trim();
  for (const file of lockfiles.split("\n")) {
    assert.doesNotMatch(readFileSync(join(root, file), "utf8"), /"resolved": "http/, file);
  }
});
