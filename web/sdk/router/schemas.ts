// Schemas of Zod and its kin become JSON Schema by their own methods, so none is a dependency.

import { invalidFields } from "../errors.ts";

interface LibrarySchema {
  "~standard"?: { jsonSchema?: { input(options: { target: string }): object } };
  toJSONSchema?(options: { io: string }): object;
}

const TOOL_SCHEMA_KEYS = ["parameters", "inputSchema", "input_schema"];

/** Such schemas never change, and an app sends the same ones with every request. */
const converted = new WeakMap<object, object>();

const isObject = (value: unknown): value is Record<string, unknown> => Object(value) === value;

function isLibrarySchema(value: unknown): value is LibrarySchema {
  if (!isObject(value)) return false;
  // The JSON Schema that Zod writes has a hidden `~standard` too, and is sent as it is.
  const isPlain = Object.getPrototypeOf(value) === Object.prototype;
  const isStandard = isPlain ? Object.keys(value).includes("~standard") : "~standard" in value;
  return isStandard || typeof value.toJSONSchema === "function";
}

/** The input side, because what is returned has not yet been through the schema's own `parse`. */
function convert(schema: LibrarySchema, pointer: string): object {
  let message = "This library cannot write JSON Schema. Convert it first, as z.toJSONSchema does.";
  try {
    const json =
      converted.get(schema) ??
      schema["~standard"]?.jsonSchema?.input({ target: "draft-2020-12" }) ??
      schema.toJSONSchema?.({ io: "input" });
    if (json) {
      converted.set(schema, json);
      return json;
    }
  } catch (error) {
    message = `This schema cannot be written as JSON Schema. ${error}`;
  }
  throw invalidFields("bad_fields", [{ pointer, message }]);
}

function convertMembers<T>(holder: T, keys: string[], pointer: string): T {
  let result = holder;
  for (const key of keys) {
    const value = isObject(holder) && holder[key];
    if (isLibrarySchema(value)) result = { ...result, [key]: convert(value, `${pointer}/${key}`) };
  }
  return result;
}

function convertTool(tool: unknown, index: number): unknown {
  const pointer = `/tools/${index}`;
  return isObject(tool) && isObject(tool.function)
    ? { ...tool, function: convertMembers(tool.function, TOOL_SCHEMA_KEYS, `${pointer}/function`) }
    : convertMembers(tool, TOOL_SCHEMA_KEYS, pointer);
}

/** Anything that is not where a schema belongs is left for the validator. */
export function withJsonSchemas(given: unknown): unknown {
  const request = convertMembers(given, ["schema"], "");
  return isObject(request) && Array.isArray(request.tools)
    ? { ...request, tools: request.tools.map(convertTool) }
    : request;
}
