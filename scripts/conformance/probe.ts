// Runs probe.cpp: the grammar in wasm, with a tokenizer and no model.

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildEngine, grammarProbe } from "../setup/engine.ts";
import { ensureHubFile } from "../setup/models.ts";

export interface Job {
  schema?: unknown;
  regex?: string;
  /** Texts to accept or refuse. */
  instances?: string[];
  /** Texts to time, token by token. */
  timed?: string[];
  walks?: { seed: number; maxTokens: number; bruteForce?: boolean }[];
}

export interface Outcome {
  compiled?: true;
  /** From compiling, or else from the start of a walk. */
  refusal?: { reason: string; message: string; keyword?: string; pointer?: string };
  accepted: boolean[];
  /** For each text, microseconds to the first mask and then for each token. */
  timings: number[][];
  walks: { text: string; tokens: number; masksEqual?: boolean }[];
}

let built: Promise<void> | undefined;

/** OFFHAND_GRAMMAR_PROBE names a program that is already built. */
async function wasmProbe(): Promise<string> {
  if (process.env.OFFHAND_GRAMMAR_PROBE) return process.env.OFFHAND_GRAMMAR_PROBE;
  built ??= buildEngine("grammar_probe");
  await built;
  return grammarProbe;
}

interface ProbeOptions {
  /** The recipe whose tokenizer is used. */
  model?: string;
  /** A native build of the probe. */
  program?: string;
}

/** Gives each job back with its outcome. */
export async function probe<Case extends Job>(
  jobs: Case[],
  { model = "smollm2-135m-instruct", program }: ProbeOptions = {},
): Promise<[Case, Outcome][]> {
  const script = program === undefined ? [await wasmProbe()] : [];
  const tokenizer = await ensureHubFile(model, "tokenizer.json");
  const folder = mkdtempSync(join(tmpdir(), "offhand-probe-"));
  try {
    const file = join(folder, "jobs.json");
    writeFileSync(file, JSON.stringify(jobs));
    const ran = spawnSync(program ?? process.execPath, [...script, tokenizer, file], {
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
    const lines = ran.stdout.split("\n");
    if (ran.status !== 0) {
      const job = JSON.stringify(jobs[lines.length - 1]);
      throw new Error(`The probe failed on ${job}\n${ran.stderr.slice(-6000)}`);
    }
    return jobs.map((job, index) => [job, JSON.parse(lines[index] ?? "")]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
