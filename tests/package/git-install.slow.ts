// It compiles the engine from nothing, which is too slow for `npm test`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { root } from "../../scripts/setup/paths.ts";
import { checkReadmeExample, emptyProject, runIn } from "./support.ts";

test("the last commit installs from a git URL and runs the README's example", async () => {
  const project = emptyProject();
  await runIn(project, ["npm", "install", `git+${pathToFileURL(root)}`]);
  await checkReadmeExample(project);
  assert.match(await runIn(project, ["node_modules/.bin/offhand", "--help"]), /^Usage: offhand/);
});
