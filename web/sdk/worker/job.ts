import type { Engine } from "../engine/engine.ts";
import { OffhandError } from "../errors.ts";
import type { Methods } from "../local/protocol.ts";
import type { ListedTools } from "../relay/chat-request.ts";
import type { CallRequest, ExtractRequest, GenerateRequest } from "../types.ts";
import type { ChatPrompt, ChatTemplate } from "./chat.ts";
import { conventionsOf } from "./conventions.ts";
import { callPrompt, extractPrompt } from "./form-prompts.ts";
import type { Call } from "./runtime.ts";

/** How long a job works before an abort is heard and the next job has its turn. */
const SLICE_MS = 15;

type Job = Methods["run"]["args"];
type Result = Methods["run"]["result"];

interface Session {
  engine: Engine;
  chat?: ChatTemplate;
  nextTurn(): Promise<void>;
}

/** The `chat` argument of the engine's `start`. */
export function renderChat(
  { engine, chat }: { engine: Pick<Engine, "run">; chat?: ChatTemplate },
  { task, request, now }: Pick<Job, "task" | "request" | "now">,
): ChatPrompt | undefined {
  if (!chat) return undefined;
  // A bad request gets the validator's error, not whatever a template makes of it.
  if (task === "call") {
    const listed = engine.run<ListedTools>("list_tools", {}, request);
    const call: CallRequest = JSON.parse(request);
    return callPrompt(chat, listed, call.now ?? now);
  }
  if (task === "extract") {
    engine.run("check_schema", { task }, request);
    const extract: ExtractRequest = JSON.parse(request);
    return extractPrompt(chat, extract, extract.now ?? now);
  }
  if (task !== "generate") return undefined;
  engine.run("validate", { task }, request);
  const { messages, tools }: GenerateRequest = JSON.parse(request);
  return messages ? chat.render(messages, tools ?? []) : undefined;
}

/** Turns come first in, first out, so jobs that run together share the engine evenly. */
export async function runJob(session: Session, job: Job, call: Call<string>): Promise<Result> {
  const { engine } = session;
  const seed = Math.floor(Math.random() * 2 ** 32);
  const { task, now, locale } = job;
  const conventions = task === "call" || task === "extract" ? conventionsOf(locale) : {};
  const args = { task, now, ...conventions, seed, chat: renderChat(session, job) };
  const started = engine.run<{ job: number }>("start", args, job.request);
  try {
    while (!call.cancelled) {
      const step = engine.run<{ done: boolean; text?: string; result: Result }>("step", {
        job: started.job,
        budget_ms: SLICE_MS,
      });
      if (job.stream && step.text) call.emit(step.text);
      if (step.done) return step.result;
      await session.nextTurn();
    }
    throw new OffhandError("backend_failed", "The request was cancelled.", { reason: "cancelled" });
  } catch (error) {
    // A step that ran out of memory may have left its job behind. After a trap, nothing is safe.
    if (error instanceof OffhandError) engine.run("cancel", { job: started.job });
    throw error;
  }
}
