// What load, inspect and pack all do before they touch any weights.

import type { Engine } from "../engine/engine.ts";
import { OffhandError } from "../errors.ts";
import type { LoadProgress, ModelRequest } from "../local/protocol.ts";
import { openModel } from "../sources/open.ts";
import { Cache } from "../store/cache.ts";
import { modelKey } from "../store/catalog.ts";
import { reasonOf } from "../store/download.ts";
import {
  type Component,
  type Manifest,
  PACK_FORMAT,
  PACK_VERSION,
  TASKS,
} from "../store/manifest.ts";
import type { ComponentReader, Meter, OpenModel, OpenOptions, Store } from "../store/model.ts";
import { openPack } from "../store/packed.ts";
import { type Choice, firstWorkingVersion, notCached } from "../store/versions.ts";
import type { MemoryEstimate, TaskName } from "../types.ts";
import { type Planner, startAlone, startPlanner } from "./engines.ts";
import { withDecisionFrame } from "./frame.ts";
import type { Runtime } from "./runtime.ts";

const PROGRESS_INTERVAL_MS = 50;

export interface Plan {
  model: OpenModel;
  planner: Planner;
  /** The arguments of the engine's `load`. */
  args: object;
  tasks: TaskName[];
  memory: MemoryEstimate;
  /** Why the model cannot run on a GPU. Empty if it can. */
  gpu_problem: string;
  /** The components that the tasks need, in feeding order. */
  readers: ComponentReader[];
}

type Needs = Pick<ModelRequest, "tasks" | "contextLength" | "maxMemory">;

export function createStore(
  runtime: Runtime,
  { binaries, impatient }: ModelRequest & Choice,
  writable: boolean,
): Store {
  let engine: Promise<Engine> | undefined;
  const converterEngine = (): Promise<Engine> => {
    engine ??= startAlone(runtime, binaries.converter);
    return engine;
  };
  return {
    system: { ...runtime, impatient },
    cache: new Cache(runtime, writable),
    converterEngine,
  };
}

export function manifestOf({ name, tasks }: OpenModel, components: Component[]): Manifest {
  return { format: PACK_FORMAT, version: PACK_VERSION, name, tasks, components };
}

/** Undefined for all that the components can do. */
function tasksToLoad({ name, tasks }: OpenModel, request: OpenOptions): OpenOptions["tasks"] {
  const wanted = request.tasks ?? tasks;
  const lacking = wanted?.find((task) => tasks?.includes(task) === false);
  if (!lacking) return wanted;
  const other = lacking === "generate" ? 'the "chat" preset' : "another model";
  const message = `"${name}" cannot do "${lacking}". For that task, load ${other}.`;
  throw new OffhandError("ineligible", message, { reason: "unsupported_task" });
}

export async function downloadSize(
  readers: ComponentReader[],
): Promise<{ total: number; remaining: number }> {
  const sizes = await Promise.all(readers.map((reader) => reader.download()));
  return {
    total: sizes.reduce((sum, { total }) => sum + total, 0),
    remaining: sizes.reduce((sum, { remaining }) => sum + remaining, 0),
  };
}

function planOpened(model: OpenModel, planner: Planner, request: Needs): Plan {
  const components = model.readers.map(({ component }) => component);
  const framed =
    (request.tasks?.includes("evaluate") ?? true)
      ? components.map((each) => ({ ...each, model: withDecisionFrame(each.model) }))
      : components;
  const args = {
    manifest: manifestOf(model, framed),
    tasks: tasksToLoad(model, request),
    context_length: request.contextLength,
    max_memory: Number.isFinite(request.maxMemory)
      ? Math.ceil(Number(request.maxMemory))
      : undefined,
  };
  type Planned = Pick<Plan, "tasks" | "memory" | "gpu_problem"> & { components: number[] };
  const planned = planner.engine.run<Planned>("plan", args);
  const { tasks, memory, gpu_problem } = planned;
  const readers = planned.components.flatMap((index) => model.readers[index] ?? []);
  return { model, planner, args, tasks, memory, gpu_problem, readers };
}

/** `onOpen` lets a load start on cached parts while the engine is still compiling. */
export async function planVersion(
  store: Store,
  starting: Promise<Planner>,
  request: ModelRequest & OpenOptions,
  onOpen: (model: OpenModel) => void = () => {},
): Promise<Plan> {
  const model = await openModel(store, request.model, request);
  onOpen(model);
  const plan = planOpened(model, await starting, request);
  if (request.cachedOnly && (await downloadSize(plan.readers)).remaining > 0) throw notCached();
  return plan;
}

/** Plans the version that a load would take, and writes nothing to the cache. */
export async function planModel(
  runtime: Runtime,
  request: ModelRequest & OpenOptions,
): Promise<Plan> {
  const starting = startPlanner(runtime, request.binaries);
  const cached = await new Cache(runtime).versions(modelKey(request.model));
  const plan = (choice: Choice): Promise<Plan> => {
    const chosen = { ...request, ...choice };
    return planVersion(createStore(runtime, chosen, false), starting, chosen);
  };
  return firstWorkingVersion(cached, request.refresh, plan).catch((error) => {
    const [manifest] = cached.manifests;
    // What a load would still need can be told offline too.
    if (reasonOf(error) !== "offline" || !manifest) throw error;
    return plan({ manifest });
  });
}

/** Whether the `earlier` pack is cached for some task that the `later` offers and is not. */
export async function servesMore(
  store: Store,
  planner: Planner,
  folder: URL,
  [earlier, later]: [Manifest, Manifest],
): Promise<boolean> {
  /** Undefined for a task that the pack lacks. */
  const isCached = async (manifest: Manifest, task: TaskName): Promise<boolean | undefined> => {
    try {
      const model = openPack(store, folder, manifest, true);
      const { readers } = planOpened(model, planner, { tasks: [task] });
      return (await downloadSize(readers)).remaining === 0;
    } catch (error) {
      if (error instanceof OffhandError) return undefined;
      throw error;
    }
  };
  for (const task of TASKS) {
    if ((await isCached(later, task)) === false && (await isCached(earlier, task))) return true;
  }
  return false;
}

/** Adds up the bytes of all components, and reports them a few times a second. */
export function createMeter(
  readers: { bytes: number }[],
  emit: (progress: LoadProgress) => void,
): Meter {
  const expected = readers.reduce((sum, { bytes }) => sum + bytes, 0);
  let loaded = 0;
  let reportedAt = -Infinity;
  return (phase, bytes) => {
    loaded += bytes;
    const now = performance.now();
    if (loaded !== expected && now - reportedAt < PROGRESS_INTERVAL_MS) return;
    reportedAt = now;
    emit({ phase, loaded, total: Math.max(loaded, expected) });
  };
}
