import type { Engine } from "../engine/engine.ts";
import { engineJob, type OnText, type Slices } from "../engine/slices.ts";
import type { Methods } from "../local/protocol.ts";
import type { ListedTools } from "../relay/chat-request.ts";
import type { BaseResponse, CallRequest, ExtractRequest, GenerateRequest } from "../types.ts";
import type { ChatPrompt, ChatTemplate } from "./chat.ts";
import { conventionsOf } from "./conventions.ts";
import { callPrompt, extractPrompt } from "./form-prompts.ts";

type Job = Methods["run"]["args"];

interface Session {
  engine: Pick<Engine, "run" | "gpu">;
  chat?: ChatTemplate;
}

/** The `chat` argument of the engine's `start`. */
export function* renderChat(
  { engine, chat }: Session,
  { task, request, now }: Pick<Job, "task" | "request" | "now">,
): Slices<ChatPrompt | undefined> {
  if (!chat) return undefined;
  // A bad request gets the validator's error, not whatever a template makes of it.
  if (task === "call") {
    const listed = yield* engineJob<ListedTools>(engine, "list_tools", {}, request);
    const call: CallRequest = JSON.parse(request);
    return yield* callPrompt(chat, listed, call.now ?? now);
  }
  if (task === "extract") {
    yield* engineJob(engine, "check_schema", { task }, request);
    const extract: ExtractRequest = JSON.parse(request);
    return yield* extractPrompt(chat, extract, extract.now ?? now);
  }
  if (task !== "generate") return undefined;
  yield* engineJob(engine, "validate", { task }, request);
  const { messages, tools }: GenerateRequest = JSON.parse(request);
  return messages ? yield* chat.render(messages, tools ?? []) : undefined;
}

/** What earlier tries at a job have streamed. The next makes the same choices, and goes on from there. */
export interface Streamed {
  chosen: number[];
  length: number;
}

export function* runJob(
  session: Session,
  job: Job,
  emit: (text: string) => void,
  streamed: Streamed = { chosen: [], length: 0 },
): Slices<Methods["run"]["result"]["result"]> {
  const seed = Math.floor(Math.random() * 2 ** 32);
  const { task, now, locale, request, stream } = job;
  const conventions = task === "call" || task === "extract" ? conventionsOf(locale) : {};
  const chat = yield* renderChat(session, job);
  const args = { task, now, ...conventions, seed, chat, chosen: streamed.chosen };
  let length = 0;
  const onText: OnText = (text, chosen) => {
    if (!stream) return;
    const news = text.slice(Math.max(0, streamed.length - length));
    length += text.length;
    streamed.length += news.length;
    streamed.chosen.push(...chosen);
    if (news) emit(news);
  };
  const result = yield* engineJob<BaseResponse>(session.engine, "start", args, request, onText);
  return task === "extract" ? JSON.stringify(result) : result;
}
