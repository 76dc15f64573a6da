import { signal } from "@preact/signals";
import {
  type CachedModel,
  cache,
  type InspectOptions,
  inspect,
  type TaskName,
} from "../../sdk/index.ts";
import { type Cost, type IndexedModel, MODEL_INDEX, type ModelIndex } from "../site-layout.ts";
import { messageOf } from "../ui/format.ts";
import { TASKS } from "./backends.ts";

/** What the page loads for one task, and what of that is still to download. */
export interface LoadPlan extends Cost {
  /** That task, and those that add no download to it, so that they will need no second load. */
  tasks: TaskName[];
  /** Whether some version loads with no download. `bytes` may then be those of a newer one. */
  stored: boolean;
}

/** A pack that `offhand site` put beside the page. */
export interface SiteModel extends IndexedModel {
  url: string;
  /** For each of its tasks that a view uses. */
  plans: Partial<Record<TaskName, LoadPlan>>;
}

/** Undefined until the index has been read. */
export const siteModels = signal<readonly SiteModel[] | undefined>(undefined);
export const cachedModels = signal<readonly CachedModel[]>([]);
export const siteProblem = signal<string | undefined>(undefined);

const hasUpdate = (models: readonly CachedModel[], key: string): boolean =>
  models.some((entry) => entry.key === key && entry.update_pending);

/** Whether loading it would download nothing. */
export function isCached(key: string): boolean {
  const models = cachedModels.value;
  return models.some((entry) => entry.key === key && entry.complete) && !hasUpdate(models, key);
}

/** The `refresh` of a load. A new pack waits until the user has been shown a download's size. */
export async function refreshFor(url: string, shownBytes: number): Promise<false | undefined> {
  if (shownBytes > 0) return undefined;
  // The cache may know a typed address by another spelling.
  if (!siteModels.value?.some((model) => model.url === url)) return false;
  // Asked anew, because a load or another tab may have found one since the sizes were shown.
  return hasUpdate(await cache.list(), url) ? false : undefined;
}

export function isStored({ plans }: SiteModel, task: TaskName): boolean {
  return plans[task]?.stored === true;
}

function indexedCost(model: IndexedModel, task: TaskName): Cost {
  return model.costs?.[task] ?? model;
}

/** Tasks of one size read the same weights, as `call` and `extract` do. */
function tasksWith(model: IndexedModel, task: TaskName, stored: readonly TaskName[]): TaskName[] {
  if (task === "generate") return [task];
  const { bytes } = indexedCost(model, task);
  const isFree = (other: TaskName): boolean =>
    stored.includes(other) || bytes === model.bytes || bytes === indexedCost(model, other).bytes;
  return TASKS.filter((other) => model.tasks.includes(other) && isFree(other));
}

async function remainingCost(url: string, options: InspectOptions, indexed: Cost): Promise<Cost> {
  if (isCached(url)) return { bytes: 0, memory: indexed.memory };
  if (cachedModels.value.length === 0) return indexed;
  // Another task, another model or a cancelled download may have left some of its parts.
  return inspect(url, options).then(
    ({ download, memory }) => ({ bytes: download.remaining, memory: memory.total }),
    () => indexed,
  );
}

async function withCacheState(indexed: IndexedModel): Promise<SiteModel> {
  const url = new URL(indexed.path, document.baseURI).href;
  const model: SiteModel = { ...indexed, url, plans: {} };
  const used = model.tasks.filter((task) => task !== "embed");
  const costs = new Map<string, Cost>();
  async function plan(stored: readonly TaskName[], refresh?: false): Promise<void> {
    for (const task of used) {
      const tasks = tasksWith(model, task, stored);
      const key = [tasks, refresh].join();
      const { bytes, memory } =
        costs.get(key) ?? (await remainingCost(url, { tasks, refresh }, indexedCost(model, task)));
      costs.set(key, { bytes, memory });
      model.plans[task] = { tasks, bytes, memory, stored: bytes === 0 || stored.includes(task) };
    }
  }
  await plan([], hasUpdate(cachedModels.value, url) ? false : undefined);
  // Stored tasks are loaded too, and are counted in case the host's pack has changed since.
  await plan(used.filter((task) => isStored(model, task)));
  return model;
}

async function readIndex(): Promise<readonly IndexedModel[]> {
  try {
    const response = await fetch(MODEL_INDEX, { cache: "no-cache" });
    if (!response.ok) throw new Error(`the server answered ${response.status}.`);
    const index: ModelIndex = await response.json();
    return index.models;
  } catch (error) {
    // The sizes must follow the cache even while the host is out of reach.
    if (siteModels.value?.length) return siteModels.value;
    throw error;
  }
}

async function readSiteModels(): Promise<void> {
  try {
    cachedModels.value = await cache.list();
    siteModels.value = await Promise.all((await readIndex()).map(withCacheState));
    siteProblem.value = undefined;
  } catch (error) {
    if (siteModels.value?.length) return;
    siteModels.value = [];
    siteProblem.value = `This site's list of models could not be read. Check your connection, and reload the page. (${MODEL_INDEX}: ${messageOf(error)})`;
  }
}

let reading = Promise.resolve();

/** Call it after anything that changes the cache. Readings take turns, so the latest stands. */
export function refreshSiteModels(): Promise<void> {
  reading = reading.then(readSiteModels);
  return reading;
}

/** Brings the sizes up to date, since the browser may empty the cache and tell nobody. */
export async function followCache(): Promise<void> {
  await reading;
  const hasChanged = JSON.stringify(await cache.list()) !== JSON.stringify(cachedModels.value);
  if (hasChanged) await refreshSiteModels();
}

/** Rises when a model has been deleted, in this tab or another. */
export const deletions = signal(0);
const otherTabs = new BroadcastChannel("offhand-model-deletions");

async function noteDeletion(): Promise<void> {
  await refreshSiteModels();
  deletions.value++;
}

otherTabs.addEventListener("message", noteDeletion);

export async function deleteModel(key: string): Promise<void> {
  await cache.delete(key);
  otherTabs.postMessage(key);
  await noteDeletion();
}
