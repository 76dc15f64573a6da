// Replaces a file all at once, and clears what a killed run left of its own attempts.

import { randomBytes } from "node:crypto";
import { open, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";

const PARTIAL = /^\.offhand-(\d+)-[0-9a-f]{12}\.partial$/;

/** A path for unfinished work, whose name tells a later run whose it is. */
export function partialIn(folder: string): string {
  return join(folder, `.offhand-${process.pid}-${randomBytes(6).toString("hex")}.partial`);
}

/** Our own id is an earlier run's too, as in a container that starts each run alike. */
function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return pid === process.pid;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Removes as many of the chosen entries as it may. A folder that is absent has none. */
export async function removeFrom(
  folder: string,
  chosen: (name: string) => boolean | Promise<boolean>,
): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    if (await chosen(name)) await rm(join(folder, name), { recursive: true }).catch(() => {});
  }
}

/** To be called before this run makes any partial of its own in the folder. */
export function clearPartials(folder: string): Promise<void> {
  return removeFrom(folder, (name) => {
    const pid = PARTIAL.exec(name)?.[1];
    return pid !== undefined && hasEnded(Number(pid));
  });
}

/** The path holds the old file or the whole new one at every moment, with the same permissions. */
export async function replaceFile(path: string, content: Uint8Array | string): Promise<void> {
  const old = await stat(path).catch(() => undefined);
  const partial = partialIn(dirname(path));
  const file = await open(partial, "wx", old ? 0o600 : 0o666);
  try {
    try {
      if (old) {
        // Only root can give a file away, and some file systems have no owners or modes.
        await file.chown(-1, old.gid).catch(() => {});
        await file.chmod(old.mode & 0o777).catch(() => {});
        await file.chown(old.uid, -1).catch(() => {});
      }
      await file.writeFile(content);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
