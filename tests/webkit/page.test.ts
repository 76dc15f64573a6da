import assert from "node:assert/strict";
import { test } from "node:test";
import { IN_WEBKIT } from "./driver.ts";
import { ask, assertFits, visit } from "./page-support.ts";

test(
  "the page answers though isolation brings no shared memory, and offline",
  IN_WEBKIT,
  async (t) => {
    const { tab, server } = await visit(t, ["tiny"]);
    const online = await ask(tab);
    assert.ok(online.billing > 0.5, JSON.stringify(online));
    await tab.sees(/SIMD.*, 1 thread/);
    await assertFits(tab);

    await server.close();
    await tab.load();
    assert.deepEqual(await ask(tab), online);

    // The service worker sees the requests of only one of two workers that start together.
    const outcomes = await tab.run(async () => {
      const [app] = /app-[0-9a-f]+/.exec(document.documentElement.outerHTML);
      const { load } = await import(new URL(`${app}/sdk/index.js`, location.href).href);
      return Promise.all([0, 1].map(() => load({ model: null }).then(() => "loaded", String)));
    });
    assert.deepEqual(outcomes, ["loaded", "loaded"]);
  },
);
