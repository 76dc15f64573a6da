// Restates a schema in the forms that chat servers take. A restatement may allow more than the
// caller's schema, since the reply is checked against that one, but must not rule out its values.

import { OffhandError } from "../errors.ts";
import { BY_NAME, isObject as hasMembers, mapSubschemas, words } from "../router/subschemas.ts";

export interface Schema {
  [keyword: string]: unknown;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  $ref?: string;
  $defs?: Record<string, Schema>;
}

const json = JSON.stringify;

/** Loosening one of these would tighten the schema around it. */
const CONDITIONS = words("not if contains");
const ADDRESSES = words("$schema $id id $anchor $dynamicAnchor $dynamicRef $defs definitions");
const COMBINERS = words("allOf anyOf oneOf not if then else dependentSchemas");
const DEMANDS = words("required dependentRequired minProperties unevaluatedProperties");
const TYPES = words("string number boolean null array object");
const DEFS = "#/$defs/";

const isObject = (value: unknown): value is Schema => hasMembers(value);

const mapValues = <From, To>(
  object: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

const filtered = (schema: Schema, keeps: (keyword: string) => boolean): Schema =>
  Object.fromEntries(Object.entries(schema).filter(([keyword]) => keeps(keyword)));
const only = (schema: Schema, keywords: string[]): Schema =>
  filtered(schema, (keyword) => keywords.includes(keyword));
const without = (schema: Schema, keywords: string[]): Schema =>
  filtered(schema, (keyword) => !keywords.includes(keyword));
const isEmpty = (schema: object): boolean => Object.keys(schema).length === 0;
const distinct = <Value>(values: Value[]): Value[] => [
  ...new Map(values.map((value) => [json(value), value])).values(),
];

/** A field that is `true` counts as an empty schema, which servers take. */
function mapChildren(schema: Schema, change: (child: Schema, keyword: string) => Schema): Schema {
  const one = (child: unknown, keyword: string): unknown => {
    if (child === true && BY_NAME.includes(keyword)) return change({}, keyword);
    return isObject(child) ? change(child, keyword) : child;
  };
  return { ...mapSubschemas(schema, one) };
}

/** What a server would drop or refuse is said to the model in words. */
function saying(schema: Schema, rules: Schema, lead = "Also under this schema:"): Schema {
  if (isEmpty(rules)) return schema;
  return { ...schema, description: `${schema.description ?? ""} ${lead} ${json(rules)}`.trim() };
}

function referenceFinder(root: Schema): (reference: string) => unknown {
  const named = new Map<string, unknown>([["", root]]);
  json(root, (_, value) => {
    if (!isObject(value)) return value;
    for (const anchor of [value.$anchor, value.$dynamicAnchor]) {
      if (typeof anchor === "string") named.set(`#${anchor}`, value);
    }
    const id = value.$id ?? value.id;
    if (typeof id === "string" && id.replace(/#$/, "")) named.set(id.replace(/#$/, ""), value);
    return value;
  });
  const decoded = (step: string): string =>
    step
      .replace(/(%[\da-f]{2})+/gi, decodeURIComponent)
      .replaceAll("~1", "/")
      .replaceAll("~0", "~");
  return (reference) => {
    const [address = "", fragment = ""] = reference.split("#");
    if (/^[^/]/.test(fragment)) return named.get(`#${fragment}`);
    const steps = fragment.split("/").slice(1).map(decoded);
    return steps.reduce((at, step) => (at as Schema | undefined)?.[step], named.get(address));
  };
}

/** A model that must give a field makes one up. Left free, it omits it, and it is `missing`. */
function loosened(schema: Schema, original: Schema): Schema {
  const { oneOf, ...loose } = without(schema, DEMANDS);
  if (isObject(loose.dependencies)) {
    const { dependencies } = loose;
    loose.dependencies = filtered(dependencies, (name) => !Array.isArray(dependencies[name]));
  }
  // A union of nothing but `required` has no keywords left to tell its branches apart.
  const idle = ["anyOf", "oneOf"].filter((union) => (schema[union] as Schema[])?.some(isEmpty));
  const rest = saying(without(loose, idle), only(original, idle), "If the text allows, also:");
  if (!oneOf || idle.includes("oneOf")) return rest;
  // Loose branches overlap, and `oneOf` refuses a value that fits two.
  return rest.anyOf
    ? { ...rest, allOf: [...(rest.allOf ?? []), { anyOf: oneOf }] }
    : { ...rest, anyOf: oneOf };
}

/**
 * The schema with every reference pointing into its own `$defs`, so that its parts can be moved.
 * With `partial`, a value may lack any field. The other functions here take such a schema.
 */
export function normalized(root: Schema, pointer: string, partial: boolean): Schema {
  const find = referenceFinder(root);
  const names = new Map<string, string>();
  const targets = new Map<string, [target: unknown, loose: boolean]>();

  function nameOf(reference: string, loose: boolean): string {
    const key = `${loose} ${reference}`;
    const known = names.get(key);
    if (known) return known;
    const target = find(reference);
    if (target === undefined) {
      const message = `A chat server cannot follow ${reference}. Point into the root's $defs.`;
      const details = { reason: "unsupported_option", fields: [{ pointer, message }] };
      throw new OffhandError("ineligible", `${pointer}: ${message}`, details);
    }
    let name = reference.replace(/.*[/#]|\W/g, "") || "root";
    while (targets.has(name)) name += `_${targets.size}`;
    names.set(key, name);
    targets.set(name, [target, loose]);
    return name;
  }

  function visit(original: Schema, loose: boolean): Schema {
    const schema = mapChildren(without(original, ADDRESSES), (child, keyword) =>
      visit(child, loose && !CONDITIONS.includes(keyword)),
    );
    const reference = original.$ref ?? original.$dynamicRef;
    if (typeof reference === "string") schema.$ref = DEFS + nameOf(reference, loose);
    return loose ? loosened(schema, original) : schema;
  }

  const schema = visit(root, partial);
  const defs: [string, unknown][] = [];
  // Visiting a target adds those that it refers to.
  for (const [name, [target, loose]] of targets) {
    defs.push([name, isObject(target) ? visit(target, loose) : target]);
  }
  return defs.length > 0 ? { ...schema, $defs: Object.fromEntries(defs) as never } : schema;
}

/** Gives a function that folds a schema's reference and combiners into its own keywords. */
function merger({ $defs }: Schema): (schema: unknown) => Schema {
  const done = new Map<Schema, Schema>();
  return function merge(schema): Schema {
    if (!isObject(schema)) return {};
    const known = done.get(schema);
    if (known) return known;
    done.set(schema, {});
    const { $ref, allOf = [], anyOf, oneOf } = schema;
    const own = without(schema, ["$ref", "const", ...COMBINERS]);
    if ("const" in schema) own.enum = [schema.const];
    const all = [...[$ref && $defs?.[$ref.slice(DEFS.length)], ...allOf].map(merge), own];
    const union = (anyOf ?? oneOf ?? []).map(merge);
    const dependents = Object.values(schema.dependentSchemas ?? {});
    const some = [...(anyOf ?? []), ...(oneOf ?? []), schema.then, schema.else, ...dependents];

    const merged: Schema = Object.assign({}, ...all);
    const across = <Value>(of: (branch: Schema) => Value | Value[] | undefined) => {
      const found = union.map(of);
      return found.length > 0 && !found.includes(undefined)
        ? (distinct(found.flat()) as Value[])
        : undefined;
    };
    const types = across((branch) => branch.type);
    if (types) merged.type ??= types.length > 1 ? types : types[0];
    const values = across((branch) => branch.enum);
    if (values) merged.enum ??= values;
    const required = distinct(all.flatMap((part) => part.required ?? []));
    if (required.length > 0) merged.required = required;

    const choices = new Map<string, Schema[]>();
    for (const [name, property] of some.flatMap((one) => propertiesOf(merge(one)))) {
      choices.set(name, choices.get(name) ?? []);
      choices.get(name)?.push(property);
    }
    const optional = [...choices].map(([name, found]) => {
      const anyOf = distinct(found);
      return [name, anyOf.length > 1 ? { anyOf } : anyOf[0]];
    });
    const certain = all.flatMap(propertiesOf);
    // The first mention gives a property's place, and the last its schema.
    const properties = [...certain, ...optional, ...certain];
    if (properties.length > 0) merged.properties = Object.fromEntries(properties);
    done.set(schema, merged);
    return merged;
  };
}

const propertiesOf = (schema: Schema): [string, Schema][] =>
  Object.entries(schema.properties ?? {});

/** OpenAI takes only a plain object for a tool, and Ollama reads only its `properties`. */
export function asParameters(root: Schema): Schema {
  const merged = without(merger(root)(root), ["enum"]);
  const parameters = { properties: {}, ...merged, type: "object" };
  return saying(parameters, only(root, [...COMBINERS, "enum", "const"]));
}

/** Whether OpenAI takes it as the root of a reply. */
export const isPlainObject = (root: Schema): boolean =>
  root.type === "object" && isEmpty(only(root, [...COMBINERS, "enum", "const", "$ref"]));

export const inObject = ({ $defs, ...value }: Schema): Schema => ({
  type: "object",
  properties: { value },
  required: ["value"],
  additionalProperties: false,
  $defs,
});

/** OpenAI refuses an array without `items`, or with a list of them. */
export function withItems(root: Schema): Schema {
  const schema = mapChildren(root, withItems);
  const { items, additionalItems = {}, ...rest } = schema;
  if (Array.isArray(items)) return { ...rest, prefixItems: items, items: additionalItems };
  return [schema.type].flat().includes("array") ? { ...schema, items: items ?? {} } : schema;
}

/** The most repetitions that llama.cpp is sure to turn into a grammar. */
const MOST_REPEATS = 1000;
/** Anchored, with no escape and no special group. */
const PLAIN_PATTERN = /^\^([^\\(]|\((?!\?))*\$$/;

function breaksGrammar(keyword: string, value: unknown): boolean {
  if (keyword === "pattern") return !PLAIN_PATTERN.test(String(value));
  return /^(min|max)(Length|Items)$/.test(keyword) && Number(value) > MOST_REPEATS;
}

/**
 * For llama.cpp's grammars, which Ollama uses too. They follow a union and forget the properties
 * beside it, require all of an `allOf`, take `{}` for an object, and fail on most patterns.
 */
export function forGrammar(root: Schema): Schema {
  const merge = merger(root);
  const folded = new Map<Schema, Schema>();
  const shared = new Map<Schema, string>();

  function restate(schema: Schema): Schema {
    const unsafe = Object.keys(schema).filter((keyword) => breaksGrammar(keyword, schema[keyword]));
    const safe = saying(without(schema, unsafe), only(schema, unsafe));
    const shaped = only(safe, words("type enum const $ref anyOf oneOf properties items"));
    return mapChildren(isEmpty(shaped) ? { ...safe, type: TYPES } : safe, visit);
  }

  function visit(schema: Schema): Schema {
    if (!schema.allOf && !schema.properties && !(schema.$ref && schema === root)) {
      return restate(schema);
    }
    // Folding copies a definition's properties, which would multiply or lead back to it.
    if (folded.has(schema)) {
      if (!shared.has(schema)) shared.set(schema, `shared-${shared.size}`);
      return { $ref: DEFS + shared.get(schema) };
    }
    folded.set(schema, {});
    const result = restate(merge(schema));
    folded.set(schema, result);
    return result;
  }

  const result = visit(root);
  for (const [schema, name] of shared) {
    // Its first use becomes a reference too.
    const first = folded.get(schema) as Schema;
    result.$defs ??= {};
    result.$defs[name] = { ...first };
    for (const keyword of Object.keys(first)) delete first[keyword];
    first.$ref = DEFS + name;
  }
  return result;
}

/**
 * Of a tool, Ollama is sure to keep only the description, and each parameter's type, enum and
 * description. So whatever else there is goes into those descriptions as well.
 */
export function forOllama(description: string, root: Schema): Schema {
  const merge = merger(root);
  const kept = ["type", "description", "enum"];
  const properties = mapValues(root.properties ?? {}, (property) => {
    const merged = only(merge(property), [...kept, "items", "properties"]);
    // A value such as `false` in place of a nested property would be refused.
    const nested = merged.properties && mapValues(merged.properties, (p) => only(merge(p), kept));
    const rules = isObject(property) ? without(property, kept) : { not: {} };
    return saying({ ...merged, properties: nested }, rules);
  });
  const rest = without(root, ["type", "description", "properties", "additionalProperties"]);
  const said = [description, root.description].filter(Boolean).join(" ");
  return {
    ...saying({ description: said }, rest, "Its arguments are also under this schema:"),
    parameters: { type: "object", properties },
  };
}
