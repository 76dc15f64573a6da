import type { IncompleteCall } from "../../sdk/index.ts";
import { pointerSteps, type SchemaOutline, schemaAt } from "../../sdk/wording/outline.ts";

function isOutOfBounds(figure: number, schema: SchemaOutline): boolean {
  // A bound that is absent is NaN, which nothing is beyond.
  return (
    figure < Number(schema.minimum) ||
    figure > Number(schema.maximum) ||
    figure <= Number(schema.exclusiveMinimum) ||
    figure >= Number(schema.exclusiveMaximum)
  );
}

export interface Exchange {
  query: string;
  /** The calls that were waiting when it was said. */
  pending: readonly IncompleteCall[];
  response: { calls: readonly Pick<IncompleteCall, "fields">[]; incomplete: IncompleteCall[] };
}

/**
 * The words that were offered for the first thing that `call` lacks, and did not fit. `missing`
 * does not say whether there were any, so they are a figure out of bounds that went to no other
 * argument, or else a reply that left the same things missing.
 */
export function misfit(
  call: IncompleteCall,
  parameters: SchemaOutline,
  { query, pending, response }: Exchange,
): string | undefined {
  const schema = schemaAt(parameters, pointerSteps(call.missing[0] ?? ""));
  const spans = [...response.calls, ...response.incomplete].flatMap(({ fields }) =>
    Object.values(fields).flatMap(({ span }) => (span ? [span] : [])),
  );
  const stray = [...query.matchAll(/(?<!\S)-?\d+(\.\d+)?(?![.,:/-]?\d)/g)].find(
    ({ 0: figure, index }) =>
      isOutOfBounds(Number(figure), schema) &&
      !spans.some(([start, end]) => start <= index && index < end),
  );
  const lacks = (calls: readonly IncompleteCall[]): string =>
    JSON.stringify(calls.map(({ name, missing }) => [name, missing]));
  return stray?.[0] ?? (lacks(pending) === lacks(response.incomplete) ? query : undefined);
}
