// Answers a chat with the task that fits it: `call` for tools, `extract` or a grammar for a schema,
// and `generate` for words.

import type { Members } from "../../router/subschemas.ts";
import type { ExtractResponse, GenerateResponse, Offhand, Schema } from "../../types.ts";
import { pointerSteps } from "../../wording/outline.ts";
import { nameArgument } from "../../wording/questions.ts";
import { askForMore, Dialogue, type Move, NO_TOOL, wireCall } from "./dialogue.ts";
import { badParameter } from "./errors.ts";
import { forWriter, unanswered, type WireCall } from "./messages.ts";
import type { Crew, Described } from "./models.ts";
import type { ChatRequest } from "./parameters.ts";

export interface Reply {
  content?: string;
  /** Words in place of the document that `response_format` asked for. */
  refusal?: string;
  tool_calls?: WireCall[];
  cutShort?: boolean;
}

export interface ChatWork {
  service: Pick<Offhand, "call" | "extract" | "generate">;
  crew: Crew;
  request: ChatRequest;
  signal: AbortSignal;
  onText?: (text: string, model: string) => void;
}

/** `standard-1` also writes, but far worse than it points. */
const isChatModel = ({ tasks, limits }: Described): boolean =>
  tasks.includes("generate") && !("pointer_work" in limits);

/** Earlier exchanges are often worked examples, whose values would be taken for the text's. */
function extract(work: ChatWork, backend: Described, schema: Schema): Promise<ExtractResponse> {
  const { service, crew, request, signal } = work;
  const text = unanswered(request.messages)
    .map(({ content }) => content)
    .join("\n\n");
  return crew.ask(backend, "extract", async (routing) => {
    const response = await service.extract(
      { ...request.reading, text, schema, routing },
      { signal },
    );
    if (!request.messages.some(({ isAnswer }) => isAnswer)) return response;
    return { ...response, abridged: [...(response.abridged ?? []), "/messages"] };
  });
}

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
  const tasks = request.format?.free ? (["generate"] as const) : (["generate", "extract"] as const);
  const backend = inLoop ? crew.firstOrOther(...tasks) : crew.first(...tasks);
  if (!backend) {
    throw crew.refusal("cannot write this `response_format`. Give a schema, or use a chat model.");
  }
  const points =
    !request.format?.free && backend.tasks.includes("extract") && !isChatModel(backend);
  if (!points) return generate(work, backend);
  const { value, missing } = await extract(work, backend, schema);
  if (missing.length === 0) return { content: JSON.stringify(value) };
  const names = missing.map((pointer) => nameArgument(schema, pointerSteps(pointer)));
  return { refusal: `I did not find ${names.join(", ")} in the text.` };
}

/** Clients force one function to have its arguments read out of a text that asks for nothing. */
async function forceCall(work: ChatWork, backend: Described, move: Move): Promise<Reply> {
  const { tools } = work.request;
  const only = tools.length === 1 ? tools[0]?.function : undefined;
  let why = move.words ?? NO_TOOL;
  if (only && !move.words && backend.tasks.includes("extract")) {
    const { value, missing } = only.parameters
      ? await extract(work, backend, only.parameters)
      : { value: {}, missing: [] };
    if (missing.length === 0) return { tool_calls: [wireCall({ ...only, arguments: value })] };
    why = askForMore(tools, only.name, missing[0]);
  }
  const problem = `requires a call, and none can be made without inventing it. With "auto" the reply would be: ${why}`;
  throw badParameter("tool_choice", problem, "no_call");
}

async function useTools(work: ChatWork, hasResults: boolean): Promise<Reply | undefined> {
  const { service, crew, request, signal } = work;
  const { tools, reading, mustCall, format } = request;
  const backend = crew.firstOrOther("call");
  if (!backend) throw crew.refusal("calls no `tools`. Load `standard` or `tiny` beside it.");
  const move = await new Dialogue(request, (turn) =>
    crew.ask(backend, "call", (routing) =>
      service.call({ ...reading, ...turn, tools, routing }, { signal }),
    ),
  ).next();
  if (move.calls) return { tool_calls: move.calls };
  // A call that is required has been made once there are results, so the loop can end.
  if (mustCall && !hasResults) return forceCall(work, backend, move);
  if (!move.words) return undefined;
  return format ? { refusal: move.words } : { content: move.words };
}

export async function answerChat(work: ChatWork): Promise<Reply> {
  const { crew, request } = work;
  const { messages, tools, format } = request;
  const results = unanswered(messages).filter(({ role }) => role === "tool");
  const hasResults = messages.filter(({ role }) => role !== "system").at(-1)?.role === "tool";
  const reply = tools.length > 0 && (await useTools(work, hasResults));
  if (reply) return reply;
  if (format) return writeDocument(work, format.schema, hasResults);

  const writer = hasResults ? crew.firstOrOther("generate") : crew.first("generate");
  if (writer) return generate(work, writer);
  if (hasResults) return { content: results.map(({ content }) => content).join("\n") };
  if (tools.length > 0) return { content: NO_TOOL };
  throw crew.refusal(
    "writes no text. Give it `tools` or a `response_format` with a schema, or use a chat model.",
  );
}
