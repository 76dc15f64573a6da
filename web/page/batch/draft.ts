// A file and the choices made about it, before it is run.

import {
  AmbiguityError,
  type ColumnRoles,
  checkFileSize,
  type Dataset,
  InputError,
  labelsFor,
  openTable,
  type Reading,
  readRequests,
  suggestGroup,
  suggestRoles,
  type Table,
  vocabularyOf,
} from "../../toolkit/batch/index.ts";
import type { Template } from "../../toolkit/templates/index.ts";
import { type Choices, type ColumnChoices, newBatchId, type StoredDraft } from "./saved.ts";

export interface Draft extends StoredDraft {
  /** Absent when the file could not be read, for the reason in `problem`. */
  table?: Table;
  problem?: string;
  /** The ways to read it, where the problem is that the user has to choose one. */
  readings?: Reading[];
  /** Present when the rows are System One requests, which bring their own questions. */
  own?: Dataset;
}

export async function readDraft({ id, source, choices }: StoredDraft): Promise<Draft> {
  const draft = { id, source, choices };
  try {
    const table = await openTable(source.name, source.bytes, source.options);
    const own = readRequests(source.name, table);
    return { ...draft, table: own?.table ?? table, own };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const readings = error instanceof AmbiguityError ? error.readings : undefined;
    return { ...draft, problem: error.message, readings };
  }
}

export async function openDraft(file: File, template: Template): Promise<Draft> {
  checkFileSize(file.size);
  const bytes = new Uint8Array(await file.arrayBuffer());
  // The vocabulary is kept with the file, so that it is read in the same way after a reload.
  const source = { name: file.name, bytes, options: { vocabulary: vocabularyOf(template) } };
  return readDraft({ id: newBatchId(), source, choices: { columns: {} } });
}

/** Equal for two readings of a file that leave its columns in place. */
export function divisionOf({ layout, columns }: Table): string {
  return JSON.stringify([layout?.sheet, layout?.separator, columns.length]);
}

export function chosenColumns({ choices }: Draft, table: Table): ColumnChoices {
  return choices.columns[divisionOf(table)] ?? {};
}

export function withChoices(draft: Draft, change: Partial<Choices>): Draft {
  return { ...draft, choices: { ...draft.choices, ...change } };
}

export function withColumns(draft: Draft, table: Table, change: ColumnChoices): Draft {
  const chosen = { ...chosenColumns(draft, table), ...change };
  return withChoices(draft, { columns: { ...draft.choices.columns, [divisionOf(table)]: chosen } });
}

function rolesOf(draft: Draft, table: Table, template: Template): ColumnRoles {
  const { own } = draft;
  const chosen = chosenColumns(draft, table);
  const suggested = own
    ? { text: own.roles.text, expected: labelsFor(template, own) }
    : suggestRoles(table, template);
  const text = chosen.text ?? suggested.text;
  const expected = template.questions.flatMap(({ id }) =>
    chosen.expected?.has(id)
      ? (chosen.expected.get(id) ?? [])
      : suggested.expected.filter(
          ({ question, column }) => question === id && !text.includes(column),
        ),
  );
  const group = chosen.group === undefined ? suggestGroup(table, { text, expected }) : chosen.group;
  return { text, expected, group: group ?? undefined };
}

export function datasetOf(draft: Draft, table: Table, edited: Template): Dataset {
  const { template, asked } = (!draft.choices.ignoreOwn && draft.own) || {
    template: edited,
    asked: undefined,
  };
  return { template, table, roles: rolesOf(draft, table, template), asked };
}
