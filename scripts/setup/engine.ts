import { existsSync } from "node:fs";
import { join } from "node:path";
import { buildDir, root } from "./paths.ts";
import { run, runAside, step } from "./shell.ts";
import { ensureToolchain, type Toolchain } from "./toolchain.ts";

export const engineBuildDir: string = join(buildDir, "engine");
/** What the target `grammar_probe` makes. */
export const grammarProbe: string = join(engineBuildDir, "scripts/conformance/grammar_probe.cjs");

/** CMake runs again only if a file of the engine was added or removed, or its own files changed. */
export function configureEngine(): Toolchain {
  const toolchain = ensureToolchain();
  const { prefix, env } = toolchain;
  if (existsSync(join(engineBuildDir, "build.ninja"))) {
    run("ninja", ["-C", engineBuildDir, "--quiet", "build.ninja"], { env });
    return toolchain;
  }
  const definitions = [
    "-DCMAKE_BUILD_TYPE=Release",
    `-DOFFHAND_HEADERS=${join(prefix, "include")}`,
    `-DOFFHAND_WASM_DIR=${join(buildDir, "wasm")}`,
  ];
  run("emcmake", ["cmake", "-GNinja", "-S", root, "-B", engineBuildDir, ...definitions], { env });
  return toolchain;
}

/** Builds CMake targets with Emscripten. `engine` leaves the shipped binaries in build/wasm. */
export async function buildEngine(...targets: string[]): Promise<void> {
  const { env } = await step("Setting up the compiler", configureEngine);
  await step(`Compiling ${targets.join(", ")}`, () =>
    runAside("cmake", ["--build", engineBuildDir, "--target", ...targets], { env }),
  );
}
