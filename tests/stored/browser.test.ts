// The page and the SDK open what release 0.1.0 left in a browser. One site has the release's small
// pack. In the other, that pack's name has passed to other weights, as a preset's may.

import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, type TestContext, test } from "node:test";
import Papa from "papaparse";
import type { Browser, Page } from "playwright-core";
import { distDir } from "../../scripts/setup/paths.ts";
import { chooseFile, estimate, exported } from "../page/batch-support.ts";
import {
  ask,
  barsOf,
  button,
  download,
  field,
  open,
  question,
  sees,
  serveSite,
  verdictOf,
  watch,
  writeSite,
} from "../page/support.ts";
import { launchBrowser, openPage, STRICT_CSP } from "../support/browser.ts";
import { misbehave, on } from "../support/faults.ts";
import { ensurePack, readManifest, scratchFolder } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { DESK_ROWS } from "../toolkit/desks.ts";
import { assertHolds, jsonLines, stored, storedFolder, storedJson, storedText } from "./support.ts";

const [site, updatedSite, smallPack] = [scratchFolder(), scratchFolder(), storedFolder("pack")];
let browser: Browser;
before(async () => {
  await writeSite(site, [smallPack]);
  const newPack = scratchFolder();
  cpSync(await ensurePack("tiny"), newPack, { recursive: true });
  const manifest = { ...readManifest(newPack), name: "small" };
  writeFileSync(join(newPack, "manifest.json"), JSON.stringify(manifest));
  await writeSite(updatedSite, [newPack]);
  browser = await launchBrowser();
});
after(() => browser?.close());

async function newContext(t: TestContext) {
  const context = await browser.newContext();
  t.after(() => context.close());
  return context;
}

async function visit(t: TestContext, { hash = "", initScript = "", folder = site }) {
  const page = await (await newContext(t)).newPage();
  const { server, url } = await serveSite(t, folder);
  server.fault = on("service-worker.js", misbehave.notFound);
  await watch(t, page, [server.url]);
  if (initScript) await page.addInitScript(initScript);
  await page.goto(url + hash);
  return page;
}

function restoreLocalStorage(json: string) {
  for (const [key, value] of Object.entries(JSON.parse(json))) localStorage.setItem(key, value);
}

/** Requests to open a database are served in order, so the page's own finds it filled. */
function restoreDatabases(json: string) {
  const databases = JSON.parse(json, (_, value) =>
    value?.Uint8Array ? Uint8Array.from(atob(value.Uint8Array), (c) => c.charCodeAt(0)) : value,
  );
  for (const { name, version, stores } of databases) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const { name, keyPath, records } of stores) {
        const store = opening.result.createObjectStore(name, { keyPath });
        for (const record of records) store.put(record);
      }
    };
    opening.onsuccess = () => opening.result.close();
  }
}

/** Firefox also runs an init script in the blank page of a new tab, which has no storage. */
const restoring = (restore: (json: string) => void, json: string) =>
  `if (location.host) (${restore})(${JSON.stringify(json)})`;

async function assertHeadAnswersAsBefore(page: Page) {
  const { state, bars } = storedJson("page/answers.json");
  await field(page, "Text to ask about").fill(state);
  await ask(page);
  assertHolds(Object.fromEntries(await barsOf(page, "desk")), bars, "desk");
}

async function assertTemplatesAreWhole(page: Page) {
  const { templates } = JSON.parse((await download(button(page, "Export all"))).text);
  assertHolds(templates, storedJson("page/exported-templates.json").templates, "templates", 0);
}

test("saved templates and examples are whole, and a head answers as it did", async (t) => {
  const initScript = restoring(restoreLocalStorage, storedText("page/local-storage.json"));
  const page = await visit(t, { initScript });
  await button(page, "Templates").click();
  await assertTemplatesAreWhole(page);

  await button(page, /^Desks/).click();
  await assertHeadAnswersAsBefore(page);
  await button(question(page, 2), /examples$/i).click();
  const { text } = await download(button(page, "Export"));
  assertHolds(jsonLines(text), jsonLines(storedText("page/exported-examples.jsonl")), "examples");
});

test("an exported file of templates is imported whole", async (t) => {
  const page = await visit(t, {});
  await button(page, "Templates").click();
  await page.getByLabel("Import").setInputFiles(stored("page/exported-templates.json"));
  await assertTemplatesAreWhole(page);
});

test("a share link opens with its head", async (t) => {
  const { hash } = new URL(storedText("page/link.txt"));
  await assertHeadAnswersAsBefore(await visit(t, { hash }));
});

/** Without the column of messages, whose wording may change. */
const rowsOf = (csv: string) =>
  Papa.parse(csv, { header: true, dynamicTyping: true, skipEmptyLines: true }).data.map(
    ({ error: _error, ...row }) => row,
  );

test("a saved batch has its file and its finished rows, and resumes", async (t) => {
  const initScript = restoring(restoreDatabases, storedText("page/indexed-db.json"));
  const page = await visit(t, { hash: "#batch", initScript });
  const rows = async () => rowsOf((await download(button(page, "Export CSV"))).text);
  assertHolds(await rows(), rowsOf(storedText("page/batch-paused.csv")), "paused", 0);

  await button(page, /resume$/i).click();
  await sees(page, "Finished.");
  // `tier` is fitted afresh on the batch's examples, and a better fit may give other figures.
  const finished = rowsOf(storedText("page/batch-finished.csv")).map(
    ({ "tier score": _score, "tier confidence": _confidence, ...row }) => row,
  );
  assertHolds(await rows(), finished, "finished");

  await button(page, "Change settings").click();
  await button(page, "Delete the answers").click();
  await sees(page, "9 rows, 2 columns");
});

const DESK_EXAMPLES = DESK_ROWS.slice(0, 12).map((row) => {
  const [state, label] = row.split(",");
  return { state, label };
});
const RENEWED = "The head of “desk” was for another model, so it was made again for small";

/** Opens the template that was taught on the release's `tiny`, with these examples in the browser. */
async function openTaught(t: TestContext, examples: typeof DESK_EXAMPLES) {
  const question = { id: "desk", type: "choice", instructions: "Which desk should get this?" };
  const set = JSON.stringify({ format: "offhand-examples", version: 1, question, examples });
  const storage = { [`offhand:examples:choice:${question.instructions}`]: set };
  const initScript = restoring(restoreLocalStorage, JSON.stringify(storage));
  const page = await visit(t, { initScript, folder: updatedSite });
  await button(page, "Templates").click();
  await page.getByLabel("Import").setInputFiles(stored("templates/taught.json"));
  await button(page, /^Desks/).click();
  return page;
}

async function assertHeadIsRefusedAndKept(page: Page) {
  await button(page, /^(Ask|Download .* and ask)$/).click();
  await sees(page, "No answer");
  await sees(question(page, 1), "The head was made for the tiny-1 model");
  await button(page, "Share").click();
  const { templates } = JSON.parse((await download(button(page, "Export as a file"))).text);
  assertHolds(templates, storedJson("templates/taught.json").templates, "templates", 0);
}

test("a head for other weights is taught again from its examples, which can be undone", async (t) => {
  const page = await openTaught(t, DESK_EXAMPLES);
  await field(page, "Text to ask about").fill("The courier has lost my package.");
  await ask(page);
  await sees(page, `${RENEWED} from your 12 examples.`);
  assert.equal(await verdictOf(page, "desk"), "south");

  await page.locator(".toast", { hasText: RENEWED }).getByRole("button", { name: "Undo" }).click();
  await assertHeadIsRefusedAndKept(page);
});

test("a head with too few examples to stand in for it names its model, and stays", async (t) => {
  await assertHeadIsRefusedAndKept(await openTaught(t, DESK_EXAMPLES.slice(0, 1)));
});

test("a new batch teaches such a head again too", async (t) => {
  const page = await openTaught(t, DESK_EXAMPLES);
  await open(page, "Batch");
  await chooseFile(page, "rows.csv", "text\nThe courier has lost my package.");
  await estimate(page);
  await sees(page, "Finished.");
  await sees(page, RENEWED);
  assert.equal((await exported(page))[0]["desk answer"], "south");
  assert.equal(await page.getByText("not the ones that this batch asks").count(), 0);
});

async function resumeOnOtherWeights(t: TestContext, databases: string) {
  const initScript = restoring(restoreDatabases, databases);
  const page = await visit(t, { hash: "#batch", initScript, folder: updatedSite });
  await button(page, /resume$/i).click();
  return page;
}

test("a saved batch whose head is for other weights says so, and uses up no row", async (t) => {
  const page = await resumeOnOtherWeights(t, storedText("page/indexed-db.json"));
  await sees(page, /The head was made for .* model/);
  const { text } = await download(button(page, "Export CSV"));
  assertHolds(rowsOf(text), rowsOf(storedText("page/batch-paused.csv")), "paused", 0);
});

test("one that holds the head's examples goes on, and says that its model changed", async (t) => {
  const examples = DESK_EXAMPLES.map(({ state, label }) => ({ state, answer: label }));
  const databases = JSON.stringify(storedJson("page/indexed-db.json"), (_, value) =>
    value?.head ? { ...value, examples } : value,
  );
  const page = await resumeOnOtherWeights(t, databases);
  await sees(page, "Finished.");
  await sees(page, RENEWED);
  await sees(page, "The model small has changed since this batch began");
});

test("a cached pack is listed whole, and loads with its host gone", async (t) => {
  // The policy lets the page and its worker ask no other host.
  const server = await serve({
    mounts: { "/sdk/": join(distDir, "sdk") },
    pages: { "/": "<!doctype html>" },
    headers: { "content-security-policy": STRICT_CSP },
  });
  t.after(() => server.close());
  const page = await openPage(await newContext(t), server.url);
  for (const [name, urls] of Object.entries(storedJson("cache/browser.json"))) {
    for (const url of urls) {
      const folder = url.endsWith(".json") ? stored("cache/models-v1") : smallPack;
      await page.evaluate(
        async ([name, url, base64]) => {
          const bytes = Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));
          await (await caches.open(name)).put(url, new Response(bytes));
        },
        [name, url, readFileSync(join(folder, url.split("/").at(-1)), "base64")],
      );
    }
  }

  const { listed, request, answers } = storedJson("cache/answers.json");
  const entry = listed.find(({ model }) => model === "small");
  const list = await page.evaluate(async () => (await import("/sdk/index.js")).cache.list());
  assertHolds(list, [entry], "the list");
  const response = await page.evaluate(
    async ([model, request]) => {
      const offhand = await (await import("/sdk/index.js")).load({ model });
      return offhand.evaluate(request).finally(() => offhand.dispose());
    },
    [entry.key, request],
  );
  assertHolds(response.answers, answers[entry.key], entry.key);
});
