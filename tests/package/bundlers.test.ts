import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import * as vite from "vite";
import webpack from "webpack";
import { TICKET } from "../sdk/support.ts";
import { launchBrowser, openPage, STRICT_CSP } from "../support/browser.ts";
import { ensurePack, scratchFolder } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { emptyProject, installTarball, shareInstall, writeFiles } from "./support.ts";

const tiny = await ensurePack("tiny");
const browser = await launchBrowser();
after(() => browser.close());

const pageWith = (script: string) => `<!doctype html><title>App</title><body>${script}</body>`;
const APP = {
  "index.html": pageWith('<script type="module" src="./src/index.js"></script>'),
  "src/index.js": `import { load } from "offhand";
    const show = (textContent) =>
      document.body.append(Object.assign(document.createElement("output"), { textContent }));
    load({ model: "./model/", tasks: ["evaluate"], threads: 2 })
      .then((offhand) => offhand.evaluate(${JSON.stringify(TICKET)}))
      .then(({ answers, provenance }) => answers.team.choice + " on " + provenance.threads, String)
      .then(show);`,
};
const project = writeFiles(shareInstall((await installTarball()).project, emptyProject()), APP);

const VITE = { root: project, configFile: false, logLevel: "error" } as const;

async function answerAt(url: string): Promise<string> {
  const context = await browser.newContext();
  try {
    const page = await openPage(context, url);
    return await page.locator("output").textContent();
  } finally {
    await context.close();
  }
}

/** Serves a build at `base` and nowhere else, under a strict policy. */
async function answerFrom(folder: string, base: string, options = {}): Promise<string> {
  const mounts = { [base]: folder, [`${base}model/`]: tiny };
  const headers = { "content-security-policy": STRICT_CSP };
  const server = await serve({ mounts, headers, ...options });
  return answerAt(server.url + base).finally(server.close);
}

async function viteBuild(base?: string): Promise<string> {
  const outDir = scratchFolder();
  await vite.build({ ...VITE, base, build: { outDir } });
  return outDir;
}

test("Vite: a production build works at the root, with threads", async () => {
  const build = await viteBuild();
  assert.equal(await answerFrom(build, "/", { isolated: true }), "billing on 2");

  const scripts = readdirSync(join(build, "assets")).filter((name) => name.endsWith(".js"));
  assert.equal(scripts.length, 3, "the app, the worker and the WebGPU code");
  for (const name of scripts) {
    const code = readFileSync(join(build, "assets", name), "utf8");
    assert.doesNotMatch(code, /jsonrpc|serviceWorker|node:fs/);
  }
});

test("Vite: and under a sub-path, with an absolute or a relative base", async () => {
  for (const base of ["/shop/app/", "./"]) {
    assert.equal(await answerFrom(await viteBuild(base), "/shop/app/"), "billing on 1");
  }
});

test("Vite: the development server works", async (t) => {
  mkdirSync(join(project, "public"));
  symlinkSync(tiny, join(project, "public/model"));
  const server = await vite.createServer({ ...VITE, server: { host: "127.0.0.1", port: 0 } });
  t.after(() => server.close());
  await server.listen();
  assert.equal(await answerAt(server.resolvedUrls.local[0]), "billing on 1");
});

test("webpack: one production build works at the root and under a sub-path", async () => {
  const stats = await promisify(webpack)({
    context: project,
    mode: "production",
    output: { path: join(project, "dist") },
  });
  const { errors, warnings } = stats.toJson({ all: false, errors: true, warnings: true });
  // It warns of any file over 244 KiB.
  const complaints = [...errors, ...warnings].filter(
    ({ message }) => !/size limit|performance recommendations/.test(message),
  );
  assert.deepEqual(complaints, []);

  const html = pageWith('<script src="main.js"></script>');
  const build = writeFiles(join(project, "dist"), { "index.html": html });
  assert.equal(await answerFrom(build, "/", { isolated: true }), "billing on 2");
  assert.equal(await answerFrom(build, "/shop/app/"), "billing on 1");
});
