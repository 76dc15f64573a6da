// npm start: builds everything, writes the site to build/site and serves it.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { buildAll } from "./setup/all.ts";
import { downloadSources, ensurePack, packAside, packFolder } from "./setup/models.ts";
import { buildDir, distDir } from "./setup/paths.ts";
import { serveFolder } from "./setup/serve.ts";
import { announce, runAside, step, together } from "./setup/shell.ts";

const DEFAULT_PORT = 8750;
/** For other languages and for the Generate view. The page does not wait for them. */
const LATER_PRESETS = ["multilingual", "chat"];
const site = join(buildDir, "site");

function isPacked(preset: string): boolean {
  return existsSync(packFolder(preset));
}

function writeSite(): Promise<void> {
  const presets = ["standard", ...LATER_PRESETS.filter(isPacked)];
  const models = presets.flatMap((preset) => ["--model", packFolder(preset)]);
  const args = [join(distDir, "cli/main.js"), "site", "--out", site, ...models];
  return runAside(process.execPath, args, { stdio: ["ignore", "ignore", 2] });
}

function openBrowser(url: string): void {
  const hasDesktop =
    process.platform !== "linux" || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  if (!hasDesktop || process.env.CI || process.env.BROWSER === "none") return;
  const openers: Record<string, string> = { darwin: "open", win32: "explorer" };
  spawn(openers[process.platform] ?? "xdg-open", [url], { stdio: "ignore", detached: true })
    .on("error", () => console.error("No browser could be opened. Open the address yourself."))
    .unref();
}

async function addLater(presets: string[], url: string): Promise<void> {
  announce(`The page is ready. Meanwhile, preparing its other models: ${presets.join(" and ")}`);
  for (const preset of presets) {
    try {
      await packAside([preset], constants.priority.PRIORITY_LOW);
      await writeSite();
      announce(`The ${preset} model is ready. The page at ${url} will offer to reload`);
    } catch (error) {
      console.error(`The site goes on without the ${preset} model: ${(error as Error).message}`);
    }
  }
}

const port = Number(process.env.PORT || DEFAULT_PORT);
if (!Number.isInteger(port) || port < 0 || port > 65535) {
  console.error(`PORT must be a number from 0 to 65535, not "${process.env.PORT}".`);
  process.exit(2);
}

await together(
  buildAll(),
  step("Downloading the standard model", () => downloadSources(["standard"])),
);
await step("Packing the standard model", () => ensurePack("standard"));
const unpacked = LATER_PRESETS.filter((preset) => !isPacked(preset));
await step("Writing the site", writeSite);
const { url } = await serveFolder(site, port);
console.log(`\nOffhand is at ${url}\nCtrl+C stops it.`);
openBrowser(url);
if (unpacked.length > 0) await addLater(unpacked, url);
