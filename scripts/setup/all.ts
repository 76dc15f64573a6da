import { bundleSdk } from "./bundle.ts";
import { buildEngine } from "./engine.ts";
import { bundlePage } from "./page.ts";
import { step } from "./shell.ts";

/** Builds everything that ships into dist/, and any further CMake targets. */
export async function buildAll(...targets: string[]): Promise<void> {
  await buildEngine("engine", ...targets);
  await step("Bundling the SDK, the command and the page", async () => {
    await bundleSdk();
    await bundlePage();
  });
}
