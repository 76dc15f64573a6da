import type { Engine } from "../engine/engine.ts";
import { engineJob, type Slices } from "../engine/slices.ts";
import type { Methods } from "../local/protocol.ts";
import type { ListedTools } from "../relay/chat-request.ts";
import type { BaseResponse, CallRequest, ExtractRequest, GenerateRequest } from "../types.ts";
import type { ChatPrompt, ChatTemplate } from "./chat.ts";
import { conventionsOf } from "./conventions.ts";
import { callPrompt, extractPrompt } from "./form-prompts.ts";

type Job = Methods["run"]["args"];

interface Session {
  engine: Pick<Engine, "run">;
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

export function* runJob(
  session: Session,
  job: Job,
  emit: (text: string) => void,
): Slices<Methods["run"]["result"]> {
  const seed = Math.floor(Math.random() * 2 ** 32);
  const { task, now, locale, request, stream } = job;
  const conventions = task === "call" || task === "extract" ? conventionsOf(locale) : {};
  const args = { task, now, ...conventions, seed, chat: yield* renderChat(session, job) };
  const onText = stream ? emit : undefined;
  const result = yield* engineJob<BaseResponse>(session.engine, "start", args, request, onText);
  return task === "extract" ? JSON.stringify(result) : result;
}
