import { computed } from "@preact/signals";
import { type FieldProblem, OffhandError } from "../../sdk/index.ts";
import { type JsonProblem, locate, pointerSteps } from "../ui/json.ts";
import { type Form, form, schemaReading } from "./form.ts";
import { failure } from "./generator.ts";

function fieldOf({ pointer }: FieldProblem): keyof Form | undefined {
  const [name = ""] = pointerSteps(pointer);
  if (name === "messages") return "prompt";
  return Object.hasOwn(form.peek(), name) ? (name as keyof Form) : undefined;
}

const invalid = computed((): readonly FieldProblem[] => {
  const error = failure.value?.error;
  return (error instanceof OffhandError && error.details.fields) || [];
});

/** True when the fields show all that is wrong, so that the error needs no repeating. */
export const failureIsPlaced = computed(
  () => invalid.value.length > 0 && invalid.value.every(fieldOf),
);

function problemsIn(field: keyof Form): FieldProblem[] {
  if (failure.value?.form[field] !== form.value[field]) return [];
  return invalid.value.filter((problem) => fieldOf(problem) === field);
}

export function messagesFor(field: keyof Form): string[] {
  return problemsIn(field).map(({ message }) => message);
}

/** Bad JSON shows as one types. A keyword that cannot be enforced shows on generating. */
export const schemaProblem = computed((): JsonProblem | undefined => {
  const [refused] = problemsIn("schema");
  if (!refused) return schemaReading.value.problem;
  return locate(form.value.schema, pointerSteps(refused.pointer).slice(1), refused.message);
});
