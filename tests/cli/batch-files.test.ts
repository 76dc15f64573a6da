import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startMock } from "../support/mock-backends.ts";
import { scratchFolder, useEmptyCache } from "../support/packs.ts";
import { choice, noul, templateFile, workbook } from "../toolkit/support.ts";
import { runCommand } from "./support.ts";

useEmptyCache();
const folder = scratchFolder();
const mock = await startMock();
after(() => mock.close());

function file(name: string, content: string | Buffer) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const backends = [{ name: "far", provider: "systemone", url: mock.url }];
const config = file("config.json", JSON.stringify({ model: null, allowRemote: true, backends }));
const template = file("t.json", templateFile(noul("spam"), choice("team", "billing", "shipping")));

/** With the texts that the backend was asked about. */
async function evaluate(args: string[], input?: string | Buffer) {
  const before = mock.requests.length;
  const common = ["evaluate", "-t", template, "-c", config, "--backend", "far"];
  const result = await runCommand([...common, ...args], input);
  const posts = mock.requests.slice(before).filter(({ method }) => method === "POST");
  return { ...result, asked: posts.map(({ text }) => JSON.parse(text).state).sort() };
}

test("each line of a text file is asked whole, and of standard input once that is settled", async () => {
  const lines = ["Hello, the invoice is wrong.", "Hi, my parcel is late."];
  const text = lines.join("\n");
  assert.deepEqual((await evaluate([file("messages.txt", text)])).asked, lines);
  const { status, stderr, asked } = await evaluate([], text);
  assert.match(stderr, /Standard input: The commas in line 1 .* Add --separator none if each line/);
  assert.deepEqual([status, asked], [2, []]);
  assert.deepEqual((await evaluate(["--separator", "none"], text)).asked, lines);
});

test("a doubt about the header or a quotation names the option that settles it", async () => {
  const header = await evaluate([], "Broken\nThanks");
  assert.match(header.stderr, /--header-line 1 if it has the column names, or --header-line 0 if/);
  const quoted = file("quoted.tsv", 'text\n"Never closed\nIt is 5"');
  assert.match((await evaluate([quoted])).stderr, /opens on line 2 .* --quotes text if each line/);
  const { asked } = await evaluate([quoted, "--quotes", "text"]);
  assert.deepEqual(asked, ['"Never closed', 'It is 5"']);
});

test("a workbook is read, with its label column and by its sheet's name", async () => {
  const tickets = await evaluate([], workbook("tickets.xlsx"));
  assert.match(tickets.stderr, /Expected answers to "team": column "label"/);
  assert.deepEqual([tickets.status, tickets.asked.length], [0, 3]);
  const months = file("months.xlsx", workbook("months.xlsx"));
  assert.match((await evaluate([months])).stderr, /--sheet "March", or --sheet "April & May"/);
  assert.deepEqual((await evaluate([months, "--sheet", "March"])).asked, ["My invoice is wrong."]);
});
