import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import { serveSite, sharedSite } from "../page/support.ts";
import { openWebKit, type Tab, until } from "./driver.ts";

const DESKTOP = 1280;
/** About the least that the browser's toolbar allows. */
const PHONE = 450;

/** A first visit, up to where the service worker has stored the page and reloaded it. */
export async function visit(t: TestContext, models: string[], variables = {}) {
  const { server, url } = await serveSite(t, await sharedSite(models));
  const tab = await openWebKit(t, variables);
  await tab.command("/window/rect", { width: DESKTOP, height: 1300 });
  await tab.load(url);
  await until("isolation", () => tab.run(() => crossOriginIsolated));
  await tab.sees(/Opens offline/);
  return { tab, server, url };
}

/** Resolves to the probabilities of the first answer, by label. */
export async function ask(tab: Tab): Promise<Record<string, number>> {
  await tab.click(/^(Ask|Download .* and ask)$/, "button");
  await tab.sees(/Up to date/);
  return tab.run(() =>
    Object.fromEntries(
      [...document.querySelector("article").querySelectorAll("li")].map((row) => [
        row.firstElementChild.textContent,
        Number(row.lastElementChild.title),
      ]),
    ),
  );
}

/** Runs in the page. */
function layoutFaults() {
  const sideways = [document.documentElement, ...document.querySelectorAll("dialog")].filter(
    ({ scrollWidth, clientWidth }) => scrollWidth > clientWidth,
  );
  const cut = [...document.querySelectorAll("textarea:not([readonly])")].filter(
    (area) =>
      area.scrollHeight > area.clientHeight + 1 && getComputedStyle(area).maxHeight === "none",
  );
  return [...sideways, ...cut].map((element) => element.value ?? element.tagName);
}

/** At both widths, nothing scrolls sideways and no field hides some of its text. */
export async function assertFits(tab: Tab) {
  for (const width of [PHONE, DESKTOP]) {
    await tab.command("/window/rect", { width, height: 1300 });
    await until(`a width of ${width}`, async () => (await tab.run(() => innerWidth)) === width);
    await until(`a sound layout at ${width} px`, async () => {
      assert.deepEqual(await tab.run(layoutFaults), []);
      return true;
    });
  }
}
