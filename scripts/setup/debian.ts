// Debian's packages, installed on this machine or unpacked for another CPU.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { announce, fillOnce, findOnPath, run } from "./shell.ts";

const INSTALL = ["install", "--yes", "--quiet", "--no-install-recommends"];

let updated = false;

/** Whether packages can be installed here. If so, apt's lists are then up to date. */
function prepareApt(): boolean {
  if (process.getuid?.() !== 0 || !findOnPath(["apt-get"])) return false;
  if (!updated) run("apt-get", ["update", "--quiet"]);
  updated = true;
  return true;
}

/** Does nothing without apt, or for any user but root. */
export function installPackages(packages: string[], flags: string[] = []): void {
  if (!prepareApt()) return;
  announce(`Installing ${packages.join(", ")}`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  run("apt-get", [...INSTALL, ...flags, ...packages], { env });
}

function mirror(): string {
  prepareApt();
  const query = ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"];
  const [address] = execFileSync("apt-get", query, { encoding: "utf8" }).split("\n");
  if (!address) throw new Error("apt has no Debian mirror among its sources.");
  return address;
}

/**
 * Fills `folder` as the root of an arm64 system with these packages of a Debian release. apt gets
 * lists of its own, so this machine's packages and architectures stay as they are.
 */
export function unpackArm64(folder: string, release: string, packages: string[]): void {
  fillOnce(folder, `${release} ${packages.join(" ")}`, () => {
    announce(`Unpacking ${packages.join(", ")} of Debian ${release} for arm64`);
    const apt = join(folder, "apt");
    for (const name of ["lists", "archives"]) {
      mkdirSync(join(apt, name, "partial"), { recursive: true });
    }
    writeFileSync(join(apt, "status"), "");
    writeFileSync(join(apt, "sources.list"), `deb ${mirror()} ${release} main\n`);
    const options = [
      "APT::Architecture=arm64",
      "APT::Architectures=arm64",
      `Dir::State=${apt}`,
      `Dir::State::status=${join(apt, "status")}`,
      `Dir::Cache=${apt}`,
      `Dir::Etc::SourceList=${join(apt, "sources.list")}`,
      "Dir::Etc::SourceParts=-",
    ].flatMap((option) => ["--option", option]);
    run("apt-get", [...options, "update", "--quiet"]);
    run("apt-get", [...options, ...INSTALL, "--download-only", ...packages]);
    for (const name of readdirSync(join(apt, "archives"))) {
      if (name.endsWith(".deb")) run("dpkg-deb", ["-x", join(apt, "archives", name), folder]);
    }
    // Programs name their loader as /lib/..., and the packages put it under /usr.
    symlinkSync("usr/lib", join(folder, "lib"));
    rmSync(apt, { recursive: true });
  });
}
