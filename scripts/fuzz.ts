// npm run fuzz -- [--seconds N] [--seed N] [TARGET...]
// Fuzzes all that the engine parses, built natively under ASan and UBSan.

import { join } from "node:path";
import { parseArgs } from "node:util";
import { failAllocation } from "../tests/fuzz/allocations.ts";
import { EngineFuzzer, TARGETS, type Target } from "../tests/fuzz/engine-round.ts";
import { NativeEngine } from "../tests/fuzz/native.ts";
import { fuzzRound } from "../tests/fuzz/round.ts";
import { buildDir, root } from "./setup/paths.ts";
import { announce, run } from "./setup/shell.ts";
import { ensureToolchain } from "./setup/toolchain.ts";

const GRAMMAR_ROUND_SIZE = 200;
const ALL_TARGETS = ["grammar", ...TARGETS, "allocations"];
const folder = join(buildDir, "sanitized");

/** Needs a C++20 compiler for this machine, with its sanitizers: `g++`, or the one in CXX. */
function buildSanitized(...programs: string[]): void {
  const { prefix, env } = ensureToolchain();
  const flags = "-g1 -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined -fno-sanitize-recover=all";
  announce("Compiling with sanitizers");
  const definitions = [
    `-DCMAKE_CXX_COMPILER=${process.env.CXX ?? "g++"}`,
    `-DCMAKE_CXX_FLAGS=${flags}`,
    `-DOFFHAND_HEADERS=${join(prefix, "include")}`,
  ];
  run("cmake", ["-GNinja", "-S", root, "-B", folder, ...definitions], { env });
  run("cmake", ["--build", folder, "--target", ...programs], { env });
}

/** At least one seed, and then more until the time is up. */
function* seeds(first: number, seconds: number): Generator<number> {
  const deadline = Date.now() + 1000 * seconds;
  let seed = first;
  do yield seed++;
  while (Date.now() < deadline);
}

async function fuzzGrammar(rounds: Iterable<number>): Promise<string[]> {
  const program = join(folder, "scripts/conformance/grammar_probe");
  for (const seed of rounds) {
    const { cases, judged, failures } = await fuzzRound(seed, GRAMMAR_ROUND_SIZE, program);
    console.log(`Seed ${seed}: ${cases} cases, ${judged} texts judged`);
    if (failures.length > 0) return failures;
  }
  return [];
}

async function fuzzEngine(target: string, cases: Iterable<number>): Promise<string[]> {
  const start = (program: string): NativeEngine =>
    new NativeEngine(join(folder, "tests/fuzz", program));
  const engines = {
    engine: start("engine_probe"),
    converter: start("converter_probe"),
  };
  const fuzzer = new EngineFuzzer(engines);
  for (const seed of cases) {
    await (target === "allocations"
      ? fuzzer.tally(`Seed ${seed}`, () => failAllocation(fuzzer, engines, seed))
      : fuzzer.attempt(target as Target, seed));
  }
  for (const engine of Object.values(engines)) engine.close();
  console.log(fuzzer.outcomes);
  return fuzzer.failures;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seconds: { type: "string", default: "300" }, seed: { type: "string" } },
});
const targets = positionals.length > 0 ? positionals : ALL_TARGETS;
const unknown = targets.find((target) => !ALL_TARGETS.includes(target));
if (unknown) throw new Error(`${unknown} is not one of ${ALL_TARGETS.join(", ")}.`);

const programsOf = (target: string): string[] =>
  target === "grammar" ? ["grammar_probe"] : ["engine_probe", "converter_probe"];
buildSanitized(...new Set(targets.flatMap(programsOf)));
const first = Number(values.seed ?? Date.now() % 1e9);
for (const target of targets) {
  announce(`Fuzzing ${target} from seed ${first}`);
  const cases = seeds(first, Number(values.seconds) / targets.length);
  const failures = await (target === "grammar" ? fuzzGrammar(cases) : fuzzEngine(target, cases));
  for (const failure of failures) console.log(failure);
  if (failures.length > 0) process.exitCode = 1;
}
