import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parseTemplates } from "../../web/toolkit/templates/index.ts";
import { startMock } from "../support/mock-backends.ts";
import { ensurePack, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { DESK, DESK_ROWS, RARE_ROWS } from "../toolkit/desks.ts";
import { templateFile } from "../toolkit/support.ts";
import { runCommand } from "./support.ts";

const tiny = await ensurePack("tiny");
useEmptyCache();
const folder = scratchFolder();

function file(name: string, content: string) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const template = file("desk.json", templateFile(DESK));
const teach = (...args: string[]) => runCommand(["teach", "-t", template, ...args]);
const rows = file("rows.csv", ["text,desk", ...DESK_ROWS].join("\n"));

test("a spreadsheet's file teaches the same head as a clean one, and the head is used", async () => {
  const messy = DESK_ROWS.map((row) => row.replace(",north", "; NORTH").replace(",", ";"));
  const excel = file("excel.csv", ["\ufeffMarch;", ";", "Text;Desk", ...messy, ";"].join("\r\n"));
  const [out, report] = [join(folder, "taught.json"), join(folder, "report.json")];
  const { status, stderr } = await teach(excel, "-m", tiny, "-o", out, "--report", report);
  assert.equal(status, 0);
  assert.match(stderr, /desk: cross-validated accuracy [\d.]+% \(\d+\/24\)/);
  assert.match(stderr, /For 95% precision, accept .*\nThese rows do not prove it/);
  assert.equal(JSON.parse(readFileSync(report, "utf8")).questions[0].examples, 24);
  const taught = readFileSync(out, "utf8");
  assert.equal((await teach(rows, "-m", tiny)).stdout, taught);
  assert.ok(parseTemplates(taught)[0].questions[0].head);
  assert.doesNotMatch(taught, /invoice|parcel/);

  const { stdout } = await runCommand(["diagnose", out, rows, "-m", tiny]);
  assert.match(stdout, /desk accuracy +(9\d\.\d|100\.0)%/);
  assert.match(stdout, /has a head\. If any of these rows taught it/);
});

test("System One lines are their own template, and spelling alone reads any script", async () => {
  const question = { type: "choice", criteria: ["Korean", "English"] };
  const texts = [
    "안녕하세요",
    "고맙습니다",
    "날씨가 좋아요",
    "Good morning",
    "Thank you",
    "Nice weather",
  ];
  const lines = texts.map((state, row) => {
    const label = question.criteria[row < 3 ? 0 : 1];
    return JSON.stringify({ state, questions: { q: { ...question, label } } });
  });
  const own = file("own.jsonl", lines.join("\n"));
  const args = ["teach", own, "-t", own, "-m", tiny];
  assert.match((await runCommand(args)).stderr, /refuses over a fifth of the rows\. Line 1: /);
  const { stdout, stderr } = await runCommand([...args, "--spelling-only"]);
  assert.match(stderr, /cross-validated accuracy 100\.0% \(6\/6\)/);
  assert.ok(parseTemplates(stdout)[0].questions[0].head);
});

test("nothing is written or sent when there is nothing to teach, or only a remote", async (t) => {
  const out = join(folder, "never.json");
  const unlabelled = await teach(file("bare.csv", "text\nhello\n"), "-m", tiny, "-o", out);
  assert.match(unlabelled.stderr, /No row has an answer/);
  assert.match((await teach(rows, "-o", rows)).stderr, /this run also uses it/);

  const mock = await startMock();
  t.after(() => mock.close());
  const backends = [{ name: "far", provider: "systemone", url: mock.url }];
  const config = file("far.json", JSON.stringify({ model: null, allowRemote: true, backends }));
  const remote = await teach(rows, "-c", config, "--backend", "far", "-o", out);
  assert.match(remote.stderr, /Only a local backend/);
  assert.deepEqual([unlabelled.status, remote.status, mock.requests.length], [2, 2, 0]);
  assert.equal(existsSync(out), false);
});

test("a head that misses a rare answer is reported as that, and can be extended", async () => {
  const table = file("rare.csv", ["text,desk", ...RARE_ROWS].join("\n"));
  const [out, report] = [join(folder, "rare.json"), join(folder, "rare-report.json")];
  const { stderr } = await teach(table, "-m", tiny, "-o", out, "--report", report);
  assert.match(
    stderr,
    /accuracy .*, baseline 87\.5% \(21\/24\)\nWarning: .*always answering "north"/,
  );
  assert.match(stderr, /Warning: It misses most rows that expect "south"/);
  assert.match(stderr, /from +precision +recall\n +north( +[\d.]+%){3}\n +south( +[\d.]+%){3}\n/);
  const [{ answers, warnings }] = JSON.parse(readFileSync(report, "utf8")).questions;
  const [, { answer, recall, threshold }] = answers;
  assert.deepEqual([answer, recall.of, warnings.length], ["south", 3, 2]);
  assert.ok(threshold.recall > recall.share);

  const again = ["teach", table, "-t", out, "-m", tiny];
  assert.match((await runCommand(again)).stderr, /The new head extends/);
  const { stdout } = await runCommand([...again, "--from-scratch"]);
  assert.equal(stdout, readFileSync(out, "utf8"));
});
