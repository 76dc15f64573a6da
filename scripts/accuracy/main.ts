import { parseArgs } from "node:util";
import { useEmptyCache } from "../../tests/support/packs.ts";
import { countOption, namesOption, runCommand } from "../bench/command.ts";
import { type Figure, formatFigures, formatTable } from "../bench/figures.ts";
import { buildAll } from "../setup/all.ts";
import { announce } from "../setup/shell.ts";
import { knownNames, partsByModel, usualNames } from "./parts.ts";
import { perplexities } from "./perplexity.ts";
import { summarize } from "./report.ts";
import { type ModelReport, runModel } from "./run.ts";
import { evalFolderArgument, listSets } from "./sets.ts";

const USAGE = `Usage: npm run accuracy -- EVAL_FOLDER [options]

  EVAL_FOLDER  holds any of wide/, field/, dates/, decisions/, tools/ and extract/
  --model M    a preset, a name in models/sources, hf:owner/name, or the path or URL of a pack,
               a model folder or a model file. It runs the sets of the tasks that it has. By
               default standard, and then the parts that tiny and multilingual are meant for
  --bits N     packs the model at N bits a weight instead of its recipe's
  --sets A,B   some of those folders, of the sets in them, and of these:
                 taught/NAME  a set or a folder of decisions, taught on its fit rows
                 taught       all of those that the model is meant for
                 rare         wide's nouls, taught on 4 yeses and 16 noes
                 long         long texts, by where the deciding sentence is
                 faults       the awkward requests of tests/fixtures/call-faults.jsonl
                 documents    those of tests/fixtures/document-faults.jsonl
                 float        everyday's answers against the unquantized pack's
                 tiers        everyday's answers against the SIMD128 build's
                 perplexity   quantized SmolLM2-135M against float
  --limit N    only the first N rows of each set
  --threads N  instead of one a core. It changes no answer
  --json       prints the report as JSON (add npm's --silent), and the tables to standard error
  --no-build   uses the last build`;

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      model: { type: "string" },
      bits: { type: "string" },
      sets: { type: "string" },
      limit: { type: "string" },
      threads: { type: "string" },
      json: { type: "boolean" },
      "no-build": { type: "boolean" },
    },
  });
  const evalFolder = evalFolderArgument(positionals);
  const sets = listSets(evalFolder);
  const names =
    values.sets === undefined
      ? usualNames(sets, values.model)
      : namesOption("--sets", values.sets, knownNames(sets));
  const limit = countOption("--limit", values.limit);
  const bits = countOption("--bits", values.bits);
  const threads = countOption("--threads", values.threads);
  if (!values["no-build"]) await buildAll();
  // The user's cache could hold an older quantizer's work, and should not fill with ours.
  useEmptyCache();
  const print = values.json ? console.error : console.log;

  const models: Record<string, ModelReport> = {};
  for (const [model, parts] of Object.entries(partsByModel(names, sets, values.model))) {
    if (parts.length === 0) continue;
    const report = await runModel(model, { evalFolder, sets, parts, limit, bits, threads, print });
    if (report) models[model] = report;
  }

  let perplexity: Figure[] = [];
  if (names.includes("perplexity")) {
    announce("Measuring perplexity");
    perplexity = await perplexities(evalFolder, limit);
    print(`\nPerplexity of SmolLM2-135M on news stories\n${formatFigures(perplexity)}`);
  }

  for (const [model, scores] of Object.entries(models)) {
    const summary = summarize(scores, sets);
    if (summary.length > 0) print(`\n${formatTable([[model, "Summary"], ...summary])}`);
  }
  const report = { version: 3, bits, limit, models, perplexity };
  if (values.json) console.log(JSON.stringify(report, null, 2));
}

await runCommand(USAGE, main);
