// No browser has WebMCP on by default, so a stand-in takes the browser's side.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { TICKET } from "../sdk/support.ts";
import { startMock } from "../support/mock-backends.ts";
import { ask, button, turnRelayOn, usePage } from "./support.ts";

const visit = usePage();

const STAND_IN = `{
  const tools = new Map();
  document.modelContext = {
    async registerTool(tool) {
      const valid = /^[\\w.-]{1,128}$/.test(tool.name) && tool.description && !tools.has(tool.name);
      if (!valid) throw new DOMException("Bad tool", "InvalidStateError");
      tools.set(tool.name, tool);
    },
    getTools: async () => [...tools.values()],
    executeTool: async (tool, input, { signal = new AbortController().signal } = {}) =>
      JSON.stringify(await tool.execute(input, { signal })),
  };
}`;

function use(page: Page, name: string, input: object = {}, aborted = false) {
  return page.evaluate(
    async ({ name, input, aborted }) => {
      const { modelContext } = document;
      const tool = (await modelContext.getTools()).find((one) => one.name === name);
      const options = aborted ? { signal: AbortSignal.abort() } : {};
      return JSON.parse(await modelContext.executeTool(tool, input, options));
    },
    { name, input, aborted },
  );
}

test("an agent's tools answer in the page, once the visitor has downloaded the model", async (t) => {
  const { page, server } = await visit(t, { initScript: STAND_IN });
  const names = await page.evaluate(async () =>
    (await document.modelContext.getTools()).map(({ name }) => name),
  );
  assert.deepEqual(names, ["evaluate", "capabilities", "call", "extract"]);

  const [before] = (await use(page, "capabilities")).backends;
  assert.ok(!before.ready && before.download_bytes > 1e6);
  for (const name of ["evaluate", "call", "extract"]) {
    assert.equal((await use(page, name)).error.code, "invalid_request");
  }
  await assert.rejects(use(page, "evaluate", TICKET, true), /AbortError/);
  const { error } = await use(page, "evaluate", TICKET);
  assert.deepEqual([error.code, error.details.reason], ["model_unavailable", "not_cached"]);
  assert.match(error.message, /Only the user can download it/);
  assert.ok(!server.requests.some((path) => path.endsWith(".bin")));

  await ask(page);
  assert.equal((await use(page, "evaluate", TICKET)).answers.team.choice, "billing");
  assert.equal((await use(page, "capabilities")).backends[0].ready, true);
});

test("an agent cannot use the relay that the user turned on", async (t) => {
  const mock = await startMock();
  t.after(mock.close);
  const { page } = await visit(t, { initScript: STAND_IN, allow: [mock.url] });
  await ask(page);
  await turnRelayOn(page, mock.url);
  const routing = { allow_remote: true, escalate_below: 1 };
  const { provenance } = await use(page, "evaluate", { ...TICKET, routing });
  assert.deepEqual([provenance.remote, mock.requests], [false, []]);
});

test("a browser that refuses the tools leaves the page working", async (t) => {
  const initScript = "document.modelContext = { registerTool() { throw new TypeError('No'); } }";
  const { page } = await visit(t, { initScript });
  await button(page, "Relay off").click();
  await page.getByRole("dialog").waitFor();
});
