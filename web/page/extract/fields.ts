import { outlineOf } from "../../sdk/wording/outline.ts";
import { type FormValue, isDoubtful, isMeasured, valuesOf } from "../forms/values.ts";
import { plural } from "../ui/format.ts";
import type { Extracted } from "./extraction.ts";

export interface FoundField extends FormValue {
  /** From 1. It ties the field to its source in the text. */
  number: number;
}

/** An object that is empty because its fields are missing is not itself a finding. */
export function foundFields({ request, response }: Extracted): FoundField[] {
  const { value, fields, missing } = response;
  return valuesOf(value, fields, outlineOf(request.schema))
    .filter(({ pointer }) => !missing.some((absent) => absent.startsWith(`${pointer}/`)))
    .map((field, index) => ({ ...field, number: index + 1 }));
}

/** Every reason to check the record, in a few words each. */
export function doubtsAbout({ response }: Extracted, found: readonly FoundField[]): string[] {
  const { missing, dropped = [], confidence } = response;
  const { remote } = response.provenance;
  const doubtful = found.filter((field) => isDoubtful(field.confidence, remote)).length;
  const defaults = found.filter(({ origin }) => origin === "default").length;
  const lost = dropped.reduce((sum, { count }) => sum + count, 0);
  const nothing = found.every(({ origin }) => origin !== "read");
  return [
    nothing && "nothing was found in the text",
    missing.length > 0 && `${plural(missing.length, "field")} missing`,
    doubtful > 0 && `${plural(doubtful, "field")} doubtful`,
    lost > 0 && `${plural(lost, "value")} left out`,
    defaults > 0 && `${plural(defaults, "default")} used`,
    isDoubtful(confidence, remote) && "low confidence overall",
    !isMeasured(confidence, remote) && "its confidence is not measured",
  ].filter((doubt) => doubt !== false);
}

export interface Piece {
  text: string;
  /** The numbers of the fields that were read here, and of those whose source ends here. */
  within: number[];
  ending: number[];
}

/** Cuts the text wherever a source starts or ends, so that sources may overlap or nest. */
export function cutAtSources(text: string, fields: readonly FoundField[]): Piece[] {
  const spans = fields.flatMap(({ span, number }) =>
    span && span[0] < span[1] ? { start: span[0], end: span[1], number } : [],
  );
  const edges = new Set([0, text.length, ...spans.flatMap(({ start, end }) => [start, end])]);
  const cuts = [...edges].sort((a, b) => a - b);
  return cuts.slice(1).map((to, index) => {
    const from = cuts[index] as number;
    const over = spans.filter(({ start, end }) => start <= from && to <= end);
    return {
      text: text.slice(from, to),
      within: over.map(({ number }) => number),
      ending: over.filter(({ end }) => end === to).map(({ number }) => number),
    };
  });
}
