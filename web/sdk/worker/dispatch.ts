import { servePool } from "../engine/engine.ts";
import { OffhandError } from "../errors.ts";
import type { Method, Methods, ToWorker } from "../local/protocol.ts";
import { runOperation } from "../relay/operations.ts";
import { againForOwnHead } from "../sources/open-converter.ts";
import { startAlone } from "./engines.ts";
import { inspectModel } from "./inspect.ts";
import { runJob } from "./job.ts";
import { loadModel } from "./load.ts";
import { writePack } from "./pack.ts";
import type { Call, Runtime } from "./runtime.ts";
import { Session } from "./session.ts";

type Handlers = {
  [M in Method]: (
    args: Methods[M]["args"],
    call: Call<Methods[M]["event"]>,
  ) => Promise<Methods[M]["result"]>;
};

function createHandlers(runtime: Runtime): Handlers {
  let session: Session;
  return {
    start: async ({ binaries }) => {
      session = new Session(runtime, { engine: await startAlone(runtime, binaries.single) });
      return null;
    },
    load: async (request, { emit }) => {
      const { description, ...parts } = await loadModel(runtime, request, emit);
      session = new Session(runtime, { ...parts, tier: request.kernel });
      await session.recover();
      return description;
    },
    inspect: (request) => inspectModel(runtime, request),
    pack: (request, { emit }) => againForOwnHead(() => writePack(runtime, request, emit)),
    run: (job, call) => {
      const streamed = { chosen: [], length: 0 };
      return session.run(call, () => runJob(session.parts, job, call.emit, streamed));
    },
    operation: async ({ name, args, payload }, call) => {
      const { engine } = session.parts;
      return (await session.run(call, () => runOperation(engine, name, args, payload))).result;
    },
    status: async () => session.status,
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
