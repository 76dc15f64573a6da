// `npm run lint [TOOL...]`: the formatters in check mode, the linters and the type checkers.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { clangTidy } from "./clang-tidy.ts";
import { root } from "./setup/paths.ts";
import { run, step } from "./setup/shell.ts";
import { pythonTools } from "./setup/toolchain.ts";

const tools = await step("Setting up the linters", () =>
  pythonTools("lint", [
    "clang-format==21.1.8",
    "clang-tidy==23.1.7",
    "ruff==0.17.8",
    "mypy==2.5.0",
  ]),
);

function files(...patterns: string[]): string[] {
  const args = ["ls-files", "--cached", "--others", "--exclude-standard", "-z", ...patterns];
  return execFileSync("git", args, { cwd: root, encoding: "utf8" }).split("\0").slice(0, -1);
}

function npmTool(name: string, ...args: string[]): void {
  run(join(root, "node_modules/.bin", name), args);
}

const checks: Record<string, () => void | Promise<void>> = {
  biome: () => npmTool("biome", "ci", "--error-on-warnings"),
  tsc: () => npmTool("tsc"),
  ruff: () => {
    run(join(tools, "ruff"), ["format", "--check", ...files("*.py")]);
    run(join(tools, "ruff"), ["check", ...files("*.py")]);
  },
  mypy: () => run(join(tools, "mypy"), files("*.py")),
  "clang-format": () =>
    run(join(tools, "clang-format"), ["--dry-run", "--Werror", ...files("*.h", "*.cpp")]),
  "clang-tidy": () => clangTidy(join(tools, "clang-tidy"), files("*.cpp")),
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(checks);
for (const name of chosen) {
  try {
    const check = checks[name];
    if (!check) throw new Error(`There is no such check. Choose from ${Object.keys(checks)}.`);
    await step(name, check);
  } catch (error) {
    console.error((error as Error).message);
    process.exitCode = 1;
  }
}
