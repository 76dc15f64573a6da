// What needs no packing. The rest is in release.slow.ts.

import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { creditsOf } from "../../scripts/release/credits.ts";
import { readSource } from "../../scripts/release/folder.ts";
import { root } from "../../scripts/setup/paths.ts";
import { readRecipes } from "../../scripts/setup/recipes.ts";
import { scratchFolder } from "../support/packs.ts";
import { runIn, writeFiles } from "./support.ts";

test("a tree with changes is refused, unless it may be marked", async () => {
  const checkout = writeFiles(scratchFolder(), { "a.ts": "1", ".gitignore": "*.pt\n" });
  const git = (...args: string[]) =>
    runIn(checkout, ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args]);
  await git("init");
  await git("add", ".");
  await git("commit", "--no-gpg-sign", "-m", "Start");
  const commit = (await git("rev-parse", "HEAD")).trim();
  assert.deepEqual(readSource(writeFiles(checkout, { "run.pt": "" }), false), {
    commit,
    dirty: false,
  });
  for (const file of ["new.ts", "models/run.pt", "a.ts"]) {
    writeFiles(checkout, { [file]: "2" });
    assert.throws(() => readSource(checkout, false), new RegExp(`not committed:\n.*${file}\nC`));
    assert.deepEqual(readSource(checkout, true), { commit, dirty: true });
    rmSync(join(checkout, file));
  }
});

test("the command refuses another's folder and an unknown preset before it builds", async () => {
  const others = writeFiles(scratchFolder(), { "app.zip": "" });
  writeFiles(others, { SHA256SUMS: await runIn(others, ["sha256sum", "app.zip"]) });
  const release = (...args: string[]) => runIn(root, ["npm", "run", "release", "--", ...args]);
  await assert.rejects(release("--out", others), /is not an earlier release's folder/);
  await assert.rejects(release("--out", others, "--preset", "huge"), /no preset "huge".*tiny/);
  assert.deepEqual(readdirSync(others).sort(), ["SHA256SUMS", "app.zip"]);
});

test("each preset's credits name its parts, their terms and the data of its adapters", () => {
  const { presets, sources } = readRecipes();
  for (const [name, { components }] of Object.entries(presets)) {
    const credits = creditsOf(name);
    for (const part of components) {
      assert.ok(credits.includes(sources[part]?.commit ?? `# ${part}\n`), `${name} lacks ${part}.`);
    }
  }
  assert.match(creditsOf("tiny"), /Apache License.*Permission is hereby granted.*Coucke/s);
  assert.match(creditsOf("tiny-1"), /creativecommons\.org\/licenses\/by-sa/);
  assert.match(creditsOf("standard"), /non-commercial/);
});
