import type { Page } from "playwright-core";

/** Empties the model cache as a browser that is short of room does: no tab is told. */
export function evict(page: Page, ending = "") {
  return page.evaluate(async (ending) => {
    const cache = await caches.open("offhand-models-v1");
    for (const key of await cache.keys()) if (key.url.endsWith(ending)) await cache.delete(key);
  }, ending);
}
