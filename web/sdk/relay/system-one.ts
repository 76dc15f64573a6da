import type { ChoiceQuestion, NoulQuestion, ProviderName, Question } from "../types.ts";
import { failure } from "./failures.ts";
import { type Outline, type OutlinedQuestion, objectText, type Wire } from "./outline.ts";

const json = JSON.stringify;

function sentDescription({ criteria }: ChoiceQuestion, label: string, index: number): unknown {
  if (!Array.isArray(criteria)) return (criteria as Record<string, unknown>)[label];
  return criteria[index].description;
}

function encodeQuestion(provider: ProviderName, sent: Question, outline: OutlinedQuestion): string {
  const { type, instructions, options } = outline;
  // Ollama takes only strings. Elsewhere, JSON content goes as it was given.
  const content = (text: string, original: unknown): unknown =>
    text === "" ? undefined : provider === "ollama" ? text : original;

  let criteria: string | undefined;
  if (sent.type === "choice") {
    criteria = objectText(
      options.map(({ label, description }, index) => [
        label,
        json(content(description, sentDescription(sent, label, index)) ?? null),
      ]),
    );
  } else if (sent.type === "score") {
    criteria = json(options.map(({ label }, index) => content(label, sent.criteria[index])));
  } else if (options.some(({ description }) => description)) {
    // OpenRouter needs both outcomes described.
    const outcome = (key: "true" | "false", text = ""): unknown =>
      content(text, (sent as NoulQuestion).criteria?.[key]) ??
      (provider === "openrouter" ? "Otherwise" : undefined);
    const [no, yes] = options;
    criteria = json({
      true: outcome("true", yes?.description),
      false: outcome("false", no?.description),
    });
  }

  const head = json({ type, instructions: content(instructions, sent.instructions) });
  return criteria ? `${head.slice(0, -1)},"criteria":${criteria}}` : head;
}

/** The caller wrote no such question, so all of it goes as text. */
function tagNoul({ instructions, options: [, yes] }: OutlinedQuestion): NoulQuestion {
  return { type: "noul", instructions, criteria: { true: yes?.description } };
}

/** Laya's shortest sequence, and the least of it that a question leaves to the state. */
const LAYA_TOKENS = 512;
const LAYA_STATE_TOKENS = 316;

/** The cuts by Laya that no `truncated` flag shows. */
function refuseHiddenCuts(provider: ProviderName, reply: string, { questions }: Outline): void {
  let usage: { options?: object; truncated?: unknown; input_tokens?: unknown } | undefined;
  try {
    usage = JSON.parse(reply).usage;
  } catch {
    return; // The validator says what is wrong with it.
  }
  if (Object.values(usage?.options ?? {}).some((question) => question?.distinct !== undefined)) {
    const message = "The server cut some options until they were alike. Use fewer or shorter ones.";
    throw failure("truncated", message);
  }
  // The count is over one sequence for each question, and all of them hold the state.
  const fewestIfCut = LAYA_TOKENS + LAYA_STATE_TOKENS * (questions.length - 1);
  const tokens = usage?.input_tokens;
  const isUnflagged = provider === "laya" && usage?.truncated === undefined;
  if (isUnflagged && typeof tokens === "number" && tokens >= fewestIfCut) {
    const message =
      "The server may have cut this state, and does not say. Update it, and leave LAYA_JEV_STRICT off.";
    throw failure("truncated", message);
  }
}

export function systemOneWire(provider: ProviderName): Wire {
  return {
    path: "/v1/systemone",
    encode(request, outline, model): string {
      const questions = outline.questions.map((question) => {
        const sent = question.tag_of
          ? tagNoul(question)
          : (request.questions[question.id] as Question);
        return [question.id, encodeQuestion(provider, sent, question)] as const;
      });
      const head = json({ model, state: request.state });
      return `${head.slice(0, -1)},"questions":${objectText(questions)}}`;
    },
    decode(reply, outline): string {
      refuseHiddenCuts(provider, reply, outline);
      return reply;
    },
  };
}
