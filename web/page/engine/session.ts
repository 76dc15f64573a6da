// The SDK's backends are fixed when it loads, and the page's are not. This keeps one client that
// holds the backends and tasks in use, and replaces it when they change.

import { computed, type Signal, signal } from "@preact/signals";
import {
  type BackendCapabilities,
  type BaseRequest,
  type BaseResponse,
  type CallOptions,
  type EvaluateRequest,
  type JsonQuestions,
  load,
  type Offhand,
  OffhandError,
  type PreflightResponse,
  providers,
  type TaskName,
} from "../../sdk/index.ts";
import { wordVerdict } from "../ui/errors.ts";
import { tabSignal } from "../ui/tab-signal.ts";
import {
  type BackendChoice,
  type Backends,
  type PageTask,
  presentName,
  TASKS,
} from "./backends.ts";
import { Loader, notDownloaded } from "./loader.ts";
import { relayNamed, relays, turnedOff } from "./relays.ts";
import {
  deletions,
  followCache,
  isStored,
  refreshFor,
  type SiteModel,
  siteModels,
} from "./site-models.ts";

interface Connection {
  offhand: Offhand;
  capabilities: readonly BackendCapabilities[];
  calls: Set<Promise<unknown>>;
}

export const loader = new Loader();
const connection = signal<Connection | undefined>(undefined);
let preparing: Promise<unknown> = Promise.resolve();
let validator: Promise<Offhand> | undefined;

/** The backends that can answer at once. */
export const connected = computed(() => connection.value?.capabilities ?? []);

export function capabilitiesOf(name: string): BackendCapabilities | undefined {
  return connected.value.find(({ backend }) => backend === name);
}

export function isLoaded(name: string, task: TaskName): boolean {
  return capabilitiesOf(name)?.tasks.includes(task) ?? false;
}

export function bytesToDownload({ name, bytes, plans }: SiteModel, task: TaskName): number {
  if (isLoaded(name, task)) return 0;
  // A further task loads the model anew, and what the browser did not store is fetched again.
  return capabilitiesOf(name)?.cached === false ? bytes : (plans[task]?.bytes ?? bytes);
}

export function choicesFor(task: PageTask): BackendChoice[] {
  const models = (siteModels.value ?? []).filter(({ tasks }) => tasks.includes(task));
  return [
    ...models.map((model) => ({
      name: model.name,
      remote: false,
      downloadBytes: bytesToDownload(model, task),
    })),
    ...relays.value
      .filter(({ options }) => providers[options.provider].tasks.includes(task))
      .map(({ options: { name, url }, formerNames }) => ({
        name,
        formerNames,
        url,
        remote: true,
        downloadBytes: 0,
      })),
  ];
}

export const preferredBackend: Record<PageTask, Signal<string>> = {
  evaluate: tabSignal("backend", ""),
  call: tabSignal("call-backend", ""),
  extract: tabSignal("extract-backend", ""),
};

/** Never a relay that the user did not choose. */
export function chosenFor(task: PageTask): BackendChoice | undefined {
  const choices = choicesFor(task);
  const preferred = presentName(choices, preferredBackend[task].value);
  return choices.find(({ name }) => name === preferred) ?? choices.find(({ remote }) => !remote);
}

/** Lets the calls in flight finish, then gives the memory back. */
function disconnect(): void {
  const old = connection.peek();
  connection.value = undefined;
  if (old) void Promise.allSettled(old.calls).then(() => old.offhand.dispose());
}

relays.subscribe(disconnect);
deletions.subscribe(disconnect);

const isCurrent = ({ offhand }: Connection): boolean => offhand === connection.value?.offhand;

/** A GPU that is lost leaves the model on the CPU. */
async function followKernel(used: Connection, { provenance }: BaseResponse): Promise<void> {
  const known = capabilitiesOf(provenance.backend);
  if (provenance.remote || !isCurrent(used) || known?.kernel === provenance.kernel) return;
  const { backends } = await track(used, used.offhand.capabilities());
  if (isCurrent(used)) connection.value = { ...used, capabilities: backends };
}

/** The SDK reloads a model that has crashed. Where it cannot, the next request loads it in view. */
async function disconnectIfLost(used: Connection): Promise<void> {
  if (!isCurrent(used)) return;
  const { backends } = await track(used, used.offhand.capabilities());
  const lost = backends.some((one) => !one.ready && (one.reload_reason || one.cached === false));
  if (lost && isCurrent(used)) disconnect();
}

/** Backends by name, each with the size of the download that the user has agreed to. */
type Wanted = ReadonlyMap<string, number>;

/** What was loaded stays if that adds no download, and the wanted models gain the task. */
function modelsToLoad(
  task: PageTask,
  wanted: Wanted,
  loaded: readonly BackendCapabilities[],
): { name: string; model: string; tasks: PageTask[] }[] {
  return (siteModels.value ?? []).flatMap((model) => {
    const { name, url, plans } = model;
    const plan = wanted.has(name) ? plans[task] : undefined;
    const agreed = wanted.get(name);
    if (plan && (agreed ? plan.bytes > agreed : !plan.stored)) throw notDownloaded(name);
    const had = loaded.find(({ backend }) => backend === name)?.tasks;
    const stays = (each: PageTask): boolean => isStored(model, each) || agreed === model.bytes;
    const tasks = TASKS.filter(
      (each) => plan?.tasks.includes(each) || (had?.includes(each) && stays(each)),
    );
    return tasks.length > 0 ? { name, model: url, tasks } : [];
  });
}

async function connect(task: PageTask, wanted: Wanted, signal: AbortSignal): Promise<Connection> {
  for (;;) {
    signal.throwIfAborted();
    const current = connection.value;
    const isReady = (siteModels.value ?? []).every(
      ({ name, plans }) => !wanted.has(name) || !plans[task] || isLoaded(name, task),
    );
    if (current && isReady) return current;
    disconnect();
    await followCache();
    const locals = await Promise.all(
      modelsToLoad(task, wanted, current?.capabilities ?? []).map(async (local) => ({
        ...local,
        refresh: await refreshFor(local.model, wanted.get(local.name) ?? 0),
      })),
    );
    const remotes = relays.value;
    const options = {
      model: null,
      signal,
      allowRemote: remotes.map(({ options }) => options.name),
      backends: [...locals, ...remotes.map(({ options }) => options)],
    };
    const names = locals.map(({ name }) => name);
    const downloads = names.filter((name) => wanted.get(name));
    const label = names.join(" and ");
    const offhand = await (label ? loader.load(label, options, downloads) : load(options));
    const { backends } = await offhand.capabilities();
    connection.value = { offhand, capabilities: backends, calls: new Set() };
    if (remotes !== relays.value) disconnect();
  }
}

/** Loads take turns. Cancelling one cancels those that wait for it too. */
function inTurn(task: PageTask, wanted: Wanted, signal?: AbortSignal): Promise<Connection> {
  const stop = AbortSignal.any(signal ? [signal, loader.cancelled] : [loader.cancelled]);
  const turn = preparing.then(() => connect(task, wanted, stop));
  preparing = turn.catch(() => undefined);
  return turn;
}

/** For a control that shows these backends' `downloadBytes`. It downloads no more than that. */
export async function prepare(
  task: PageTask,
  names: readonly string[],
  signal?: AbortSignal,
): Promise<void> {
  const shown = choicesFor(task).filter(({ name }) => names.includes(name));
  const wanted = new Map(shown.map(({ name, downloadBytes }) => [name, downloadBytes]));
  await inTurn(task, wanted, signal);
}

/** Loads backends that are stored, and downloads nothing. */
export async function warm(task: PageTask, names: readonly string[]): Promise<void> {
  await inTurn(task, new Map(names.map((name) => [name, 0])));
}

function track<Result>({ calls }: Connection, call: Promise<Result>): Promise<Result> {
  calls.add(call);
  return call.finally(() => calls.delete(call));
}

/** Ends a call when the caller aborts, or a relay that it may use is turned off. */
function callSignal({ routing }: BaseRequest, options?: CallOptions): AbortSignal {
  const allowed = routing?.allow_remote || [];
  const names = allowed === true ? relays.value.map(({ options }) => options.name) : allowed;
  const switches = names.map(
    (name) => relayNamed(name)?.lifetime.signal ?? AbortSignal.abort(turnedOff(name)),
  );
  return AbortSignal.any(options?.signal ? [options.signal, ...switches] : switches);
}

function loadValidator(): Promise<Offhand> {
  validator ??= load({ model: null }).catch((error) => {
    validator = undefined;
    throw error;
  });
  return validator;
}

/** Refuses a request that is wrong, with no model and so before any download. */
export async function validate(ask: (offhand: Offhand) => Promise<unknown>): Promise<void> {
  try {
    await ask(await loadValidator());
  } catch (error) {
    if (!(error instanceof OffhandError && error.details.reason === "no_backend")) throw error;
  }
}

async function send<Response extends BaseResponse>(
  task: PageTask,
  request: BaseRequest,
  options: CallOptions | undefined,
  ask: (offhand: Offhand, options: CallOptions) => Promise<Response>,
): Promise<Response> {
  const signal = callSignal(request, options);
  const primary = request.routing?.primary;
  const current = await inTurn(task, new Map(primary ? [[primary, 0]] : []), signal);
  try {
    const response = await track(current, ask(current.offhand, { signal }));
    await followKernel(current, response);
    return response;
  } catch (error) {
    await disconnectIfLost(current);
    throw error;
  }
}

/** For a backend that is not loaded, it only validates. */
async function preflight(
  request: EvaluateRequest<JsonQuestions>,
  options?: CallOptions,
): Promise<PreflightResponse> {
  const current = connection.value;
  const primary = request.routing?.primary;
  if (current && (!primary || isLoaded(primary, "evaluate"))) {
    // It judges every backend, and one that would follow may not be loaded yet.
    const routing = { ...request.routing, fallback: undefined };
    return track(current, current.offhand.preflight({ ...request, routing }, options));
  }
  return (await loadValidator()).preflight({ ...request, routing: undefined }, options);
}

/** It never starts a download: `prepare` does. */
export const client: Backends["client"] = {
  evaluate: (request, given) =>
    send("evaluate", request, given, (sdk, options) => sdk.evaluate(request, options)),
  teach: (request, given) =>
    send("evaluate", request, given, (sdk, options) => sdk.teach(request, options)),
  call: (request, given) =>
    send("call", request, given, (sdk, options) => sdk.call(request, options)),
  extract: (request, given) =>
    send("extract", request, given, (sdk, options) => sdk.extract(request, options)),
  async preflight(request, options) {
    const response = await preflight(request, options);
    return { ...response, backends: response.backends.map(wordVerdict) };
  },
};

export const backends = computed(
  (): Backends => ({
    choices: choicesFor("evaluate"),
    chosen: chosenFor("evaluate")?.name,
    prepare: (names, signal) => prepare("evaluate", names, signal),
    client,
  }),
);
