// Where a JSON Schema holds other schemas.

export type Members = Record<string, unknown>;

export const words = (list: string): string[] => list.split(" ");

export const BY_NAME: string[] = words(
  "properties patternProperties dependentSchemas dependencies $defs definitions",
);
export const IN_PLACE: string[] = words(
  "allOf anyOf oneOf not if then else contains items prefixItems additionalItems " +
    "unevaluatedItems additionalProperties unevaluatedProperties propertyNames",
);

export const isObject = (value: unknown): value is Members =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The holder itself, if no member changes. */
export function mapMembers<Holder extends object>(
  holder: Holder,
  change: (value: unknown, key: string) => unknown,
): Holder {
  let copy: Members | undefined;
  for (const [key, value] of Object.entries(holder)) {
    const changed = change(value, key);
    if (Object.is(changed, value)) continue;
    copy ??= (Array.isArray(holder) ? [...holder] : { ...holder }) as Members;
    copy[key] = changed;
  }
  return (copy ?? holder) as Holder;
}

/**
 * Leaves alone what only looks like a schema, such as the value of a `const`. `key` is the child's
 * name or index, if its keyword holds several.
 */
export function mapSubschemas<Schema extends object>(
  schema: Schema,
  change: (child: unknown, keyword: string, key?: string) => unknown,
): Schema {
  return mapMembers(schema, (value, keyword) => {
    const isInPlace = IN_PLACE.includes(keyword);
    if (isInPlace ? Array.isArray(value) : isObject(value) && BY_NAME.includes(keyword)) {
      return mapMembers(value as object, (child, key) => change(child, keyword, key));
    }
    return isInPlace ? change(value, keyword) : value;
  });
}
