// JSON Schema ignores the keys that it does not know, so a schema in another shape would pass as
// one with no fields. Such a shape is converted if it has one meaning, and otherwise refused.

import { invalidFields, type OffhandError } from "../errors.ts";
import {
  isLibrarySchema,
  isOptional,
  type LibrarySchema,
  movedTo,
  toJsonSchema,
} from "./library-schemas.ts";
import { MAX_DEPTH } from "./serialize.ts";
import {
  BY_NAME,
  IN_PLACE,
  isObject,
  type Members,
  mapMembers,
  mapSubschemas,
  words,
} from "./subschemas.ts";

const TOOL_SCHEMA_KEYS = words("parameters inputSchema input_schema");
/** Where other libraries keep a tool's schema. */
const OTHER_SCHEMA_KEY = /^(?!output|response|return).*(schema|param|^arg|input|^properties)/i;
const TYPE_NAMES: unknown[] = words("string number integer boolean");
const DECLARATIONS = words("properties $ref anyOf oneOf allOf enum const");
const CONTENTS = words("items additionalProperties patternProperties");
/** The keywords, with OpenAPI's, whose value may be an object. */
const HOLDERS = [
  ...BY_NAME,
  ...IN_PLACE,
  ...words(
    "dependentRequired contentSchema default example examples discriminator externalDocs xml",
  ),
];
const OTHER_KEYWORD =
  /^((min|max)(imum|Length|Items|Properties|Contains)|exclusiveM..imum|multipleOf|uniqueItems|pattern|format|content[EM]\w+|type|required|nullable|deprecated|(read|write)Only|propertyOrdering|id|title|description)$/;

const refusal = (pointer: string, message: string): OffhandError =>
  invalidFields("bad_fields", [{ pointer, message }]);

const pointerOf = (path: string[]): string =>
  path.map((step) => `/${step.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");

const hasType = ({ type }: Members): boolean => typeof type === "string" || Array.isArray(type);

function looksLikeSchema(value: unknown): boolean {
  if (isLibrarySchema(value) || TYPE_NAMES.includes(value)) return true;
  return isObject(value) && (hasType(value) || DECLARATIONS.some((key) => key in value));
}

/**
 * From each field's name to its library's schema, as MCP's SDK takes, or to a type's name. Below
 * the root, a type's name is likelier to be a title or a default.
 */
function isShape(value: Members, isRoot: boolean): boolean {
  const takesNames = isRoot && !hasType(value) && !("const" in value);
  const fields = Object.values(value);
  const isField = (field: unknown): boolean =>
    isLibrarySchema(field) || (takesNames && TYPE_NAMES.includes(field));
  return fields.length > 0 && fields.every(isField);
}

/** Whether it says what a value holds. An empty `properties` does not. */
function declares(schema: Members): boolean {
  const keywords = hasType(schema) ? [...DECLARATIONS, ...CONTENTS] : DECLARATIONS;
  const isEmpty = (value: unknown): boolean => isObject(value) && Object.keys(value).length === 0;
  return keywords.some(
    (key) => key in schema && (key === "const" || (schema[key] && !isEmpty(schema[key]))),
  );
}

/** A key that must be a field, or hold the fields, of a schema that declares none. */
function strayKey(schema: Members, isRoot: boolean): string | undefined {
  const mayBeObject = !hasType(schema) || schema.type === "object";
  if (!(mayBeObject || isRoot) || declares(schema)) return undefined;
  const isStray = (key: string, value: unknown): boolean => {
    if (value == null || /^(x-|\$)/.test(key) || HOLDERS.includes(key)) return false;
    if (OTHER_KEYWORD.test(key)) return isObject(value);
    if (looksLikeSchema(value)) return true;
    if (isRoot) return !hasType(schema) || (mayBeObject && Object(value) === value);
    return typeof value === "object" && Object.values(value).some(looksLikeSchema);
  };
  return Object.keys(schema).find((key) => isStray(key, schema[key]));
}

class SchemaReader {
  private readonly path: string[] = [];
  /** So that shared and cyclic parts are gone through once. `serialize` refuses a cycle. */
  private readonly seen = new Map<object, unknown>();

  constructor(private readonly pointer: string) {}

  read(schema: unknown): unknown {
    if (isLibrarySchema(schema)) return this.convert(schema);
    if (typeof schema === "function") throw this.refusal("A function is not a schema.");
    if (!isObject(schema) || this.path.length > MAX_DEPTH) return schema;
    if (!this.seen.has(schema)) this.seen.set(schema, schema).set(schema, this.readObject(schema));
    return this.seen.get(schema);
  }

  private readObject(given: Members): unknown {
    const isRoot = this.path.length === 0;
    const schema = isShape(given, isRoot) ? this.fromShape(given) : given;
    const stray = strayKey(schema, isRoot);
    if (stray !== undefined) {
      throw this.refusal(
        `"${stray}" means nothing here to JSON Schema, and would be ignored. Give the fields as ` +
          '{"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}.',
      );
    }
    if (isRoot && Object.keys(schema).join() === "items" && isObject(schema.items)) {
      throw this.refusal(
        '"items" could be a field or a keyword. Give a `type`, or put it in `properties`.',
      );
    }
    if (isLibrarySchema(schema.properties)) {
      throw this.refusal("`properties` holds a whole schema. Give that one in place of this.");
    }
    return mapSubschemas(schema, (child, keyword, key) => {
      const depth = this.path.length;
      this.path.push(keyword, ...(key === undefined ? [] : [key]));
      const read = this.read(child);
      this.path.length = depth;
      return read;
    });
  }

  private fromShape(shape: Members): Members {
    const properties = mapMembers(shape, (type) => (typeof type === "string" ? { type } : type));
    const required = Object.keys(shape).filter(
      (key) => !isLibrarySchema(shape[key]) || !isOptional(shape[key]),
    );
    return { type: "object", properties, required };
  }

  private convert(schema: LibrarySchema): unknown {
    let json: Members | undefined;
    try {
      json = toJsonSchema(schema);
    } catch (error) {
      throw this.refusal(`This schema cannot be written as JSON Schema. ${error}`);
    }
    if (!json) {
      const advice = "Convert it first, as z.toJSONSchema does.";
      throw this.refusal(`This library cannot write JSON Schema. ${advice}`);
    }
    return this.path.length > 0 ? movedTo(encodeURI(pointerOf(this.path)), json) : json;
  }

  private refusal(message: string): OffhandError {
    return refusal(this.pointer + pointerOf(this.path), message);
  }
}

function readTool(tool: unknown, pointer: string): unknown {
  if (!isObject(tool)) return tool;
  const isWrapper = isObject(tool.function) && !pointer.endsWith("/function");
  const keys = isWrapper ? [] : TOOL_SCHEMA_KEYS;
  const definition = isWrapper ? (tool.function as Members) : tool;
  const hasSchema = TOOL_SCHEMA_KEYS.some((key) => definition[key] != null);
  return mapMembers(tool, (value, key) => {
    const at = pointer + pointerOf([key]);
    if (isWrapper && key === "function") return readTool(value, at);
    if (keys.includes(key)) return new SchemaReader(at).read(value);
    if (hasSchema || !OTHER_SCHEMA_KEY.test(key) || Object(value) !== value) return value;
    throw refusal(at, "This would be ignored. Give the schema as `parameters`, beside `name`.");
  });
}

/** Anything that is not where a schema belongs is left for the validator. */
export function withJsonSchemas(request: unknown): unknown {
  if (!isObject(request)) return request;
  return mapMembers(request, (value, key) => {
    if (key === "schema") return new SchemaReader("/schema").read(value);
    if (key !== "tools" || !Array.isArray(value)) return value;
    return value.map((tool, index) => readTool(tool, `/tools/${index}`));
  });
}
