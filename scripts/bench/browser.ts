import { type BrowserContext, chromium, firefox, type Page } from "playwright-core";
import { scratchFolder } from "../../tests/support/packs.ts";
import { ensureChromium } from "../setup/browser.ts";
import { findOnPath } from "../setup/shell.ts";
import { Site } from "./site.ts";
import { type Call, type Modules, TAB_PATH, type Tab, type Tabs, tabOf } from "./tabs.ts";

export type { Tab };
export type BrowserName = "chromium" | "firefox";

/** With a profile on disk: a private window keeps its caches in memory and no compiled code. */
function launch(name: BrowserName, profile: string, args: string[]): Promise<BrowserContext> {
  if (name === "chromium") {
    return chromium.launchPersistentContext(profile, { executablePath: ensureChromium(), args });
  }
  const executablePath = findOnPath(["firefox", "firefox-esr"]);
  if (!executablePath) throw new Error("No firefox or firefox-esr was found on PATH.");
  return firefox.launchPersistentContext(profile, { channel: "moz-firefox", executablePath });
}

/** The benchmark's site in one browser, with a tab for each contender. */
export class Browser implements Tabs {
  private pages: Page[] = [];

  private constructor(
    readonly name: BrowserName,
    private readonly context: BrowserContext,
    private readonly site: Site,
  ) {}

  static async start(name: BrowserName, chromiumFlags: string[] = []): Promise<Browser> {
    const context = await launch(name, scratchFolder(), chromiumFlags);
    return new Browser(name, context, await Site.serve("max-age=86400, immutable"));
  }

  version(): string {
    return this.context.browser()?.version() ?? "unknown";
  }

  folderUrl(folder: string): string {
    return this.site.folderUrl(folder);
  }

  fileUrl(file: string): string {
    return this.site.fileUrl(file);
  }

  async newTab<Name extends keyof Modules>(module: Name): Promise<Tab<Name>> {
    const page = await this.context.newPage();
    this.pages.push(page);
    await page.goto(this.site.url + TAB_PATH);
    const call: Call = async (...list) => {
      await page.bringToFront();
      return page.evaluate(`call(...${JSON.stringify(list)})`);
    };
    return tabOf(module, call, () => page.close());
  }

  async closeTabs(): Promise<void> {
    await Promise.all(this.pages.splice(0).map((page) => page.close()));
  }

  async close(): Promise<void> {
    await this.context.close();
    await this.site.close();
  }
}
