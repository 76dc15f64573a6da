import type { Content, EvaluateRequest, Question, Questions } from "../../sdk/index.ts";
import { InputError, quote } from "../input-error.ts";
import type { Template, TemplateOption, TemplateQuestion } from "./template.ts";

function toOption({
  label,
  description,
}: TemplateOption): string | Omit<TemplateOption, "enabled"> {
  return description.trim() ? { label, description } : label;
}

function untaught(question: TemplateQuestion): Question {
  const asked = question.instructions.trim() ? { instructions: question.instructions } : {};
  switch (question.type) {
    case "choice":
    case "tags": {
      const criteria = question.options.filter((option) => option.enabled).map(toOption);
      return { type: question.type, ...asked, criteria };
    }
    case "score":
      return { type: "score", ...asked, criteria: question.levels };
    case "noul": {
      const given = Object.entries(question.criteria).filter(([, text]) => text.trim());
      return {
        type: "noul",
        ...asked,
        ...(given.length && { criteria: Object.fromEntries(given) }),
      };
    }
  }
}

export function toQuestion(question: TemplateQuestion): Question {
  const { head, examples = [] } = question;
  return { ...untaught(question), ...(head && { head }), ...(examples.length > 0 && { examples }) };
}

/**
 * The `questions` of a request. Labels are given as an array of the options that are on.
 * The SDK judges everything but a repeated id, which an object would hide from it.
 */
export function toQuestions(template: Template): Questions {
  const questions = new Map<string, Question>();
  for (const question of template.questions) {
    if (questions.has(question.id)) {
      throw new InputError(`Two questions are named ${quote(question.id)}. Rename one of them.`);
    }
    questions.set(question.id, toQuestion(question));
  }
  return Object.fromEntries(questions);
}

export function toRequest(template: Template, state: Content): EvaluateRequest {
  return { state, questions: toQuestions(template) };
}
