import type { Answer, Content, EvaluateResponse, OffhandError } from "../../sdk/index.ts";
import { cellText, type Row, type Table } from "../tables/table.ts";
import type { Template, TemplateQuestion } from "../templates/template.ts";

export interface ExpectedColumn {
  /** The question's id. */
  question: string;
  column: number;
  /** The number that stands for a score's lowest level, where the column does not show it. */
  firstLevel?: 0 | 1;
}

/** What a table's columns are for. Columns are given by index. */
export interface ColumnRoles {
  text: number[];
  expected: ExpectedColumn[];
  /** The figures are also given for each of this column's values. */
  group?: number;
}

export interface Target {
  backend: string;
  remote: boolean;
}

export interface Route extends Target {
  /** Asked in turn when the backends before them refuse a row or fail. */
  fallbacks?: Target[];
}

/** One way of asking. Each row is asked once in each pass. */
export interface Pass extends Route {
  /** With every choice's options in reverse order. */
  reversed: boolean;
}

/** A file with the questions to ask of it. */
export interface Dataset {
  template: Template;
  table: Table;
  roles: ColumnRoles;
  /** By row, the ids of its questions, where the file brings them. Otherwise each row gets all. */
  asked?: string[][];
}

/** Plain data, so that it can be stored. */
export interface Batch extends Dataset {
  passes: Pass[];
}

export interface Failure {
  error: ReturnType<OffhandError["toJSON"]>;
}

export type Outcome = EvaluateResponse | Failure;

/** By row, then by pass. A row that has not been run is undefined. */
export type Results = readonly (readonly Outcome[] | undefined)[];

/** Results to go on from. A row with a null is unfinished, and is asked only in those passes. */
export type EarlierResults = readonly (readonly (Outcome | null)[] | undefined)[];

/** `skipped` is the row's fault, `refused` is a backend declining it, `failed` is an outage. */
export type OutcomeKind = "answered" | "skipped" | "refused" | "failed";

export const BAD_ROW = "bad_row";

export function kindOf(outcome: Outcome): OutcomeKind {
  if (!("error" in outcome)) return "answered";
  const { code, details } = outcome.error;
  if (details.reason === BAD_ROW) return "skipped";
  return code === "ineligible" || code === "invalid_request" ? "refused" : "failed";
}

/** Each row's first outage, for the rows that have one. */
export function failuresIn(results: Results): Failure[] {
  return results.flatMap(
    (outcomes) =>
      outcomes?.find((outcome): outcome is Failure => kindOf(outcome) === "failed") ?? [],
  );
}

/**
 * A backend that has answered with more than one revision, as after the site was updated, or with
 * more than one kernel, as after its GPU was lost.
 */
export function changedBackend(results: Results, field: "revision" | "kernel"): string | undefined {
  const seen = new Map<string, string | null>();
  for (const outcome of results.flat()) {
    if (!outcome || "error" in outcome) continue;
    const { backend, [field]: value } = outcome.provenance;
    if ((seen.get(backend) ?? value) !== value) return backend;
    seen.set(backend, value);
  }
  return undefined;
}

export function hasChoice(template: Template): boolean {
  return template.questions.some(({ type }) => type === "choice");
}

export function asks({ asked }: Dataset, row: number, question: string): boolean {
  return asked?.[row]?.includes(question) ?? true;
}

export function planPasses(routes: readonly Route[], reverse: boolean): Pass[] {
  const orders = reverse ? [false, true] : [false];
  return routes.flatMap((route) => orders.map((reversed) => ({ ...route, reversed })));
}

export function targetsOf(route: Route): Target[] {
  return [route, ...(route.fallbacks ?? [])];
}

export function routeName(route: Route): string {
  return targetsOf(route)
    .map(({ backend }) => backend)
    .join(" then ");
}

export function passName(pass: Pass): string {
  return pass.reversed ? `${routeName(pass)} reversed` : routeName(pass);
}

/** One column is the state as it is. Several are an object, so the model sees their names. */
export function stateOf(row: Row, table: Table, text: readonly number[]): Content | undefined {
  const fields = text.flatMap((column) => {
    const cell = row.cells[column];
    const value = typeof cell === "string" ? cell.trim() : cell;
    return value ? [[table.columns[column], value] as const] : [];
  });
  if (!fields[0]) return undefined;
  return text.length === 1 ? fields[0][1] : Object.fromEntries(fields);
}

/** A row's text, for showing. */
export function textOf(row: Row, text: readonly number[]): string {
  return text
    .map((column) => cellText(row.cells[column]).trim())
    .filter(Boolean)
    .join(" · ");
}

export function answerIn(
  outcome: Outcome | undefined,
  question: TemplateQuestion,
): Answer | undefined {
  return outcome && "answers" in outcome ? outcome.answers[question.id] : undefined;
}
