import { readFileSync } from "node:fs";
import {
  cellText,
  type ReadOptions,
  readTable,
  type Table,
} from "../../web/toolkit/batch/index.ts";
import { parseTemplates } from "../../web/toolkit/templates/index.ts";

export function read(text: string, options?: ReadOptions, name = "file.csv") {
  return readTable(name, Buffer.from(text), options);
}

/** The header and the rows as plain text, each row as wide as the header. */
export function grid({ columns, rows }: Table) {
  return [columns, ...rows.map(({ cells }) => columns.map((_, column) => cellText(cells[column])))];
}

export function templateFile(...questions: object[]) {
  const templates = [{ name: "Tickets", questions }];
  return JSON.stringify({ format: "offhand-templates", version: 1, templates });
}

export function templateOf(...questions: object[]) {
  return parseTemplates(templateFile(...questions))[0];
}

export const choice = (id: string, ...labels: string[]) => ({
  id,
  type: "choice",
  instructions: "Which one fits?",
  options: labels.map((label) => ({ label })),
});

export const score = (id: string, ...levels: string[]) => ({
  id,
  type: "score",
  instructions: "How much?",
  levels,
});

export const noul = (id: string) => ({ id, type: "noul", instructions: "Is it so?" });

export const tags = (id: string, ...labels: string[]) => ({
  ...choice(id, ...labels),
  type: "tags",
});

export function workbook(name: string) {
  return readFileSync(new URL(`../fixtures/workbooks/${name}`, import.meta.url));
}
