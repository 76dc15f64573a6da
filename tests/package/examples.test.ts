import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { ensureHubFolder, hubCache } from "../../scripts/setup/hub.ts";
import { root } from "../../scripts/setup/paths.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { scratchFolder } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { installTarball, runIn, shareInstall, untilText } from "./support.ts";

const { project } = await installTarball();
const browser = await launchBrowser();
after(() => browser.close());

// The examples name the preset, as a user would. The first converts it and the rest find it cached.
for (const source of ["deberta-v3-xsmall", "e5-small-v2"]) await ensureHubFolder(source);
const env = { HF_HUB_CACHE: hubCache, OFFHAND_CACHE: scratchFolder() };

const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

function copyExample(name: string, ...packages: string[]): string {
  const folder = scratchFolder();
  const filter = (path: string) => !/\/(node_modules|site|dist|public)$/.test(path);
  cpSync(join(root, "docs/examples", name), folder, { recursive: true, filter });
  // The checkout's copies stand in for the example's, so they must be the same versions.
  const { dependencies, devDependencies } = readJson(folder, "package.json");
  const { offhand: _, ...others } = { ...dependencies, ...devDependencies };
  const pinned = readJson(root, "package.json").devDependencies;
  for (const [one, version] of Object.entries(others)) assert.equal(version, pinned[one], one);
  return shareInstall(project, folder, ...packages);
}

/** As GitHub Pages would: under the repository's name, with no special headers. */
async function visit(t, folder: string) {
  const server = await serve({ mounts: { "/repo/": folder } });
  const context = await browser.newContext();
  t.after(() => Promise.all([context.close(), server.close()]));
  return { server, page: await openPage(context, `${server.url}/repo/`) };
}

test("the Node script gives each line a team, or says why not", async () => {
  const output = await runIn(copyExample("node-script"), ["npm", "start", "--silent"], env);
  const rows = output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    rows.map(({ team, refused }) => team ?? refused),
    ["billing", "shipping", "unreadable", "account"],
  );
});

test("the support form routes with a head that its build teaches", async (t) => {
  const folder = copyExample("support-form");
  await runIn(folder, ["npm", "run", "build"], env);
  const { question } = readJson(folder, "site/routing.json");
  assert.ok(question.head && !question.examples);

  const { page } = await visit(t, join(folder, "site"));
  await untilText(page, "output", /stays on this device/);
  for (const [message, team] of [
    ["I was charged twice for March.", "billing"],
    ["Where is my parcel? It was due on Monday.", "shipping"],
    ["I cannot log in with my password.", "account"],
  ]) {
    await page.getByLabel("How can we help?").fill(message);
    await untilText(page, "output", new RegExp(team));
    assert.equal(await page.getByLabel("Team").inputValue(), team);
  }
  await page.getByLabel("How can we help?").fill("주문한 물건이 아직 도착하지 않았어요.");
  await untilText(page, "output", /choose a team/);
  assert.equal(await page.getByLabel("Team").inputValue(), "");
});

const commandBar = copyExample("command-bar", "react", "react-dom", "vite", "@types");
symlinkSync("../vite/bin/vite.js", join(commandBar, "node_modules/.bin/vite"));

test("the React app type-checks, and renders on a server without loading", async () => {
  await runIn(commandBar, ["node", join(root, "node_modules/typescript/bin/tsc")]);
  const script = `
    import { createElement } from "react";
    import { renderToString } from "react-dom/server";
    import { runnerImport } from "vite";
    const { App } = (await runnerImport("./src/app.tsx")).module;
    process.on("worker", () => process.exit(1));
    console.log(renderToString(createElement(App)));`;
  const html = await runIn(commandBar, ["node", "--input-type=module", "--eval", script]);
  assert.match(html, /<output>Loading the model<\/output>/);
});

test("the React app's command bar calls its tools with the host gone", async (t) => {
  await runIn(commandBar, ["npm", "run", "build"], env);
  const { server, page } = await visit(t, join(commandBar, "dist"));
  const say = async (command: string, reply: RegExp) => {
    await page.getByLabel("Command").fill(command);
    await page.keyboard.press("Enter");
    await untilText(page, "output", reply);
  };
  await untilText(page, "output", /^Try/);
  await say("add milk to the list", /add_item\(milk\)/);
  await page.evaluate(async () => void (await navigator.serviceWorker.ready));

  // The GPU's code is stored only once something has asked for it.
  const gpuCode = readdirSync(join(commandBar, "dist/assets")).find((name) => /webgpu/.test(name));
  const fetchGpuCode = () =>
    page.evaluate(async (url) => (await fetch(url)).ok, `assets/${gpuCode}`);
  await page.reload();
  assert.doesNotMatch(`${server.requests}`, /webgpu/);
  assert.ok(await fetchGpuCode(), "the build has the GPU's code");

  await server.close();
  await page.reload();
  assert.ok(await fetchGpuCode(), "it is there offline");
  await untilText(page, "output", /^Try/);
  await say("switch to the dark theme", /set_theme\(dark\)/);
  assert.equal(await page.locator("main").evaluate((main) => main.style.colorScheme), "dark");
  await say("remove milk from the list", /remove_item\(milk\)/);
  assert.deepEqual(await page.getByRole("listitem").allTextContents(), []);
  await page.getByRole("button", { name: "Undo" }).click();
  assert.deepEqual(await page.getByRole("listitem").allTextContents(), ["milk"]);
});
