// Offers the MCP tools to an agent in the browser, where there is WebMCP.

import { type BackendCapabilities, type CallOptions, OffhandError } from "../sdk/index.ts";
import { TOOLS, type ToolDescription } from "../toolkit/mcp/definitions.ts";
import { runTool, type ToolClient } from "../toolkit/mcp/run.ts";
import { type PageTask, TASKS } from "./engine/backends.ts";
import {
  bytesToDownload,
  capabilitiesOf,
  choicesFor,
  chosenFor,
  client,
  prepare,
  validate,
} from "./engine/session.ts";
import { refreshSiteModels, siteModels } from "./engine/site-models.ts";

interface WebTool extends ToolDescription {
  annotations: { readOnlyHint: boolean; untrustedContentHint: boolean };
  execute(input: unknown, options?: CallOptions): Promise<object>;
}

interface ModelContext {
  registerTool(tool: WebTool): Promise<void>;
}

type Ask = (request: object, options?: CallOptions) => Promise<never>;

const DOWNLOAD_NOTE =
  " It runs in this browser. The first use may download what it needs of a model: see task_download_bytes in capabilities.";

async function knowModels(): Promise<void> {
  if (!siteModels.value) await refreshSiteModels();
}

/** The user allowed a relay for their own requests, so an agent's `routing` is not heeded. */
function locally(task: PageTask): Ask {
  return async (given, options) => {
    const request = { ...given, routing: undefined };
    await validate((validator) => (validator[task] as Ask)(request));
    await knowModels();
    const model = [chosenFor(task), ...choicesFor(task)].find((one) => one && !one.remote);
    if (!model) {
      const message = `This site has no model that can ${task}.`;
      throw new OffhandError("ineligible", message, { reason: "unsupported_task" });
    }
    // The tool's description tells the agent of this download, and the page shows it.
    await prepare(task, [model.name], options?.signal);
    return (client[task] as Ask)({ ...request, routing: { primary: model.name } }, options);
  };
}

async function describeModels(): Promise<BackendCapabilities[]> {
  await knowModels();
  return (siteModels.value ?? []).map((model) => {
    const { name, tasks } = model;
    const offered = TASKS.filter((task) => tasks.includes(task));
    const sizes = offered.map((task) => [task, bytesToDownload(model, task)] as const);
    const unloaded = { backend: name, remote: false, model: name, ready: false, limits: {} };
    return {
      ...(capabilitiesOf(name) ?? unloaded),
      // A task that is not loaded yet is one request away.
      tasks,
      download_bytes: Math.max(0, ...sizes.map(([, bytes]) => bytes)),
      task_download_bytes: Object.fromEntries(sizes),
    };
  });
}

const agentClient: ToolClient = {
  evaluate: locally("evaluate"),
  call: locally("call"),
  extract: locally("extract"),
  capabilities: async () => ({ backends: await describeModels() }),
};

/** The draft may change, so a tool that the browser refuses is no failure of the page. */
export async function startWebMcp(): Promise<void> {
  const { modelContext } = document as { modelContext?: ModelContext };
  await Promise.allSettled(
    TOOLS.map(async (tool) =>
      modelContext?.registerTool({
        ...tool,
        description: tool.description + (tool.name === "capabilities" ? "" : DOWNLOAD_NOTE),
        // Records and arguments are copied from whatever text was given.
        annotations: { readOnlyHint: true, untrustedContentHint: tool.name !== "capabilities" },
        execute: (input, options) => runTool(agentClient, tool.name, input, options?.signal),
      }),
    ),
  );
}
