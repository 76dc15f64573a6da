// Asking for a missing argument, in words that suit any name.

import { choicesOf, type SchemaOutline, schemaAt } from "./outline.ts";

export const MOST_CHOICES = 8;

const FORMATS = new Map([
  ["date", "a date, such as 4 March or tomorrow"],
  ["time", "a time, such as 7:30 pm"],
  ["date-time", "a date and a time, such as tomorrow at 7:30 pm"],
  ["duration", "a length of time, such as 20 minutes"],
  ["email", "an email address"],
  ["uri", "a web address, such as https://example.com"],
]);

/** Zod bounds every integer by what JavaScript can hold, which is nothing to tell a person. */
function bound(limit: unknown): number | undefined {
  return typeof limit === "number" && Math.abs(limit) < Number.MAX_SAFE_INTEGER ? limit : undefined;
}

function range(least: unknown, most: unknown, above?: unknown, below?: unknown): string {
  if (bound(least) !== undefined && bound(most) !== undefined) {
    return least === most ? `exactly ${least}` : `from ${least} to ${most}`;
  }
  return Object.entries({ "at least": least, above, "at most": most, below })
    .filter(([, limit]) => bound(limit) !== undefined)
    .map(([words, limit]) => `${words} ${limit}`)
    .join(" and ");
}

const phrase = (...parts: unknown[]): string => parts.filter(Boolean).join(", ");

function describeOne(schema: SchemaOutline): string {
  const { type, format, pattern } = schema;
  const choices = choicesOf(schema);
  if (type === "boolean") return "yes or no";
  if (choices.length > 0) {
    const more = choices.length - MOST_CHOICES;
    const listed = choices.slice(0, MOST_CHOICES).join(", ");
    return `one of ${listed}${more > 0 ? ` and ${more.toLocaleString("en")} more` : ""}`;
  }
  if (type === "number" || type === "integer") {
    return phrase(
      type === "number" ? "a number" : "a whole number",
      range(schema.minimum, schema.maximum, schema.exclusiveMinimum, schema.exclusiveMaximum),
      schema.multipleOf && `in steps of ${schema.multipleOf}`,
    );
  }
  if (typeof format === "string") return FORMATS.get(format) ?? `text in the ${format} format`;
  if (type !== "string") return type === "object" ? "a group of values" : "a value";
  const length = range(schema.minLength, schema.maxLength);
  return phrase("text", length && `${length} characters long`, pattern && `matching ${pattern}`);
}

/** What the argument at `steps` takes, such as "a whole number, from 0 to 100". */
export function describeArgument(parameters: SchemaOutline, steps: readonly string[]): string {
  const schema = schemaAt(parameters, steps);
  if (schema.type !== "array") return describeOne(schema);
  const count = range(schema.minItems, schema.maxItems);
  const item = describeOne(schemaAt(parameters, [...steps, "0"]));
  return `a list${count && ` (${count})`}, each item ${item}`;
}

export function spaced(name: string): string {
  return name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/\p{Lu}(?=\p{Ll})/gu, (letter) => letter.toLowerCase())
    .replace(/[_-]+/g, " ")
    .trim();
}

/** In quotes, since a name may be any part of speech: “to”, or “city” of item 2 of “stops”. */
export function nameArgument(parameters: SchemaOutline, steps: readonly string[]): string {
  const names = steps.map((step, depth) => {
    const within = schemaAt(parameters, steps.slice(0, depth));
    if (within.type === "array") return `item ${Number(step) + 1}`;
    const { title } = schemaAt(parameters, steps.slice(0, depth + 1));
    return `“${(typeof title === "string" && title) || spaced(step) || step}”`;
  });
  return names.reverse().join(" of ") || "the details";
}

export function questionFor(parameters: SchemaOutline, steps: readonly string[]): string {
  const schema = schemaAt(parameters, steps);
  const { title } = schema;
  if (typeof title === "string" && title.endsWith("?")) return title;
  const name = nameArgument(parameters, steps);
  return schema.type === "boolean" ? `Should ${name} be yes or no?` : `What should ${name} be?`;
}
