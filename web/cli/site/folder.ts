// Writes a set of files into a folder that may hold other people's files as well.

import { createHash } from "node:crypto";
import { mkdir, readFile, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UsageError } from "../command.ts";
import { clearPartials, removeFrom, replaceFile } from "../files.ts";

const RECORD = ".offhand-site.json";

export interface SiteFile {
  /** From the site's root, with forward slashes. */
  path: string;
  sha256: string;
  read(): Promise<Uint8Array>;
}

/** The path and hash of each file that an earlier run wrote. No other file is ever changed. */
type Written = [path: string, sha256: string][];

export function sha256(content: Uint8Array | string): string {
  return createHash("sha256").update(content).digest("hex");
}

export function fileOf(path: string, content: Uint8Array | string): SiteFile {
  return { path, sha256: sha256(content), read: async () => Buffer.from(content) };
}

export async function readIfPresent(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

async function hashIfPresent(path: string): Promise<string | undefined> {
  const content = await readIfPresent(path);
  return content && sha256(content);
}

async function readRecord(out: string): Promise<Written> {
  const text = await readIfPresent(join(out, RECORD));
  if (!text) return [];
  try {
    const { version, files } = JSON.parse(text.toString()) as { version: number; files: Written };
    const staysInside = files.every(([path]) => !path.split(/[/\\]/).includes(".."));
    if (version === 1 && staysInside) return files;
  } catch {
    // Reported below, like any other record that cannot be trusted.
  }
  throw new UsageError(
    `${join(out, RECORD)} is damaged or from a newer Offhand. Choose another folder.`,
  );
}

/** A host that is serving the folder never sees half a file. */
async function replace(path: string, content: Uint8Array | string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await replaceFile(path, content);
}

/** Removes the half-written files of killed runs, from the folders that the record names. */
async function clearLeftovers(out: string, written: Written): Promise<void> {
  const paths = new Set([RECORD, ...written.map(([path]) => path)].map((path) => join(out, path)));
  for (const folder of new Set([...paths].map((path) => dirname(path)))) {
    await clearPartials(folder);
    // Version 0.1.0 named them after their file.
    await removeFrom(folder, (name) => {
      const file = /^(.+)\.\d+\.partial$/.exec(name)?.[1];
      return file !== undefined && paths.has(join(folder, file));
    });
  }
}

function writeRecord(out: string, files: Written): Promise<void> {
  return replace(join(out, RECORD), `${JSON.stringify({ version: 1, files })}\n`);
}

async function removeEmptyFolders(out: string, path: string): Promise<void> {
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
    // It fails for a folder that still holds anything.
    await rmdir(join(out, folder)).catch(() => undefined);
  }
}

/** Writes `files` in their order, then removes what is left of an earlier site. */
export async function writeFolder(out: string, files: readonly SiteFile[]): Promise<void> {
  const before = await readRecord(out);
  const isOurs = (path: string, hash: string): boolean =>
    before.some((entry) => entry[0] === path && entry[1] === hash);

  const changed: SiteFile[] = [];
  const blocked: string[] = [];
  const after: Written = [];
  for (const file of files) {
    const found = await hashIfPresent(join(out, file.path));
    const mayWrite = found === undefined || isOurs(file.path, found);
    if (mayWrite) after.push([file.path, file.sha256]);
    if (found !== file.sha256) mayWrite ? changed.push(file) : blocked.push(file.path);
  }
  if (blocked.length > 0) {
    throw new UsageError(
      `Nothing was written, because the site would replace files in ${out} that offhand site ` +
        `did not write, or that have been changed since: ${blocked.join(", ")}. Move them, or ` +
        "choose another folder.",
    );
  }

  await clearLeftovers(out, before);
  // Recorded first, so that a run that is cut short can be run again.
  await writeRecord(out, [...before, ...after]);
  for (const file of changed) await replace(join(out, file.path), await file.read());
  const needed = new Set(files.map(({ path }) => path));
  for (const [path, hash] of before.filter(([path]) => !needed.has(path))) {
    if ((await hashIfPresent(join(out, path))) === hash) await rm(join(out, path));
    await removeEmptyFolders(out, path);
  }
  await writeRecord(out, after);
}
