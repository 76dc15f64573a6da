// The engine knows a head's weights only by their fingerprint. This gives them a name.

import { presetWith } from "../store/presets.ts";
import type { Eligibility, EvaluateRequest, Head, TeachRequest } from "../types.ts";

const MOST_NAME_LENGTH = 100;

/** An error's message and details, or a verdict of `preflight`. */
type Refusal = Pick<Eligibility, "message" | "fields" | "needs_model"> & { head_model?: unknown };

/** A head that goes by spelling fits every model, and so names none. */
export function withModelName(head: Head, model: string): Head {
  return head.model ? { ...head, taught_on: model } : head;
}

/** A preset's fingerprint comes first, since the name in a head may have passed to other weights. */
function modelWith(fingerprint: string, request: string): string | undefined {
  const asked: EvaluateRequest | TeachRequest = JSON.parse(request);
  const questions = "questions" in asked ? Object.values(asked.questions) : [asked];
  const { head } = questions.find(({ head }) => head?.model === fingerprint) ?? {};
  const name = presetWith("fingerprint", fingerprint) ?? head?.taught_on;
  return typeof name === "string" && name.length <= MOST_NAME_LENGTH ? name : undefined;
}

/** For the refusal of a head for other weights: the fields that say which model it needs. */
export function neededModel(refusal: Refusal, request: string, loaded: string): Refusal {
  const { head_model, fields } = refusal;
  const name = typeof head_model === "string" && modelWith(head_model, request);
  if (!name) return {};
  const isNamesake = name === loaded;
  const message =
    `This head was taught on ${isNamesake ? "another revision of " : ""}"${name}", and fits no ` +
    "other weights. Load that model, or teach the head again.";
  return {
    message,
    fields: fields?.map(({ pointer }) => ({ pointer, message })),
    ...(!isNamesake && { needs_model: name }),
  };
}
