// It quantizes a preset from its sources, as a release does.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { checkReplaceable, writeRelease } from "../../scripts/release/folder.ts";
import { TICKET } from "../sdk/support.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { partFiles, scratchFolder } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { emptyProject, runIn, writeFiles } from "./support.ts";

const NOT_OURS = /is not an earlier release's folder/;

const out = scratchFolder();
const { tarball } = await writeRelease(out, { commit: "test", dirty: false }, ["tiny"]);
const host = await serve({
  mounts: { "/": out },
  headers: { "access-control-allow-origin": "*" },
});
after(host.close);
const model = `${host.url}/models/tiny/`;
const project = emptyProject();
await runIn(project, ["npm", "install", "--offline", join(out, tarball)]);

test("the folder holds the pack and its licences, and sha256sum confirms every file", async () => {
  const pack = join(out, "models/tiny");
  const files = [...new Set(partFiles(pack)), "licences.txt", "manifest.json"].sort();
  assert.deepEqual(readdirSync(pack).sort(), files);
  const paths = [...files.map((file) => `models/tiny/${file}`), tarball, "release.json"];
  assert.equal(
    await runIn(out, ["sha256sum", "--check", "SHA256SUMS"], { LC_ALL: "C" }),
    paths.map((path) => `${path}: OK\n`).join(""),
  );
});

test("the installed tarball loads the pack from a static host, in Node", async () => {
  const script = `
    import { load } from "offhand";
    const offhand = await load({ model: "${model}" });
    const { answers } = await offhand.evaluate(${JSON.stringify(TICKET)});
    console.log(answers.team.choice, (await offhand.capabilities()).backends[0].tasks.sort().join());
    await offhand.dispose();`;
  writeFiles(project, { "main.js": script });
  const output = await runIn(project, ["node", "main.js"], { OFFHAND_CACHE: scratchFolder() });
  assert.equal(output, "billing call,embed,evaluate,extract\n");
});

test("and in a page of another origin", async (t) => {
  const site = await serve({
    mounts: { "/": join(project, "node_modules/offhand/dist") },
    pages: { "/": "<title>Release</title>" },
  });
  const browser = await launchBrowser();
  t.after(() => Promise.all([browser.close(), site.close()]));
  const page = await openPage(await browser.newContext(), `${site.url}/`);
  const choice = await page.evaluate(
    async ({ model, request }) => {
      const { load } = await import("/sdk/index.js");
      return (await (await load({ model })).evaluate(request)).answers.team.choice;
    },
    { model, request: TICKET },
  );
  assert.equal(choice, "billing");
});

test("a release replaces only its own folder, untouched, and only once it is whole", async () => {
  const out = join(scratchFolder(), "release");
  const dirty = await writeRelease(out, { commit: "a", dirty: true }, []);
  assert.match(dirty.tarball, /-dirty\.tgz$/);
  const clean = await writeRelease(out, { commit: "b", dirty: false }, []);
  assert.deepEqual(readdirSync(out).sort(), ["SHA256SUMS", clean.tarball, "release.json"]);
  await assert.rejects(writeRelease(out, { commit: "c", dirty: false }, ["absent"]), /absent/);
  assert.deepEqual(JSON.parse(readFileSync(join(out, "release.json"), "utf8")), clean);

  writeFiles(out, { ".git/HEAD": "mine" });
  await assert.rejects(writeRelease(out, clean, []), NOT_OURS);
  assert.ok(existsSync(join(out, ".git/HEAD")), "Another's file was removed.");
  assert.deepEqual(readdirSync(dirname(out)), ["release"]);
  rmSync(join(out, ".git"), { recursive: true });

  const link = join(scratchFolder(), "link");
  symlinkSync(out, link);
  await assert.rejects(checkReplaceable(link), NOT_OURS);
  renameSync(link, join(out, "link"));
  await assert.rejects(checkReplaceable(out), NOT_OURS);
  rmSync(join(out, "link"));
  await checkReplaceable(out);
  await assert.rejects(checkReplaceable(writeFiles(out, { [clean.tarball]: "mine" })), NOT_OURS);
});
