import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startMock } from "../support/mock-backends.ts";
import { ensurePack, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { templateFile } from "../toolkit/support.ts";
import { TOPIC_ROWS, TOPICS } from "../toolkit/topics.ts";
import { runCommand } from "./support.ts";

const tiny = await ensurePack("tiny");
useEmptyCache();
const folder = scratchFolder();

function file(name: string, content: string) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

test("diagnose gives a relay's precision and recall for each tag", async (t) => {
  const mock = await startMock();
  t.after(() => mock.close());
  const backends = [{ name: "far", provider: "systemone", url: mock.url }];
  const config = file("relay.json", JSON.stringify({ model: null, backends, allowRemote: true }));
  const rows = file(
    "rows.csv",
    "text,topics\nA billing bug,Billing|bug\nNo bug here,\nI cannot sign in,login",
  );
  const { status, stdout, stderr } = await runCommand([
    "diagnose",
    "topics",
    rows,
    "--config",
    config,
    "--backend",
    "far",
  ]);
  assert.equal(status, 0, stderr);
  assert.match(stderr, /An empty cell means that no tag of "topics" applies: 1 row/);
  assert.match(
    stdout,
    /topics accuracy +33\.3% \(1\/3\)\ntopics baseline .*\ntopics precision +66\.7% \(2\/3\)/,
  );
  assert.match(
    stdout,
    /bug +50\.0% \(1\/2\) +100\.0% \(1\/1\)\n +login +– \(0\/0\) +0\.0% \(0\/1\)/,
  );
  assert.match(stdout, /line 3: bug; expected no tags/);
});

test("tags are taught from rows, and the taught template tags a new text", async () => {
  const [taught, report] = [join(folder, "taught.json"), join(folder, "report.json")];
  const model = ["-m", tiny, "--threads", "1"];
  const inputs = [file("topics.csv", TOPIC_ROWS), "-t", file("topics.json", templateFile(TOPICS))];
  const { status, stderr } = await runCommand([
    "teach",
    ...inputs,
    ...model,
    "-o",
    taught,
    "--report",
    report,
  ]);
  assert.equal(status, 0, stderr);
  const [{ baseline, accuracy, tags }] = JSON.parse(readFileSync(report, "utf8")).questions;
  assert.equal(baseline.share, 0.25);
  assert.ok(accuracy.share > 0.6, stderr);
  assert.deepEqual(
    tags.map(({ tag, recall }) => `${tag} ${recall.of}`),
    ["red 12", "blue 12"],
  );

  const fresh = file(
    "new.csv",
    "text\nYou charged me twice on the invoice.\nThe garden is lovely.",
  );
  const { lines } = await runCommand(["evaluate", fresh, "-t", taught, ...model]);
  assert.deepEqual(
    lines().map(({ answers }) => answers.topics.tags),
    [["red"], []],
  );
});
