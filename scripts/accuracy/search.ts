// `npm run accuracy:search`: how well `embed` finds the documents that people judged relevant.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { useEmptyCache } from "../../tests/support/packs.ts";
import type { EmbedRequest, Offhand } from "../../web/sdk/types.ts";
import { callersPath, countOption, namesOption, runCommand, UsageError } from "../bench/command.ts";
import { formatTable, mean } from "../bench/figures.ts";
import { buildAll } from "../setup/all.ts";
import { bm25, ndcg, ranked } from "./retrieval.ts";
import { packOf, remember, shippedSdk } from "./shipped.ts";

const USAGE = `Usage: npm run accuracy:search -- FOLDER [options]

  FOLDER        holds a folder for each set, laid out as BEIR's are: corpus.jsonl, queries.jsonl
                and qrels/test.tsv. A query's metadata.answer may give its answer's span
  --models A,B  as \`npm run accuracy\` takes them, or bm25. By default bm25 and the recipes' encoders
  --sets A,B    some of the sets
  --sizes A,B   also ranks by the best passage, with each of these as passage_tokens
  --no-kind     leaves \`kind\` out
  --threads N   instead of one a core. It changes no result
  --no-build    uses the last build`;

const MODELS = "bm25,all-minilm-l6-v2,e5-small-v2,e5-small-v2-compact,multilingual";
/** How much of the best passages a person is taken to read, so that long ones get no head start. */
const READ_CHARACTERS = 2000;
const TEXTS_A_REQUEST = 100;

type Span = [start: number, end: number];

interface Query {
  text: string;
  /** By the index of each relevant document. */
  gains: Map<number, number>;
  answer?: Span;
}

interface SearchSet {
  documents: string[];
  queries: Query[];
}

interface Row {
  _id: string;
  title?: string;
  text: string;
  metadata?: { answer?: Span };
}

/** A figure for each query. */
type Results = Record<"whole" | "best" | "found", number[]>;

function readSet(folder: string): SearchSet {
  const lines = (file: string): string[] =>
    readFileSync(join(folder, file), "utf8").trim().split(/\r?\n/);
  const rows = (file: string): Row[] => lines(file).map((line) => JSON.parse(line));
  const corpus = rows("corpus.jsonl");
  const places = new Map(corpus.map(({ _id }, index) => [_id, index]));
  const judged = new Map<string, Query["gains"]>();
  for (const line of lines("qrels/test.tsv").slice(1)) {
    const [query = "", id = "", gain] = line.split("\t");
    const document = places.get(id);
    if (document === undefined || !(Number(gain) > 0)) continue;
    judged.set(query, (judged.get(query) ?? new Map()).set(document, Number(gain)));
  }
  return {
    documents: corpus.map(({ title, text }) => (title ? `${title}\n\n${text}` : text)),
    queries: rows("queries.jsonl").flatMap(({ _id, text, metadata }) => {
      const gains = judged.get(_id);
      return gains ? [{ text, gains, answer: metadata?.answer }] : [];
    }),
  };
}

async function embedAll(offhand: Offhand, { texts, ...options }: EmbedRequest) {
  const responses = [];
  for (let at = 0; at < texts.length; at += TEXTS_A_REQUEST) {
    responses.push(
      await offhand.embed({ ...options, texts: texts.slice(at, at + TEXTS_A_REQUEST) }),
    );
  }
  return {
    embeddings: responses.flatMap(({ embeddings }) => embeddings),
    passages: responses.flatMap(({ passages }) => passages ?? []),
  };
}

const dot = (a: number[], b: number[]): number =>
  a.reduce((sum, value, i) => sum + value * (b[i] as number), 0);

/** Whether one who reads these in turn comes to the middle of the answer. */
function isFound(
  hits: { document: number; span: Span }[],
  { gains }: Query,
  answer: Span,
): boolean {
  const middle = mean(answer);
  let left = READ_CHARACTERS;
  for (const { document, span } of hits) {
    const [start, end] = span;
    if (gains.has(document) && middle >= start && middle < Math.min(end, start + left)) return true;
    left -= end - start;
    if (left <= 0) break;
  }
  return false;
}

async function search(
  offhand: Offhand,
  { documents, queries }: SearchSet,
  { hasKind, size }: { hasKind: boolean; size?: number },
): Promise<Results> {
  const asked = await embedAll(offhand, {
    texts: queries.map(({ text }) => text),
    kind: hasKind ? "query" : undefined,
  });
  const index = await embedAll(offhand, {
    texts: documents,
    kind: hasKind ? "passage" : undefined,
    passages: size !== undefined,
    passage_tokens: size,
  });
  const passages = index.passages.flatMap((all, document) =>
    all.map((passage) => ({ document, ...passage })),
  );
  const results: Results = { whole: [], best: [], found: [] };
  for (const [i, query] of queries.entries()) {
    const nearest = (vectors: number[][]): number[] =>
      ranked(vectors.map((vector) => dot(vector, asked.embeddings[i] as number[])));
    results.whole.push(ndcg(nearest(index.embeddings), query.gains));
    if (size === undefined) continue;
    const hits = nearest(passages.map((one) => one.embedding)).flatMap((at) => passages[at] ?? []);
    results.best.push(ndcg([...new Set(hits.map(({ document }) => document))], query.gains));
    if (query.answer) results.found.push(Number(isFound(hits, query, query.answer)));
  }
  return results;
}

function byKeywords({ documents, queries }: SearchSet): Results {
  const score = bm25(documents);
  const whole = queries.map(({ text, gains }) => ndcg(ranked(score(text)), gains));
  return { whole, best: [], found: [] };
}

/** In percent, with half of its 95% interval. */
function cell(values: number[]): string {
  if (values.length === 0) return "";
  const middle = mean(values);
  const error = Math.sqrt(mean(values.map((value) => (value - middle) ** 2)) / values.length);
  return `${(100 * middle).toFixed(1)} ± ${(196 * error).toFixed(1)}`;
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      models: { type: "string", default: MODELS },
      sets: { type: "string" },
      sizes: { type: "string" },
      threads: { type: "string" },
      "no-kind": { type: "boolean" },
      "no-build": { type: "boolean" },
    },
  });
  const folder = positionals.length === 1 ? callersPath(positionals[0] as string) : "";
  const known = (existsSync(folder) ? readdirSync(folder) : []).filter((name) =>
    existsSync(join(folder, name, "corpus.jsonl")),
  );
  if (known.length === 0) throw new UsageError("Give one folder that holds sets.");
  const sets = namesOption("--sets", values.sets, known).map((name) => ({
    name,
    ...readSet(join(folder, name)),
  }));
  const sizes = values.sizes?.split(",").map((size) => countOption("--sizes", size)) ?? [undefined];
  const threads = countOption("--threads", values.threads);
  if (!values["no-build"]) await buildAll();
  useEmptyCache();

  const table = [["Model", "Set", "Queries", "Size", "nDCG@10", "By passage", "Answer found"]];
  const report = (model: string, set: string, results: Results, size?: number): void => {
    const { whole, best, found } = results;
    table.push([model, set, `${whole.length}`, `${size ?? ""}`, ...[whole, best, found].map(cell)]);
    console.error(table.at(-1)?.join("  "));
  };
  for (const model of values.models.split(",")) {
    if (model === "bm25") {
      for (const set of sets) report(model, set.name, byKeywords(set));
      continue;
    }
    const pack = await packOf(model);
    const offhand = await (await shippedSdk()).load({ model: pack, tasks: ["embed"], threads });
    for (const set of sets) {
      for (const size of sizes) {
        const options = { hasKind: !values["no-kind"], size };
        const input = [set, set.queries.map(({ gains }) => [...gains]), options];
        const results = await remember(pack, input, () => search(offhand, set, options)).catch(
          (error) => {
            if (error.details?.reason !== "unreadable") throw error;
            console.error(`${model} cannot read ${set.name}: ${error.message}`);
          },
        );
        if (results) report(model, set.name, results, size);
      }
    }
    await offhand.dispose();
  }
  console.log(formatTable(table));
}

await runCommand(USAGE, main);
