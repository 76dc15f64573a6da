import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { buildDir, root } from "../../scripts/setup/paths.ts";
import { runCommand } from "../cli/support.ts";
import { ensurePack, useEmptyCache } from "../support/packs.ts";

useEmptyCache();
const tiny = await ensurePack("tiny");

test("answer types are inferred from the questions, written out or imported from JSON", async (t) => {
  // Within the checkout, where `offhand` names the package itself.
  const folder = mkdtempSync(join(buildDir, "typed-"));
  t.after(() => rmSync(folder, { recursive: true }));
  cpSync(join(root, "tests/sdk/types"), folder, { recursive: true });

  const { team } = JSON.parse(readFileSync(join(folder, "questions.json"), "utf8"));
  const rows = team.examples.map(({ state, answer }) => `${state},${answer}`);
  writeFileSync(join(folder, "rows.csv"), ["text,team", ...rows].join("\n"));
  for (const [file, args, input] of [
    ["taught.json", [], JSON.stringify(team)],
    ["taught-template.json", [join(folder, "rows.csv"), "--template", "support"], ""],
  ] as const) {
    const { status, stdout, stderr } = await runCommand(["teach", "-m", tiny, ...args], input);
    assert.equal(status, 0, stderr);
    writeFileSync(join(folder, file), stdout);
  }

  const args = ["node_modules/typescript/bin/tsc", "-p", folder];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd: root, encoding: "utf8" });
  assert.equal(status, 0, stdout);
});
