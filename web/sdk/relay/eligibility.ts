import { OffhandError } from "../errors.ts";
import type { Content, FieldProblem, ProviderName } from "../types.ts";
import type { Outline } from "./outline.ts";
import { type ProviderLimits, providers } from "./providers.ts";

interface Violation extends FieldProblem {
  reason: string;
  limit?: number;
}

/** Code points, as a Python server counts them. JSON is measured as JSON. */
function countCharacters(state: Content): number {
  let count = 0;
  for (const _ of typeof state === "string" ? state : JSON.stringify(state)) count++;
  return count;
}

const countWords = (text: string): number => text.match(/\S+/g)?.length ?? 0;

/** Throws `ineligible`, naming every field, for a request that this server would refuse or cut. */
export function checkEligible(
  provider: ProviderName,
  limits: ProviderLimits,
  request: { state: Content; outline: Outline; bodyBytes: number },
): void {
  const { label, needsInstructions } = providers[provider];
  const { state, questions } = request.outline;
  const violations: Violation[] = [];
  const refuse = (reason: string, pointer: string, problem: string, limit?: number): void =>
    void violations.push({ reason, pointer, message: `${label} ${problem}.`, limit });
  const cap = (
    reason: string,
    pointer: string,
    noun: string,
    count: number,
    limit = count,
  ): void => {
    if (count > limit) refuse(reason, pointer, `takes ${limit} ${noun}, not ${count}`, limit);
  };

  if (provider === "ollama" && !state.trim()) refuse("blank_state", "/state", "needs a state");
  if (limits.state_characters) {
    cap(
      "too_long",
      "/state",
      "characters",
      countCharacters(request.state),
      limits.state_characters,
    );
  }
  const asked = questions.some(({ tag_of }) => tag_of) ? "questions and tags" : "questions";
  cap("too_many_questions", "/questions", asked, questions.length, limits.questions);

  let allOptions = 0;
  for (const { pointer, type, instructions, options } of questions) {
    // For OpenAI, a noul's criteria become its instructions.
    if (needsInstructions && !instructions && !(provider === "openai" && type === "noul")) {
      refuse(
        "needs_instructions",
        `${pointer}/instructions`,
        "needs instructions on each question",
      );
    }
    const words = options.map(({ label, description }) => countWords(`${label} ${description}`));
    const longest = Math.max(0, ...words);
    cap("too_long", `${pointer}/criteria`, "words in an option", longest, limits.option_words);
    const said = [instructions, ...options.map(({ description }) => description)].join(" ");
    cap("too_long", pointer, "words in a question", countWords(said), limits.question_words);
    if (type === "noul") continue;
    allOptions += options.length;
    const [noun, most] = type === "choice" ? ["labels", limits.labels] : ["levels", limits.levels];
    cap("too_many_options", `${pointer}/criteria`, noun, options.length, most);
    if (options.length < (limits.min_labels ?? 0)) {
      refuse("too_few_options", `${pointer}/criteria`, `needs ${limits.min_labels} labels or more`);
    }
  }
  cap("too_many_options", "/questions", "options in all", allOptions, limits.total_options);
  cap("too_long", "/state", "bytes in a request", request.bodyBytes, limits.body_bytes);

  const [first] = violations;
  if (!first) return;
  const { reason, limit } = first;
  const fields = violations.map(({ pointer, message }) => ({ pointer, message }));
  const message = `${first.message} Change ${first.pointer}, or use another backend.`;
  throw new OffhandError("ineligible", message, { reason, fields, ...(limit && { limit }) });
}
