// Answers a chat with the task that fits it: `call` for tools, a record or a grammar for a schema,
// and `generate` for words.

import type { Members } from "../../router/subschemas.ts";
import type { GenerateResponse } from "../../types.ts";
import { Dialogue, type Move, wireCall } from "./dialogue.ts";
import { badParameter } from "./errors.ts";
import { forWriter, unanswered, type WireCall } from "./messages.ts";
import { type Described, points } from "./models.ts";
import { objectionTo, readRecord } from "./records.ts";
import { type ChatWork, noteUnread } from "./work.ts";

export interface Reply {
  content?: string;
  /** Words in place of the document that `response_format` asked for. */
  refusal?: string;
  tool_calls?: WireCall[];
  cutShort?: boolean;
}

const NO_TOOL = "I have no tool for that.";

async function generate(work: ChatWork, backend: Described): Promise<Reply> {
  const { service, crew, request, signal } = work;
  const { schema, description } = request.format ?? {};
  // The grammar only enforces a schema. The relay shows it to a remote model itself.
  const shown =
    schema &&
    !backend.remote &&
    `Reply only with JSON under this schema: ${JSON.stringify(schema)}`;
  const messages = forWriter(request.messages, [description, shown].filter(Boolean).join(" "));
  const onText = work.onText && ((text: string): void => work.onText?.(text, backend.model));
  const response: GenerateResponse = await crew.ask(backend, "generate", (routing) =>
    service.generate({ ...request.writing, messages, schema, routing }, { signal, onText }),
  );
  return { content: response.text, cutShort: response.finish_reason === "length" };
}

async function writeDocument(work: ChatWork, schema: Members, inLoop: boolean): Promise<Reply> {
  const { crew, request } = work;
  const isFree = request.format?.free;
  const tasks = isFree ? (["generate"] as const) : (["generate", "extract"] as const);
  const backend = inLoop ? crew.firstOrOther(...tasks) : crew.first(...tasks);
  if (!backend) {
    const lack = isFree
      ? "takes no `response_format` of type json_object. Send one of type json_schema"
      : "cannot fill a `response_format`. Use `standard` or `tiny`";
    throw crew.refusal(`${lack}, or use a chat model.`);
  }
  // `standard-1` also writes, but far worse than it points.
  const writes =
    backend.tasks.includes("generate") && !(points(backend) && backend.tasks.includes("extract"));
  if (isFree || writes) return generate(work, backend);
  const reading = await readRecord(work, backend, schema);
  const refusal = objectionTo(reading, schema);
  return refusal ? { refusal } : { content: JSON.stringify(reading.value) };
}

async function reportResults(work: ChatWork): Promise<Reply> {
  const writer = work.crew.firstOrOther("generate");
  if (writer) return generate(work, writer);
  const results = unanswered(work.request.messages).filter(({ role }) => role === "tool");
  return { content: results.map(({ content }) => content).join("\n") };
}

/** Clients name a function to have its arguments read out of a text that asks for nothing. */
async function forceCall(work: ChatWork, backend: Described, move: Move): Promise<Reply> {
  const { tools, toolChoice } = work.request;
  const named = toolChoice === "named" ? tools[0]?.function : undefined;
  let why = move.words ?? NO_TOOL;
  if (named && !move.words && backend.tasks.includes("extract")) {
    const schema = (named.parameters ?? { type: "object", properties: {} }) as Members;
    const reading = await readRecord(work, backend, schema);
    const objection = objectionTo(reading, schema);
    if (!objection)
      return { tool_calls: [wireCall({ name: named.name, arguments: reading.value })] };
    why = objection;
  }
  throw badParameter(
    "tool_choice",
    `requires a call, and none can be made without a guess: ${why}`,
    "no_call",
  );
}

function moveOf({ service, crew, request, signal }: ChatWork, backend: Described): Promise<Move> {
  const { tools, reading } = request;
  const rules = request.messages.filter(({ role }) => role === "system");
  // `call` takes no system message. A model that writes can follow one that is given as a turn.
  const told = points(backend)
    ? []
    : rules.map(({ content }) => ({ role: "user" as const, content }));
  return new Dialogue(request, ({ messages = [], ...turn }) =>
    crew.ask(backend, "call", async (routing) => {
      const given = { ...reading, ...turn, messages: [...told, ...messages], tools, routing };
      return noteUnread(rules.length > told.length, await service.call(given, { signal }));
    }),
  ).next();
}

async function useTools(work: ChatWork, hasResults: boolean): Promise<Reply | undefined> {
  const { crew, request } = work;
  const backend = crew.firstOrOther("call");
  if (!backend) throw crew.refusal("calls no `tools`. Load `standard` or `tiny` beside it.");
  const move = await moveOf(work, backend);
  if (move.calls) return { tool_calls: move.calls };
  // Once a required call has its result, another would only repeat it.
  if (request.toolChoice !== "auto" && !hasResults) return forceCall(work, backend, move);
  if (!move.words) return undefined;
  if (request.format) return { refusal: move.words };
  const report = hasResults ? `${(await reportResults(work)).content}\n\n` : "";
  return { content: report + move.words };
}

export async function answerChat(work: ChatWork): Promise<Reply> {
  const { messages, tools, format } = work.request;
  const hasResults = messages.filter(({ role }) => role !== "system").at(-1)?.role === "tool";
  const reply = tools.length > 0 && (await useTools(work, hasResults));
  if (reply) return reply;
  if (format) return writeDocument(work, format.schema, hasResults);
  if (hasResults) return reportResults(work);

  const writer = work.crew.first("generate");
  if (writer) return generate(work, writer);
  if (tools.length > 0) return { content: NO_TOOL };
  throw work.crew.refusal(
    "writes no text. Give it `tools` or a `response_format` with a schema, or use a chat model.",
  );
}
