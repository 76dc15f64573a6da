// Schemas of Zod and its kin become JSON Schema by their own methods, so none is a dependency.

import { isObject, type Members, mapSubschemas } from "./subschemas.ts";

interface ZodParts {
  optin?: string;
  def?: { pattern?: unknown; checks?: LibrarySchema[]; keyType?: LibrarySchema };
}

export interface LibrarySchema {
  "~standard"?: {
    jsonSchema?: { input(options: { target: string; libraryOptions: object }): Members };
    validate?(value: unknown): { issues?: unknown };
  };
  toJSONSchema?(options: { io: string }): Members;
  _zod?: ZodParts;
}

/** An escape, a group's opening, a count or a class, or else one character. */
const REGEX_PART =
  /\\(?:[pPu]\{.*?\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|k<.*?>|c?.)|\(\?<\w+>|\[(?:\\.|[^\]\\])*\]|./gsu;

/** Such schemas never change, and an app sends the same ones with every request. */
const converted = new WeakMap<object, Members>();
let casedLetters: string[] | undefined;

export function isLibrarySchema(value: unknown): value is LibrarySchema {
  if (Object(value) !== value) return false;
  const schema = value as Members;
  // The JSON Schema that Zod writes has a hidden `~standard` too, and is sent as it is.
  const isPlain = Object.getPrototypeOf(schema) === Object.prototype;
  const isStandard = isPlain
    ? Object.prototype.propertyIsEnumerable.call(schema, "~standard")
    : "~standard" in schema;
  return isStandard || typeof schema.toJSONSchema === "function";
}

/** Whether an object's member with this schema may be left out. */
export function isOptional(schema: LibrarySchema): boolean {
  if (schema._zod) return schema._zod.optin !== undefined;
  const verdict = schema["~standard"]?.validate?.(undefined);
  return verdict !== undefined && !(verdict instanceof Promise) && !verdict.issues;
}

/** A part of a regex that matches one character, as a class that needs no `i` flag. */
function inEitherCase(part: string, flags: string): string {
  casedLetters ??= Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code)).filter(
    (letter) => letter.toLowerCase() !== letter.toUpperCase(),
  );
  const [exact, loose] = [new RegExp(part, flags), new RegExp(part, `${flags}i`)];
  const others = casedLetters
    .filter((letter) => exact.test(letter) !== loose.test(letter))
    .join("");
  if (!others) return part;
  const [, negation = "", members = part] = /^\[(\^?)(.*)\]$/s.exec(part) ?? [];
  return `[${negation}${others}${members.replace(/^-/, "\\-")}]`;
}

/** A `pattern` has no flags, so they are spelled out in it. */
function patternOf(regex: RegExp): string {
  const [unwritable] = /[mvy]/.exec(regex.flags) ?? [];
  if (unwritable) throw new Error(`A pattern cannot have the "${unwritable}" flag of ${regex}.`);
  return regex.source.replace(REGEX_PART, (part) => {
    if (part === "." && regex.dotAll) return "[\\s\\S]";
    const mayHaveCase = /^(\[|\\[pPux]|\p{L})/u.test(part);
    return regex.ignoreCase && mayHaveCase ? inEitherCase(part, regex.unicode ? "u" : "") : part;
  });
}

/** Zod calls this for each part of a schema that it has written. */
function keepFlags({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: LibrarySchema;
  jsonSchema: Members;
}): void {
  const regexes = [zodSchema, zodSchema._zod?.def?.keyType]
    .flatMap((schema) => [schema, ...(schema?._zod?.def?.checks ?? [])])
    .map((each) => each?._zod?.def?.pattern)
    .filter((each) => each instanceof RegExp);
  const flagged = (pattern: string): string => {
    const regex = regexes.find(({ source }) => source === pattern);
    return regex ? patternOf(regex) : pattern;
  };
  for (const holder of [jsonSchema, ...((jsonSchema.allOf ?? []) as Members[])]) {
    if (typeof holder.pattern === "string") holder.pattern = flagged(holder.pattern);
  }
  if (!jsonSchema.patternProperties) return;
  jsonSchema.patternProperties = Object.fromEntries(
    Object.entries(jsonSchema.patternProperties).map(([key, value]) => [flagged(key), value]),
  );
}

/** The input side, because what is returned has not yet been through the schema's own `parse`. */
export function toJsonSchema(schema: LibrarySchema): Members | undefined {
  const libraryOptions = schema._zod ? { override: keepFlags } : {};
  const json =
    converted.get(schema) ??
    schema["~standard"]?.jsonSchema?.input({ target: "draft-2020-12", libraryOptions }) ??
    schema.toJSONSchema?.({ io: "input", ...libraryOptions });
  if (json) converted.set(schema, json);
  return json;
}

/** For a schema that will lie at `pointer` within another. */
export function movedTo(pointer: string, schema: unknown): unknown {
  if (!isObject(schema)) return schema;
  const { $schema: _, ...moved } = mapSubschemas(schema, (child) => movedTo(pointer, child));
  if (/^#(\/|$)/.test(`${moved.$ref}`)) moved.$ref = `#${pointer}${`${moved.$ref}`.slice(1)}`;
  return moved;
}
