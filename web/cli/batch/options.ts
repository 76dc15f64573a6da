import { DEFAULT_GRADING, type GradeOptions } from "../../toolkit/batch/index.ts";
import { STARTERS } from "../../toolkit/templates/index.ts";
import { type OptionSpecs, text, UsageError, type Values } from "../command.ts";

export const TEMPLATE_OPTIONS: OptionSpecs = { template: { type: "string", short: "t" } };

export const TEMPLATE_HELP = `  -t, --template T      A file exported from the page, a share link, or a starter:
                        ${STARTERS.map(({ key }) => key).join(", ")}.
                        For System One JSON Lines, FILE itself stands for its own questions`;

/** How a table is read and graded, in every command that takes one. */
export const TABLE_OPTIONS: OptionSpecs = {
  "template-name": { type: "string" },
  text: { type: "string", multiple: true },
  expected: { type: "string", multiple: true },
  group: { type: "string" },
  "first-level": { type: "string" },
  encoding: { type: "string" },
  separator: { type: "string" },
  "header-line": { type: "string" },
  quotes: { type: "string" },
  sheet: { type: "string" },
  precision: { type: "string" },
  confident: { type: "string" },
  backend: { type: "string" },
};

export const TABLE_HELP = `  --template-name NAME  Which template, when its file holds several
  --text COLUMN         The column to read, by name or number. Repeat it for several
  --expected ID=COLUMN  Where a question's right answers are. By default, in a column named ID,
                        or in "label" if its values fit. "ID=" says that there is none
  --group COLUMN        Also give the figures for each of its values. By default, "group"
  --first-level 0|1     The number for a score's lowest level in such a column
  --encoding NAME       utf-8 by default. Excel also saves windows-1252 and utf-16le
  --separator S         comma, semicolon, tab, pipe or none, if the guess is wrong
  --header-line N       The line with the column names, if the guess is wrong. 0 for none
  --quotes cells|text   Whether quotation marks enclose cells, as in CSV, or are part of the text
  --sheet NAME          Which sheet, when a workbook has several
  --precision P         What the suggested threshold must reach. ${DEFAULT_GRADING.precision} by default
  --confident C         A mistake from this confidence is a confident one, and an answer under it
                        is an abstention. ${DEFAULT_GRADING.confident} by default`;

export const ASKING_OPTIONS: OptionSpecs = {
  fallback: { type: "string", multiple: true },
  compare: { type: "string", multiple: true },
  abstain: { type: "string", multiple: true },
  restart: { type: "boolean" },
};

export const ASKING_HELP = `  --abstain LABEL       An option that means "cannot tell". Names like "unknown" need no mention
  --backend NAME        The backend to ask. By default, the first local one. A remote one is sent
                        every row, and the configuration's "allowRemote" must allow it too
  --fallback NAME|MODEL Ask this one what the backend refuses or fails. May be repeated
  --compare NAME|MODEL  Ask this backend or model as well, on the same rows. May be repeated
  --restart             Ask every row again. By default, a run that was cut short is resumed`;

export function list(values: Values, name: string): string[] {
  return [values[name] ?? []].flat().map(String);
}

export function oneOf<Word extends string>(
  values: Values,
  name: string,
  words: readonly Word[],
): Word | undefined {
  const value = text(values, name);
  const word = words.find((each) => each === value);
  if (word === value) return word;
  throw new UsageError(`--${name} must be one of ${words.join(", ")}, not "${value}".`);
}

/** Takes "0.9" or "90%". */
function share(values: Values, name: string): number | undefined {
  const value = text(values, name);
  if (value === undefined) return undefined;
  const [, digits, percent] = /^(\d*\.?\d+)(%?)$/.exec(value) ?? [];
  const number = Number(percent ? `${digits}e-2` : digits);
  if (number <= 1) return number;
  throw new UsageError(`--${name} must be from 0 to 1, such as 0.9 or 90%, not "${value}".`);
}

export function readGrading(values: Values): GradeOptions {
  const abstain = list(values, "abstain");
  return {
    confident: share(values, "confident") ?? DEFAULT_GRADING.confident,
    precision: share(values, "precision") ?? DEFAULT_GRADING.precision,
    ...(abstain.length > 0 && { abstain }),
  };
}
