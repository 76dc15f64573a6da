import { forwardTo } from "../../server/forward.ts";
import { Supervisor } from "../../server/supervisor.ts";
import type { ToolClient } from "../../toolkit/mcp/run.ts";
import { type Command, text, UsageError } from "../command.ts";
import {
  loadOptions,
  MODEL_HELP,
  MODEL_OPTIONS,
  open,
  serverBase,
  serverToken,
} from "../config.ts";
import { stdout, stdoutFailed } from "../output.ts";

function readUrl(given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new UsageError(
      "--url takes an address such as http://127.0.0.1:8770. A token goes in OFFHAND_TOKEN.",
    );
  }
  return serverBase(url);
}

async function serveTools(client: ToolClient): Promise<number> {
  const { serveOnStdio } = await import("../../server/stdio.ts");
  await serveOnStdio(client, stdout, stdoutFailed);
  return 0;
}

export const mcp: Command = {
  summary: "Offer evaluate, capabilities, call and extract to an MCP client, on stdio",
  help: `Usage: offhand mcp [options]

An MCP server on standard input and output, for an editor or an agent to start. It answers at once,
and a tool call waits for the model.

Options:
  --url URL             Forward to a running offhand serve, and load no model. Its token is read
                        from OFFHAND_TOKEN
${MODEL_HELP}`,
  options: { ...MODEL_OPTIONS, url: { type: "string" } },
  maxArguments: 0,
  run: async (_, values) => {
    const url = text(values, "url");
    if (url !== undefined) {
      const unused = Object.keys(MODEL_OPTIONS).find((name) => name in values);
      if (unused) throw new UsageError(`With --url, give --${unused} to offhand serve instead.`);
      return serveTools(forwardTo(readUrl(url), serverToken()));
    }
    const options = await loadOptions(values);
    const supervisor = new Supervisor(open, options);
    supervisor.preload();
    return serveTools(supervisor.service).finally(() => supervisor.close());
  },
};
