import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { root } from "./paths.ts";
import { announce, run } from "./shell.ts";

export function findOnPath(names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

function findChromium(): string | undefined {
  return [
    process.env.OFFHAND_CHROMIUM,
    findOnPath(["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    chromium.executablePath(),
  ].find((path) => path !== undefined && existsSync(path));
}

function installChromium(): void {
  announce("Installing Chromium");
  // Debian's package brings the system libraries too, which Playwright's download lacks.
  if (process.getuid?.() === 0 && findOnPath(["apt-get"])) {
    run("apt-get", ["update", "--quiet"]);
    // Most tests use the shell, in which a new context costs a third as much.
    const packages = ["chromium", "chromium-headless-shell"];
    run("apt-get", ["install", "--yes", "--quiet", "--no-install-recommends", ...packages]);
  }
  if (findChromium()) return;
  run(process.execPath, [join(root, "node_modules/playwright-core/cli.js"), "install", "chromium"]);
}

/** The path of a Chromium, installed first if the machine has none. */
export function ensureChromium(): string {
  if (!findChromium()) installChromium();
  const path = findChromium();
  if (!path) throw new Error("No Chromium was found. Set OFFHAND_CHROMIUM to the path of one.");
  return path;
}
