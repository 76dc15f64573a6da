// `call`, `extract` and `teach` give one answer, whichever way they are asked.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { load } from "offhand";
import { z } from "zod";
import { runCommand } from "../cli/support.ts";
import { startMock } from "../support/mock-backends.ts";
import { ensurePack } from "../support/packs.ts";
import { startServer } from "./support.ts";

const model = await ensurePack("tiny");
const chat = await startMock({
  provider: "openai-chat",
  script: { calls: [["set_timer", '{"minutes": 7}']] },
});
const backends = [{ name: "far", provider: "openai-chat", url: chat.url } as const];
const offhand = await load({ model, threads: 1, backends, allowRemote: true });
const server = await startServer(["--model", model]);
await server.ready();
const mcp = new Client({ name: "test", version: "1" });
await mcp.connect(new StreamableHTTPClientTransport(new URL("/mcp", server.url)));
after(async () => {
  await mcp.close();
  await Promise.all([offhand.dispose(), server.close(), chat.close()]);
});

const timer = { name: "set_timer", description: "Set a timer" };
const minutes = z.object({ minutes: z.int().describe("How many minutes") });
const query = "Set a timer for 5 minutes";

async function assertSameElsewhere(task: string, request: object, expected: object) {
  const command = await runCommand(
    [task, "--model", model, "--threads", "1"],
    JSON.stringify(request),
  );
  const responses = [command.lines()[0], await (await server.post(`/v1/${task}`, request)).json()];
  if (task !== "teach") {
    responses.push(
      (await mcp.callTool({ name: task, arguments: { ...request } })).structuredContent,
    );
  }
  const varying = { provenance: null, usage: null };
  for (const response of responses) {
    assert.deepEqual({ ...response, ...varying }, { ...expected, ...varying });
  }
}

test("call", async () => {
  const response = await offhand.call({ query, tools: [{ ...timer, parameters: minutes }] });
  assert.deepEqual(response.calls[0]?.arguments, { minutes: 5 });
  const inputSchema = z.toJSONSchema(minutes, { io: "input" });
  await assertSameElsewhere("call", { query, tools: [{ ...timer, inputSchema }] }, response);
});

test("extract, with the device's date for today", async () => {
  const schema = z.object({ due_date: z.iso.date() });
  const text = "The due date is today.";
  const today = () => new Date().toLocaleDateString("sv");
  const before = today();
  assert.ok(
    [before, today()].includes((await offhand.extract({ text, schema })).value.due_date ?? ""),
  );

  const request = { text, schema: z.toJSONSchema(schema), now: "2031-02-03T23:30:00-08:00" };
  const response = await offhand.extract(request);
  assert.deepEqual(response.value, { due_date: "2031-02-03" });
  await assertSameElsewhere("extract", request, response);
});

test("extract takes its locale from Accept-Language, unless the request has one", async () => {
  const schema = { properties: { due: { type: "string", format: "date" } }, required: ["due"] };
  const due = async (language: string, locale?: string) => {
    const response = await fetch(new URL("/v1/extract", server.url), {
      method: "POST",
      headers: { "accept-language": language },
      body: JSON.stringify({ text: "It is due on 03/04/2026.", schema, locale }),
    });
    return (await response.json()).value.due;
  };
  assert.deepEqual(
    [await due("en-GB,en;q=0.9"), await due("en-US"), await due("en-GB", "en-US")],
    ["2026-04-03", "2026-03-04", "2026-03-04"],
  );
});

test("teach, which is never relayed", async () => {
  const examples = [
    { state: "I was charged twice.", answer: "red" },
    { state: "Where is my parcel?", answer: "blue" },
  ];
  const request = { type: "choice", criteria: ["red", "blue"], examples } as const;
  const response = await offhand.teach({
    ...request,
    routing: { primary: "far", allow_remote: true },
  });
  assert.deepEqual([response.provenance.backend, chat.requests], ["local", []]);
  await assertSameElsewhere("teach", request, response);
});

test("a call under the threshold is escalated to the chat server", async () => {
  const request = { query, tools: [{ ...timer, parameters: minutes }] };
  const ask = (escalate_below: number) =>
    offhand.call({ ...request, routing: { allow_remote: true, escalate_below } });
  const { confidence } = await offhand.call(request);
  assert.equal((await ask(confidence)).provenance.backend, "local");
  assert.deepEqual((await ask(1)).calls[0]?.arguments, { minutes: 7 });
});
