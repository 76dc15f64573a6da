// WebKitGTK over WebDriver, on a virtual screen. Playwright drives only a WebKit build of its own.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { reasonToSkip } from "../../scripts/setup/platforms.ts";
import { PATIENCE_MS } from "../support/browser.ts";
import { scratchFolder } from "../support/packs.ts";

/** The options of a test that needs WebKit. */
export const IN_WEBKIT = { skip: reasonToSkip("webkit") };

/** Safari turns this on in an isolated page. WebKitGTK leaves it off, even there. */
export const SHARED_MEMORY = { JSC_useSharedArrayBuffer: "1" };

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
export const ENTER = "\uE007";

/** Tries until the result is truthy. An error is tried again too, since the page may be reloading. */
export async function until<Value>(what: string, attempt: () => Promise<Value>) {
  const deadline = AbortSignal.timeout(PATIENCE_MS);
  let cause: unknown;
  while (!deadline.aborted) {
    const value = await attempt().catch((error) => {
      cause = error;
    });
    if (value) return value;
    await sleep(100);
  }
  throw new Error(`Waited in vain for ${what}`, { cause });
}

async function send(url: string, method: string, body?: object) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(url, { method, body: body && JSON.stringify(body), signal });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`${method} ${url}: ${value.error}: ${value.message}`);
  return value;
}

/** Runs in the page. The first that can be seen, in the open dialog if there is one. */
function findElement(selector: string, pattern: string) {
  const names = (element) => [
    element.getAttribute("aria-label"),
    element.labels?.[0]?.textContent,
    element.textContent,
  ];
  const scope = document.querySelector("dialog[open]") ?? document;
  return [...scope.querySelectorAll(selector)].find(
    (element) =>
      element.checkVisibility() &&
      !element.matches(":disabled, [aria-disabled=true]") &&
      names(element).some((name) => name != null && new RegExp(pattern).test(name.trim())),
  );
}

export class Tab {
  constructor(private readonly session: string) {}

  command(path: string, body?: object) {
    return send(this.session + path, body ? "POST" : "GET", body);
  }

  /** Opens another document, or with no `url` reloads. The driver may answer before either is done. */
  async load(url?: string) {
    await this.execute("globalThis.isOld = true");
    await (url ? this.command("/url", { url }) : this.command("/refresh", {}));
    await until("the page", () =>
      this.run(() => !globalThis.isOld && document.readyState === "complete"),
    );
  }

  /** Runs a function in the page. Its result comes as JSON, since the driver reorders keys. */
  async run(work: (...args: never[]) => unknown, ...args: unknown[]) {
    const script = `return (async () => JSON.stringify(await (${work})(...JSON.parse(arguments[0]))))()`;
    return JSON.parse(await this.execute(script, JSON.stringify(args)));
  }

  /** Waits for a control or other element. A string is its whole name. */
  async find(selector: string, name: string | RegExp = /(?:)/) {
    const pattern = typeof name === "string" ? `^${name}$` : name.source;
    const script = `return (${findElement})(...arguments)`;
    const found = await until(`${selector} ${name}`, () => this.execute(script, selector, pattern));
    return `/element/${found[ELEMENT]}`;
  }

  async click(name: string | RegExp, selector = "button, a, summary") {
    await this.command(`${await this.find(selector, name)}/click`, {});
  }

  /** Replaces a field's text, key by key. */
  async type(name: string, text: string) {
    const field = await this.find("input, textarea", name);
    await this.command(`${field}/clear`, {});
    await this.command(`${field}/value`, { text });
  }

  async valueOf(name: string): Promise<string> {
    return this.command(`${await this.find("input, textarea", name)}/property/value`);
  }

  async sees(text: RegExp) {
    let seen = "";
    await until(String(text), async () => {
      // biome-ignore lint/performance/useDomNodeTextContent: only text that is shown counts
      seen = await this.run(() => document.body.innerText);
      return text.test(seen);
    }).catch((error) => {
      throw new Error(`${error.message} in: ${seen.replaceAll(/\n+/g, " | ")}`);
    });
  }

  private execute(script: string, ...args: string[]) {
    // tsx wraps named functions in a call to this helper, which the page does not have.
    return this.command("/execute/sync", { script: `const __name = (f) => f; ${script}`, args });
  }
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function end(child: ChildProcess) {
  if (child.kill()) await once(child, "exit");
}

/** Starts a virtual screen. `cleanups` are run last to first when the test ends. */
async function openDesktop(t: TestContext, home: string) {
  const screen = spawn("Xvfb", ["-displayfd", "1", "-screen", "0", "1400x1400x24"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const cleanups: (() => Promise<unknown>)[] = [() => end(screen)];
  t.after(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup().catch(() => {});
  });
  const [display] = await once(screen.stdout, "data", { signal: AbortSignal.timeout(PATIENCE_MS) });
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    // The page is then told that its language is "C", which the SDK must survive.
    LANG: "C.UTF-8",
    DISPLAY: `:${Number(display)}`,
    // There is no GPU to do it.
    WEBKIT_DISABLE_COMPOSITING_MODE: "1",
  };
  return { env, cleanups };
}

/** A new browser, which lasts as long as the test. WebDriver's is always a private window. */
export async function openWebKit(t: TestContext, variables = {}): Promise<Tab> {
  const { env, cleanups } = await openDesktop(t, scratchFolder());
  const port = await freePort();
  const driver = spawn("WebKitWebDriver", [`--port=${port}`], {
    env: { ...env, ...variables },
    stdio: "ignore",
  });
  cleanups.push(() => end(driver));
  const url = `http://127.0.0.1:${port}`;
  await until("WebKitWebDriver", () => send(`${url}/status`, "GET"));

  const alwaysMatch = { timeouts: { script: PATIENCE_MS, pageLoad: PATIENCE_MS } };
  const { sessionId, capabilities } = await send(`${url}/session`, "POST", {
    capabilities: { alwaysMatch },
  });
  cleanups.push(() => send(`${url}/session/${sessionId}`, "DELETE"));
  t.diagnostic(`WebKitGTK ${capabilities.browserVersion}`);
  return new Tab(`${url}/session/${sessionId}`);
}

/** An ordinary window, with its storage in `home` and no driver. Resolves to what closes it. */
export async function openWindow(t: TestContext, home: string, url: string) {
  const program = readdirSync("/usr/lib")
    .map((architecture) => `/usr/lib/${architecture}/webkit2gtk-4.1/MiniBrowser`)
    .find(existsSync);
  if (!program) throw new Error("WebKitGTK's MiniBrowser was not found.");
  const { env, cleanups } = await openDesktop(t, home);
  const browser = spawn(program, [url], { env, stdio: "ignore" });
  cleanups.push(() => end(browser));
  return () => end(browser);
}
