import { hasChoice, kindOf } from "../../toolkit/batch/index.ts";
import { STARTERS } from "../../toolkit/templates/index.ts";
import { answerDataset } from "../batch/answer.ts";
import { withNamedModels } from "../batch/backends.ts";
import { reportBadInput } from "../batch/command.ts";
import { readInputs } from "../batch/inputs.ts";
import { ASKING_HELP, ASKING_OPTIONS, TABLE_HELP, TABLE_OPTIONS } from "../batch/options.ts";
import { reportJson, reportRun } from "../batch/report.ts";
import { summarize } from "../batch/summary.ts";
import { type Command, UsageError, type Values } from "../command.ts";
import { loadOptions, MODEL_HELP, MODEL_OPTIONS } from "../config.ts";
import { print } from "../output.ts";

async function diagnoseFile(file: string, values: Values): Promise<number> {
  const options = withNamedModels(await loadOptions(values), values);
  const inputs = await readInputs(file, values);
  const { template, roles } = inputs.dataset;
  if (roles.expected.length === 0) {
    console.error("No column holds expected answers, so there is no accuracy. See --expected.");
  }
  return answerDataset(options, inputs.dataset, values, {
    reverse: hasChoice(template) && !values["no-reverse"],
    async finish(run) {
      const backends = reportRun(run, inputs);
      const summary = (): string => `${summarize(inputs, backends)}\n`;
      await print(values.json ? reportJson(run, inputs, backends) : summary());
      // A refusal is a finding. A row that could not be put to the backend spoils the figures.
      const kinds = run.results.flatMap((outcomes) => outcomes?.map(kindOf) ?? "not run");
      return kinds.every((kind) => kind === "answered" || kind === "refused") ? 0 : 1;
    },
  });
}

export const diagnose: Command = {
  summary: "Find where a backend goes wrong on your own labelled rows",
  help: `Usage: offhand diagnose [TEMPLATE] FILE [options]

Asks every row of FILE, and reports accuracy by group, confident mistakes, abstentions on rows with
no label, answers that flip when the options are reversed, and p50 and p95 time.

FILE is a CSV, TSV, .xlsx or JSON Lines table, or "-" for standard input. TEMPLATE is a file exported from
the page or from offhand teach, a share link, or a starter: ${STARTERS.map(({ key }) => key).join(", ")}.
System One JSON Lines, with a "label" on each question, needs no TEMPLATE.

Examples:
  offhand diagnose support tickets.csv --text message --group channel
  offhand diagnose labelled.jsonl --fallback multilingual --json
  offhand diagnose labelled.jsonl --config relay.json --compare kev

Options:
${TABLE_HELP}
${ASKING_HELP}
  --no-reverse          Leave out the reversed options, which halves the requests
  --json                Print the report as one JSON line, with every group and mistake
${MODEL_HELP}`,
  options: {
    ...MODEL_OPTIONS,
    ...TABLE_OPTIONS,
    ...ASKING_OPTIONS,
    "no-reverse": { type: "boolean" },
    json: { type: "boolean" },
  },
  maxArguments: 2,
  async run(args, values) {
    const [file, template] = args.toReversed();
    const isStarter = STARTERS.some(({ key }) => key === file);
    if (file === undefined || (isStarter && template === undefined)) {
      throw new UsageError("Name a file of rows: offhand diagnose TEMPLATE FILE.");
    }
    return diagnoseFile(file, { ...values, template }).catch(reportBadInput);
  },
};
