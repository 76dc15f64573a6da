// What the user is asked about calls. Each question states the values that it is about, so that it
// can be recognised when a client sends it back.

import type { IncompleteCall, ToolCall } from "../../types.ts";
import { outlineTools, pointerSteps } from "../../wording/outline.ts";
import { describeArgument, questionFor, spaced } from "../../wording/questions.ts";
import type { Message } from "./messages.ts";
import type { FunctionTool } from "./parameters.ts";

export type NamedCall = Pick<ToolCall, "name" | "arguments">;

const NEEDS_MORE = "I need more for";
const UNSURE = "I want to be sure.";

/** Dates and times, which "tomorrow" and "in ten minutes" give anew each time that they are read. */
const MOMENTS = /\d{4}-\d\d-\d\d|(?<![\d+:-])\d\d:\d\d(?::\d\d)?/g;

export const timeless = (text: string): string => text.replace(MOMENTS, "");

function inWords({ name, arguments: given }: NamedCall): string {
  const values = Object.entries(given).map(
    ([key, value]) => `${spaced(key)} ${JSON.stringify(value)}`,
  );
  return `“${spaced(name)}”${values.length > 0 ? ` with ${values.join(", ")}` : ""}`;
}

const oneLine = (parts: string[]): string => parts.join(" ").replaceAll("\n", " ");

export function askForMore(
  tools: readonly FunctionTool[],
  calls: readonly Pick<IncompleteCall, "name" | "arguments" | "missing">[],
  remarks: readonly string[] = [],
): string {
  const [first] = calls;
  const { parameters = {} } = outlineTools(tools).find(({ name }) => name === first?.name) ?? {};
  const steps = pointerSteps(first?.missing[0] ?? "");
  const takes = describeArgument(parameters, steps);
  return oneLine([
    `${NEEDS_MORE} ${calls.map(inWords).join(", and then for ")}.`,
    questionFor(parameters, steps),
    ...(["text", "a value", "yes or no"].includes(takes) ? [] : [`It takes ${takes}.`]),
    ...remarks,
  ]);
}

export function askToConfirm(calls: readonly NamedCall[], remarks: readonly string[]): string {
  return oneLine([UNSURE, `Should I run ${calls.map(inWords).join(", and then ")}?`, ...remarks]);
}

/** A question is the last line of its message, after any report of results. */
export function questionIn(message: Message | undefined): string | undefined {
  const text = message?.role === "assistant" ? message.content.trim() : "";
  const line = text.slice(text.lastIndexOf("\n") + 1);
  return [NEEDS_MORE, UNSURE].some((start) => line.startsWith(start)) ? line : undefined;
}

export const asksToConfirm = (message: Message | undefined): boolean =>
  questionIn(message)?.startsWith(UNSURE) ?? false;

/** The calls that a question starts with, given the dates and times that it showed. */
export function asShown<Call extends NamedCall>(calls: readonly Call[], question: string): Call[] {
  const shown = question.match(MOMENTS)?.reverse() ?? [];
  return calls.map((call) => {
    const text = JSON.stringify(call.arguments).replace(MOMENTS, (own) => shown.pop() ?? own);
    return { ...call, arguments: JSON.parse(text) };
  });
}

/** The same for a call and for its text on the wire. */
export function keyOf(call: NamedCall | { name: string; arguments: string }): string {
  let given: unknown = call.arguments;
  try {
    if (typeof given === "string") given = JSON.parse(given);
  } catch {
    // It is no call of ours, and matches none.
  }
  const members = Object.entries(Object(given)).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify([call.name, members]);
}
