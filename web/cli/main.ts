#!/usr/bin/env node
import { parseArgs } from "node:util";
import manifest from "../../package.json" with { type: "json" };
import { OffhandError } from "../sdk/node.ts";
import { type Command, UsageError } from "./command.ts";
import { cache } from "./commands/cache.ts";
import { capabilities } from "./commands/capabilities.ts";
import { diagnose } from "./commands/diagnose.ts";
import { inspect } from "./commands/inspect.ts";
import { mcp } from "./commands/mcp.ts";
import { pack } from "./commands/pack.ts";
import { serve } from "./commands/serve.ts";
import { site } from "./commands/site.ts";
import { call, embed, evaluate, extract, generate, preflight, teach } from "./commands/tasks.ts";
import { isAllWritten, print } from "./output.ts";

const COMMANDS = new Map<string, Command>(
  Object.entries({
    evaluate,
    teach,
    diagnose,
    call,
    extract,
    generate,
    embed,
    preflight,
    capabilities,
    serve,
    mcp,
    inspect,
    pack,
    site,
    cache,
  }),
);

const HELP = `Usage: offhand COMMAND [options]

Typed decisions with probabilities from small models, on this machine.

Commands:
${[...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(14)}${summary}`).join("\n")}

offhand COMMAND --help describes one. offhand --version prints the version.`;

function parse(command: Command, args: string[]): ReturnType<typeof parseArgs> {
  const options = { ...command.options, help: { type: "boolean", short: "h" } } as const;
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/ To specify a positional.*/s, ""));
  }
}

async function say(text: string): Promise<number> {
  await print(`${text}\n`);
  return 0;
}

async function main([name, ...args]: string[]): Promise<number> {
  if (name === "--version" || name === "-v") return say(manifest.version);
  if (name === "--help" || name === "-h" || name === "help") {
    return say(COMMANDS.get(args[0] ?? "")?.help ?? HELP);
  }
  const command = COMMANDS.get(name ?? "");
  if (!command) {
    console.error(name ? `offhand: there is no command "${name}".\n\n${HELP}` : HELP);
    return 2;
  }
  try {
    const { values, positionals } = parse(command, args);
    if (values.help) return say(command.help);
    const extra = positionals[command.maxArguments];
    if (extra !== undefined) throw new UsageError(`The argument "${extra}" is one too many.`);
    return await command.run(positionals, values);
  } catch (error) {
    if (error instanceof UsageError) {
      console.error(`offhand: ${error.message}\nSee offhand ${name} --help.`);
      return 2;
    }
    if (!(error instanceof OffhandError || (error instanceof Error && "syscall" in error))) {
      throw error;
    }
    console.error(`offhand: ${error.message}`);
    return 1;
  }
}

const status = await main(process.argv.slice(2));
if (isAllWritten()) process.exitCode = status;
