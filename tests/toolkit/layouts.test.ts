// Files whose header, separator or quotes could be taken for something else.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  AmbiguityError,
  type ReadOptions,
  suggestExpected,
  vocabularyOf,
} from "../../web/toolkit/batch/index.ts";
import { choice, grid, noul, read, score, tags, templateOf } from "./support.ts";

const TEAM = choice("team", "billing", "shipping");
const vocabulary = vocabularyOf(templateOf(TEAM));

function rowsOf(text: string, name = "file.csv", options: ReadOptions = {}) {
  const table = read(text, { vocabulary, ...options }, name);
  assert.deepEqual(
    table.rows.flatMap(({ problem }) => problem ?? []),
    [],
  );
  return grid(table).slice(1);
}

const split = (text: string, separator: string) =>
  text.split("\n").map((line) => line.split(separator));

/** The rows under each of the readings that the user is offered. */
function readingsOf(text: string, name = "file.csv") {
  try {
    read(text, { vocabulary }, name);
  } catch (error) {
    assert.ok(error instanceof AmbiguityError, String(error));
    return error.readings.map(({ layout }) => rowsOf(text, name, layout));
  }
  assert.fail("Nothing was asked.");
}

test("a file with no header keeps its first row, and says so", () => {
  for (const text of [
    "I was charged twice.,money\nThe parcel is late.,post",
    "Hi,billing\nWhere is my parcel?,shipping",
    "refund,money\nlate,post\ninvoice,money",
    "complaint,It is late.\nquestion,Is it coming?\nrequest,Send it.",
    "1,Thanks\n2,The parcel is late.",
    "T-100,Thanks\nT-101,The parcel is late.",
    "2026-03-01,Thanks\n2026-03-02,The parcel is late.",
    "Where is my parcel?\nThe invoice is wrong.",
    "My card has not come yet,card_arrival\nThe pin is blocked,pin_blocked",
    "请问我的包裹在哪里。\n发票不对。",
    "Only one row is in this file",
  ]) {
    for (const name of ["file.csv", "-"]) assert.deepEqual(rowsOf(text, name), split(text, ","));
    const tabbed = text.replaceAll(",", "\t");
    for (const name of ["a.tsv", "a.txt"]) assert.deepEqual(rowsOf(tabbed, name), split(text, ","));
    assert.match(read(text, { vocabulary }).notes[0], /first line is a row too/);
  }
});

test("an ordinary header needs no question, in any kind of file", () => {
  for (const text of [
    "text\nHi\nThanks",
    "Customer feedback\nHi\nThanks",
    "free_form\nHi\nThanks",
    "Anliegen,team\nHi,billing",
    "Nr.,Anliegen\n1,Hallo\n2,Danke",
    "Anliegen,Abteilung\nDas Paket kam zu spät.,Versand\nDie Rechnung stimmt nicht.,Kasse",
    "Timestamp,Tell us what you think.\n2026-03-01 10:00,Good\n2026-03-02 11:00,Bad",
    "Name,What could we do better?\nAda,Nothing at all.\nBo,Ship sooner.",
    "text,billing,shipping\nWrong invoice,1,0\nLate parcel,0,1",
    ",0\n0,The invoice is wrong.\n1,The parcel is late.",
    "text,team\nHi,billing\ntext,team\nLate,shipping",
    "id, text\n1, Hi\n2, Thanks",
    "Name,Please describe your issue in detail\nAda,It came late.\nBo,The box was wet.",
    "text,spam\nWin a prize,spam\nSee you soon,ham",
    "text,billing,shipping\nWrong invoice,x,\nLate parcel,,x",
    "Country,Remarks,2024,2025\nPeru,Parcels come late there,12,14",
    "Details,Shipping\nIt came late and wet,Express\nCharged twice for it,Standard",
    "Original message\nIt came late\nThe box was wet",
    `Agent,Region,What went wrong with the order${"\nAda,North,Late\nBo,South,Wet".repeat(5)}`,
  ]) {
    for (const name of ["file.csv", "file.txt", "-"]) {
      assert.deepEqual(rowsOf(text, name), split(text, ",").slice(1), `${name}: ${text}`);
    }
  }
  assert.deepEqual(read("Nr.,Anliegen\n1,Hallo").notes, [
    'Took line 1 ("Nr.", "Anliegen") as the header.',
  ]);
  assert.deepEqual(rowsOf("Tickets\n\ntext\nHi, you\nThanks"), [["Hi, you"], ["Thanks"]]);
});

test("a first line that could be either is asked about, unless a named column settles it", () => {
  const text = "Anliegen\nDas Paket kam zu spät.";
  assert.deepEqual(readingsOf(text), [split(text, ",").slice(1), split(text, ",")]);
  assert.equal(rowsOf(text, "file.csv", { knownColumns: ["anliegen"] }).length, 1);
  for (const doubtful of [
    "Refund please,money\nThe parcel has not come yet,post",
    "feedback,The app is great.\nbug,It crashes at once.",
    "Too slow,complaint\nThe new design is lovely,praise",
    "Wrong size,Sales\nThe parcel has not come yet,Post",
    "Where is the card?,card_arrival\nThe fee is wrong,fees",
    "Nom,Quel est votre avis sur le service\nAda,Trop lent",
  ]) {
    assert.equal(readingsOf(doubtful).length, 2, doubtful);
  }
});

test("a text file has one whole message on each line", () => {
  for (const text of [
    "Hi, my parcel is late\nHello, I want a refund",
    "Hi\nHello, I want a refund\nThanks, bye\nYes, please",
    "Broken,again\nHello, where is my parcel?\nPlease cancel, thanks",
    "team\nWhere is the parcel?",
    '{"error": 500} is what I see\nThanks',
    "Feedback, sort of\nLate; again\nThanks",
    "hi,my parcel is late\nthanks\nit cost 1,200 euros",
    'One has\ta tab\n"Quoted"\n"Never closed\nA | B\nThe screen is 5"',
  ]) {
    assert.deepEqual(rowsOf(text, "messages.TXT").flat(), text.split("\n"));
  }
});

test("elsewhere commas are text if they fall as in sentences, and are asked about if in doubt", () => {
  const uneven = "Hi, my parcel is late.\nThanks\nWell, no, I want a refund\nYes, please";
  const even = "Hi, my parcel is late.\nHello, I want a refund.";
  for (const name of ["file.csv", "-"]) {
    assert.deepEqual(rowsOf(uneven, name).flat(), uneven.split("\n"));
    assert.deepEqual(readingsOf(even, name), [split(even, "\t"), split(even, ",")]);
    assert.deepEqual(rowsOf(`text\n${even}`, name).flat(), even.split("\n"));
  }
  const labelled = "It is late., shipping\nIt is wrong., billing";
  assert.deepEqual(rowsOf(labelled), split(labelled, ","));
  assert.equal(readingsOf("hi,my parcel is very late!\nhello,refund me", "a.txt").length, 2);
});

test("without a header, a comma that is not quoted spoils its own row and cuts no text", () => {
  const { rows } = read("Hi, it is late!,mail\nHello, refund me,money\nThanks,mail");
  assert.deepEqual(
    rows.map(({ problem }) => problem?.slice(0, 41)),
    [1, 2, 0].map((line) => (line ? `Line ${line} has 3 cells, but a usual row has 2` : undefined)),
  );
});

test("quotation marks in a TSV that only happen to pair up are text", () => {
  const between = Array.from({ length: 200 }, (_, row) => `${row}\tFine\tbilling`).join("\n");
  for (const body of [
    '1\t"Never closed\tbilling\n2\tFine\tshipping',
    '1\t"Never closed\tbilling\n2\tThe screen is 5"\tshipping',
    `1\t"Never closed\tbilling\n${between}\n2\tFine\tshipping"`,
    '1\tA 5" screen, "new"\tbilling\n2\t"Hi" she said "twice"\tshipping',
    '0\tFine\tbilling\n1\t"Never closed\tbilling"\n2\tFine\tshipping',
  ]) {
    assert.deepEqual(rowsOf(`id\ttext\tteam\n${body}`, "file.tsv"), split(body, "\t"));
    assert.deepEqual(rowsOf(body, "file.tsv"), split(body, "\t"));
  }
});

test("cells that a spreadsheet quoted over several lines stay whole", () => {
  for (const cell of ["Dear team,\n\nit is late.", 'A "list":\n\tone\n\ttwo\nend', "a\tb"]) {
    const quoted = `"${cell.replaceAll('"', '""')}"`;
    assert.deepEqual(rowsOf(`id\ttext\tteam\n1\t${quoted}\tx`, "a.txt"), [["1", cell, "x"]]);
    assert.deepEqual(rowsOf(`text\n${quoted}\nHi`), [[cell], ["Hi"]]);
  }
  const order = "Order list:\nA12\t2 pcs";
  assert.deepEqual(rowsOf(`id\ttext\n1\t"${order}"`, "a.tsv"), [["1", order]]);
  for (const letter of ["Hi, all\nBye, Jo", "Dear team,\n\nBest regards,\nJo"]) {
    assert.deepEqual(rowsOf(`text,team\n"${letter}",x`), [[letter, "x"]]);
  }
});

test("a quotation that may hold whole rows is asked about", () => {
  for (const [text, name] of [
    ['id,text,team\n1,"Never closed,billing\n2,It is 5",shipping', "a.csv"],
    ['id\ttext\tteam\n1\t"Never closed\n2\tIt is 5"\tshipping', "a.tsv"],
    ['id\ttext\tteam\n1\t"Never closed\n2\tFine\n3\tIt is 5"\tshipping', "a.tsv"],
    ['text\n"Never closed\nIt is 5"', "a.tsv"],
    ['text\n"Never closed\nIt is 5"\nHi, you', "a.csv"],
  ]) {
    const [apart, joined] = readingsOf(text, name);
    assert.equal(apart.length, text.split("\n").length - 1);
    assert.ok(joined.length < apart.length, text);
  }
  assert.throws(() => read('id,text\n1,"Cut, sadly\n2,Fine\n3,It is 5"'), /opens on line 2/);
});

test("a column named label goes to the one question that its values fit", () => {
  const takers = (values: string, ...questions: object[]) =>
    suggestExpected(
      read(`text,Label\n${values.replace(/\S*( |$)/g, (value) => `Hi,${value.trim()}\n`)}`),
      templateOf(...questions),
    ).map(({ question }) => question);
  const size = score("size", "small", "medium", "large");
  assert.deepEqual(takers("Billing shipping", noul("spam"), TEAM, size), ["team"]);
  assert.deepEqual(takers("billing shipping billing shiping", noul("spam"), TEAM), ["team"]);
  assert.deepEqual(takers("yes no", noul("spam"), TEAM), ["spam"]);
  assert.deepEqual(takers("1 2", TEAM, size), ["size"]);
  assert.deepEqual(takers("a|b a", TEAM, tags("topics", "a", "b")), ["topics"]);
  assert.deepEqual(takers("yes no", noul("spam"), noul("urgent"), TEAM), []);
  assert.deepEqual(takers("0 1", noul("spam"), size), []);
  assert.deepEqual(takers("billing red green", noul("spam"), TEAM), []);
  const own = read("text,label,team\nHi,billing,shipping");
  assert.deepEqual(suggestExpected(own, templateOf(noul("spam"), TEAM)), [
    { question: "team", column: 2 },
  ]);
});
