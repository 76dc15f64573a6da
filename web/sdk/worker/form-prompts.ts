// What a chat model is told when it answers `call` or `extract`.

import type { Slices } from "../engine/slices.ts";
import { callTask, type ListedTools, turnsBefore } from "../relay/chat-request.ts";
import type { ChatMessage, ExtractRequest } from "../types.ts";
import { type CallSyntax, TAGGED_JSON } from "./call-syntax.ts";
import type { ChatPrompt, ChatTemplate } from "./chat.ts";

const json = JSON.stringify;
const COPY = "Copy text exactly. Leave out whatever is not given, and never guess it.";
const SAMPLE_CALL = `${TAGGED_JSON.openings[0]}{"name": "tool_name", "arguments": {"key": "value"}}${TAGGED_JSON.closing}`;
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** The time goes in the last turn, so that the model can reuse what it made of the schemas. */
function dated(text: string, now: string | undefined): ChatMessage {
  const weekday = WEEKDAYS[new Date(`${now?.slice(0, 10)}T00:00Z`).getUTCDay()];
  return { role: "user", content: weekday ? `(It is ${weekday}, ${now}.)\n\n${text}` : text };
}

/** Lets the first copy of our own `markup` hold control tokens, as the reply's will. */
function withTrustedMarkup(markup: string, { pieces }: ChatPrompt): ChatPrompt {
  const index = pieces.findIndex(({ text }) => text.includes(markup));
  const split = pieces.flatMap((piece, each) => {
    if (each !== index) return [piece];
    const at = piece.text.indexOf(markup);
    return [
      { text: piece.text.slice(0, at), trusted: false },
      { text: markup, trusted: true },
      { text: piece.text.slice(at + markup.length), trusted: false },
    ];
  });
  return { pieces: split, pinned_pieces: 0 };
}

export function* callPrompt(
  chat: ChatTemplate,
  { query, earlier, tools, pending }: ListedTools,
  now: string | undefined,
): Slices<ChatPrompt & { call_syntax: CallSyntax }> {
  const task = `${callTask(earlier)} ${COPY}`;
  const turns = [...turnsBefore(earlier, pending), dated(query, now)];
  const learned = chat.callSyntax();
  if (!learned) {
    const listed = tools.map((tool) => json(tool)).join("\n");
    const rules = `${task} Write each call as:\n${SAMPLE_CALL}\n\nThe tools are:\n${listed}`;
    const prompt = withTrustedMarkup(SAMPLE_CALL, yield* chat.instruct(rules, turns, [], ""));
    return { ...prompt, call_syntax: TAGGED_JSON };
  }
  const wrapped = tools.map((tool) => ({ type: "function", function: tool }));
  const prompt = yield* chat.instruct(task, turns, wrapped, learned.lead);
  return { ...prompt, call_syntax: learned.syntax };
}

export function* extractPrompt(
  chat: ChatTemplate,
  { text, schema }: ExtractRequest,
  now: string | undefined,
): Slices<ChatPrompt> {
  const task = `Read a record out of the user's text. ${COPY}`;
  const rule = `Reply only with JSON under this schema: ${json(schema)}`;
  return yield* chat.instruct(`${task} ${rule}`, [dated(text, now)], [], "");
}
