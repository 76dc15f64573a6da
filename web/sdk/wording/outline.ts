// A light reading of tools and schemas, for showing them. The engine is their only judge.

import { isObject } from "../router/subschemas.ts";

export type SchemaOutline = Readonly<Record<string, unknown>>;

export { isObject };

export function pointerSteps(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function childPointer(pointer: string, key: string): string {
  return `${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function outlineOf(schema: unknown): SchemaOutline {
  return isObject(schema) ? schema : {};
}

export function valueAt(value: unknown, steps: readonly string[]): unknown {
  return steps.reduce((at, step) => Object(at)[step], value);
}

export function propertiesOf({ properties }: SchemaOutline): Map<string, SchemaOutline> {
  return new Map(
    Object.entries(outlineOf(properties)).map(([name, schema]) => [name, outlineOf(schema)]),
  );
}

/** Takes in a `$ref`, an `allOf`, and a union that only adds null or lists constants. */
function resolve(schema: unknown, root: SchemaOutline, seen = new Set<unknown>()): SchemaOutline {
  if (!isObject(schema) || seen.has(schema)) return {};
  seen.add(schema);
  const { $ref, allOf, anyOf, oneOf } = schema;
  const union = listOf(anyOf ?? oneOf)
    .map(outlineOf)
    .filter(({ type }) => type !== "null");
  const constants = union.length > 0 && union.every((branch) => "const" in branch);
  const parts = [
    typeof $ref === "string" && valueAt(root, pointerSteps($ref)),
    ...listOf(allOf),
    constants ? { enum: union.map((branch) => branch.const) } : union.length === 1 && union[0],
  ].map((part) => resolve(part, root, seen));
  // A shared definition's title names a type, and not the field that has it.
  const merged = Object.assign({}, ...parts, { title: undefined }, schema);
  return { ...merged, type: listOf(merged.type).find((type) => type !== "null") ?? merged.type };
}

/** The schema of the value that `steps` lead to. It is empty past a union of several shapes. */
export function schemaAt(root: SchemaOutline, steps: readonly string[]): SchemaOutline {
  return steps.reduce(
    (at, step) => resolve(outlineOf(at.properties)[step] ?? at.items, root),
    resolve(root, root),
  );
}

export function choicesOf(schema: SchemaOutline): string[] {
  if (schema.type === "boolean") return ["yes", "no"];
  return listOf(schema.enum)
    .filter((value) => ["string", "number"].includes(typeof value))
    .map(String);
}

export interface ToolOutline {
  name: string;
  description: string;
  parameters: SchemaOutline;
}

export function outlineTools(tools: unknown): ToolOutline[] {
  return listOf(tools)
    .filter(isObject)
    .flatMap((listed) => {
      const tool = isObject(listed.function) ? listed.function : listed;
      if (typeof tool.name !== "string") return [];
      return {
        name: tool.name,
        description: typeof tool.description === "string" ? tool.description : "",
        parameters: outlineOf(tool.parameters ?? tool.inputSchema ?? tool.input_schema),
      };
    });
}
