// Runs arm64 programs under QEMU, which shows what they compute and nothing of their speed.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import type { KernelTier, LoadOptions } from "offhand";
import { engineBuildDir } from "../../scripts/setup/engine.ts";
import { root } from "../../scripts/setup/paths.ts";
import { type ArmProgram, emulated } from "../../scripts/setup/platforms.ts";
import { answerAll, knownAnswers, type Requests } from "../support/known-answers.ts";

/** QEMU's names. Its `max` has `sdot` too, but also pointer authentication, which is slow there. */
export const WITH_SDOT = "cortex-a76";
export const WITHOUT_SDOT = "cortex-a53";

export interface Machine {
  program: ArmProgram;
  cpu: string;
  flags?: string[];
}

/** The SDK turns relaxed SIMD on by itself. Other programs need this. */
export const relaxedFlags = (program: ArmProgram) =>
  program === "node-20" ? ["--experimental-wasm-relaxed-simd"] : [];

export async function emulate({ program, cpu, flags = [] }: Machine, ...args: string[]) {
  const [qemu, ...start] = emulated(program, cpu);
  const options = { cwd: root, maxBuffer: 1e8 };
  const { stdout } = await promisify(execFile)(qemu, [...start, ...flags, ...args], options).catch(
    // doctest reports on standard output, which the error's message leaves out.
    (error) => assert.fail(`${error.message}\n${error.stdout}`),
  );
  return stdout;
}

/** The C++ tests of kernels/, which try every dot loop. Arm must pick the 32-bit one. */
export async function assertKernels(machine: Machine, kernel: KernelTier) {
  const name = kernel === "simd128" ? "kernels" : "kernels_relaxed";
  const file = join(engineBuildDir, "tests/engine", `${name}_tests.cjs`);
  const output = await emulate(machine, ...relaxedFlags(machine.program), file, "--no-colors");
  assert.match(output, /test cases: +[1-9]\d* \|/);
  assert.match(output, /loop sums in 32 bits/);
}

export async function assertKnownAnswers(
  machine: Machine,
  options: LoadOptions,
  requests: Requests,
) {
  const script = `
    import { load } from "offhand";
    const offhand = await load(${JSON.stringify(options)});
    const results = await (${answerAll})(offhand, ${JSON.stringify(requests)});
    const [{ kernel, threads }] = (await offhand.capabilities()).backends;
    console.log(JSON.stringify({ arch: process.arch, kernel, threads, results }));`;
  const output = await emulate(machine, "--input-type=module", "--eval", script);
  const { kernel, threads } = options;
  const results = await knownAnswers(options, requests);
  assert.deepEqual(JSON.parse(output), { arch: "arm64", kernel, threads, results });
}
