// The SDK's backends are fixed when it loads, and the page's are not. This keeps one client that
// holds the backends in use, and replaces it when they change.

import { computed, type Signal, signal } from "@preact/signals";
import {
  type BackendCapabilities,
  type BaseRequest,
  type CallOptions,
  load,
  type Offhand,
  OffhandError,
  providers,
} from "../../sdk/index.ts";
import { tabSignal } from "../ui/tab-signal.ts";
import { type BackendChoice, type Backends, type PageTask, TASKS } from "./backends.ts";
import { Loader } from "./loader.ts";
import { relays } from "./relays.ts";
import { type SiteModel, siteModels } from "./site-models.ts";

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

export function isConnected(name: string): boolean {
  return connected.value.some(({ backend }) => backend === name);
}

export function choicesFor(task: PageTask): BackendChoice[] {
  const models = (siteModels.value ?? []).filter(({ tasks }) => tasks.includes(task));
  const remotes = relays.value.map(({ options }) => options);
  return [
    ...models.map(({ name, downloadBytes }) => ({
      name,
      remote: false,
      downloadBytes: isConnected(name) ? 0 : downloadBytes,
    })),
    ...remotes
      .filter(({ provider }) => providers[provider].tasks.includes(task))
      .map(({ name, url }) => ({ name, url, remote: true, downloadBytes: 0 })),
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
  return (
    choices.find(({ name }) => name === preferredBackend[task].value) ??
    choices.find(({ remote }) => !remote)
  );
}

/** Lets the calls in flight finish, then gives the memory back. */
export function disconnect(): void {
  const old = connection.peek();
  connection.value = undefined;
  if (old) void Promise.allSettled(old.calls).then(() => old.offhand.dispose());
}

relays.subscribe(disconnect);

/** After a worker has died, the next request loads its model again. */
async function disconnectIfDead(used: Connection): Promise<void> {
  if (used !== connection.value) return;
  const { backends } = await track(used, used.offhand.capabilities());
  const dead = backends.some(({ remote, ready }) => !remote && !ready);
  if (dead && used === connection.value) disconnect();
}

function modelsToLoad(names: readonly string[]): SiteModel[] {
  return (siteModels.value ?? []).filter(({ name }) => names.includes(name) || isConnected(name));
}

async function connect(names: readonly string[], signal: AbortSignal): Promise<Connection> {
  for (;;) {
    signal.throwIfAborted();
    const current = connection.value;
    const wanted = modelsToLoad(names);
    if (current && wanted.every(({ name }) => isConnected(name))) return current;
    disconnect();
    const remotes = relays.value;
    const options = {
      model: null,
      signal,
      allowRemote: remotes.map(({ options }) => options.name),
      backends: [
        ...wanted.map(({ name, url, tasks }) => ({
          name,
          model: url,
          tasks: TASKS.filter((task) => tasks.includes(task)),
        })),
        ...remotes.map(({ options }) => options),
      ],
    };
    const label = wanted.map(({ name }) => name).join(" and ");
    const offhand = await (label ? loader.load(label, options) : load(options));
    const { backends } = await offhand.capabilities();
    connection.value = { offhand, capabilities: backends, calls: new Set() };
    if (remotes !== relays.value) disconnect();
  }
}

/** Loads take turns. Cancelling one cancels those that wait for it too. */
function inTurn(names: readonly string[], signal?: AbortSignal): Promise<Connection> {
  const stop = AbortSignal.any(signal ? [signal, loader.cancelled] : [loader.cancelled]);
  const turn = preparing.then(() => connect(names, stop));
  preparing = turn.catch(() => undefined);
  return turn;
}

export async function prepare(names: readonly string[], signal?: AbortSignal): Promise<void> {
  await inTurn(names, signal);
}

function track<Result>({ calls }: Connection, call: Promise<Result>): Promise<Result> {
  calls.add(call);
  return call.finally(() => calls.delete(call));
}

/** Ends a call when the caller aborts, or a relay that it may use is turned off. */
function callSignal({ routing }: BaseRequest, options?: CallOptions): AbortSignal {
  const allowed = routing?.allow_remote || [];
  const switches = relays.value
    .filter(({ options }) => allowed === true || allowed.includes(options.name))
    .map(({ lifetime }) => lifetime.signal);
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

async function send<Response>(
  request: BaseRequest,
  options: CallOptions | undefined,
  ask: (offhand: Offhand, options: CallOptions) => Promise<Response>,
): Promise<Response> {
  const signal = callSignal(request, options);
  const primary = request.routing?.primary;
  const current = await inTurn(primary ? [primary] : [], signal);
  try {
    return await track(current, ask(current.offhand, { signal }));
  } catch (error) {
    await disconnectIfDead(current);
    throw error;
  }
}

export const client: Backends["client"] = {
  evaluate: (request, given) =>
    send(request, given, (sdk, options) => sdk.evaluate(request, options)),
  teach: (request, given) => send(request, given, (sdk, options) => sdk.teach(request, options)),
  call: (request, given) => send(request, given, (sdk, options) => sdk.call(request, options)),
  extract: (request, given) =>
    send(request, given, (sdk, options) => sdk.extract(request, options)),

  /** Never starts a download: for a backend that is not loaded, it only validates. */
  async preflight(request, options) {
    const current = connection.value;
    const primary = request.routing?.primary;
    if (current && (!primary || isConnected(primary))) {
      return track(current, current.offhand.preflight(request, options));
    }
    return (await loadValidator()).preflight({ ...request, routing: undefined }, options);
  },
};

export const backends = computed(
  (): Backends => ({
    choices: choicesFor("evaluate"),
    chosen: chosenFor("evaluate")?.name,
    prepare,
    client,
  }),
);
