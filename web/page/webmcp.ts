// Offers the MCP tools to an agent in the browser, where there is WebMCP.

import { type BackendCapabilities, type CallOptions, OffhandError } from "../sdk/index.ts";
import { TOOLS, type ToolDescription } from "../toolkit/mcp/definitions.ts";
import { runTool, type ToolClient } from "../toolkit/mcp/run.ts";
import { type PageTask, TASKS } from "./engine/backends.ts";
import { notDownloaded } from "./engine/loader.ts";
import {
  bytesToDownload,
  capabilitiesOf,
  choicesFor,
  chosenFor,
  client,
  validate,
} from "./engine/session.ts";
import { followCache, siteModels } from "./engine/site-models.ts";

interface WebTool extends ToolDescription {
  annotations: { readOnlyHint: boolean; untrustedContentHint: boolean };
  execute(input: unknown, options?: CallOptions): Promise<object>;
}

interface ModelContext {
  registerTool(tool: WebTool): Promise<void>;
}

type Ask = (request: object, options?: CallOptions) => Promise<never>;

const DOWNLOAD_NOTE =
  " It runs in this browser. While task_download_bytes in capabilities is above 0 for it, the user has to download the model with the button in the page.";

/** The user allowed a relay for their own requests, so an agent's `routing` is not heeded. */
function locally(task: PageTask): Ask {
  return async (given, options) => {
    const request = { ...given, routing: undefined };
    await validate((validator) => (validator[task] as Ask)(request));
    await followCache();
    options?.signal?.throwIfAborted();
    const model = [chosenFor(task), ...choicesFor(task)].find((one) => one && !one.remote);
    if (!model) {
      const message = `This site has no model that can ${task}.`;
      throw new OffhandError("ineligible", message, { reason: "unsupported_task" });
    }
    if (model.downloadBytes > 0) throw notDownloaded(model.name);
    return (client[task] as Ask)({ ...request, routing: { primary: model.name } }, options);
  };
}

async function describeModels(): Promise<BackendCapabilities[]> {
  await followCache();
  return (siteModels.value ?? []).map((model) => {
    const { name, tasks } = model;
    const offered = TASKS.filter((task) => tasks.includes(task));
    const sizes = offered.map((task) => [task, bytesToDownload(model, task)] as const);
    const unloaded = { backend: name, remote: false, model: name, ready: false, limits: {} };
    return {
      ...(capabilitiesOf(name) ?? unloaded),
      // A task that is not loaded yet is one request or one download away.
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
