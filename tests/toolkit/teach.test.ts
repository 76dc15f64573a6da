import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { OffhandError } from "../../web/sdk/index.ts";
import {
  BatchRun,
  DEFAULT_GRADING,
  planPasses,
  readExpected,
  reportBatch,
  reportTeaching,
  suggestRoles,
  teachDataset,
  withHeads,
} from "../../web/toolkit/batch/index.ts";
import { serializeTemplates, toExamples } from "../../web/toolkit/templates/index.ts";

import { ensurePack } from "../support/packs.ts";
import { DESK, DESK_ROWS } from "./desks.ts";
import { noul, read, score, templateOf } from "./support.ts";

const built = await load({ model: await ensurePack("tiny") });
after(() => built.dispose());

/** The toolkit's source knows its own OffhandError, and not the built SDK's. */
const offhand: Pick<typeof built, "evaluate" | "preflight" | "teach"> = {
  ...built,
  teach: (request) =>
    built.teach(request).catch(({ code, message, details }) => {
      throw new OffhandError(code, message, details);
    }),
};

function inputs(rows: string[], template = templateOf(DESK), header = "text,desk") {
  const table = read([header, ...rows].join("\n"));
  const dataset = { table, template, roles: suggestRoles(table, template) };
  return { dataset, expected: readExpected(dataset) };
}

async function teach({ dataset, expected }: ReturnType<typeof inputs>) {
  const taught = await teachDataset(offhand, dataset, expected, { backend: "local" });
  const reports = taught.map((each) => reportTeaching(dataset, expected, each, DEFAULT_GRADING));
  return { taught, reports, template: withHeads(dataset.template, taught) };
}

async function ask({ dataset, expected }: ReturnType<typeof inputs>) {
  const passes = planPasses([{ backend: "local", remote: false }], true);
  const run = new BatchRun({ ...dataset, passes });
  await run.run(offhand, { signal: new AbortController().signal });
  return reportBatch(run.batch, run.results, expected)[0].questions[0];
}

test("a head learns labels that mean nothing, and its template has none of the rows", async () => {
  const { reports, template } = await teach(inputs(DESK_ROWS));
  assert.equal(reports[0].accuracy?.of, DESK_ROWS.length);
  assert.ok((reports[0].accuracy?.share ?? 0) >= 0.8);
  assert.equal(reports[0].baseline.share, 0.5);
  assert.doesNotMatch(serializeTemplates([template]), /invoice|parcel/);
  const fresh = ["I was overcharged on my last bill.,north", "The package never came.,south"];
  const report = await ask(inputs(fresh, template));
  assert.equal(report.accuracy?.share, 1);
  assert.deepEqual([report.flips?.count, report.flips?.of], [0, 2]);
  assert.equal(report.taught_rows, null);
});

test("copies of a row cannot give its answer away", async () => {
  const texts = DESK_ROWS.map((row) => row.split(",")[0]);
  const arbitrary = texts.map((text, row) => `${text},${row % 4 < 2 ? "north" : "south"}`);
  const copies = arbitrary.map((row) => row.toUpperCase());
  const { reports } = await teach(inputs([...arbitrary, ...copies]));
  assert.equal(reports[0].accuracy?.of, texts.length);
  const alone = await teach(inputs(arbitrary));
  assert.deepEqual(reports[0].accuracy, alone.reports[0].accuracy);
  assert.match(reports[0].notes.join(), /Left out 24 repeats/);
});

test("graded rows that are also examples are counted", async () => {
  const { taught } = await teach(inputs(DESK_ROWS));
  const template = templateOf(DESK);
  template.questions[0].examples = toExamples(template.questions[0], taught[0].examples);
  const report = await ask(inputs([...DESK_ROWS.slice(0, 2), "A new text.,north"], template));
  assert.equal(report.taught_rows, 2);
});

test("nouls and scores are taught from answers as people write them", async () => {
  const rows = DESK_ROWS.map((row) => row.replace(/north$/, "WAHR,Low").replace(/south$/, "n,2"));
  const template = templateOf(noul("money"), score("size", "low", "high"), noul("unlabelled"));
  const { reports, template: taught } = await teach(inputs(rows, template, "text,money,size"));
  assert.deepEqual(
    taught.questions.map(({ head }) => head !== undefined),
    [true, true, false],
  );
  for (const { accuracy } of reports) assert.ok((accuracy?.share ?? 0) >= 0.75);
});

test("a few unreadable rows count as wrong, and many are refused", async () => {
  const korean = ["소포가 아직 오지 않았어요,south", "요금이 두 번 청구되었습니다,north"];
  const { reports } = await teach(inputs([...korean, ...DESK_ROWS]));
  assert.deepEqual([reports[0].examples, reports[0].accuracy?.of], [24, 26]);
  assert.match(reports[0].notes.join(), /refused 2 rows.*Line 2: /);
  await assert.rejects(teach(inputs([...korean, ...DESK_ROWS.slice(0, 2)])), /over a fifth/);
  await assert.rejects(teach(inputs(["a,north", "b,north"])), /two different answers/);
});

test("every labelled row that is left out is accounted for", async () => {
  const { dataset, expected } = inputs(["same,north", "Same,south", ",north", ...DESK_ROWS]);
  const options = { backend: "local", mostExamples: 8 };
  const [{ examples, notes }] = await teachDataset(offhand, dataset, expected, options);
  assert.equal(examples.filter(({ label }) => label === "north").length, 4);
  assert.match(notes.join("|"), /^Line 4 has no text.*\|Lines 2 and 3 give.*\|.*took 8 of 24/);
});

test("rows that are too much work together are sampled until they fit", async () => {
  const { dataset, expected } = inputs(DESK_ROWS);
  // Reaching the real limit would take minutes of model time.
  const teach: typeof offhand.teach = async (request) => {
    if ((request.examples?.length ?? 0) <= 15) return offhand.teach(request);
    throw new OffhandError("ineligible", "Too much.", { reason: "too_much_work" });
  };
  const [{ notes }] = await teachDataset({ teach }, dataset, expected, { backend: "local" });
  assert.match(notes.join(), /took 13 of 24/);
});

/** Teaches from these rows, and gives the last request with the result. */
async function teachOn(earlier: object, rows: string[], options = {}) {
  const template = templateOf(DESK);
  Object.assign(template.questions[0], earlier);
  const { dataset, expected } = inputs(rows, template);
  const requests: Parameters<typeof offhand.teach>[0][] = [];
  const teach: typeof offhand.teach = (request) => {
    requests.push(request);
    return offhand.teach(request);
  };
  const taught = await teachDataset({ teach }, dataset, expected, { backend: "local", ...options });
  const [{ notes, ...result }] = taught;
  const request = requests.at(-1);
  return { ...result, notes: notes.join(" "), request, template: withHeads(template, taught) };
}

const PETS = [
  "My cat purrs.,north",
  "A kitten sleeps.,north",
  "It rains.,south",
  "Snow fell.,south",
];

test("rows extend a question's head, so what it had learnt is kept", async () => {
  const { head } = await teachOn({}, DESK_ROWS);
  const extended = await teachOn({ head }, PETS);
  assert.deepEqual(extended.request?.head, head);
  assert.match(extended.notes, /extends the one that the question had.* too good/);
  const { accuracy } = await ask(inputs(DESK_ROWS, extended.template));
  assert.ok((accuracy?.count ?? 0) >= 22, `${accuracy?.count} of 24`);

  const afresh = await teachOn({ head }, PETS, { fromScratch: true });
  assert.deepEqual(afresh.head, (await teachOn({}, PETS)).head);
  assert.doesNotMatch(afresh.notes, /head/);
});

test("a head that cannot be extended is left out, with a note", async () => {
  const { head } = await teachOn({}, PETS);
  const other = "0123456789abcdef";
  for (const unfit of [{ model: other }, { question: other }]) {
    const taught = await teachOn({ head: { ...head, ...unfit } }, PETS);
    assert.deepEqual(taught.head, head);
    assert.match(taught.notes, /another model or another wording/);
  }
  const spelt = await teachOn({ head }, PETS, { spellingOnly: true });
  assert.match(spelt.notes, /learnt from more than spelling/);
  const again = await teachOn({ head: spelt.head }, DESK_ROWS);
  assert.deepEqual([spelt.spellingOnly, again.spellingOnly], [true, true]);
});

test("a question's examples are taught with the rows, and are not graded", async () => {
  const examples = [
    { state: "MY CAT PURRS.", answer: "south" },
    { state: "My invoice is wrong.", answer: "north" },
    { state: "소포가 아직 오지 않았어요", answer: "south" },
    { state: "My parcel is late.", answer: "south" },
  ];
  // A row replaces the first, and the model refuses the third.
  const taught = await teachOn({ examples }, PETS);
  assert.deepEqual(taught.request?.examples?.slice(PETS.length), [examples[1], examples[3]]);
  assert.deepEqual([taught.heldOut.length, taught.examples.length], [4, 4]);
  assert.ok(taught.heldOut.every(({ pick }) => pick !== undefined));
  assert.match(taught.notes, /also learnt from 2 examples.* Left out 1 example/);

  const short = await teachOn({ examples }, DESK_ROWS, { mostExamples: 6 });
  assert.equal(short.request?.examples?.length, 5);
  assert.match(short.notes, /took 3 of 24 .* also learnt from 2 examples.* Left out 2 examples/);
});

test("graded rows among the examples beside a head are counted", async () => {
  const { template } = await teachOn({}, PETS);
  template.questions[0].examples = [{ state: "It rains.", answer: "south" }];
  assert.equal((await ask(inputs(PETS, template))).taught_rows, 1);
});
