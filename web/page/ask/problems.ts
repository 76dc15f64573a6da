import { type Eligibility, type FieldProblem, OffhandError } from "../../sdk/index.ts";
import { pointerSteps } from "../../sdk/wording/outline.ts";
import type { Template, TemplateQuestion } from "../../toolkit/templates/index.ts";
import { fieldsOf } from "../ui/errors.ts";
import { messageOf } from "../ui/format.ts";

/**
 * Where the editor can show a problem. For a question, that is its index and then `id`,
 * `instructions`, `criteria`, `teaching`, `true`, `false`, the index of an option or level, or `whole`.
 */
export type Place = "state" | "request" | `${number}.${string}`;

export interface Problem {
  place: Place;
  message: string;
}

export function messagesAt(problems: readonly Problem[], place: Place): string[] {
  return [...new Set(problems.filter((each) => each.place === place).map((each) => each.message))];
}

function partOf(question: TemplateQuestion, [field, item]: string[]): string {
  if (field === "instructions") return field;
  if (field === "examples" || field === "head") return "teaching";
  if (field !== "criteria") return question.id.trim() ? "whole" : "id";
  if (item === undefined) return field;
  if (!("options" in question)) return item;
  // The request holds only the options that are on.
  const asked = question.options.flatMap(({ enabled }, index) => (enabled ? [index] : []));
  return String(asked[Number(item)] ?? field);
}

function placeOf(pointer: string, { questions }: Template): Place {
  const [root, id, ...rest] = pointerSteps(pointer);
  if (root === "state") return "state";
  const index = root === "questions" ? questions.findIndex((each) => each.id === id) : -1;
  const question = questions[index];
  return question ? `${index}.${partOf(question, rest)}` : "request";
}

const UNWRITTEN = "Write the question, or say what yes and no mean.";

type Cause = Pick<Eligibility, "needs_model">;

/** Only here does asking make a head again. */
function inEditorTerms(message: string, { needs_model }: Cause = {}): string {
  if (needs_model) {
    return `The head was made for the ${needs_model} model. Asking makes it again if Examples has texts for its answers. Otherwise use that model, or remove the head.`;
  }
  return message;
}

export function placeFields(
  fields: readonly FieldProblem[],
  template: Template,
  cause?: Cause,
): Problem[] {
  return fields.map(({ pointer, message }) => {
    const place = placeOf(pointer, template);
    const isUnwritten = template.questions.some(
      ({ type, instructions }, index) =>
        place === `${index}.instructions` && type === "noul" && !instructions.trim(),
    );
    return { place, message: isUnwritten ? UNWRITTEN : inEditorTerms(message, cause) };
  });
}

const REFUSALS = ["invalid_request", "ineligible"];

/** The fields for which a request was refused. Several backends may each have had their reason. */
export function placeRefusal(error: unknown, template: Template): Problem[] {
  if (!(error instanceof OffhandError && REFUSALS.includes(error.code))) return [];
  const { attempts = [] } = error.details;
  return attempts.length > 1 ? [] : placeFields(fieldsOf(error), template, error.details);
}

/** For reading away from the field. */
export function withPlace({ place, message }: Problem, { questions }: Template): string {
  if (place === "request") return message;
  if (place === "state") return `Text: ${message}`;
  const [index = 0, item = Number.NaN] = place.split(".").map(Number);
  const row = questions[index]?.type === "score" ? `level ${item}` : `option ${item + 1}`;
  return `Question ${index + 1}${Number.isNaN(item) ? "" : `, ${row}`}: ${message}`;
}

export function explain(error: unknown, template: Template): string {
  const [first] = placeRefusal(error, template);
  if (first) return withPlace(first, template);
  return inEditorTerms(messageOf(error), error instanceof OffhandError ? error.details : undefined);
}

/** A request cannot hold two questions of one name, so the SDK never sees this problem. */
export function repeatedNames({ questions }: Template): Problem[] {
  const seen = new Set<string>();
  return questions.flatMap(({ id }, index): Problem[] => {
    const repeated = seen.has(id);
    seen.add(id);
    return repeated ? [{ place: `${index}.id`, message: "Another question has this name." }] : [];
  });
}
