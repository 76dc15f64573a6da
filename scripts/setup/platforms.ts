// WebKit and the arm64 programs that tests run. Only Debian's packages are known to give them.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { installPackages, unpackArm64 } from "./debian.ts";
import { cacheDir } from "./paths.ts";
import { findOnPath, runAside } from "./shell.ts";

/** Each is unpacked from a Debian release, to a root of its own. */
const ARM_PROGRAMS = {
  "node-20": { release: "trixie", package: "nodejs", path: "usr/bin/node" },
  "node-newest": { release: "forky", package: "nodejs", path: "usr/bin/node" },
  jsc: { release: "trixie", package: "libjavascriptcoregtk-bin", path: "usr/bin/jsc" },
};

export type ArmProgram = keyof typeof ARM_PROGRAMS;
export type Platform = "webkit" | ArmProgram;

const QEMU = "qemu-aarch64";
const rootOf = (program: ArmProgram): string => join(cacheDir, `arm64-${program}`);
const pathOf = (program: ArmProgram): string => join(rootOf(program), ARM_PROGRAMS[program].path);

/** The command that starts `program` on one of QEMU's CPUs. */
export function emulated(program: ArmProgram, cpu: string): [string, ...string[]] {
  return [QEMU, "-cpu", cpu, "-L", rootOf(program), pathOf(program)];
}

function isInstalled(platform: Platform): boolean {
  const programs = platform === "webkit" ? ["WebKitWebDriver", "Xvfb"] : [QEMU];
  const onPath = programs.every((name) => findOnPath([name]));
  return onPath && (platform === "webkit" || existsSync(pathOf(platform)));
}

/** Why the platform's tests are skipped, if they are. With `CI` set, that is an error. */
export function reasonToSkip(platform: Platform): string | undefined {
  if (isInstalled(platform)) return undefined;
  const packages = platform === "webkit" ? "webkit2gtk-driver and xvfb" : "qemu-user";
  const reason = `${platform} is not set up. The test scripts do that on Debian, as root or given ${packages}`;
  if (process.env.CI) throw new Error(reason);
  return reason;
}

export function installPlatform(platform: Platform): void {
  if (platform === "webkit") {
    // WebKitGTK only recommends its graphics drivers and media plugins, and has not been run without.
    if (!isInstalled(platform))
      installPackages(["webkit2gtk-driver", "xvfb"], ["--install-recommends"]);
    return;
  }
  if (!findOnPath([QEMU])) installPackages(["qemu-user"]);
  const { release, package: name } = ARM_PROGRAMS[platform];
  if (findOnPath([QEMU])) unpackArm64(rootOf(platform), release, [name]);
}

/** Installs Chromium and these in a process of its own, so that this one is not blocked. */
export function installAside(platforms: Platform[]): Promise<void> {
  return runAside(process.execPath, ["--import", "tsx", "scripts/setup/install.ts", ...platforms]);
}
