// Runs a pack on the rows that training held out, and fits its confidences to how often it is right.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { CallResponse, ExtractResponse, Offhand } from "../../web/sdk/types.ts";
import { askCall, askRecord } from "../accuracy/answers.ts";
import { gradeFields, type Verdict } from "../accuracy/grading.ts";
import { type RecordRow, readRows } from "../accuracy/sets.ts";
import { packOf, shippedSdk } from "../accuracy/shipped.ts";
import { callersPath, countOption, runCommand, UsageError } from "../bench/command.ts";
import { formatTable, mean } from "../bench/figures.ts";
import { gradeHeldOutCall, type HeldOutCall, withSpansRead } from "./held-out.ts";

const USAGE = `Usage: npm run calibrate -- ROWS --model M [options]

  ROWS           from --held-out of scripts/train/pointer.py or extractor.py
  --model M      a preset or the path of a pack
  --adapter DIR  the pack's pointer or extractor, whose calibration is rewritten
  --limit N      only the first N rows of each source
  --log FILE     writes each row with its response, as JSON Lines`;

/** An app acts on an answer, so being sure of a wrong one costs more than doubting a right one. */
const WRONG_WEIGHT = 2;

type Row = (HeldOutCall | RecordRow) & { source: string };

interface Calibration {
  slope: number;
  shift: number;
}

/** Platt scaling, drawn toward no change so that a few rows cannot swing it. */
function fit(verdicts: Verdict[]): Calibration {
  const weighed = verdicts.flatMap((each) =>
    Array<Verdict>(each.right ? 1 : WRONG_WEIGHT).fill(each),
  );
  const points = weighed.map(({ right, confidence }) => {
    const bounded = Math.min(Math.max(confidence, 1e-5), 1 - 1e-5);
    return { logit: Math.log(bounded / (1 - bounded)), outcome: Number(right) };
  });
  let [slope, shift] = [1, 0];
  for (let step = 0; step < 5000; step++) {
    let [bySlope, byShift] = [2 * (slope - 1), 2 * shift];
    for (const { logit, outcome } of points) {
      const error = 1 / (1 + Math.exp(-slope * logit - shift)) - outcome;
      bySlope += error * logit;
      byShift += error;
    }
    slope -= (0.1 * bySlope) / (points.length + 2);
    shift -= (0.1 * byShift) / (points.length + 2);
  }
  return { slope, shift };
}

/** Over five bins of equal count. */
function calibrationError(verdicts: Verdict[]): number {
  const sorted = verdicts.toSorted((a, b) => a.confidence - b.confidence);
  const gaps = [0, 0, 0, 0, 0];
  sorted.forEach(({ right, confidence }, index) => {
    const bin = Math.floor((gaps.length * index) / sorted.length);
    gaps[bin] = (gaps[bin] as number) + confidence - Number(right);
  });
  return gaps.reduce((sum, gap) => sum + Math.abs(gap), 0) / sorted.length;
}

class Report {
  readonly groups = new Map<string, Verdict[]>();
  readonly log: string[] = [];

  add(verdict: Verdict, ...groups: string[]): void {
    for (const group of groups)
      this.groups.set(group, [...(this.groups.get(group) ?? []), verdict]);
  }

  async grade(offhand: Offhand, row: Row): Promise<void> {
    const response = "answers" in row ? await askCall(offhand, row) : await askRecord(offhand, row);
    const right =
      "answers" in row
        ? this.gradeCall(response as CallResponse | null, row)
        : this.gradeRecord(response as ExtractResponse | null, row);
    this.log.push(JSON.stringify({ right, row, response }));
  }

  private gradeCall(response: CallResponse | null, row: HeldOutCall & Row): boolean {
    const verdict = gradeHeldOutCall(response, row);
    const count = ["no call", "one call"][row.answers.length] ?? "several calls";
    // An app acts on complete calls, so those are what the confidence is fitted to.
    this.add(verdict, `${row.source}, ${count}`, ...(response?.calls.length ? ["call"] : []));
    return verdict.right;
  }

  private gradeRecord(response: ExtractResponse | null, row: RecordRow): boolean {
    const answer = withSpansRead(row.answer, response ? [response] : []);
    const fields = gradeFields(response, { ...row, answer });
    for (const [key, right] of fields) {
      const confidence = response?.fields[`/${key}`]?.confidence;
      const groups = confidence === undefined ? [] : ["field"];
      this.add({ right, confidence: confidence ?? 1 }, "records, by field", ...groups);
    }
    const right = [...fields.values()].every(Boolean);
    this.add({ right, confidence: response?.confidence ?? 0 }, "record");
    return right;
  }

  toString(): string {
    const lines = [...this.groups].map(([name, verdicts]) => [
      name,
      `${verdicts.length}`,
      `${(100 * mean(verdicts.map(({ right }) => Number(right)))).toFixed(1)}%`,
      calibrationError(verdicts).toFixed(3),
    ]);
    return formatTable([["Group", "Count", "Right", "ECE"], ...lines.sort()]);
  }
}

/** The pack's confidences have been through the adapter's calibration, so the two are composed. */
function recalibrate(adapter: string, report: Report): void {
  const file = join(adapter, "config.json");
  const config = JSON.parse(readFileSync(file, "utf8"));
  const calibration: Record<string, Calibration> = config.settings.calibration ?? {};
  const rounded = (value: number): number => Number(value.toFixed(3));
  for (const name of config.role === "extractor" ? ["field", "record"] : ["call"]) {
    const before = calibration[name] ?? { slope: 1, shift: 0 };
    const { slope, shift } = fit(report.groups.get(name) ?? []);
    calibration[name] = {
      slope: rounded(slope * before.slope),
      shift: rounded(slope * before.shift + shift),
    };
  }
  config.settings.calibration = calibration;
  writeFileSync(file, `${JSON.stringify(config, null, 2)}\n`);
}

async function main(): Promise<void> {
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { model: text, adapter: text, limit: text, log: text },
  });
  const [file] = positionals;
  if (!file || !values.model) throw new UsageError("Give a file of rows and a model.");
  const limit = countOption("--limit", values.limit) ?? Infinity;
  const model = await packOf(values.model);
  const offhand = await (await shippedSdk()).load({
    model,
    tasks: ["call", "extract"],
    threads: 1,
  });
  const report = new Report();
  const taken = new Map<string, number>();
  try {
    for (const row of readRows<Row>(callersPath(file))) {
      taken.set(row.source, (taken.get(row.source) ?? 0) + 1);
      if ((taken.get(row.source) as number) <= limit) await report.grade(offhand, row);
    }
  } finally {
    await offhand.dispose();
  }
  console.log(`${report}`);
  if (values.log) writeFileSync(callersPath(values.log), `${report.log.join("\n")}\n`);
  if (values.adapter) recalibrate(callersPath(values.adapter), report);
}

await runCommand(USAGE, main);
