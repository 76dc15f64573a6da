import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import {
  NewerVersionError,
  parseAnyTemplates,
  parseTemplates,
  readShareLink,
  STARTERS,
  serializeTemplates,
  shareLink,
  TOOL_STARTERS,
  toQuestions,
} from "../../web/toolkit/templates/index.ts";

const VERSION_1 = readFileSync(
  new URL("../fixtures/templates/version-1.json", import.meta.url),
  "utf8",
);
const [cafe] = parseTemplates(VERSION_1);
const fileOf = (templates: unknown, version = 1) =>
  JSON.stringify({ format: "offhand-templates", version, templates });

test("a version 1 file opens, and asks what it asked when it was written", () => {
  assert.equal(cafe.name, "Café orders ☕");
  assert.deepEqual(
    cafe.questions.map(({ id }) => id),
    ["10", "2", "__proto__"],
  );
  assert.deepEqual(toQuestions(cafe), {
    10: {
      type: "choice",
      instructions: "Which table ordered?",
      criteria: [{ label: "10", description: "by the window" }, "2", "__proto__"],
    },
    2: {
      type: "score",
      instructions: "How hungry are they?",
      criteria: ["peckish", "hungry", "starving"],
    },
    ["__proto__"]: {
      type: "noul",
      instructions: "Is it to take away?",
      criteria: { true: "to go" },
    },
  });
});

test("a share link from version 1 opens", async () => {
  const link = `#template=${Buffer.from(VERSION_1).toString("base64url")}`;
  assert.deepEqual(await readShareLink(link), cafe);
});

test("files and links give back the template, and nothing else that was on it", async () => {
  for (const template of [cafe, ...STARTERS.map((starter) => starter.template)]) {
    const careless = { ...template, state: "my diary", apiKey: "sk-secret" };
    assert.doesNotMatch(serializeTemplates([careless]), /diary|secret/);
    assert.deepEqual(parseTemplates(serializeTemplates([careless])), [template]);
    const link = await shareLink(careless, "https://me:secret@example.com/app/?key=secret#batch");
    assert.match(link, /^https:\/\/example\.com\/app\/#template=[\w-]+$/);
    assert.deepEqual(await readShareLink(link), template);
  }
});

test("a file written by hand may leave out what is optional", () => {
  const questions = [
    { id: "a", type: "choice", options: [{ label: "x" }] },
    { id: "b", type: "noul" },
  ];
  const [template] = parseTemplates(fileOf([{ name: "Short", questions }]));
  assert.deepEqual(toQuestions(template), {
    a: { type: "choice", criteria: ["x"] },
    b: { type: "noul" },
  });
});

test("a bad file is refused with its cause", () => {
  const withQuestion = (question: unknown) => fileOf([{ name: "Bad", questions: [question] }]);
  const cases: [string, RegExp][] = [
    ["id,text", /not a template file/],
    ['{"questions": {}}', /needs "format": "offhand-templates"/],
    [fileOf([]), /\/templates is empty/],
    [withQuestion({ id: "a", type: "score", levels: [1] }), /questions\/0\/levels\/0 must be text/],
    [
      withQuestion({ id: "a", type: "rank" }),
      /must be of type "choice", "score", "noul" or "tags"/,
    ],
    [" ".repeat(5_000_001), /5 MB at most/],
  ];
  for (const [file, message] of cases) assert.throws(() => parseTemplates(file), message);
  assert.throws(() => parseTemplates(fileOf("a new shape", 4)), NewerVersionError);
});

test("a link that was cut says so, and another fragment is not a share link", async () => {
  const link = await shareLink(cafe, "https://example.com/");
  for (const cut of [1, 2, 3, 4, 200])
    await assert.rejects(readShareLink(link.slice(0, -cut)), /cut short/);
  assert.equal(await readShareLink("#batch"), undefined);
});

test("a link to all the starters' tools is short", async () => {
  const tools = TOOL_STARTERS.flatMap(({ template }) => JSON.parse(template.json));
  const template = { ...TOOL_STARTERS[0].template, json: JSON.stringify(tools, null, 2) };
  const { length } = await shareLink(template, "https://example.com/");
  assert.ok(tools.length >= 8 && length < 3000, `${tools.length} tools, ${length} characters`);
});

test("a link may inflate to 5 MB and no further", async () => {
  const linkOf = (bytes: number) => {
    const padded = Buffer.alloc(bytes, " ");
    padded.write(VERSION_1);
    return `#template=${deflateSync(padded).toString("base64url")}`;
  };
  assert.deepEqual(await readShareLink(linkOf(5_000_000)), cafe);
  await assert.rejects(readShareLink(linkOf(5_000_001)), /holds over 5 MB/);
});

test("two questions with one id are refused, not merged", () => {
  const questions = [...cafe.questions, ...cafe.questions];
  assert.throws(() => toQuestions({ ...cafe, questions }), /Two questions are named "10"/);
});

test("a version 2 file opens with its tools, schema and head", async () => {
  const file = readFileSync(
    new URL("../fixtures/templates/version-2.json", import.meta.url),
    "utf8",
  );
  const all = parseAnyTemplates(file);
  assert.deepEqual(
    all.map((each) => ("json" in each ? each.json : toQuestions(each))),
    [
      '[ {"name": "é 😀"',
      '{\n  "type": "object"\n}',
      { spam: { type: "noul", head: { format: "offhand-head" } } },
    ],
  );
  assert.deepEqual(parseAnyTemplates(serializeTemplates(all)), all);
  assert.deepEqual(parseTemplates(file), all.slice(2));
  await assert.rejects(
    readShareLink(await shareLink(all[0], "https://example.com/")),
    /holds tools/,
  );
  for (const each of all) assert.equal(JSON.parse(serializeTemplates([each])).version, 2);
});

test("plain questions are still written as version 1, and never with their examples", () => {
  const examples = [{ state: "my diary", answer: true }];
  const taught = { ...cafe, questions: cafe.questions.map((each) => ({ ...each, examples })) };
  assert.deepEqual(toQuestions(taught)[2].examples, examples);
  assert.equal(serializeTemplates([taught]), serializeTemplates([cafe]));
  assert.equal(JSON.parse(serializeTemplates([taught])).version, 1);
});
