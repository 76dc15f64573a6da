import { join } from "node:path";
import type { TestContext } from "node:test";
import type { LoadOptions } from "offhand";
import { distDir } from "../../scripts/setup/paths.ts";
import { STRICT_CSP } from "../support/browser.ts";
import { answerAll, type Requests } from "../support/known-answers.ts";
import { type ServerOptions, serve } from "../support/server.ts";
import type { Tab } from "./driver.ts";

export const SDK_FOLDER = join(distDir, "sdk");

/** Opens a page under the docs' policy that has the SDK in `sdk`, and `createFetch`. */
export async function openSdk(
  t: TestContext,
  tab: Tab,
  { sdkUrl = "/sdk", mounts, ...options }: ServerOptions & { sdkUrl?: string },
) {
  const pages = {
    "/": '<!doctype html><script type="module" src="main.js"></script>',
    "/main.js": `import * as sdk from "${sdkUrl}/index.js";
      import { createFetch } from "${sdkUrl}/fetch.js";
      const __name = (value) => value;
      const errorOf = (call) => call.then(() => null, (error) => error.toJSON?.() ?? error.name);
      Object.assign(globalThis, { sdk, createFetch, errorOf, answerAll: ${answerAll} });`,
  };
  const server = await serve({
    pages,
    mounts: { "/sdk/": SDK_FOLDER, ...mounts },
    headers: { "content-security-policy": STRICT_CSP },
    ...options,
  });
  t.after(() => server.close());
  await tab.load(`${server.url}/`);
  return server;
}

/** Loads a model as the page's `offhand`. Resolves to its capabilities, and the progress reports. */
export function loadIn(tab: Tab, options: LoadOptions) {
  return tab.run(async (given) => {
    const progress = [];
    globalThis.offhand = await sdk.load({ ...given, onProgress: (each) => progress.push(each) });
    return { ...(await offhand.capabilities()).backends[0], progress };
  }, options);
}

export function answersIn(tab: Tab, requests: Requests) {
  return tab.run((given) => answerAll(offhand, given), requests);
}
