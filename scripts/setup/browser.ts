import { existsSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { installPackages } from "./debian.ts";
import { root } from "./paths.ts";
import { announce, findOnPath, run } from "./shell.ts";

function findChromium(): string | undefined {
  return [
    process.env.OFFHAND_CHROMIUM,
    findOnPath(["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    chromium.executablePath(),
  ].find((path) => path !== undefined && existsSync(path));
}

function installChromium(): void {
  // Debian's package brings the system libraries too, which Playwright's download lacks.
  // Most tests use the shell, in which a new context costs a third as much.
  installPackages(["chromium", "chromium-headless-shell"]);
  if (findChromium()) return;
  announce("Installing Chromium");
  run(process.execPath, [join(root, "node_modules/playwright-core/cli.js"), "install", "chromium"]);
}

/** The path of a Chromium, installed first if the machine has none. */
export function ensureChromium(): string {
  if (!findChromium()) installChromium();
  const path = findChromium();
  if (!path) throw new Error("No Chromium was found. Set OFFHAND_CHROMIUM to the path of one.");
  return path;
}
