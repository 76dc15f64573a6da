/**
 * A JSON Schema, a schema of Zod 4 or another library that follows Standard JSON Schema, or an
 * object from each field's name to such a library's schema or a type's name.
 */
export type Schema = object;

type Flat<T> = { [Key in keyof T]: T[Key] } & {};

type RequiredKeys<S> = S extends { required: readonly (infer Key)[] }
  ? string extends Key
    ? never
    : Key
  : never;

type ObjectOf<S> = S extends { properties: infer P }
  ? Flat<
      { -readonly [Key in keyof P & RequiredKeys<S>]: ValueOf<P[Key]> } & {
        -readonly [Key in Exclude<keyof P, RequiredKeys<S>>]?: ValueOf<P[Key]>;
      }
    >
  : Record<string, unknown>;

type OfType<Name, S> = Name extends "string"
  ? string
  : Name extends "number" | "integer"
    ? number
    : Name extends "boolean"
      ? boolean
      : Name extends "null"
        ? null
        : Name extends "array"
          ? (S extends { items: infer Item } ? ValueOf<Item> : unknown)[]
          : Name extends "object"
            ? ObjectOf<S>
            : unknown;

type Field = "string" | "number" | "integer" | "boolean" | { "~standard": object };
type FieldValue<F> = F extends string ? OfType<F, F> : ValueOf<F>;
type OptionalKeys<S> = {
  [Key in keyof S]: undefined extends FieldValue<S[Key]> ? Key : never;
}[keyof S];

type ShapeOf<S> = [keyof S] extends [never]
  ? unknown
  : S[keyof S] extends Field
    ? Flat<
        { -readonly [Key in Exclude<keyof S, OptionalKeys<S>>]: FieldValue<S[Key]> } & {
          -readonly [Key in OptionalKeys<S>]?: FieldValue<S[Key]>;
        }
      >
    : unknown;

/** The type of a schema's values. What is not spelled out in literals, or is a `$ref`, is unknown. */
export type ValueOf<S> = S extends { "~standard": { types?: { input: infer Input } | undefined } }
  ? Input
  : S extends { const: infer Value }
    ? Value
    : S extends { enum: readonly (infer Value)[] }
      ? Value
      : S extends { anyOf: readonly (infer One)[] } | { oneOf: readonly (infer One)[] }
        ? ValueOf<One>
        : S extends { type: infer Name extends string | readonly string[] }
          ? OfType<Name extends readonly (infer One)[] ? One : Name, S>
          : S extends { properties: object }
            ? ObjectOf<S>
            : ShapeOf<S>;

/** As `ValueOf`, for a schema that is known to describe an object. */
export type RecordOf<S> = unknown extends ValueOf<S> ? Record<string, unknown> : ValueOf<S>;

/** A value in which any field, at any depth, may be missing. */
export type Unfinished<Value> = Value extends readonly (infer Item)[]
  ? Unfinished<Item>[]
  : Value extends object
    ? { [Key in keyof Value]?: Unfinished<Value[Key]> }
    : Value;
