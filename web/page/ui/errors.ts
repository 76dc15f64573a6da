// The SDK words its errors for developers, in terms of options that the page does not have. This
// words them for a visitor, from their code, reason and details.

import {
  type Eligibility,
  type ErrorCode,
  type FieldProblem,
  OffhandError,
} from "../../sdk/index.ts";
import { pointerSteps } from "../../sdk/wording/outline.ts";
import { formatCount, formatEstimate } from "../../toolkit/words.ts";

/** An error's details, or a verdict of `preflight`. An attempt has only the reason. */
interface Cause extends Omit<Eligibility, "backend" | "eligible"> {
  retry_after_ms?: number;
  script?: string;
  letters?: number;
  unreadable?: number;
}

/** A function gives nothing where the message on the field is plain already. */
type Wording = string | ((cause: Cause) => string | undefined);

const OR_ANOTHER = "or choose another model.";
const TELL_OWNER = "Try again later. If it keeps happening, tell the owner of the site.";
const OUT_OF_DATE = "This page is out of date. Reload it.";
const NO_MODEL_THERE = "No model was found at that address. It may have been moved, or be private.";
const DAMAGED = "The model is damaged. Delete it under Models, and download it again.";
const CANNOT_RUN =
  "This page cannot run that model: it is damaged, or of a kind that is not supported.";
const NO_CHAT = `This model cannot take this kind of request. Simplify it, ${OR_ANOTHER}`;

function tryAgain({ retry_after_ms }: Cause): string {
  return `Try again ${retry_after_ms ? `in ${formatEstimate(retry_after_ms)}` : "in a while"}.`;
}

const SUBJECTS: Record<string, string> = {
  questions: "The question",
  messages: "The prompt",
  tools: "The list of tools",
  schema: "The schema",
};

function blamed({ fields }: Cause): string[] {
  return pointerSteps(fields?.[0]?.pointer ?? "");
}

function subjectOf(cause: Cause): string {
  const [root = "", ...rest] = blamed(cause);
  const isExample = root === "examples" || rest[1] === "examples";
  return isExample ? "An example" : (SUBJECTS[root] ?? "The text");
}

function tooLong(cause: Cause): string | undefined {
  const { tokens, limit } = cause;
  const [root] = blamed(cause);
  // A relay counts words, characters or bytes, and says which.
  if (limit && !tokens) return undefined;
  if (!limit || !tokens) return `${subjectOf(cause)} is too long. Shorten it, ${OR_ANOTHER}`;
  const room = `room for ${formatCount(limit)}`;
  if (root === "max_tokens") {
    return `Lower this. The model has ${room} tokens, and the prompt may take some of them.`;
  }
  const wayOut = root === "messages" ? "or lower the token limit." : OR_ANOTHER;
  return `${subjectOf(cause)} is too long: it needs at least ${formatCount(tokens)} tokens, and this model has ${room}. Shorten it, ${wayOut}`;
}

function unreadable(cause: Cause): string | undefined {
  const { unreadable: count, letters, script } = cause;
  const [root, , part] = blamed(cause);
  const subject = subjectOf(cause);
  if (count && letters) {
    const kind = script === "Latin" ? "in unusual or very long words" : `in the ${script} script`;
    return `${subject} has ${formatCount(count)} letters that this model cannot read, mostly ${kind}. Put it in plain English, ${OR_ANOTHER}`;
  }
  if (count) return `${subject} has only symbols that this model cannot read. Put it in words.`;
  // It quotes the two options that the model cannot tell apart.
  if (root === "questions" && !part) return undefined;
  return `${subject} is in another language, or has no words that this model reads. Put it in plain English, ${OR_ANOTHER}`;
}

function tooMany(things: string): Wording {
  return ({ limit }) =>
    `This model takes ${limit ? `at most ${formatCount(limit)}` : "fewer"} ${things}. Use fewer, ${OR_ANOTHER}`;
}

/** Why a request is not taken. */
const REFUSALS: Record<string, Wording> = {
  too_long: tooLong,
  unreadable,
  too_large: "This is too large to ask at once. Split it into parts.",
  too_much_work:
    "This is too much to do at once. Use a shorter text, or fewer questions, examples, tools or fields.",
  too_many_questions: tooMany("questions, and each tag counts as one"),
  too_many_options: tooMany("options"),
  blank_state: "This relay needs a text to ask about.",
  needs_criteria:
    "This model only compares the text with descriptions. Say what yes and no mean, add examples, or use another model.",
  needs_examples:
    "This model would be guessing. Under Examples, add texts for more than one answer.",
  needs_adapter: "This model was not made to answer questions. Choose another model.",
  cannot_be_taught: `This model cannot be taught. Remove the question's examples and head, ${OR_ANOTHER}`,
  head_mismatch: ({ needs_model }) =>
    `The head was made for ${needs_model ? `the ${needs_model} model` : "another wording or another model"}. Remove it, or make it again under Examples.`,
  bad_head: "The head is damaged. Remove it, or make it again under Examples.",
  unsupported_task: "This model cannot do this kind of work. Choose another model.",
  no_backend: "There is no model to ask. Choose one, or turn on a relay.",
  reply_too_long: "The model ran out of room before it had finished. Ask for less at once.",
  chat_template: NO_CHAT,
  no_tool_support: NO_CHAT,
  template_drops_input: `This model would ignore this. Leave it out, ${OR_ANOTHER}`,
  empty_prompt: "Write a prompt first.",
  max_tokens_too_small: ({ tokens }) =>
    `The shortest output of this shape takes ${tokens ?? "more"} tokens. Raise the token limit.`,
  script_blocked: "Every output of this shape needs a script that is blocked here.",
};

/** What goes wrong at a relay, or in the engine. */
const FAILURES: Record<string, Wording> = {
  unauthorized: "The relay refused the key: it is missing, wrong or no longer valid.",
  payment_required: "The relay's account has no credit left.",
  not_found: "The relay has nothing at that address, or no model of that name.",
  unreachable:
    "The relay could not be reached. Its address may be wrong, it may be down, or it may not accept requests from this page.",
  redirect: "The relay has moved. Give it its new address.",
  rate_limited: (cause) => `The relay has had too many requests. ${tryAgain(cause)}`,
  overloaded: (cause) => `The relay is busy, or still starting. ${tryAgain(cause)}`,
  server_error: "The relay had a fault of its own. Try again in a while.",
  rejected: "The relay turned the request down. Check its model's name.",
  not_a_decision_model:
    "The relay's model does not answer questions of this kind. Give it another model.",
  bad_reply:
    "The relay's reply was not an answer to this request. Check its address and its model.",
  reply_too_large: "The relay's reply was too large to be an answer. Check its address.",
  refused: "The relay's model declined to answer.",
  cut_short: "The relay's reply broke off before its end. Try again, or ask for less at once.",
  truncated: `The relay may have read only a part of the request, so its answer was dropped. Shorten the text, ${OR_ANOTHER}`,
  unsupported_runtime: "This browser is too old to run the model. Update it, or use another.",
  wasm_unavailable:
    "A part of this page could not be loaded. Check your connection, and reload it.",
  stale_wasm: OUT_OF_DATE,
  stale_worker: OUT_OF_DATE,
  not_finite: DAMAGED,
};

/** Why a model cannot be had. */
const MODEL_FAULTS: Record<string, Wording> = {
  not_cached: "The model is no longer stored in this browser. Download it again to go on.",
  offline:
    "The model could not be downloaded. Check your connection. A model on another site may also be closed to this page.",
  interrupted:
    "The download broke off. Check your connection and try again: what has arrived is kept.",
  host_error: (cause) => `The site that has the model is busy or down. ${tryAgain(cause)}`,
  not_found: NO_MODEL_THERE,
  unauthorized: NO_MODEL_THERE,
  html_page: `The site sent a web page in place of the model. ${TELL_OWNER}`,
  lfs_pointer:
    "The site has only a placeholder for the model. Its owner has to publish the real files.",
  hash_mismatch: `The model arrived damaged, so it was not used. ${TELL_OWNER}`,
  changed: "The model was replaced on its site meanwhile. Try again.",
  damaged_cache: DAMAGED,
  out_of_memory:
    "There is not enough memory for this model. Close other tabs, or choose a smaller model.",
  pack_version:
    "This model was made for another version of this page. Reload the page, and if that does not help, tell the owner of the site.",
  needs_conversion:
    "This model has to be prepared by the owner of the site before a browser can use it.",
  bad_format: CANNOT_RUN,
  bad_manifest: CANNOT_RUN,
  adapter_base: CANNOT_RUN,
  own_head: CANNOT_RUN,
  too_large: CANNOT_RUN,
};

/** With no `otherwise`, the SDK's messages are about what the visitor typed, and stand. */
const WORDINGS: Record<ErrorCode, { reasons?: Record<string, Wording>; otherwise?: string }> = {
  invalid_request: { reasons: REFUSALS },
  unsupported_schema: {},
  ineligible: { reasons: REFUSALS },
  remote_not_allowed: { otherwise: "The relay was turned off." },
  busy: { otherwise: "The model has too many requests waiting. Try again in a moment." },
  timeout: { otherwise: "The relay took too long to answer. Try again, or check its address." },
  backend_failed: {
    reasons: FAILURES,
    otherwise: "The model stopped working. Try again, and if that does not help, reload the page.",
  },
  model_unavailable: {
    reasons: MODEL_FAULTS,
    otherwise: `The model could not be downloaded. ${TELL_OWNER}`,
  },
};

/** The options of `load` that a visitor types. */
const OPTIONS: Record<string, string> = {
  url: "Give an http or https address, with no user, password, query or key in it.",
  apiKey: "This has characters that a key cannot have. Copy the key again.",
  model: "This is not the address of a model.",
};

/** Undefined where the SDK's own message serves. */
export function wordsFor(code: ErrorCode, cause: Cause): string | undefined {
  const { reasons, otherwise } = WORDINGS[code];
  const wording = reasons?.[cause.reason ?? ""] ?? otherwise;
  return typeof wording === "function" ? wording(cause) : wording;
}

function wordFields(code: ErrorCode, cause: Cause): FieldProblem[] {
  const { reason, fields = [] } = cause;
  const words = wordsFor(code, cause);
  return fields.map(({ pointer, message }, index) => {
    const option = reason === "invalid_options" && OPTIONS[pointerSteps(pointer).at(-1) ?? ""];
    // The reason and the figures are those of the first field.
    return { pointer, message: option || (index === 0 && words) || message };
  });
}

/** The fields that an error blames, each with what to show beside it. */
export function fieldsOf(error: unknown): FieldProblem[] {
  return error instanceof OffhandError ? wordFields(error.code, error.details) : [];
}

export function wordVerdict(verdict: Eligibility): Eligibility {
  if (verdict.eligible) return verdict;
  const fields = wordFields("ineligible", verdict);
  const message = describe("ineligible", verdict) ?? verdict.message;
  return { ...verdict, message, fields };
}

/** Away from its field, a problem has to name its question. */
function describe(code: ErrorCode, cause: Cause): string | undefined {
  if (WORDINGS[code].otherwise || !cause.fields?.length) return wordsFor(code, cause);
  const problems = wordFields(code, cause).map(({ pointer, message }) => {
    const [root, id] = pointerSteps(pointer);
    return root === "questions" && id ? `Question “${id}”: ${message}` : message;
  });
  return [...new Set(problems)].join(" ");
}

/** What to tell a visitor of any error. */
export function messageOf(error: unknown): string {
  if (error instanceof OffhandError) return describe(error.code, error.details) ?? error.message;
  if (!(error instanceof Error)) return String(error);
  const { message, cause } = error;
  // The toolkit's errors quote the SDK's.
  return cause instanceof OffhandError
    ? message.replace(cause.message, () => messageOf(cause))
    : message;
}
