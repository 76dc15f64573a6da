// The page of `npm run bench -- --serve`.
import { Rounds } from "../bench.ts";
import { tableOf } from "../figures.ts";
import { type Adapter, describe } from "../page/adapter.ts";
import type { Findings, Report } from "../report.ts";
import { type Call, type Modules, TAB_PATH, type Tab, type Tabs, tabOf } from "../tabs.ts";
import type { Models } from "./contests.ts";
import { NO_ADAPTER, NOT_SPEED, runOnGpu, TITLE } from "./run.ts";

/** What the command tells the page. */
export interface Setup extends Pick<Report, "machine" | "peers"> {
  models: Models;
  rounds?: number;
}

const REST_MS = 100;

const find = <Found extends HTMLElement>(selector: string): Found =>
  document.querySelector(selector) as Found;
const status = find("#doing");
const copied = find("#copied");
const problem = find("[role=alert]");
const progress = find<HTMLProgressElement>("progress");
const runButton = find<HTMLButtonElement>("#run");
const reportText = find<HTMLTextAreaElement>("textarea");

function element(tag: string, properties: object, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Removing a frame ends its workers and frees its GPU memory, as closing a tab does. */
const frames: Tabs = {
  async newTab<Name extends keyof Modules>(module: Name): Promise<Tab<Name>> {
    const frame = element("iframe", { src: TAB_PATH, hidden: true }) as HTMLIFrameElement;
    await new Promise((loaded) => {
      frame.onload = loaded;
      document.body.append(frame);
    });
    const call = (frame.contentWindow as (Window & { call?: Call }) | null)?.call;
    if (!call) throw new Error("The command that serves this page has stopped.");
    return tabOf(module, call, async () => frame.remove());
  },
  async closeTabs(): Promise<void> {
    for (const frame of document.querySelectorAll("iframe")) frame.remove();
  },
};

/** A page cannot see the machine's load, so it only lets the last turn's work end. */
const rest = (): Promise<boolean> => new Promise((rested) => setTimeout(rested, REST_MS, true));

function show({ figures, notes = [], error = "" }: Findings, report: Report): void {
  const [[, ...columns] = [], ...rows] = tableOf(figures);
  const heading = ["Request", ...columns].map((title) => element("th", { scope: "col" }, title));
  const lines = rows.map(([name = "", ...cells]) => [
    element("th", { scope: "row" }, name),
    ...cells.map((cell) => element("td", {}, cell)),
  ]);
  find("table").replaceChildren(...[heading, ...lines].map((cells) => element("tr", {}, ...cells)));
  find(".frame").hidden = rows.length === 0;
  find("ul").replaceChildren(...notes.map((note) => element("li", {}, note)));
  problem.textContent = error;
  reportText.value = JSON.stringify(report, null, 2);
  find("#results").hidden = false;
}

async function run(setup: Setup, adapter: Adapter): Promise<void> {
  runButton.ariaDisabled = "true";
  find("#results").hidden = true;
  problem.textContent = "";
  copied.textContent = "";
  progress.hidden = false;
  const rounds = new Rounds(setup.rounds, rest);
  const onProgress = (doing: string, share: number): void => {
    status.textContent = `${doing}…`;
    progress.value = share;
  };
  const findings = await runOnGpu(setup.models, { tabs: frames, rounds, adapter, onProgress });
  show(findings, {
    version: 2,
    machine: setup.machine,
    browser: navigator.userAgent,
    peers: setup.peers,
    turns: rounds.turns,
    cases: [{ name: "gpu", title: TITLE, ...findings }],
  });
  // Each run of the command has another port, so nothing would use these models again.
  await (await frames.newTab("offhand")).clearCache().finally(frames.closeTabs);
}

function finish(error?: Error): void {
  if (error) problem.textContent ||= error.message;
  status.textContent = problem.textContent ? "Finished, with a failure." : "Finished.";
  progress.hidden = true;
  runButton.ariaDisabled = null;
}

find("#copy").onclick = async (): Promise<void> => {
  try {
    await navigator.clipboard.writeText(reportText.value);
    copied.textContent = "The report is copied.";
  } catch {
    find<HTMLDetailsElement>("details").open = true;
    reportText.select();
    copied.textContent = "The browser refused to copy the report. It is selected below.";
  }
};

const setup: Setup = await (await fetch("/setup.json")).json();
const adapter = await describe();
if (adapter) {
  const f16 = adapter.features.includes("shader-f16") ? "with" : "without";
  find("#adapter").textContent = `The adapter is ${adapter.name}, ${f16} 16-bit floats.`;
  Object.assign(find("#warning"), { textContent: NOT_SPEED, hidden: !adapter.software });
  if (adapter.software) runButton.textContent = "Run it anyway";
  runButton.disabled = false;
  runButton.onclick = (): void => {
    // Not `disabled`, which would take the focus away.
    if (!runButton.ariaDisabled) run(setup, adapter).then(() => finish(), finish);
  };
} else {
  find("#adapter").textContent = `${NO_ADAPTER} There is nothing to run.`;
}
