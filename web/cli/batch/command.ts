// What the commands that read a table have in common.

import type { LoadOptions, Offhand } from "../../sdk/node.ts";
import { InputError } from "../../toolkit/batch/index.ts";
import { type Command, type OptionSpecs, UsageError, type Values } from "../command.ts";
import { narrowed, open } from "../config.ts";

const BAD_INPUT = 2;

export function reportBadInput(error: unknown): number {
  if (!(error instanceof InputError)) throw error;
  console.error(`offhand: ${error.message}`);
  return BAD_INPUT;
}

export async function withOffhand(
  options: LoadOptions,
  use: (offhand: Offhand) => Promise<number>,
): Promise<number> {
  const offhand = await open(narrowed(options, "evaluate"));
  try {
    return await use(offhand);
  } finally {
    await offhand.dispose();
  }
}

export interface TableForm {
  help: string;
  options: OptionSpecs;
  run(file: string, values: Values): Promise<number>;
}

/** Adds `--template` to a command that answers JSON requests. */
export function withTableForm(requests: Command, form: TableForm): Command {
  return {
    ...requests,
    help: `${requests.help}\n\n${form.help}`,
    options: { ...requests.options, ...form.options },
    async run(args, values) {
      const [file = "-"] = args;
      if (values.template !== undefined) return form.run(file, values).catch(reportBadInput);
      const stray = Object.keys(form.options).find((name) => name in values);
      if (stray) throw new UsageError(`--${stray} needs --template.`);
      if (/\.([ct]sv|xlsx)$/i.test(file))
        throw new UsageError("A table needs --template, for its questions.");
      return requests.run(args, values);
    },
  };
}
