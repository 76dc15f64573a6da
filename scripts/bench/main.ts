import { parseArgs } from "node:util";
import { evalFolderArgument } from "../accuracy/sets.ts";
import { buildAll } from "../setup/all.ts";
import { Bench, type Case } from "./bench.ts";
import { Browser } from "./browser.ts";
import { calls } from "./cases/calls.ts";
import { decisions } from "./cases/decisions.ts";
import { encoder } from "./cases/encoder.ts";
import { gpu, serveGpuPage } from "./cases/gpu.ts";
import { growth } from "./cases/growth.ts";
import { kernel } from "./cases/kernel.ts";
import { kev } from "./cases/kev.ts";
import { laya } from "./cases/laya.ts";
import { memory } from "./cases/memory.ts";
import { batch, minilm } from "./cases/minilm.ts";
import { needle } from "./cases/needle.ts";
import { nouls, reader, zeroShot } from "./cases/reader.ts";
import { sizes } from "./cases/sizes.ts";
import { smollm } from "./cases/smollm.ts";
import { waiting } from "./cases/waiting.ts";
import { warmStart } from "./cases/warm-start.ts";
import { countOption, namesOption, runCommand, UsageError } from "./command.ts";
import { formatFigures } from "./figures.ts";
import { describeMachine, waitUntilIdle } from "./machine.ts";
import { ensurePeers } from "./peers.ts";
import { type CaseResult, describeSetting, type Report } from "./report.ts";

const CASES: Record<string, Case> = {
  decisions,
  nouls,
  "zero-shot": zeroShot,
  calls,
  growth,
  waiting,
  minilm,
  batch,
  smollm,
  "warm-start": warmStart,
  kernel,
  encoder,
  reader,
  needle,
  laya,
  kev,
  sizes,
  memory,
  gpu,
};

const USAGE = `Usage: npm run bench -- [EVAL_FOLDER] [options]

  EVAL_FOLDER     holds the everyday, devices and records sets, for decisions and calls
  --cases A,B     some of ${Object.keys(CASES).join(", ")}
  --browser NAME  chromium (the default) or firefox
  --rounds N      timed rounds after the warm-up, instead of each case's own 3 to 7
  --json          prints the report as JSON (add npm's --silent), and the tables to standard error
  --serve         runs nothing, and serves a page that runs the gpu case in your own browser
  --software-gpu  runs the gpu case on Chromium's software adapter, which says nothing of speed
  --no-build      uses the last build`;

async function runCase(name: string, bench: Bench): Promise<CaseResult> {
  const { title, needsEvalFolder, run } = CASES[name] as Case;
  if (needsEvalFolder && !bench.evalFolder) {
    return { name, title, figures: [], skipped: "Skipped: give the evaluation data's folder." };
  }
  try {
    const found = await run(bench);
    return { name, title, ...(Array.isArray(found) ? { figures: found } : found) };
  } catch (error) {
    return { name, title, figures: [], error: `Failed: ${(error as Error).message}` };
  } finally {
    await bench.browser.closeTabs();
  }
}

function formatCase({ name, title, figures, notes, skipped, error }: CaseResult): string {
  const table = figures.length > 0 && formatFigures(figures);
  const parts = [`\n${name}: ${title}`, notes?.join("\n"), table, skipped, error];
  return parts.filter(Boolean).join("\n\n");
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      cases: { type: "string" },
      browser: { type: "string", default: "chromium" },
      rounds: { type: "string" },
      json: { type: "boolean" },
      serve: { type: "boolean" },
      "software-gpu": { type: "boolean", default: false },
      "no-build": { type: "boolean" },
    },
  });
  const names = namesOption("--cases", values.cases, Object.keys(CASES));
  const rounds = countOption("--rounds", values.rounds);
  if (values.browser !== "chromium" && values.browser !== "firefox") {
    throw new UsageError(`--browser is chromium or firefox, not "${values.browser}".`);
  }
  const { serve, "software-gpu": softwareGpu } = values;
  if (serve && (values.cases || values.json || softwareGpu || positionals.length > 0)) {
    throw new UsageError("--serve takes only --rounds and --no-build.");
  }
  const evalFolder = positionals.length > 0 ? evalFolderArgument(positionals) : undefined;

  if (!values["no-build"]) await buildAll("bench_loops");
  const peers = ensurePeers();
  if (serve) {
    const url = await serveGpuPage({ peers, rounds });
    return console.log(`\nOpen ${url} in a browser on this machine.\nCtrl+C stops it.`);
  }
  const print = values.json ? console.error : console.log;
  const browser = await Browser.start(values.browser);
  const bench = new Bench(browser, evalFolder, softwareGpu, rounds, waitUntilIdle);
  const setting = { machine: describeMachine(), browser: `${values.browser} ${browser.version()}` };
  print(describeSetting(setting));
  print(Object.entries(peers).flat().join(" "));
  print("Each figure is the median of its rounds, with the lowest and the highest.");

  const cases: CaseResult[] = [];
  for (const name of names) {
    const result = await runCase(name, bench);
    print(formatCase(result));
    if (result.error) process.exitCode = 1;
    cases.push(result);
  }
  await browser.close();

  const { turns, disturbedTurns } = bench;
  if (disturbedTurns > 0) print(`\n${disturbedTurns} of ${turns} turns began on a busy machine.`);
  const report: Report = {
    version: 2,
    ...setting,
    peers,
    turns,
    disturbed_turns: disturbedTurns,
    cases,
  };
  if (values.json) console.log(JSON.stringify(report, null, 2));
}

await runCommand(USAGE, main);
