// The values of a record or of a call's arguments: where each came from, and how it is shown.

import type { FieldSource, FieldSources } from "../../sdk/index.ts";
import {
  childPointer,
  pointerSteps,
  type SchemaOutline,
  schemaAt,
} from "../../sdk/wording/outline.ts";

/** A confidence under this is pointed out. */
export const DOUBTFUL = 0.6;

/** Only what was read has an entry in `fields`. The rest is the schema's doing. */
export type Origin = "read" | "default" | "fixed" | "empty";

export interface FormValue extends Partial<FieldSource> {
  pointer: string;
  value: unknown;
  origin: Origin;
}

/** A chat server measures no confidence, and reports 0. */
export function isMeasured(confidence: number, remote: boolean): boolean {
  return !remote || confidence > 0;
}

export function isDoubtful(confidence: number | undefined, remote: boolean): boolean {
  return confidence !== undefined && confidence < DOUBTFUL && isMeasured(confidence, remote);
}

function originOfUnread(value: unknown, pointer: string, schema: SchemaOutline): Origin {
  if (typeof value === "object") return "empty";
  const steps = pointerSteps(pointer);
  const around = [...steps, ""].map((_, depth) => schemaAt(schema, steps.slice(0, depth)));
  return around.some((each) => "default" in each) ? "default" : "fixed";
}

/** The leaves, in order. A list or an object that was read in one piece is a leaf. */
export function valuesOf(
  value: unknown,
  fields: FieldSources,
  schema: SchemaOutline,
  pointer = "",
): FormValue[] {
  const source = fields[pointer];
  if (source) return [{ ...source, pointer, value, origin: "read" }];
  const parts = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (parts.length > 0) {
    return parts.flatMap(([key, part]) =>
      valuesOf(part, fields, schema, childPointer(pointer, key)),
    );
  }
  return pointer ? [{ pointer, value, origin: originOfUnread(value, pointer, schema) }] : [];
}

const ROUNDED = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
  useGrouping: false,
});

const digitsOf = (text: string): string => text.replace(/\D/g, "");

/** As JSON. A number that `text` does not spell was worked out, as from °F, and is rounded. */
export function showValue(value: unknown, text: string): string {
  if (Array.isArray(value)) return `[${value.map((item) => showValue(item, text)).join(", ")}]`;
  if (typeof value === "object" && value !== null) {
    const members = Object.entries(value).map(([key, each]) => `${key}: ${showValue(each, text)}`);
    return `{${members.join(", ")}}`;
  }
  const exact = JSON.stringify(value);
  if (typeof value !== "number" || digitsOf(text).includes(digitsOf(exact))) return exact;
  const rounded = Number(ROUNDED.format(value));
  return rounded === value ? exact : `≈${rounded}`;
}
