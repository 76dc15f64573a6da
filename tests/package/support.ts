import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Page } from "playwright-core";
import { packTarball } from "../../scripts/release/tarball.ts";
import { root } from "../../scripts/setup/paths.ts";
import { ensurePack, scratchFolder, sharedFolder } from "../support/packs.ts";

/** A user's shell has none of the variables that `npm test` and the test runner set. */
function userEnv(): NodeJS.ProcessEnv {
  const ours = /^(npm_|INIT_CWD$|NODE_TEST_CONTEXT$)/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !ours.test(name)));
}

/** Resolves to the program's standard output. */
export function runIn(cwd: string, [program, ...args]: string[], env = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, env: { ...userEnv(), ...env } }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    );
  });
}

export function writeFiles(folder: string, files: Record<string, string>): string {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export const emptyProject = (folder = scratchFolder()) =>
  writeFiles(folder, { "package.json": '{ "private": true, "type": "module" }' });

/**
 * Packs what `npm test` has built, as a release does, and installs it outside the checkout with no
 * network. That is done once in a run, so work in a copy from `shareInstall`.
 */
export async function installTarball() {
  const shared = await sharedFolder("tarball", async (folder) => {
    const project = emptyProject(join(folder, "project"));
    const packed = await packTarball(project);
    writeFiles(folder, { "packed.json": JSON.stringify(packed) });
    const env = { OFFHAND_DEV_CACHE: join(folder, "dev-cache") };
    mkdirSync(env.OFFHAND_DEV_CACHE);
    await runIn(project, ["npm", "install", "--offline", packed.filename], env);
  });
  const { filename, files } = JSON.parse(readFileSync(join(shared, "packed.json"), "utf8"));
  return {
    project: join(shared, "project"),
    tarball: join(shared, "project", filename),
    devCache: join(shared, "dev-cache"),
    files: files.map(({ path }) => path) as string[],
  };
}

/** Gives `folder` the installed package, and links to these packages of the checkout. */
export function shareInstall(installed: string, folder: string, ...packages: string[]): string {
  const modules = join(folder, "node_modules");
  cpSync(join(installed, "node_modules"), modules, { recursive: true, verbatimSymlinks: true });
  for (const name of packages) symlinkSync(join(root, "node_modules", name), join(modules, name));
  return folder;
}

/** Runs the README's first example in a project that has the package. */
export async function checkReadmeExample(project: string): Promise<void> {
  const [, code] = /```ts\n(.*?)```/s.exec(readFileSync(join(root, "README.md"), "utf8"));
  writeFiles(project, { "readme.js": code });
  mkdirSync(join(project, "models"));
  symlinkSync(await ensurePack("standard"), join(project, "models/standard"));
  const output = await runIn(project, ["node", "readme.js"], { OFFHAND_CACHE: scratchFolder() });
  assert.match(output, /^billing\b/);
}

/** Waits until an element's text matches, and fails with the text that it had. */
export async function untilText(page: Page, selector: string, wanted: RegExp): Promise<void> {
  const element = page.locator(selector);
  await element
    .filter({ hasText: wanted })
    .waitFor()
    .catch(async () => assert.match(await element.textContent(), wanted));
}
