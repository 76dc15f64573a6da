import { computed } from "@preact/signals";
import { type FieldProblem, OffhandError } from "../../sdk/index.ts";
import { pointerSteps } from "../../sdk/wording/outline.ts";
import { fieldsOf } from "../ui/errors.ts";
import { type JsonProblem, locate } from "../ui/json.ts";
import { type Form, form, schemaReading } from "./form.ts";
import { failure } from "./generator.ts";
import { source } from "./sources.ts";

function fieldOf({ pointer }: FieldProblem): keyof Form | undefined {
  const [name = "", index] = pointerSteps(pointer);
  if (name === "messages")
    return index === "0" && failure.value?.form.system.trim() ? "system" : "prompt";
  return Object.hasOwn(form.peek(), name) ? (name as keyof Form) : undefined;
}

/** The engine blames the prompt when it and the token limit do not fit together. This blames the larger. */
function blameLarger(error: unknown, { max_tokens }: Form): unknown {
  if (!(error instanceof OffhandError) || error.details.reason !== "too_long") return error;
  const { code, message, details } = error;
  if (!(2 * Number(max_tokens) > Number(details.tokens))) return error;
  const fields = [{ pointer: "/max_tokens", message }];
  return new OffhandError(code, message, { ...details, fields });
}

/** The failure of the request as it stands. */
export const currentFailure = computed(() => {
  const failed = failure.value;
  return failed?.form === form.value && failed.model === source.value?.model ? failed : undefined;
});

const invalid = computed((): readonly FieldProblem[] => {
  const error = failure.value?.error;
  // A bad value is bad whatever else changes. A refusal is of the whole request, by one model.
  const isRefusal = error instanceof OffhandError && error.code === "ineligible";
  const failed = isRefusal ? currentFailure.value : failure.value;
  return failed ? fieldsOf(blameLarger(error, failed.form)) : [];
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
