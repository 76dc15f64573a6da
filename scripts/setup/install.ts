// Installs Chromium and the named platforms, one after another, since apt runs only once at a time.

import { ensureChromium } from "./browser.ts";
import { installPlatform, type Platform } from "./platforms.ts";

ensureChromium();
for (const platform of process.argv.slice(2) as Platform[]) {
  try {
    installPlatform(platform);
  } catch (error) {
    // Its tests then say that they were skipped, or fail in CI.
    console.error(`${platform} could not be set up: ${(error as Error).message}`);
  }
}
