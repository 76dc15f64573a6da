import { execFile } from "node:child_process";
import { cp, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import manifest from "../../package.json" with { type: "json" };
import { root } from "../setup/paths.ts";

export interface Tarball {
  filename: string;
  files: { path: string }[];
}

/**
 * Packs the built dist/ into `destination`. It works on a copy, because the checkout's package.json
 * needs `prepare` for an install from git, and the tarball has none of the files that scripts run.
 */
export async function packTarball(destination: string, versionSuffix = ""): Promise<Tarball> {
  const { scripts: _scripts, devDependencies: _devDependencies, ...shipped } = manifest;
  shipped.version += versionSuffix;
  const copy = await mkdtemp(join(tmpdir(), "offhand-tarball-"));
  try {
    for (const path of [...manifest.files, "README.md", "LICENSE"]) {
      await cp(join(root, path), join(copy, path), { recursive: true });
    }
    await writeFile(join(copy, "package.json"), `${JSON.stringify(shipped, null, 2)}\n`);
    // The last undoes a flag of the npm command that started this one, which it would inherit.
    const args = ["pack", copy, "--json", "--pack-destination", destination, "--no-dry-run"];
    const { stdout } = await promisify(execFile)("npm", args, { cwd: copy });
    return JSON.parse(stdout)[0];
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}
