import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { distDir } from "../../scripts/setup/paths.ts";

test("each wasm is under 2,000,000 bytes", (t) => {
  const folder = join(distDir, "sdk");
  const names = readdirSync(folder).filter((name) => name.endsWith(".wasm"));
  assert.equal(names.length, 5);
  for (const name of names) {
    const { size } = statSync(join(folder, name));
    t.diagnostic(`${name}: ${size}`);
    assert.ok(size < 2_000_000, `${name} has ${size} bytes`);
  }
});
