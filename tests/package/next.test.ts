// Static exports of Next.js, built by Turbopack.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { after, test } from "node:test";
import { TICKET } from "../sdk/support.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { ensurePack, scratchFolder } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { emptyProject, installTarball, runIn, shareInstall, writeFiles } from "./support.ts";

const tiny = await ensurePack("tiny");
const { project: installed } = await installTarball();
const browser = await launchBrowser();
after(() => browser.close());

const APP = {
  "app/layout.js":
    'export default ({ children }) => <html lang="en"><body>{children}</body></html>;',
  "app/page.js": `"use client";
    import { OffhandError } from "offhand";
    import { useAnswer, useOffhand } from "offhand/react";
    export default function Page() {
      const options = { model: "./model/", tasks: ["evaluate"], threads: 2 };
      const { offhand, status, error } = useOffhand(options);
      const { response } = useAnswer(offhand, "evaluate", ${JSON.stringify(TICKET)});
      const refused = useAnswer(offhand, "evaluate", { state: "", questions: {} });
      if (error) return <output>{error.message}</output>;
      if (!response || !refused.error) return <p>{status}</p>;
      const { answers, provenance } = response;
      const isOurs = String(refused.error instanceof OffhandError);
      return <output>{answers.team.choice} on {provenance.threads}, {isOurs}</output>;
    }`,
  "app/answer.json/route.js": `import { load } from "offhand";
    export const dynamic = "force-static";
    export async function GET() {
      const offhand = await load({ model: ${JSON.stringify(tiny)}, tasks: ["evaluate"] });
      return Response.json(await offhand.evaluate(${JSON.stringify(TICKET)}).finally(offhand.dispose));
    }`,
};
const project = writeFiles(
  shareInstall(installed, emptyProject(), "next", "react", "react-dom"),
  APP,
);
const out = join(project, "out");

async function build(settings: object): Promise<void> {
  // Turbopack follows no link out of its root, and Next.js itself is linked from the checkout.
  const config = { output: "export", turbopack: { root: parse(project).root }, ...settings };
  writeFiles(project, { "next.config.js": `export default ${JSON.stringify(config)};` });
  const env = { NEXT_TELEMETRY_DISABLED: "1", OFFHAND_CACHE: scratchFolder() };
  const log = await runIn(project, ["node", "node_modules/next/dist/bin/next", "build"], env);
  assert.match(log, /Turbopack/);
}

async function visit(t, base: string) {
  const mounts = { [base]: out, [`${base}model/`]: tiny };
  const server = await serve({ mounts, isolated: true });
  const context = await browser.newContext();
  t.after(() => Promise.all([context.close(), server.close()]));
  const page = await openPage(context, server.url + base);
  return { shown: await page.locator("output").textContent(), requests: server.requests };
}

test("Next.js: a page is prerendered and then answers with threads, and a route loads in Node", async (t) => {
  await build({});
  assert.match(readFileSync(join(out, "index.html"), "utf8"), /<p>loading<\/p>/);
  assert.equal((await visit(t, "/")).shown, "billing on 2, true");

  const { answers } = JSON.parse(readFileSync(join(out, "answer.json"), "utf8"));
  assert.equal(answers.team.choice, "billing");
  const scripts = readdirSync(join(out, "_next/static/media")).filter((name) => /js$/.test(name));
  const names = scripts.map((name) => name.split(".")[0]).sort();
  assert.deepEqual(names, ["offhand-webgpu", "worker"], "none of Node's files is published");
});

test("Next.js: and under a basePath, with its assets on another origin", async (t) => {
  const headers = {
    "access-control-allow-origin": "*",
    "cross-origin-resource-policy": "cross-origin",
  };
  const cdn = await serve({ mounts: { "/": out }, headers });
  t.after(() => cdn.close());
  await build({ basePath: "/shop", assetPrefix: cdn.url });
  const { shown, requests } = await visit(t, "/shop/");
  assert.equal(shown, "billing on 2, true");
  assert.deepEqual(
    requests.filter((path) => path.includes("/_next/")),
    [],
  );
});
