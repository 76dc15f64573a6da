// A release's folder: what it is made from, what goes into it, and when it may be replaced.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { lstat, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { clearPartials, partialIn } from "../../web/cli/files.ts";
import { hashFile } from "../setup/hub.ts";
import { packAfresh } from "../setup/models.ts";
import { step } from "../setup/shell.ts";
import { creditsOf } from "./credits.ts";
import { packTarball } from "./tarball.ts";

const FORMAT = "offhand-release";
const RECORD = "release.json";
const CHECKSUMS = "SHA256SUMS";

export interface Source {
  commit: string;
  dirty: boolean;
}

export interface Release extends Source {
  format: typeof FORMAT;
  version: string;
  tarball: string;
  presets: string[];
}

export function readSource(checkout: string, allowDirty: boolean): Source {
  const git = (...args: string[]): string =>
    execFileSync("git", args, { cwd: checkout, encoding: "utf8", stdio: "pipe" });
  const changes =
    git("status", "--porcelain", "--untracked-files=normal") +
    // npm would pack these too.
    git("ls-files", "--others", "--ignored", "--exclude-standard", "models");
  if (changes && !allowDirty) {
    throw new Error(`These are not committed:\n${changes}Commit them, or try --allow-dirty.`);
  }
  return { commit: git("rev-parse", "HEAD").trim(), dirty: changes !== "" };
}

/** As `sha256sum` writes them. A link has no hash, and so never matches a release's list. */
async function checksumsOf(folder: string): Promise<string> {
  let lines = "";
  for (const name of (await readdir(folder, { recursive: true })).sort()) {
    const entry = await lstat(join(folder, name));
    if (name === CHECKSUMS || entry.isDirectory()) continue;
    lines += `${entry.isFile() ? await hashFile(join(folder, name)) : ""}  ${name}\n`;
  }
  return lines;
}

async function isReplaceable(out: string): Promise<boolean> {
  if (!(await lstat(out)).isDirectory()) return false;
  if ((await readdir(out)).length === 0) return true;
  const read = (name: string): Promise<string> => readFile(join(out, name), "utf8").catch(() => "");
  const isRelease = (await read(RECORD)).includes(`"format": "${FORMAT}"`);
  return isRelease && (await read(CHECKSUMS)) === (await checksumsOf(out));
}

/** Only an empty folder may be replaced, or an earlier release that nobody has touched. */
export async function checkReplaceable(out: string): Promise<void> {
  if (!existsSync(out) || (await isReplaceable(out))) return;
  throw new Error(
    `${out} is not an earlier release's folder, or has been changed since. Move it, or give another --out.`,
  );
}

/** From the built dist/. An earlier release in `out` stays until the new one is whole. */
export async function writeRelease(
  out: string,
  source: Source,
  presets: string[],
): Promise<Release> {
  await clearPartials(dirname(out));
  const partial = partialIn(dirname(out));
  await mkdir(partial, { recursive: true });
  try {
    const suffix = source.dirty ? "-dirty" : "";
    const { filename } = await step("Packing the tarball", () => packTarball(partial, suffix));
    for (const preset of presets) {
      const pack = join(partial, "models", preset);
      const credits = creditsOf(preset);
      await step(`Packing ${preset}`, () => packAfresh(preset, pack));
      await writeFile(join(pack, "licences.txt"), credits);
    }
    const version = manifest.version + suffix;
    const release: Release = { format: FORMAT, version, ...source, tarball: filename, presets };
    await writeFile(join(partial, RECORD), `${JSON.stringify(release, null, 2)}\n`);
    await writeFile(join(partial, CHECKSUMS), await checksumsOf(partial));

    await checkReplaceable(out);
    await rm(out, { recursive: true, force: true });
    await rename(partial, out);
    return release;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}
