import { addAbortSignal, PassThrough, type Writable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { ProtocolErrorCode } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { MAX_BODY_BYTES } from "../sdk/http/body.ts";
import { runTool, type ToolClient } from "../toolkit/mcp/run.ts";
import { MAX_BYTES_IN_FLIGHT } from "./body-budget.ts";
import { createMcpServer } from "./mcp.ts";

/** A whole request, with its envelope. */
const MOST_LINE_BYTES = MAX_BODY_BYTES + 2 ** 16;
const END_BYTES = 256;
const NEWLINE = 0x0a;

const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[\w .:-]*")`;
const OTHER = String.raw`"\w+"\s*:\s*"[\w./]*"`;
const ID_FIRST = new RegExp(String.raw`^\s*\{(?:\s*${OTHER}\s*,)*\s*${ID}`);
const ID_LAST = new RegExp(String.raw`,\s*${ID}(?:\s*,\s*${OTHER})*\s*\}\s*$`);

/** A message has its id before its `params` or after them, so its two ends are enough. */
function refusal(head: Buffer, tail: Buffer): string {
  const [, id = "null"] = ID_FIRST.exec(String(head)) ?? ID_LAST.exec(String(tail)) ?? [];
  const error = {
    code: ProtocolErrorCode.InvalidRequest,
    message: "The request is over 8 MiB of JSON. Split it into several.",
    data: { reason: "too_large" },
  };
  return `{"jsonrpc":"2.0","id":${id},"error":${JSON.stringify(error)}}\n`;
}

/** Answers a message that is too long, and keeps it from the transport, which would hang up. */
async function* linesThatFit(
  input: AsyncIterable<Buffer>,
  output: Writable,
): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let length = 0;
  let tail = Buffer.alloc(0);
  for await (let chunk of input) {
    while (chunk.length > 0) {
      const piece = chunk.subarray(0, chunk.indexOf(NEWLINE) + 1 || chunk.length);
      chunk = chunk.subarray(piece.length);
      length += piece.length;
      if (length <= MOST_LINE_BYTES) held.push(piece);
      tail = Buffer.concat([tail.subarray(-END_BYTES), piece.subarray(-END_BYTES)]);
      if (piece.at(-1) !== NEWLINE) continue;
      if (length <= MOST_LINE_BYTES) yield Buffer.concat(held);
      else output.write(refusal(Buffer.concat(held, END_BYTES), tail));
      held = [];
      length = 0;
    }
  }
}

/** Serves MCP on standard input and `output`, until the input is closed or the output has `failed`. */
export async function serveOnStdio(
  client: ToolClient,
  output: Writable,
  failed: AbortSignal,
): Promise<void> {
  const calls = new Set<Promise<unknown>>();
  let heldBytes = 0;
  /** Read since the last call began, and so counted as the next one's. */
  let newBytes = 0;
  const run: typeof runTool = (...args) => {
    const bytes = newBytes;
    newBytes = 0;
    heldBytes += bytes;
    const call = runTool(...args);
    const ended = Promise.allSettled([call]).then(() => {
      heldBytes -= bytes;
      calls.delete(ended);
    });
    calls.add(ended);
    return call;
  };
  const input = new PassThrough();
  const server = serveStdio(() => createMcpServer(client, run), {
    transport: new StdioServerTransport(input, output),
    onerror: (error) => failed.aborted || console.error(`offhand: ${error.message}`),
  });
  try {
    for await (const line of linesThatFit(addAbortSignal(failed, process.stdin), output)) {
      newBytes = Math.min(newBytes + line.length, MOST_LINE_BYTES);
      input.write(line);
      // With one client, a full server need refuse nothing: it stops reading.
      while (heldBytes + newBytes > MAX_BYTES_IN_FLIGHT) await Promise.race(calls);
    }
    // A script that pipes its requests in closes the input before they are answered.
    await setImmediate();
    await Promise.all(calls);
    await setImmediate();
  } catch (error) {
    if (!failed.aborted) throw error;
  }
  await server.close();
}
