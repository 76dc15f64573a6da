import { computed, signal } from "@preact/signals";
import type { CallResponse, IncompleteCall, Tool, ToolCall } from "../../sdk/index.ts";
import { Route } from "../engine/route.ts";
import { Runner } from "../engine/runner.ts";
import { client } from "../engine/session.ts";
import { tabSignal } from "../ui/tab-signal.ts";
import { query, threshold, toolEditor, tools } from "./draft.ts";
import { carryOut, EVENING, hasDevice } from "./home.ts";

const KEPT_TURNS = 12;

export interface Turn {
  id: number;
  query: string;
  response: CallResponse;
  /** What became of the first calls. If there is a next one, it waits for the user's word. */
  reports: readonly string[];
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

/** The user's word on the call that `turn` is waiting with. */
export function decide(turn: Turn, agreed: boolean): void {
  const call = turn.response.calls[turn.reports.length];
  if (!call || !turns.value.includes(turn)) return;
  const report = agreed ? act(call) : "Skipped.";
  const next = actWhileSure({ ...turn, reports: [...turn.reports, report] });
  turns.value = turns.value.map((each) => (each === turn ? next : each));
}

export async function send(): Promise<void> {
  const said = query.value;
  const toolsText = tools.text.value;
  const request = { query: said, pending: pending.value, routing: route.routing.value };
  await runner.run(async (signal) => {
    if (!said.trim()) throw new Error("Type a request first.");
    const response = await tools.use(async (tools: Tool[]) => {
      await route.prepare(signal);
      return client.call({ ...request, tools }, { signal });
    });
    const turn = actWhileSure({ id: ++turnCount, query: said, response, reports: [] });
    turns.value = [turn, ...turns.value].slice(0, KEPT_TURNS);
    unfinished.value = { tools: toolsText, calls: response.incomplete };
    if (query.value === said) query.value = "";
  });
}

/** For a suggestion. It is only filled in where running it would start a download or send it away. */
export function suggest(words: string): void {
  query.value = words;
  if (route.isLocal.value && route.chosen.value && route.downloadBytes.value === 0) void send();
}
