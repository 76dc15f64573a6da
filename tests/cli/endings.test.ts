// Runs that are cut short, and outputs that cannot be written.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type TestContext, test } from "node:test";
import { pack } from "offhand";
import { distDir } from "../../scripts/setup/paths.ts";
import { OffhandError } from "../../web/sdk/errors.ts";
import { BatchRun } from "../../web/toolkit/batch/index.ts";
import { configFile } from "../server/support.ts";
import { startMock } from "../support/mock-backends.ts";
import { scratchFolder, useEmptyCache } from "../support/packs.ts";
import { folderOf, smallBert } from "../support/small-models.ts";
import { choice, read, templateFile, templateOf } from "../toolkit/support.ts";
import { runCommand, startCommand } from "./support.ts";

const ROWS = 40;
const TEAMS = ["billing", "shipping"];
const TABLE = `text,team\n${Array.from(
  { length: ROWS },
  (_, row) => `secret ${row} about ${TEAMS[row % 2]},${TEAMS[Number(row % 3 === 0)]}\n`,
).join("")}`;

const complaints = (stderr: string) => stderr.match(/^(offhand:|\s+at ).*/gm) ?? [];

async function setUp(t: TestContext) {
  const journalFolder = join(useEmptyCache(), "batches");
  const folder = scratchFolder();
  const mock = await startMock();
  t.after(mock.close);
  const [rows, template, out, report] = ["rows.csv", "t.json", "out.csv", "report.json"].map(
    (name) => join(folder, name),
  );
  writeFileSync(rows, TABLE);
  writeFileSync(template, templateFile(choice("team", ...TEAMS)));
  const backends = [{ name: "far", provider: "systemone", url: mock.url }];
  const far = ["-c", configFile({ model: null, allowRemote: true, backends }), "--backend", "far"];
  const args = ["evaluate", rows, "-t", template, ...far];

  /** Sends the signal, twice as `timeout` does, when the backend gets the 21st row. */
  async function interrupt(signal: NodeJS.Signals, command = [...args, "-o", out]) {
    mock.requests.length = 0;
    const child = startCommand(command);
    Object.defineProperty(mock, "fault", {
      configurable: true,
      get: () => mock.requests.length > 20 && child.kill(signal) && child.kill(signal) && "hang",
    });
    const [status] = await once(child, "close");
    Object.defineProperty(mock, "fault", { value: undefined });
    mock.requests.length = 0;
    return status;
  }
  const journals = () =>
    existsSync(journalFolder) ? readdirSync(journalFolder).map((n) => join(journalFolder, n)) : [];
  return { mock, folder, rows, template, out, report, far, args, interrupt, journals };
}

/** Runs a shell script in which "$@" is the command. */
async function inShell(script: string, args: string[], cwd: string) {
  const command = [process.execPath, join(distDir, "cli/main.js"), ...args];
  const child = spawn("sh", ["-c", script, "sh", ...command], { cwd });
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "close")]);
  return { status, stderr };
}

test("finished rows survive any signal, and the same command gives the whole result", async (t) => {
  const { mock, args, out, interrupt, journals } = await setUp(t);
  const whole = (await runCommand([...args, "-o", "-"])).stdout;
  const endings = { SIGKILL: null, SIGINT: 130, SIGTERM: 143, SIGHUP: 129 };
  for (const [signal, status] of Object.entries(endings)) {
    assert.equal(await interrupt(signal as NodeJS.Signals), status);
    if (status) assert.equal(readFileSync(out, "utf8").match(/,answered,/g)?.length, 20);
    const [journal] = journals();
    assert.doesNotMatch(readFileSync(journal, "utf8"), /secret/);
    assert.equal(statSync(journal).mode & 0o777, 0o600);
    appendFileSync(journal, '\n{"row":39,"answers":[{"mod');

    const resumed = await runCommand([...args, "-o", out]);
    assert.match(resumed.stderr, /Resuming after 20 of 40 rows/);
    assert.deepEqual([resumed.status, mock.requests.length, journals()], [0, 20, []]);
    assert.equal(readFileSync(out, "utf8").slice(1), whole);
  }
});

test("printed rows and diagnose resume too", async (t) => {
  const { mock, args, rows, template, far, interrupt } = await setUp(t);
  await interrupt("SIGKILL", args);
  const ids = (await runCommand(args)).lines().map(({ id }) => id);
  assert.deepEqual([ids, mock.requests.length], [[...Array(ROWS + 1).keys()].slice(1), 20]);

  const diagnose = ["diagnose", template, rows, ...far, "--json"];
  await interrupt("SIGTERM", diagnose);
  const [{ finished }] = (await runCommand(diagnose)).lines();
  assert.deepEqual([finished, mock.requests.length], [ROWS, 2 * ROWS - 20]);
});

test("no row is taken from a run of other rows, questions or models, or from an old one", async (t) => {
  const changes: Record<string, (batch: Awaited<ReturnType<typeof setUp>>) => unknown> = {
    rows: ({ rows }) => writeFileSync(rows, TABLE.replace("secret 39", "another")),
    questions: ({ template }) =>
      writeFileSync(template, templateFile(choice("team", ...TEAMS, "sales"))),
    restart: ({ args }) => args.push("--restart"),
    age: ({ journals }) => utimesSync(journals()[0], 0, 0),
    deleted: () => runCommand(["cache", "delete", "--all"]),
    "remote model": ({ journals }) => {
      const kept = readFileSync(journals()[0], "utf8");
      writeFileSync(journals()[0], kept.replaceAll('"model":"', '"model":"older-'));
    },
  };
  for (const [name, change] of Object.entries(changes)) {
    const batch = await setUp(t);
    await batch.interrupt("SIGKILL");
    await change(batch);
    const { stdout, status } = await runCommand(batch.args);
    assert.ok(status === 0 && batch.mock.requests.length >= ROWS, name);
    assert.doesNotMatch(stdout, /older-/);
  }
});

test("a local model is known by its weights, not by its path", async (t) => {
  const { rows, template, folder } = await setUp(t);
  const [source, model] = [folderOf(smallBert()), join(folder, "model")];
  const args = ["evaluate", rows, "-t", template, "-m", model, "--threads", "1", "-o", "/dev/full"];
  await pack(source, { out: model });
  await runCommand(args);
  assert.match((await runCommand(args)).stderr, /Resuming after 40 of 40/);
  await pack(source, { out: model, bits: 4 });
  assert.doesNotMatch((await runCommand(args)).stderr, /Resuming/);
});

test("a run resumes on another kernel, and says why a GPU that was asked for is not used", async (t) => {
  const { rows, template, folder, out, journals } = await setUp(t);
  const model = (await pack(folderOf(smallBert()), { out: join(folder, "model") })).out;
  const on = (kernel: string) => [
    "evaluate",
    rows,
    "-t",
    template,
    "-c",
    configFile({ model, kernel }),
  ];
  await runCommand([...on("simd128"), "-o", "/dev/full"]);
  const [journal] = journals();
  writeFileSync(journal, readFileSync(journal, "utf8").split("\n").slice(0, 21).join("\n"));

  const noDriver = { VK_DRIVER_FILES: join(folder, "absent.json") };
  const { status, stderr } = await runCommand([...on("webgpu"), "-o", out], "", noDriver);
  assert.equal(status, 0, stderr);
  assert.match(stderr, /^offhand: .*webgpu/im);
  assert.match(stderr, /Resuming after 20 of 40/);
  assert.match(stderr, /local answered on more than one kernel/);
  assert.equal(readFileSync(out, "utf8").match(/,answered,/g)?.length, ROWS);
});

test("rows that failed here and there are asked again, and are not taken for an outage", async () => {
  const answer = { answers: {} };
  const passes = ["a", "b"].map((backend) => ({ backend, remote: false, reversed: false }));
  const roles = { text: [0], expected: [] };
  const batch = {
    template: templateOf(choice("team", ...TEAMS)),
    table: read(TABLE),
    roles,
    passes,
  };
  const earlier = batch.table.rows.map((_, row) => [answer, row % 2 ? answer : null]);
  const asked: string[] = [];
  const evaluate = async ({ routing }) => {
    asked.push(routing.primary);
    throw new OffhandError("timeout", "Too slow.", { reason: "timeout" });
  };
  const run = new BatchRun(batch, earlier);
  await run.run({ evaluate }, { signal: new AbortController().signal });
  assert.deepEqual([run.done, asked], [ROWS, Array(ROWS / 2).fill("b")]);
});

test("a failed write leaves the previous file, and the other outputs are written", async (t) => {
  const { mock, args, folder, out, report } = await setUp(t);
  writeFileSync(out, "previous");
  const before = readdirSync(folder);
  const cut = await inShell('ulimit -f 1; "$@"', [...args, "-o", out], folder);
  assert.match(complaints(cut.stderr).join("\n"), /^offhand: Cannot write .*out\.csv: EFBIG.*$/);
  assert.deepEqual([cut.status, readFileSync(out, "utf8")], [2, "previous"]);
  assert.deepEqual(readdirSync(folder), before);

  const full = await runCommand([...args, "-o", "/dev/full", "--report", report]);
  assert.deepEqual([full.status, JSON.parse(readFileSync(report, "utf8")).finished], [2, ROWS]);
  mock.requests.length = 0;
  const again = await runCommand([...args, "-o", out]);
  assert.deepEqual([again.status, mock.requests.length], [0, 0]);
});

test("an output keeps its permissions, and may be a link, a FIFO or a descriptor", async (t) => {
  const { args, folder, out, report } = await setUp(t);
  const contents = (name: string) => readFileSync(join(folder, name), "utf8");
  writeFileSync(join(folder, "real.csv"), "previous");
  chmodSync(join(folder, "real.csv"), 0o640);
  symlinkSync("real.csv", out);
  symlinkSync("absent.json", report);
  assert.equal((await runCommand([...args, "-o", out, "--report", report])).status, 0);
  assert.ok(lstatSync(out).isSymbolicLink() && lstatSync(report).isSymbolicLink());
  assert.equal(statSync(out).mode & 0o777, 0o640);
  assert.equal(JSON.parse(contents("absent.json")).finished, ROWS);

  const script = `mkfifo fifo; cat fifo > piped & echo first > log
    "$@" -o /dev/stdout --report fifo >> log; wait`;
  await inShell(script, args, folder);
  assert.equal(contents("log"), `first\n${contents("real.csv")}`);
  assert.equal(JSON.parse(contents("piped")).finished, ROWS);
});

test("standard output that is full or takes only a part gives one line and status 2", async (t) => {
  const { args, folder, rows, template, far } = await setUp(t);
  const ping = `echo '{"jsonrpc":"2.0","id":1,"method":"ping"}' |`;
  const cases: [string, string[]][] = [
    ['ulimit -f 1; "$@" > short', [...args, "-o", "-"]],
    ['ulimit -f 1; "$@" > short', ["evaluate", "--help"]],
    ['"$@" > /dev/full', args],
    ['"$@" > /dev/full', ["diagnose", template, rows, ...far]],
    ['yes 1 | "$@" > /dev/full', ["embed", ...far.slice(0, 2)]],
    [`${ping} "$@" > /dev/full`, ["mcp", ...far.slice(0, 2)]],
  ];
  for (const [script, command] of cases) {
    const { status, stderr } = await inShell(script, command, folder);
    assert.match(complaints(stderr).join("\n"), /^offhand: Cannot write standard output: E.*$/);
    assert.equal(status, 2, stderr);
  }
});

test("a closed standard output still gives the report, and a closed standard error everything", async (t) => {
  const { args, out, report } = await setUp(t);
  const unread = startCommand([...args, "--report", report]);
  unread.stdout.destroy();
  const [stderr, [status]] = await Promise.all([text(unread.stderr), once(unread, "close")]);
  assert.deepEqual(complaints(stderr), ["offhand: Cannot write standard output: it was closed."]);
  assert.deepEqual([status, JSON.parse(readFileSync(report, "utf8")).finished], [141, ROWS]);

  const unheard = startCommand([...args, "-o", out, "--restart"]);
  unheard.stderr.destroy();
  assert.deepEqual(await once(unheard, "close"), [0, null]);
  assert.equal(readFileSync(out, "utf8").match(/,answered,/g)?.length, ROWS);
});
