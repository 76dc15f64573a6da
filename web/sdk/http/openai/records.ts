// JSON under a schema from a model that writes nothing: `evaluate` classifies a text, and `extract`
// reads values out of it.

import { isObject, type Members, words } from "../../router/subschemas.ts";
import type { Question } from "../../types.ts";
import {
  childPointer,
  listOf,
  pointerSteps,
  propertiesOf,
  schemaAt,
} from "../../wording/outline.ts";
import { nameArgument, spaced } from "../../wording/questions.ts";
import { badParameter } from "./errors.ts";
import { isAnswer, unanswered } from "./messages.ts";
import type { Described } from "./models.ts";
import { type ChatWork, noteUnread } from "./work.ts";

export interface Reading {
  value: Members;
  /** JSON pointers: to required fields with no value, to values that did not fit, and to those in doubt. */
  missing: string[];
  cut: string[];
  doubtful: string[];
}

/** A client cannot tell a guess from a value that was read. */
const MIN_CONFIDENCE = 0.5;

/** `kMaxQuestions` in src/contract/limits.h. */
const MOST_QUESTIONS = 1000;

const LABEL_KEYWORDS = words("type enum $ref title description default");
const OBJECT_KEYWORDS = words(
  "type properties required additionalProperties $schema $defs definitions title description",
);

const hasOnly = (schema: Members, keywords: string[]): boolean =>
  Object.keys(schema).every((key) => keywords.includes(key));

function questionOn(schema: Members, name: string): Question | undefined {
  const field = schemaAt(schema, [name]);
  const { type, description } = field;
  const instructions = typeof description === "string" && description ? description : spaced(name);
  // A field that may be null asks what the text states, and not what it is.
  const isNullable = Array.isArray(propertiesOf(schema).get(name)?.type);
  if (isNullable || !hasOnly(field, LABEL_KEYWORDS)) return undefined;
  if (type === "boolean" && !field.enum) return { type: "noul", instructions };
  const criteria = listOf(field.enum);
  const isLabel = (one: unknown): one is string => typeof one === "string" && one.trim() !== "";
  const fits = (type ?? "string") === "string" && criteria.length > 1;
  return fits && criteria.every(isLabel) ? { type: "choice", instructions, criteria } : undefined;
}

/** For a schema of required enums and booleans alone, with no other rule that they could break. */
function questionsOf(schema: Members): Record<string, Question> | undefined {
  const names = [...propertiesOf(schema).keys()];
  const required = new Set(listOf(schema.required));
  const isPlain = schema.type === "object" && hasOnly(schema, OBJECT_KEYWORDS);
  if (
    !isPlain ||
    names.length === 0 ||
    names.length > MOST_QUESTIONS ||
    required.size !== names.length
  )
    return undefined;
  const questions = names.map((name) => [name, required.has(name) && questionOn(schema, name)]);
  return questions.every(([, one]) => isObject(one)) ? Object.fromEntries(questions) : undefined;
}

/** Earlier exchanges are often worked examples, whose values would be taken for the text's. */
export async function readRecord(
  work: ChatWork,
  backend: Described,
  schema: Members,
): Promise<Reading> {
  const { service, crew, request, signal } = work;
  const { messages, reading, minConfidence = MIN_CONFIDENCE } = request;
  const text = unanswered(messages)
    .map(({ content }) => content)
    .join("\n\n");
  if (!text.trim())
    throw badParameter("messages", "must end with the text to read, as the user's.");
  const hasUnread = messages.some((one) => isAnswer(one) || one.role === "system");
  const isLow = (confidence: number): boolean => confidence < minConfidence;

  const questions = backend.tasks.includes("evaluate") && questionsOf(schema);
  if (!questions) {
    const {
      value,
      missing,
      fields,
      dropped = [],
    } = await crew.ask(backend, "extract", async (routing) =>
      noteUnread(
        hasUnread,
        await service.extract({ ...reading, text, schema, routing }, { signal }),
      ),
    );
    const doubtful = Object.entries(fields).filter(([, { confidence }]) => isLow(confidence));
    const cut = minConfidence > 0 ? dropped.map(({ pointer }) => pointer) : [];
    return { value, missing, cut, doubtful: doubtful.map(([pointer]) => pointer) };
  }

  const { answers } = await crew.ask(backend, "evaluate", async (routing) =>
    noteUnread(hasUnread, await service.evaluate({ state: text, questions, routing }, { signal })),
  );
  const picks = Object.entries(answers).map(([name, answer]) => {
    if (answer.type === "choice") {
      return { name, value: answer.choice, probability: answer.probabilities[answer.choice] ?? 0 };
    }
    const yes = answer.type === "noul" ? answer.noul : 0;
    return { name, value: yes >= 0.5, probability: Math.max(yes, 1 - yes) };
  });
  return {
    value: Object.fromEntries(picks.map(({ name, value }) => [name, value])),
    missing: [],
    cut: [],
    doubtful: picks
      .filter(({ probability }) => isLow(probability))
      .map(({ name }) => childPointer("", name)),
  };
}

/** Why a reading cannot be given as the answer, if it cannot. */
export function objectionTo(
  { missing, cut, doubtful }: Reading,
  schema: Members,
): string | undefined {
  const names = (pointers: string[]): string =>
    pointers.map((pointer) => nameArgument(schema, pointerSteps(pointer))).join(", ");
  if (missing.length > 0) return `I did not find ${names(missing)} in the text.`;
  if (cut.length > 0) return `What the text gives for ${names(cut)} does not fit the schema.`;
  return doubtful.length > 0 ? `I am not sure of ${names(doubtful)}.` : undefined;
}
