// What `pack` and `site` remove from a folder that they share with other people.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fixture } from "../sdk/support.ts";
import { partFiles, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { runCommand, startCommand } from "./support.ts";

useEmptyCache();
const source = fixture("tiny-qwen2");
const listing = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
const hashed = (digit: string) => `${digit.repeat(64)}.bin`;

function plant(folder: string, names: string[]): string[] {
  for (const name of names) writeFileSync(join(folder, name), "mine");
  return names;
}

/** Kills the command as it is about to rename or remove a file whose path matches. */
async function killAt(method: "rename" | "rm", path: RegExp, args: string[], env = {}) {
  const hook = join(scratchFolder(), "hook.cjs");
  const code = `const fs = require("node:fs/promises");
    const real = fs.${method};
    fs.${method} = (...args) => {
      if (args.some((arg) => ${path}.test(arg))) process.kill(process.pid, "SIGKILL");
      return real(...args);
    };`;
  writeFileSync(hook, code);
  const child = startCommand(args, { ...env, NODE_OPTIONS: `--require "${hook}"` });
  assert.deepEqual(await once(child, "close"), [null, "SIGKILL"]);
}

test("pack removes its own parts and a killed run's, and nobody else's", async () => {
  const out = scratchFolder();
  const others = plant(out, [hashed("a"), `${hashed("b")}.x1.partial`, "notes.1.partial"]);
  const packing = (bits: string) => ["pack", source, "--out", out, "--bits", bits];
  async function packWhole(bits: string) {
    assert.equal((await runCommand(packing(bits))).status, 0);
    assert.deepEqual(listing(out), [...partFiles(out), "manifest.json", ...others].sort());
  }
  await packWhole("7");
  await killAt("rename", /\.bin$/, packing("6"));
  await killAt("rename", /manifest\.json$/, packing("5"));
  await killAt("rm", /\.bin$/, packing("4"));
  await packWhole("3");
});

test("site clears what a killed run left, in its folder and in the temporary one", async () => {
  const [out, clean, TMPDIR] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const site = (folder: string) => ["site", "--out", folder, "--model", source];
  const others = plant(out, ["notes.txt.12.partial", "index.html.partial"]);
  const running = plant(TMPDIR, [`.offhand-${process.pid}-0123456789ab.partial`]);
  await killAt("rename", /\.wasm$/, site(out), { TMPDIR });
  plant(out, ["index.html.4242.partial"]);
  assert.equal(listing(out).filter((name) => name.endsWith(".partial")).length, 4);
  assert.equal(readdirSync(TMPDIR).length, 2);

  await runCommand(site(out), "", { TMPDIR });
  await runCommand(site(clean));
  assert.deepEqual(listing(out), [...listing(clean), ...others].sort());
  assert.deepEqual(readdirSync(TMPDIR), running);
});
