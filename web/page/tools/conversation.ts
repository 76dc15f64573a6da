import { batch, computed, signal } from "@preact/signals";
import type { CallResponse, IncompleteCall, Tool, ToolCall } from "../../sdk/index.ts";
import {
  childPointer,
  isObject,
  type SchemaOutline,
  type ToolOutline,
} from "../../sdk/wording/outline.ts";
import { Route } from "../engine/route.ts";
import { Runner } from "../engine/runner.ts";
import { client } from "../engine/session.ts";
import { type Conventions, conventions } from "../forms/conventions.ts";
import { tabSignal } from "../ui/tab-signal.ts";
import { outlines, query, threshold, toolEditor, tools } from "./draft.ts";
import { carryOut, EVENING, hasDevice } from "./home.ts";

const KEPT_TURNS = 12;
const SKIPPED = "Skipped.";

export interface Turn extends Conventions {
  id: number;
  query: string;
  /** The calls that were waiting when it was said. */
  pending: IncompleteCall[];
  /** The tools as they were then, which may have been edited since. */
  toolsText: string;
  outlines: readonly ToolOutline[];
  response: CallResponse;
  /** What became of the first calls. If there is a next one, it waits for the user's word. */
  reports: readonly string[];
}

export function parametersOf(tools: readonly ToolOutline[], name: string): SchemaOutline {
  return tools.find((tool) => tool.name === name)?.parameters ?? {};
}

/** "Never mind" and the like are refused by a rule, which alone is certain. */
export function isDismissal({ pending, response }: Turn): boolean {
  return pending.length > 0 && response.outcome === "refused" && response.confidence === 1;
}

export const home = tabSignal("home", EVENING);
export const route = new Route("call");
export const runner = new Runner(() =>
  JSON.stringify([query.value, tools.text.value, route.routing.value]),
);
/** Latest first. */
export const turns = signal<readonly Turn[]>([]);
const unfinished = signal<{ tools: string; calls: IncompleteCall[] } | undefined>(undefined);
let turnCount = 0;

/** Calls that the next request may complete. They lapse when the tools are edited. */
export const pending = computed(() =>
  unfinished.value?.tools === tools.text.value ? unfinished.value.calls : [],
);

export function dropPending(): void {
  unfinished.value = undefined;
}

export function startOver(): void {
  runner.stop();
  dropPending();
  turns.value = [];
  home.value = EVENING;
}

toolEditor.onOpen(startOver);

function act(call: ToolCall): string {
  if (!hasDevice(call.name)) return "Accepted. This page has nothing that runs it.";
  const effect = carryOut(home.value, call);
  if (effect) home.value = effect.home;
  return effect?.report ?? "The home cannot do that with these arguments.";
}

/** Calls run in spoken order, so an unsure one holds back those after it. */
function actWhileSure(turn: Turn): Turn {
  const reports = [...turn.reports];
  for (const call of turn.response.calls.slice(reports.length)) {
    if (call.confidence < threshold.value) break;
    reports.push(act(call));
  }
  return { ...turn, reports };
}

/** A reply that came to nothing, such as "hmm" or a guess that was skipped, leaves the question. */
function keepWaiting(turn: Turn): void {
  const { calls, incomplete } = turn.response;
  const skipped = turn.reports.filter((report) => report === SKIPPED).length;
  const idle = incomplete.length === 0 && skipped === calls.length && !isDismissal(turn);
  if (idle && turn === turns.value[0]) {
    unfinished.value = { tools: turn.toolsText, calls: turn.pending };
  }
}

/** The user's word on the call that `turn` is waiting with. */
export function decide(turn: Turn, agreed: boolean): void {
  const call = turn.response.calls[turn.reports.length];
  if (!call || !turns.value.includes(turn)) return;
  const report = agreed ? act(call) : SKIPPED;
  const next = actWhileSure({ ...turn, reports: [...turn.reports, report] });
  turns.value = turns.value.map((each) => (each === turn ? next : each));
  keepWaiting(next);
}

/** Sent back, a default would return looking as if it had been said. Left out, it is filled again. */
function withoutDefaults(call: IncompleteCall): IncompleteCall {
  const read = Object.keys(call.fields);
  function prune(value: unknown, pointer: string): unknown {
    if (typeof value !== "object" || pointer in call.fields) return value;
    const parts = Object.entries(value ?? {}).map(
      ([key, part]) => [key, prune(part, childPointer(pointer, key))] as const,
    );
    if (!isObject(value)) return value && parts.map(([, item]) => item);
    const wasSaid = (key: string): boolean =>
      read.some((at) => `${at}/`.startsWith(`${childPointer(pointer, key)}/`));
    return Object.fromEntries(parts.filter(([key]) => wasSaid(key)));
  }
  return { ...call, arguments: prune(call.arguments, "") as IncompleteCall["arguments"] };
}

export async function send(): Promise<void> {
  const said = { query: query.value, pending: pending.value, ...conventions() };
  const offered = { toolsText: tools.text.value, outlines: outlines.value };
  const routing = route.routing.value;
  await runner.run(async (signal) => {
    if (!said.query.trim()) throw new Error("Type a request first.");
    const response = await tools.use(async (tools: Tool[]) => {
      await route.prepare(signal);
      return client.call({ ...said, tools, routing }, { signal });
    });
    signal.throwIfAborted();
    const turn = actWhileSure({ id: ++turnCount, ...said, ...offered, response, reports: [] });
    batch(() => {
      turns.value = [turn, ...turns.value].slice(0, KEPT_TURNS);
      const calls = response.incomplete.map(withoutDefaults);
      unfinished.value = { tools: turn.toolsText, calls };
      keepWaiting(turn);
      if (query.value === said.query) query.value = "";
    });
  });
}

/** For a suggestion. It is only filled in where running it would start a download or send it away. */
export function suggest(words: string): void {
  query.value = words;
  if (route.isLocal.value && route.chosen.value && route.downloadBytes.value === 0) void send();
}
