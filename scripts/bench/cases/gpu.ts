import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SOFTWARE_GPU } from "../../../tests/support/browser.ts";
import { ensurePack } from "../../setup/models.ts";
import { root } from "../../setup/paths.ts";
import type { Case } from "../bench.ts";
import { Browser } from "../browser.ts";
import { ensureSmolLmGguf } from "../gguf.ts";
import type { Models } from "../gpu/contests.ts";
import { NO_ADAPTER, runOnGpu, TITLE } from "../gpu/run.ts";
import type { Setup } from "../gpu/view.ts";
import { describeMachine } from "../machine.ts";
import { debertaOnnxFolder, miniLmOnnxFolder } from "../peers.ts";
import { Site } from "../site.ts";

/** Headless Chromium leaves the GPU alone unless told. */
function hardwareFlags(): string[] {
  const flags = ["--enable-unsafe-webgpu", "--enable-gpu", "--ignore-gpu-blocklist"];
  // Told to draw through Vulkan on a machine that has none, it hangs at its first tab.
  const hasVulkan =
    ["/dev/dri", "/dev/nvidiactl"].some(existsSync) &&
    ["/usr/share/vulkan/icd.d", "/etc/vulkan/icd.d"].some(existsSync);
  const vulkan = ["--enable-features=Vulkan", "--use-angle=vulkan", "--disable-vulkan-surface"];
  return hasVulkan ? [...flags, ...vulkan] : flags;
}

async function prepareModels(site: Pick<Site, "folderUrl" | "fileUrl">): Promise<Models> {
  return {
    standard: site.folderUrl(await ensurePack("standard")),
    debertaOnnx: site.folderUrl(await debertaOnnxFolder("float")),
    miniLm: site.folderUrl(await ensurePack("all-minilm-l6-v2")),
    miniLmOnnx: site.folderUrl(await miniLmOnnxFolder()),
    smolLm: site.fileUrl(await ensureSmolLmGguf()),
  };
}

export const gpu: Case = {
  title: TITLE,
  async run(bench) {
    // A browser of its own, so that these flags change no other case.
    const flags = bench.softwareGpu ? SOFTWARE_GPU : hardwareFlags();
    const browser = await Browser.start(bench.browser.name, flags);
    try {
      const adapter = await (await browser.newTab("adapter")).describe();
      if (!adapter) {
        return { figures: [], skipped: `Skipped. ${NO_ADAPTER} With --serve, your own may.` };
      }
      if (adapter.software && !bench.softwareGpu) {
        const skipped = `Skipped: ${adapter.name} is a software adapter. --software-gpu runs on it.`;
        return { adapter, figures: [], skipped };
      }
      const onProgress = (doing: string): void => console.error(doing);
      const venue = { tabs: browser, rounds: bench, adapter, onProgress };
      return await runOnGpu(await prepareModels(browser), venue);
    } finally {
      await browser.close();
    }
  },
};

/** Serves the page that runs this case in a person's own browser, and returns its address. */
export async function serveGpuPage(given: Pick<Setup, "peers" | "rounds">): Promise<string> {
  const site = await Site.serve("no-store");
  const setup: Setup = { ...given, machine: describeMachine(), models: await prepareModels(site) };
  site.pages["/"] = readFileSync(join(root, "scripts/bench/gpu/view.html"), "utf8");
  site.pages["/setup.json"] = JSON.stringify(setup);
  return `${site.url}/`;
}
