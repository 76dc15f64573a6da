// Finds out whether a server cut the prompt. None says so, but each counts the tokens that it kept.

import { OffhandError } from "../errors.ts";
import type { WireMessage } from "./chat-body.ts";
import { type ChatReply, readChatReply } from "./chat-reply.ts";
import { type ChatOrder, chatRequest, laterTurns, type Padding } from "./chat-request.ts";
import { failure } from "./failures.ts";
import { askFor, type Inquiry } from "./inquiry.ts";

export type Counts = Pick<ChatReply, "promptTokens" | "about">;

interface Prompt {
  body: string;
  messages: WireMessage[];
  /** Asks for one token of a padded prompt, and gives the count of that prompt, or 0. */
  count(padding: Padding): Inquiry<number>;
}

/** Each is at least a token. Some scripts have no spaces between their words. */
const WORD = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]{1,4}|\p{L}[\p{L}\p{M}'’]*|\p{N}{1,3}/gu;
/** A prompt of fewer words is too short for any server to cut. */
const FEWEST_WORDS = 256;
const PROBE_TOKENS = 64;

/** Templates leave out what the model thought in earlier turns. */
const textIn = (messages: WireMessage[]): string =>
  messages
    .map(({ role, content }) => (role === "assistant" ? content?.split("</think>").pop() : content))
    .join("\n");

const isPlainlyUnder = (count: number, least: number): boolean => count < 0.9 * least;

/** Servers cut to a context or to half of one, give or take a few special tokens. */
const isRound = (count: number): boolean =>
  count >= 1000 && ((count + 5) % 1024 <= 10 || count % 1000 === 0);

const failedAs = (reason: string, error: unknown): boolean =>
  error instanceof OffhandError && error.details.reason === reason;

/** Six tokens that no cached prompt starts with. */
const freshStart = (): string =>
  Array.from({ length: 6 }, () => `${(10 + Math.floor(Math.random() * 26)).toString(36)} `).join(
    "",
  );

/** Any server. A low count may only lack cached tokens, and a round one may be chance. */
function* looksCut({ messages, count }: Prompt, counted: number): Inquiry<boolean> {
  const words = textIn(messages).match(WORD)?.length ?? 0;
  const isLow = (tokens: number): boolean => words >= FEWEST_WORDS && isPlainlyUnder(tokens, words);
  if (!counted || !(isLow(counted) || isRound(counted))) return false;
  const probe = (first: number): Inquiry<number> => count({ start: freshStart(), first });
  // Loosely, since a gateway may only estimate.
  const grew = (by: number): boolean => by > PROBE_TOKENS / 4 && by < 2 * PROBE_TOKENS;
  try {
    const longer = yield* probe(PROBE_TOKENS);
    if (!longer) return isLow(counted);
    if (isLow(longer)) return true;
    if (isRound(counted)) return !grew(longer - counted);
    return isRound(longer) && !grew((yield* probe(2 * PROBE_TOKENS)) - longer);
  } catch (error) {
    // OpenAI's reasoning models refuse to stop after one token.
    if (failedAs("rejected", error)) return isLow(counted);
    throw error;
  }
}

/**
 * A server that cuts to a length, or drops turns. If a prompt that is longer by `room`, and a little
 * in each later turn, counts that much more, then every turn was kept, with that room to spare.
 */
function* lacksRoom(
  prompt: Prompt,
  counted: number,
  room: number,
  reserves: boolean,
): Inquiry<boolean> {
  const turns = laterTurns(prompt.messages).length;
  const longer = yield* prompt.count({ first: room + 1, later: 4 });
  if (counted && !turns && !reserves && longer === counted + room + 1) return false;
  // A turn's first token of padding may count as two, so both prompts have that one.
  const plain = yield* prompt.count({ later: 1 });
  // A reply's own count may be absent, or include the model's thinking.
  const keptLess = counted > 0 && counted < plain - 2 * turns;
  return !plain || longer < plain + room + 3 * turns || keptLess;
}

/** By llama.cpp's own tokenizer. Builds that have no route for the template also have no tools. */
function* tokenized({ body, messages }: Prompt): Inquiry<number | undefined> {
  const templated = yield* askFor("prompt", "/apply-template", body);
  const content = typeof templated === "string" ? templated : textIn(messages);
  const tokens = yield* askFor("tokens", "/tokenize", JSON.stringify({ content }));
  return Array.isArray(tokens) ? tokens.length : undefined;
}

function* isCut(prompt: Prompt, { server }: ChatOrder, reply?: Counts): Inquiry<boolean> {
  const counted = reply?.promptTokens ?? 0;
  if (!server.cuts) return yield* looksCut(prompt, counted);
  let room = reply?.about.usage.output_tokens || 1;
  // What is left after whole blocks are erased still grows with its padding.
  if (server.cuts === "blocks") {
    const kept = counted || (yield* prompt.count({}));
    const sent = yield* tokenized(prompt);
    if (sent && isPlainlyUnder(kept, sent)) return true;
    // It fills half the context or more, so a prompt that fits twice is whole.
    if (!sent) room = Math.max(room, kept + 1);
  }
  return yield* lacksRoom(prompt, counted, room, server.cuts === "reserving");
}

/** Throws `truncated`. Without a `reply`, it judges a prompt that is yet to be sent. */
export function* refuseCut(order: ChatOrder, request: string, reply?: Counts): Inquiry<void> {
  const whole = { ...order, stream: false };
  function* count(padding: Padding): Inquiry<number> {
    const answer = yield chatRequest({ ...whole, padding }, request);
    if (typeof answer !== "string") throw OffhandError.from(answer);
    const read = readChatReply(answer).reply;
    if (!read) throw failure("server_error", "The server failed.");
    return read.promptTokens;
  }
  const { body } = chatRequest(whole, request);
  try {
    if (!(yield* isCut({ body, messages: JSON.parse(body).messages, count }, order, reply))) return;
  } catch (error) {
    // A server that refuses a longer prompt does not cut.
    if (failedAs("too_long", error)) return;
    throw error;
  }
  const message =
    "The server cut the prompt to fit its context. Shorten it, or give the model a longer context.";
  throw failure("truncated", message);
}
