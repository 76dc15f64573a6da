// `call` as a conversation. The protocol has no place for a call that is incomplete or unsure, so
// those become questions. Nothing is kept between requests: the calls that a question was about are
// found again from the turn that led to it.

import type { CallRequest, CallResponse, IncompleteCall, ToolCall } from "../../types.ts";
import { outlineTools, pointerSteps } from "../../wording/outline.ts";
import { describeArgument, questionFor, spaced } from "../../wording/questions.ts";
import { lastIndexOf, type Message, type WireCall } from "./messages.ts";
import type { ChatRequest } from "./parameters.ts";

export type Caller = (
  request: Pick<CallRequest, "query" | "messages" | "pending">,
) => Promise<CallResponse>;

/** What one turn of the user's asks for. */
interface Plan {
  calls: readonly ToolCall[];
  incomplete: readonly IncompleteCall[];
  /** The question to put before any of `calls` is made. */
  doubt?: string;
  /** The user has turned down a question. */
  declined?: boolean;
}

/** With neither, no tool has anything to do. */
export interface Move {
  calls?: WireCall[];
  words?: string;
}

const NEEDS_MORE = "I need more for";
const UNSURE = "I am not sure that I understood.";
const DECLINED = "All right, I will leave that.";
export const NO_TOOL = "I have no tool for that.";

/** Ends the id of a call that others, or a question, are to follow. */
const MORE = "_more";
/** Each earlier question costs one `call`. */
const MOST_QUESTIONS = 12;

const YES =
  /^(?:(?:y|yes|yeah|yep|yup|ok|okay|sure|correct|right|confirm|do it|go ahead|please|please do|that['’]?s right)\b[\s,.!]*){1,4}(?:thanks|thank you)?[.!]?$/i;
const NO =
  /^(?:(?:n|no|nope|don['’]?t|do not|cancel|stop|never ?mind)\b[\s,.!]*){1,3}(?:thanks|thank you|that|it)?[.!]?$/i;

const isQuestion = ({ role, content }: Message): boolean =>
  role === "assistant" && [NEEDS_MORE, UNSURE].some((start) => content.startsWith(start));

/** "In ten minutes" is a little later each time that it is read. */
const withoutClock = (text = ""): string => text.trim().replace(/\d\d:\d\d(:\d\d)?/g, "");

export const randomId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

export function wireCall(call: Pick<ToolCall, "name" | "arguments">, more = false): WireCall {
  return {
    id: `call_${randomId()}${more ? MORE : ""}`,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.arguments) },
  };
}

export function askForMore(tools: ChatRequest["tools"], name: string, pointer = ""): string {
  const { parameters = {} } = outlineTools(tools).find((tool) => tool.name === name) ?? {};
  const steps = pointerSteps(pointer);
  const takes = describeArgument(parameters, steps);
  const question = `${NEEDS_MORE} “${spaced(name)}”. ${questionFor(parameters, steps)}`;
  return ["text", "a value", "yes or no"].includes(takes)
    ? question
    : `${question} It takes ${takes}.`;
}

function inWords({ name, arguments: given }: ToolCall): string {
  const values = Object.entries(given).map(
    ([key, value]) => `${spaced(key)} ${JSON.stringify(value)}`,
  );
  return `“${spaced(name)}”${values.length > 0 ? ` with ${values.join(", ")}` : ""}`;
}

function doubtAbout(response: CallResponse, threshold: number): string | undefined {
  const { calls, outcome, unhandled = [], provenance } = response;
  // An incomplete call lowers the response's confidence, and has its own question.
  const whole = outcome === "calls" ? [response] : [];
  const lowest = Math.min(...[...calls, ...whole].map(({ confidence }) => confidence));
  // A chat server measures no confidence, and reports 0.
  if (calls.length === 0 || lowest >= threshold || (provenance.remote && lowest === 0)) return;
  const passed = unhandled.map((part) => ` I have no tool for “${part}”.`).join("");
  const dropped = calls.some((call) => call.dropped) ? " Some values did not fit." : "";
  return `${UNSURE}${passed}${dropped} Should I run ${calls.map(inWords).join(", and then ")}?`;
}

export class Dialogue {
  private readonly turns: Message[];

  constructor(
    private readonly request: ChatRequest,
    private readonly call: Caller,
  ) {
    this.turns = request.messages.filter(({ role }) => role !== "system");
  }

  async next(): Promise<Move> {
    const { turns, request } = this;
    const latest = lastIndexOf(turns, ({ role }) => role === "user");
    const made = turns.slice(latest + 1).flatMap(({ calls }) => calls);
    const continues = turns.at(-1)?.role === "tool" && made.at(-1)?.id.endsWith(MORE);
    if (latest < 0 || (latest < turns.length - 1 && !continues)) return {};

    const plan = await this.planFor(latest, MOST_QUESTIONS);
    if (plan.declined) return { words: DECLINED };
    const left = plan.calls.slice(made.length);
    if (left.length === 0 || plan.doubt) return { words: this.questionOf(plan) };
    const now = request.parallelCalls ? left : left.slice(0, 1);
    const more = left.length > now.length || plan.incomplete.length > 0;
    return { calls: now.map((call) => wireCall(call, more)) };
  }

  private questionOf({ doubt, incomplete: [first] }: Plan): string | undefined {
    return doubt ?? (first && askForMore(this.request.tools, first.name, first.missing[0]));
  }

  /** The plan that the turn at `index` replies to, if the assistant's question was really about it. */
  private async askedBefore(index: number, depth: number): Promise<Plan | undefined> {
    const question = this.turns[index - 1];
    if (!question || !isQuestion(question) || depth === 0) return undefined;
    const origin = lastIndexOf(this.turns.slice(0, index), ({ role }) => role === "user");
    const plan = origin < 0 ? undefined : await this.planFor(origin, depth - 1);
    const same = plan && withoutClock(this.questionOf(plan)) === withoutClock(question.content);
    return same ? plan : undefined;
  }

  private async planFor(index: number, depth: number): Promise<Plan> {
    const { mustCall, confirmBelow } = this.request;
    const query = this.turns[index]?.content ?? "";
    const asked = await this.askedBefore(index, depth);
    const declined = { calls: [], incomplete: [], declined: true };
    if (asked?.doubt && YES.test(query.trim())) return { ...asked, doubt: undefined };
    if (asked?.doubt && NO.test(query.trim())) return declined;

    const pending = asked && !asked.doubt ? asked.incomplete : [];
    const response = await this.call(
      pending.length > 0 ? { query, pending } : { query, messages: this.contextOf(index) },
    );
    if (pending.length > 0 && response.outcome === "refused") {
      // "Never mind" is refused by a rule, which alone is certain. After "hmm" the question stands.
      return response.confidence === 1 ? declined : { calls: [], incomplete: pending };
    }
    const { calls, incomplete } = response;
    return { calls, incomplete, doubt: mustCall ? undefined : doubtAbout(response, confirmBelow) };
  }

  /** Our own questions list options and bounds, which nobody has asked for. */
  private contextOf(index: number): CallRequest["messages"] {
    return this.turns
      .slice(0, index)
      .filter((one) => one.role !== "tool" && !isQuestion(one))
      .map(({ role, content }) => ({ role, content }));
  }
}
