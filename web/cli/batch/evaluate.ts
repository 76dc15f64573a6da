// `offhand evaluate FILE --template T`.

import { type BatchRun, exportCsv, hasChoice } from "../../toolkit/batch/index.ts";
import { text, UsageError, type Values } from "../command.ts";
import { loadOptions } from "../config.ts";
import { answerDataset } from "./answer.ts";
import { withNamedModels } from "./backends.ts";
import type { TableForm } from "./command.ts";
import { type Inputs, readInputs } from "./inputs.ts";
import {
  ASKING_HELP,
  ASKING_OPTIONS,
  TABLE_HELP,
  TABLE_OPTIONS,
  TEMPLATE_HELP,
  TEMPLATE_OPTIONS,
} from "./options.ts";
import { checkOutputs, write } from "./outputs.ts";
import { reportJson, reportRun } from "./report.ts";
import { summarize } from "./summary.ts";

async function writeResults(run: BatchRun, inputs: Inputs, values: Values): Promise<void> {
  const backends = reportRun(run, inputs);
  const [out, report] = [text(values, "out"), text(values, "report")];
  if (out !== undefined) await write(out, exportCsv(run.batch, run.results, inputs.expected));
  if (report !== undefined) await write(report, reportJson(run, inputs, backends));
  console.error(summarize(inputs, backends));
}

export const evaluateTable: TableForm = {
  help: `With --template, FILE is a CSV, TSV, .xlsx or JSON Lines table, or has one text a line. Each row is
asked the template's questions, and its "id" is its number. A summary goes to standard error.

Example:
  offhand evaluate tickets.csv --template support --text message --out answers.csv

Options for a table:
${TEMPLATE_HELP}
${TABLE_HELP}
${ASKING_HELP}
  --reverse             Ask again with each choice's options reversed, and count the changes
  --estimate            Time a few rows, say how long the file would take, and stop
  -o, --out FILE        Write the original columns and the answers as CSV instead of printing
                        JSON. "-" is standard output. An interrupted run writes what it has
  --report FILE         Write the summary as JSON, with every mistake`,
  options: {
    ...TEMPLATE_OPTIONS,
    ...TABLE_OPTIONS,
    ...ASKING_OPTIONS,
    reverse: { type: "boolean" },
    estimate: { type: "boolean" },
    out: { type: "string", short: "o" },
    report: { type: "string" },
  },
  async run(file, values) {
    const options = withNamedModels(await loadOptions(values), values);
    checkOutputs(file, values);
    const inputs = await readInputs(file, values);
    if (values.reverse && !hasChoice(inputs.dataset.template)) {
      throw new UsageError("--reverse needs a choice question, and the template has none.");
    }
    return answerDataset(options, inputs.dataset, values, {
      reverse: values.reverse === true,
      printsRows: values.out === undefined && !values.estimate,
      estimateOnly: values.estimate === true,
      async finish(run) {
        if (!values.estimate) await writeResults(run, inputs, values);
        return run.results.some((row) => row?.some((outcome) => "error" in outcome)) ? 1 : 0;
      },
    });
  },
};
