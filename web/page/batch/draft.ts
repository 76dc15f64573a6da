// A file and the choices made about it, before it is run.

import {
  type ColumnRoles,
  checkFileSize,
  type Dataset,
  type ExpectedColumn,
  InputError,
  labelsFor,
  readRequests,
  readTable,
  suggestGroup,
  suggestRoles,
  type Table,
} from "../../toolkit/batch/index.ts";
import type { Template } from "../../toolkit/templates/index.ts";
import type { Source } from "./saved.ts";

export interface Draft {
  source: Source;
  /** Absent when the file could not be read, for the reason in `problem`. */
  table?: Table;
  problem?: string;
  /** Present when the rows are System One requests, which bring their own questions. */
  own?: Dataset;
  /** What the user has chosen. The rest follows the questions, which may still change. */
  text?: number[];
  expected: ReadonlyMap<string, ExpectedColumn | null>;
  group?: number | null;
  /** Asks the editor's questions, though the file has its own. */
  ignoreOwn?: boolean;
  backends?: string[];
  /** The backends after the first get only the rows that it leaves. */
  fallback?: boolean;
  reverse: boolean;
}

export function readDraft(source: Source): Draft {
  const draft = { source, expected: new Map(), reverse: false };
  try {
    const table = readTable(source.name, source.bytes, source.options);
    const own = readRequests(source.name, table);
    return { ...draft, table: own?.table ?? table, own };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...draft, problem: error.message };
  }
}

export async function openDraft(file: File): Promise<Draft> {
  checkFileSize(file.size);
  return readDraft({
    name: file.name,
    bytes: new Uint8Array(await file.arrayBuffer()),
    options: {},
  });
}

function rolesOf(draft: Draft, table: Table, template: Template): ColumnRoles {
  const { own } = draft;
  const suggested = own
    ? { text: own.roles.text, expected: labelsFor(template, own) }
    : suggestRoles(table, template);
  const text = draft.text ?? suggested.text;
  const expected = template.questions.flatMap(({ id }) =>
    draft.expected.has(id)
      ? (draft.expected.get(id) ?? [])
      : suggested.expected.filter(
          ({ question, column }) => question === id && !text.includes(column),
        ),
  );
  const group = draft.group === undefined ? suggestGroup(table, { text, expected }) : draft.group;
  return { text, expected, group: group ?? undefined };
}

export function datasetOf(draft: Draft, table: Table, edited: Template): Dataset {
  const { template, asked } = (!draft.ignoreOwn && draft.own) || {
    template: edited,
    asked: undefined,
  };
  return { template, table, roles: rolesOf(draft, table, template), asked };
}
