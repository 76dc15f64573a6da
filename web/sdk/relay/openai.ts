// OpenAI Decisions, translated to and from System One. The validator checks the result.

import { OffhandError } from "../errors.ts";
import { isObject } from "../router/subschemas.ts";
import { type Outline, type OutlinedQuestion, objectText, type Wire } from "./outline.ts";

interface DecisionsAnswer {
  type?: string;
  name?: string | null;
  probability?: unknown;
  choice?: unknown;
  probabilities?: ({ value?: unknown; label?: unknown; probability?: unknown } | null)[];
}

const json = (value: unknown): string => JSON.stringify(value ?? null);

const badReply = (message: string): OffhandError =>
  new OffhandError("backend_failed", message, { reason: "bad_reply" });

/** A JSON part holds an object or an array of objects. Any other array goes as text. */
function encodeInput(state: unknown, text: string): unknown {
  const fitsPart = Array.isArray(state)
    ? state.length > 0 && state.every(isObject)
    : isObject(state);
  return fitsPart ? [{ role: "user", content: [{ type: "input_json", data: state }] }] : text;
}

function encodeQuestion({ id: name, type, instructions, options }: OutlinedQuestion): object {
  if (type === "score") {
    return { type, name, instructions, levels: options.map(({ label }) => ({ label })) };
  }
  if (type === "choice") {
    const choices = options.map(({ label, description }) => ({
      value: label,
      description: description || undefined,
    }));
    return { type, name, instructions, choices };
  }
  // A predicate has no criteria, so they join the instructions.
  const [no, yes] = options.map(({ description }) => description);
  const lines = [instructions, yes && `True when: ${yes}`, no && `False when: ${no}`];
  return { type: "predicate", name, instructions: lines.filter(Boolean).join("\n") };
}

function decodeAnswer(answer: DecisionsAnswer | null, question: OutlinedQuestion): string {
  const { id, pointer, options } = question;
  if (answer?.type === "refusal") {
    const message = `The model refused to answer "${question.tag_of ?? id}".`;
    throw new OffhandError("backend_failed", message, {
      reason: "refused",
      fields: [{ pointer, message }],
    });
  }
  if ((answer?.name ?? id) !== id) throw badReply("The answers are not in the questions' order.");
  if (answer?.type === "predicate") return json({ type: "noul", noul: answer.probability });

  // Whether levels are numbered from 0 is not documented, so they are matched by their labels.
  const entries = Array.isArray(answer?.probabilities) ? answer.probabilities : [];
  const probabilities = entries.map((entry) => {
    const key =
      question.type === "score"
        ? options.findIndex(({ label }) => label === entry?.label)
        : entry?.value;
    return [typeof key === "object" ? "" : String(key), json(entry?.probability)] as const;
  });
  return objectText([
    ["type", json(answer?.type)],
    ["choice", json(answer?.choice)],
    ["probabilities", objectText(probabilities)],
  ]);
}

function decode(text: string, { questions }: Outline): string {
  let reply: { answers?: (DecisionsAnswer | null)[] } | null;
  try {
    reply = JSON.parse(text);
  } catch {
    throw badReply("The reply is not valid JSON.");
  }
  const { answers, ...rest } = reply ?? {};
  if (!Array.isArray(answers) || answers.length !== questions.length) {
    throw badReply("The reply does not have one answer for each question.");
  }
  const decoded = questions.map(
    (question, index) => [question.id, decodeAnswer(answers[index] ?? null, question)] as const,
  );
  const others = Object.entries(rest).map(([key, value]) => [key, json(value)] as const);
  return objectText([...others, ["answers", objectText(decoded)]]);
}

export const openAiWire: Wire = {
  path: "/v1/decisions",
  encode: ({ state }, outline, model) =>
    json({
      model,
      input: encodeInput(state, outline.state),
      questions: outline.questions.map(encodeQuestion),
    }),
  decode,
};
