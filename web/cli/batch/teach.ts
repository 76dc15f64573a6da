// `offhand teach FILE --template T`.

import type { Offhand } from "../../sdk/node.ts";
import {
  plural,
  quote,
  quoteAll,
  reportTeaching,
  teachable,
  teachDataset,
  withHeads,
} from "../../toolkit/batch/index.ts";
import { MAX_EXAMPLES, serializeTemplates } from "../../toolkit/templates/index.ts";
import { text, UsageError, type Values, wholeNumber } from "../command.ts";
import { loadOptions } from "../config.ts";
import { type TableForm, withOffhand } from "./command.ts";
import { type Inputs, readInputs } from "./inputs.ts";
import { TABLE_HELP, TABLE_OPTIONS, TEMPLATE_HELP, TEMPLATE_OPTIONS } from "./options.ts";
import { checkOutputs, write } from "./outputs.ts";
import { summarizeTeaching } from "./summary.ts";

async function chooseBackend(offhand: Offhand, values: Values): Promise<string> {
  const { backends } = await offhand.capabilities();
  const local = backends.filter(({ remote }) => !remote).map(({ backend }) => backend);
  const name = text(values, "backend") ?? local[0];
  if (name !== undefined && local.includes(name)) return name;
  const choices = local.length > 0 ? `Choose from ${quoteAll(local)}.` : "Add one with --model.";
  throw new UsageError(`Only a local backend can be taught. ${choices}`);
}

async function teachAndWrite(
  offhand: Offhand,
  inputs: Inputs,
  values: Values,
  mostExamples: number,
): Promise<number> {
  const { dataset, expected, grading } = inputs;
  const backend = await chooseBackend(offhand, values);
  const taught = await teachDataset(offhand, dataset, expected, {
    backend,
    mostExamples,
    spellingOnly: values["spelling-only"] === true,
    fromScratch: values["from-scratch"] === true,
    onQuestion: (id, rows) => console.error(`Teaching ${quote(id)} from ${plural(rows, "row")}.`),
  });
  await write(
    text(values, "out") ?? "-",
    `${serializeTemplates([withHeads(dataset.template, taught)], 0)}\n`,
  );
  const questions = taught.map((result) => reportTeaching(dataset, expected, result, grading));
  const report = text(values, "report");
  if (report !== undefined) {
    const header = {
      format: "offhand-teaching-report",
      version: 1,
      template: dataset.template.name,
    };
    await write(report, `${JSON.stringify({ ...header, backend, ...grading, questions })}\n`);
  }
  console.error(summarizeTeaching(inputs, questions));
  return 0;
}

export const teachTable: TableForm = {
  help: `With --template, FILE is a CSV, TSV, .xlsx or JSON Lines table of labelled rows. It prints the template
with a head on each question that has labels, and none of the rows' text. The cross-validated
accuracy, its baseline, and each answer's recall, precision and threshold go to standard error. A
head fits only the model that it was taught on.

Example:
  offhand teach tickets.csv --template support --text message --out taught.json

Options for a table:
${TEMPLATE_HELP}
${TABLE_HELP}
  --backend NAME        The local backend to teach. By default, the first
  --spelling-only       Learn from characters and scripts alone, as for telling languages apart.
                        Such a head fits every preset
  --from-scratch        Replace a question's head. By default, the new head extends it
  --max-examples N      Take at most this many rows for a question. ${MAX_EXAMPLES} by default
  -o, --out FILE        Write the template there instead of printing it
  --report FILE         Write the cross-validated figures as JSON, with every mistake`,
  options: {
    ...TEMPLATE_OPTIONS,
    ...TABLE_OPTIONS,
    "spelling-only": { type: "boolean" },
    "from-scratch": { type: "boolean" },
    "max-examples": { type: "string" },
    out: { type: "string", short: "o" },
    report: { type: "string" },
  },
  async run(file, values) {
    const options = await loadOptions(values);
    const mostExamples = wholeNumber(values, "max-examples") ?? MAX_EXAMPLES;
    if (mostExamples < 2 || mostExamples > MAX_EXAMPLES) {
      throw new UsageError(`--max-examples must be from 2 to ${MAX_EXAMPLES}.`);
    }
    checkOutputs(file, values);
    const inputs = await readInputs(file, values);
    const { dataset, expected } = inputs;
    if (teachable(dataset, expected).length === 0) {
      throw new UsageError(
        `No row has an answer to teach from. Say where they are with --expected ID=COLUMN. The columns are ${quoteAll(dataset.table.columns)}.`,
      );
    }
    return withOffhand(options, (offhand) => teachAndWrite(offhand, inputs, values, mostExamples));
  },
};
