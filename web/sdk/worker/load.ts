import type { Engine } from "../engine/engine.ts";
import type { LoadedModel, LoadProgress, Methods } from "../local/protocol.ts";
import { needsConversion } from "../sources/open.ts";
import { againForOwnHead } from "../sources/open-converter.ts";
import { Cache } from "../store/cache.ts";
import { Catalog, modelKey } from "../store/catalog.ts";
import { reasonOf } from "../store/download.ts";
import { unavailable } from "../store/manifest.ts";
import type { ComponentReader, Meter } from "../store/model.ts";
import { hashOf } from "../store/system.ts";
import { type Choice, firstWorkingVersion, revalidate } from "../store/versions.ts";
import { type ChatSettings, ChatTemplate } from "./chat.ts";
import { chooseGpu } from "./choose-gpu.ts";
import { type Planner, startPlanner } from "./engines.ts";
import { createMeter, createStore, planVersion, servesMore } from "./plan.ts";
import type { Runtime } from "./runtime.ts";
import type { Parts } from "./session.ts";

/** The engine's inbox grows to the largest message, and never shrinks. */
const FEED_BYTES = 1 << 17;
const REVISION_DIGITS = 16;

type Request = Methods["load"]["args"] & { storesNothing?: boolean };
type Ready = Pick<LoadedModel, "tasks" | "limits" | "quantization"> & { chat?: ChatSettings };

type Loaded = Parts & { description: LoadedModel };

/** Streams the weights into place. `identity` is all that the model's answers depend on. */
async function feed(
  engine: Engine,
  readers: ComponentReader[],
  meter: Meter,
): Promise<{ ready: Ready; identity: unknown[] }> {
  const identity: unknown[] = [];
  for (const reader of readers) {
    const { settings, model } = reader.component;
    const { config = {} } = model as { config?: Record<string, unknown> };
    const sections = [config.decision, config.embedding, config.embedding_input];
    identity.push(settings, ...sections.filter(Boolean));
    for await (const { part, bytes } of reader.read(meter)) {
      identity.push(part.sha256);
      for (let at = 0; at < bytes.length; at += FEED_BYTES) {
        engine.run("feed", {}, bytes.subarray(at, at + FEED_BYTES));
      }
      // Or the browser would hold a second copy of all that the GPU has yet to take.
      await engine.gpu?.idle();
    }
  }
  const sources = readers.map(({ component }) => component.source);
  const ready = engine.run<Ready>("ready", { sources });
  await engine.gpu?.idle();
  return { ready, identity };
}

async function loadOnce(
  runtime: Runtime,
  starting: Promise<Planner>,
  request: Request & Choice,
  emit: (progress: LoadProgress) => void,
): Promise<Loaded> {
  const store = createStore(runtime, request, !request.storesNothing);
  const plan = await planVersion(
    store,
    starting,
    { ...request, earlyMeter: (bytes) => createMeter([{ bytes }], emit) },
    (opened) => {
      if (!request.tasks || opened.readers.length === 1) opened.readers[0]?.readAhead?.();
    },
  );
  const { model, planner, args, memory, readers } = plan;
  if (!request.convert && readers.some((reader) => reader.needsConversion)) {
    throw needsConversion(request.model);
  }

  const { engine, addThreads, threads_reason } = await planner.sizedFor(memory.total);
  const threads = threads_reason ? 1 : request.threads;
  const gpuChoice =
    request.gpu && (await chooseGpu(runtime, engine, plan, { ...request, threads }));
  engine.run("load", { ...args, gpu: engine.gpu !== undefined });
  await model.register();
  const meter = createMeter(readers, emit);
  const abandon = (error: unknown): never => {
    engine.gpu?.close("The model did not load.");
    throw error;
  };
  const { ready, identity } = await feed(engine, readers, meter).catch(async (error) => {
    // It would be read from the cache, and refused again, long after the host had a good one.
    if (reasonOf(error) === "bad_format" && !(await store.cache.holdsAnotherVersion())) {
      await new Catalog(runtime.storage).delete(request.model).catch(() => {});
    }
    await store.cache.tidy();
    return abandon(error);
  });
  const revision = (await hashOf(runtime, identity)).slice(0, REVISION_DIGITS);
  const digest = await hashOf(runtime, [
    revision,
    model.name,
    readers.map((one) => one.component.model),
  ]);
  if (request.digest && request.digest !== digest) {
    abandon(unavailable("changed", `"${request.model}" has changed since it was loaded.`));
  }
  const { chat, tasks, limits, quantization } = ready;
  await store.cache.commit((...packs) =>
    servesMore(store, planner, new URL(modelKey(request.model)), packs),
  );
  await store.cache.tidy();

  const description = {
    model: model.name,
    revision,
    digest,
    quantization,
    tasks,
    limits,
    memory,
    seats: addThreads(),
    ...(threads_reason && { threads_reason }),
    cache_reason: store.cache.problem,
  };
  return { engine, chat: chat && new ChatTemplate(chat), gpuChoice, description };
}

async function loadAnyVersion(
  runtime: Runtime,
  request: Request,
  emit: (progress: LoadProgress) => void,
  newPlanner: () => Promise<Planner>,
): Promise<Loaded> {
  const unused = [newPlanner()];
  let attempts = 0;
  const attempt = (choice: Choice): Promise<Loaded> => {
    const own = ++attempts;
    // The downloads of an attempt that failed may still be running.
    const report = (progress: LoadProgress): void => void (own === attempts && emit(progress));
    return loadOnce(runtime, unused.pop() ?? newPlanner(), { ...request, ...choice }, report);
  };

  const key = modelKey(request.model);
  const cached = await new Cache(runtime).versions(key);
  const [newest] = cached.manifests;
  // It starts first, to be done before a short-lived program ends this worker.
  if (newest && request.refresh === undefined) {
    void revalidate(runtime, new URL(key), newest);
  }
  return firstWorkingVersion(cached, request.refresh, async (choice, update_reason) => {
    const loaded = await attempt(choice).catch((error) => {
      // A converted part cannot be fetched alone. It is gone now, so the source is converted again.
      if (reasonOf(error) !== "damaged_cache") throw error;
      return attempt(choice);
    });
    if (update_reason) loaded.description.update_reason = update_reason;
    return loaded;
  });
}

export async function loadModel(
  runtime: Runtime,
  request: Request,
  emit: (progress: LoadProgress) => void,
): Promise<Loaded> {
  const load = (...args: [Request, typeof emit, () => Promise<Planner>]): Promise<Loaded> =>
    againForOwnHead(() => loadAnyVersion(runtime, ...args));
  const loaded = await load(request, emit, () =>
    startPlanner(runtime, request.binaries, request.threads),
  );
  // Its memory was sized for all of the weights, and its threads stay in their pool.
  const { engine, description } = loaded;
  const same: Planner = { engine, sizedFor: async () => ({ engine, addThreads: () => [] }) };
  const { digest } = description;
  // A model that has been deleted from the cache meanwhile stays deleted.
  const again = { ...request, gpu: undefined, refresh: false, digest, storesNothing: true };
  return {
    ...loaded,
    reloadOnCpu: () =>
      load(
        again,
        () => {},
        async () => same,
      ),
  };
}
