import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, type TestContext } from "node:test";
import { promisify } from "node:util";
import type axe from "axe-core";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { distDir, root } from "../../scripts/setup/paths.ts";
import { isFirefox, launchBrowser, PATIENCE_MS } from "../support/browser.ts";
import { misbehave, on } from "../support/faults.ts";
import { ensurePack, sharedFolder } from "../support/packs.ts";
import { type StaticServer, serve } from "../support/server.ts";

/** Every test runs under a sub-path, on a host that sets no special headers. */
export const SITE_PATH = "/tools/offhand/";

export const run = promisify(execFile);

export function writeSite(out: string, packs: string[]) {
  const models = packs.flatMap((pack) => ["--model", pack]);
  return run(process.execPath, [join(distDir, "cli/main.js"), "site", "--out", out, ...models]);
}

export async function serveSite(t: TestContext, folder: string) {
  const server = await serve({ mounts: { [SITE_PATH]: folder } });
  t.after(() => server.close());
  return { server, url: server.url + SITE_PATH };
}

/** Fails the test if the page throws, breaks its own policy or asks for any other origin. */
export async function watch(t: TestContext, page: Page, allowed: string[]) {
  const faults: string[] = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", ({ message }) => {
    // Firefox reports its own console note about a refused request as an error of the page.
    if (!message.startsWith("The Same Origin Policy disallows")) faults.push(message);
  });
  page.on("request", (request) => {
    const url = request.url();
    const known = !url.startsWith("http") || allowed.some((origin) => url.startsWith(`${origin}/`));
    if (!known) faults.push(`Asked for ${url}`);
  });
  await page.addInitScript(`
    globalThis.__name = (value) => value;
    addEventListener("securitypolicyviolation", (event) => {
      throw new Error("CSP: " + event.violatedDirective + " " + event.blockedURI);
    });`);
  t.after(() => assert.deepEqual(faults, []));
}

export interface VisitOptions {
  /** Such as "#batch". */
  hash?: string;
  /** Without it the host has no service worker, so the page never reloads and has one thread. */
  serviceWorker?: boolean;
  context?: BrowserContextOptions;
  /** Other origins that the page may ask for, such as a mock's. */
  allow?: string[];
  /** Runs in the page before its own code. */
  initScript?: string | (() => void);
}

export interface Visit {
  page: Page;
  url: string;
  server: StaticServer;
  /** Another tab of the same browser. */
  newTab(hash?: string): Promise<Page>;
}

/** The folder of a site that has these models. */
export function sharedSite(models: string[]) {
  return sharedFolder(`site-${models.join("-")}`, async (folder) => {
    const packs: string[] = [];
    for (const model of models) packs.push(await ensurePack(model));
    await writeSite(folder, packs);
  });
}

/** Call it once in a file. Each `visit(t)` is a first visit to a site that has these models. */
export function usePage(models = ["tiny"]) {
  return useSite(() => sharedSite(models));
}

/** The same, for any site's folder, and with flags for Chromium. */
export function useSite(write: () => Promise<string>, flags: string[] = []) {
  let site: string;
  let browser: Browser;
  before(async () => {
    site = await write();
    browser = await launchBrowser(flags);
  });
  after(() => browser?.close());

  return async function visit(t: TestContext, options: VisitOptions = {}): Promise<Visit> {
    const context = await browser.newContext(options.context);
    t.after(() => context.close());
    const { server, url } = await serveSite(t, site);
    if (!options.serviceWorker) server.fault = on("service-worker.js", misbehave.notFound);
    async function newTab(hash = "") {
      const page = await context.newPage();
      await watch(t, page, [server.url, ...(options.allow ?? [])]);
      if (options.initScript) await page.addInitScript(options.initScript);
      await page.goto(url + hash);
      return page;
    }
    return { page: await newTab(options.hash), url, server, newTab };
  };
}

type Scope = Page | Locator;

export function button(scope: Scope, name: string | RegExp) {
  return scope.getByRole("button", { name, exact: true });
}

export function field(scope: Scope, name: string) {
  return scope.getByRole("textbox", { name, exact: true });
}

export function question(page: Page, number: number) {
  return page.getByRole("group", { name: `Question ${number}`, exact: true });
}

/** Waits until the text can be seen. */
export function sees(scope: Scope, text: string | RegExp) {
  return scope.getByText(text).filter({ visible: true }).first().waitFor();
}

/** Waits until a control is marked invalid, and returns what a screen reader is told about it. */
export async function problemOf(control: Locator) {
  await control.and(control.page().locator("[aria-invalid=true]")).waitFor();
  return control.evaluate(
    (element) =>
      document.getElementById(element.getAttribute("aria-describedby") ?? "")?.textContent ?? "",
  );
}

export async function ask(page: Page) {
  await button(page, /^(Ask|Download .* and ask|Send and ask)$/).click();
  await sees(page, "Up to date");
}

/** Corrects an answer, and waits for the page to answer again. */
export async function correct(page: Page, id: string, label: string) {
  await button(page, `Correct ${id}`).click();
  await page.getByLabel("The right answer").selectOption(label);
  await button(page, "Add as an example").click();
  await page.getByLabel("The right answer").waitFor({ state: "detached" });
  await sees(page, "Up to date");
}

export function open(page: Page, view: string) {
  return page.getByRole("link", { name: view }).click();
}

export async function copiedCode(page: Page, language?: string) {
  await button(page, "Copy as code").click();
  if (language) await page.getByRole("radio", { name: language }).check();
  const code = await field(page, "Code").inputValue();
  await page.keyboard.press("Escape");
  return code;
}

/** Runs a snippet in Node, and returns what it prints. */
export async function runSnippet(code: string, variables = {}) {
  const options = { cwd: root, env: { ...process.env, ...variables } };
  return (await run(process.execPath, ["--input-type=module", "-e", code], options)).stdout;
}

/** The service is the one that the dialog offers first in the current view. */
export async function turnRelayOn(page: Page, address: string, apiKey = "") {
  await button(page, /^(Relay off|Add relay)$/).click();
  await field(page, "Address").fill(address);
  await page.getByLabel(/^API key/).fill(apiKey);
  await button(page, `Turn on for ${new URL(address).host}`).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** The bars of one answer, as pairs of label and probability in the order shown. */
export function barsOf(page: Page, id: string) {
  return page
    .getByRole("article", { name: id, exact: true })
    .getByRole("listitem")
    .evaluateAll((rows) =>
      rows.map((row): [string, number] => [
        row.firstElementChild?.textContent ?? "",
        Number(row.lastElementChild?.getAttribute("title")),
      ]),
    );
}

export function verdictOf(page: Page, id: string) {
  return page.getByRole("article", { name: id, exact: true }).locator(".verdict").textContent();
}

/** The percentage that an answer is said to be sure by. */
export async function figureOf(page: Page, id: string) {
  const figure = page.getByRole("article", { name: id, exact: true }).getByText(/% sure/);
  return Number((await figure.textContent())?.match(/\d+/)?.[0]);
}

/** Playwright misses Firefox's download events, so there the file is read as it is handed over. */
async function handedOver(control: Locator) {
  const seen = await control.page().evaluateHandle(() => {
    const file = { name: "", blob: new Blob() };
    const { createObjectURL } = URL;
    URL.createObjectURL = (blob) => createObjectURL(Object.assign(file, { blob }).blob);
    const clicked = new Promise<typeof file>((resolve) => {
      HTMLAnchorElement.prototype.click = function () {
        resolve({ ...file, name: this.download });
      };
    });
    return { clicked };
  });
  await control.click();
  return seen.evaluate(async ({ clicked }) => {
    const { name, blob } = await clicked;
    const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(await blob.arrayBuffer());
    return { name, text };
  });
}

/** Clicks a button that saves a file. */
export async function download(control: Locator) {
  if (isFirefox) return handedOver(control);
  const [saved] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  return { name: saved.suggestedFilename(), text: readFileSync(await saved.path(), "utf8") };
}

const AXE = join(root, "node_modules/axe-core/axe.min.js");

export async function assertAccessible(page: Page) {
  if (!(await page.evaluate(() => "axe" in globalThis))) {
    await page.evaluate(readFileSync(AXE, "utf8"));
  }
  const violations = await page.evaluate(async () => {
    const { violations } = await (globalThis as unknown as { axe: typeof axe }).axe.run({
      preload: false,
      // Every rule still runs. This spares a description of each element that passes.
      resultTypes: ["violations"],
    });
    return violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(" | ")}`);
  });
  assert.deepEqual(violations, []);
}

/** In pixels, of the page or of any dialog. */
export async function sidewaysScroll(page: Page) {
  const overflow = await page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll("dialog")].map(
      ({ scrollWidth, clientWidth }) => scrollWidth - clientWidth,
    ),
  );
  return Math.max(...overflow);
}

export async function assertSound(page: Page) {
  await assertAccessible(page);
  assert.equal(await sidewaysScroll(page), 0, "nothing scrolls sideways");
}
