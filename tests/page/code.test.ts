import assert from "node:assert/strict";
import { test } from "node:test";
import { linkedProject } from "../cli/support.ts";
import { isFirefox } from "../support/browser.ts";
import { startMock } from "../support/mock-backends.ts";
import { useEmptyCache } from "../support/packs.ts";
import {
  ask,
  barsOf,
  button,
  copiedCode,
  field,
  question,
  run,
  runSnippet,
  sees,
  turnRelayOn,
  usePage,
} from "./support.ts";

const visit = usePage();
useEmptyCache();

const AWKWARD = 'My parcel\'s "lost": `$(echo x)` \\n </script>\nREQUEST\nWhere is it? 📦';

const runModule = async (code: string, variables = {}) =>
  JSON.parse(await runSnippet(code, variables));

test("both snippets run, and give the page's answers", async (t) => {
  const { page } = await visit(t);
  await field(page, "Text to ask about").fill(AWKWARD);
  await field(question(page, 1), "Name").fill("__proto__");
  await ask(page);
  const bars = await barsOf(page, "__proto__");

  const fromModule = await runModule(await copiedCode(page));
  const command = await run("sh", ["-c", await copiedCode(page, "Command")], {
    cwd: linkedProject(),
  });
  for (const answers of [fromModule, JSON.parse(command.stdout).answers]) {
    assert.deepEqual(Object.keys(answers), ["__proto__", "refund", "urgency"]);
    const [{ probabilities }] = Object.values<{ probabilities: Record<string, number> }>(answers);
    // Node and the browser may run different kernel tiers.
    for (const [label, share] of bars) assert.ok(Math.abs(probabilities[label] - share) < 0.02);
  }
});

test("a relay's snippet takes its key from the environment", async (t) => {
  const apiKey = "sk-never-copied";
  const mock = await startMock({ apiKey });
  t.after(() => mock.close());
  const { page } = await visit(t, { allow: [mock.url] });
  await field(page, "Text to ask about").fill(AWKWARD);
  await turnRelayOn(page, mock.url, apiKey);
  const code = await copiedCode(page);
  assert.ok(!code.includes(apiKey));
  assert.equal((await runModule(code, { RELAY_API_KEY: apiKey })).team.type, "choice");
  assert.equal(JSON.parse(mock.requests[0].text).state, AWKWARD);
});

test("Copy puts the code on the clipboard", async (t) => {
  // Browsers allow this by themselves, but Chromium's headless shell does not.
  const context = isFirefox ? {} : { permissions: ["clipboard-write"] };
  const { page } = await visit(t, { context });
  await button(page, "Copy as code").click();
  const code = await field(page, "Code").inputValue();
  await button(page, "Copy").click();
  await sees(page, "Copied");
  await page.keyboard.press("Escape");
  await field(page, "Text to ask about").fill("");
  await page.keyboard.press("ControlOrMeta+v");
  assert.equal(await field(page, "Text to ask about").inputValue(), code);
});
