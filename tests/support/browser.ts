import { type Browser, type BrowserContext, chromium, firefox, type Page } from "playwright-core";
import { ensureChromium } from "../../scripts/setup/browser.ts";
import { findOnPath } from "../../scripts/setup/shell.ts";

/** Both browsers take this name to mean 127.0.0.1, but not a secure context. */
export const PLAIN_HOST = "plain.test";

export const STRICT_CSP =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; connect-src 'self'";

/** A limit for hangs, not a measure of speed. */
export const PATIENCE_MS = Number(process.env.OFFHAND_TEST_PATIENCE_MS ?? 120_000);

/** Set OFFHAND_BROWSER=firefox to test in the installed Firefox, through WebDriver BiDi. */
export const isFirefox = process.env.OFFHAND_BROWSER === "firefox";

/** Gives Chromium a WebGPU adapter on any machine. It shows what is computed, and nothing of speed. */
export const SOFTWARE_GPU = [
  "--enable-unsafe-webgpu",
  "--enable-unsafe-swiftshader",
  "--use-webgpu-adapter=swiftshader",
  // SwiftShader takes seconds to compile the zeroing of workgroup memory, which no shader needs.
  "--enable-dawn-features=disable_workgroup_init",
];

function chosenBrowser(flags: string[] = []) {
  if (!isFirefox) {
    const args = [`--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1`, ...flags];
    return { type: chromium, options: { executablePath: ensureChromium(), args } };
  }
  const executablePath = findOnPath(["firefox", "firefox-esr"]);
  if (!executablePath) throw new Error("OFFHAND_BROWSER is firefox, but none is on the PATH.");
  const firefoxUserPrefs = { "network.dns.localDomains": PLAIN_HOST };
  return { type: firefox, options: { channel: "moz-firefox", executablePath, firefoxUserPrefs } };
}

/** `flags` are for Chromium. */
export function launchBrowser(flags: string[] = []): Promise<Browser> {
  const { type, options } = chosenBrowser(flags);
  // Chromium without its windows, where a new context costs a third as much.
  const shell =
    !isFirefox && !process.env.OFFHAND_CHROMIUM && findOnPath(["chromium-headless-shell"]);
  return type.launch(shell ? { ...options, executablePath: shell } : options);
}

/** A browser that keeps its storage in `folder`, so that it can be closed and started again. */
export function launchProfile(folder: string): Promise<BrowserContext> {
  const { type, options } = chosenBrowser();
  return type.launchPersistentContext(folder, options);
}

/** Opens a tab in which functions written in a test file can run through `page.evaluate`. */
export async function openPage(context: BrowserContext, url: string): Promise<Page> {
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  // tsx wraps named functions in a call to this helper, which the page does not have.
  await page.addInitScript("globalThis.__name = (value) => value");
  await page.goto(url);
  return page;
}
