// `call` as a conversation. The protocol has no place for a call that is incomplete or unsure, so
// those become questions. Nothing is kept between requests: the calls that a question was about are
// found again from the turn that led to it.

import type { CallRequest, CallResponse, IncompleteCall, ToolCall } from "../../types.ts";
import type { Message, WireCall } from "./messages.ts";
import type { ChatRequest } from "./parameters.ts";
import {
  askForMore,
  asksToConfirm,
  askToConfirm,
  asShown,
  keyOf,
  type NamedCall,
  questionIn,
  timeless,
} from "./questions.ts";

export type Caller = (
  request: Pick<CallRequest, "query" | "messages" | "pending">,
) => Promise<CallResponse>;

/** What the user said, and all that followed until they spoke again. */
interface Turn {
  query: string;
  replies: Message[];
}

/** What is left to do of one turn. */
interface Plan {
  calls: ToolCall[];
  incomplete: IncompleteCall[];
  /** The user must agree before any of `calls` is made. */
  unsure?: boolean;
  /** Sentences for the next question. */
  remarks: string[];
  /** The user has turned down a question. */
  declined?: boolean;
}

/** With neither, no tool has anything to do. */
export interface Move {
  calls?: WireCall[];
  words?: string;
}

/** Under this, the presets' calls are often wrong, and a client would run them unasked. */
const MIN_CONFIDENCE = 0.6;
/** Ends the id of a call that others, or a question, are to follow. */
const MORE = "_more";
/** Each earlier question costs one `call`. */
const MOST_QUESTIONS = 12;

const DECLINED = "All right, I will leave that.";
const NOT_UNDERSTOOD = 'I did not understand that. Say "never mind" to leave it.';
const NOTHING_LEFT: Plan = { calls: [], incomplete: [], remarks: [], declined: true };

const YES =
  /^(?:(?:y|yes|yeah|yep|yup|ok|okay|sure|fine|correct|right|confirm|absolutely|sounds good|do it|go ahead|go for it|please|please do|that['’]?s right)\b[\s,.!]*){1,4}(?:thanks|thank you)?[.!]?$/i;
const NO = /^(?:n|no|nope|nah|don['’]?t|do not|cancel|stop|never ?mind)\b/i;
const NEGATION = /\b(?:not|never)\b|n['’]t\b/gi;
/** `call` passes over a condition. "See if it is raining" and "if you can" are none. */
const CONDITION =
  /(?<!\b(?:check|see|know|out|me|ask|wonder|wondering) )\b(?:if|unless)\b(?! you (?:can|could|would|don)|\s+possible)/gi;

export const randomId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

export function wireCall(call: NamedCall, more = false): WireCall {
  return {
    id: `call_${randomId()}${more ? MORE : ""}`,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.arguments) },
  };
}

/** Messages of the user's that follow each other are one request. */
function turnsOf(messages: readonly Message[]): Turn[] {
  const turns: Turn[] = [];
  for (const message of messages.filter(({ role }) => role !== "system")) {
    if (message.role !== "user" && turns.length === 0) turns.push({ query: "", replies: [] });
    const last = turns.at(-1);
    if (message.role !== "user") last?.replies.push(message);
    else if (last?.replies.length === 0) last.query += `\n${message.content}`;
    else turns.push({ query: message.content, replies: [] });
  }
  return turns;
}

const madeIn = (turns: readonly Turn[]): WireCall[] =>
  turns.flatMap(({ replies }) => replies.flatMap(({ calls }) => calls));

/** Read again, a turn can give other calls than those that were made. The rest are then in doubt. */
function withoutMade(plan: Plan, made: readonly WireCall[]): Plan {
  const counts = new Map<string, number>();
  for (const key of made.map((call) => timeless(keyOf(call.function))))
    counts.set(key, (counts.get(key) ?? 0) + 1);
  const calls = plan.calls.filter((call) => {
    const key = timeless(keyOf(call));
    const count = counts.get(key) ?? 0;
    counts.set(key, count - 1);
    return count <= 0;
  });
  return { ...plan, calls, unsure: plan.unsure || plan.calls.length - calls.length < made.length };
}

const spansOf = ({ calls, incomplete }: CallResponse): [number, number][] =>
  [...calls, ...incomplete].flatMap(({ fields }) =>
    Object.values(fields).flatMap(({ span }) => (span ? [span] : [])),
  );

/** Whether the query has such words, other than in a value. */
function says(pattern: RegExp, query: string, response: CallResponse): boolean {
  const spans = spansOf(response);
  return [...query.matchAll(pattern)].some(
    ({ index }) => !spans.some(([start, end]) => start <= index && index < end),
  );
}

export class Dialogue {
  private readonly turns: Turn[];

  constructor(
    private readonly request: ChatRequest,
    private readonly call: Caller,
  ) {
    this.turns = turnsOf(request.messages);
  }

  async next(): Promise<Move> {
    const { turns, request } = this;
    const last = turns.at(-1)?.replies.at(-1);
    const continues = last?.role === "tool" && madeIn(turns.slice(-1)).at(-1)?.id.endsWith(MORE);
    if (turns.length === 0 || (last && !continues)) return {};

    const plan = await this.leftOf(turns.length - 1, MOST_QUESTIONS);
    if (plan.declined) return { words: DECLINED };
    const { calls, incomplete, unsure } = plan;
    if (calls.length === 0 || unsure) return { words: this.questionOf(plan) };
    const now = request.parallelCalls ? calls : calls.slice(0, 1);
    const more = calls.length > now.length || incomplete.length > 0;
    return { calls: now.map((call) => wireCall(call, more)) };
  }

  private questionOf({ calls, incomplete, unsure, remarks }: Plan): string | undefined {
    if (calls.length > 0) return unsure ? askToConfirm(calls, remarks) : undefined;
    return incomplete.length > 0 ? askForMore(this.request.tools, incomplete, remarks) : undefined;
  }

  private async leftOf(index: number, depth: number): Promise<Plan> {
    const made = madeIn(this.turns.slice(index, index + 1));
    return withoutMade(await this.planFor(index, depth), made);
  }

  /** The plan that a turn replies to, if the question before it was really about that plan. */
  private async askedBefore(index: number, depth: number): Promise<Plan | undefined> {
    const shown = questionIn(this.turns[index - 1]?.replies.at(-1));
    if (!shown || depth === 0) return undefined;
    const plan = await this.leftOf(index - 1, depth - 1);
    if (timeless(this.questionOf(plan) ?? "") !== timeless(shown)) return undefined;
    if (plan.calls.length > 0) return { ...plan, calls: asShown(plan.calls, shown) };
    return { ...plan, incomplete: asShown(plan.incomplete, shown) };
  }

  private async planFor(index: number, depth: number): Promise<Plan> {
    const query = this.turns[index]?.query ?? "";
    const asked = await this.askedBefore(index, depth);
    if (asked?.calls.length === 0) return this.followUp(asked, query);
    if (asked && YES.test(query.trim())) return { ...asked, unsure: false, remarks: [] };

    const response = await this.call({ query, messages: this.contextOf(index) });
    const isUnconfirmed = asksToConfirm(this.turns[index - 1]?.replies.at(-1));
    // A no that brings no value of its own is not a correction.
    if (isUnconfirmed && NO.test(query.trim()) && spansOf(response).length === 0)
      return NOTHING_LEFT;
    const plan = this.judge(query, response);
    const made = new Set(madeIn(this.turns.slice(0, index)).map((call) => keyOf(call.function)));
    const alike = new Set([...made].map(timeless));
    const suspects = [...plan.calls, ...plan.incomplete]
      .map(keyOf)
      .filter((key) => isUnconfirmed || alike.has(timeless(key)));
    if (!(await this.leansOnContext(query, suspects))) return plan;
    const again = suspects.some((key) => made.has(key)) ? ["I have done that before."] : [];
    return { ...plan, unsure: true, remarks: [...plan.remarks, ...again] };
  }

  private async followUp(asked: Plan, query: string): Promise<Plan> {
    const response = await this.call({ query, pending: asked.incomplete });
    const [first] = [...response.calls, ...response.incomplete];
    const continues = asked.incomplete.some(({ name }) => name === first?.name);
    // "Never mind" is refused by a rule, which alone is certain.
    if ((NO.test(query.trim()) && !continues) || (!first && response.confidence === 1))
      return NOTHING_LEFT;
    // A reply that was not understood may have been a correction.
    if (!first) return { ...asked, unsure: true, remarks: [NOT_UNDERSTOOD] };
    const plan = this.judge(query, response);
    const isDoubted = continues && (asked.unsure || says(NEGATION, query, response));
    return { ...plan, unsure: plan.unsure || isDoubted };
  }

  private judge(query: string, response: CallResponse): Plan {
    const { calls, incomplete, outcome, unhandled = [], provenance } = response;
    const { toolChoice, minConfidence = toolChoice === "auto" ? MIN_CONFIDENCE : 0 } = this.request;
    const remarks = [
      ...unhandled.map((part) => `I have no tool for “${part}”.`),
      ...(calls.some(({ dropped }) => dropped) ? ["Some values did not fit."] : []),
      ...(says(CONDITION, query, response) ? ["I cannot check a condition."] : []),
    ];
    // An incomplete call lowers the response's confidence, and has its own question.
    const judged = outcome === "calls" ? [response] : calls;
    // A chat server measures no confidence, and reports 0.
    const isLow = ({ confidence }: { confidence: number }): boolean =>
      confidence < minConfidence && !(provenance.remote && confidence === 0);
    const unsure = minConfidence > 0 && (remarks.length > 0 || judged.some(isLow));
    return { calls, incomplete, unsure, remarks };
  }

  /** Whether the query alone would not ask for all of these calls. */
  private async leansOnContext(query: string, keys: readonly string[]): Promise<boolean> {
    if (keys.length === 0) return false;
    const { calls, incomplete } = await this.call({ query });
    const meant = new Set([...calls, ...incomplete].map((call) => timeless(keyOf(call))));
    return keys.some((key) => !meant.has(timeless(key)));
  }

  /**
   * What was turned down, or asked about and never agreed to, is left out with all before it. So are
   * our questions, which list options and bounds.
   */
  private contextOf(index: number): CallRequest["messages"] {
    const earlier = this.turns.slice(0, index);
    const ends = earlier.map(({ replies }) => replies.at(-1));
    const isDropped = (end: Message | undefined, at: number): boolean =>
      end?.content === DECLINED ||
      (asksToConfirm(ends[at - 1]) &&
        !questionIn(end) &&
        madeIn(earlier.slice(at, at + 1)).length === 0);
    const start = ends.map(isDropped).lastIndexOf(true) + 1;
    return earlier
      .slice(start)
      .flatMap(({ query, replies }) => [
        { role: "user" as const, content: query },
        ...replies
          .filter((one) => one.role === "assistant" && !questionIn(one))
          .map(({ role, content }) => ({ role, content })),
      ]);
  }
}
