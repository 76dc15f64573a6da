// npm run conformance -- FOLDER [--step-ms N] [--verbose]

import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { formatNumber, formatTable } from "../bench/figures.ts";
import { readRealSchemas, readSuite } from "./corpus.ts";
import exceptions from "./exceptions.json" with { type: "json" };
import { type Measures, measure } from "./measure.ts";
import { LARGE_CASES, type Timing, timeCases } from "./timing.ts";

const USAGE = `Usage: npm run conformance -- FOLDER [--step-ms N] [--verbose]
FOLDER holds json-schema/ (the official suite) and real-schemas.jsonl.
--step-ms is a decode step's time, from npm run bench. Mask times are also given as shares of it.
--verbose lists every refused schema and instance.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { "step-ms": { type: "string" }, verbose: { type: "boolean" } },
});
if (positionals[0] === undefined) {
  console.error(USAGE);
  process.exit(2);
}
const folder = resolve(process.env.INIT_CWD ?? ".", positionals[0]);

function show(mark: string, figure: string, details: string[]): void {
  console.log(`  ${mark.padEnd(4)} ${figure}`);
  for (const line of details) console.log(`         ${line}`);
}

function checkNone(found: string[], figure: string): void {
  show(found.length === 0 ? "ok" : "FAIL", `${found.length} ${figure}`, found);
  if (found.length > 0) process.exitCode = 1;
}

function showShare(whole: number, refused: string[], figure: string): void {
  const part = whole - refused.length;
  const percent = ((100 * part) / whole).toFixed(1);
  show("", `${part} of ${whole} ${figure} (${percent}%)`, values.verbose ? refused : []);
}

function report(title: string, measures: Measures): void {
  console.log(`\n${title}`);
  const refusals = [...measures.refused].map(([id, { message }]) => `${id}: ${message}`);
  showShare(measures.schemas, refusals, "schemas compiled");
  showShare(measures.valid, measures.validRefused, "valid instances accepted");
  checkNone(measures.invalidAccepted, `of ${measures.invalid} invalid instances accepted`);
  checkNone(measures.badWalks, `of ${measures.walks} random walks failed Ajv`);
  checkNone(
    measures.unequalMasks,
    `differences from brute force in ${measures.masksCompared} masks`,
  );
  checkNone(
    measures.unjudged.filter((id) => !exceptions.ajv_cannot_compile.includes(id)),
    `unlisted of ${measures.unjudged.length} schemas that Ajv cannot compile`,
  );
}

function checkExceptions({ refused }: Measures): void {
  const others = [...refused].filter(
    ([, { keyword }]) => !exceptions.keywords.includes(keyword ?? ""),
  );
  const listed = Object.values(exceptions.schemas).flat();
  console.log(
    `       ${refused.size - others.length} refused for ${exceptions.keywords.join(", ")}`,
  );
  checkNone(
    others.filter(([id]) => !listed.includes(id)).map(([id, { message }]) => `${id}: ${message}`),
    `of ${others.length} other refusals missing from exceptions.json`,
  );
  checkNone(
    listed.filter((id) => !refused.has(id)),
    "listed exceptions that now compile",
  );
}

function timingRow(name: string, { mean, p99, firstMedian, firstP99 }: Timing): string[] {
  return [name, ...[mean, p99, firstMedian, firstP99].map((time) => `${formatNumber(time)} µs`)];
}

const realSchemas = readRealSchemas(folder);
const suite = await measure(readSuite(folder));
report("JSON Schema Test Suite", suite);
checkExceptions(suite);
const real = await measure(realSchemas);
report("Real schemas", real);
checkNone([...real.refused.keys(), ...real.validRefused], "schemas or valid instances refused");

console.log("\nMask times: wasm, SmolLM2's vocabulary, median of five passes\n");
const timing = await timeCases(realSchemas);
const rows = [
  ["Schemas", "Mean mask", "p99 mask", "First mask, median", "First mask, p99"],
  timingRow("Real schemas", timing),
];
for (const large of LARGE_CASES) rows.push(timingRow(large.id, await timeCases([large])));
console.log(formatTable(rows));
if (values["step-ms"] !== undefined) {
  const share = (time: number): string => `${formatNumber(time / 10 / Number(values["step-ms"]))}%`;
  console.log(
    `\nOf a decode step, a mask takes ${share(timing.mean)} and the first ${share(timing.firstMedian)}.`,
  );
}
