import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { shareLink } from "../../web/toolkit/templates/index.ts";
import { startMock } from "../support/mock-backends.ts";
import { ensurePack, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { choice, grid, read, score, templateFile, templateOf } from "../toolkit/support.ts";
import { runCommand, startCommand } from "./support.ts";

const tiny = await ensurePack("tiny");
useEmptyCache();
const folder = scratchFolder();

function file(name: string, content: string | Buffer = "") {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const TEAM = choice("team", "billing", "shipping");
const template = file("team.json", `\ufeff${templateFile(TEAM)}`);
const TICKETS = `id,message,team
1,"My invoice is wrong, I was billed twice.",Billing
2,,billing
3,The parcel was never shipped.,shipping
4,Shipping of my package is delayed.,billing
`;
const tickets = file("tickets.csv", TICKETS);
const evaluate = (...args: string[]) => runCommand(["evaluate", "--template", template, ...args]);

async function withRelay(t: TestContext, options: object = { model: null, allowRemote: true }) {
  const mock = await startMock();
  t.after(() => mock.close());
  const backends = [{ name: "far", provider: "systemone", url: mock.url }];
  return { mock, config: file("config.json", JSON.stringify({ ...options, backends })) };
}

test("prints a line for each row in order, then accuracy and mistakes", async () => {
  const { status, lines, stderr } = await evaluate(tickets, "--model", tiny);
  assert.deepEqual(
    lines().map(({ id, answers, error }) => [id, answers?.team.choice ?? error.message]),
    [
      [1, "billing"],
      [2, "Line 3 has no text."],
      [3, "shipping"],
      [4, "shipping"],
    ],
  );
  assert.match(stderr, /team accuracy +66\.7% \(2\/3\)/);
  assert.match(stderr, /line 5: shipping, not billing/);
  assert.equal(status, 1);
});

test("reads Excel's file from standard input with a share link, and writes CSV to match", async () => {
  const excel = Buffer.from(
    "March;;\r\n;;\r\nSubject;Body;Desk\r\n=Caf\xe9;Wrong invoice;BILLING\r\n",
    "latin1",
  );
  const link = await shareLink(templateOf(TEAM), "https://example.com/");
  const columns = ["--text", "subject", "--text", "body", "--expected", "desk"];
  const args = [
    "evaluate",
    "-t",
    link,
    "-m",
    tiny,
    "--encoding",
    "windows-1252",
    "-o",
    "-",
    ...columns,
  ];
  const { status, stdout, stderr } = await runCommand(args, excel);
  assert.match(
    stdout,
    /^Subject;Body;Desk;team answer;.*\r\n"'=Café";Wrong invoice;BILLING;billing;"0,\d{4}";.*;yes;answered;\r\n$/,
  );
  assert.match(stderr, /Took line 3 as the header/);
  assert.equal(status, 0);
});

test("compares backends on the same rows, counting refusals and flips", async (t) => {
  const { mock, config } = await withRelay(t, { model: tiny, allowRemote: ["far"] });
  const rows = file(
    "rows.jsonl",
    `{"text": "My invoice is wrong"}\n{"text": "${"shipping ".repeat(13_000)}"}`,
  );
  const report = file("report.json");
  const { lines } = await evaluate(
    rows,
    "-c",
    config,
    "--compare",
    "far",
    "--reverse",
    "--report",
    report,
  );
  assert.deepEqual(
    lines()
      .slice(4)
      .map(({ backend, reversed, error }) => [backend, reversed, error?.code]),
    [
      ["local", false, "ineligible"],
      ["local", true, "ineligible"],
      ["far", false, undefined],
      ["far", true, undefined],
    ],
  );
  const { backends } = JSON.parse(readFileSync(report, "utf8"));
  assert.deepEqual(
    backends.map(({ refused, questions: [{ flips }] }) => [refused, flips.count, flips.of]),
    [
      [1, 0, 1],
      [0, 1, 2],
    ],
  );
  assert.equal(mock.requests.length, 4);
});

test("--compare also takes a model", async () => {
  const { stderr } = await evaluate(tickets, "-m", tiny, "--compare", tiny, "-o", file("both.csv"));
  assert.match(stderr, /team agreement +100\.0% \(3\/3\)/);
});

test("a remote backend gets no row unless it is both named and allowed", async (t) => {
  const unnamed = await withRelay(t);
  assert.match((await evaluate(tickets, "-c", unnamed.config)).stderr, /name one with --backend/);
  const unallowed = await withRelay(t, { model: null });
  assert.match(
    (await evaluate(tickets, "-c", unallowed.config, "--backend", "far")).stderr,
    /allowRemote/,
  );
  assert.deepEqual([...unnamed.mock.requests, ...unallowed.mock.requests], []);
});

test("--estimate makes none from rows that failed", async (t) => {
  const { mock, config } = await withRelay(t);
  mock.fault = 401;
  const rows = file("refused.csv", `text\n${"billing\n".repeat(30)}`);
  const { stderr, status } = await evaluate(rows, "-c", config, "--backend", "far", "--estimate");
  assert.match(stderr, /There is no estimate.*Line 2: The server wants a valid key/s);
  assert.doesNotMatch(stderr, /About/);
  assert.equal(status, 1);
});

test("--estimate stops after a few rows, and Ctrl-C writes what is finished", async (t) => {
  const { mock, config } = await withRelay(t);
  const long = [
    file("long.csv", `text\n${"billing\n".repeat(5000)}`),
    "-c",
    config,
    "--backend",
    "far",
  ];
  const estimate = await evaluate(...long, "--estimate");
  assert.match(estimate.stderr, /About .* for the other 4,994 rows/);
  assert.deepEqual([estimate.stdout, estimate.status, mock.requests.length], ["", 0, 6]);

  const out = file("partial.csv");
  const child = startCommand(["evaluate", "-t", template, ...long, "-o", out]);
  child.stderr.on("data", (chunk) => {
    if (!String(chunk).includes("About")) return;
    mock.fault = "hang";
    child.kill("SIGINT");
  });
  assert.deepEqual(await once(child, "close"), [130, null]);
  const statuses = grid(read(readFileSync(out, "utf8"))).map((cells) => cells.at(-2));
  assert.deepEqual(
    [statuses.length, new Set(statuses)],
    [5001, new Set(["status", "answered", "not run"])],
  );
});

test("mistakes in the command line are named before any model is loaded", async () => {
  const sizes = file("sizes.json", templateFile(score("size", "small", "medium", "large")));
  const cases: [string[], RegExp][] = [
    [[tickets, "--text", "body"], /No column is named "body". Line 1 has "id", "message", "team"/],
    [[file("two.csv", "a,b\n1,2")], /Say which column to read with --text: "a", "b"/],
    [
      [file("western.csv", Buffer.from("text\nCaf\xe9", "latin1"))],
      /western\.csv: The file is not utf-8.* with --encoding/,
    ],
    [
      [file("size.csv", "text,size\na,1"), "-t", sizes],
      /Line 2 .* Add --first-level 0 or --first-level 1/,
    ],
    [[tickets, "--out", tickets], /--out cannot write .* this run also uses it/],
    [[tickets, "--out", join(folder, "missing/out.csv")], /--out cannot write/],
    [
      [tickets, "-t", "nothing.json"],
      /no template file nothing\.json, nor is it a starter \(support/,
    ],
    [[join(folder, "absent.csv")], /absent\.csv: ENOENT/],
  ];
  for (const [args, message] of cases) {
    const { status, stderr } = await evaluate(...args, "--model", join(folder, "no-such-model"));
    assert.match(stderr, message);
    assert.equal(status, 2);
  }
  assert.match((await runCommand(["evaluate", tickets])).stderr, /needs --template/);
  assert.equal(readFileSync(tickets, "utf8"), TICKETS);
});
