import type { VNode } from "preact";
import {
  type ColumnRoles,
  cellText,
  isWorkbook,
  type Quotes,
  type ReadOptions,
  type Separator,
  type Table,
} from "../../toolkit/batch/index.ts";
import { Button, FileButton } from "../ui/button.tsx";
import { Badge, Notice } from "../ui/feedback.tsx";
import { type Choice, SelectField } from "../ui/field.tsx";
import { plural } from "../ui/format.ts";
import type { Draft } from "./draft.ts";
import { TABLE_TYPES } from "./drop.tsx";
import { Excerpt, TableFrame } from "./table-frame.tsx";

const PREVIEW_ROWS = 4;
const HEADER_LINES = 20;

const ENCODINGS: Choice<string>[] = Object.entries({
  "utf-8": "UTF-8",
  "windows-1252": "Western (Windows-1252)",
  "utf-16le": "Unicode Text (UTF-16)",
  "utf-16be": "UTF-16, big-endian",
  macintosh: "Western (Mac)",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-1257": "Baltic",
  "windows-1258": "Vietnamese",
  "windows-874": "Thai",
  shift_jis: "Japanese (Shift JIS)",
  "euc-kr": "Korean (EUC-KR)",
  gb18030: "Simplified Chinese (GB)",
  big5: "Traditional Chinese (Big5)",
}).map(([value, label]) => ({ value, label }));

const SEPARATORS: Choice<Separator>[] = [
  { value: "comma", label: "Comma" },
  { value: "semicolon", label: "Semicolon" },
  { value: "tab", label: "Tab" },
  { value: "pipe", label: "Pipe" },
  { value: "none", label: "None: one column" },
];

const QUOTES: Choice<Quotes>[] = [
  { value: "cells", label: "Enclose cells" },
  { value: "text", label: "Are part of the text" },
];

function headerChoices(current: number): Choice<string>[] {
  return [...new Set([...Array(HEADER_LINES + 1).keys(), current])].map((line) => ({
    value: String(line),
    label: line ? `On line ${line}` : "None",
  }));
}

function Preview({ table, roles }: { table: Table; roles: ColumnRoles }): VNode {
  return (
    <TableFrame label="First rows of the file" class="batch-preview">
      <thead>
        <tr>
          {table.columns.map((name, column) => (
            <th key={name} scope="col">
              {name} {roles.text.includes(column) && <Badge>text</Badge>}
              {roles.expected.some((each) => each.column === column) && <Badge>expected</Badge>}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {table.rows.slice(0, PREVIEW_ROWS).map(({ line, cells }) => (
          <tr key={line}>
            {table.columns.map((name, column) => (
              <td key={name} class={roles.text.includes(column) ? "batch-text" : "muted"}>
                <Excerpt text={cellText(cells[column])} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </TableFrame>
  );
}

function notesOn({ rows, notes }: Table): string[] {
  const bad = rows.filter(({ problem }) => problem);
  return bad[0]
    ? [...notes, `${plural(bad.length, "row")} will be skipped. ${bad[0].problem}`]
    : notes;
}

export interface FileProps {
  draft: Draft;
  /** The draft could not be stored. */
  unsaved: boolean;
  onReread: (options: ReadOptions) => void;
  onFile: (file: File) => void;
  onDiscard: () => void;
}

function ReadingFields({ draft: { source, table }, onReread }: FileProps): VNode {
  // What the user chose stays on show when it makes the file unreadable, so that it can be undone.
  const shown = { ...source.options, ...table?.layout };
  const { encoding = "utf-8", separator, headerLine, quotes, sheet } = shown;
  const reread = (change: ReadOptions): void => onReread({ ...source.options, ...change });
  return (
    <div class="batch-reading">
      {sheet !== undefined && table?.sheets && table.sheets.length > 1 && (
        <SelectField
          label="Sheet"
          value={sheet}
          options={table.sheets.map((name) => ({ value: name, label: name }))}
          onChange={(sheet) => reread({ sheet, headerLine: undefined })}
        />
      )}
      {source.options.sheet !== undefined && !table && (
        <Button onClick={() => reread({ sheet: undefined, headerLine: undefined })}>
          Choose another sheet
        </Button>
      )}
      {!isWorkbook(source.name, source.bytes) && (
        <SelectField
          label="Encoding"
          value={encoding}
          options={ENCODINGS}
          onChange={(encoding) => reread({ encoding })}
        />
      )}
      {separator && (
        <SelectField
          label="Separator"
          value={separator}
          options={SEPARATORS}
          onChange={(separator) => reread({ separator })}
        />
      )}
      {headerLine !== undefined && (
        <SelectField
          label="Column names"
          value={String(headerLine)}
          options={headerChoices(headerLine)}
          onChange={(line) => reread({ headerLine: Number(line) })}
        />
      )}
      {quotes && (
        <SelectField
          label="Quotation marks"
          value={quotes}
          options={QUOTES}
          onChange={(quotes) => reread({ quotes })}
        />
      )}
    </div>
  );
}

export function FileCard(props: FileProps & { roles: ColumnRoles | undefined }): VNode {
  const { draft, roles, unsaved, onReread, onFile, onDiscard } = props;
  const { source, table, problem, readings } = draft;
  return (
    <div class="card stack batch-file">
      <div class="row spread">
        <div class="batch-title">
          <h2 tabIndex={-1}>{source.name}</h2>
          {table && (
            <span class="muted">
              {plural(table.rows.length, "row")}, {plural(table.columns.length, "column")}
            </span>
          )}
        </div>
        <div class="row">
          <FileButton accept={TABLE_TYPES} onFile={onFile}>
            Choose another file
          </FileButton>
          <Button kind="quiet" icon="trash" onClick={onDiscard}>
            Discard
          </Button>
        </div>
      </div>
      {problem && <Notice tone={readings ? "info" : "error"}>{problem}</Notice>}
      {readings && (
        <div class="row">
          {readings.map(({ layout, meaning }) => (
            <Button key={meaning} onClick={() => onReread({ ...source.options, ...layout })}>
              {meaning}
            </Button>
          ))}
        </div>
      )}
      {table && notesOn(table).map((note) => <Notice key={note}>{note}</Notice>)}
      {table && roles && <Preview table={table} roles={roles} />}
      <ReadingFields {...props} />
      <p class="hint">
        {unsaved
          ? "This browser's storage is full or blocked, so after a reload you would have to choose the file again."
          : "The file and your choices stay in this browser until you discard them."}
      </p>
    </div>
  );
}
