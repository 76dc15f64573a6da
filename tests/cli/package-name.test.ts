// The name "offhand" on npm is not ours, so nothing that we tell people to run may look it up.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { root } from "../../scripts/setup/paths.ts";
import { commandSnippet } from "../../web/page/code/snippet.ts";
import { configFile } from "../server/support.ts";
import { scratchFolder } from "../support/packs.ts";
import { linkedProject } from "./support.ts";

const NAME = String.raw`(?<![\w./@-])offhand(?![\w/-]|\.\w)`;
const LOOK_UPS = [
  // Even with --no, npx asks the registry, and runs a copy that is in its own cache.
  String.raw`\b(npx|pnpx|bunx|dlx|npm (exec|x))\b[^\n\x60]*?${NAME}`,
  String.raw`"command":\s*"(npx|pnpx|bunx|npm|pnpm|yarn)\b`,
  String.raw`\b(npm|pnpm|yarn|bun) (install|i|add|update|link|pack)\b[^\n\x60&|;]*?${NAME}`,
  String.raw`"offhand":\s*"(?!file:|\.|/|dist/)`,
  String.raw`(npm:|npm/|unpkg\.com/|esm\.(sh|run)/|skypack\.dev/|npmjs\.(com|org)/(package/)?)offhand\b`,
].map((source) => new RegExp(source));

const lookUpIn = (text: string) => LOOK_UPS.flatMap((pattern) => pattern.exec(text)?.[0] ?? []);

test("the scan knows a look-up from a path", () => {
  for (const bad of [
    "npx offhand pack",
    "npx --no -- offhand",
    "npm exec --package=offhand",
    '"command": "npx",\n"args": ["offhand"]',
    "npm i -D offhand@latest",
    '"offhand": "^0.1.0"',
    "https://cdn.jsdelivr.net/npm/offhand/dist/sdk/index.js",
  ]) {
    assert.notDeepEqual(lookUpIn(bad), [], bad);
  }
  assert.deepEqual(lookUpIn("npm install /path/to/offhand ./offhand-0.1.0.tgz"), []);
});

test("no doc, example, snippet or message fetches the package by its name", () => {
  const search = ["grep", "-Ilz", "offhand", "--", ".", ":!tests"];
  const files = execFileSync("git", search, { cwd: root, encoding: "utf8" }).split("\0");
  assert.ok(files.includes("README.md"));
  const found = files
    .filter(Boolean)
    .flatMap((file) => lookUpIn(readFileSync(join(root, file), "utf8")).map((at) => [file, at]));
  assert.deepEqual(found, []);
});

test("the documented MCP configuration starts the server from any folder", async (t) => {
  const docs = readFileSync(join(root, "docs/reference/command.md"), "utf8");
  const [, json = ""] = /```json\n(\{\s*"mcpServers".*?)```/s.exec(docs) ?? [];
  const { command, args } = JSON.parse(json.replace("/path/to/project", linkedProject())).mcpServers
    .offhand;
  // In place of the preset, which would be downloaded.
  args.splice(args.indexOf("--model"), 2, "--config", configFile({ model: null }));
  const client = new Client({ name: "editor", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, cwd: scratchFolder() }));
  t.after(() => client.close());
  assert.equal((await client.listTools()).tools.length, 4);
});

test("the page's command runs the installed copy", () => {
  const snippet = commandSnippet({ task: "evaluate", request: { id: 7 } }, scratchFolder());
  const script = `{ ${snippet}} 2> /dev/null || true`;
  const printed = execFileSync("sh", ["-c", script], { cwd: linkedProject(), encoding: "utf8" });
  assert.equal(JSON.parse(printed).id, 7);
});
