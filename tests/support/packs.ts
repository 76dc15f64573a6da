import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Manifest } from "../../web/sdk/store/manifest.ts";

export { ensureHubFile, ensureHubFolder, ensurePack } from "../../scripts/setup/models.ts";

/** Without its checksum, so that a test can serve an edited copy. */
export function readManifest(pack: string): Manifest {
  const { checksum: _, ...manifest } = JSON.parse(
    readFileSync(join(pack, "manifest.json"), "utf8"),
  );
  return manifest;
}

/** The names of a pack's part files, in the manifest's order. */
export function partFiles(pack: string): string[] {
  return readManifest(pack).components.flatMap(({ parts }) => parts.map((p) => `${p.sha256}.bin`));
}

let scratchRoot: string | undefined;

/** An empty folder that is removed when the process ends. */
export function scratchFolder(): string {
  if (!scratchRoot) {
    const folder = mkdtempSync(join(tmpdir(), "offhand-test-"));
    process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
    scratchRoot = folder;
  }
  return mkdtempSync(join(scratchRoot, "folder-"));
}

/** A folder that one file of a run fills and the others only read. */
export async function sharedFolder(name: string, fill: (folder: string) => Promise<unknown>) {
  const shared = join(process.env.OFFHAND_TEST_SHARED ?? scratchFolder(), name);
  if (existsSync(shared)) return shared;
  const partial = mkdtempSync(`${shared}-`);
  await fill(partial);
  try {
    renameSync(partial, shared);
  } catch (error) {
    // Another file may have filled one at the same time.
    if (!existsSync(shared)) throw error;
  }
  return shared;
}

/** Points the SDK and the command at an empty model cache instead of the user's. */
export function useEmptyCache(): string {
  process.env.OFFHAND_CACHE = scratchFolder();
  return process.env.OFFHAND_CACHE;
}
