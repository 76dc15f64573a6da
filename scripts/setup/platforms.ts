// WebKit, the arm64 programs and the software GPU that tests run. Only Debian's packages are known to
// give the first two.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { installPackages, unpackArm64 } from "./debian.ts";
import { cacheDir } from "./paths.ts";
import { findOnPath, runAside } from "./shell.ts";
import { condaPrefix } from "./toolchain.ts";

/** Each is unpacked from a Debian release, to a root of its own. */
const ARM_PROGRAMS = {
  "node-20": { release: "trixie", package: "nodejs", path: "usr/bin/node" },
  "node-newest": { release: "forky", package: "nodejs", path: "usr/bin/node" },
  jsc: { release: "trixie", package: "libjavascriptcoregtk-bin", path: "usr/bin/jsc" },
};

export type ArmProgram = keyof typeof ARM_PROGRAMS;
export type Platform = "webkit" | "lavapipe" | ArmProgram;

const QEMU = "qemu-aarch64";
const rootOf = (program: ArmProgram): string => join(cacheDir, `arm64-${program}`);
const pathOf = (program: ArmProgram): string => join(rootOf(program), ARM_PROGRAMS[program].path);

/** The command that starts `program` on one of QEMU's CPUs. */
export function emulated(program: ArmProgram, cpu: string): [string, ...string[]] {
  return [QEMU, "-cpu", cpu, "-L", rootOf(program), pathOf(program)];
}

/** The manifest of Mesa's Vulkan driver for CPUs. It has 16-bit floats, which SwiftShader lacks. */
export const lavapipeDriver: string = join(
  cacheDir,
  "lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json",
);

function isInstalled(platform: Platform): boolean {
  if (platform === "lavapipe") return existsSync(lavapipeDriver);
  const programs = platform === "webkit" ? ["WebKitWebDriver", "Xvfb"] : [QEMU];
  const onPath = programs.every((name) => findOnPath([name]));
  return onPath && (platform === "webkit" || existsSync(pathOf(platform)));
}

/** Why the platform's tests are skipped, if they are. With `CI` set, that is an error. */
export function reasonToSkip(platform: Platform): string | undefined {
  if (isInstalled(platform)) return undefined;
  const others: Partial<Record<Platform, string>> = {
    webkit: "webkit2gtk-driver and xvfb",
    lavapipe: "libvulkan1",
  };
  const packages = others[platform] ?? "qemu-user";
  const reason = `${platform} is not set up. The test scripts do that on Debian, as root or given ${packages}`;
  if (process.env.CI) throw new Error(reason);
  return reason;
}

export function installPlatform(platform: Platform): void {
  if (platform === "lavapipe") {
    if (isInstalled(platform) || `${process.platform} ${process.arch}` !== "linux x64") return;
    installPackages(["libvulkan1"]);
    // Dawn refuses the older one in Debian 12.
    condaPrefix("lavapipe", ["mesa-lavapipe=26"]);
    return;
  }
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
