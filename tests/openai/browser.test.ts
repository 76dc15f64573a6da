import assert from "node:assert/strict";
import { test } from "node:test";
import { build } from "esbuild";
import { distDir, root } from "../../scripts/setup/paths.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { ensurePack, scratchFolder } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { WEATHER } from "./support.ts";

const CLIENTS = `
  export { default as OpenAI } from "openai";
  export { createOpenAI } from "@ai-sdk/openai";
  export { jsonSchema, stepCountIs, streamText, tool } from "ai";`;

test("in a page, both clients run with their own addresses and no server", async (t) => {
  const outdir = scratchFolder();
  await build({
    stdin: { contents: CLIENTS, resolveDir: root },
    bundle: true,
    format: "esm",
    outdir,
  });
  const site = await serve({
    mounts: { "/": distDir, "/tiny/": await ensurePack("tiny"), "/clients/": outdir },
    pages: { "/": "<title>Clients</title>" },
  });
  const browser = await launchBrowser();
  t.after(() => Promise.all([browser.close(), site.close()]));
  const context = await browser.newContext();
  const page = await openPage(context, `${site.url}/`);
  const sent: string[] = [];
  await context.route(
    ({ origin }) => origin !== site.url,
    (route) => {
      sent.push(route.request().url());
      return route.abort();
    },
  );

  const answers = await page.evaluate(
    async ({ modules, definition }) => {
      const [{ load }, { createFetch }, clients] = await Promise.all(
        modules.map((one) => import(one)),
      );
      const settings = { fetch: createFetch(load({ model: "/tiny/" })), apiKey: "none" };
      const client = new clients.OpenAI({ ...settings, dangerouslyAllowBrowser: true });
      const { data } = await client.embeddings.create({ model: "tiny", input: "a kitten" });
      const weather = clients.tool({
        description: definition.description,
        inputSchema: clients.jsonSchema(definition.parameters),
        execute: async ({ city }) => `It is raining in ${city}.`,
      });
      const { text } = clients.streamText({
        model: clients.createOpenAI(settings).chat("tiny"),
        prompt: "What is the weather in San Francisco?",
        tools: { [definition.name]: weather },
        stopWhen: clients.stepCountIs(3),
      });
      return [data[0].embedding.length, await text];
    },
    {
      modules: ["/sdk/index.js", "/sdk/fetch.js", "/clients/stdin.js"],
      definition: WEATHER.function,
    },
  );
  assert.deepEqual(answers, [384, "It is raining in San Francisco."]);
  assert.deepEqual(sent, []);
});
