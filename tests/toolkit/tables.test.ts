import assert from "node:assert/strict";
import { test } from "node:test";
import { findColumn, readTable, TABLE_LIMITS } from "../../web/toolkit/batch/index.ts";
import { writeCsv } from "../../web/toolkit/tables/write.ts";
import { grid, read } from "./support.ts";

const CLEAN =
  'id,text,team\n1,"Late, again",shipping\n2,"Say ""hi""; then\nwave",billing\n3,Café,\n';
const ROWS = [
  ["id", "text", "team"],
  ["1", "Late, again", "shipping"],
  ["2", 'Say "hi"; then\nwave', "billing"],
  ["3", "Café", ""],
];
const SEMICOLONS =
  'id;text;team\n1;Late, again;shipping\n2;"Say ""hi""; then\nwave";billing\n3;Café;\n';

const SAVED_AS = {
  clean: CLEAN,
  "with a byte order mark": `\ufeff${CLEAN}`,
  "with Windows line ends": CLEAN.replaceAll("\n", "\r\n"),
  "with old Mac line ends": CLEAN.replaceAll("\n", "\r"),
  "with mixed line ends": CLEAN.replace("\n", "\r\n"),
  "with semicolons": SEMICOLONS,
  "with tabs":
    'id\ttext\tteam\n1\tLate, again\tshipping\n2\t"Say ""hi""; then\nwave"\tbilling\n3\tCafé\t',
  "with a sep= line": `sep=;\r\n${SEMICOLONS}`,
  "under a title": `Tickets\n${CLEAN}`,
  "under Excel's padded title": `Tickets, March;;\n;;\n${SEMICOLONS}`,
  "under a title with a comma": `Tickets, March\n\n${SEMICOLONS}`,
  "under export details": `Report,Tickets\nExported,2026-03-01\nRows,3\n\n${CLEAN}`,
  "with empty rows": `\n${CLEAN.replace("\n3", "\n  \n,,\n3")},,\n\n`,
  "with a separator ending each row": CLEAN.replace(/(team|ing|é,)\n/g, "$1,\n"),
  "with spaces before quoted cells": CLEAN.replace(/(\d),"/g, '$1, "').replace(
    "id,text,",
    "id, text ,",
  ),
  "with a short last row": CLEAN.replace("Café,", "Café"),
  "in a code fence": `\`\`\`csv\n${CLEAN}\`\`\`\n`,
};

for (const [how, text] of Object.entries(SAVED_AS)) {
  test(`reads a table ${how}`, () => {
    const table = read(text);
    assert.deepEqual(grid(table), ROWS);
    assert.deepEqual(
      table.rows.filter(({ problem }) => problem),
      [],
    );
  });
}

test("rows know their line in the file, and a skipped title is reported", () => {
  const table = read(`sep=,\nTickets\n\n${CLEAN}`);
  assert.deepEqual(
    table.rows.map(({ line }) => line),
    [5, 6, 8],
  );
  assert.deepEqual(table.notes, [
    'Took line 4 as the header, and left out 1 row above it ("Tickets").',
  ]);
});

test("in a file of one column, commas are text", () => {
  const texts = ["Hello, where is my parcel?", "Refund me, now.", "Thanks"];
  assert.deepEqual(grid(read(["text", ...texts].join("\n"))).flat(), ["text", ...texts]);
  const lookalike = read("text\nlate, again\nbroken, sadly", { knownColumns: ["Text"] });
  assert.deepEqual(grid(lookalike).flat(), ["text", "late, again", "broken, sadly"]);
});

test("a known column name, or the user, settles which line is the header", () => {
  const text = `Ticket,Content,Routing\n${CLEAN}`;
  assert.deepEqual(grid(read(text, { knownColumns: ["TEXT"] })), ROWS);
  assert.deepEqual(grid(read(text, { headerLine: 2 })), ROWS);
  assert.deepEqual(grid(read("a,b\nc,d", { headerLine: 0 })), [
    ["column 1", "column 2"],
    ["a", "b"],
    ["c", "d"],
  ]);
  assert.throws(() => read(text, { headerLine: 40 }), /Line 40 has no column names/);
});

test("blank and repeated column names become distinct", () => {
  const table = read(",text,text,text (2),Team,TEAM\n0,a,b,c,d,e");
  assert.deepEqual(table.columns, ["column 1", "text", "text (3)", "text (2)", "Team", "TEAM"]);
  assert.deepEqual(
    ["Text", "TEAM", "3"].map((name) => findColumn(table, name)),
    [1, 5, 2],
  );
  assert.throws(() => findColumn(table, "team"), /Several columns are named "team"/);
  assert.throws(
    () => findColumn(table, "body"),
    /No column is named "body". Line 1 has "column 1"/,
  );
  assert.deepEqual(read(",text\n0,one\n1,two").columns, ["column 1", "text"]);
});

test("a bad row names its line and cause, keeps its cells and spoils no other row", () => {
  const table = read(
    'id,text,team\n1,Late, again,shipping\n2,"Great" app,x\n3,"ok",y\n4,a,b\n5,"cut sho',
  );
  assert.deepEqual(grid(table).slice(1), [
    ["1", "Late", " again,shipping"],
    ["2", '"Great" app', "x"],
    ["3", "ok", "y"],
    ["4", "a", "b"],
    ["5", '"cut sho', ""],
  ]);
  const problems = table.rows.flatMap(({ problem }) => problem ?? []);
  assert.equal(problems.length, 2);
  assert.match(problems[0], /^Line 2 has 4 cells, but the header has 3/);
  assert.match(problems[1], /^Line 6 has a quotation mark that is not closed/);
  assert.match(table.notes[0], /unmatched quotation mark .* line 3/);
});

test("the encoding is the user's choice, and bytes that do not fit it are refused", () => {
  const western = Buffer.from("text\n\x93Caf\xe9\x94 \x805", "latin1");
  assert.throws(() => readTable("a.csv", western), /not utf-8 text\. Choose the encoding/);
  assert.equal(
    readTable("a.csv", western, { encoding: "windows-1252" }).rows[0].cells[0],
    "“Café” €5",
  );
  assert.throws(() => readTable("a.csv", western, { encoding: "klingon" }), /not a known encoding/);
  const unicodeText = Buffer.from(`\ufeff${SAVED_AS["with tabs"]}`, "utf16le");
  assert.deepEqual(grid(readTable("a.txt", unicodeText, { encoding: "utf-16le" })), ROWS);
  assert.throws(() => readTable("a.txt", unicodeText), /utf-16le/);
  assert.throws(() => readTable("a.txt", Buffer.from("text\nhi", "utf16le")), /encoding is wrong/);
});

test("JSON Lines keeps every key, long ids and nested values, and goes on past a bad line", () => {
  const lines = [
    '{"id": 12345678901234567890, "text": "NaN 1234567890123456", "ok": true}',
    "",
    '{"text": "b",}',
    "[1]",
    `{"text": ${"[".repeat(100)}${"]".repeat(100)}}`,
    '{"__proto__": {"x": 1}, "text": null, "ok": NaN}',
  ];
  const table = read(lines.join("\r\n"), {}, "rows.JSONL");
  const [header, first, , , , last] = grid(table);
  assert.deepEqual(header, ["id", "text", "ok", "__proto__"]);
  assert.deepEqual(first, ["12345678901234567890", "NaN 1234567890123456", "true", ""]);
  assert.deepEqual(last, ["", "", "", '{"x":1}']);
  assert.deepEqual(
    table.rows.flatMap(({ problem }) => problem?.split(" ").slice(0, 5).join(" ") ?? []),
    ["Line 3 is not valid", "Line 4 is not an", "Line 5 nests more than"],
  );
});

test("a file with nothing to run is refused with its cause", () => {
  assert.throws(() => read(" \n"), /is empty/);
  assert.throws(() => read("id,text\n,\n"), /header but no rows/);
  assert.throws(() => read('[{"text": "a"}]', {}, "a.json"), /JSON array/);
  assert.throws(() => read('{\n"text": "a"\n}', {}, "a.json"), /Line 1 is not valid JSON/);
  assert.throws(() => read("sep=~\na~b\n1~2"), /Line 1 declares the separator "~"/);
});

test("each limit holds on both sides", () => {
  const { rows, columns, bytes } = TABLE_LIMITS;
  assert.equal(read(`text\n${"a\n".repeat(rows)}`).rows.length, rows);
  assert.throws(() => read(`text\n${"a\n".repeat(rows + 1)}`), /over 100,000 rows/);
  assert.throws(() => read('{"a":1}\n'.repeat(rows + 1)), /over 100,000 rows/);
  const wide = (count: number) => `${Array(count).fill("a").join()}\n`.repeat(2);
  assert.equal(read(wide(columns)).columns.length, columns);
  assert.throws(() => read(wide(columns + 1)), /over 1,000 columns/);
  assert.throws(() => readTable("a.csv", new Uint8Array(bytes + 1)), /over 50 MB/);
});

test("written CSV holds no formula, and leaves numbers alone", () => {
  const formulas = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "  =1", "\t1", "=A1\n&B1", "＝1"];
  const plain = ["-5", "+4,5", "a=b", 'say "hi"'];
  const [, cells] = grid(
    read(writeCsv([[...formulas, ...plain].map(() => "h"), [...formulas, ...plain]], ",")),
  );
  assert.deepEqual(cells, [...formulas.map((formula) => `'${formula}`), ...plain]);
  assert.equal(writeCsv([["é", 0.5]], ";"), '\ufeffé;"0,5000"\r\n');
});

test("random cells survive being written and read", () => {
  let seed = 7;
  const below = (limit: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const pieces = ['"', '""', ",", ";", "\t", "\n", " ", "|", "word", "é", "😀"];
  const cell = () =>
    `x${Array.from({ length: below(6) }, () => pieces[below(pieces.length)]).join("")}`;
  for (let round = 0; round < 300; round++) {
    const rows = [
      ["a", "b", "c"],
      ...Array.from({ length: 1 + below(6) }, () => [cell(), cell(), cell()]),
    ];
    const csv = writeCsv(rows, round % 2 ? "," : ";");
    assert.deepEqual(grid(read(csv)), rows, csv);
  }
});
