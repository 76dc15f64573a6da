import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { distDir, root } from "../../scripts/setup/paths.ts";
import { scratchFolder } from "../support/packs.ts";

/** A project as npm leaves it after installing this checkout by its path. */
export function linkedProject(): string {
  const project = scratchFolder();
  mkdirSync(join(project, "node_modules/.bin"), { recursive: true });
  symlinkSync(root, join(project, "node_modules/offhand"));
  symlinkSync("../offhand/dist/cli/main.js", join(project, "node_modules/.bin/offhand"));
  return project;
}

export function startCommand(args: string[], env: object = {}) {
  return spawn(process.execPath, [join(distDir, "cli/main.js"), ...args], {
    env: { ...process.env, ...env },
  });
}

/** Runs the built command to its end. */
export async function runCommand(args: string[], input: string | Buffer = "", env: object = {}) {
  const child = startCommand(args, env);
  // The command may end before it has read everything.
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  const lines = () =>
    stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { status, stdout, stderr, lines };
}
