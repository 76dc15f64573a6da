import { type Engine, servePool } from "../engine/engine.ts";
import type { Slices } from "../engine/slices.ts";
import { OffhandError } from "../errors.ts";
import type { Method, Methods, ToWorker } from "../local/protocol.ts";
import { runOperation } from "../relay/operations.ts";
import { againForOwnHead } from "../sources/open-converter.ts";
import type { ChatTemplate } from "./chat.ts";
import { startAlone } from "./engines.ts";
import { inspectModel } from "./inspect.ts";
import { runJob } from "./job.ts";
import { loadModel } from "./load.ts";
import { writePack } from "./pack.ts";
import type { Call, Runtime } from "./runtime.ts";

type Handlers = {
  [M in Method]: (
    args: Methods[M]["args"],
    call: Call<Methods[M]["event"]>,
  ) => Promise<Methods[M]["result"]>;
};

/** Turns come first in, first out, so jobs that run together share the engine evenly. */
async function inTurns<Result>(
  { nextTurn }: Runtime,
  call: Pick<Call<unknown>, "cancelled">,
  slices: Slices<Result>,
): Promise<Result> {
  const cancelled = (): OffhandError =>
    new OffhandError("backend_failed", "The request was cancelled.", { reason: "cancelled" });
  for (;;) {
    const { done, value } = call.cancelled ? slices.throw(cancelled()) : slices.next();
    if (done) return value;
    await nextTurn();
  }
}

function createHandlers(runtime: Runtime): Handlers {
  let engine: Engine;
  let chat: ChatTemplate | undefined;
  return {
    start: async ({ binaries }) => {
      engine = await startAlone(runtime, binaries.single);
      return null;
    },
    load: async (request, { emit }) => {
      const loaded = await againForOwnHead(() => loadModel(runtime, request, emit));
      ({ engine, chat } = loaded);
      return loaded.description;
    },
    inspect: (request) => inspectModel(runtime, request),
    pack: (request, { emit }) => againForOwnHead(() => writePack(runtime, request, emit)),
    run: (job, call) => inTurns(runtime, call, runJob({ engine, chat }, job, call.emit)),
    operation: ({ name, args, payload }, call) =>
      inTurns(runtime, call, runOperation(engine, name, args, payload)),
    memoryUsed: async () => engine.memory.buffer.byteLength,
    servePool: async ({ module, memory, stack }, { answerEarly }) => {
      await runtime.watched;
      await servePool(module, memory, stack, answerEarly);
      throw new Error("a thread left the pool");
    },
  };
}

/** Gives each call from the main thread exactly one answer. */
export function createDispatcher(runtime: Runtime): (message: ToWorker) => Promise<void> {
  const handlers = createHandlers(runtime);
  const calls = new Map<number, Call<unknown>>();
  return async (message) => {
    const { id } = message;
    if (message.kind === "cancel") {
      const call = calls.get(id);
      if (call) call.cancelled = true;
      return;
    }
    const emit = (value: unknown): void => runtime.post({ kind: "event", id, value });
    const answerEarly = (): void => runtime.post({ kind: "result", id, value: null });
    const call = { emit, answerEarly, cancelled: false };
    calls.set(id, call);
    try {
      const value = await handlers[message.method](message.args as never, call);
      runtime.post({ kind: "result", id, value });
    } catch (error) {
      if (error instanceof OffhandError) runtime.post({ kind: "error", id, error: error.toJSON() });
      else runtime.post({ kind: "crash", cause: String(error) });
    } finally {
      calls.delete(id);
    }
  };
}
